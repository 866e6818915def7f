"""Which metrics of candidates an evaluation computes, and which of them have intervals and tests."""

import numpy as np
import pytest

from evalrunner import UserError, evaluate


def test_candidate_metrics_get_only_valid_tests_and_intervals():
    rng = np.random.default_rng(0)
    gold, runs = rng.integers(4, size=200), {name: rng.dirichlet(np.ones(4), 200) for name in "ab"}
    settings = {"stats.resamples": 200, "tests": ["paired", "randomization"]}
    results = evaluate(gold, runs, task="classification", settings=settings, out="out")
    tests_by_metric = results.tests.groupby("metric")["test"].agg(set)
    assert tests_by_metric["brier"] == {"paired", "randomization"}
    assert tests_by_metric["aurc"] == {"paired"}
    assert "ece" not in tests_by_metric
    assert set(results.scores["metric"][results.scores["low"].isna()]) == {"ece"}


def test_run_without_candidates_gets_note_instead_of_candidate_metrics():
    results = evaluate([0, 1, 1], {"s": [0, 1, 0]}, task="classification", metrics=["default", "acc_top2"])
    assert {"mrr", "brier", "acc_top5", "acc_top2"}.isdisjoint(results.scores["metric"])
    assert {"calibration", "confidence"}.isdisjoint(results.tables)
    assert any("'acc_top2' in metrics has no effect: no run has the candidates" in note for note in results.about.notes)


def test_top_0_accuracy_raises():
    with pytest.raises(UserError, match="expected a positive integer"):
        evaluate([0, 1], {"s": [0, 1]}, task="classification", metrics=["acc_top0"])
