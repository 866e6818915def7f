"""The randomization test against the literal procedure."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from evalrunner import evaluate

GOLD = np.array([0, 0, 0, 1, 1, 2, 2, 3, 3, 4])
A = np.array([0, 0, 0, 1, 1, 2, 2, 3, 0, 5])
B = np.array([0, 1, 5, 0, 1, 0, 3, 0, 3, 4])
KM_PER_DEGREE = np.pi * 6371.009 / 180


def compute_macro_f1(gold, predictions):
    return f1_score(gold, predictions, labels=np.unique(gold), average="macro")


def compute_errors(predictions):
    return KM_PER_DEGREE * np.abs(predictions - GOLD)


@pytest.fixture(scope="module")
def comparisons():
    gold, a, b = (pd.DataFrame({"id": range(10), "lat": 0, "lon": x + 10, "city": x}) for x in (GOLD, A, B))
    options = {"geocoder": "labels", "tests": ["paired", "randomization"], "stats": {"resamples": 3000}}
    return evaluate(gold, {"a": a, "b": b}, task="geolocation", **options).tests.set_index(["test", "metric"])


@pytest.mark.parametrize(
    ("metric", "score"),
    [
        ("acc", lambda predictions: (predictions == GOLD).mean()),
        ("f1_macro", lambda predictions: compute_macro_f1(GOLD, predictions)),
        ("mean_km", lambda predictions: compute_errors(predictions).mean()),
        ("median_km", lambda predictions: np.median(compute_errors(predictions))),
        ("auc_log", lambda predictions: np.trapezoid(np.sort(np.log1p(compute_errors(predictions))))),
    ],
)
def test_randomization_approximates_exact_permutation_test(comparisons, metric, score):
    differ = np.flatnonzero(A != B)
    extreme = []
    for swaps in product([False, True], repeat=len(differ)):
        swapped = np.isin(np.arange(10), differ[list(swaps)])
        difference = score(np.where(swapped, B, A)) - score(np.where(swapped, A, B))
        extreme.append(abs(difference) >= abs(score(A) - score(B)) - 1e-9)
    assert comparisons.loc[("randomization", metric), "p"] == pytest.approx(np.mean(extreme), abs=0.03)
    if metric == "acc":  # McNemar's test is the exact permutation test
        assert comparisons.loc[("paired", metric), "p"] == pytest.approx(np.mean(extreme))


@pytest.mark.parametrize("label_set", ["gold", "union"])
def test_randomization_matches_rescoring_for_macro_f1(label_set):
    random = np.random.default_rng(5)
    gold = random.zipf(1.6, 600) % 12
    a, b = (np.where(random.random(600) < skill, gold, random.integers(15, size=600)) for skill in (0.62, 0.56))

    def compute_f1(predictions):
        labels = np.unique(gold if label_set == "gold" else np.append(gold, predictions))[:, None]
        is_gold, is_predicted = gold == labels, predictions == labels
        return np.mean(2 * (is_gold & is_predicted).sum(axis=1) / (is_gold.sum(axis=1) + is_predicted.sum(axis=1)))

    swaps = random.random((3000, 600)) < 0.5
    expected = np.mean(
        [
            abs(compute_f1(np.where(s, b, a)) - compute_f1(np.where(s, a, b))) >= abs(compute_f1(a) - compute_f1(b))
            for s in swaps
        ]
    )
    options = {"task": "classification", "metrics": "f1_macro", "tests": "randomization", "stats": {"resamples": 3000}}
    tests = evaluate(gold, {"a": a, "b": b}, **options, settings={"task.label_set": label_set}).tests
    assert 0.02 < expected < 0.9 and tests["p"].item() == pytest.approx(expected, abs=0.03)
