"""The file formats of regions."""

import gzip
import json
import sys
import zipfile
from pathlib import Path

import pytest

from evalrunner.geocoding.regions import Regions
from evalrunner.utils.errors import UserError
from tests.support.region_files import (
    ZONE_LEVELS,
    build_feature,
    build_unit_square,
    resolve_zones,
    write_gdal_file,
    write_geojson,
)

SQUARE = build_unit_square(0, code="A")
BOUNDS, NAMES = [(0, 0, 1, 1), (1, 0, 2, 1)], ["Zürich", "東京"]
POINTS = [(0.5, 0.5), (1.5, 0.5), (3, 3)]
INSTALL_HINT_PATTERN = r"pip install 'evalrunner\[regions]'"


def hide_optional_dependencies(monkeypatch):
    for module_name in ("pyogrio", "pyproj"):
        monkeypatch.setitem(sys.modules, module_name, None)


def test_geojson_accepts_compressed_single_feature_with_geometry_collection():
    open_3d_square = {"type": "Polygon", "coordinates": [[[0, 0, 9], [1, 0, 9], [1, 1, 9], [0, 1, 9]]]}
    geometry = {"type": "GeometryCollection", "geometries": [{"type": "Point", "coordinates": [5, 5]}, open_3d_square]}
    feature = {"type": "Feature", "id": "Å", "properties": None, "geometry": geometry}
    Path("feature.json.gz").write_bytes(gzip.compress(json.dumps(feature, ensure_ascii=False).encode("utf-8-sig")))
    assert resolve_zones("feature.json.gz", [(0.5, 0.5), (5, 5)], levels={"zone": "id"}) == ["Å", None]


@pytest.mark.parametrize("file_name", ["regions.shp", "regions.gpkg"])
def test_gdal_format_is_read(file_name):
    assert resolve_zones(write_gdal_file(file_name, BOUNDS, code=NAMES), POINTS) == [*NAMES, None]


def test_zipped_shapefile_is_read():
    write_gdal_file("regions.shp", BOUNDS, code=NAMES)
    with zipfile.ZipFile("regions.zip", "w") as archive:
        for suffix in ("shp", "shx", "dbf", "prj", "cpg"):
            archive.write(f"regions.{suffix}")
    assert resolve_zones("regions.zip", POINTS) == [*NAMES, None]


def test_shapefile_signature_depends_on_attribute_table():
    original = Regions(write_gdal_file("regions.shp", BOUNDS, code=NAMES), ZONE_LEVELS).signature
    assert Regions(write_gdal_file("regions.shp", BOUNDS, code=NAMES[::-1]), ZONE_LEVELS).signature != original


def test_wgs84_geojson_needs_no_extra(monkeypatch):
    hide_optional_dependencies(monkeypatch)
    assert resolve_zones(write_geojson(SQUARE, crs="urn:ogc:def:crs:OGC:1.3:CRS84"), [(0.5, 0.5)]) == ["A"]


def test_projected_geojson_without_extra_raises(monkeypatch):
    hide_optional_dependencies(monkeypatch)
    with pytest.raises(UserError, match=INSTALL_HINT_PATTERN):
        Regions(write_geojson(SQUARE, crs="EPSG:3857"), ZONE_LEVELS)


def test_shapefile_without_extra_raises(monkeypatch):
    file_name = write_gdal_file("regions.shp", BOUNDS, code=NAMES)
    hide_optional_dependencies(monkeypatch)
    with pytest.raises(UserError, match=INSTALL_HINT_PATTERN):
        Regions(file_name, ZONE_LEVELS)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps([SQUARE, build_feature([[0, 0]], code="B")]), "feature 2 is not valid"),
        (json.dumps({"type": "Topology"}), "TopoJSON"),
        (json.dumps(SQUARE["geometry"]), "expected a GeoJSON FeatureCollection"),
        ("id,lat,lon", "not valid JSON.*supported formats"),
        ("SQLite format 3", "cannot read the file"),
    ],
    ids=["invalid feature", "TopoJSON", "bare geometry", "CSV", "truncated GeoPackage"],
)
def test_unreadable_file_raises(content, message):
    Path("invalid").write_text(content)
    with pytest.raises(UserError, match=f"geocoder.file invalid: .*{message}"):
        Regions("invalid", ZONE_LEVELS)
