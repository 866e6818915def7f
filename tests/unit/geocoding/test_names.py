"""The resolution of place names."""

import pytest
from geopy.distance import great_circle

from evalrunner.geocoding.name_index import CITY, COUNTRY, STATE
from evalrunner.geocoding.names import match_names
from tests.support.geocoding import match_iso_code

# Approximate (lat, lon) of city centres, model-labelled.
SPRINGFIELD_IL, SPRINGFIELD_MO, MUNICH = (39.80, -89.65), (37.21, -93.29), (48.137, 11.576)
PARIS, TOKYO = (48.857, 2.352), (35.69, 139.69)


@pytest.mark.parametrize(
    ("text", "point"),
    [
        ("Springfield, IL, USA", SPRINGFIELD_IL),
        ("springfield, illinois 62701, u.s.a.", SPRINGFIELD_IL),
        ("Springfield IL", SPRINGFIELD_IL),
        ("Springfield, Ill.", SPRINGFIELD_IL),
        ("Springfield, US-IL", SPRINGFIELD_IL),
        ("Springfield", SPRINGFIELD_MO),
        ("München, Bayern, Deutschland", MUNICH),
        ("Munich (München), DEU", MUNICH),
        ("東京", TOKYO),
        ("Eiffel Tower, Paris, France", PARIS),
        ("Paris, Texas", (33.66, -95.56)),
        ("Atlanta, Georgia", (33.75, -84.39)),
        ("Tbilisi, Georgia", (41.69, 44.80)),
        ("London, CA", (42.98, -81.25)),
        ("Soho, London, UK", (51.51, -0.13)),
        ("Leicester, Leicestershire, England", (52.64, -1.13)),
        ("Hong Kong, China", (22.28, 114.17)),
        ("San Juan, Puerto Rico, USA", (18.47, -66.11)),
        ("New York", (40.71, -74.01)),
        ("Washington, D.C.", (38.90, -77.04)),
        ("Saint Louis, Mo.", (38.63, -90.20)),
        ("Bombay", (19.07, 72.88)),
        ("Firenze, Toscana, Italia", (43.77, 11.25)),
        ("Seoul, Korea, Republic of", (37.57, 126.98)),
        ("Pyongyang, Korea", (39.03, 125.75)),
        ("Kinshasa, Congo, Dem. Rep.", (-4.32, 15.31)),
        ("Lubumbashi, Congo", (-11.66, 27.48)),
        ("Brazzaville, Congo", (-4.27, 15.28)),
        ("Taipei, Taiwan, China", (25.05, 121.53)),
        ("Bethlehem, PA", (40.63, -75.37)),
        ("Nazareth, PA", (40.74, -75.31)),
        ("Belém, PA", (-1.46, -48.50)),
        ("Perth, WA", (-31.95, 115.86)),
        ("Roma", (41.89, 12.49)),
        ("NYC", (40.71, -74.01)),
        ("Singapore", (1.29, 103.85)),
        ("Paris (Texas)", (33.66, -95.56)),
        ("Paris, Europe", PARIS),
        ("Paris, France, 75001", PARIS),
        ("Portland, OR 97201", (45.52, -122.68)),
        ("Portland OR 97201", (45.52, -122.68)),
        ("Boston, New England, USA", (42.36, -71.06)),
        ("Kinshasa, Congo", (-4.32, 15.31)),
        ("Is-sur-Tille, France", (47.52, 5.11)),
    ],
)
def test_match_names_resolves_city(text, point):
    match = match_names({"place": text})
    assert match.resolved_granularity == CITY
    assert great_circle(point, (match.entry.lat, match.entry.lon)).km < 6


@pytest.mark.parametrize(
    ("text", "stated_granularity", "resolved_granularity", "equivalent_text"),
    [
        ("Mexico", COUNTRY, COUNTRY, "MEX"),
        ("Kansas", STATE, STATE, "KS, USA"),
        ("Munich, Hesse, Germany", CITY, STATE, "Hessen"),
        ("Smallville, IL", CITY, STATE, "Illinois"),
        ("Smallville, UK", CITY, COUNTRY, "Great Britain"),
    ],
)
def test_match_names_resolves_region_without_city(text, stated_granularity, resolved_granularity, equivalent_text):
    match = match_names({"place": text})
    assert (match.stated_granularity, match.resolved_granularity) == (stated_granularity, resolved_granularity)
    assert match.entry.id == match_names({"place": equivalent_text}).entry.id


@pytest.mark.parametrize(
    ("name", "iso_code"),
    [
        ("Congo, Dem. Rep.", "CD"),
        ("Congo, Rep.", "CG"),
        ("Congo", "CG"),
        ("Congo, Kinshasa", "CD"),
        ("Luxembourg, Grand Duchy of", "LU"),
        ("UAE", "AE"),
        ("Korea, Dem. People's Rep.", "KP"),
        ("Korea", "KR"),
        ("Egypt, Arab Rep.", "EG"),
        ("Micronesia, Fed. Sts.", "FM"),
        ("Gambia, The", "GM"),
        ("Virgin Islands (British)", "VG"),
        ("Virgin Islands (U.S.)", "VI"),
        ("Hong Kong, China", "HK"),
        ("Swaziland", "SZ"),
        ("Bosnia", "BA"),
        ("Zaire", "CD"),
        ("Scotland", "GB"),
        ("Georgia", "GE"),
        ("Texas", None),
        ("Paris", None),
        ("TX", None),
        ("France, Spain", None),
    ],
)
def test_match_names_country_column_is_country_or_unknown(name, iso_code):
    assert match_iso_code({"country": name}) == iso_code


def test_match_names_unknown_country_leaves_city_unresolved():
    assert match_names({"city": "Paris", "country": "Texas"}).entry is None


@pytest.mark.parametrize(
    "text",
    [
        "Europe",
        "North America",
        "somewhere warm",
        "?",
        "12345",
        "lon",
        "lat, lon",
        "Cambridge, Massachusets",
        "Nice, but I can't tell",
        "It is not in Spain, France",
        "Paris, or maybe Lyon",
        "lat: 48.1, lon: 11.5",
        '{"lat": -37.81, "city": Melbourne, Australia}',
        "The brick terraces and the white picket fences suggest one of the inner suburbs, Melbourne, Australia",
    ],
)
def test_match_names_does_not_resolve_non_name(text):
    assert match_names({"place": text}).entry is None


def test_match_names_prose_cell_leaves_other_columns_resolved():
    match = match_names({"city": "Duluth, but I am unsure", "state": "MN", "country": "USA"})
    assert (match.stated_granularity, match.resolved_granularity) == (CITY, STATE)
