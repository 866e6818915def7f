"""Formats a table as lines of fixed-width text."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from evalrunner.report.document import Cell, Row, Table
from evalrunner.report.plain_text import measure_display_width, replace_control_characters
from evalrunner.utils.text import expand_subscript

COLUMN_SEPARATOR = "  "
MAX_CELL_WIDTH = 60  # a longer cell is wrapped


def format_grid(table: Table, show_annotations: bool) -> Iterator[str]:
    """Yield the lines of `table`. A bold cell gets a leading `*`, and an underlined one a leading `_`.

    Row letters, significance marks and intervals are printed only if `show_annotations` is set.
    """
    grid = [list(map(replace_control_characters, texts)) for texts in _build_grid(table, show_annotations)]
    widths = [max(map(measure_display_width, texts)) for texts in zip_longest(*grid, fillvalue="")]
    is_left_aligned = [True, *(column.prose for column in table.columns)]
    if table.column_groups:
        group_header, widths = _format_group_header(table, widths)
        yield group_header
    header, *body = (_align_cells(texts, widths, is_left_aligned) for texts in grid)
    yield header
    yield "-" * _compute_span_width(widths)
    yield from body


def _build_grid(table: Table, show_annotations: bool) -> Iterator[Sequence[str]]:
    """Yield the cell texts of each line, starting with the column headers."""
    yield [table.head, *(expand_subscript(column.label, column.subscript) + column.arrow for column in table.columns)]
    for index, (subheading, rows) in enumerate(table.row_groups):
        if index or subheading.strip():
            yield [subheading]
        for row in rows:
            yield from _wrap_row(row, show_annotations)
            if show_annotations and table.intervals and not row.is_quoted:
                yield ["", *(cell.interval for cell in row.cells)]


def _wrap_row(row: Row, show_annotations: bool) -> Iterator[Sequence[str]]:
    parts = [row.letter, row.marked_label, row.citation_text] if show_annotations else [row.marked_label]
    label = " ".join(filter(None, parts))
    return zip_longest([label], *(_wrap_cell(cell, show_annotations) for cell in row.cells), fillvalue="")


def _wrap_cell(cell: Cell, show_annotations: bool) -> list[str]:
    text = f"*{cell.text}" if cell.bold else f"_{cell.text}" if cell.is_underlined else cell.text
    if show_annotations and cell.marks:
        text += f" ({cell.marks})"
    return textwrap.wrap(text, MAX_CELL_WIDTH) if len(text) > MAX_CELL_WIDTH else [text]


def _format_group_header(table: Table, widths: Sequence[int]) -> tuple[str, list[int]]:
    """Return the line of group names, and `widths` with each group's first column widened to fit its name."""
    widths = list(widths)
    headers, start = [" " * widths[0]], 1
    for group, column_count in table.column_groups:
        spare_width = _compute_span_width(widths[start : start + column_count]) - measure_display_width(group)
        widths[start] += max(-spare_width, 0)
        headers.append(replace_control_characters(group) + ("-" if group else " ") * max(spare_width, 0))
        start += column_count
    return COLUMN_SEPARATOR.join(headers), widths


def _compute_span_width(widths: Sequence[int]) -> int:
    return sum(widths) + len(COLUMN_SEPARATOR) * (len(widths) - 1)


def _align_cells(texts: Sequence[str], widths: Sequence[int], is_left_aligned: Sequence[bool]) -> str:
    cells = []
    for text, width, is_left in zip(texts, widths, is_left_aligned, strict=False):  # a subheading has one text
        padding = " " * (width - measure_display_width(text))
        cells.append(text + padding if is_left else padding + text)
    return COLUMN_SEPARATOR.join(cells).rstrip()
