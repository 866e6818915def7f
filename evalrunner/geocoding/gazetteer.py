"""Reads gazetteer.arrow, the offline geocoder's data file, and defines its raster and its spatial indices.

A raster maps each cell of the globe to a territory, and each territory has a row in the table of addresses. A
territory that is not entirely one city also has sites: the settlements that its points can be assigned to, each with
its own row.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import overload

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.spatial import KDTree

from evalrunner.data.places import DEFAULT_GRANULARITIES
from evalrunner.geometry.sphere import EARTH_RADIUS_KM, to_unit_vectors
from evalrunner.utils.arrays import Coded, Floats, Ints
from evalrunner.utils.memory import release_unused_memory

GAZETTEER_FILE = Path(__file__).with_name("gazetteer.arrow")
NAMES_FILE = GAZETTEER_FILE.with_name("names.arrow")

CELLS_PER_DEGREE = 250  # close to the highest resolution at which a cell index fits in 32 bits
RASTER_HEIGHT = 180 * CELLS_PER_DEGREE
RASTER_WIDTH = 360 * CELLS_PER_DEGREE
UNITS_PER_DEGREE = 100_000  # coordinates are stored as integers, at the precision of GeoNames
NO_AREA = 0  # the territory of the sea, and the row of the address with no place at any granularity
GROUP_SPACING = 5.0  # in earth radii: the gap between the spheres of two groups exceeds a sphere's diameter


def compute_cell_indices(lat: Floats, lon: Floats) -> NDArray[np.uint32]:
    """Return the raster cell of each point. Indices are row-major, from the North Pole and the antimeridian."""
    row = np.minimum(((90 - lat) * CELLS_PER_DEGREE).astype(np.uint32), RASTER_HEIGHT - 1)
    column = ((lon + 180) * CELLS_PER_DEGREE).astype(np.uint32) % RASTER_WIDTH
    return row * RASTER_WIDTH + column


class GroupedTree:
    """A k-d tree over the points `(lat, lon)` that restricts each query to the points of one of `groups`.

    Each group lies on a separate unit sphere, offset along the x axis, so one tree serves all groups.
    """

    def __init__(self, lat: Floats, lon: Floats, groups: Ints) -> None:
        self._tree = KDTree(_to_offset_vectors(lat, lon, groups), balanced_tree=False, compact_nodes=False)

    def find_nearest(self, lat: Floats, lon: Floats, groups: Ints) -> tuple[Ints, Floats]:
        """Return, for each query point, the index of the nearest point in its group and the chord length in km.

        If the group is empty, the length exceeds the earth's diameter.
        """
        chord_lengths, indices = self._tree.query(_to_offset_vectors(lat, lon, groups))
        return indices, chord_lengths * EARTH_RADIUS_KM


def _to_offset_vectors(lat: Floats, lon: Floats, groups: Ints) -> Floats:
    vectors = to_unit_vectors(lat, lon)
    vectors[:, 0] += GROUP_SPACING * groups
    return vectors


class LazyStrings(Sequence[str]):
    """A view of an Arrow array that converts its elements to Python strings on access."""

    def __init__(self, array: pa.StringArray) -> None:
        self._array = array

    def __len__(self) -> int:
        return len(self._array)

    def __iter__(self) -> Iterator[str]:
        return iter(self._array.to_pylist())

    def take_strings(self, indices: Ints) -> list[str]:
        """Return the strings at `indices` in one conversion. `Coded` looks this method up by name."""
        return self._array.take(indices).to_pylist()

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[str]: ...
    def __getitem__(self, index: int | slice) -> str | Sequence[str]:
        return LazyStrings(self._array[index]) if isinstance(index, slice) else self._array[index].as_py()


class DataFile:
    """An Arrow file with a single record, whose fields each hold an array. A field is decompressed when it is read."""

    def __init__(self, path: Path) -> None:
        self._path = str(path)
        with pa.memory_map(self._path) as file:
            self._schema = pa.ipc.open_file(file).schema
        self.version: str = self._schema.metadata[b"version"].decode()

    def read_integers(self, field: str) -> Ints:
        """Return the array in `field`."""
        return self._read_field(field).to_numpy()

    def read_degrees(self, field: str) -> Floats:
        """Return the coordinates in `field`, converted to degrees."""
        return self.read_integers(field) / UNITS_PER_DEGREE

    def read_strings(self, field: str) -> LazyStrings:
        """Return the strings in `field`."""
        return LazyStrings(self._read_field(field))

    def _read_field(self, field: str) -> pa.Array:
        options = pa.ipc.IpcReadOptions(included_fields=[self._schema.get_field_index(field)], use_threads=False)
        with pa.memory_map(self._path) as file:
            return pa.ipc.open_file(file, options=options).get_batch(0)[field].values


class Gazetteer(DataFile):
    """The read-only table of addresses. Its attributes are those of `Places`, without `rows`."""

    def __init__(self) -> None:
        super().__init__(GAZETTEER_FILE)
        self.levels = {
            granularity: Coded(self.read_integers(granularity), self.read_strings(f"{granularity}_name"))
            for granularity in DEFAULT_GRANULARITIES
        }
        self.country_codes = Coded(self.levels["country"].codes, self.read_strings("country_code"))
        self.populations = {
            granularity: self.read_integers(f"{granularity}_population") for granularity in ("city", "country")
        }


class SpatialIndex:
    """The raster of territories and the tree of sites, which are most of the gazetteer's data.

    Attributes:
        territory_rows: Each territory's row in the table of addresses.
        site_rows: Each site's row in that table.
        has_sites: Whether each territory has a site.
        site_tree: The sites, grouped by territory.
    """

    def __init__(self) -> None:
        file = DataFile(GAZETTEER_FILE)
        self.territory_rows = file.read_integers("territory_address")
        self.site_rows = file.read_integers("site_address")
        site_territories = file.read_integers("site_territory")
        self.has_sites = np.bincount(site_territories, minlength=len(self.territory_rows)) > 0
        self.site_tree = GroupedTree(file.read_degrees("site_lat"), file.read_degrees("site_lon"), site_territories)
        # The raster is run-length encoded.
        self._run_ends = file.read_integers("run_length").astype(np.uint32)
        np.cumsum(self._run_ends, out=self._run_ends)
        self._run_territories = file.read_integers("run_territory")
        release_unused_memory()

    def find_territories(self, cell_indices: NDArray[np.uint32]) -> Ints:
        """Return the territory of each of the raster's `cell_indices`."""
        # Only the runs between the extreme cells are searched, which are few for nearby points.
        start, stop = np.searchsorted(self._run_ends, [cell_indices.min(), cell_indices.max()], side="right")
        return self._run_territories[start + np.searchsorted(self._run_ends[start:stop], cell_indices, side="right")]


@cache
def load_gazetteer() -> Gazetteer:
    """Return the bundled table of addresses, which is read once per process."""
    return Gazetteer()


@cache
def load_spatial_index() -> SpatialIndex:
    """Return the bundled spatial index. It is separate from `load_gazetteer` so that its memory can be released."""
    return SpatialIndex()
