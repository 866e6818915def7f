"""Convert the common notations of a coordinate or a point to decimal degrees."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy import lat_lon_parser
lazy import shapely

from evalrunner.inputs import cells
from evalrunner.inputs.coordinates.crs import transform_to_wgs84
from evalrunner.utils.arrays import Bools, Floats

HEMISPHERE_PATTERNS = {"lat": r"(?:north|south|[ns])", "lon": r"(?:east|west|[ew])"}
_NUMBER = r"\d+(?:[.,]\d+)?"
_MINUTES = rf"(?:{_NUMBER}\s*['′’:]?\s*(?:{_NUMBER}\s*(?:[\"″”]|''|′′)?)?)?"
_ANGLE = rf"[-+]?{_NUMBER}(?:(?:\s*(?:[°º˚:]|deg(?:rees)?)\s*|\s+){_MINUTES})?"
# lat_lon_parser accepts any text with a digit, such as "route 66", so cells must match these patterns first.
ANGLE_PATTERNS = {axis: rf"(?:{side}\s*{_ANGLE}|{_ANGLE}(?:\s*{side})?)" for axis, side in HEMISPHERE_PATTERNS.items()}
NUMBER_PAIR_PATTERN = (
    r"^[(\[]?\s*(?P<first>[-+]?[\d.]+(?:e-?\d+)?)\s*(?:[,;/]\s*|\s+)(?P<second>[-+]?[\d.]+(?:e-?\d+)?)\s*[)\]]?$"
)
ANGLE_PAIR_PATTERN = re.compile(
    rf"(?i)[(\[]?\s*({ANGLE_PATTERNS['lat']})(?:\s*[,;/]\s*|(?<=[a-z°])\s+|\s+(?=[ew]))({ANGLE_PATTERNS['lon']})\s*[)\]]?"
)
GEOMETRY_PATTERN = r"(?i)^(SRID=\d+;)?POINT\b|^0(101|000)0000[0-9a-f]{34,}$"  # WKT, or WKB in hexadecimal
MAX_ANGLE_LENGTH = 200


@dataclass(frozen=True)
class Coordinates:
    """A point for each row. A coordinate that is empty or cannot be parsed is NaN."""

    lat: Floats
    lon: Floats
    is_unparsable: Bools


def parse_axis_columns(lat: pa.Array, lon: pa.Array) -> Coordinates:
    """Parse a column of latitudes and a column of longitudes."""
    (latitudes, is_bad_lat), (longitudes, is_bad_lon) = parse_angles(lat, "lat"), parse_angles(lon, "lon")
    return Coordinates(latitudes, longitudes, is_bad_lat | is_bad_lon)


def parse_angles(column: pa.Array, axis: str) -> tuple[Floats, Bools]:
    """Parse numbers, or degrees, minutes and seconds, on `axis`. Also return a mask of the unparsable cells."""
    values, is_text = cells.parse_numbers(column)
    if is_text.any():
        values = values.copy()
        values[is_text] = _parse_distinct_cells(column.filter(is_text), partial(_parse_angle, axis=axis))
    return values, is_text & np.isnan(values)


def parse_point_column(column: pa.Array, is_lon_first: bool) -> Coordinates:
    """Parse two coordinates per cell, WKT or WKB. Those formats and hemisphere letters override `is_lon_first`."""
    if pa.types.is_binary(column.type) or pa.types.is_large_binary(column.type):
        lat, lon = _parse_geometries(column, is_text=False)
        return Coordinates(lat, lon, np.isnan(lat) & cells.convert_mask(column.is_valid()))
    column = cells.clean_text(column)
    if pc.string_is_ascii(column).false_count:
        column = pc.replace_substring_regex(column, f"[{cells.MINUS_SIGNS}]", "-")
    pairs = pc.extract_regex(column, NUMBER_PAIR_PATTERN)
    first, second = (cells.parse_numbers(pc.struct_field(pairs, name))[0].copy() for name in ("first", "second"))
    lat, lon = (second, first) if is_lon_first else (first, second)
    is_filled = ~cells.convert_mask(pc.is_in(pc.ascii_lower(column), pa.array(cells.NULL_MARKERS, cells.TEXT)))
    if len(remaining := np.flatnonzero(np.isnan(lat) & is_filled)):
        is_geometry = cells.convert_mask(pc.match_substring_regex(column.take(remaining), GEOMETRY_PATTERN))
        geometry_rows, angle_rows = remaining[is_geometry], remaining[~is_geometry]
        if len(geometry_rows):
            lat[geometry_rows], lon[geometry_rows] = _parse_geometries(column.take(geometry_rows), is_text=True)
        points = _parse_distinct_cells(column.take(angle_rows), _parse_angle_pair)
        lat[angle_rows], lon[angle_rows] = points.real, points.imag
    return Coordinates(lat, lon, is_filled & (np.isnan(lat) | np.isnan(lon)))


def _parse_distinct_cells(column: pa.Array, parse: Callable[[str], complex]) -> np.ndarray:
    """Apply `parse` once to each distinct cell, and return a value for every cell. An empty cell gives NaN."""
    encoded = cells.encode_column(column)
    return np.array([*map(parse, encoded.names), np.nan])[encoded.codes]


def _parse_angle(cell: str, axis: str) -> float:
    # Word processors curl quotes either way, and models add Markdown emphasis and a full stop.
    cell = re.sub(f"[{cells.MINUS_SIGNS}]", "-", cell.replace("‘", "’").replace("“", "”").rstrip(".").strip("*_`"))
    if len(cell) > MAX_ANGLE_LENGTH or not re.fullmatch(ANGLE_PATTERNS[axis], cell, re.IGNORECASE):
        return np.nan
    try:
        return lat_lon_parser.parse(re.sub(r"(?i)deg(rees)?", "°", cell).replace(",", "."))
    except ValueError:  # such as 75 minutes
        return np.nan


def _parse_angle_pair(cell: str) -> complex:
    if len(cell) > MAX_ANGLE_LENGTH or not (pair := ANGLE_PAIR_PATTERN.fullmatch(cell)):
        return complex(np.nan, np.nan)
    return complex(_parse_angle(pair[1].strip(), "lat"), _parse_angle(pair[2].strip(), "lon"))


def _parse_geometries(column: pa.Array, is_text: bool) -> tuple[Floats, Floats]:
    """Return the latitudes and longitudes of WKT or WKB points, transformed from the SRID that each declares."""
    is_wkt, srids = np.zeros(len(column), bool), np.zeros(len(column))
    if is_text:
        srids = cells.parse_numbers(pc.struct_field(pc.extract_regex(column, r"(?i)^SRID=(?P<srid>\d+);"), "srid"))[0]
        column = pc.replace_substring_regex(column, r"(?i)^SRID=\d+;", "")
        is_wkt = ~cells.convert_mask(pc.starts_with(column, "0"))
    shapes = column.to_numpy(zero_copy_only=False).copy()
    with np.errstate(over="ignore", invalid="ignore"):
        shapes[is_wkt] = shapely.from_wkt(shapes[is_wkt], on_invalid="ignore")
        shapes[~is_wkt] = shapely.from_wkb(shapes[~is_wkt], on_invalid="ignore")
    shapes[shapely.is_empty(shapes)] = None
    lat, lon, srids = shapely.get_y(shapes), shapely.get_x(shapes), np.fmax(srids, shapely.get_srid(shapes))
    for srid in np.unique(srids[srids > 0]):
        rows = srids == srid
        lat[rows], lon[rows] = transform_to_wgs84(lat[rows], lon[rows], f"EPSG:{srid:.0f}")
    return lat, lon
