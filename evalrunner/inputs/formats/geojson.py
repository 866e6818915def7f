"""Convert GeoJSON point features to flat records, and read a declared coordinate reference system."""

from typing import TypeGuard

from evalrunner.inputs.column_names import LATITUDE_WORDS, LONGITUDE_WORDS
from evalrunner.utils.errors import UserError


def is_feature(record: object) -> TypeGuard[dict]:
    """Return whether `record` is a GeoJSON feature."""
    return (
        isinstance(record, dict)
        and "geometry" in record
        and ("properties" in record or record.get("type") == "Feature")
    )


def convert_feature(feature: dict) -> dict:
    """Return the properties of `feature` with `lat` and `lon`: from its geometry, unless that is null."""
    geometry, properties = feature.get("geometry") or {"type": "Point"}, feature.get("properties") or {}
    if not (isinstance(geometry, dict) and isinstance(properties, dict) and geometry.get("type") == "Point"):
        raise UserError("a GeoJSON feature is not a Point.")
    position = geometry.get("coordinates")
    position = position if isinstance(position, list | tuple) and len(position) > 1 else None
    record = {}
    for name, value in properties.items():
        for axis, spellings in (("lat", LATITUDE_WORDS), ("lon", LONGITUDE_WORDS)):
            if name.lower() in spellings:
                name = f"properties.{axis}" if position else axis
        record[name] = value
    if position:
        record["lon"], record["lat"] = position[:2]
    if feature.get("id") is not None:
        record["feature"] = feature["id"]
    return record


def get_declared_crs(document: object) -> str | None:
    """Return the name in the `crs` member of `document`. RFC 7946 dropped the member, but GDAL and QGIS write it."""
    match document:
        case {"crs": {"properties": {"name": str(name)}}} | {"crs": str(name)}:
            return name
        case {"crs": dict(crs)}:
            raise UserError(f"expected a name such as EPSG:27700 in the crs member, found {crs}.")
    return None
