"""Views that a plug-in builds: their targets, their clusters, and what a metric sees of them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import accuracy_score, hamming_loss

import evalrunner
from evalrunner import UserError, evaluate, plugin
from tests.support import get_score

CUSTOM = plugin.ViewKind("custom")


def evaluate_view(view, metrics, **settings):
    """Evaluate a task whose only view is `view`."""

    @dataclass
    class SingleViewTask(plugin.Task):
        def read(self, config, input_log):
            return plugin.TaskData(views=[view])

        def metrics(self):
            return metrics

    SingleViewTask.__qualname__ = "SingleViewTask"
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(globals(), "SingleViewTask", SingleViewTask)
        return evaluate(task=SingleViewTask, **settings)


@plugin.metric("Exact", CUSTOM, unit="share")
def exact(tally):
    return plugin.Share(tally.right)


@plugin.metric("Hamming", CUSTOM, higher_is_better=False)
def hamming(tally):
    return float(np.mean(tally.answers != tally.gold))


@plugin.metric("Manhattan", CUSTOM, higher_is_better=False)
def manhattan(tally):
    return plugin.Mean(np.abs(tally.answers - tally.gold).sum(axis=1))


def simulate_label_sets():
    random = np.random.default_rng(0)
    gold = random.integers(2, size=(200, 4))
    return gold, {name: gold ^ (random.random(gold.shape) < noise) for name, noise in (("a", 0.05), ("b", 0.2))}


def test_multi_label_view_matches_scikit_learn():
    gold, runs = simulate_label_sets()
    results = evaluate_view(plugin.View("tags", CUSTOM, gold, runs, plugin.Rules()), [exact, hamming])
    for name, predictions in runs.items():
        assert get_score(results, "tags", name, "exact") == pytest.approx(accuracy_score(gold, predictions))
        assert get_score(results, "tags", name, "hamming") == pytest.approx(hamming_loss(gold, predictions))


def test_multi_label_view_randomization_swaps_whole_rows():
    gold, runs = simulate_label_sets()
    view = plugin.View("tags", CUSTOM, gold[:10], {name: run[:10] for name, run in runs.items()}, plugin.Rules())
    results = evaluate_view(view, [hamming], tests=["randomization"], stats={"resamples": 2000})
    losses = [(run != view.gold).mean(axis=1) for run in view.answers.values()]
    expected = stats.permutation_test(losses, lambda a, b: a.mean() - b.mean(), permutation_type="samples").pvalue
    assert results.tests.query("metric == 'hamming'")["p"].item() == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(("missing", "expected"), [("worst", 1 / 3), ("skip", 1 / 2)])
def test_multi_label_view_distinguishes_empty_set_from_missing_prediction(missing, expected):
    gold = np.array([[0, 0], [0, 0], [1, 0], [plugin.ABSENT] * 2])
    predictions = np.array([[0, 0], [plugin.ABSENT] * 2, [1, 1], [1, 1]])
    results = evaluate_view(plugin.View("tags", CUSTOM, gold, {"a": predictions}, plugin.Rules(missing)), [exact])
    assert get_score(results, "tags", "a", "exact") == pytest.approx(expected)
    assert get_score(results, "tags", "a", "coverage") == pytest.approx(2 / 3)


def test_distribution_view_paired_test_matches_scipy():
    gold, a, b = np.random.default_rng(0).dirichlet(np.ones(3), (3, 300))
    results = evaluate_view(plugin.View("soft", CUSTOM, gold, {"a": a, "b": b}, plugin.Rules()), [manhattan])
    expected = stats.ttest_rel(np.abs(a - gold).sum(axis=1), np.abs(b - gold).sum(axis=1)).pvalue
    assert results.tests.query("test == 'paired' and metric == 'manhattan'")["p"].item() == pytest.approx(expected)


def test_view_with_wrong_prediction_shape_raises():
    view = plugin.View("tags", CUSTOM, np.zeros((5, 3), int), {"a": np.zeros((5, 1), int)}, plugin.Rules())
    with pytest.raises(UserError, match=r"expected answers of shape \(5, 3\) for 'a', got \(5, 1\)"):
        evaluate_view(view, [exact])


class WordTask(plugin.GoldTask):
    """Scores the exact match of strings."""

    def read(self, config, input_log):
        words = plugin.read_column(config, input_log, "word", numeric=False)
        mismatches = {system: (values != words.gold).astype(float) for system, values in words.runs.items()}
        return plugin.TaskData(views=[words.view("word", CUSTOM, mismatches)])

    def metrics(self):
        return [exact]


def test_read_column_clusters_are_sampling_units():
    random = np.random.default_rng(0)
    ids = [f"{chr(ord('A') + author)}{item}" for author in range(25) for item in range(8)]
    is_correct = {name: random.random((25, 8)) < random.random((25, 1)) for name in "ab"}
    gold = pd.DataFrame({"id": ids, "word": "yes", "author": [item_id[0] for item_id in ids]})
    runs = {name: gold[["id"]].assign(word=np.where(mask.ravel(), "yes", "no")) for name, mask in is_correct.items()}
    results = evaluate(gold, runs, task=WordTask, tests="paired")
    expected = stats.ttest_rel(is_correct["a"].mean(axis=1), is_correct["b"].mean(axis=1)).pvalue
    assert results.tests.query("metric == 'exact'")["p"].item() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("gold", "settings", "expected"),
    [
        (
            {"id": ["paris", "tokyo"], "lat": [48.86, 35.69], "lon": [2.35, 139.69]},
            {"granularities": "country"},
            {"paris": "France", "tokyo": "Japan"},
        ),
        (
            {"entity_id": "e", "tweet_id": ["7", "8"], "polarity": ["POSITIVE", "NEGATIVE"]},
            {"task": "replab_polarity"},
            {"7": "POSITIVE", "8": "NEGATIVE"},
        ),
    ],
)
def test_tally_has_ids_and_label_names(gold, settings, expected):
    labels_by_id = {}

    @evalrunner.metric("Probe", "classes", "ordinal")
    def probe(tally):
        labels_by_id.update(zip(tally.ids, (tally.labels[code] for code in tally.gold), strict=True))
        return 0

    evaluate(pd.DataFrame(gold), {"a": pd.DataFrame(gold)}, metrics=[probe], **settings)
    assert labels_by_id == expected
