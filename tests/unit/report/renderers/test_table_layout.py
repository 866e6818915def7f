"""The layout arithmetic that all formats share."""

import pytest

from evalrunner.report.document import Cell, Column, Row, Table
from evalrunner.report.renderers.table_layout import compute_decimal_padding, partition_evenly


def test_compute_decimal_padding_aligns_numbers_and_ignores_prose():
    cells = [Cell("1234.5", 1234.5), Cell("7.25", 7.25), Cell("80", 80), Cell("not available")]
    table = Table("errors", "", "", [Column("km")], [Row("", [cell]) for cell in cells])
    assert compute_decimal_padding(table) == [[0, 3, 2, 0]]


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [([], []), ([4, 6], [[4, 6]]), ([3, 3, 3, 3], [[3, 3], [3, 3]]), ([2, 2, 30], [[2, 2], [30]])],
    ids=["empty", "fits", "balanced", "oversized_entry"],
)
def test_partition_evenly_gives_fewest_balanced_slices(sizes, expected):
    assert [sizes[entries] for entries in partition_evenly(sizes, max_total=10)] == expected
