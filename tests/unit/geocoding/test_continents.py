"""The derivation of continents from countries."""

import pytest

from evalrunner.geocoding.continents import add_continents
from evalrunner.geocoding.offline import Offline
from tests.support.geocoding import get_place_codes, get_place_names, resolve_points

PARIS, NAIROBI, OCEAN = (48.8584, 2.2945), (-1.29, 36.82), (0, 0)


def test_add_continents_maps_countries_to_continents():
    places = add_continents(resolve_points(Offline(), [PARIS, NAIROBI, OCEAN]))
    assert get_place_names(places, "continent") == ["Europe", "Africa", None]


def test_add_continents_extends_populations():
    places = add_continents(resolve_points(Offline(), [PARIS]))
    populations = {
        granularity: values[get_place_codes(places, granularity)[0]]
        for granularity, values in places.populations.items()
    }
    assert populations == pytest.approx({"city": 2.1e6, "country": 67e6, "continent": 745e6}, rel=0.05)
