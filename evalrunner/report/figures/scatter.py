"""A scatter plot of one score against another, with a labeled point per system."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evalrunner.report.document import Chart
from evalrunner.report.figures import components
from evalrunner.report.figures.components import BASELINE_COLOR_ENCODING, FONT_SIZE, GRAY, Spec, encode_quantity
from evalrunner.report.plain_text import measure_display_width, replace_control_characters
from evalrunner.utils.arrays import Floats

# With more points or longer names than these, the labels are the systems' letters, and a legend has the names.
MAX_NAMED_POINT_COUNT = 12
MAX_LABEL_LENGTH = 16
MAX_TWO_COLUMN_NAME_LENGTH = 20  # with a longer name, the legend has one column
LEGEND_WRAP_WIDTH = 50  # in characters

# Lengths in pixels.
PLOT_SIZE = 290
MARKER_RADIUS = 4  # of a marker
CHARACTER_WIDTH = 0.6 * FONT_SIZE
ADJACENT_GAP = 3  # between a marker and a label that needs no leader line
LABEL_OVERHANG = 8  # how far a label may extend past the right and bottom edges
LEGEND_LEFT, LEGEND_TOP, LEGEND_COLUMN_WIDTH, LEGEND_LETTER_WIDTH = -30, PLOT_SIZE + 56, 165, 20

# The candidate positions of a label, in order of preference: every direction, at increasing gaps from its marker.
_ANGLES = np.radians([0, 180, 90, 270, 45, 135, 315, 225, *np.arange(11, 360, 22.5)])
CANDIDATE_GAPS = np.repeat([ADJACENT_GAP, *range(12, 100, 8)], len(_ANGLES))
CANDIDATE_DIRECTIONS = np.resize(np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]), (len(CANDIDATE_GAPS), 2))
LINE_SAMPLE_COUNT = 20  # the points along a leader line that are tested for overlap


class Point(NamedTuple):
    """The two scores of a system, with its name, its letter in the tables, and its tooltip."""

    name: str
    letter: str
    is_baseline: bool
    x: float
    y: float
    tooltip: str


def draw_scatter_plot(points: Sequence[Point], x_title: str, y_title: str, has_diagonal: bool) -> Chart:
    """Plot `points` with their labels. With `has_diagonal`, the axes share a range and the line x = y is drawn."""
    values = np.array([(point.x, point.y) for point in points])
    lower, upper = _compute_axis_limits(values, has_diagonal)
    positions = (values - lower) / (upper - lower) * [PLOT_SIZE, -PLOT_SIZE] + [0, PLOT_SIZE]
    has_legend = len(points) > MAX_NAMED_POINT_COUNT or _measure_longest_name(points) > MAX_LABEL_LENGTH
    labels = [point.letter if has_legend else point.name for point in points]
    label_centers, leader_lines = compute_label_positions(positions, labels)

    diagonal_lines = [(0, PLOT_SIZE, PLOT_SIZE, 0)] if has_diagonal else []
    layers = [
        _build_line_layer(diagonal_lines, strokeDash=[5, 4]),
        _build_line_layer([line.ravel().tolist() for line in leader_lines]),
        _build_marker_layer(points, (x_title, y_title), lower, upper),
        _build_text_layer([(x, y, label) for (x, y), label in zip(label_centers, labels, strict=True)]),
        *(_build_legend_layers(points) if has_legend else []),
    ]
    return components.build_chart(layers, PLOT_SIZE, PLOT_SIZE, {})


def compute_label_positions(points: Floats, labels: Sequence[str]) -> tuple[list[list[float]], list[Floats]]:
    """Position `labels` greedily, each at the nearest candidate position with the lowest overlap penalty.

    Args:
        points: The marker positions in pixels from the upper left, of shape `(len(labels), 2)`.
        labels: The text for each marker.

    Returns:
        The center of each label, and a leader line `[marker, label_edge]` for each label that is far from its
        marker or close to another one.
    """
    # The obstacles are boxes: first the markers, then each label that has been positioned.
    box_centers, box_half_sizes = points, np.full(points.shape, MARKER_RADIUS + 1.0)
    leader_lines, leader_samples = [], np.empty((0, 2))
    for point, label in zip(points, labels, strict=True):
        half_size = np.array([CHARACTER_WIDTH * measure_display_width(label), FONT_SIZE]) / 2
        candidates = point + CANDIDATE_DIRECTIONS * (half_size + MARKER_RADIUS + CANDIDATE_GAPS[:, None])
        line_ends = np.clip(point, candidates - half_size, candidates + half_size)
        line_samples = point + (line_ends - point)[:, None] * np.linspace(0, 1, LINE_SAMPLE_COUNT)[:, None]

        # A leader line cannot avoid a marker that overlaps its own.
        is_avoidable = np.hypot(*(box_centers - point).T) > MARKER_RADIUS + 1
        other_markers = points[is_avoidable[: len(points)]]
        marker_distances = np.hypot(*np.maximum(np.abs(candidates[:, None] - other_markers) - half_size, 0).T)
        is_ambiguous = (marker_distances < MARKER_RADIUS + 2 * ADJACENT_GAP + 2).any(axis=0)
        is_outside = ((candidates < half_size) | (candidates + half_size > PLOT_SIZE + LABEL_OVERHANG)).any(axis=1)
        overlap_counts = _find_overlaps(candidates, box_centers, half_size + box_half_sizes).sum(axis=1)
        line_overlaps = _find_overlaps(line_samples, box_centers[is_avoidable], box_half_sizes[is_avoidable])
        crossing_counts = line_overlaps.any(axis=1).sum(axis=1)
        covers_line = _find_overlaps(candidates, leader_samples, half_size).any(axis=1)
        best = np.argmin(20 * is_outside + 8 * overlap_counts + 4 * is_ambiguous + 2 * crossing_counts + covers_line)

        box_centers = np.vstack([box_centers, candidates[best]])
        box_half_sizes = np.vstack([box_half_sizes, half_size])
        if CANDIDATE_GAPS[best] > ADJACENT_GAP or is_ambiguous[best]:
            leader_lines.append(np.array([point, line_ends[best]]))
            leader_samples = np.vstack([leader_samples, line_samples[best]])
    return box_centers[len(points) :].tolist(), leader_lines


def _find_overlaps(positions: Floats, box_centers: Floats, box_half_sizes: Floats) -> np.ndarray:
    """Return whether each of `positions`, of shape `(..., 2)`, is inside each box. The result is `(..., boxes)`."""
    return np.asarray((np.abs(positions[..., None, :] - box_centers) < box_half_sizes).all(axis=-1))


def _compute_axis_limits(values: Floats, is_shared: bool) -> tuple[Floats, Floats]:
    """Return the lower and the upper `(x, y)` limits of `values`, with a margin. `is_shared` makes x and y equal."""
    axis = None if is_shared else 0
    lower, upper = values.min(axis=axis), values.max(axis=axis)
    margins = np.where(upper - lower > 1e-6, 0.1 * (upper - lower), 0.05) * np.ones(2)
    return lower - margins, upper + margins


def _measure_longest_name(points: Sequence[Point]) -> int:
    return max(measure_display_width(point.name) for point in points)


def _build_marker_layer(points: Sequence[Point], titles: tuple[str, str], lower: Floats, upper: Floats) -> Spec:
    encoding = {
        field: encode_quantity(
            field,
            title=replace_control_characters(title),
            scale={"domain": [start, stop], "nice": False, "zero": False},
        )
        for field, title, start, stop in zip("xy", titles, lower.tolist(), upper.tolist(), strict=True)
    }
    encoding |= BASELINE_COLOR_ENCODING
    encoding["shape"] = {"condition": {"test": "datum.baseline", "value": "square"}, "value": "circle"}
    rows = [{"baseline": point.is_baseline, "x": point.x, "y": point.y, "tooltip": point.tooltip} for point in points]
    return components.build_tooltip_layer({"type": "point"}, encoding, data=components.build_data(rows))


def _build_legend_layers(points: Sequence[Point]) -> list[Spec]:
    """Return the layers that list the letter and name of each of `points` under the plot."""
    column_count = 2 if _measure_longest_name(points) <= MAX_TWO_COLUMN_NAME_LENGTH else 1
    wrapped_names = components.wrap_labels([point.name for point in points], LEGEND_WRAP_WIDTH)
    letters, name_lines = [], []
    for column, indices in enumerate(np.array_split(np.arange(len(points)), column_count)):
        x, y = LEGEND_LEFT + LEGEND_COLUMN_WIDTH * column, LEGEND_TOP
        for index in indices.tolist():
            letters.append((x, y, points[index].letter))
            for line in wrapped_names[index]:
                name_lines.append((x + LEGEND_LETTER_WIDTH, y, line))
                y += FONT_SIZE + 2
    return [_build_text_layer(letters, align="left", color=GRAY), _build_text_layer(name_lines, align="left")]


def _build_line_layer(lines: Sequence[Sequence[float]], **style: object) -> Spec:
    return _build_pixel_layer({"type": "rule", "color": GRAY, **style}, ("x", "y", "x2", "y2"), lines)


def _build_text_layer(texts: Sequence[tuple[float, float, str]], **style: object) -> Spec:
    return _build_pixel_layer({"type": "text", **style}, ("x", "y", "text"), texts)


def _build_pixel_layer(mark: Spec, channels: Sequence[str], rows: Sequence[Sequence[object]]) -> Spec:
    """Return a layer of `mark` with unscaled positions. Each of `rows` has one value for each of `channels`."""
    return {
        "data": components.build_data([dict(zip(channels, row, strict=True)) for row in rows]),
        "mark": mark,
        "encoding": {
            channel: encode_quantity(channel, scale=None) if channel in ("x", "y") else {"field": channel}
            for channel in channels
        },
    }
