"""The columns, row order, number formats and marks of the main table."""

import re

import pytest

from evalrunner import evaluate


@pytest.fixture(scope="module")
def ordinal_results():
    """Evaluate a task whose only view has too many metrics for the main table."""
    return evaluate([1, 2, 3] * 9, {"a": [1, 2, 2] * 9, "b": [3, 2, 1] * 9}, task="ordinal", tests=[])


def test_wide_single_view_starts_with_headline_metric(ordinal_results):
    assert repr(ordinal_results).split()[:2] == ["System", "MAE↓"]


def test_wide_single_view_moves_secondary_averages_to_view_table(ordinal_results):
    header = repr(ordinal_results).splitlines()[0]
    assert "F1 macro" in header
    assert "P macro" not in header
    assert r"P\textsubscript{M}" in ordinal_results.to_latex("scores-label")


def test_ties_after_rounding_are_bold_and_marks_list_beaten_systems():
    gold = {item: {"city": "x"} for item in range(1000)}
    runs = {
        name: {item: {"city": "x" if item < correct_count else "y"} for item in gold}
        for name, correct_count in {"p": 804, "q": 801, "r": 500, "s": 499}.items()
    }
    latex = evaluate(gold, runs, geocoder="labels", metrics=["acc"]).to_latex(digits=2, intervals=False)
    assert re.findall(r"\{(\w)\} & (.*) \\\\", latex) == [
        ("p", r"\textbf{0.80}\textsuperscript{c,d}"),
        ("q", r"\textbf{0.80}\textsuperscript{c,d}"),
        ("r", "0.50"),
        ("s", "0.50"),
    ]


def test_to_latex_applies_columns_order_and_percent():
    results = evaluate(experiment="mourad2019_published")
    latex = results.to_latex(columns=["country.acc", "mean_km"], order=["IBM.1"], percent=True)
    assert re.findall(r"(?m)^\{(.*)\} & (.*) & (.*) \\\\", latex)[:2] == [
        ("IBM.1", "70.6", "2860"),
        ("FujiXerox.1", r"\textbf{88.3}", r"\textbf{963}"),
    ]
