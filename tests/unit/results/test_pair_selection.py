"""The selection of the pairs to compare among many systems."""

from evalrunner.results.ranking import select_pairs


def test_select_pairs_compares_100_systems_with_first_three():
    assert len(select_pairs(range(100), 24)) == 99 + 98 + 97


def test_select_pairs_compares_over_100_systems_with_first_only():
    assert select_pairs(range(101), 24) == [(0, other) for other in range(1, 101)]
