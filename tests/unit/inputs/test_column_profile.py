"""The summary of a column of long texts."""

import pyarrow as pa
import pytest

from evalrunner.inputs.cells import TEXT
from evalrunner.inputs.column_profile import ColumnProfile

LONG_TEXT = "word " * 400


@pytest.mark.parametrize("empty_cell", [None, "", "\n" * 2000, "\u00a0", "\u3000\u200b"], ids=range(5))
def test_long_texts_exclude_empty_cells(empty_cell):
    profile = ColumnProfile.from_column(pa.array([LONG_TEXT, empty_cell, "北京" * 400], TEXT))
    assert profile.values == [LONG_TEXT.strip(), "北京" * 400]
    assert profile.filled_count == 2


def test_long_texts_are_all_counted_although_few_are_kept():
    texts = [f"{index} {LONG_TEXT}" for index in range(3000)] + ["yes"] * 1000
    profile = ColumnProfile.from_column(pa.array(texts, TEXT))
    assert (profile.filled_count, profile.distinct_count) == (4000, 3001)
    assert profile.compute_proportion("yes".__eq__) == 0.25
    assert len(profile.values) <= 200
