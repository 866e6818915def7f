"""The figures of calibration and of accuracy by confidence, against the result tables."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from evalrunner import evaluate
from tests.support.report_content import build_document, get_section
from tests.support.simulated_systems import simulate_classifiers


@pytest.fixture(scope="module")
def probabilistic_results():
    """One run has probabilities, and the other has only labels."""
    rng = np.random.default_rng(4)
    gold, runs, _ = simulate_classifiers(rng, rng.integers(2, size=300), {"labels": 0.7})
    probabilities = rng.random(300)
    runs["probabilities"] = pd.DataFrame({"id": range(300), "c0": probabilities, "c1": 1 - probabilities})
    return evaluate(gold, runs, task="classification", tests=[])


@pytest.fixture(scope="module", params=["worst", "skip"])
def abstention_results(request):
    """`abstaining` answers 40% of the items, and is correct on 3 of every 4 at each confidence value."""
    gold = pd.DataFrame({"id": range(400), "label": ["x", "y"] * 200})
    run = gold.assign(label=["x", "y", "x", "x"] * 100, confidence=np.arange(400) // 4)
    runs = {"abstaining": run[:160], "complete": run}
    return evaluate(gold, runs, task="classification", tests=[], settings={"task.missing": request.param})


def list_layer_points(results, figure_id):
    """Return the `(x, y)` points of each layer of the figure `figure_id`."""
    (figure,) = [figure for figure in build_document(results).figures if figure.id == figure_id]
    return [[(point["x"], point["y"]) for point in layer["data"]["values"]] for layer in figure.draw()["layer"]]


def convert_to_legacy_layout(results):
    """Return `results` with a `confidence` table whose `share` is of all scored items, the unanswered ones last."""
    proportions = np.arange(1, 101) / 100
    accuracies = 0.75 * np.minimum(1, 0.4 / proportions) if results.about.missing == "worst" else 0.75
    table = pd.DataFrame({"view": "label", "system": "abstaining", "share": proportions, "acc": accuracies})
    return replace(results, tables={**results.tables, "confidence": table})


def test_section_is_absent_without_probabilities():
    results = evaluate([0, 1] * 10, [0, 1, 1, 1] * 5, task="classification")
    assert get_section(build_document(results), "confidence") is None


def test_calibration_figure_matches_table(probabilistic_results):
    diagonal, curve, _ = list_layer_points(probabilistic_results, "calibration-label")
    assert diagonal == [(0, 0), (1, 1)]
    expected = probabilistic_results.calibration[["probability", "acc"]].to_numpy()
    assert np.array(curve) == pytest.approx(expected, abs=1e-5)


def test_accuracy_figure_matches_table(probabilistic_results):
    curve = list_layer_points(probabilistic_results, "confidence-label")[0]
    assert [y for _, y in curve] == pytest.approx(probabilistic_results.confidence["acc"].tolist(), abs=1e-5)


def test_confidence_table_excludes_unanswered_items(abstention_results):
    rows = abstention_results.confidence.query("system == 'abstaining'")
    assert rows["acc"].tolist() == pytest.approx([0.75] * 100)
    assert rows["share"].max() == 1
    assert set(rows["coverage"]) == {0.4}


@pytest.mark.parametrize("is_legacy", [False, True])
def test_section_excludes_unanswered_items(abstention_results, is_legacy):
    results = convert_to_legacy_layout(abstention_results) if is_legacy else abstention_results
    section = get_section(build_document(results), "confidence")
    chart = section.figures[0].draw()
    assert {point["y"] for point in chart["layer"][0]["data"]["values"]} == {0.75}
    assert "(40.0%)" in str(chart["params"])
    (row,) = [row for row in section.tables[0].rows if row.label == "abstaining"]
    assert [cell.text for cell in row.cells] == ["0.400", "0.750", "0.750"]
