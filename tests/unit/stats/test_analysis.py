"""The procedures behind `PairedAnalysis`, against SciPy and against literal resampling."""

import numpy as np
import pytest
from scipy import stats

from evalrunner.stats import PairedAnalysis, PairedSample, Pairs, SamplingUnits, compute_required_item_count
from evalrunner.stats.estimates import GroupMean, Mean, Median, Share
from evalrunner.stats.procedures.proportions import compare_proportions

KM_BOUNDS = (0, 20_015)


def analyze_pair(a, b, clusters=None, **options):
    sample = PairedSample({"a": a, "b": b}, Pairs.from_names([("a", "b")]), [SamplingUnits(clusters)])
    return PairedAnalysis([sample], **options)


def compare_pair(a, b, clusters=None, **options):
    comparisons = analyze_pair(a, b, clusters, **options).comparisons
    return comparisons._make(column[0] for column in comparisons)


def compare_all_tables(item_count):
    wins, losses = np.array([(w, m - w) for m in range(item_count + 1) for w in range(m + 1)], float).T
    return wins, losses, compare_proportions(wins, losses, np.full(len(wins), item_count, float))


@pytest.mark.parametrize(
    ("successes", "n", "method"), [(0, 30, "exact"), (2, 200, "exact"), (199, 200, "exact"), (60, 200, "wilson")]
)
def test_proportion_interval_matches_scipy(successes, n, method):
    *limits, method_id = analyze_pair(*[Share(np.arange(n) < successes)] * 2).intervals[0]["a"]
    assert limits == pytest.approx(stats.binomtest(successes, n).proportion_ci(method=method))
    assert method_id == {"exact": "clopper_pearson", "wilson": "wilson"}[method]


@pytest.mark.parametrize("item_count", [1, 7, 30, 200])
def test_compare_proportions_excludes_zero_exactly_if_significant(item_count):
    wins, losses, result = compare_all_tables(item_count)
    assert (((result.low > 0) | (result.high < 0)) == (result.p < 0.05)).all()
    assert ((result.low <= (wins - losses) / item_count) & ((wins - losses) / item_count <= result.high)).all()


@pytest.mark.parametrize("item_count", [10, 40, 150])
def test_compare_proportions_covers_by_exact_enumeration(item_count):
    wins, losses, result = compare_all_tables(item_count)
    for win_rate in (0.005, 0.02, 0.05, 0.1, 0.3, 0.5, 0.9):
        for loss_rate in (rate for rate in (0, 0.01, 0.04, 0.2, 0.45) if rate + win_rate < 1):
            probabilities = stats.binom.pmf(wins, item_count, win_rate)
            probabilities *= stats.binom.pmf(losses, item_count - wins, loss_rate / (1 - win_rate))
            gold_labels = win_rate - loss_rate
            assert probabilities @ ((result.low <= gold_labels) & (gold_labels <= result.high)) >= 0.945


@pytest.mark.parametrize(
    ("wins", "losses", "n"), [(0, 0, 50), (1, 0, 100), (9, 1, 40), (30, 45, 500), (400, 300, 3000)]
)
def test_compare_proportions_approximates_melded_interval(wins, losses, n):
    random, m = np.random.default_rng(0), wins + losses

    def draw_beta(a, b):
        return random.beta(max(a, 1e-9), max(b, 1e-9), 200_000)

    def compute_lower_limit(wins, losses):
        balance = 2 * draw_beta(wins, losses + 1) - 1
        discordance = draw_beta(m, n - m + 1) if np.quantile(balance, 0.025) > 0 else draw_beta(m + 1, n - m)
        return np.quantile(discordance * balance, 0.025)

    low, high = compute_lower_limit(wins, losses), -compute_lower_limit(losses, wins)
    result = compare_proportions(*np.array([[wins], [losses], [n]], float))
    assert (result.low[0], result.high[0]) == pytest.approx((low, high), abs=0.07 * (high - low))


def test_paired_matches_scipy_t_test_for_means():
    a, b = np.random.default_rng(0).beta(2, 3, (2, 80))
    result, expected = compare_pair(Mean(a), Mean(b), bounds=(0, 1)), stats.ttest_rel(a, b)
    assert (result.method, result.degrees_of_freedom) == ("paired_t", 79)
    assert (result.p, result.low, result.high) == pytest.approx((expected.pvalue, *expected.confidence_interval()))


def test_paired_allows_for_unobserved_misses_in_heavy_tails():
    random = np.random.default_rng(0)
    without_misses, light_tail = Mean(random.exponential(20, 250)), Mean(random.gamma(4, 42, 250))
    result = compare_pair(without_misses, light_tail, bounds=KM_BOUNDS, is_heavy_tailed=True)
    assert stats.ttest_rel(without_misses.numerators, light_tail.numerators).pvalue < 1e-50
    assert result.method == "paired_t+pseudo_observations" and result.p > 0.05 and result.low < 0 < result.high


@pytest.mark.parametrize(("differing_count", "is_significant"), [(0, False), (5, False), (7, True)])
def test_paired_agrees_with_sign_test_if_few_clusters_differ(differing_count, is_significant):
    clusters, b = np.arange(2000) % 400, np.arange(2000) % 3 == 0
    a = b.copy()
    a[1 : 3 * differing_count : 3] = True
    result = compare_pair(Share(a), Share(b), clusters, bounds=(0, 1))
    assert (result.p < 0.05) == (result.low > 0) == is_significant and result.low < result.high


def test_paired_has_exact_p_and_no_interval_for_five_groups():
    a = np.array([0.9, 0.8, 0.85, 0.7, 0.95])
    result = compare_pair(GroupMean.from_values(a), GroupMean.from_values(a**4), bounds=(0, 1))
    assert (result.method, result.p) == ("permutation_exact", 2 / 2**5) and np.isnan([result.low, result.high]).all()


@pytest.mark.parametrize("cluster_size", [1, 4])
def test_paired_approximates_percentile_bootstrap_for_medians(cluster_size):
    random, cluster_count = np.random.default_rng(3), 400
    shared = random.normal(0, 1, (cluster_count, cluster_size))
    a, b = (np.exp(mean + shared + random.normal(0, 0.7, (cluster_count, 1))) for mean in (3, 3.1))
    resamples = random.integers(cluster_count, size=(3000, cluster_count))
    differences = np.median(a[resamples], axis=(1, 2)) - np.median(b[resamples], axis=(1, 2))
    low, high = np.quantile(differences, [0.025, 0.975])
    clusters = np.arange(a.size) // cluster_size if cluster_size > 1 else None
    result = compare_pair(Median(a.ravel()), Median(b.ravel()), clusters)
    assert (result.low, result.high) == pytest.approx((low, high), abs=0.1 * (high - low))
    mirrored = compare_pair(Median(b.ravel()), Median(a.ravel()), clusters)
    assert (mirrored.p, -mirrored.high, -mirrored.low) == pytest.approx((result.p, result.low, result.high))


def test_paired_ignores_differences_above_the_median():
    errors = np.random.default_rng(0).lognormal(3, 1, 2001)
    assert compare_pair(Median(errors), Median(np.where(errors > np.median(errors), 100 * errors, errors))).p == 1
    assert compare_pair(Median(errors), Median(1.2 * errors)).p < 0.001


def draw_proportions(random, item_count, difference):
    return Share(random.random(item_count) < 0.5 + difference), Share(random.random(item_count) < 0.5)


def measure_power(random, item_count, difference):
    wins, losses, _ = random.multinomial(item_count, [0.25 + difference / 2, 0.25 - difference / 2, 0.5], 4000).T
    return np.mean(2 * stats.binom.cdf(np.minimum(wins, losses), wins + losses, 0.5) < 0.05)


def test_compute_detectable_differences_has_planned_power():
    random = np.random.default_rng(0)
    (difference,) = analyze_pair(*draw_proportions(random, 1000, 0)).compute_detectable_differences(0.05)
    assert measure_power(random, 1000, difference) == pytest.approx(0.8, abs=0.03)


@pytest.mark.parametrize("difference", [0.02, 0.15])
def test_compute_required_item_count_has_planned_power(difference):
    random = np.random.default_rng(0)
    result = compare_pair(*draw_proportions(random, 5000, difference))
    item_count = compute_required_item_count(difference, result.standard_error, 5000, result.method)
    assert measure_power(random, item_count, difference) == pytest.approx(0.8, abs=0.03)


@pytest.mark.parametrize(("difference", "standard_error"), [(0, 0.1), (0.1, np.nan), (0.1, 0)])
def test_compute_required_item_count_is_none_if_undefined(difference, standard_error):
    assert compute_required_item_count(difference, standard_error, 100, "paired_t") is None


def test_compute_required_item_count_is_none_if_count_overflows():
    assert compute_required_item_count(1e-9, 100, 6, "paired_t") is None
