"""Line charts with one line per system. The first systems get the colors of the palette, and the rest are gray."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from evalrunner.report.document import Chart
from evalrunner.report.figures import components
from evalrunner.report.figures.components import COLORS, ERROR_KM_CHANNEL, GRAY, Spec
from evalrunner.report.plain_text import replace_control_characters

PLOT_WIDTH, PLOT_HEIGHT, MAX_HTML_WIDTH = 340, 260, 620
LEGEND_WRAP_WIDTH = 22  # in characters
AXIS_CHARACTER_COUNT = 56  # the approximate number of characters that fit along the x axis
CDF_MARKER_STRIDE = 20


class Point(NamedTuple):
    """A vertex of a line. It gets a marker only if it has a tooltip."""

    x: float
    y: float
    tooltip: str = ""


Lines = Mapping[str, Sequence[Point]]  # by system name


def draw_error_cdf(errors: Mapping[str, pd.DataFrame]) -> Chart:
    """Plot the proportion of items within each distance. `errors` has the columns `km` and `share`, by system."""
    # The curves of many systems are subsampled more, to bound the size of the page.
    stride = 2 if len(errors) <= 25 else 4 if len(errors) <= 100 else 10
    lines = {name: _sample_cdf(quantiles, stride) for name, quantiles in errors.items()}
    return _draw_lines(lines, ERROR_KM_CHANNEL, _encode_proportion("Proportion of items"))


def draw_scores_by_step(lines: Lines, steps: Sequence[str], x_title: str, y_title: str) -> Chart:
    """Plot each system's score over ordered categories. The `x` of a point in `lines` is an index into `steps`."""
    x_channel = components.encode_labeled_index(
        "x", "steps", len(steps), title=replace_control_characters(x_title), labelAngle=0, labelOverlap=True
    )
    y_channel = components.encode_quantity("y", title=replace_control_characters(y_title), scale={"zero": False})
    step_labels = components.wrap_labels(steps, max(AXIS_CHARACTER_COUNT // len(steps), 6))
    return _draw_lines(lines, x_channel, y_channel, steps=step_labels)


def draw_reliability_diagram(lines: Lines) -> Chart:
    """Plot accuracy (`y`) against predicted probability (`x`), with the diagonal of perfect calibration."""
    chart = _draw_lines(lines, _encode_proportion("Predicted probability"), _encode_proportion("Accuracy"))
    diagonal = {
        "data": {"values": [{"x": 0, "y": 0}, {"x": 1, "y": 1}]},
        "mark": {"type": "line", "color": GRAY, "strokeDash": [5, 4], "strokeWidth": 1},
    }
    return chart | {"layer": [diagonal, *chart["layer"]]}


def draw_accuracy_by_confidence(lines: Lines) -> Chart:
    """Plot the accuracy (`y`) on the most confident proportion (`x`) of each system's predictions."""
    x_channel = _encode_proportion("Proportion of predictions, most confident first")
    return _draw_lines(lines, x_channel, _encode_proportion("Accuracy"))


def _encode_proportion(title: str) -> Spec:
    return {"type": "quantitative", "scale": {"domain": [0, 1]}, "title": title}


def _sample_cdf(quantiles: pd.DataFrame, stride: int) -> list[Point]:
    distances, proportions = quantiles["km"].tolist(), quantiles["share"].tolist()
    points = []
    for index in range(0, len(quantiles), stride):
        km, proportion = distances[index], proportions[index]
        has_marker = index % CDF_MARKER_STRIDE == 0 and 0 < proportion < 1
        points.append(Point(km, proportion, f"{proportion:.0%} within {km:,.1f} km" if has_marker else ""))
    return points


def _draw_lines(lines: Lines, x_channel: Spec, y_channel: Spec, **parameters: object) -> Chart:
    """Return a chart of `lines`. Hovering over a marker dims all other lines."""
    vertices, markers = _build_rows(lines)
    legend_labels = _build_legend_labels(list(lines))
    series_encoding = components.encode_series("names", len(legend_labels))
    line_layer = {
        "data": components.build_data(vertices),
        "mark": {"type": "line", "strokeWidth": 1.5},
        "encoding": {
            "color": series_encoding["color"],
            "detail": {"field": "line"},
            "order": {"value": None},
            "opacity": {"condition": {"param": "hovered", "value": 1}, "value": 0.2},
        },
    }
    hover_selection = {"type": "point", "fields": ["line"], "on": "pointerover", "clear": "pointerout"}
    marker_layer = components.build_tooltip_layer(
        {"type": "point", "size": {"expr": f"datum.series < {len(COLORS)} ? 36 : 12"}},
        series_encoding,
        data=components.build_data(markers),
        params=[{"name": "hovered", "select": hover_selection}],
    )
    return components.build_chart(
        [line_layer, marker_layer],
        PLOT_WIDTH,
        PLOT_HEIGHT,
        {"names": legend_labels, **parameters},
        encoding={"x": x_channel | {"field": "x"}, "y": y_channel | {"field": "y"}},
        usermeta={"maxWidth": MAX_HTML_WIDTH},
    )


def _build_rows(lines: Lines) -> tuple[list[Spec], list[Spec]]:
    """Return the data rows of the vertices and of the markers, in reverse so that the first system is on top."""
    vertices, markers = [], []
    for index, (name, points) in reversed(list(enumerate(lines.items()))):
        for x, y, tooltip in points:
            row: Spec = {"line": -index, "series": min(index, len(COLORS)), "x": x, "y": y}
            vertices.append(row)
            if tooltip:
                markers.append(row | {"tooltip": f"{name}: {tooltip}"})
    return vertices, markers


def _build_legend_labels(names: Sequence[str]) -> list[list[str]]:
    """Return one wrapped label per color, and one for all gray lines together."""
    gray_count = len(names) - len(COLORS)
    labels = [*names[: len(COLORS)], f"{gray_count} others"] if gray_count > 1 else names
    return components.wrap_labels(labels, LEGEND_WRAP_WIDTH)
