"""Test the slices of geolocation: by a column of the gold, by population, and by geocoded place."""

import numpy as np
import pandas as pd
import pytest

from evalrunner import evaluate
from tests.support import campaigns
from tests.support.geolocation import MUNICH, PARIS, TOKYO, build_point_table

OPTIONS = {"granularities": ["city", "country"], "tests": []}
POINT_IN_OCEAN = (0, -30)


@pytest.fixture(scope="module")
def campaign():
    gold, runs = campaigns.simulate_geolocation("ab", answered=0.9)
    return gold.assign(part=np.where(gold.index % 3, "most", "rest")), runs


@pytest.fixture(scope="module")
def slice_scores(campaign):
    return evaluate(*campaign, settings={"task.slices": ["part"]}, **OPTIONS).slices


def test_slice_scores_equal_scores_on_subset_of_gold(campaign, slice_scores):
    gold, runs = campaign
    expected = evaluate(gold[gold["part"] == "rest"], runs, **OPTIONS).scores
    actual = slice_scores.query("level == 'rest'")[expected.columns]
    key = ["view", "system", "metric"]
    pd.testing.assert_frame_equal(
        actual.sort_values(key, ignore_index=True), expected.sort_values(key, ignore_index=True)
    )


def test_population_bands_cover_all_items(campaign, slice_scores):
    gold, _ = campaign
    bands = slice_scores.query("slice == 'place population' and view == 'city' and metric == 'acc' and system == 'a'")
    assert bands["n"].sum() == len(gold)


@pytest.mark.parametrize(
    ("slice_name", "gold_columns", "expected"),
    [
        ("continent", {}, {"Asia": 1, "Europe": 0.5}),
        ("country", {}, {"France": 1, "Germany": 0, "Japan": 1}),
        ("country", {"country": ["a", "a", "b", "b"]}, {"a": 0.5, "b": 1}),
        ("geocoded_country", {"country": ["a", "a", "b", "b"]}, {"France": 1, "Germany": 0, "Japan": 1}),
    ],
)
def test_place_slice_uses_geocoder_unless_gold_has_column(slice_name, gold_columns, expected):
    gold = build_point_table(PARIS, MUNICH, TOKYO, POINT_IN_OCEAN).assign(**gold_columns)
    runs = {"s": build_point_table(PARIS, TOKYO, TOKYO, PARIS)}
    scores = evaluate(
        gold, runs, granularities=["city"], metrics=["acc"], settings={"task.slices": [slice_name]}
    ).slices
    rows = scores[(scores["slice"] == slice_name) & (scores["metric"] == "acc")]
    assert dict(zip(rows["level"], rows["value"], strict=True)) == expected
