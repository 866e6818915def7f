"""The elementary tests and tau against SciPy or statsmodels."""

from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests

from evalrunner.stats import adjust_holm, compute_tau_b
from evalrunner.stats.elementary_tests import run_paired_t_test, run_sign_test, run_wilcoxon_test


@given(st.integers(0, 10**6), st.integers(1, 3000))
def test_run_sign_test_matches_scipy(wins, margin):
    assert run_sign_test(wins, wins + margin)[1] == pytest.approx(
        stats.binomtest(wins, 2 * wins + margin).pvalue, rel=1e-8
    )


@pytest.mark.parametrize("n", [3, 5, 9, 14, 50, 51, 400])
@pytest.mark.parametrize("digits", [0, 1, 9])
def test_run_wilcoxon_test_matches_scipy(n, digits):
    rows = np.random.default_rng(n).normal(0.3, 1, (2, n + 2)).round(digits)
    counted = np.array([np.arange(n + 2) < n, np.arange(n + 2) > 0])
    for row, mask, (statistic, p) in zip(rows, counted, run_wilcoxon_test(rows * counted, counted).T, strict=True):
        assert p == pytest.approx(stats.wilcoxon(row[mask]).pvalue)
        ranks = stats.rankdata(np.abs(nonzero := row[mask & (row != 0)]))
        assert statistic == ranks @ np.sign(nonzero)


def test_run_paired_t_test_matches_scipy():
    rows = np.random.default_rng(0).normal(0.3, 1, (3, 12))
    counted = np.arange(12) >= np.array([[0], [3], [10]])
    expected = [tuple(stats.ttest_1samp(row[mask], 0)) for row, mask in zip(rows, counted, strict=True)]
    assert pytest.approx(np.array(expected)) == run_paired_t_test(rows * counted, counted).T


@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_adjust_holm_matches_statsmodels(p):
    with patch("gc.collect"):  # which statsmodels calls each time, at half a second
        expected = multipletests(p, method="holm")[1]
    assert adjust_holm(np.array(p)) == pytest.approx(expected)


@pytest.mark.parametrize("systems", [3, 4, 11, 33, 34, 60])
def test_compute_tau_b_matches_scipy(systems):
    random = np.random.default_rng(systems)
    base = random.random(systems)
    scores = [base, -base, base.round(1), (base + random.random(systems)).round(0), random.random(systems), 0 * base]
    scores = np.array([*scores, np.where(np.arange(systems) == 1, np.nan, random.random(systems))])
    tau, p = compute_tau_b(scores)
    for i, j in np.ndindex(tau.shape):
        both = ~np.isnan(scores[i] + scores[j])
        expected = stats.kendalltau(scores[i, both], scores[j, both]) if both.sum() >= 3 else (np.nan, np.nan)
        assert (tau[i, j], p[i, j]) == pytest.approx(tuple(expected), nan_ok=True)
