"""The swap functions of the permutation tests, against scoring each swap again."""

import numpy as np
import pytest

from evalrunner.metrics.classification import compute_f1, compute_precision
from evalrunner.stats import SamplingUnits
from evalrunner.stats.estimates import ClassCounts, Macro, Quantile
from evalrunner.stats.procedures import quantile_swaps
from evalrunner.stats.procedures.class_swaps import build_class_score_function
from evalrunner.stats.procedures.swap_matrix import SWAP_TYPE

SWAP_COUNT = 20


def draw_swaps(rng, item_count, cluster_size):
    """Return the clusters or None, the swaps by unit, and the same by item with a row for each swap."""
    units = np.arange(item_count) // cluster_size
    swaps = rng.integers(2, size=(units[-1] + 1, SWAP_COUNT)).astype(SWAP_TYPE)
    return units if cluster_size > 1 else None, swaps, swaps[units].T


@pytest.mark.parametrize("deviation_count", [0, 4], ids=["window too short", "usual window"])
@pytest.mark.parametrize("probability", [0.01, 0.5, 0.99])
@pytest.mark.parametrize(("item_count", "cluster_size"), [(1, 1), (8, 1), (501, 7), (20_000, 1)])
def test_build_quantile_function_matches_numpy(monkeypatch, deviation_count, probability, item_count, cluster_size):
    monkeypatch.setattr(quantile_swaps, "WINDOW_DEVIATION_COUNT", deviation_count)
    rng = np.random.default_rng(item_count)
    a, b = rng.lognormal([[3], [3.3]], 1, (2, item_count)).round(1)
    clusters, swaps, masks = draw_swaps(rng, item_count, cluster_size)
    estimates = Quantile(a, probability), Quantile(b, probability)
    function = quantile_swaps.build_quantile_function(*estimates, np.arange(len(swaps)), clusters)
    first, second = np.quantile([np.where(masks, b, a), np.where(masks, a, b)], probability, axis=2)
    assert function(swaps) == pytest.approx(first - second)


@pytest.mark.parametrize("per_class", [compute_f1, compute_precision])
@pytest.mark.parametrize("listed", [None, np.array([1, 30])], ids=["gold", "listed"])
@pytest.mark.parametrize(("item_count", "cluster_size"), [(8, 1), (600, 1), (600, 7)])
def test_build_class_score_function_matches_rescoring(per_class, listed, item_count, cluster_size):
    rng = np.random.default_rng(item_count)
    gold, *guesses = rng.zipf(1.5, (3, item_count)) % 60
    a, b = np.where(rng.random((2, item_count)) < 0.5, gold, np.subtract(guesses, 1))  # -1 is a missing prediction
    clusters, swaps, masks = draw_swaps(rng, item_count, cluster_size)

    def estimate_macro(predictions):
        return Macro.from_counts(ClassCounts(gold, predictions, gold == predictions, listed=listed), per_class)

    estimates = [SamplingUnits(clusters).group_estimate(estimate_macro(run)) for run in (a, b)]
    expected = [estimate_macro(np.where(m, b, a)).value - estimate_macro(np.where(m, a, b)).value for m in masks]
    assert build_class_score_function([estimates], np.arange(len(swaps)))(swaps)[0] == pytest.approx(expected)
