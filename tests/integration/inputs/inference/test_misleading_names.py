"""Misleading column names and settings, read through `evaluate`. All data is simulated."""

import pytest

from evalrunner import UserError, evaluate
from tests.support.decoy_columns import GOLD, POINTS, PREDICTED, UNRELATED, build_csv
from tests.support.inputs import format_json_lines, write_file


@pytest.mark.parametrize(("name", "other"), [("score", "helpful"), ("loan_status", "married"), ("stars", "category")])
def test_evaluate_refuses_gold_with_two_plausible_label_columns(name, other):
    gold = write_file(build_csv(**{name: GOLD, other: UNRELATED}), "gold.csv")
    with pytest.raises(UserError, match=f"task.columns.label={name}"):
        evaluate(gold, {"s": write_file(build_csv(**{name: PREDICTED}), "run.csv")}, task="classification")


@pytest.mark.parametrize(
    ("task", "columns", "message"),
    [
        ("geolocation", {"lat": "none", "lon": "none"}, "found no column"),
        ("geolocation", {"lat": "lat", "point": "lon"}, "both point and lat"),
        ("classification", {"group": "id"}, "group"),
    ],
)
def test_evaluate_refuses_column_setting_without_effect(task, columns, message):
    path = write_file(build_csv(**POINTS, label=GOLD), "file.csv")
    with pytest.raises(UserError, match=message):
        evaluate(path, {"s": path}, task=task, settings={"systems.columns": columns})


def test_evaluate_reads_predicted_spans_beside_gold_spans():
    paris = {"start": 0, "end": 5, "text": "Paris", "lat": 48.8, "lon": 2.3}
    tokyo = {"start": 40, "end": 45, "text": "Tokyo", "lat": 35.7, "lon": 139.7}
    documents = [{"id": name, "gold_spans": [paris, tokyo], "pred_spans": [paris]} for name in "ab"]
    path = write_file(format_json_lines(documents), "documents.jsonl")
    scores = evaluate(path, {"s": path}, task="toponyms", granularities=[]).scores
    assert scores.query("view == 'spans' and metric == 'recall'")["value"].tolist() == [0.5]
