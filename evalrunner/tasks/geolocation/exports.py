"""Write the files that have a row per item.

Those that contain the gold's coordinates are personal data, and are written only if `report.formats` requests them.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy import pyarrow.parquet as pq

from evalrunner.data.places import Places
from evalrunner.inputs.cells import TEXT
from evalrunner.inputs.coordinates.points import Points
from evalrunner.report.items_file import GOLD_NAME, PLACE_ID_SUFFIX
from evalrunner.results.schema import PER_ITEM_FILES
from evalrunner.task_api.task import Config
from evalrunner.tasks.geolocation.locations import Locations
from evalrunner.tasks.geolocation.reader import PointDataset
from evalrunner.utils.arrays import ABSENT, Coded, Ints, take_or_fill
from evalrunner.utils.errors import UserError

STANDARD_PLACE_COLUMNS = ("country", "country_code", "county", "state", "city")  # as in Listing 2 of Mourad et al.
CHUNK_SIZE = 20_000  # in items

type Writer = Callable[[Path], None]


def build_writers(config: Config, dataset: PointDataset, locations: Locations) -> dict[str, Writer]:
    """Return a writer for each reference model's run and each per-item file of `report.formats`, by file name.

    The writer of a per-item file keeps all of `dataset` and `locations` in memory.

    Raises:
        UserError: If a per-item file is requested, and a run has the name that this file uses for the gold.
    """
    writers: dict[str, Writer] = {
        f"runs/{_sanitize_file_name(name)}.json": partial(_write_run_json, dataset.runs[name])
        for name in config.systems.models
    }
    write_functions = {"geocoded": _write_geocoded_json, "items": _write_items_parquet}
    for report_format, file_name in PER_ITEM_FILES.items():
        if report_format not in config.report.formats:
            continue
        if GOLD_NAME in dataset.runs:
            raise UserError(f"{file_name} reserves the system name '{GOLD_NAME}', but a run has it. Rename the run.")
        writers[file_name] = partial(write_functions[report_format], dataset, locations)
    return writers


def _sanitize_file_name(name: str) -> str:
    return re.sub(r'[\\/:*?"<>|]', "_", name)


def _write_run_json(run: Points, path: Path) -> None:
    """Write `run` in the format of Listing 1 of Mourad et al., which `systems.runs` reads without loss."""
    entries = zip(run.items.keys.to_pylist(), run.lon.tolist(), run.lat.tolist(), strict=True)
    path.write_text(json.dumps({key: {"lon": lon, "lat": lat} for key, lon, lat in entries}), encoding="utf-8")


def _write_items_parquet(dataset: PointDataset, locations: Locations, path: Path) -> None:
    """Write one row per system and item, with the populations and the ids of its places."""
    tables = _iter_item_tables(dataset, locations, include_details=True)
    first_table = next(tables)
    # Parquet would store the whole dictionary of a place column, which has all names of the gazetteer.
    schema = pa.schema(
        field.with_type(TEXT) if pa.types.is_dictionary(field.type) else field for field in first_table.schema
    )
    with pq.ParquetWriter(path, schema, store_schema=False) as writer:
        for table in chain([first_table], tables):
            writer.write_table(table.cast(schema))


def _write_geocoded_json(dataset: PointDataset, locations: Locations, path: Path) -> None:
    """Write the format of Listing 2 of Mourad et al., with one item per line.

    The JSON is assembled from whole columns, because `json.dump` is too slow for millions of items.
    """
    tables = dict(zip([GOLD_NAME, *dataset.runs], _iter_item_tables(dataset, locations), strict=True))
    json_ids = _encode_json_strings(dataset.gold.items.keys)
    json_place_names = {
        column: _encode_json_strings(tables[GOLD_NAME][column].chunk(0).dictionary)
        for column in _get_place_columns(locations.places)
    }

    def format_entries(system: str, chunk: slice) -> pa.Array:
        """Return the member `"system": {...}` for each item in `chunk`."""
        parts = [f'{json.dumps(system)}: {{"doc_id": ', json_ids[chunk]]
        table = tables[system].drop_columns(["doc_id", "system"])
        for column in table.column_names:
            cells = table[column].chunk(0)[chunk]
            values = json_place_names[column].take(cells.indices) if column in json_place_names else cells.cast(TEXT)
            parts += [f", {json.dumps(column)}: ", values.fill_null("null")]
        return _join_elementwise(*parts, "}")

    with path.open("w", encoding="utf-8") as file:
        for start in range(0, len(json_ids), CHUNK_SIZE):
            chunk = slice(start, start + CHUNK_SIZE)
            entries = _join_elementwise(*(format_entries(system, chunk) for system in tables), separator=", ")
            lines = _join_elementwise(json_ids[chunk], ": {", entries, "}")
            file.write((",\n" if start else "{\n") + ",\n".join(lines.to_pylist()))
        file.write("\n}\n")


def _iter_item_tables(dataset: PointDataset, locations: Locations, include_details: bool = False) -> Iterator[pa.Table]:
    """Yield a table with one row per item for the gold, and then for each run. A missing value is null.

    `include_details` adds the population and the id of each place. Ids distinguish places that share a name.
    """
    item_count = len(dataset.gold.items)
    place_columns = _get_place_columns(locations.places)
    dictionaries = {name: pa.array(list(column.names), TEXT) for name, column in place_columns.items()}
    populations = locations.places.populations if locations.places and include_details else {}
    levels = locations.places.levels if locations.places and include_details else {}

    for system, points in {GOLD_NAME: dataset.gold, **dataset.runs}.items():
        if system == GOLD_NAME:
            rows, errors_km = locations.gold_rows, np.zeros(item_count)
        else:
            rows, errors_km = locations.run_rows[system], locations.errors_km.get(system, np.full(item_count, np.nan))
        columns = {
            "doc_id": points.items.keys,
            "system": pa.DictionaryArray.from_arrays(np.zeros(item_count, np.int32), pa.array([system], TEXT)),
            "lon": pa.array(points.lon, from_pandas=True),
            "lat": pa.array(points.lat, from_pandas=True),
        }
        for name, column in place_columns.items():
            codes = _get_item_codes(column, rows)
            columns[name] = pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes == ABSENT), dictionaries[name])
        columns["error_dist"] = pa.array(errors_km, from_pandas=True)
        for granularity, populations_by_code in populations.items():
            item_populations = take_or_fill(populations_by_code, _get_item_codes(place_columns[granularity], rows), 0)
            columns[f"{granularity}_population"] = pa.array(item_populations, mask=item_populations == 0)
        for granularity in levels:
            place_ids = locations.get_place_codes(granularity, rows)
            columns[granularity + PLACE_ID_SUFFIX] = pa.array(place_ids, mask=place_ids == ABSENT)
        yield pa.table(columns)


def _get_place_columns(places: Places | None) -> Mapping[str, Coded]:
    """Return the standard columns, then any other granularities of `places`. A column that it lacks is empty."""
    columns = dict.fromkeys(STANDARD_PLACE_COLUMNS, Coded(np.empty(0, np.int32), []))
    if places:
        columns |= {**places.levels, "country_code": places.country_codes}
    return columns


def _get_item_codes(column: Coded, rows: Ints) -> Ints:
    """Return the code in `column` for each of `rows`, or `ABSENT` if it has no place."""
    if not len(column.codes):
        return np.full(len(rows), ABSENT, np.int32)
    return np.maximum(take_or_fill(column.codes, rows), ABSENT).astype(np.int32, copy=False)


def _join_elementwise(*parts: str | pa.Array, separator: str = "") -> pa.Array:
    arguments = (pa.scalar(part, TEXT) if isinstance(part, str) else part for part in (*parts, separator))
    return pc.binary_join_element_wise(*arguments)


def _encode_json_strings(texts: pa.Array) -> pa.Array:
    return pa.array(map(json.encoder.encode_basestring, texts.to_pylist()), TEXT)
