"""The index of names: every spelling of every place, county, state and country."""

import re

import numpy as np
import pandas as pd
import shapely

from evalrunner.data.places import DEFAULT_GRANULARITIES
from evalrunner.geocoding.normalization import normalize_base_name, normalize_name
from scripts.gazetteer.country_names import list_country_keys
from scripts.gazetteer.sources import Sources

MIN_LATIN_ALIAS_POPULATION, MIN_ANY_ALIAS_POPULATION = (
    5000,
    50_000,
)  # for a place's aliases to be indexed
MIN_SHORT_ALIAS_POPULATION = 100_000
MIN_DIVISION_OVERLAP = 0.5  # the Jaccard index of the places of two divisions that are taken to be the same


def build_entries(places: pd.DataFrame) -> pd.DataFrame:
    """Return everything that has a name, places first: its `level`, its `code`, its `people`, and a `place` in it.

    `places` has each place's code at each granularity.
    """
    parts = [pd.DataFrame({"level": 0, "code": places.index, "place": places.index, "people": places.population})]
    towns = places.assign(place=places.index, people=places.population.where(places.is_city, 0))
    for index, level in enumerate(DEFAULT_GRANULARITIES[1:], 1):
        divisions = towns[towns[level] >= 0].groupby(level).agg(place=("place", "first"), people=("people", "sum"))
        parts.append(divisions.rename_axis("code").reset_index().assign(level=index))
    return pd.concat(parts, ignore_index=True)


def build_keys(
    sources: Sources,
    places: pd.DataFrame,
    entries: pd.DataFrame,
    divisions: dict[str, pd.DataFrame],
    admin1: pd.DataFrame,
    admin0: pd.DataFrame,
) -> pd.DataFrame:
    """Return the name index, sorted by `key`: the row of `entries` that each key names, and whether it `is_main`."""
    entry = {(DEFAULT_GRANULARITIES[level], code): row for row, level, code in entries[["level", "code"]].itertuples()}
    primary = [(name, row) for row, name in places.name.items()]
    aliases = [
        (name, row)
        for row, own_name, names, population in places[["name", "alternatenames", "population"]].itertuples()
        for name in names
        if population >= MIN_ANY_ALIAS_POPULATION
        or (population >= MIN_LATIN_ALIAS_POPULATION and normalize_name(name).isascii())
        if not _is_spurious_alias(name, own_name, population)
    ]
    for level, table in divisions.items():
        primary += [(name, entry.get((level, code))) for code, name in table.name.items()]
    # GeoNames' code of a state is its postal one in the US, and a mere number in most countries.
    for code, state in divisions["state"].id.items():
        if state[3:].isalpha():
            (primary if state.startswith("US.") else aliases).append((state[3:], entry.get(("state", code))))
    for division, records in _match_divisions(admin1, places):
        aliases += [(name, entry[division]) for code in records.iso_3166_2 for name in _list_iso_forms(code)]
        texts = (
            records.filter(regex=r"^(name|abbrev|gn_name|woe_name)(_[a-z]{2}|_alt|_local|_zht)?$").to_numpy().ravel()
        )
        aliases += [(name, entry[division]) for text in texts for name in text.split("|")]

    division_aliases = [(name, row) for name, row in aliases if row is not None and row >= len(places)]
    rows = [(normalize_name(name), row, True) for name, row in primary] + [
        (normalize_name(name), row, False) for name, row in aliases
    ]
    rows += [(normalize_base_name(name), row, False) for name, row in primary + division_aliases]
    iso_codes = divisions["country"].id
    entry_by_iso_code = {iso_code: entry.get(("country", code)) for code, iso_code in iso_codes.items()}
    country_keys = list_country_keys(sources, admin0, iso_codes)
    rows = [(key, entry_by_iso_code[iso_code], is_primary) for key, iso_code, is_primary in country_keys] + rows
    table = pd.DataFrame(rows, columns=["key", "entry", "is_main"]).dropna().drop_duplicates(["key", "entry"])
    table = table[(table.key != "") & ~table.key.str.isdigit()]
    return table.astype({"entry": np.int32}).sort_values(["key", "entry"], ignore_index=True)


def find_sovereigns(codes: pd.Series, admin0: pd.DataFrame) -> list[int]:
    """Return for each of `codes` the index of its sovereign country, such as the US for Puerto Rico."""
    homeland = admin0[admin0.admin == admin0.sovereignt].set_index("sovereignt").iso_a2_eh
    sovereign = admin0.drop_duplicates("iso_a2_eh").set_index("iso_a2_eh").sovereignt.map(homeland)
    index = pd.Index(codes).get_indexer(codes.map(sovereign))
    return np.where(index < 0, codes.index, index).tolist()


def _is_spurious_alias(alias: str, name: str, population: int) -> bool:
    """Return whether `alias` is an airport code (LON) or a short transliteration (Lon') of the place `name`.

    A large city keeps its initials (NYC) and its short names (Rio).
    """
    if not re.fullmatch("[a-z]{1,3}", normalize_name(alias)):
        return False
    is_airport_code = re.fullmatch("[A-Z]{3}", alias) and alias != "".join(word[0] for word in name.split())
    return bool(is_airport_code) or population < MIN_SHORT_ALIAS_POPULATION


def _list_iso_forms(code: str) -> list[str]:
    """Return "US-IL" and "IL" for the ISO 3166-2 `code` "US-IL". Natural Earth marks invented codes with a tilde."""
    return [] if "~" in code else [code, code[3:]]


def _match_divisions(admin1: pd.DataFrame, places: pd.DataFrame) -> list[tuple[tuple[str, int], pd.DataFrame]]:
    """Match the divisions and regions in `admin1` to the states or counties that contain the same `places`."""
    tree = shapely.STRtree(shapely.points(places.lon, places.lat))
    polygon, place = tree.query(admin1.polygon.to_numpy(), "contains")
    regions = admin1[admin1.region != ""].assign(
        name=admin1.region, iso_3166_2="~", unit=admin1.adm0_a3 + admin1.region
    )
    matched = []
    for records in admin1.assign(unit=admin1.adm1_code), regions[["unit", "name", "iso_3166_2"]]:
        inside = places.iloc[place].assign(unit=records.unit.reindex(polygon).to_numpy())
        by_unit, sizes = records.groupby("unit"), inside.unit.value_counts()
        matches = {}
        for level in "county", "state":
            place_counts = places[level].value_counts()
            for (unit, code), shared_count in inside[inside[level] >= 0].groupby(["unit", level]).size().items():
                if shared_count > MIN_DIVISION_OVERLAP * (sizes[unit] + place_counts[code] - shared_count):
                    matches[unit] = level, code
        matched += [(division, by_unit.get_group(unit).head(1)) for unit, division in matches.items()]
    return matched
