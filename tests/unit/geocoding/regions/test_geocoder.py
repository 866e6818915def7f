"""The assignment of points to regions: borders, overlaps and the signature."""

from fractions import Fraction
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalrunner.geocoding.regions import Regions
from evalrunner.utils.errors import UserError
from tests.support.region_files import (
    ZONE_LEVELS,
    build_feature,
    build_ring,
    build_unit_square,
    resolve_zones,
    write_geojson,
)

INSIDE, ON_BORDER, OUTSIDE = 1, 0, -1
STAR_DIRECTIONS = [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)]
COLUMN_WIDTH = 20  # in degrees; stars in different columns never touch


def locate_in_ring(ring, x, y):
    """Return the position of `(x, y)` relative to `ring`, by ray casting in exact arithmetic."""
    crossing_count = 0
    for (x1, y1), (x2, y2) in pairwise(ring):
        is_collinear = (x2 - x1) * (y - y1) == (y2 - y1) * (x - x1)
        if is_collinear and min(x1, x2) <= x <= max(x1, x2) and min(y1, y2) <= y <= max(y1, y2):
            return ON_BORDER
        if (y1 > y) != (y2 > y):
            crossing_count += x < x1 + Fraction((y - y1) * (x2 - x1), y2 - y1)
    return INSIDE if crossing_count % 2 else OUTSIDE


def locate_in_polygon(polygon, point):
    shell, *holes = polygon
    return min([locate_in_ring(shell, *point), *(-locate_in_ring(hole, *point) for hole in holes)])


@st.composite
def draw_star(draw, column):
    """Draw a star-shaped polygon with integer vertices, in either orientation and with an optional hole."""
    x, y = COLUMN_WIDTH * column + draw(st.integers(-3, 3)), draw(st.integers(-3, 3))
    radii_by_ring = [[draw(st.integers(3, 6)) for _ in STAR_DIRECTIONS]]
    if draw(st.booleans()):
        radii_by_ring.append([1] * len(STAR_DIRECTIONS))
    rings = [
        [[x + radius * dx, y + radius * dy] for radius, (dx, dy) in zip(radii, STAR_DIRECTIONS, strict=True)]
        for radii in radii_by_ring
    ]
    return [[*ring, ring[0]][:: draw(st.sampled_from([1, -1]))] for ring in rings]


@st.composite
def draw_region(draw):
    """Draw a region's code, and a star in each of some columns."""
    columns = draw(st.sets(st.integers(-1, 1), min_size=1))
    return draw(st.sampled_from("ABC")), [draw(draw_star(column)) for column in sorted(columns)]


@pytest.fixture
def enclave_file():
    outer, enclave = build_ring(0, 0, 9, 9), build_ring(1, 1, 2, 2)
    return write_geojson(build_feature(outer, code="Around"), build_feature(enclave, code="Enclave"))


@pytest.fixture
def reordered_files():
    """Two files with the same adjacent regions, in opposite orders."""
    west, east = build_unit_square(0, code="B"), build_unit_square(1, code="A")
    return write_geojson(west, east, file_name="first.json"), write_geojson(east, west, file_name="second.json")


@given(st.lists(draw_region(), min_size=1, max_size=4), st.randoms())
def test_resolve_matches_ray_casting(regions, rng):
    features = [build_feature(*polygons, geometry_type="MultiPolygon", code=code) for code, polygons in regions]
    file_name = write_geojson(*features)
    points = [
        (COLUMN_WIDTH * column + rng.randint(-9, 9), rng.randint(-9, 9)) for column in (-1, 0, 1) for _ in range(40)
    ]
    expected, overlap_count = {}, 0
    for point in points:
        positions = [(code, locate_in_polygon(polygon, point)) for code, polygons in regions for polygon in polygons]
        if len({code for code, position in positions if position == INSIDE}) > 1:
            overlap_count += 1
        else:
            expected[point] = min((code for code, position in positions if position != OUTSIDE), default=None)

    assert resolve_zones(file_name, expected) == list(expected.values())
    if overlap_count:
        with pytest.raises(UserError, match=rf"overlap.*more than one: {overlap_count}\."):
            resolve_zones(file_name, points)


def test_shared_border_goes_to_first_value_in_any_file_order(reordered_files):
    for file_name in reordered_files:
        assert resolve_zones(file_name, [(1, 0.5), (0, 0), (3, 0)]) == ["A", "B", None]


def test_signature_is_independent_of_file_order(reordered_files):
    first_file, second_file = reordered_files
    assert Regions(first_file, ZONE_LEVELS).signature == Regions(second_file, ZONE_LEVELS).signature


def test_overlap_without_points_is_accepted(enclave_file):
    assert resolve_zones(enclave_file, [(5, 5)]) == ["Around"]


def test_point_in_overlap_raises(enclave_file):
    with pytest.raises(UserError, match=r"level zone, such as 'Around' and 'Enclave'.*overlaps=smallest"):
        resolve_zones(enclave_file, [(5, 5), (1.5, 1.5)])


def test_overlaps_smallest_selects_smallest_feature(enclave_file):
    assert resolve_zones(enclave_file, [(5, 5), (1.5, 1.5)], overlaps="smallest") == ["Around", "Enclave"]


def test_signature_depends_on_overlaps(enclave_file):
    assert Regions(enclave_file, ZONE_LEVELS).signature != Regions(enclave_file, ZONE_LEVELS, "smallest").signature


def test_all_points_outside_regions_logs_warning(caplog):
    assert resolve_zones(write_geojson(build_unit_square(0, code="A")), [(5, 5)]) == [None]
    assert "No point lies in any region" in caplog.text


def test_empty_input_logs_no_warning(caplog):
    assert resolve_zones(write_geojson(build_unit_square(0, code="A")), []) == []
    assert not caplog.text
