"""List the columns that could contain a table's points."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa

from evalrunner.inputs import cells, column_names
from evalrunner.inputs.column_names import (
    GOLD_WORDS,
    PREDICTION_WORDS,
    NameKind,
    Words,
    classify_name,
    is_qualified_name,
    split_words,
)
from evalrunner.inputs.coordinates import notations
from evalrunner.inputs.coordinates.parsing import AXIS_WORDS, is_lon_first
from evalrunner.inputs.inference.candidate import Candidate, Evidence
from evalrunner.inputs.table import InputTable
from evalrunner.utils.arrays import Floats

POINT_NAMES = ("point", "location", "coordinates", "coords", "geometry", "geom", "wkt", "latlon", "latlng", "lonlat")
MAP_AXES = {"lat": "y", "lon": "x"}  # as GIS programs name them
MAP_WORDS = {"x", "y", "point", "coord", "coords", "coordinate", "coordinates", "geometry", "geo", "location"}
POINT_WORDS = {*POINT_NAMES, *AXIS_WORDS["lat"], *AXIS_WORDS["lon"], "lnglat", "xy"}
MIN_POINT_PROPORTION = 0.1  # of a column's filled cells. A model can refuse most items
match_axis = {axis: column_names.match_word(words) for axis, words in AXIS_WORDS.items()}


def list_named_pairs(table: InputTable) -> list[Candidate]:
    """Pair each latitude with the longitude whose name is otherwise the same, as `a_lat` with `a_lon`."""
    columns_by_prefix: dict[tuple[Words, bool], dict[str, list[int]]] = defaultdict(lambda: {"lat": [], "lon": []})
    for column in table.get_unassigned_columns():
        words = table.get_words(column)
        axes = [axis for axis, matcher in match_axis.items() if matcher(words)]
        if is_map_axis := not axes and set(words) <= MAP_WORDS | GOLD_WORDS | PREDICTION_WORDS:
            axes = [axis for axis, letter in MAP_AXES.items() if letter in words]
        if len(axes) == 1:
            axis_words = {MAP_AXES[axes[0]]} if is_map_axis else AXIS_WORDS[axes[0]]
            prefix = tuple(word for word in words if word not in axis_words)
            columns_by_prefix[prefix, is_map_axis][axes[0]].append(column)
    candidates = []
    unpaired: dict[str, list[int]] = {"lat": [], "lon": []}
    for (prefix, is_map_axis), columns in columns_by_prefix.items():
        if len(columns["lat"]) == len(columns["lon"]):
            for lat, lon in zip(columns["lat"], columns["lon"], strict=True):
                words = (*prefix, "lat") if is_map_axis else table.get_words(lat)
                kind = classify_point_name(words) if prefix or is_map_axis else NameKind.NEUTRAL
                candidates.append(Candidate({"lat": lat, "lon": lon}, kind))
        elif not is_map_axis:
            unpaired = {axis: unpaired[axis] + columns[axis] for axis in unpaired}
    return candidates + list(_combine_unpaired(table, unpaired))


def list_unnamed_points(table: InputTable, columns: Sequence[int]) -> Iterator[Candidate]:
    """Yield the `columns` that have a point in each cell, and pairs whose names do not say what they are."""
    numeric: dict[int, Floats] = {}
    for column in columns:
        words, cell_type = table.get_words(column), table.raw.get_column(column).type
        if (kind := classify_point_name(words)) <= NameKind.METADATA and kind is not NameKind.GOLD:
            continue
        if pa.types.is_binary(cell_type) or pa.types.is_large_binary(cell_type):
            if not np.isnan(notations.parse_point_column(table.raw.get_column(column), False).lat).all():
                yield Candidate({"point": column}, kind)
            continue
        profile = table.get_profile(column)
        values = pa.array(profile.values, cells.TEXT)
        angles = np.fmax(*(notations.parse_angles(values, axis)[0] for axis in AXIS_WORDS))
        if profile.weights[~np.isnan(angles)].sum() > MIN_POINT_PROPORTION:
            numeric[column] = angles[~np.isnan(angles)]
        elif profile.weights[~np.isnan(notations.parse_point_column(values, False).lat)].sum() > MIN_POINT_PROPORTION:
            yield Candidate({"point": column}, kind)
    yield from _pair_numeric_columns(table, numeric)


def classify_point_name(words: Words) -> NameKind:
    """Return the kind of a coordinate's or a point's name."""
    kind = classify_name(words, [split_words(name) for name in (*POINT_WORDS, "answer", "output")])
    is_qualified = is_qualified_name(words, [tuple(POINT_WORDS | MAP_WORDS), ("gps", "position")])
    return NameKind.UNKNOWN if kind is NameKind.PREDICTION and is_qualified else kind


def _combine_unpaired(table: InputTable, unpaired: dict[str, list[int]]) -> Iterator[Candidate]:
    """Pair differently named axes. An axis with no counterpart is half of a prediction, which cannot be read."""
    for axis, other in (("lat", "lon"), ("lon", "lat")):
        for column in unpaired[axis] if not unpaired[other] else ():
            error = str(table.build_missing_column_error(other))
            yield Candidate({axis: column}, classify_point_name(table.get_words(column)), Evidence.INVALID, error=error)
    for lat in unpaired["lat"]:
        for lon in unpaired["lon"]:
            lat_kind, lon_kind = (classify_point_name(table.get_words(column)) for column in (lat, lon))
            columns = {"lat": lat, "lon": lon}
            error = (
                f"cannot tell whether {table.format_columns([lon])} goes with {table.format_columns([lat])}. "
                f"If it does, set {table.format_override(columns)}."
            )
            # `predicted_lat` with `lon` can be halves of two points.
            is_consistent = lat_kind is lon_kind or {lat_kind, lon_kind} == {NameKind.NEUTRAL, NameKind.UNKNOWN}
            evidence = Evidence.VALID if is_consistent else Evidence.INVALID
            yield Candidate(columns, max(lat_kind, lon_kind), evidence, error="" if is_consistent else error)


def _pair_numeric_columns(table: InputTable, numeric: dict[int, Floats]) -> Iterator[Candidate]:
    """Pair adjacent columns of `numeric` that are neither probabilities nor counts."""
    is_positional = not table.raw.has_header or (table.is_positional and table.schema.is_run)
    if len(numeric) > 2 or not is_positional:
        numeric = {column: values for column, values in numeric.items() if ((values < 0) | (values > 1)).any()}
    if len(numeric) > 2 or not is_positional:
        fractional = {column: values for column, values in numeric.items() if (values[np.isfinite(values)] % 1).any()}
        numeric = fractional if len(fractional) > 1 or not is_positional else numeric
    pairs = list(pairwise(numeric))
    for first, second in pairs if len(numeric) % 2 else pairs[::2]:
        is_list = table.get_name(first).removesuffix(".0") == table.get_name(second).removesuffix(".1")
        if not (is_list or second == first + 1):
            continue
        starts_with_lon = False if is_positional else _infer_axis_order(table, first, numeric[first], numeric[second])
        columns = {"lat": second, "lon": first} if starts_with_lon else {"lat": first, "lon": second}
        kind = classify_point_name(table.get_words(first))
        if starts_with_lon is not None:
            # Only their range suggests that the numbers of a list with an unknown name are coordinates.
            is_named = is_positional or kind is not NameKind.UNKNOWN or set(table.get_words(first)) & POINT_WORDS
            yield Candidate(columns, kind, Evidence.VALID if is_named else Evidence.POSSIBLE)
        else:
            error = str(table.build_missing_column_error("lat", "lon"))
            yield Candidate(columns, kind, Evidence.INVALID, error=error)


def _infer_axis_order(table: InputTable, column: int, first: Floats, second: Floats) -> bool | None:
    """Return whether the two-element list that starts at `column` has the longitude first, or None if unknown."""
    name = table.get_name(column)
    if not name.endswith(".0"):
        return None
    parent, _, field = name.removesuffix(".0").rpartition(".")
    if field == "coordinates" and f"{parent}.type".lstrip(".") in table.raw.column_names:
        return parent != "geo"  # GeoJSON, except that a tweet's `geo` has the latitude first
    words = split_words(name)
    if set(words) & {*AXIS_WORDS["lat"], *AXIS_WORDS["lon"], "latlon", "latlng", "lonlat", "lnglat", "xy"}:
        return is_lon_first(words)
    first_exceeds_90, second_exceeds_90 = (bool(np.mean(np.abs(values) > 90) > 0.1) for values in (first, second))
    return first_exceeds_90 if first_exceeds_90 != second_exceeds_90 else None
