"""The theme and the building blocks of all charts.

Text from the user goes only into the data and parameters of a chart, never into a Vega expression.
"""

import math
from collections.abc import Sequence
from typing import Any

from evalrunner.report.document import Chart
from evalrunner.report.plain_text import replace_control_characters, wrap_text

Spec = dict[str, Any]  # a fragment of a Vega-Lite specification

FONT = "Liberation Sans, Arial, Helvetica, sans-serif"  # vl-convert bundles the first
FONT_SIZE = 12
LABEL_WRAP_WIDTH = 24  # in characters. Longer lines would leave too little width for the plot on a phone

TEXT_COLOR = "currentColor"  # follows the light or dark theme of the page, and is black in a PDF
GRAY = "#8b93a1"
BLUE = "#1b85c4"
ORANGE = "#d55e00"
# Okabe and Ito's palette, which is distinguishable under all common types of color blindness.
COLORS = (BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", TEXT_COLOR, "#9a8b1c")
SHAPES = ("circle", "square", "diamond", "triangle-up", "triangle-down", "cross", "triangle-left", "triangle-right")

BASELINE_COLOR_ENCODING = {"color": {"condition": {"test": "datum.baseline", "value": GRAY}, "value": BLUE}}
ERROR_KM_CHANNEL = {
    "type": "quantitative",
    "scale": {"type": "symlog", "domain": [0, 20_100], "nice": False, "clamp": True},
    "axis": {"values": [0, 10, 100, 1000, 10_000], "format": ",d", "title": "Error in km, on a log scale"},
}

_LABEL_STYLE = {
    "labelColor": TEXT_COLOR,
    "titleColor": TEXT_COLOR,
    "labelFontSize": FONT_SIZE,
    "titleFontSize": FONT_SIZE,
    "titleFontWeight": "normal",
    "labelLimit": 0,
}
THEME = {
    "font": FONT,
    "background": "transparent",
    "view": {"stroke": None},
    "axis": _LABEL_STYLE | {"domain": False, "ticks": False, "labelPadding": 6, "gridColor": GRAY, "gridOpacity": 0.3},
    "axisQuantitative": {"tickCount": 5},
    "legend": _LABEL_STYLE | {"orient": "bottom", "symbolOpacity": 1, "columns": 2},
    "text": {"color": TEXT_COLOR, "fontSize": FONT_SIZE},
    "mark": {"aria": False},
    "point": {"filled": True, "opacity": 1, "size": 55},
}


def build_chart(layers: Sequence[Spec], width: float, height: float, parameters: Spec, **properties: object) -> Chart:
    """Return a layered chart with the common theme.

    Args:
        layers: The layers, from bottom to top.
        width: The width of the plot in pixels. The HTML page overrides it if `usermeta` has a `maxWidth`.
        height: The height of the plot in pixels. The HTML page overrides it if `usermeta` has a `heightRatio`.
        parameters: The values that expressions can refer to, by name.
        **properties: Further top-level properties, such as `data`, `encoding` and `usermeta`.
    """
    params = [{"name": name, "value": value} for name, value in parameters.items()]
    return {"config": THEME, "width": width, "height": height, "params": params, "layer": list(layers), **properties}


def build_data(rows: Sequence[Spec]) -> Spec:
    """Return `rows` as inline data, with floats rounded to six significant digits and null for non-finite ones."""
    return {"values": [{field: _sanitize_value(value) for field, value in row.items()} for row in rows]}


def build_tooltip_layer(mark: Spec, encoding: Spec, **properties: object) -> Spec:
    """Return a layer of `mark` and `encoding` that shows the field `tooltip` on hover and to screen readers."""
    tooltip_encoding = {"tooltip": {"field": "tooltip"}, "description": {"field": "tooltip"}}
    return {"mark": mark | {"aria": True}, "encoding": encoding | tooltip_encoding, **properties}


def encode_quantity(field: str, **properties: object) -> Spec:
    """Return the channel definition of the quantitative `field`."""
    return {"field": field, "type": "quantitative", **properties}


def encode_labeled_index(field: str, labels_parameter: str, count: int, **axis_properties: object) -> Spec:
    """Return an ordinal axis for `field`, which holds an index into the `count` labels in `labels_parameter`."""
    axis = {"title": None, "labelExpr": f"{labels_parameter}[datum.value]", **axis_properties}
    return {"field": field, "type": "ordinal", "scale": {"domain": list(range(count))}, "axis": axis}


def encode_series(labels_parameter: str, count: int) -> Spec:
    """Return the color and shape channels of the field `series`, with a shared legend.

    The field holds an index into the `count` labels in `labels_parameter`. The index `len(COLORS)` is gray.
    """
    legend = {"title": None, "labelExpr": f"{labels_parameter}[datum.value]", "direction": "horizontal"}

    def build_channel(values: Sequence[str]) -> Spec:
        scale = {"domain": list(range(count)), "range": list(values[:count])}
        return {"field": "series", "type": "nominal", "scale": scale, "legend": legend}

    return {"color": build_channel([*COLORS, GRAY]), "shape": build_channel([*SHAPES, "circle"])}


def wrap_labels(labels: Sequence[str], width: int = LABEL_WRAP_WIDTH) -> list[list[str]]:
    """Wrap each of `labels` at `width` characters. None is truncated, because names often differ only at the end."""
    return [wrap_text(replace_control_characters(label), width) for label in labels]


def _sanitize_value(value: object) -> object:
    if isinstance(value, float):
        return float(f"{value:.6g}") if math.isfinite(value) else None
    return replace_control_characters(value) if isinstance(value, str) else value
