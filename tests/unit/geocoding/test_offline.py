"""The offline geocoder, on individual places and edge cases."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from geopy.distance import great_circle

from evalrunner.data.places import DEFAULT_GRANULARITIES
from evalrunner.geocoding import offline
from evalrunner.geocoding.offline import Offline
from evalrunner.utils.arrays import NO_PLACE
from tests.support.geocoding import (
    count_distinct_places,
    get_country_codes,
    get_first_address,
    get_place_codes,
    get_place_names,
    resolve_points,
)


def resolve_offline(points):
    return resolve_points(Offline(), points)


def resolve_address(lat, lon):
    return dict(zip(DEFAULT_GRANULARITIES, get_first_address(resolve_offline([(lat, lon)])), strict=True))


def draw_points(count, south_west=(-90, -180), north_east=(90, 180)):
    return np.random.default_rng(0).uniform(south_west, north_east, (count, 2))


@pytest.mark.parametrize(
    ("lat", "lon", "city", "country_code"),
    [
        (31.7587, -106.4869, "El Paso", "US"),
        (31.7386, -106.4870, "Ciudad Juárez", "MX"),
        (42.3314, -83.0458, "Detroit", "US"),
        (42.3149, -83.0364, "Windsor", "CA"),
        (40.7357, -74.1724, "Newark", "US"),
        (37.8044, -122.2712, "Oakland", "US"),
        (21.0285, 105.8542, "Hanoi", "VN"),  # in Bangkok's time zone
        (14.5896, 120.9747, "Manila", "PH"),  # close to the larger Quezon City
        (22.3193, 114.1694, "Hong Kong", "HK"),
        (41.9022, 12.4539, "Vatican City", "VA"),
        (-22.5609, 17.0658, "Windhoek", "NA"),
    ],
)
def test_resolve_city_centre_returns_city_and_country(lat, lon, city, country_code):
    places = resolve_offline([(lat, lon)])
    assert get_place_names(places, "city") == [city]
    assert get_country_codes(places) == [country_code]


@pytest.mark.parametrize(
    ("city", "south_west", "north_east"),
    [
        ("London", (51.42, -0.30), (51.60, 0.05)),
        ("Washington", (38.885, -77.04), (38.945, -76.985)),
        ("Baltimore", (39.29, -76.70), (39.365, -76.54)),
    ],
)
def test_resolve_neighbourhoods_returns_one_city(city, south_west, north_east):
    places = resolve_offline(draw_points(500, south_west, north_east))
    assert count_distinct_places(places, "city") == 1
    assert set(get_place_names(places, "city")) == {city}


@pytest.mark.parametrize(
    ("lat", "lon", "city"),
    [
        (52.535, 13.2, "Berlin"),  # Spandau
        (19.119, 72.847, "Mumbai"),  # Andheri
        (29.74, -95.55, "Houston"),  # nearer to several small towns than to its centre
        (29.706, -95.459, "Bellaire"),  # an enclave in Houston
        (-23.45, -46.53, "Guarulhos"),
        (19.2, 72.97, "Thāne"),
        (45.77, 4.89, "Villeurbanne"),
        (53.55, 8.58, "Bremerhaven"),  # in the state of Bremen
        (35.666, 139.316, "Hachiōji"),  # in the prefecture of Tokyo
        (18.45, -66.07, "San Juan"),
    ],
)
def test_resolve_merges_districts_but_not_adjacent_municipalities(lat, lon, city):
    assert resolve_address(lat, lon)["city"] == city


def test_resolve_keeps_city_whole_across_counties():
    places = resolve_offline([(40.758, -73.985), (40.678, -73.944), (40.728, -73.795), (40.845, -73.865)])
    assert count_distinct_places(places, "city") == 1
    assert get_place_names(places, "county") == ["New York County", "Kings County", "Queens County", "Bronx County"]


@pytest.mark.parametrize(
    ("granularity", "name", "points"),
    [
        ("city", "Springfield", [(39.80, -89.644), (42.101, -72.59)]),
        ("county", "Orange County", [(33.75, -117.87), (28.54, -81.38)]),
        ("state", "Punjab", [(31.55, 74.34), (30.90, 75.85)]),
    ],
)
def test_resolve_distinguishes_places_with_same_name(granularity, name, points):
    places = resolve_offline(points)
    assert get_place_names(places, granularity) == [name, name]
    assert count_distinct_places(places, granularity) == 2


@pytest.mark.parametrize(
    "point", [(0, 0), (90, 0), (90, 180), (-90, -180), (-90, 180), (40, -40), (0, 180), (56, 3), (-75, 100)]
)
def test_resolve_ocean_or_antarctica_returns_no_place(point):
    places = resolve_offline([point])
    assert [get_place_codes(places, granularity) for granularity in DEFAULT_GRANULARITIES] == [[NO_PLACE]] * 4
    assert places.country_codes.codes[places.rows].tolist() == [NO_PLACE]


@pytest.mark.parametrize(
    ("lat", "lon", "country"),
    [(43.66, 7.27, "France"), (-33.89, 151.33, "Australia"), (37.76, -122.56, "United States")],
)
def test_resolve_coastal_water_returns_nearby_land(lat, lon, country):
    address = resolve_address(lat, lon)
    assert address["country"] == country
    assert address["city"]


def test_resolve_omits_city_beyond_50_km():
    centre = Offline().cities(1000).query("name == 'Halls Creek'")[["lat", "lon"]].to_numpy()[0]
    at_49_km, at_51_km = (resolve_address(*great_circle(km).destination(centre, 180)[:2]) for km in (49, 51))
    assert at_49_km["city"] == "Halls Creek"
    assert at_51_km == at_49_km | {"city": None}
    assert at_51_km["state"] == "Western Australia"


@pytest.mark.parametrize("lon", [179.99, 180, -180, -179.99])
def test_resolve_finds_land_on_antimeridian(lon):
    assert resolve_address(-16.8, lon)["country"] == "Fiji"
    assert resolve_address(67, lon)["state"] == "Chukotka"


def test_resolve_is_independent_of_order_subset_and_chunk_size(monkeypatch):
    points = draw_points(5000)
    subset = np.random.default_rng(1).permutation(5000)[:2000]
    expected = resolve_offline(points).rows[subset]
    monkeypatch.setattr(offline, "CHUNK_SIZE", 7)
    np.testing.assert_array_equal(resolve_offline(points[subset]).rows, expected)


def test_resolve_is_thread_safe():
    points = draw_points(40_000)
    with ThreadPoolExecutor(8) as executor:
        rows = [places.rows for places in executor.map(resolve_offline, np.split(points, 8))]
    np.testing.assert_array_equal(np.concatenate(rows), resolve_offline(points).rows)


def test_resolve_accepts_empty_input():
    places = resolve_offline([])
    assert len(places.rows) == 0
    assert tuple(places.levels) == DEFAULT_GRANULARITIES


@pytest.mark.parametrize("point", [(np.nan, 0), (0, np.nan), (91, 0), (0, -181), (0, np.inf)])
def test_resolve_invalid_point_raises(point):
    with pytest.raises(ValueError, match="within"):
        resolve_offline([(10, 10), point])


def test_cities_are_filtered_and_sorted_by_population():
    cities = Offline().cities(min_population=1_000_000)
    assert list(cities.columns) == ["name", "country_code", "lat", "lon", "population"]
    assert cities.population.is_monotonic_decreasing
    assert cities.population.min() >= 1_000_000


def test_cities_exclude_districts():
    names = set(Offline().cities(min_population=1_000_000).name)
    assert "New York City" in names
    assert "Brooklyn" not in names


def test_cities_above_largest_population_is_empty():
    assert Offline().cities(min_population=10**9).empty


def test_cities_resolve_to_themselves():
    cities = Offline().cities(min_population=100_000)
    places = resolve_offline(cities[["lat", "lon"]])
    assert get_place_codes(places, "city") == list(cities.index)
    assert get_country_codes(places) == list(cities.country_code)
