"""Validates polygons, and finds those that cover each of many points."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray

from evalrunner.geometry.sphere import to_unit_vectors
from evalrunner.inputs.coordinates.crs import import_extra
from evalrunner.utils.arrays import Bools, Floats, Ints
from evalrunner.utils.console import logger
from evalrunner.utils.errors import UserError

type Shapes = NDArray[np.object_]

TOLERANCE_DEGREES = 1e-6  # the rounding error with which real files overshoot a pole or miss the antimeridian
MAX_ROUND_TRIP_ERROR = 1e-4  # in earth radii, about 600 m: more than a datum shift and its inverse can move a point


@dataclass(frozen=True)
class Hits:
    """The pairs of a point and a feature that covers it, as parallel arrays."""

    point_indices: Ints
    feature_indices: Ints
    is_interior: Bools  # not on the border. Always False for a point with a single hit, which cannot be in an overlap


class PolygonIndex:
    """The polygons of some features, in their file's coordinate system.

    Args:
        shapes: Each feature's geometry. Invalid ones are repaired, with a warning.
        names: Each feature's name, for messages.
        crs: The coordinate system of `shapes`, or None for longitude and latitude in WGS 84.

    Raises:
        UserError: If `crs` is unknown, or if a coordinate is not finite, is out of range or is ambiguous.
    """

    def __init__(self, shapes: Shapes, names: Sequence[str], crs: str | None) -> None:
        self._transformer, self._is_geographic = None, True
        if crs is not None:
            pyproj = import_extra("pyproj", "a coordinate system other than WGS 84")
            try:
                self._transformer = pyproj.Transformer.from_crs("EPSG:4326", crs, always_xy=True)
            except pyproj.exceptions.ProjError:
                raise UserError(f"{crs[:80]} is not a known coordinate system of the earth.") from None
            self._is_geographic = pyproj.CRS(crs).is_geographic
        if not np.isfinite(shapely.get_coordinates(shapes)).all():
            raise UserError("some coordinates are not finite numbers.")
        if self._is_geographic:
            _check_geographic_coordinates(shapes, names)
        self.shapes = _repair_shapes(shapes, names)
        self._polygons, self._polygon_features = extract_polygons(self.shapes)

    def find_hits(self, lat: Floats, lon: Floats) -> Hits:
        """Return the features that cover each point `(lat, lon)`, in WGS 84. A feature covers its border."""
        x, y, point_indices = self._project_points(lat, lon)
        hit_indices, polygon_indices = _find_covering_polygons(self._polygons, x, y)
        x, y, point_indices = x[hit_indices], y[hit_indices], point_indices[hit_indices]
        if self._transformer and not self._is_geographic:
            # A projection can map a point on the far side of the earth into its area of use. Its inverse exposes that.
            inverse_lon, inverse_lat = self._transformer.transform(x, y, direction="INVERSE")
            is_valid = _is_same_point(inverse_lat, inverse_lon, lat[point_indices], lon[point_indices])
            x, y = x[is_valid], y[is_valid]
            point_indices, polygon_indices = point_indices[is_valid], polygon_indices[is_valid]

        is_shared = np.bincount(point_indices)[point_indices] > 1
        is_interior = np.zeros_like(is_shared)
        shared_polygons = self._polygons[polygon_indices[is_shared]]
        is_interior[is_shared] = shapely.contains_xy(shared_polygons, x[is_shared], y[is_shared])
        return Hits(point_indices, self._polygon_features[polygon_indices], is_interior)

    def _project_points(self, lat: Floats, lon: Floats) -> tuple[Floats, Floats, Ints]:
        """Return `(x, y, point_indices)` in the polygons' coordinate system, in which their edges are straight.

        In a geographic system, a point occurs once for each equivalent longitude within the polygons' bounds, such as
        190 for -170.
        """
        x, y = map(np.asarray, self._transformer.transform(lon, lat) if self._transformer else (lon, lat))
        if not self._is_geographic:
            return x, y, np.arange(len(x))
        west, _, east, _ = shapely.total_bounds(self.shapes)
        wrapped_x = x + np.array([[-360], [0], [360]])
        is_in_bounds = (west <= wrapped_x) & (wrapped_x <= east)
        point_indices = np.nonzero(is_in_bounds)[1]
        return wrapped_x[is_in_bounds], y[point_indices], point_indices


def extract_polygons(shapes: Shapes) -> tuple[Shapes, Ints]:
    """Return the non-empty single polygons in `shapes`, and the index of each one's shape. Other parts are omitted."""
    parts, shape_indices = shapes, np.arange(len(shapes))
    while (shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():  # collections can be nested
        parts, parent_indices = shapely.get_parts(parts, return_index=True)
        shape_indices = shape_indices[parent_indices]
    is_polygon = (shapely.get_type_id(parts) == shapely.GeometryType.POLYGON) & ~shapely.is_empty(parts)
    return parts[is_polygon], shape_indices[is_polygon]


def _find_covering_polygons(polygons: Shapes, x: Floats, y: Floats) -> tuple[Ints, Ints]:
    """Return the point index and the polygon index of each pair in which the polygon covers the point.

    The candidates come from a binary search on `x`, because an STRtree would need a geometry object for each point.
    """
    order = np.argsort(x)
    x, y = x[order], y[order]
    west, south, east, north = shapely.bounds(polygons).T
    starts, ends = np.searchsorted(x, west), np.searchsorted(x, east, side="right")
    points_by_polygon = []
    for polygon, start, end, min_y, max_y in zip(polygons, starts, ends, south, north, strict=True):
        points = start + np.flatnonzero((min_y <= y[start:end]) & (y[start:end] <= max_y))
        if len(points):
            shapely.prepare(polygon)
            points = points[shapely.intersects_xy(polygon, x[points], y[points])]
        points_by_polygon.append(points)
    polygon_indices = np.repeat(np.arange(len(polygons)), list(map(len, points_by_polygon)))
    return order[np.concatenate(points_by_polygon)], polygon_indices


@np.errstate(invalid="ignore")  # a failed transformation returns infinity
def _is_same_point(lat: Floats, lon: Floats, other_lat: Floats, other_lon: Floats) -> Bools:
    offsets = to_unit_vectors(np.asarray(lat), np.asarray(lon)) - to_unit_vectors(other_lat, other_lon)
    return np.linalg.norm(offsets, axis=1) < MAX_ROUND_TRIP_ERROR


def _check_geographic_coordinates(shapes: Shapes, names: Sequence[str]) -> None:
    """Raise `UserError` if a vertex is not a longitude and a latitude, or if the direction of an edge is ambiguous."""
    polygons, polygon_features = extract_polygons(shapes)
    rings, ring_polygons = shapely.get_rings(polygons, return_index=True)
    vertices, vertex_rings = shapely.get_coordinates(rings, return_index=True)
    lon, lat = vertices.T

    def get_feature_name(vertex: np.intp) -> str:
        return names[polygon_features[ring_polygons[vertex_rings[vertex]]]]

    is_out_of_range = (np.abs(lon) > 360 + TOLERANCE_DEGREES) | (np.abs(lat) > 90 + TOLERANCE_DEGREES)
    if is_out_of_range.any():
        vertex = is_out_of_range.argmax()
        raise UserError(
            f"{get_feature_name(vertex)} has a vertex at ({lon[vertex]:g}, {lat[vertex]:g}). Expected a longitude and "
            "then a latitude. Swap them, or declare the file's projection: in a .prj file, or as GeoJSON's crs."
        )

    edge_widths = np.abs(np.diff(lon))
    is_edge = np.diff(vertex_rings) == 0
    is_full_circle = edge_widths > 360 - TOLERANCE_DEGREES
    is_along_pole = np.minimum(np.abs(lat[1:]), np.abs(lat[:-1])) > 90 - TOLERANCE_DEGREES
    is_ambiguous = is_edge & (edge_widths > 180) & ~is_full_circle & ~is_along_pole
    if is_ambiguous.any():
        vertex = is_ambiguous.argmax()
        raise UserError(
            f"{get_feature_name(vertex)} has an edge from longitude {lon[vertex]:g} to {lon[vertex + 1]:g}, which "
            "could run east or west. If it crosses the antimeridian, split the polygon there, or write 190 for -170. "
            "Otherwise, add a vertex at its midpoint."
        )


def _repair_shapes(shapes: Shapes, names: Sequence[str]) -> Shapes:
    invalid_indices = np.flatnonzero(~shapely.is_valid(shapes))
    if not len(invalid_indices):
        return shapes
    example_index = int(invalid_indices[0])
    logger.warning(
        f"{len(invalid_indices):,} of the regions' shapes are invalid, such as {names[example_index]}: "
        f"{shapely.is_valid_reason(shapes[example_index])}. Each is replaced by the area that it encloses, "
        "excluding its holes."
    )
    shapes = shapes.copy()
    shapes[invalid_indices] = shapely.make_valid(shapes[invalid_indices], method="structure", keep_collapsed=False)
    if shapely.is_empty(shapes).all():
        raise UserError("the polygons enclose no area.")
    return shapes
