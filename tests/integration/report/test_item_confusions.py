"""The confusions in items.html, against counts by hand and the scores."""

import json
import re
from pathlib import Path

import pytest

from evalrunner import evaluate
from evalrunner.report import item_confusions
from tests.support import campaigns, get_score

GOLD_CITIES = ["Ely"] * 6 + ["Rye"] * 2
PREDICTED_CITIES = {
    "a": ["Hay"] * 3 + ["Ely", "Rye", None, "Ely", "Rye"],
    "b": [None, "Ely", "Ely", "Ely", "Ely", "Ely", "Rye", "Rye"],
}


def read_variants(table_id):
    """Return the rows and the remark of each variant of `table_id` in out/items.html, by system name."""
    page_data = json.loads(re.search(r'id="data">(.*?)</script>', Path("out/items.html").read_text())[1])
    variants = page_data["tables"][table_id]["variants"].values()
    return {title.rpartition(": ")[2]: (rows, remark) for title, rows, remark in variants}


def evaluate_items(gold, runs, **options):
    return evaluate(gold, runs, metrics=["acc"], tests=[], out="out", report={"formats": ["items"]}, **options)


def evaluate_cities(missing="worst"):
    def build_records(cities):
        return {index: {"city": city} for index, city in enumerate(cities) if city}

    runs = {name: build_records(cities) for name, cities in PREDICTED_CITIES.items()}
    evaluate_items(build_records(GOLD_CITIES), runs, geocoder="labels", settings={"task.missing": missing})
    return read_variants("confusions-city")["a"]


@pytest.mark.parametrize(
    ("missing", "expected_rows"),
    [
        ("worst", ["Ely|Hay|3|0.500", "Ely|(no answer)|1|0.167", "Ely|Rye|1|0.167", "Rye|Ely|1|0.500"]),
        ("skip", ["Ely|Hay|3|0.600", "Ely|Rye|1|0.200", "Rye|Ely|1|0.500"]),
        ("common", ["Ely|Hay|2|0.500", "Ely|Rye|1|0.250", "Rye|Ely|1|0.500"]),
    ],
)
def test_confusions_name_rare_places_under_missing_policy(missing, expected_rows):
    rows, remark = evaluate_cities(missing)
    assert ["|".join(row) for row in rows] == expected_rows
    assert remark.startswith("The complete list")


def test_confusions_state_row_limit(monkeypatch):
    monkeypatch.setattr(item_confusions, "MAX_PAGE_ROW_COUNT", 4)
    rows, remark = evaluate_cities()
    assert len(rows) == 2
    assert remark.startswith("Of 6 errors in 4 confusions, the 2 most frequent confusions are listed, with 4 errors.")


def test_confusions_distinguish_homonyms_and_points_without_place():
    illinois, massachusetts, ocean = (39.80, -89.64), (42.10, -72.59), (0.0, -30.0)
    gold, run = (
        {index: {"lat": lat, "lon": lon} for index, (lat, lon) in enumerate(points)}
        for points in ([illinois] * 3, [massachusetts, massachusetts, ocean])
    )
    evaluate_items(gold, {"a": run}, granularities=["city"])
    assert [row[:3] for row in read_variants("confusions-city")["a"][0]] == [
        ["Springfield, Illinois, United States", "Springfield, Massachusetts, United States", "2"],
        ["Springfield, Illinois, United States", "(no city)", "1"],
    ]


def test_confusions_sum_to_errors_of_accuracy():
    results = evaluate_items(*campaigns.simulate_geolocation("ab", answered=0.9), granularities=["city", "country"])
    for granularity in ("city", "country"):
        for system in "ab":
            rows, _ = read_variants(f"confusions-{granularity}")[system]
            accuracy = get_score(results, granularity, system, "acc")
            assert sum(int(row[2]) for row in rows) == pytest.approx(300 * (1 - accuracy))
