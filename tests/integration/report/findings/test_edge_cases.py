"""Findings on inputs for which a simple reading of the scores gives a false sentence."""

import re
from pathlib import Path

import numpy as np

from evalrunner import evaluate, load
from tests.support import build_single_view_task, get_case_path
from tests.support.report_content import list_findings
from tests.support.simulated_systems import Geolocator, simulate_geolocators


def evaluate_case(name, view_kind="classes", settings=None):
    gold, runs = get_case_path(f"verdicts/{name}/gold.csv"), get_case_path(f"verdicts/{name}/runs")
    return evaluate(gold, runs, task=build_single_view_task(view_kind), tests="paired", settings=settings or {})


def join_findings(results):
    return " ".join(list_findings(results))


def test_reversed_rankings_are_not_called_identical():
    text = join_findings(evaluate_case("reverse", view_kind="clusters"))
    assert "opposite orders: R and S" in text
    assert "identically" not in text


def test_scores_equal_after_rounding_are_not_tied():
    results = evaluate_case("tie", settings={"report.digits": 1})
    text = join_findings(results)
    assert "A leads" in text
    assert "tie" not in text
    assert results.to_latex(columns=["acc"]).count(r"\textbf") == 1


def test_best_score_that_loses_paired_test_is_not_called_lead():
    text = join_findings(evaluate_case("skip", settings={"task.missing": "skip"}))
    assert "B is significantly better on the items that both answered" in text
    assert "leads" not in text


def test_missing_predictions_are_not_called_wrong_if_they_can_score_better():
    text = join_findings(evaluate_case("blank"))
    assert re.search(r"In [^.]*F1 macro[^.]* can score better than a wrong one", text)
    assert "count as wrong" not in text


def test_system_without_official_score_is_reported_as_unranked():
    runs = {"A": ["x"] * 9, "B": ["x"] * 8 + ["y"]}  # kappa is undefined for A
    results = evaluate(["x"] * 9, runs, task="classification", tests=[], settings={"task.rank_by": "kappa"})
    assert list(results.ranking["team"]) == ["B"]
    assert list_findings(results)[0] == "There is no κ, and so no rank, for A."


def test_only_ranking_caveats_become_findings_after_reload():
    runs = {"A": ["x", "y", "x", "x"], "B": ["x", "y", "x", "why"]}
    evaluate(["x", "y", "x", "y"], runs, task="classification", metrics="acc", out="out", report={"formats": []})
    results = load("out")
    (caveat,) = [text for text in list_findings(results) if text.startswith("This may change the ranking")]
    assert "B" in caveat and "never has" in caveat
    assert any("by position" in note for note in results.about.notes)
    assert "position" not in join_findings(results)


def test_published_baseline_is_not_called_majority():
    Path("scores.csv").write_text("view,system,metric,value\nv,ours,acc,0.7\nv,new,acc,0.9\nv,BERT,acc,0.8\n")
    results = evaluate(task="scores", settings={"task.table": "scores.csv", "systems.baselines": ["BERT"]})
    assert "Not better than the baseline BERT: ours on Acc." in list_findings(results)


def test_urban_bias_uses_distance_and_not_city_accuracy():
    gold, runs = simulate_geolocators(np.random.default_rng(0), 1500, [Geolocator(0.9, 0.4, 0.1, 1)])
    runs["constant_error"] = gold.assign(lat=gold["lat"] + 0.135)  # 15 km, which is outside most small cities
    results = evaluate(
        gold, runs, task="geolocation", granularities="city", metrics=["acc", "median_km"], tests="paired"
    )
    (finding,) = [text for text in list_findings(results) if "geometric mean" in text]
    assert "for A." in finding
    assert "constant_error" not in finding


def test_population_slice_uses_real_population_of_small_places():
    stornoway, paris = (58.209, -6.387), (48.853, 2.349)
    points = [stornoway] * 30 + [paris] * 2
    slices = evaluate(points, {"a": points}, task="geolocation", metrics="acc", granularities="city").slices
    assert dict(zip(slices["level"], slices["n"], strict=True)) == {"1M+": 2, "under 10k": 30}
