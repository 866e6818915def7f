"""The tables of a system's worst and best classes and groups and of its confusions, against independent counts."""

import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from evalrunner import evaluate
from tests.support import campaigns
from tests.support.report_content import build_document, build_variants
from tests.support.simulated_systems import simulate_classifiers

CLASS_COUNT = 30


@pytest.fixture(scope="module")
def classifiers():
    rng = np.random.default_rng(0)
    gold_codes = rng.integers(CLASS_COUNT, size=3000)
    accuracies = {"a": 0.3 + gold_codes / 50, "b": 0.5, "c": 0.4, "d": 0.2}
    gold, runs, is_correct = simulate_classifiers(rng, gold_codes, accuracies)
    return SimpleNamespace(
        document=build_document(evaluate(gold, runs, task="classification", metrics=["acc"], tests=[])),
        gold_labels=gold["label"],
        is_correct=is_correct,
        recalls=pd.DataFrame(is_correct).groupby(gold["label"]).mean(),
    )


@pytest.fixture(scope="module")
def rare_place_results():
    """Only Ely and Rye have the five gold items that a listed place needs, and Rye is never predicted."""
    gold = [{"city": name} for name in ["Ely"] * 8 + ["Rye"] * 6 + ["Wye"]]
    run = [{"city": name} for name in ["Ely"] * 5 + ["Hay"] * 3 + ["Ely"] * 2 + ["Wye"] * 4 + ["Ely"]]
    return evaluate(dict(enumerate(gold)), {"a": dict(enumerate(run))}, geocoder="labels")


def test_class_table_lists_lowest_and_highest_recalls(classifiers):
    rows = build_variants(classifiers.document, "worst-label")["a",].rows
    assert [row for row in rows if len(row) == 1] == [("Worst",), ("Best",), ("Most errors",)]
    assert {row[0] for row in rows[1:7]} == set(classifiers.recalls["a"].nsmallest(6).index)
    assert {row[0] for row in rows[8:14]} == set(classifiers.recalls["a"].nlargest(6).index)


def test_class_table_cells_match_counts(classifiers):
    rows = [row for row in build_variants(classifiers.document, "worst-label")["a",].rows if len(row) > 1]
    assert len(rows) == 18
    for label, item_count, error_count, recall, median_recall, _, most_frequent_error in rows:
        is_correct = classifiers.is_correct["a"][classifiers.gold_labels == label]
        assert (int(item_count), int(error_count)) == (len(is_correct), np.sum(~is_correct))
        assert recall == f"{is_correct.mean():.3f}"
        assert median_recall == f"{classifiers.recalls.loc[label, ['b', 'c', 'd']].median():.3f}"
        assert most_frequent_error == f"c{(int(label[1:]) + 1) % CLASS_COUNT} ({error_count})"


def test_confusion_table_lists_ten_most_frequent_errors(classifiers):
    error_counts = classifiers.gold_labels[~classifiers.is_correct["b"]].value_counts()
    rows = build_variants(classifiers.document, "mistakes-label")["b",].rows
    assert [int(row[2]) for row in rows] == error_counts[:10].tolist() == [error_counts[row[0]] for row in rows]


def test_confusion_table_counts_errors_with_unlisted_predictions(rare_place_results):
    variant = build_variants(build_document(rare_place_results), "mistakes-city")["a",]
    assert variant.rows == [("Rye", "Ely", "2", "0.333")]
    assert re.findall(r"\d+", variant.remark) == ["9", "7"]
    assert "between places with five or more gold items" in variant.title
    assert "needs five gold items" in rare_place_results.to_latex("mistakes-city")


def test_class_table_leaves_undefined_precision_empty(rare_place_results):
    rows = build_variants(build_document(rare_place_results), "worst-city")["a",].rows
    assert [(row[0], row[5]) for row in rows] == [("Rye", ""), ("Ely", "0.625")]


def test_group_table_lists_lowest_scores_with_sizes():
    gold, runs = campaigns.simulate_polarity("ab", n=900, entities=25)
    results = evaluate(gold, runs, task="replab_polarity", metrics=["acc", "f_rs"], tests=[])
    scores = results.groups.query("metric == 'f_rs'").pivot(index="group", columns="system", values="value")
    rows = build_variants(build_document(results), "worst-groups-polarity")["a",].rows
    assert [row[:4] for row in rows[1:7]] == [
        (group, "36", f"{score:.3f}", f"{scores['b'][group]:.3f}") for group, score in scores["a"].nsmallest(6).items()
    ]
    assert "over groups" in results.to_latex()
