"""The metrics of inter-annotator agreement, against statsmodels, scikit-learn and their definitions."""

from itertools import combinations

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from evalrunner import evaluate
from tests.support import campaigns, get_score
from tests.support.replab import KEY_COLUMNS, simulate_full_task


@pytest.fixture(scope="module")
def annotations():
    return campaigns.simulate_polarity("xyz")[1]


@pytest.fixture(scope="module")
def labels(annotations):
    """Return the labels, of shape (items, annotators)."""
    return np.column_stack([table["polarity"] for table in annotations.values()])


@pytest.fixture(scope="module")
def results(annotations):
    return evaluate(runs=annotations, task="replab_agreement")


def test_fleiss_kappa_matches_statsmodels(results, labels):
    expected = fleiss_kappa(aggregate_raters(labels)[0])
    assert get_score(results, "polarity", "all annotators", "fleiss_kappa") == pytest.approx(expected)


def test_cohen_kappa_of_pair_matches_scikit_learn(results, annotations):
    expected = cohen_kappa_score(annotations["x"]["polarity"], annotations["z"]["polarity"])
    assert get_score(results, "polarity", "x + z", "cohen_kappa") == pytest.approx(expected)


def test_agreement_equals_proportion_of_unanimous_items(results, labels):
    expected = np.mean([len(set(item_labels)) == 1 for item_labels in labels])
    assert get_score(results, "polarity", "all annotators", "agreement") == expected


def test_topic_agreement_equals_mean_pairwise_f():
    annotations = {str(seed): simulate_full_task(seed)[[*KEY_COLUMNS, "topic"]] for seed in range(3)}
    pair_scores = [
        get_score(evaluate(first, {"second": second}, task="replab_topics", metrics="f_rs"), "topics", "second", "f_rs")
        for first, second in combinations(annotations.values(), 2)
    ]
    results = evaluate(runs=annotations, task="replab_agreement")
    assert get_score(results, "topics", "all annotators", "f_rs") == pytest.approx(np.mean(pair_scores))
