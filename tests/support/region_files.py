"""Writes polygon files for `geocoder=regions`. Coordinates are `(x, y)`, as in those files."""

import json
from pathlib import Path

import numpy as np
import shapely
lazy import pyogrio.raw

from evalrunner.geocoding.regions import Regions
from tests.support.geocoding import get_place_names, resolve_points

ZONE_LEVELS = {"zone": "code"}


def build_ring(west, south, east, north):
    return [[west, south], [east, south], [east, north], [west, north], [west, south]]


def build_feature(*coordinates, geometry_type="Polygon", **properties):
    geometry = {"type": geometry_type, "coordinates": list(coordinates)}
    return {"type": "Feature", "properties": properties, "geometry": geometry}


def build_unit_square(west, **properties):
    """Return a feature that spans one degree north of the equator and one degree east of `west`."""
    return build_feature(build_ring(west, 0, west + 1, 1), **properties)


def write_geojson(*features, file_name="regions.geojson", crs=None):
    document = {"type": "FeatureCollection", "features": features}
    if crs:
        document["crs"] = {"type": "name", "properties": {"name": crs}}
    Path(file_name).write_text(json.dumps(document))
    return file_name


def write_gdal_file(file_name, bounds, layer=None, crs="EPSG:4326", **columns):
    """Write one rectangle for each of `bounds`, in the format that the suffix of `file_name` selects."""
    shapes = shapely.to_wkb([shapely.box(*corners) for corners in bounds])
    arrays = [np.array(column, dtype=object if isinstance(column[0], str) else None) for column in columns.values()]
    pyogrio.raw.write(file_name, shapes, arrays, list(columns), layer=layer, geometry_type="Polygon", crs=crs)
    return file_name


def resolve_zones(file_name, points, levels=ZONE_LEVELS, **options):
    """Return the name of the zone of each of `points`, which are `(lon, lat)`."""
    places = resolve_points(Regions(file_name, levels, **options), [(lat, lon) for lon, lat in points])
    return get_place_names(places, "zone")
