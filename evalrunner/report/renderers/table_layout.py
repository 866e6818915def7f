"""Layout arithmetic that all formats share: widths in characters, decimal alignment and splitting."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from evalrunner.report.document import Cell, Table

MAX_COLUMN_WIDTH = 45  # in characters. Longer text is assumed to wrap
COLUMN_GAP_WIDTH = 2


def estimate_table_width(table: Table) -> int:
    """Return the approximate width of `table` in characters."""
    return _find_max_length(row.label for row in table.rows) + sum(_estimate_column_widths(table))


def split_table(table: Table, max_width: int) -> Iterator[Table]:
    """Split `table` between columns, into tables of similar width that fit about `max_width` characters."""
    label_width = _find_max_length(row.label for row in table.rows)
    available_width = max(max_width - label_width, max_width // 2)
    for columns in partition_columns(table, _estimate_column_widths(table), available_width):
        rows = [replace(row, cells=row.cells[columns]) for row in table.rows]
        yield replace(table, columns=table.columns[columns], rows=rows)


def compute_decimal_padding(table: Table) -> list[list[int]]:
    """Return, by column and row, the digit widths to insert before each number to align the decimal points."""
    return [_compute_column_padding(table.list_column_cells(index)) for index in range(len(table.columns))]


def partition_columns(table: Table, widths: Sequence[float], max_width: float) -> list[slice]:
    """Partition the columns of `table` between groups. A group is itself split only if it is wider than `max_width`."""
    boundaries = [0]  # the column indices at which a slice may start or stop
    for column_count in [count for _, count in table.column_groups] or [len(widths)]:
        start, stop = boundaries[-1], boundaries[-1] + column_count
        boundaries += range(start + 1, stop + 1) if sum(widths[start:stop]) > max_width else [stop]
    spans = partition_evenly([sum(widths[start:stop]) for start, stop in pairwise(boundaries)], max_width)
    return [slice(boundaries[span.start], boundaries[span.stop]) for span in spans]


def partition_evenly(sizes: Sequence[float], max_total: float) -> list[slice]:
    """Partition `sizes` into the fewest contiguous slices of similar total that do not exceed `max_total`.

    An entry that exceeds `max_total` gets a slice of its own.

    Example:
        >>> partition_evenly([3, 3, 3, 3], 10)
        [slice(0, 2, None), slice(2, 4, None)]
    """
    ends = list(accumulate(sizes))
    midpoints = [end - size / 2 for end, size in zip(ends, sizes, strict=True)]
    for slice_count in range(1, len(sizes)):
        # Each entry goes to the equal-width bin that contains its midpoint.
        bins = [int(midpoint * slice_count / ends[-1]) for midpoint in midpoints]
        slices = [slice(bins.index(bin_), bins.index(bin_) + bins.count(bin_)) for bin_ in dict.fromkeys(bins)]
        if all(sum(sizes[entries]) <= max_total or len(sizes[entries]) == 1 for entries in slices):
            return slices
    return [slice(index, index + 1) for index in range(len(sizes))]


def _compute_column_padding(cells: Sequence[Cell]) -> list[int]:
    integer_lengths = [None if cell.value is None else len(cell.text.partition(".")[0]) for cell in cells]
    max_length = max(filter(None, integer_lengths), default=0)
    return [0 if length is None else max_length - length for length in integer_lengths]


def _estimate_column_widths(table: Table) -> list[int]:
    widths = []
    for index, column in enumerate(table.columns):
        cells = table.list_column_cells(index)
        # Marks, intervals and subscripts have a smaller font.
        text_width = _find_max_length(cell.text for cell in cells)
        marks_width = _find_max_length(cell.marks for cell in cells) * 3 // 4
        interval_width = _find_max_length(cell.interval for cell in cells) * 3 // 4 if table.intervals else 0
        header_width = len(column.label) + len(column.subscript) // 2
        content_width = max(text_width + marks_width, interval_width, header_width)
        widths.append(COLUMN_GAP_WIDTH + min(content_width, MAX_COLUMN_WIDTH))
    return widths


def _find_max_length(texts: Iterable[str]) -> int:
    return max(map(len, texts), default=0)
