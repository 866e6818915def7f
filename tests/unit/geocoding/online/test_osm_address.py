"""The conversion of Nominatim's address components to places."""

import pytest

from evalrunner.data.places import DEFAULT_GRANULARITIES, Places
from evalrunner.geocoding.online.osm_address import parse_address
from tests.support.geocoder_server import build_nominatim_response
from tests.support.geocoding import count_distinct_places, get_first_address, get_place_codes

USA = {"country": "United States", "country_code": "us"}


def parse_components(**components):
    return parse_address(build_nominatim_response(**components).body)


@pytest.mark.parametrize(
    ("components", "expected"),
    [
        ({"city": "A", "county": "B", "state": "C", "lvl4": "US-CC", **USA}, ["A", "B", "C", "United States"]),
        ({"town": "A", "village": "X", "state_district": "B", "province": "C"}, ["A", "B", "C", None]),
        ({"village": "A", "municipality": "X", "county": "B", "region": "C", "lvl6": "IE-B"}, ["A", "B", "C", None]),
        ({"hamlet": "A", "country_code": "fr"}, ["A", None, None, "FR"]),
        ({"city": "Berlin", "lvl4": "DE-BE", "country_code": "de"}, ["Berlin", None, "DE-BE", "DE"]),
        ({"city": "A", "region": "Group of states", "lvl4": "RU-LEN"}, ["A", None, "RU-LEN", None]),
        ({"city": "A", "lvl10": "PT-X", "lvl6": "PT-11"}, ["A", None, "PT-11", None]),
        ({"city": "Monaco", "country": "Monaco", "country_code": "mc"}, ["Monaco", None, "Monaco", "Monaco"]),
        ({"town": "A", "lvl3": "FR-974", "country_code": "fr"}, ["A", None, "Réunion", "Réunion"]),
        ({"territory": "Norfolk Island", "country_code": "au"}, [None, None, "Norfolk Island", "Norfolk Island"]),
        ({"village": "Saint Martin", "country_code": "fr"}, ["Saint Martin", None, None, "FR"]),
        ({"city": "品川区", "lvl4": "JP-13"}, ["Tokyo", None, "JP-13", None]),
        ({"city": "Ōta", "lvl4": "JP-13"}, ["Tokyo", None, "JP-13", None]),
        ({"city": "Ōta", "lvl4": "JP-10"}, ["Ōta", None, "JP-10", None]),
        ({"village": "Toshima", "lvl4": "JP-13"}, ["Toshima", None, "JP-13", None]),  # the island, not the ward
        ({"state": "Saba", "country_code": "ye"}, [None, None, "Saba", "YE"]),
        ({"city": "Leeds", "town": "Otley", "lvl8": "GB-LDS", "lvl4": "GB-ENG"}, ["Leeds", None, "GB-ENG", None]),
        ({"city": "A", "town": "X", "lvl4": "GB-SCT"}, ["A", None, "GB-SCT", None]),
    ],
)
def test_parse_address_maps_components_to_granularities(components, expected):
    assert get_first_address(Places.from_addresses([parse_components(**components)])) == expected


def test_parse_address_distinguishes_same_name_across_states_and_countries():
    names = {"city": "Springfield", "county": "Greene"}
    places = Places.from_addresses(
        [
            parse_components(state="Illinois", **names, **USA),
            parse_components(state="Missouri", **names, **USA),
            parse_components(state="Missouri", **names, country_code="au"),
        ]
    )
    assert [count_distinct_places(places, granularity) for granularity in DEFAULT_GRANULARITIES] == [3, 3, 3, 2]
    assert places.country_codes.names == ["AU", "US"]


def test_parse_address_keeps_city_whole_across_counties():
    addresses = [parse_components(city="Atlanta", county=county, state="Georgia", **USA) for county in "AB"]
    places = Places.from_addresses(addresses)
    assert get_place_codes(places, "city") == [0, 0]
    assert get_place_codes(places, "county") == [0, 1]


def test_parse_address_identifies_state_by_code_with_or_without_name():
    addresses = [parse_components(city="Shinjuku", lvl4="JP-13"), parse_components(province="Tokyo", lvl4="JP-13")]
    assert get_place_codes(Places.from_addresses(addresses), "state") == [0, 0]
