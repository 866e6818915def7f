"""Invariants of the randomization test."""

import numpy as np
import pandas as pd
import pytest

from evalrunner import evaluate
from tests.support import campaigns


def test_randomization_ignores_other_systems():
    gold, runs = campaigns.simulate_geolocation("abcd", n=20, answered=0.9)
    options = {"tests": "randomization", "stats": {"resamples": 300}}
    alone, among = (evaluate(gold, {name: runs[name] for name in names}, **options).tests for names in ("bd", "abcd"))
    assert alone["p"].nunique() > 5
    assert among.query("system_a == 'b' and system_b == 'd'")["p"].tolist() == alone["p"].tolist()


def test_randomization_gives_p_of_one_for_identical_systems():
    gold, runs = campaigns.simulate_polarity("a")
    options = {"task": "replab_polarity", "tests": "randomization", "stats": {"resamples": 20}}
    tests = evaluate(gold, {"a": runs["a"], "b": runs["a"]}, **options).tests
    assert len(tests) == 6 and (tests["p"] == 1).all()


@pytest.mark.parametrize("cluster_by", ["none", "author"])
def test_randomization_ignores_other_metrics(cluster_by):
    random = np.random.default_rng(0)
    labels = random.zipf(1.5, 600) % 30
    gold = pd.DataFrame({"id": range(600), "label": labels, "author": np.arange(600) // 4})
    runs = {
        name: gold[["id"]].assign(label=np.where(random.random(600) < 0.7, labels, random.integers(30, size=600)))
        for name in "abc"
    }

    def compute_p_values(metrics):
        settings = {"task": "classification", "tests": ["randomization"], "stats": {"cluster_by": cluster_by}}
        tests = evaluate(gold, runs, metrics=metrics, **settings).tests
        return {metric: tuple(rows.p) for metric, rows in tests.groupby("metric")}

    together = compute_p_values(["acc", "r_micro", "p_macro", "r_macro", "f1_macro"])
    assert together == {metric: compute_p_values([metric])[metric] for metric in together}
    assert len(set(together.values())) == 4  # only the first two metrics are equal
