"""Reads names.arrow, which maps normalised names to cities, counties, states and countries."""

from bisect import bisect_left
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from evalrunner.data.places import DEFAULT_GRANULARITIES
from evalrunner.geocoding.gazetteer import GAZETTEER_FILE, NAMES_FILE, DataFile
from evalrunner.geocoding.normalization import normalize_base_name, normalize_country_name, normalize_name

# In the name index, a granularity is its index in DEFAULT_GRANULARITIES.
CITY, COUNTY, STATE, COUNTRY = range(len(DEFAULT_GRANULARITIES))
COUNTRY_KEY_PREFIX = "#"  # marks the keys from `normalize_country_name`; no normalised name contains it
MAX_CACHED_NAME_COUNT = 50_000


class Entry(NamedTuple):
    """A place found under one name. A `CITY` entry may be a district of a city."""

    id: int
    granularity: int
    is_primary: bool  # whether the name is the place's primary name or code, as opposed to an alias
    population: int
    # For a county, state or country, the coordinates of its principal city.
    lat: float
    lon: float
    codes: list[int]  # the offline geocoder's code at each granularity


class NameIndex(DataFile):
    """The sorted keys of names.arrow, and the entries that they refer to."""

    def __init__(self) -> None:
        super().__init__(NAMES_FILE)
        self._keys = self.read_strings("key")
        self._entry_ids = self.read_integers("key_entry")
        self._is_primary = self.read_integers("key_is_main")
        self._granularities = self.read_integers("entry_level")
        self._populations = self.read_integers("entry_people")
        self._lat, self._lon = self.read_degrees("place_lat"), self.read_degrees("place_lon")
        self._point_rows = np.concatenate([np.arange(len(self._lat)), self.read_integers("division_place")])
        self._codes = np.column_stack(
            [self.read_integers(f"place_{granularity}") for granularity in DEFAULT_GRANULARITIES]
        )
        gazetteer = DataFile(GAZETTEER_FILE)
        self.state_names = gazetteer.read_strings("state_name")
        self.continent_keys = frozenset(map(normalize_name, gazetteer.read_strings("continent_name")))
        # Both are indexed by `Entry.codes[COUNTRY]`.
        self.iso_codes = list(self.read_strings("country_code"))
        self.sovereign_codes: list[int] = self.read_integers("country_sovereign").tolist()

    def get_entries(self, key: str) -> list[Entry]:
        """Return the entries stored under the normalised name `key`."""
        start = end = bisect_left(self._keys, key)
        while end < len(self._keys) and self._keys[end] == key:
            end += 1
        ids = self._entry_ids[start:end]
        rows = self._point_rows[ids]
        entry_columns = ids, self._granularities[ids], self._is_primary[start:end], self._populations[ids]
        point_columns = self._lat[rows], self._lon[rows], self._codes[rows]
        return list(map(Entry, *(column.tolist() for column in (*entry_columns, *point_columns)), strict=True))


@cache
def load_name_index() -> NameIndex:
    """Return the bundled name index, which is read once per process."""
    return NameIndex()


@lru_cache(maxsize=MAX_CACHED_NAME_COUNT)
def find_entries(name: str) -> list[Entry]:
    """Return the places whose name or alias is `name`, ignoring case, accents and punctuation."""
    entries = load_name_index().get_entries(normalize_name(name))
    return entries or find_countries(name)


@lru_cache(maxsize=MAX_CACHED_NAME_COUNT)
def find_entries_by_base_name(name: str) -> list[Entry]:
    """Return the places that match `name` without its optional words, such as "City of"."""
    key = normalize_base_name(name)
    return load_name_index().get_entries(key) if key != normalize_name(name) else []


@lru_cache(maxsize=MAX_CACHED_NAME_COUNT)
def find_countries(name: str) -> list[Entry]:
    """Return the countries that have an English name with the words of `name`, in any order."""
    key = COUNTRY_KEY_PREFIX + normalize_country_name(name)
    return load_name_index().get_entries(key)


def is_within(inner: Entry, outer: Entry) -> bool:
    """Return whether `outer` contains `inner`. A country contains its dependent territories."""
    if outer.granularity == COUNTRY and load_name_index().sovereign_codes[inner.codes[COUNTRY]] == outer.codes[COUNTRY]:
        return True
    return inner.granularity <= outer.granularity and inner.codes[outer.granularity] == outer.codes[outer.granularity]
