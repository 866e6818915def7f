"""Calls a geocoder on a list of points, and reads the results of geocoding and of name matching."""

import numpy as np

from evalrunner.data.places import DEFAULT_GRANULARITIES
from evalrunner.geocoding.name_index import COUNTRY, load_name_index
from evalrunner.geocoding.names import match_names


def resolve_points(geocoder, points):
    """Return the result of `geocoder.resolve` for `points`, a sequence of `(lat, lon)`."""
    lat, lon = np.array(points, dtype=float).reshape(-1, 2).T
    return geocoder.resolve(lat, lon)


def get_place_codes(places, granularity):
    return places.levels[granularity].codes[places.rows].tolist()


def get_place_names(places, granularity):
    """Return each point's place name at `granularity`, or None where it has no place."""
    names = places.levels[granularity].names
    return [names[code] if code >= 0 else None for code in get_place_codes(places, granularity)]


def get_country_codes(places):
    """Return each point's ISO 3166-1 code, or None where it has no country."""
    column = places.country_codes
    return [column.names[code] if code >= 0 else None for code in column.codes[places.rows]]


def get_first_address(places):
    """Return the names of the first point's city, county, state and country."""
    return [get_place_names(places, granularity)[0] for granularity in DEFAULT_GRANULARITIES]


def match_iso_code(names):
    """Return the ISO 3166-1 code of the place that `names` resolve to, or None."""
    entry = match_names(names).entry
    return entry and load_name_index().iso_codes[entry.codes[COUNTRY]]


def count_distinct_places(places, granularity):
    return len(set(get_place_codes(places, granularity)))
