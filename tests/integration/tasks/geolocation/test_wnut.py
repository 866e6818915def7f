"""Test W-NUT's official accuracy, which compares class labels."""

from pathlib import Path

import pandas as pd
import pytest

from evalrunner import evaluate

GOLD = pd.DataFrame(
    {
        "id": ["a", "b", "c", "d"],
        "city": ["paris-a875-fr", "jakarta-04-id", "palm bay-fl009-us", "tokyo-40-jp"],
        "lat": [48.857, -6.215, 28.034, 35.690],
        "lon": [2.352, 106.845, -80.589, 139.692],
    }
)
# Two labels are wrong: one is another class of the gold, and one is not in the gold.
RUN = GOLD.assign(city=["paris-a875-fr", "jakarta-04-id", "tokyo-40-jp", "osaka-32-jp"])
OPTIONS = {"granularities": ["city"], "metrics": ["acc", "official_acc"], "tests": []}


def get_official_scores(results):
    return results.scores.query("view == 'W-NUT' and metric == 'official_acc'").set_index("system")["value"].to_dict()


@pytest.mark.parametrize("geocoder", ["offline", "labels"])
@pytest.mark.parametrize("missing", ["worst", "skip", "common"])
def test_official_acc_is_independent_of_geocoder_and_missing_policy(geocoder, missing):
    runs = {"complete": RUN[::-1], "partial": RUN[:1], "labels_only": RUN[["id", "city"]]}
    results = evaluate(GOLD, runs, geocoder=geocoder, settings={"task.missing": missing}, **OPTIONS)
    assert get_official_scores(results) == {"complete": 0.5, "partial": 0.25, "labels_only": 0.5}


def test_official_acc_prefers_predicted_column_to_copied_gold_column():
    run = GOLD.assign(lat=GOLD["lat"] + 0.01, pred_city=RUN["city"])
    assert get_official_scores(evaluate(GOLD, {"a": run})) == {"a": 0.5}


@pytest.mark.parametrize(
    ("run", "expected_note"),
    [
        (GOLD.assign(lat=10.0, lon=10.0), "copied from the gold"),
        (GOLD.drop(columns="city"), "found no column of W-NUT's class labels"),
    ],
)
def test_official_acc_omits_run_with_copied_or_no_labels(run, expected_note):
    results = evaluate(GOLD, {"correct": GOLD, "omitted": run}, **OPTIONS)
    assert get_official_scores(results) == {"correct": 1}
    assert any(expected_note in note for note in results.about.notes)


def test_official_acc_is_absent_for_plain_city_names():
    gold = GOLD.assign(city=["Paris", "Jakarta", "Palm Bay", "Tokyo"])
    assert "W-NUT" not in evaluate(gold, {"a": gold}).about.views


@pytest.mark.parametrize(("geocoder", "columns"), [("offline", list(GOLD)), ("labels", ["id", "city"])])
def test_official_acc_appears_in_every_report(geocoder, columns):
    runs = {"a": RUN[columns], "b": GOLD[columns], "c": RUN[columns][:3]}
    evaluate(GOLD[columns], runs, geocoder=geocoder, granularities=["city"], out="out")
    for name in "report.txt", "report.html", "latex/report.tex":
        assert "Official acc" in Path("out", name).read_text("utf-8")
