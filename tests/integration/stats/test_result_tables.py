"""Each row of the result tables records one method, and depends on neither ids nor row order."""

import numpy as np
import pandas as pd
import pytest

from evalrunner import evaluate, load
from evalrunner.stats import METHODS, list_method_ids
from tests.support import build_single_view_task, campaigns, get_shared_path


def assert_rows_are_consistent(results):
    for table in (results.tests, results.tables.get("head_to_head", results.tests)):
        rows = table.dropna(subset="low")
        assert len(rows) and (((rows.low > 0) | (rows.high < 0)) == (rows.p < 0.05)).all()
        difference = rows["difference"] if "difference" in rows else rows.value_a - rows.value_b
        assert ((rows.low - 1e-9 <= difference) & (difference <= rows.high + 1e-9)).all()
        assert all(set(cell.split("+")) <= set(METHODS) for cell in table.method.unique())
    assert results.tests.query("test != 'paired'")[["low", "high", "standard_error"]].isna().all(axis=None)
    for table in (results.scores, results.slices):
        assert ((table.method == "") == table.low.isna()).all()


@pytest.mark.parametrize(
    ("dataset", "gold", "task", "settings"),
    [
        ("im2gps3k", "gold.csv", "geolocation", {"task.slices": "S3_Label"}),
        ("imageo", "gold.csv", "geolocation", {"task.missing": "skip", "task.slices": "state", "granularities": []}),
        ("lgl", "gold.json", "geolocation", {"granularities": ["country"]}),
        ("dsl2015", "gold.txt", "classification", {}),
    ],
)
def test_evaluate_gives_consistent_intervals_on_real_campaigns(dataset, gold, task, settings):
    settings = settings | {"tests": ["default", "randomization"], "stats.resamples": 50}
    assert_rows_are_consistent(
        evaluate(get_shared_path(f"{dataset}/{gold}"), get_shared_path(f"{dataset}/runs"), task=task, settings=settings)
    )


@pytest.mark.parametrize("author_count", [0, 4, 40])
@pytest.mark.parametrize("kind", ["geolocation", "classes", "ordinal", "clusters"])
def test_evaluate_ignores_ids_and_row_order(kind, author_count):
    random, n = np.random.default_rng(0), 160
    gold_labels = random.integers(4, size=n)

    def build_frame(labels):
        points = {"lat": 10.0 * labels + random.normal(0, 1, n), "lon": random.normal(20, 1, n)}
        return pd.DataFrame(points if kind == "geolocation" else {"label": labels})

    gold = build_frame(gold_labels)
    runs = {s: build_frame(np.where(random.random(n) < 0.6, gold_labels, random.integers(4, size=n))) for s in "abc"}
    settings = {"tests": ["paired", "randomization"], "stats.resamples": 40}
    if author_count:
        gold["author"], settings["stats.cluster_by"] = random.integers(author_count, size=n), "author"
    task = (
        kind
        if kind == "geolocation"
        else build_single_view_task(kind, **({"labels": list("0123")} if kind == "ordinal" else {}))
    )

    def evaluate_renamed(seed):
        ids = [f"x{number}" for number in np.random.default_rng(seed).permutation(n)]
        frames = {name: frame.assign(id=ids).sample(frac=1, random_state=seed) for name, frame in runs.items()}
        return evaluate(gold.assign(id=ids).sample(frac=1, random_state=seed + 9), frames, task=task, settings=settings)

    first, second = evaluate_renamed(1), evaluate_renamed(2)
    pd.testing.assert_frame_equal(first.scores, second.scores, rtol=1e-7, atol=1e-10)
    pd.testing.assert_frame_equal(first.tests, second.tests, rtol=1e-7, atol=1e-10)


@pytest.mark.parametrize("missing", ["worst", "skip"])
def test_evaluate_gives_consistent_intervals_with_replicates(missing):
    gold, runs = campaigns.simulate_geolocation("abcde", n=120, answered=0.9)
    systems = {"two": [runs["a"], runs["b"]], "other": [runs["c"], runs["d"]], "one": runs["e"]}
    results = evaluate(gold, systems, settings={"task.missing": missing})
    assert_rows_are_consistent(results)
    assert {"replicates", "quantile_bootstrap", "paired_t"} <= set(list_method_ids(results.tests.method))


def test_load_fills_columns_that_earlier_versions_lack():
    gold, runs = campaigns.simulate_geolocation("ab", n=40)
    expected = evaluate(gold, runs, out="out", settings={"report.formats": []})
    pd.testing.assert_frame_equal(load("out").scores, expected.scores)
    for name in ("scores", "slices", "tests"):
        table = pd.read_csv(f"out/{name}.csv")
        table.drop(columns=["method", "standard_error", "degrees_of_freedom"], errors="ignore").to_csv(
            f"out/{name}.csv", index=False
        )
    loaded = load("out")
    assert list(loaded.tests) == list(expected.tests) and list_method_ids(loaded.scores.method) == []
    assert f"{expected.scores.value[0]:.3f}" in loaded.to_latex()
