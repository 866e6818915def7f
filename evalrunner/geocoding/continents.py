"""Derives continents from ISO country codes, for any geocoder. As in GeoNames, each country is in one continent."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from evalrunner.data.places import CONTINENT, Places
from evalrunner.geocoding.gazetteer import GAZETTEER_FILE, DataFile
from evalrunner.utils.arrays import NO_PLACE, Coded, Ints


class _ContinentTable(NamedTuple):
    names: Sequence[str]
    populations: Ints
    index_by_iso_code: Mapping[str, int]


def add_continents(places: Places) -> Places:
    """Return `places` with the granularity `CONTINENT` and its populations, unless it already has that granularity."""
    if CONTINENT in places.levels:
        return places
    table = _load_continent_table()
    continent_by_country = [table.index_by_iso_code.get(iso_code, NO_PLACE) for iso_code in places.country_codes.names]
    # The country codes ABSENT and NO_PLACE are negative, and so select the two appended values.
    codes = np.array([*continent_by_country, NO_PLACE, NO_PLACE], np.int32).take(places.country_codes.codes)
    return replace(
        places,
        levels={**places.levels, CONTINENT: Coded(codes, table.names)},
        populations={**places.populations, CONTINENT: table.populations},
    )


@cache
def _load_continent_table() -> _ContinentTable:
    file = DataFile(GAZETTEER_FILE)
    names, continent_by_country = file.read_strings("continent_name"), file.read_integers("country_continent")
    populations = np.bincount(continent_by_country, file.read_integers("country_population"), len(names))
    index_by_iso_code = dict(zip(file.read_strings("country_code"), continent_by_country.tolist(), strict=True))
    return _ContinentTable(names, populations.astype(np.int64), index_by_iso_code)
