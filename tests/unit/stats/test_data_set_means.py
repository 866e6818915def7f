"""The interval and the test of a mean over data sets."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from evalrunner.stats.data_set_means import (
    DataSetEstimates,
    compare_means,
    compute_mean_intervals,
    compute_relative_widths,
    compute_run_margins,
)
from evalrunner.stats.procedures.proportions import compare_proportions, compute_proportion_intervals


def build_estimates(value, low, high, method, standard_error=np.nan, degrees_of_freedom=np.nan, run_margin=0):
    """Return the estimates of one mean, from a value or a list by data set for each field."""
    fields = np.broadcast_arrays(
        value, low, high, np.array(method, object), standard_error, degrees_of_freedom, run_margin
    )
    fields = [*fields, compute_relative_widths(*fields[1:3])]
    return DataSetEstimates(*(field[:, None].astype(object if field.dtype == object else float) for field in fields))


def build_t_estimates(samples, method, run_margin=0):
    """Return the means of `samples` with SciPy's t intervals."""
    tests = [stats.ttest_1samp(sample, 0) for sample in samples]
    low, high = np.array([test.confidence_interval() for test in tests]).T
    means, errors = list(map(np.mean, samples)), list(map(stats.sem, samples))
    return build_estimates(means, low, high, method, errors, [test.df for test in tests], run_margin)


def compare_counts(wins, losses, item_counts):
    wins, losses, item_counts = np.array([wins, losses, item_counts], float)
    tests = compare_proportions(wins, losses, item_counts)
    differences = (wins - losses) / item_counts
    return compare_means(build_estimates(differences, tests.low, tests.high, tests.method, tests.standard_error))


def test_mean_of_two_t_estimates_matches_welch_test():
    random = np.random.default_rng(0)
    first, second = random.normal(0.5, 2, 8), random.normal(0.3, 1, 30)
    expected = stats.ttest_ind(first / 2, -second / 2, equal_var=False)

    test = compare_means(build_t_estimates([first, second], "paired_t+clusters"))
    interval = compute_mean_intervals(build_t_estimates([first, second], "jackknife_t"))

    assert np.ravel([test.statistic, test.p, test.degrees_of_freedom]) == pytest.approx(
        [expected.statistic, expected.pvalue, expected.df]
    )
    assert np.ravel([test.low, test.high]) == pytest.approx(expected.confidence_interval())
    assert np.ravel([interval.low, interval.high]) == pytest.approx(expected.confidence_interval())
    assert test.method.tolist() == ["mean_t"]


def test_compare_means_uses_mcnemar_standard_error_with_many_discordant_items():
    test = compare_counts([30, 200], [20, 150], [237, 3000])
    variances = [np.var([1] * w + [-1] * m + [0] * (n - w - m)) / n for w, m, n in ((30, 20, 237), (200, 150, 3000))]
    assert test.standard_error[0] == pytest.approx(np.sqrt(sum(variances)) / 2)
    assert test.p[0] == pytest.approx(2 * stats.norm.sf((10 / 237 + 50 / 3000) / np.sqrt(sum(variances))))
    assert np.isnan(test.degrees_of_freedom[0])


def test_compare_means_with_few_discordant_items_is_not_more_significant_than_sign_test():
    test = compare_counts([2, 2], [0, 0], [100, 100])  # the standard errors alone give p = 0.04
    assert test.p[0] >= stats.binomtest(4, 4).pvalue
    assert test.method.tolist() == ["mean_t+recovered_variances"]


def test_compare_means_of_identical_predictions_has_positive_width():
    test = compare_counts([0, 0], [0, 0], [100, 100])
    assert test.p[0] == 1 and test.low[0] < -0.01 and test.high[0] > 0.01


@pytest.mark.parametrize("successes", [[0, 0], [1] * 20])
def test_compute_mean_intervals_contains_pooled_exact_interval_near_zero(successes):
    successes = np.array(successes, float)
    own = compute_proportion_intervals(successes, np.full(len(successes), 100.0))
    expected = stats.binomtest(int(successes.sum()), 100 * len(successes)).proportion_ci()

    interval = compute_mean_intervals(build_estimates(successes / 100, *own))

    assert 0 <= interval.low[0] <= expected.low and expected.high <= interval.high[0] < 1.5 * expected.high


def test_compute_mean_intervals_does_not_average_out_shared_seeds():
    scores = np.array([0.6, 0.7, 0.74])
    run_margin = compute_run_margins(np.var(scores, ddof=1), np.array(3))
    samples = [scores, scores + 0.1, scores - 0.2]
    expected = stats.ttest_1samp(np.mean(samples, axis=0), 0)

    interval = compute_mean_intervals(build_t_estimates(samples, "jackknife_t+replicates", run_margin))
    test = compare_means(build_t_estimates(samples, "paired_t+replicates", run_margin))

    assert np.ravel([interval.low, interval.high]) == pytest.approx(expected.confidence_interval())
    assert (test.p[0], test.method[0]) == (pytest.approx(expected.pvalue), "mean_t+shared_seeds")


def test_compute_mean_intervals_widens_only_imprecise_quantiles():
    def compute_width_ratio(value):
        quantiles, others = (
            compute_mean_intervals(build_estimates([value] * 8, value - 90, value + 90, method))
            for method in ("order_statistics", "gaffke")
        )
        return (quantiles.high[0] - quantiles.low[0]) / (others.high[0] - others.low[0])

    assert compute_width_ratio(100) > 1.5 and compute_width_ratio(5000) == pytest.approx(1, abs=0.001)


def test_compare_means_is_empty_if_one_data_set_has_no_interval():
    test = compare_means(build_estimates([1, 1], [0.5, np.nan], [1.5, np.nan], ["paired_t", "permutation_exact"], 0.2))
    assert np.isnan([test.p, test.low, test.high]).all() and test.method.tolist() == [""]


MARGINS = st.integers(0, 40).map(lambda tenths: tenths / 10)
METHOD_CELLS = st.sampled_from(["paired_t", "paired_t+replicates", "mcnemar_exact", "quantile_bootstrap"])
DEGREES_OF_FREEDOM = st.sampled_from([1, 2.5, 30, np.nan])
ROWS = st.tuples(st.integers(-5, 5), MARGINS, MARGINS, METHOD_CELLS, MARGINS, DEGREES_OF_FREEDOM, MARGINS)


@given(st.lists(ROWS, min_size=2, max_size=4))
def test_compare_means_interval_agrees_with_p_and_stays_within_own_limits(rows):
    value, below, above, *others = map(np.array, zip(*rows, strict=True))
    test = compare_means(build_estimates(value, value - below, value + above, *others))
    if min(abs(test.low[0]), abs(test.high[0])) > 1e-9:
        assert (test.low[0] > 0 or test.high[0] < 0) == (test.p[0] < 0.05)
    assert min(value - below) - 1e-9 <= test.low[0] <= test.high[0] <= max(value + above) + 1e-9
