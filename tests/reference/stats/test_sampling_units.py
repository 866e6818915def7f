"""Clusters as sampling units, against SciPy, scikit-learn, real data and the first release."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import f1_score

from evalrunner import evaluate
from tests.support import build_single_view_task, get_score, get_shared_path
from tests.support.clustered_labels import build_labels, get_p_value


def test_jackknife_leaves_out_whole_clusters():
    gold, runs = build_labels(600, 5)
    results = evaluate(gold, runs, task=build_single_view_task(), metrics=["acc", "f1_macro"])
    by_author = [(run["label"] == gold["label"]).groupby(gold["author"]).mean() for run in runs.values()]
    expected = stats.ttest_rel(*by_author)
    assert get_p_value(results, "acc") == pytest.approx(expected.pvalue)
    row = results.tests.query("test == 'paired' and metric == 'acc'")
    assert (row["low"].item(), row["high"].item()) == pytest.approx(expected.confidence_interval())

    is_gold, is_predicted = (frame["label"].to_numpy() == np.arange(3)[:, None] for frame in (gold, runs["a"]))

    def compute_macro_f1(rows):
        gold_rows, predicted_rows = is_gold[:, rows], is_predicted[:, rows]
        return np.mean(
            2 * (gold_rows & predicted_rows).sum(axis=1) / (gold_rows.sum(axis=1) + predicted_rows.sum(axis=1))
        )

    expected_f1 = f1_score(gold["label"], runs["a"]["label"], labels=[0, 1, 2], average="macro")
    assert compute_macro_f1(slice(None)) == pytest.approx(expected_f1)

    error = np.sqrt(599 * np.var([compute_macro_f1(gold["author"] != author) for author in range(600)]))
    margin = get_score(results, "label", "a", "f1_macro", "high") - get_score(results, "label", "a", "f1_macro")
    assert margin == pytest.approx(stats.t.ppf(0.975, 599) * error)


def test_permutation_tests_swap_whole_clusters():
    gold, runs = build_labels(5, 20, seed=3)
    options = {
        "metrics": ["acc", "f1_macro", "f_rs"],
        "tests": ["paired", "randomization"],
        "stats": {"resamples": 1500, "cluster_by": "author"},
    }
    results = evaluate(gold, runs, task=build_single_view_task("ordinal", labels=["0", "1", "2"]), **options)
    a, b = (run["label"].to_numpy() for run in runs.values())
    for metric, average in (("acc", "micro"), ("f1_macro", "macro")):

        def compute_score(predictions, average=average):
            return (
                np.mean(predictions == gold["label"])
                if average == "micro"
                else f1_score(gold["label"], predictions, labels=[0, 1, 2], average=average)
            )

        swaps = (np.array(swap)[gold["author"]] for swap in product([False, True], repeat=5))
        differences = np.abs(
            [compute_score(np.where(swap, b, a)) - compute_score(np.where(swap, a, b)) for swap in swaps]
        )
        exact = np.mean(differences >= differences[0] - 1e-9)
        assert get_p_value(results, metric) == pytest.approx(exact)
        assert get_p_value(results, metric, "randomization") == pytest.approx(exact, abs=0.04)
    assert get_p_value(results, "f_rs", "randomization") >= 1 / 2**5


def test_cluster_by_auto_covers_article_interval_on_lgl():
    def evaluate_edinburgh(cluster_by):
        settings = {"stats.cluster_by": cluster_by, "granularities": []}
        results = evaluate(
            get_shared_path("lgl/gold.json"), get_shared_path("lgl/runs"), task="geolocation", settings=settings
        )
        return results.about.unit, [
            get_score(results, "distance", "Edinburgh", "acc_161km", end) for end in ("low", "high")
        ]

    assert evaluate_edinburgh(get_shared_path("lgl/articles.csv"))[1] == pytest.approx([0.390, 0.441], abs=0.001)
    unit, (low, high) = evaluate_edinburgh("auto")
    assert unit == "gold point or id prefix" and low < 0.389 and high > 0.442


def test_paper_tests_and_figure_5_match_first_release(cli, released):
    overrides = [
        "task=geolocation",
        f"task.gold={get_shared_path('im2gps3k/gold.csv')}",
        f"systems.runs={get_shared_path('im2gps3k/runs')}",
    ]
    overrides += ["geocoder=cities", f"geocoder.file={get_shared_path('wnut/cities.tsv')}"]  # the same places in both
    released(*overrides, "tracking=none", "report.formats=[]", "out=old")
    cli(*overrides, "tracking=none", "report.formats=[text]", "out=new")
    old, new = (pd.read_csv(f"{directory}/tests.csv").query("test != 'paired'") for directory in ("old", "new"))
    assert len(old.drop_duplicates(["test", "metric"])) == 13
    pd.testing.assert_frame_equal(new[old.columns], old)
    assert Path("new/agreement.csv").read_bytes() == Path("old/agreement.csv").read_bytes()
    assert "from Mourad et al., take every item to be independent" in Path("new/report.txt").read_text()
