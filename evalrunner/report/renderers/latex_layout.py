"""Fits a table to the page of a paper with digits of at least 7 pt: in one column, across both, or split.

All lengths are in points, for 9 pt type before scaling. Character widths are those of Computer Modern, which is the
widest of the common fonts.
"""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, batched, groupby, product
from operator import add
from typing import NamedTuple

from evalrunner.report.document import Column, Row, Table
from evalrunner.report.renderers.table_layout import compute_decimal_padding, partition_columns, partition_evenly


class PageSize(NamedTuple):
    """The dimensions of the text area of a page."""

    text_width: float
    column_width: float
    text_height: float


TWO_COLUMN_PAGE = PageSize(450, 218, 620)  # the minimum over ACL, ACM and IEEE
NARROW_PAGE = PageSize(345, 345, 545)  # LNCS, or the article class

# These scales reduce the 9 pt of scores, and the 8 pt of intervals, to just over 7 pt.
MIN_SCALE = 0.79
MIN_SCALE_WITH_INTERVALS = 0.89

LINE_HEIGHT = 10.5
CAPTION_LINE_HEIGHT = 13
SIGNATURE_LINE_HEIGHT = 10
FLOAT_SPACING = 30  # the vertical space around the caption and the signature
HEADER_SPACING = 24  # the rules of a panel, and the space around them
ROW_GROUP_SPACING = 6
MIN_BODY_HEIGHT = 150

ROW_LETTER_WIDTH = 11
CITATION_WIDTH = 100  # as of "(Surname et al., 2020)"
LABEL_WRAP_WIDTHS = (230, 150, 110, 85)  # row labels wrap at the first of these that avoids a split
PROSE_WRAP_WIDTH = 170
HEADER_WRAP_WIDTH = 52
MAX_HEADER_LINE_COUNT = 4
BREAKABLE_TOKEN_PATTERN = re.compile(r"[^ _/.,=+@-]{1,10}[_/.,=+@-]*|[_/.,=+@-]+| +")  # a line may break after each

# Widths relative to regular 9 pt Computer Modern.
SCRIPT_WIDTH_RATIO = 0.8
INTERVAL_WIDTH_RATIO = 0.9
BOLD_WIDTH_RATIO = 1.16
CAPTION_WIDTH_RATIO = 1.15  # captions have up to 11 pt
TIMES_WIDTH_RATIO = 0.85  # the narrowest common font

DEFAULT_CHARACTER_WIDTH = 7.2
EAST_ASIAN_CHARACTER_WIDTH = 9.5
CHARACTER_WIDTHS = {
    character: width
    for characters, width in {
        " .,:;!'’|iIjlf[]-": 3.1,
        "()rst": 3.7,
        "0123456789–*†/$acegoz": 4.63,
        "bdhknpquvxyJS↓": 5.15,
        "mwM%@&…": 8.2,
        "W—": 9.5,
    }.items()
    for character in characters
}


class Density(NamedTuple):
    """The space between columns, the additional space between their groups, and whether headers wrap if they can."""

    column_gap: int
    group_gap: int
    has_narrow_headers: bool


# In order of preference.
DENSITIES = (Density(6, 0, False), Density(6, 4, True), Density(4, 4, True), Density(4, 0, True))


class GroupHeader(NamedTuple):
    """An upper header that spans `column_count` columns with a total of `width`."""

    label: str
    column_count: int
    width: float


@dataclass(frozen=True)
class Panel:
    """The columns from `start` to `stop` (exclusive), which form one `tabular`."""

    start: int
    stop: int
    group_headers: Sequence[GroupHeader]


class Block(NamedTuple):
    """The rows from `start_row` to `stop_row` (exclusive) of one panel."""

    panel_index: int
    start_row: int
    stop_row: int


@dataclass(frozen=True)
class ColumnLayout:
    """The horizontal layout of a table.

    Args:
        label_width: The width at which row labels wrap.
        prose_width: The width at which free text wraps.
        has_marks_below: Whether significance marks are under their scores, instead of superscripts.
        column_gap: The space between adjacent columns.
        group_gap: The additional space between column groups.
        header_widths: The width at which the label of each column wraps.
        panels: The panels that the columns are split into.
        width: The width of the widest panel, including the row labels.
    """

    label_width: float
    prose_width: float
    has_marks_below: bool
    column_gap: int
    group_gap: int
    header_widths: Sequence[float]
    panels: Sequence[Panel]
    width: float


@dataclass(frozen=True)
class Layout:
    """The layout of a table for one page size.

    Args:
        is_full_width: Whether the table spans both columns of the page.
        min_scale: The smallest factor by which LaTeX may scale the table.
        columns: The horizontal layout.
        floats: For each float, the blocks that are stacked in it.
    """

    is_full_width: bool
    min_scale: float
    columns: ColumnLayout
    floats: Sequence[Sequence[Block]]


@lru_cache(4096)
def estimate_text_width(text: str) -> float:
    """Return the approximate width of `text` in points."""
    return sum(CHARACTER_WIDTHS.get(character) or _get_fallback_width(character) for character in text)


def estimate_label_width(row: Row) -> float:
    """Return the approximate width of the label of `row` on one line, with its citations."""
    return estimate_text_width(row.marked_label) + CITATION_WIDTH * len(row.citations)


def compute_layout(table: Table, page: PageSize, signature: str) -> Layout:
    """Return the layout that fits `table` on `page`, with its caption and `signature`."""
    min_scale = MIN_SCALE_WITH_INTERVALS if table.intervals else MIN_SCALE
    columns = _select_column_layout(table, page.text_width / min_scale)
    is_full_width = columns.width * min_scale > page.column_width
    line_width = page.text_width if is_full_width else page.column_width

    body_height = _estimate_body_height(table, page, signature, line_width)
    # A table is tallest in the narrowest font, in which it is scaled down least.
    max_scale = min(line_width / (TIMES_WIDTH_RATIO * columns.width), 1)
    return Layout(is_full_width, min_scale, columns, _split_into_floats(table, columns, body_height / max_scale))


def compute_max_rows_height(table: Table, layout: Layout, signature: str) -> float:
    """Return the total height of the rows that one full-width float of `table` can hold on a page of any size."""
    body_height = _estimate_body_height(table, NARROW_PAGE, signature, NARROW_PAGE.text_width)
    return body_height - _estimate_header_height(table, layout.columns)


def estimate_text_height(text: str, width: float) -> float:
    """Return the height of a row whose tallest cell is `text`, wrapped at `width`."""
    return _compute_row_height(_estimate_line_count(text, width))


def _get_fallback_width(character: str) -> float:
    is_wide = unicodedata.east_asian_width(character) in ("W", "F")
    return EAST_ASIAN_CHARACTER_WIDTH if is_wide else DEFAULT_CHARACTER_WIDTH


def _select_column_layout(table: Table, max_width: float) -> ColumnLayout:
    """Return the first layout with a single panel or, if there is none, the one with the fewest panels.

    Marks move under their scores, and columns become denser, only if that gives a single panel.
    """
    can_move_marks = not table.intervals and any(row.letter for row in table.rows)
    padding = compute_decimal_padding(table)
    split_layouts = []
    mark_positions = [False, True] if can_move_marks else [False]
    for density, has_marks_below, label_width in product(DENSITIES, mark_positions, LABEL_WRAP_WIDTHS):
        layout = _compute_column_layout(table, padding, max_width, label_width, has_marks_below, density)
        if len(layout.panels) <= 1:
            return layout
        if not has_marks_below and density == DENSITIES[0]:
            split_layouts.append(layout)
    return min(split_layouts, key=lambda layout: len(layout.panels))


def _compute_column_layout(
    table: Table,
    padding: Sequence[Sequence[int]],
    max_width: float,
    label_width: float,
    has_marks_below: bool,
    density: Density,
) -> ColumnLayout:
    gap, group_gap, has_narrow_headers = density
    header_widths = [_estimate_header_label_width(column, has_narrow_headers) for column in table.columns]
    suffix_widths = list(map(_estimate_suffix_width, table.columns))
    # The columns of a group must together be as wide as the longest word of its header.
    min_widths = [
        (_estimate_longest_token_width(group) + gap) / column_count - gap
        for group, column_count in table.column_groups or [("", len(table.columns))]
        for _ in range(column_count)
    ]

    def estimate_width(index: int, prose_width: float) -> float:
        cell_width = _estimate_cell_width(table, index, padding[index], prose_width, has_marks_below)
        return math.ceil(max(cell_width, header_widths[index] + suffix_widths[index], min_widths[index])) + gap

    indices = range(len(table.columns))
    label_column_width = _estimate_label_column_width(table, label_width) + gap
    label_column_width += group_gap * len(table.column_groups[1:])
    available_width = max_width - label_column_width
    prose_width = min(label_width, PROSE_WRAP_WIDTH)
    widths = [estimate_width(index, prose_width) for index in indices]

    # A single column of free text takes all the remaining width.
    prose_indices = [index for index in indices if any(row.cells[index].is_prose for row in table.rows)]
    if len(prose_indices) == 1 and (spare_width := available_width - sum(widths)) > 0:
        prose_width += math.floor(spare_width)
        widths[prose_indices[0]] = estimate_width(prose_indices[0], prose_width)

    if not has_narrow_headers:
        header_widths = [width - gap - suffix for width, suffix in zip(widths, suffix_widths, strict=True)]
    spans = partition_columns(table, widths, available_width)
    panels = [_build_panel(table, widths, span.start, span.stop, gap) for span in spans]
    max_panel_width = max((sum(widths[panel.start : panel.stop]) for panel in panels), default=0)
    return ColumnLayout(
        label_width,
        prose_width,
        has_marks_below,
        column_gap=gap,
        group_gap=group_gap,
        header_widths=header_widths,
        panels=panels,
        width=label_column_width + max_panel_width,
    )


def _estimate_label_column_width(table: Table, wrap_width: float) -> float:
    widths = [
        min(estimate_label_width(row), wrap_width) + (ROW_LETTER_WIDTH if row.letter else 0) for row in table.rows
    ]
    return max([min(estimate_text_width(table.head), wrap_width), *widths])


def _estimate_longest_token_width(text: str) -> float:
    return max(map(estimate_text_width, BREAKABLE_TOKEN_PATTERN.findall(text)), default=0)


def _estimate_suffix_width(column: Column) -> float:
    return SCRIPT_WIDTH_RATIO * estimate_text_width(column.subscript) + estimate_text_width(column.arrow)


def _estimate_header_label_width(column: Column, is_narrow: bool) -> float:
    label_width, wrap_width = estimate_text_width(column.label), float(HEADER_WRAP_WIDTH)
    if is_narrow:
        wrap_width = _estimate_longest_token_width(column.label)
    return math.ceil(min(label_width, max(wrap_width, label_width / MAX_HEADER_LINE_COUNT)))


def _estimate_cell_width(
    table: Table, index: int, padding: Sequence[int], prose_width: float, has_marks_below: bool
) -> float:
    """Return the width of the cells in the column at `index`. `padding` has the digit widths before each number."""
    widths = [0.0]
    for cell, digit_count in zip(table.list_column_cells(index), padding, strict=True):
        text_width = estimate_text_width(cell.text) * (BOLD_WIDTH_RATIO if cell.bold else 1)
        if cell.is_prose:
            widths.append(min(text_width, prose_width))
            continue
        text_width += CHARACTER_WIDTHS["0"] * digit_count
        marks_width = SCRIPT_WIDTH_RATIO * estimate_text_width(cell.marks)
        widths.append(max(text_width, marks_width) if has_marks_below else text_width + marks_width)
        if table.intervals:
            widths.append(INTERVAL_WIDTH_RATIO * estimate_text_width(cell.interval))
    return max(widths)


def _build_panel(table: Table, widths: Sequence[float], start: int, stop: int, gap: float) -> Panel:
    headers = []
    if table.column_groups:
        for group, indices in groupby(range(start, stop), lambda index: table.columns[index].group):
            group_widths = [widths[index] for index in indices]
            headers.append(GroupHeader(group, len(group_widths), sum(group_widths) - gap))
    return Panel(start, stop, headers)


def _split_into_floats(table: Table, layout: ColumnLayout, max_height: float) -> list[Sequence[Block]]:
    """Stack as many panels in a float as fit `max_height`. A taller panel continues in further floats."""
    header_height = _estimate_header_height(table, layout)
    row_heights, subheading_heights = [], []
    for subheading, rows in table.row_groups:
        row_heights += [_estimate_row_height(table, row, layout) for row in rows]
        subheading_heights += [ROW_GROUP_SPACING + (LINE_HEIGHT if subheading.strip() else 0), *[0.0] * (len(rows) - 1)]
    total_height = sum(row_heights) + sum(subheading_heights) + header_height
    # The HTML page copies the rows in any order, so any selection of rows must fit in the positions of a float.
    max_rows_height = max_height - header_height - LINE_HEIGHT
    descending_heights = sorted(row_heights, reverse=True), sorted(subheading_heights, reverse=True)
    tallest_totals = accumulate(map(add, *descending_heights, strict=True))
    max_row_count = max(sum(height <= max_rows_height for height in tallest_totals), 1)
    row_slices = partition_evenly([1] * len(row_heights), max_row_count) or [slice(0, 0)]
    blocks = [Block(index, rows.start, rows.stop) for index in range(len(layout.panels)) for rows in row_slices]
    blocks_per_float = max(int(max_height // total_height), 1)
    return list(batched(blocks, blocks_per_float, strict=False))


def _estimate_body_height(table: Table, page: PageSize, signature: str, line_width: float) -> float:
    return max(page.text_height - _estimate_caption_height(table, signature, line_width), MIN_BODY_HEIGHT)


def _estimate_caption_height(table: Table, signature: str, line_width: float) -> float:
    """Return the height of the caption and `signature` together."""
    caption = f"Table 10: {table.title}. {table.guide} {table.remark}"
    caption_line_count = math.ceil(CAPTION_WIDTH_RATIO * estimate_text_width(caption) / line_width)
    signature_line_count = math.ceil(estimate_text_width(signature) / line_width)
    return CAPTION_LINE_HEIGHT * caption_line_count + SIGNATURE_LINE_HEIGHT * signature_line_count + FLOAT_SPACING


def _estimate_header_height(table: Table, layout: ColumnLayout) -> float:
    label_line_counts = (
        _estimate_line_count(column.label, width)
        for column, width in zip(table.columns, layout.header_widths, strict=True)
    )
    group_line_counts = (
        _estimate_line_count(header.label, header.width) + 0.4  # the rule under the group
        for panel in layout.panels
        for header in panel.group_headers
    )
    return HEADER_SPACING + LINE_HEIGHT * (max(label_line_counts, default=1) + max(group_line_counts, default=0))


def _estimate_row_height(table: Table, row: Row, layout: ColumnLayout) -> float:
    line_count = max(
        2 if table.intervals or layout.has_marks_below else 1,
        _count_wrapped_lines(estimate_label_width(row), layout.label_width),
        *(_estimate_line_count(cell.text, layout.prose_width) for cell in row.cells if cell.is_prose),
    )
    return _compute_row_height(line_count)


def _compute_row_height(line_count: int) -> float:
    return LINE_HEIGHT * line_count + (1.5 if line_count > 1 else 0)


def _estimate_line_count(text: str, width: float) -> int:
    return _count_wrapped_lines(estimate_text_width(text), width)


def _count_wrapped_lines(text_width: float, width: float) -> int:
    # Wrapped lines are rarely full, hence the margins.
    return 1 if text_width <= width else math.ceil(1.2 * text_width / (width - 3))
