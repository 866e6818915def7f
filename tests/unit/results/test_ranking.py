"""Ranks and their ranges."""

from collections import defaultdict

from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

from evalrunner.results.ranking import compute_rank_range, compute_ranks

SCORES = st.dictionaries(st.sampled_from("abcdef"), st.sampled_from([0.0, 0.25, 0.5, 1.0]), min_size=1)


@given(SCORES, st.booleans())
def test_compute_ranks_matches_scipy_dense_ranks(values, higher_is_better):
    expected = rankdata([-value if higher_is_better else value for value in values.values()], "dense")
    ranks = compute_ranks(values, higher_is_better)
    assert ranks == dict(zip(values, expected, strict=True))
    assert list(ranks.values()) == sorted(expected)


def test_compute_ranks_ignores_floating_point_error():
    assert compute_ranks({"a": 0.3, "b": 0.1 + 0.2, "c": 0.2}, True) == {"a": 1, "b": 1, "c": 2}


@given(SCORES, st.dictionaries(st.sampled_from("abcdef"), st.sets(st.sampled_from("abcdef"))))
def test_compute_rank_range_contains_rank_for_any_test_outcome(values, wins):
    ranks = compute_ranks(values, True)
    for system, rank in ranks.items():
        best, worst = compute_rank_range(system, ranks, defaultdict(set, wins))
        assert 1 <= best <= rank <= worst <= len(ranks)
