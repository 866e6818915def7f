"""Test runs that predict place names, under geocoders that need points."""

import json
from pathlib import Path

import pandas as pd
import pytest
from geopy.distance import great_circle
from shapely.geometry import Point, mapping

from evalrunner import UserError, evaluate
from tests.support import get_score
from tests.support.geolocation import (
    DULUTH,
    MUNICH,
    PARIS,
    SPRINGFIELD_IL,
    SPRINGFIELD_MO,
    TOKYO,
    build_point_table,
    build_table,
    compute_accuracies,
    get_accuracies,
)

MIXED_GOLD = build_point_table(SPRINGFIELD_IL, SPRINGFIELD_IL, MUNICH, PARIS, DULUTH)
# A city, an ambiguous city, a state, an unknown city in a known country, and an abstention.
MIXED_RUN = build_table(prediction=["Springfield, IL", "Springfield", "Bavaria", "Smallville, France", "I don't know"])


@pytest.fixture(scope="module")
def mixed_results():
    return evaluate(MIXED_GOLD, {"s": MIXED_RUN}, granularities=["all", "continent"])


def test_names_are_correct_only_at_resolved_granularities(mixed_results):
    expected = {"city": 0.2, "county": 0.2, "state": 0.4, "country": 0.8, "continent": 0.8}
    assert get_accuracies(mixed_results) == expected


@pytest.mark.parametrize(("view", "expected"), [("city", 0.6), ("country", 0.8), ("distance", 0.4)])
def test_coverage_counts_names_that_reach_view(mixed_results, view, expected):
    assert get_score(mixed_results, view, "s", "coverage") == expected


def test_unknown_and_ambiguous_names_are_noted(mixed_results):
    assert "s: of the predicted place names, 1 unknown, 1 ambiguous." in mixed_results.about.notes


def test_distance_is_measured_from_center_of_resolved_city():
    results = evaluate(MIXED_GOLD, {"s": MIXED_RUN}, metrics=["acc", "mean_km"], settings={"task.missing": "skip"})
    expected = great_circle(SPRINGFIELD_IL, SPRINGFIELD_MO).km / 2
    assert get_score(results, "distance", "s", "mean_km") == pytest.approx(expected, abs=2)


def test_run_of_countries_has_no_finer_scores_or_exported_places():
    runs = {"s": build_table(country=["FR", "Austria"]), "points": build_point_table(PARIS, TOKYO)}
    options = {"granularities": ["city", "country"], "report": {"formats": ["html", "latex", "items"]}}
    results = evaluate(build_point_table(PARIS, MUNICH), runs, out="out", **options)
    assert set(results.scores.query("system == 's'")["view"]) == {"country"}
    assert get_accuracies(results) == {"country": 0.5}

    items = pd.read_parquet("out/items.parquet").query("system == 's'")
    assert items["country"].tolist() == ["France", "Austria"]
    assert items[["lat", "city", "state", "city_population"]].isna().all(axis=None)


@pytest.mark.parametrize(
    "run",
    [
        build_table(city=["Duluth", "Paris"], state=["MN", ""], country=["US", "France"]),
        build_table(city=["Duluth, MN", "Paris"]),
        build_table(location=["Duluth, MN, USA", "Paris, France"]),
        build_table(city=["duluth-mn137-us", "paris-a875-fr"]),
        build_table(true_city=["Tokyo", "Tokyo"], city=["Tokyo", "Tokyo"], pred_place=["Duluth, MN", "Paris"]),
        {0: "Duluth, MN, USA", 1: "Paris"},
    ],
)
def test_names_are_read_from_supported_layout(run):
    assert compute_accuracies(build_point_table(DULUTH, PARIS), run)["city"] == 1


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"city": ["Duluth", "Paris"], "answer": ["Tokyo", "Rome"]}, "city=city, or .*place=answer"),
        ({"city": ["Duluth", "Paris"], "gpt4": ["Tokyo", "Rome"]}, "city=city, or .*place=gpt4"),
        ({"city": ["Duluth", "Paris"], "lat": [1.5, 2.5]}, "no column for 'lon'"),
        ({"prediction": ["positive", "zzyzxx"]}, "expected coordinates or place names"),
    ],
)
def test_ambiguous_or_invalid_name_columns_raise(columns, message):
    gold = build_point_table(DULUTH, PARIS).assign(city=["Duluth", "Paris"])
    with pytest.raises(UserError, match=message):
        compute_accuracies(gold, build_table(**columns))


@pytest.mark.parametrize(
    ("settings", "expected"), [({}, 0), ({"task.answers": "names"}, 1), ({"systems.columns": {"city": "city"}}, 1)]
)
def test_coordinates_take_precedence_unless_names_are_selected(settings, expected):
    run = build_point_table(TOKYO, TOKYO).assign(city=["Duluth", "Paris"])
    assert compute_accuracies(build_point_table(DULUTH, PARIS), run, settings=settings)["city"] == expected


def write_geocoder_files(cities):
    """Write the table `cities` as cities.csv, and a circular country around each city as regions.geojson."""
    cities.to_csv("cities.csv", index=False)
    features = [
        {
            "type": "Feature",
            "properties": {"country": city.country},
            "geometry": mapping(Point(city.lon, city.lat).buffer(4)),
        }
        for city in cities.itertuples()
    ]
    Path("regions.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))


@pytest.mark.parametrize(
    ("geocoder", "settings"),
    [
        ("offline", {}),
        ("cities", {"geocoder.file": "cities.csv"}),
        ("regions", {"geocoder.file": "regions.geojson", "geocoder.levels": {"country": "country"}}),
    ],
)
def test_names_resolve_under_point_geocoder(geocoder, settings):
    gold = build_point_table((35.87, 128.6), (-11.66, 27.48), (40.63, -75.37), (6.37, 2.39))
    run = build_table(prediction=["Korea, Republic of", "Lubumbashi, Congo", "Bethlehem, PA", "AQ"])
    write_geocoder_files(gold.drop(columns="id").assign(city=["a", "b", "c", "d"], country=["KR", "CD", "US", "BJ"]))
    accuracies = compute_accuracies(gold, run, geocoder=geocoder, granularities=["country"], settings=settings)
    assert accuracies == {"country": 0.75}
