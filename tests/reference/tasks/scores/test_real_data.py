"""The analysis of the bundled Table 2 of Mourad et al. 2019, against the figures in that paper."""

import math

import pytest

from evalrunner import evaluate


@pytest.fixture(scope="module")
def results():
    return evaluate(experiment="mourad2019_published")


@pytest.mark.parametrize(
    ("first", "second", "expected_tau"),
    [
        (("city", "p_micro"), ("city", "p_macro"), 0.796),
        (("city", "r_micro"), ("city", "r_macro"), 0.927),
        (("city", "f1_micro"), ("city", "f1_macro"), 0.844),
        (("country", "p_micro"), ("country", "p_macro"), 0.564),
        (("country", "r_micro"), ("country", "r_macro"), 0.550),
        (("country", "f1_micro"), ("country", "f1_macro"), 0.600),
        (("city", "acc"), ("country", "acc"), 0.527),
    ],
)
def test_rank_correlation_matches_paper(results, first, second, expected_tau):
    taus = results.correlations.set_index(["view_a", "metric_a", "view_b", "metric_b"])["tau"].round(3).to_dict()
    assert taus.get(first + second, taus.get(second + first)) == expected_tau


def test_significant_pair_counts_match_diagonal_of_figure_5(results):
    pair_count = math.comb(11, 2)
    significant_proportions = results.agreement.query("a == b")["ssa"]
    assert (significant_proportions * pair_count).round().tolist() == [51, 51, 51, 53, 52, 53]
