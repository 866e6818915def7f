"""Assigns codes to the places at each granularity, and writes the files that evalrunner.geocoding reads."""

import hashlib
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from evalrunner.data.places import DEFAULT_GRANULARITIES
from evalrunner.geocoding.gazetteer import (
    GAZETTEER_FILE,
    NAMES_FILE,
    NO_AREA,
    RASTER_HEIGHT,
    RASTER_WIDTH,
    UNITS_PER_DEGREE,
)
from evalrunner.utils.arrays import NO_PLACE, Ints
from scripts.gazetteer import geonames, names
from scripts.gazetteer.cities import MUNICIPAL_BORDERS
from scripts.gazetteer.country_names import UNPOPULATED_TERRITORIES
from scripts.gazetteer.raster import Raster
from scripts.gazetteer.sources import Sources

Fields = dict[str, Ints | list[str]]


def write_gazetteer(
    sources: Sources,
    raster: Raster,
    territories: pd.DataFrame,
    sites: pd.DataFrame,
    places: pd.DataFrame,
    areas: pd.DataFrame,
    state_names: pd.Series,
    admin1: pd.DataFrame,
    admin0: pd.DataFrame,
) -> None:
    """Write `GAZETTEER_FILE` and `NAMES_FILE` from the outputs of the earlier steps."""
    cities = places.loc[np.unique(places.city)].sort_values("population", ascending=False, kind="stable")
    # A place has its area's address. A site in a county that is not one city keeps its own state.
    area_state = places.area.map(areas.state).where(~places.area.isin(sites.area), places.state)
    places = places.assign(state=area_state, is_city=places.city == places.index)
    states = state_names[state_names.index.isin([*territories.state, *sites.state])]
    countries = geonames.read_countries().loc[np.unique(territories.country)]
    divisions = {"county": _choose_county_names(areas, places), "state": states, "country": countries.name}
    identities = {"city": cities.index} | {level: table.index for level, table in divisions.items()}

    def encode_places(rows: pd.DataFrame) -> dict[str, Ints]:
        indices = {level: identities[level].get_indexer(rows[level]) for level in DEFAULT_GRANULARITIES}
        return {level: np.where(code < 0, NO_PLACE, code) for level, code in indices.items()}

    parts = [np.full((1, 4), NO_PLACE), *(pd.DataFrame(encode_places(rows)) for rows in (territories, sites))]
    addresses, row = np.unique(np.vstack(parts)[:, ::-1], axis=0, return_inverse=True)
    assert row[0] == NO_AREA
    continents = geonames.read_continent_names().sort_index()
    fields = {
        **_encode_runs(raster),
        "territory_address": row[: len(territories) + 1].astype(np.int32),
        "site_lat": _to_fixed_point(sites.lat),
        "site_lon": _to_fixed_point(sites.lon),
        "site_territory": sites.territory.to_numpy(np.int32),
        "site_address": row[len(territories) + 1 :].astype(np.int32),
        **dict(zip(DEFAULT_GRANULARITIES[::-1], addresses.T.astype(np.int32), strict=True)),
        "city_name": list(cities.name),
        **{f"{level}_name": list(table) for level, table in divisions.items()},
        "continent_name": list(continents),
        "country_code": list(countries.index),
        "country_continent": continents.index.get_indexer(countries.continent).astype(np.int8),
        "country_population": countries.population.to_numpy(np.int64),
        "city_lat": _to_fixed_point(cities.lat),
        "city_lon": _to_fixed_point(cities.lon),
        "city_population": cities.population.to_numpy(np.int32),
        "city_country": countries.index.get_indexer(cities.country).astype(np.uint8),
    }
    tables = {level: table.rename("name").rename_axis("id").reset_index() for level, table in divisions.items()}
    name_fields = _build_name_fields(sources, places.assign(**encode_places(places)), tables, admin1, admin0)
    records = {GAZETTEER_FILE: _build_record(fields), NAMES_FILE: _build_record(name_fields)}
    # The version is a digest of the content, so it cannot stay the same when the data changes.
    version = hashlib.sha256(b"".join(record.serialize() for record in records.values())).hexdigest()[:12]
    for path, record in records.items():
        _write_record(path, record, version)


def _choose_county_names(areas: pd.DataFrame, places: pd.DataFrame) -> pd.Series:
    """Return the counties' names. For a municipality that is its own county, GeoNames has the better spelling."""
    counties = areas.dropna(subset="county").drop_duplicates("county").set_index("county").sort_index()
    is_municipality = counties.country.isin(MUNICIPAL_BORDERS) & (counties.county_name == counties.name)
    towns = places[places.is_city].groupby("county").name.first().reindex(counties.index)
    return towns.where(is_municipality).fillna(counties.county_name)


def _encode_runs(raster: Raster) -> Fields:
    """Return the fields of `raster`, with long runs split so that every length fits in 16 bits."""
    cuts = np.arange(0, RASTER_HEIGHT * RASTER_WIDTH, 2**15)
    raster = raster.split_runs(cuts[raster.lengths[np.searchsorted(raster.starts, cuts, side="right") - 1] >= 2**16])
    return {"run_length": raster.lengths.astype(np.uint16), "run_territory": raster.values.astype(np.int32)}


def _build_name_fields(
    sources: Sources,
    places: pd.DataFrame,
    divisions: dict[str, pd.DataFrame],
    admin1: pd.DataFrame,
    admin0: pd.DataFrame,
) -> Fields:
    places, countries = _add_unpopulated_territories(places, divisions["country"])
    divisions = divisions | {"country": countries}
    entries = names.build_entries(places)
    keys = names.build_keys(sources, places, entries, divisions, admin1, admin0)
    return {
        "key": list(keys.key),
        "key_entry": keys.entry.to_numpy(),
        "key_is_main": keys.is_main.to_numpy(np.int8),
        "entry_level": entries.level.to_numpy(np.int8),
        "division_place": entries.place[len(places) :].to_numpy(np.int32),
        "entry_people": entries.people.to_numpy(np.int32),
        "place_lat": _to_fixed_point(places.lat),
        "place_lon": _to_fixed_point(places.lon),
        **{f"place_{level}": places[level].to_numpy(np.int32) for level in DEFAULT_GRANULARITIES},
        "country_code": list(countries.id),
        "country_sovereign": np.array(names.find_sovereigns(countries.id, admin0), np.int32),
    }


def _add_unpopulated_territories(places: pd.DataFrame, countries: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Append each of `UNPOPULATED_TERRITORIES` to `countries`, and to `places` a nameless point that represents it."""
    points = [
        dict.fromkeys(DEFAULT_GRANULARITIES, NO_PLACE)
        | {"country": code, "lat": lat, "lon": lon, "name": "", "alternatenames": [], "population": 0, "is_city": False}
        for code, (lat, lon) in enumerate(UNPOPULATED_TERRITORIES.values(), len(countries))
    ]
    territories = pd.DataFrame({"id": list(UNPOPULATED_TERRITORIES), "name": ""})
    return (
        pd.concat([places, pd.DataFrame(points)], ignore_index=True),
        pd.concat([countries, territories], ignore_index=True),
    )


def _build_record(fields: Fields) -> pa.RecordBatch:
    return pa.record_batch(
        {name: pa.ListArray.from_arrays([0, len(values)], pa.array(values)) for name, values in fields.items()}
    )


def _write_record(path: Path, record: pa.RecordBatch, version: str) -> None:
    options = pa.ipc.IpcWriteOptions(compression=pa.Codec("zstd", compression_level=19))
    with pa.ipc.new_file(path, record.schema.with_metadata({"version": version}), options=options) as file:
        file.write_batch(record)


def _to_fixed_point(degrees: pd.Series) -> Ints:
    return (degrees * UNITS_PER_DEGREE).round().to_numpy(np.int32)
