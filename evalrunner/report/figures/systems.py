"""Charts with one row per system, which stay legible for any number of systems."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from evalrunner.report.document import Chart
from evalrunner.report.figures import components
from evalrunner.report.figures.components import (
    BASELINE_COLOR_ENCODING,
    BLUE,
    COLORS,
    ERROR_KM_CHANNEL,
    ORANGE,
    TEXT_COLOR,
    Spec,
    encode_quantity,
)
from evalrunner.report.plain_text import replace_control_characters

PLOT_WIDTH, MAX_HTML_WIDTH = 320, 760
LINE_HEIGHT = 14
SERIES_BAND_HEIGHT = 13  # the height over which the markers of one row are spread
NAME_WRAP_WIDTHS = (24, 28, 32)  # in characters. More would leave too little width for the plot on a phone
MAX_BOTTOM_AXIS_ROW_COUNT = 20  # a taller chart has its axis on top, where the reader starts
MAX_SPACIOUS_ROW_COUNT = 25  # a taller chart has less padding between its rows
BOX_QUANTILES = {"low": 0.05, "q1": 0.25, "median": 0.5, "q3": 0.75, "high": 0.95}


class Mark(NamedTuple):
    """The score of the system at the index `row`, with the limits of its interval and its tooltip."""

    row: int
    value: float
    low: float
    high: float
    tooltip: str


def draw_intervals(names: Sequence[str], is_baseline: Sequence[bool], marks: Mapping[str, Sequence[Mark]]) -> Chart:
    """Plot the score and interval of each system for the selected metric.

    `names` and `is_baseline` have one entry per row. `marks` has the scores by metric title, in menu order.
    """
    rows = [
        _convert_to_row(mark) | {"metric": metric_index, "baseline": is_baseline[mark.row]}
        for metric_index, metric_marks in enumerate(marks.values())
        for mark in metric_marks
    ]
    orientation = "top" if len(names) > MAX_BOTTOM_AXIS_ROW_COUNT else "bottom"
    x_properties = {"scale": {"zero": False}, "axis": {"title": {"expr": "titles[pick]"}, "orient": orientation}}
    interval_encoding = {"x": encode_quantity("low", **x_properties), "x2": {"field": "high"}}
    score_encoding = {"x": encode_quantity("value", **x_properties)}
    layers = [
        components.build_tooltip_layer({"type": "rule", "strokeWidth": 2}, interval_encoding | BASELINE_COLOR_ENCODING),
        components.build_tooltip_layer({"type": "point"}, score_encoding | BASELINE_COLOR_ENCODING),
    ]
    parameters = {"pick": 0, "titles": list(map(replace_control_characters, marks))}
    return _draw_rows(names, rows, layers, parameters) | {"transform": [{"filter": "datum.metric == pick"}]}


def draw_accuracy_by_granularity(names: Sequence[str], marks: Mapping[str, Sequence[Mark]]) -> Chart:
    """Plot the accuracy of each system in `names`. `marks` has the scores by granularity."""
    granularities = list(marks)[: len(COLORS)]
    rows = [
        _convert_to_row(mark) | {"series": index}
        for index, granularity in enumerate(granularities)
        for mark in marks[granularity]
    ]
    # Granularities often tie, so each has its own vertical offset within the row.
    spacing, middle_index = SERIES_BAND_HEIGHT / len(granularities), (len(granularities) - 1) / 2
    marker = {"type": "point", "yOffset": {"expr": f"{spacing:.3g} * (datum.series - {middle_index})"}}
    encoding = {"x": encode_quantity("value", scale={"domain": [0, 1]}, title="Accuracy")}
    encoding |= components.encode_series("granularities", len(granularities))
    layer = components.build_tooltip_layer(marker, encoding)
    return _draw_rows(names, rows, [layer], {"granularities": components.wrap_labels(granularities)})


def draw_error_boxes(errors: Mapping[str, pd.DataFrame]) -> Chart:
    """Plot each system's errors as a box, with whiskers at 5% and 95% and a triangle at the mean.

    `errors` has the columns `share`, `km` and `mean_km`, by system name.
    """
    rows = [
        {"row": index} | _summarize_errors(name, quantiles) for index, (name, quantiles) in enumerate(errors.items())
    ]
    whisker = {"type": "rule", "color": TEXT_COLOR}
    box = {"type": "bar", "height": 11, "fill": BLUE, "fillOpacity": 0.4, "stroke": BLUE}
    median_tick = {"type": "tick", "color": TEXT_COLOR, "thickness": 2, "size": 15, "opacity": 1}
    mean_marker = {"type": "point", "shape": "triangle-up", "color": ORANGE}
    layers = [
        {"mark": whisker, "encoding": _encode_error("low", "q1")},
        {"mark": whisker, "encoding": _encode_error("q3", "high")},
        components.build_tooltip_layer(box, _encode_error("q1", "q3")),
        {"mark": median_tick, "encoding": _encode_error("median")},
        {"mark": mean_marker, "encoding": _encode_error("mean")},
    ]
    return _draw_rows(list(errors), rows, layers, {})


def _convert_to_row(mark: Mark) -> Spec:
    return {"row": mark.row, "value": mark.value, "low": mark.low, "high": mark.high, "tooltip": mark.tooltip}


def _summarize_errors(name: str, quantiles: pd.DataFrame) -> Spec:
    """Return the `BOX_QUANTILES`, the mean and the tooltip of the system `name`."""
    distances = np.interp(list(BOX_QUANTILES.values()), quantiles["share"], quantiles["km"]).tolist()
    statistics = dict(zip(BOX_QUANTILES, distances, strict=True), mean=float(quantiles["mean_km"].iloc[0]))
    summary = "median {median:,.1f} km, mean {mean:,.1f}, quartiles {q1:,.1f} and {q3:,.1f}".format(**statistics)
    return {"tooltip": f"{name}: {summary}", **statistics}


def _encode_error(start_field: str, end_field: str = "") -> Spec:
    return {"x": {"field": start_field, **ERROR_KM_CHANNEL}} | ({"x2": {"field": end_field}} if end_field else {})


def _draw_rows(names: Sequence[str], rows: Sequence[Spec], layers: Sequence[Spec], parameters: Spec) -> Chart:
    """Return a chart of `layers` with `names` on the y axis. The field `row` of `rows` is an index into `names`."""
    # Use the smallest wrap width that gives the fewest lines.
    wrappings = (components.wrap_labels(names, width) for width in NAME_WRAP_WIDTHS)
    labels = min(wrappings, key=_count_max_lines)
    row_height = LINE_HEIGHT * _count_max_lines(labels) + (8 if len(names) <= MAX_SPACIOUS_ROW_COUNT else 4)
    # Vega anchors a label at its first line, so a label of several lines must be shifted up to be centered.
    label_offset = {"expr": f"{-LINE_HEIGHT / 2} * (length(names[datum.value]) - 1)"}
    y_channel = components.encode_labeled_index(
        "row", "names", len(names), grid=True, labelLineHeight=LINE_HEIGHT, labelOffset=label_offset
    )
    return components.build_chart(
        layers,
        PLOT_WIDTH,
        len(names) * row_height,
        parameters | {"names": labels},
        data=components.build_data(rows),
        encoding={"y": y_channel},
        usermeta={"maxWidth": MAX_HTML_WIDTH},
    )


def _count_max_lines(labels: Sequence[Sequence[str]]) -> int:
    return max(map(len, labels))
