"""Parse the columns of a table that contain points, with their hemispheres and coordinate reference system."""

import re
from collections.abc import Mapping

import numpy as np

from evalrunner.inputs import cells
from evalrunner.inputs.alignment.items import Alignment
from evalrunner.inputs.column_names import GOLD_WORDS, LATITUDE_WORDS, LONGITUDE_WORDS, PREDICTION_WORDS, Words
from evalrunner.inputs.coordinates.crs import transform_to_wgs84
from evalrunner.inputs.coordinates.notations import Coordinates, parse_axis_columns, parse_point_column
from evalrunner.inputs.table import InputTable

POINT_ROLES = ("lat", "lon", "point")
AXIS_WORDS = {"lat": LATITUDE_WORDS, "lon": LONGITUDE_WORDS}
NEGATIVE_HEMISPHERES = {"lat": ("s", "south"), "lon": ("w", "west")}
POSITIVE_HEMISPHERES = {"lat": ("n", "north"), "lon": ("e", "east")}
HEMISPHERE_ROLES = {"lat": "lat_hemisphere", "lon": "lon_hemisphere"}


def get_point_columns(table: InputTable) -> dict[str, int]:
    """Return the assigned columns of the point, by role: `point`, or `lat` and `lon`, or none."""
    roles = ("point",) if "point" in table.roles else ("lat", "lon")
    return {role: table.roles[role] for role in roles if role in table.roles}


def parse_points(rows: Alignment, columns: Mapping[str, int]) -> Coordinates:
    """Parse the point of each of `rows` from `columns`. A longitude up to ±360 is wrapped to ±180."""
    table = rows.table
    if "point" in columns:
        parsed = parse_point_column(rows.get_column(columns["point"]), is_lon_first(table.get_words(columns["point"])))
    else:
        parsed = parse_axis_columns(rows.get_column(columns["lat"]), rows.get_column(columns["lon"]))
    axes = {"lat": parsed.lat, "lon": parsed.lon}
    for axis, column in find_hemisphere_columns(table, columns).items():
        hemispheres = cells.rename_values(cells.encode_column(rows.get_column(column)), str.lower)
        is_negative = cells.match_values(hemispheres, NEGATIVE_HEMISPHERES[axis].__contains__)
        axes[axis] = np.where(is_negative, -np.abs(axes[axis]), axes[axis])
    lat, lon = axes["lat"], axes["lon"]
    if crs := table.raw.crs.get(table.get_name(next(iter(columns.values())))):
        lat, lon = transform_to_wgs84(lat, lon, crs)
    if (is_wrapped := np.abs(lon) > 180).any():
        lon = np.where(is_wrapped & (np.abs(lon) <= 360), lon - np.copysign(360, lon), lon)
    return Coordinates(lat, lon, parsed.is_unparsable)


def find_hemisphere_columns(table: InputTable, columns: Mapping[str, int]) -> dict[str, int]:
    """Return, by axis, the nearest column of N and S, or E and W, that is named so or follows that axis's column."""
    found = {}
    for axis in sorted(AXIS_WORDS.keys() & columns.keys()):
        role, axis_column = HEMISPHERE_ROLES[axis], columns[axis]
        if role in table.roles:
            found[axis] = table.roles[role]
            continue
        values = NEGATIVE_HEMISPHERES[axis] + POSITIVE_HEMISPHERES[axis]
        distances = {}
        for column in table.get_unassigned_columns() if table.is_enabled(role) else ():
            words = set(table.get_words(column))
            is_named = words & {"hemisphere", "hemi", "ns", "ew", *AXIS_WORDS[axis]} or words == set(values[::2])
            # `true_ns` does not belong to `pred_lat`.
            has_same_marker = (words ^ set(table.get_words(axis_column))).isdisjoint(GOLD_WORDS | PREDICTION_WORDS)
            if column in columns.values() or not has_same_marker or not (is_named or column == axis_column + 1):
                continue
            if table.get_profile(column).compute_proportion(re.compile("|".join(values), re.I).fullmatch) > 0.5:
                distances[column] = abs(column - axis_column - 0.5)  # the next column beats the previous one
        if distances:
            found[axis] = min(distances, key=distances.__getitem__)
    return found


def is_lon_first(words: Words) -> bool:
    """Return whether the name `words` says that the longitude comes first, as `lon_lat` and `xy` do."""
    return "xy" in words or any(order in "".join(words) for order in ("lonlat", "lnglat", "longlat", "longitudelat"))
