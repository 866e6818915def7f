"""The invariants of `bin_slices`, on generated values."""

import re

from hypothesis import given
from hypothesis import strategies as st

from evalrunner.inputs import cells
from evalrunner.inputs.input_log import InputLog
from evalrunner.inputs.metadata.bins import bin_slices


@given(
    st.lists(st.integers(0, 3) | st.integers(-50, 10**6) | st.floats(-1, 1), min_size=1, max_size=200),
    st.integers(2, 8),
)
def test_bins_contain_their_items_and_are_not_empty(values, count):
    column = bin_slices({"x": cells.encode_column(cells.build_text_column(values))}, {"x": count}, InputLog())["x"]
    assert set(column.codes) == set(range(len(column.names))) and len(column.names) <= count
    for value, name in zip(values, column.decode(), strict=True):
        low, high = re.fullmatch(r"all|(?:≥ )?([-\d.]+)?(?: to )?(?:< ([-\d.]+))?", name).groups()
        assert float(low or "-inf") <= value < float(high or "inf")
