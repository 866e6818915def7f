"""Run-length encoded rasters of the whole earth."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from rasterio.features import rasterize
from rasterio.transform import Affine

from evalrunner.geocoding.gazetteer import (
    CELLS_PER_DEGREE,
    RASTER_HEIGHT,
    RASTER_WIDTH,
    GroupedTree,
    compute_cell_indices,
)
from evalrunner.utils.arrays import Bools, Floats, Ints

BLANK = 0
KM_PER_DEGREE = 111.195
MAX_SEGMENT_CELL_COUNT = 8  # blank cells are filled in segments of at most this length


@dataclass(frozen=True)
class Raster:
    """A raster as runs of equal cells: each run's first cell in `starts`, and its value in `values`."""

    starts: Ints
    values: Ints

    @classmethod
    def from_polygons(cls, polygons: Sequence[shapely.Geometry]) -> Raster:
        """Rasterize `polygons`. A cell holds the 1-based index of the last polygon that covers its centre."""
        parts, polygon_indices = shapely.get_parts(polygons, return_index=True)
        _, south, _, north = shapely.bounds(parts).T
        starts, values = [], []
        for top in range(90, -90, -1):
            strip = np.zeros((CELLS_PER_DEGREE, RASTER_WIDTH), dtype=np.uint32)
            crossing = (south < top) & (north > top - 1)
            clipped = shapely.clip_by_rect(parts[crossing], -181, top - 1.01, 181, top + 0.01)
            shapes = [(s, n + 1) for s, n in zip(clipped, polygon_indices[crossing], strict=True) if not s.is_empty]
            if shapes:
                size = 1 / CELLS_PER_DEGREE
                rasterize(shapes, out=strip, transform=Affine(size, 0, -180, 0, -size, top))
            changes = _find_run_starts(strip.ravel())
            starts.append(changes + (90 - top) * strip.size)
            values.append(strip.ravel()[changes])
        return cls(np.concatenate(starts), np.concatenate(values).astype(np.int64)).merge_runs()

    @property
    def lengths(self) -> Ints:
        return np.diff(self.starts, append=RASTER_HEIGHT * RASTER_WIDTH)

    def get_values(self, cells: Ints) -> Ints:
        return self.values[np.searchsorted(self.starts, cells, side="right") - 1]

    def merge_runs(self) -> Raster:
        changes = _find_run_starts(self.values)
        return Raster(self.starts[changes], self.values[changes])

    def split_runs(self, cells: Ints) -> Raster:
        starts = np.union1d(self.starts, cells)
        return Raster(starts, self.get_values(starts))

    def get_point_values(self, points: pd.DataFrame) -> Ints:
        return self.get_values(compute_point_cells(points))

    def remap_values(self, new_values: Ints) -> Raster:
        return Raster(self.starts, np.asarray(new_values)[self.values]).merge_runs()

    def set_values(self, cells: Ints, values: Ints) -> Raster:
        """Return a copy with `values` in `cells`. For a repeated cell, the first value is used."""
        cells, first = np.unique(cells, return_index=True)
        raster = self.split_runs(np.concatenate([cells, cells + 1]))
        raster.values[np.searchsorted(raster.starts, cells)] = np.asarray(values)[first]
        return raster.merge_runs()

    @property
    def km2(self) -> Floats:
        """The area of each run. Only runs of sea continue into the next row."""
        return (
            self.lengths
            * (KM_PER_DEGREE / CELLS_PER_DEGREE) ** 2
            * np.cos(np.radians(compute_cell_centres(self.starts)[0]))
        )

    def fill_gaps(
        self, is_fillable: Bools, max_km: float, groups: Raster, seeds: tuple[Ints, Ints] = ([], [])
    ) -> Raster:
        """Fill the blank runs where `is_fillable` with the nearest value of their `groups` within `max_km`.

        `seeds` are further cells and values to fill from, such as those of islands too small to be rasterized.
        """
        north_of_antarctica = compute_cell_centres(self.starts)[0] > -60
        gaps = is_fillable & (self.values == BLANK) & (groups.get_values(self.starts) != BLANK) & north_of_antarctica
        starts, lengths = _split_into_segments(self.starts[gaps], self.lengths[gaps])
        midpoints = starts + lengths // 2

        beside_gaps = (
            self.starts[gaps] - 1,
            (self.starts + self.lengths)[gaps],
            midpoints - RASTER_WIDTH,
            midpoints + RASTER_WIDTH,
        )
        gap_neighbours = np.concatenate(beside_gaps)
        gap_neighbours = gap_neighbours[(gap_neighbours >= 0) & (self.get_values(gap_neighbours) != BLANK)]
        anchors = np.concatenate([gap_neighbours, seeds[0]]).astype(np.int64)
        values = np.concatenate([self.get_values(gap_neighbours), seeds[1]])
        tree = GroupedTree(*compute_cell_centres(anchors), groups.get_values(anchors))
        index, km = tree.find_nearest(*compute_cell_centres(midpoints), groups.get_values(midpoints))

        raster = self.split_runs(starts)
        raster.values[np.searchsorted(raster.starts, starts)] = np.where(km <= max_km, values[index], BLANK)
        return raster


def compute_point_cells(points: pd.DataFrame, north_km: float = 0, east_km: float = 0) -> Ints:
    """Return the cells of `points`, offset by `north_km` and `east_km`."""
    lat, lon = points.lat.to_numpy(), points.lon.to_numpy()
    lon = lon + east_km / KM_PER_DEGREE / np.cos(np.radians(lat))
    return compute_cell_indices(lat + north_km / KM_PER_DEGREE, (lon + 180) % 360 - 180).astype(np.int64)


def compute_cell_centres(cells: Ints) -> tuple[Floats, Floats]:
    """Return the latitude and the longitude of the centre of each of `cells`."""
    row, column = np.divmod(cells, RASTER_WIDTH)
    return 90 - (row + 0.5) / CELLS_PER_DEGREE, (column + 0.5) / CELLS_PER_DEGREE - 180


def _split_into_segments(starts: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    """Split runs into short segments, at least two if possible, so that both shores of a strait get a part of it."""
    counts = np.maximum(np.minimum(lengths, 2), -(-lengths // MAX_SEGMENT_CELL_COUNT))
    run = np.repeat(np.arange(len(counts)), counts)
    step = np.arange(len(run)) - (np.cumsum(counts) - counts)[run]
    offset, end = (lengths[run] * part // counts[run] for part in (step, step + 1))
    return starts[run] + offset, end - offset


def _find_run_starts(values: Ints) -> Ints:
    return np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1]]))
