"""The geometry of regions: repairs, the antimeridian, projections and invalid coordinates."""

import pytest

from evalrunner.geocoding.regions import Regions
from evalrunner.utils.errors import UserError
from tests.support.region_files import (
    ZONE_LEVELS,
    build_feature,
    build_ring,
    build_unit_square,
    resolve_zones,
    write_gdal_file,
    write_geojson,
)


def write_rectangle(bounds, crs=None):
    return write_geojson(build_feature(build_ring(*bounds), code="A"), crs=crs)


def test_invalid_polygons_are_repaired_with_warning(caplog):
    bow_tie = build_feature([[0, 0], [4, 4], [4, 0], [0, 4], [0, 0]], code="bow")
    parts = [build_ring(10, 0, 13, 4)], [build_ring(11, 0, 14, 4)]
    file_name = write_geojson(bow_tie, build_feature(*parts, geometry_type="MultiPolygon", code="parts"))
    assert resolve_zones(file_name, [(0.5, 2), (3.5, 2), (2, 3.5), (12, 2)]) == ["bow", "bow", None, "parts"]
    assert "2 of the regions' shapes are invalid, such as 'bow': Self-intersection" in caplog.text


@pytest.mark.parametrize(
    "lon_ranges", [[(170, 190)], [(-190, -170)], [(170, 180), (-180, -170)]], ids=["east", "west", "split"]
)
def test_polygon_across_antimeridian_covers_both_sides(lon_ranges):
    polygons = [[build_ring(west, 0, east, 9)] for west, east in lon_ranges]
    file_name = write_geojson(build_feature(*polygons, geometry_type="MultiPolygon", code="A"))
    points = [(lon, 5) for lon in (175, 180, -180, -175, 0, -165)]
    assert resolve_zones(file_name, points) == ["A"] * 4 + [None] * 2


def test_polygon_spanning_all_longitudes_is_accepted():
    assert resolve_zones(write_rectangle((-180, -90, 180, -60)), [(0, -90), (180, -70), (0, 0)]) == ["A", "A", None]


@pytest.mark.parametrize("file_format", ["shapefile", "geojson"])
def test_projected_polygon_covers_wgs84_point(file_format):
    trafalgar_square = (529_800, 180_200, 530_300, 180_700)  # TQ 300 804 on the Ordnance Survey's grid
    if file_format == "shapefile":
        file_name = write_gdal_file("grid.shp", [trafalgar_square], crs="EPSG:27700", code=["A"])
    else:
        file_name = write_rectangle(trafalgar_square, "urn:ogc:def:crs:EPSG::27700")
    points = [(-0.1281, 51.508), (-0.14, 51.508), (179.8719, -51.508), (90, 0)]
    assert resolve_zones(file_name, points) == ["A", None, None, None]


def test_polar_projection_covers_pole():
    file_name = write_rectangle((-1e6, -1e6, 1e6, 1e6), "EPSG:3031")
    assert resolve_zones(file_name, [(0, -90), (180, -85), (0, -70), (0, 90)]) == ["A", "A", None, None]


def test_projection_excludes_far_side_of_earth():
    """The Swiss grid maps the sea east of New Zealand into Switzerland."""
    file_name = write_rectangle((2_480_000, 1_070_000, 2_840_000, 1_300_000), "EPSG:2056")
    assert resolve_zones(file_name, [(7.44, 46.95), (-171.15, -47.22)]) == ["A", None]


@pytest.mark.parametrize(
    ("bounds", "message"),
    [
        ((5e5, 2e5, 6e5, 3e5), "'B' has a vertex at .* declare the file's projection"),
        ((30, -120, 40, -110), "Swap them"),
        ((0, 0, float("nan"), 1), "not finite numbers"),
        ((170, 0, -170, 9), "'B' has an edge from longitude 170 to -170"),
    ],
)
def test_invalid_coordinates_raise(bounds, message):
    file_name = write_geojson(build_unit_square(0, code="A"), build_feature(build_ring(*bounds), code="B"))
    with pytest.raises(UserError, match=f"geocoder.file regions.geojson: .*{message}"):
        Regions(file_name, ZONE_LEVELS)


def test_unknown_crs_raises():
    with pytest.raises(UserError, match=r"geocoder\.file regions\.geojson: EPSG:1 is not a known coordinate system"):
        Regions(write_rectangle((0, 0, 1, 1), "EPSG:1"), ZONE_LEVELS)
