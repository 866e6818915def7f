"""The chart of differences from a reference, with one row per system and one series per data set."""

from collections.abc import Mapping, Sequence

from evalrunner.report.document import Chart
from evalrunner.report.figures import components
from evalrunner.report.figures.components import GRAY, encode_quantity
from evalrunner.report.figures.systems import LINE_HEIGHT, MAX_HTML_WIDTH, PLOT_WIDTH, Mark
from evalrunner.report.plain_text import replace_control_characters

SERIES_SPACING = 8  # the vertical distance between the markers of one row, in pixels
ROW_PADDING = 12


def draw_differences(
    names: Sequence[str], series_labels: Sequence[str], marks: Mapping[str, Sequence[Sequence[Mark]]]
) -> Chart:
    """Plot each system's differences with their intervals, for the selected metric.

    Args:
        names: The label of each row.
        series_labels: The label of each series. There must be at most `len(COLORS)`.
        marks: By axis title, in menu order, the marks of each series.
    """
    rows = [
        mark._asdict() | {"metric": metric_index, "series": series_index}
        for metric_index, series in enumerate(marks.values())
        for series_index, series_marks in enumerate(series)
        for mark in series_marks
    ]
    labels, series_count = components.wrap_labels(names), len(series_labels)
    # The grid lines are between the rows, so the axis has one more tick than `names`.
    label_offset = {"expr": f"{-LINE_HEIGHT / 2} * (length(names[datum.value] || ['']) - 1)"}
    y_channel = components.encode_labeled_index(
        "row", "names", len(names), grid=True, tickBand="extent", labelLineHeight=LINE_HEIGHT, labelOffset=label_offset
    )
    y_channel["scale"] |= {"type": "band", "paddingInner": 0.25, "paddingOuter": 0.125}
    offset_channel = {"field": "series", "type": "ordinal", "scale": {"domain": list(range(series_count))}}
    position = {"y": y_channel, "yOffset": offset_channel}
    style = components.encode_series("series_labels", series_count)
    axis = {"title": {"expr": "titles[pick]"}}
    interval_encoding = {
        "x": encode_quantity("low", axis=axis),
        "x2": {"field": "high"},
        "color": style["color"],
    }
    layers = [
        {"mark": {"type": "rule", "color": GRAY}, "encoding": {"x": {"datum": 0, "type": "quantitative"}}},
        components.build_tooltip_layer({"type": "rule", "strokeWidth": 2}, position | interval_encoding),
        components.build_tooltip_layer(
            {"type": "point"}, position | style | {"x": encode_quantity("value", axis=axis)}
        ),
    ]
    parameters = {
        "pick": 0,
        "titles": list(map(replace_control_characters, marks)),
        "names": labels,
        "series_labels": components.wrap_labels(series_labels),
    }
    row_height = max(LINE_HEIGHT * max(map(len, labels)), SERIES_SPACING * series_count) + ROW_PADDING
    return components.build_chart(
        layers,
        PLOT_WIDTH,
        len(names) * row_height,
        parameters,
        data=components.build_data(rows),
        transform=[{"filter": "datum.metric == pick"}],
        usermeta={"maxWidth": MAX_HTML_WIDTH},
    )
