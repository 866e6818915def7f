"""The offline geocoder's error rates on labelled points. Run with `-s` to print the figures that the docs quote."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment

from evalrunner.geocoding.normalization import normalize_base_name
from evalrunner.geocoding.offline import Offline
from evalrunner.utils.arrays import NO_PLACE
from tests.support import get_shared_path
from tests.support.geocoding import (
    get_country_codes,
    get_first_address,
    get_place_codes,
    get_place_names,
    resolve_points,
)


def resolve_labelled_points(name):
    """Return the table of labelled points called `name`, and their places."""
    table = pd.read_csv(get_shared_path(f"geocoder/{name}.csv"), keep_default_na=False)
    return table, resolve_points(Offline(), table[["lat", "lon"]])


def compute_matching_error_percent(codes, labels):
    """Return the error under the best one-to-one matching, which penalizes splits, merges and `NO_PLACE` alike."""
    codes = np.asarray(codes)
    has_place = codes != NO_PLACE
    counts = pd.crosstab(codes[has_place], np.asarray(labels)[has_place]).to_numpy()
    return 100 * (1 - counts[linear_sum_assignment(counts, maximize=True)].sum() / len(codes))


@pytest.mark.parametrize(
    ("codes", "expected"),
    [([7, 7, 3, 3], 0), ([0, 1, 2, 3], 50), ([0, 0, 0, 0], 50), ([0, 0, NO_PLACE, NO_PLACE], 50)],
    ids=["exact", "split", "merged", "no place"],
)
def test_matching_error_penalizes_splits_and_merges(codes, expected):
    assert compute_matching_error_percent(codes, list("aabb")) == expected


def test_signature_is_that_of_measured_gazetteer():
    assert Offline().signature == "offline a9f913d0f131"


def test_error_rates_worldwide_are_within_bounds():
    table, places = resolve_labelled_points("world")
    country_error = 100 * np.mean(table.country_code != get_country_codes(places))
    state_error = compute_matching_error_percent(get_place_codes(places, "state"), table.state_code)
    county_coverage = 100 * np.mean(np.array(get_place_codes(places, "county")) >= 0)
    print(f"errors: {country_error:.3f}% of countries, {state_error:.2f}% of states")
    print(f"{county_coverage:.1f}% of points have a county")
    assert country_error <= 0.055
    assert state_error <= 1.0
    assert county_coverage >= 99.5


def test_error_rates_at_city_limits_are_within_bounds():
    table, places = resolve_labelled_points("cities")
    centres = resolve_points(Offline(), table[["centre_lat", "centre_lon"]])
    is_same_city = np.equal(get_place_codes(places, "city"), get_place_codes(centres, "city"))
    is_inside = table.inside == 1
    inside_error, outside_error = 100 * np.mean(~is_same_city[is_inside]), 100 * np.mean(is_same_city[~is_inside])
    print(f"errors: {inside_error:.1f}% of points inside a city, {outside_error:.1f}% of points outside")
    assert inside_error <= 5
    assert outside_error <= 5


def test_error_rates_at_landmarks_are_within_bounds():
    table, places = resolve_labelled_points("landmarks")
    incorrect_landmarks = [
        row.place
        for row, city in zip(table.itertuples(), get_place_names(places, "city"), strict=True)
        if normalize_base_name(str(city)) not in map(normalize_base_name, row.cities.split(";"))
    ]
    print(f"errors: {len(incorrect_landmarks)} of {len(table)} landmarks: {incorrect_landmarks}")
    assert len(incorrect_landmarks) <= 0.1 * len(table)


def test_error_rates_in_us_are_within_bounds():
    table, places = resolve_labelled_points("us")
    state_error = compute_matching_error_percent(get_place_codes(places, "state"), table.state)
    county_error = compute_matching_error_percent(get_place_codes(places, "county"), table.state + "/" + table.county)
    print(f"errors: {state_error:.2f}% of US states, {county_error:.2f}% of US counties")
    assert state_error <= 0.5
    assert county_error <= 0.805


def test_resolve_matches_published_example():
    places = resolve_points(Offline(), [(40.74801738664574, -74.0344411626724)])
    assert get_first_address(places) == ["Hoboken", "Hudson County", "New Jersey", "United States"]
