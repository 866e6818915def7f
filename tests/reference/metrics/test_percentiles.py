"""Percentiles of the error distance, with their intervals and tests, against NumPy and SciPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from evalrunner import UserError, evaluate
from evalrunner.stats import PairedAnalysis, PairedSample, Pairs, SamplingUnits
from evalrunner.stats.estimates import Quantile
from evalrunner.stats.procedures.randomization import RandomizationTest
from tests.support import campaigns, get_score


@given(st.lists(st.floats(0, 20_000), min_size=1, max_size=40), st.sampled_from([1, 25, 50, 90, 99.5]))
def test_quantile_matches_numpy(errors, percent):
    assert Quantile(np.array(errors), percent / 100).value == pytest.approx(np.percentile(errors, percent))


@pytest.mark.parametrize(("item_count", "probability"), [(30, 0.9), (36, 0.9), (200, 0.9), (200, 0.25), (1000, 0.99)])
def test_quantile_interval_matches_scipy(item_count, probability):
    errors = np.random.default_rng(item_count).lognormal(3, 2, item_count)
    expected = stats.quantile_test(errors, p=probability).confidence_interval()
    interval = PairedAnalysis([PairedSample({"a": Quantile(errors, probability)})]).intervals[0]["a"][:2]
    if np.isnan(expected).any():
        assert np.isnan(interval).all()
    else:
        assert interval == tuple(expected)


def test_quantile_randomization_test_matches_rescoring():
    errors_a, errors_b = np.random.default_rng(1).lognormal([[3], [3.6]], 1, (2, 80))
    estimate_a, estimate_b = Quantile(errors_a, 0.9), Quantile(errors_b, 0.9)
    is_swapped = np.random.default_rng(2).random((4000, 80)) < 0.5
    scores_a = np.percentile(np.where(is_swapped, errors_a, errors_b), 90, axis=1)
    scores_b = np.percentile(np.where(is_swapped, errors_b, errors_a), 90, axis=1)
    expected = np.mean(np.abs(scores_a - scores_b) >= abs(estimate_a.value - estimate_b.value))
    pairs = Pairs.from_names([("a", "b")])
    p_values = RandomizationTest(4000, 0).compute_p_values([estimate_a, estimate_b], pairs, SamplingUnits(), None)
    assert p_values[0] == pytest.approx(expected, abs=0.02)


def test_percentile_with_too_few_tail_items_has_no_interval_or_test():
    gold, runs = campaigns.simulate_geolocation("ab", n=100)
    results = evaluate(gold, runs, metrics=["p90_km", "p99_km"], granularities=[], tests="paired")
    assert get_score(results, "distance", "a", "p90_km", "low") <= get_score(results, "distance", "a", "p90_km")
    assert np.isnan(get_score(results, "distance", "a", "p99_km", "low"))
    assert list(results.tests["metric"]) == ["p90_km"]
    assert sum("P99 km" in note for note in results.about.notes) == 2


def test_percentile_100_raises():
    with pytest.raises(UserError, match="between 0 and 100"):
        evaluate(*campaigns.simulate_geolocation("ab", n=100), metrics="p100_km")
