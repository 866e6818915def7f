"""The index of ids against a dict."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet
from hypothesis import given
from hypothesis import strategies as st

from evalrunner.inputs.alignment.key_index import KeyIndex, argsort_keys

KEYS = st.text("ab東\x1f", max_size=18) | st.text("ab", min_size=200, max_size=202)


def find_keys(gold, queries):
    return KeyIndex(pa.array(gold, pa.large_string())).find_keys(pa.array(queries, pa.large_string())).tolist()


@given(st.lists(KEYS, min_size=1, max_size=40, unique=True), st.lists(KEYS))
def test_find_keys_agrees_with_list_index(gold, others):
    queries = [*others, *gold, *(key + end for key in gold for end in ("a", "\0a", "b" * 30)), *(k[:-1] for k in gold)]
    assert find_keys(gold, queries) == [gold.index(key) if key in gold else -1 for key in queries]


def test_find_keys_handles_many_consecutive_keys():
    numbers = np.random.default_rng(0).permutation(150_000)
    expected = np.where(numbers < 100_000, numbers, -1).tolist()
    assert find_keys([f"user{n}" for n in range(100_000)], [f"user{n}" for n in numbers.tolist()]) == expected


@given(st.lists(st.text("ab\0é東", max_size=3).map(lambda end: "prefix" + end) | st.text(max_size=12), min_size=1))
def test_argsort_keys_agrees_with_sorted(keys):
    assert [keys[i] for i in argsort_keys(pa.array(keys, pa.large_string()))] == sorted(keys)
