"""Times geocoder=regions on a million simulated points in 3,000 simulated polygons.

python -m benchmarks.regions
python -m benchmarks.regions FILE PROPERTY    # on polygons of your own, in longitude and latitude
"""

import json
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import shapely

from evalrunner.geocoding.regions import Regions
from evalrunner.geocoding.regions.reader import read_layers
from evalrunner.utils.arrays import Floats

POINT_COUNT = 1_000_000
POLYGON_COUNT = 3000
EDGE_DEGREES = 0.005  # about 500 m, which gives a polygon some 500 corners


def simulate_counties(rng: np.random.Generator) -> list[shapely.Geometry]:
    """Return a tessellation of the size of the US, with curved borders. A tenth have a lake, and a tenth an island."""
    land = shapely.box(-125, 25, -67, 49)
    seeds = shapely.multipoints(
        np.column_stack([-125 + 58 * rng.beta(2, 1.5, POLYGON_COUNT), rng.uniform(25, 49, POLYGON_COUNT)])
    )
    cells = shapely.intersection(shapely.get_parts(shapely.voronoi_polygons(seeds, extend_to=land)), land)

    def distort(vertices: Floats) -> Floats:
        for wave in (1.5, 0.4, 0.1):  # each step is a shear, so borders stay shared and never cross
            for axis in (0, 1):
                vertices[:, axis] += wave / 12 * np.sin(2 * np.pi * vertices[:, 1 - axis] / wave)
        return vertices

    counties = shapely.transform(shapely.segmentize(cells, EDGE_DEGREES), distort)
    counties[::10] = shapely.difference(counties[::10], shapely.buffer(shapely.centroid(counties[::10]), 0.05))
    islands = shapely.buffer(shapely.points(np.linspace(-125, -67, POLYGON_COUNT // 10), 23), 0.05)
    counties[5::10] = shapely.union(counties[5::10], islands)
    return list(counties)


def simulate_points(shapes: list[shapely.Geometry], rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Return points in the bounding boxes of the largest polygons of `shapes`, so that most need an exact test."""
    boxes = shapely.bounds([max(shapely.get_parts(shape), key=shapely.area) for shape in shapes if shape])
    west, south, east, north = boxes[rng.integers(len(boxes), size=POINT_COUNT)].T
    return rng.uniform(south, north), rng.uniform(west, east)


@contextmanager
def print_duration(label: str) -> Iterator[None]:
    """Print the wall and CPU time of the block under `label`."""
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    print(f"{label}: {time.perf_counter() - wall:.2f} s, {time.process_time() - cpu:.2f} s of CPU")


def measure_regions(file: Path, key: str, rng: np.random.Generator) -> None:
    """Time reading the regions in `file`, named by the property `key`, and resolving points in them."""
    shapes = list(read_layers(file)[0].read_features().shapes)
    lat, lon = simulate_points(shapes, rng)
    with print_duration(f"Reading {len(shapes):,} shapes with {shapely.get_num_coordinates(shapes).sum():,} corners"):
        regions = Regions(str(file), {"zone": key}, overlaps="smallest" if sys.argv[1:] else "refuse")
    with print_duration(f"Resolving {POINT_COUNT:,} points"):
        places = regions.resolve(lat, lon)
    print(f"{np.mean(places.levels['zone'].codes[places.rows] >= 0):.0%} lie in a region")


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    if sys.argv[1:]:
        measure_regions(Path(sys.argv[1]), sys.argv[2], rng)
    else:
        with tempfile.TemporaryDirectory() as directory:
            features = [
                {"type": "Feature", "properties": {"code": index}, "geometry": shapely.geometry.mapping(county)}
                for index, county in enumerate(simulate_counties(rng))
            ]
            (file := Path(directory, "counties.geojson")).write_text(json.dumps({"features": features}))
            del features
            measure_regions(file, "code", rng)
