"""Test how places are compared at each granularity, and how the baselines predict them."""

from pathlib import Path

import numpy as np
import pytest

from evalrunner import evaluate
from tests.support import campaigns, get_score
from tests.support.geolocation import build_point_table, build_table, compute_accuracies

LONDON, PARIS = ({"lat": lat, "lon": lon} for lat, lon in campaigns.CITIES[[1, 3]])


def test_micro_precision_over_gold_places_ignores_other_predicted_places():
    gold, run = build_table(city=["x", "x", "y", "y"]), build_table(city=["x", "y", "elsewhere", "y"])
    results = evaluate(gold, {"s": run}, geocoder="labels", experiment="mourad2019")
    assert get_score(results, "city", "s", "p_micro") == pytest.approx(2 / 3)
    assert get_score(results, "city", "s", "r_micro") == 0.5


def test_labels_distinguish_places_of_same_name_by_state():
    gold = build_table(city=["Springfield", "Kansas City"], county=["c", "Jackson"], state=["IL", "MO"], country="NA")
    run = gold.assign(county=["c", "Clay"], state=["MA", "MO"])
    accuracies = compute_accuracies(gold, run, geocoder="labels")
    assert (accuracies["city"], accuracies["county"], accuracies["country"]) == (0.5, 0, 1)


def test_wnut_labels_of_different_counties_share_state():
    gold = build_table(city=["palm bay-fl009-us", "leeds-engh3-gb", "reno-nv031-us"])
    run = build_table(city=["miami-fl086-us", "london-enggla-gb", "omaha-ne055-us"])
    assert compute_accuracies(gold, run, geocoder="labels")["state"] == pytest.approx(2 / 3)


def test_city_list_distinguishes_cities_of_same_name():
    Path("cities.csv").write_text("name,lat,lon\nSpringfield,39.8,-89.6\nSpringfield,42.1,-72.6\n")
    gold, run = build_point_table((39, -89), (42, -72)), build_point_table((40, -90), (40, -90))
    assert compute_accuracies(gold, run, geocoder="cities", settings={"geocoder.file": "cities.csv"})["city"] == 0.5


@pytest.fixture(scope="module")
def campaign():
    return campaigns.simulate_geolocation("abc", n=2000)


@pytest.fixture(scope="module")
def trained_results(campaign):
    """Evaluate `campaign` with training data that is 75% in London and 25% in Paris."""
    train = {f"t{index}": LONDON if index % 4 else PARIS for index in range(100)}
    return evaluate(*campaign, train=train, granularities=["city"])


def compute_proportion_in(city, gold):
    return np.isclose(gold["lat"], city["lat"], atol=0.1).mean()


def test_majority_baseline_predicts_commonest_training_city(campaign, trained_results):
    gold, _ = campaign
    assert get_score(trained_results, "city", "majority", "acc") == compute_proportion_in(LONDON, gold)


def test_stratified_baseline_draws_from_training_distribution(campaign, trained_results):
    gold, _ = campaign
    expected = 0.75 * compute_proportion_in(LONDON, gold) + 0.25 * compute_proportion_in(PARIS, gold)
    assert get_score(trained_results, "city", "stratified", "acc") == pytest.approx(expected, abs=0.02)


def test_baselines_have_no_distance_scores(trained_results):
    assert set(trained_results.scores.query("view == 'distance'")["system"]) == {"a", "b", "c"}


def test_baselines_do_not_affect_correlations_or_agreement(campaign, trained_results):
    expected = evaluate(*campaign, granularities=["city"])
    assert not expected.correlations.empty and not expected.agreement.empty
    assert trained_results.correlations.equals(expected.correlations)
    assert trained_results.agreement.equals(expected.agreement)


def test_baseline_without_training_data_is_labelled_from_gold():
    gold = build_table(city=["x", "x", "y"])
    results = evaluate(
        gold, {"s": gold}, geocoder="labels", metrics=["acc"], settings={"systems.baselines": "majority"}
    )
    assert results.about.systems["majority"].label == "majority (from gold)"
