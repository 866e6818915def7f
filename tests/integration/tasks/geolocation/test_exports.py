"""Test the per-item files geocoded.json and items.parquet."""

import json

import pandas as pd
import pytest
from geopy.distance import great_circle

from evalrunner import evaluate
from tests.support.geolocation import PARIS

HOBOKEN = {"lon": -74.0344411626724, "lat": 40.74801738664574}
ANSWERED_ID, UNANSWERED_ID = "483049821", 'q"é'


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("exports") / "out"
    gold = {ANSWERED_ID: {"lat": PARIS[0], "lon": PARIS[1]}, UNANSWERED_ID: {"lat": 0, "lon": 0}}
    runs = {"one": {ANSWERED_ID: HOBOKEN}}
    evaluate(gold, runs, metrics=["acc", "mean_km"], out=directory, report={"formats": ["geocoded", "items"]})
    return directory


@pytest.fixture
def geocoded_items(output_directory):
    return json.loads((output_directory / "geocoded.json").read_bytes())


def test_geocoded_json_has_places_and_error_of_prediction(geocoded_items):
    error_km = great_circle(PARIS, (HOBOKEN["lat"], HOBOKEN["lon"]), radius=6372.8).km
    assert geocoded_items[ANSWERED_ID]["one"] == {
        "doc_id": ANSWERED_ID,
        **HOBOKEN,
        "country": "United States",
        "country_code": "US",
        "county": "Hudson County",
        "state": "New Jersey",
        "city": "Hoboken",
        "error_dist": pytest.approx(error_km),
    }


def test_geocoded_json_has_places_of_gold(geocoded_items):
    assert geocoded_items[ANSWERED_ID]["gold"]["city"] == "Paris"


def test_geocoded_json_has_null_for_missing_place_and_prediction(geocoded_items):
    assert geocoded_items[UNANSWERED_ID]["gold"]["country"] is None
    assert geocoded_items[UNANSWERED_ID]["one"]["lat"] is None


def test_items_parquet_has_row_per_system_and_item(output_directory):
    rows = pd.read_parquet(output_directory / "items.parquet")[["system", "city"]].fillna("").to_numpy().tolist()
    assert rows == [["gold", "Paris"], ["gold", ""], ["one", "Hoboken"], ["one", ""]]


def test_items_parquet_omits_unused_gazetteer_names(output_directory):
    assert (output_directory / "items.parquet").stat().st_size < 20_000
