"""Compute the table of the report's map: accuracy by grid cell, at each granularity."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import batched

import numpy as np

from evalrunner.data.views import View
from evalrunner.inputs.coordinates.points import Points
from evalrunner.metrics.tally import Selection
from evalrunner.results.schema import Batch
from evalrunner.tasks.geolocation.tables import MIN_ITEMS_PER_CELL
from evalrunner.utils.arrays import Bools, Ints
from evalrunner.utils.parallel import map_parallel

CELL_SIZES_DEGREES = (0.25, 0.5, 1, 2, 5, 10)
MAX_CELLS_PER_AXIS = 30
EXTENT_SAMPLE_SIZE = 10_000
BITS_PER_BYTE = 8


def compute_regional_accuracy(views: Sequence[View], gold: Points) -> Iterator[Batch]:
    """Yield the rows of `REGIONS`: each system's accuracy in `views`, by the grid cell of the items' `gold` points."""
    if not views or not len(gold.distinct):
        return
    grid = _Grid(gold)
    for batches in map_parallel(partial(_build_batches, grid=grid), views, "Mapping", len(gold.items)):
        yield from batches


def _build_batches(view: View, grid: _Grid) -> list[Batch]:
    batches = []
    runs_by_system = {name: runs for name, runs in view.runs_by_system.items() if name not in view.baselines}
    place_names = grid.find_most_frequent_places(view)
    for required_runs in dict.fromkeys(map(view.get_required_runs, runs_by_system)):
        systems = [system for system in runs_by_system if view.get_required_runs(system) == required_runs]
        runs = [run for system in systems for run in runs_by_system[system]]
        item_counts, *correct_counts = grid.count_items(_iterate_masks(Selection(view, None, required_runs), runs))
        correct_counts_by_run = dict(zip(runs, correct_counts, strict=True))
        cells = np.flatnonzero(item_counts >= MIN_ITEMS_PER_CELL)
        for system in systems if len(cells) else []:
            mean_counts = np.mean([correct_counts_by_run[run][cells] for run in runs_by_system[system]], axis=0)
            bounds, accuracies = (
                (grid.south[cells], grid.west[cells], grid.degrees),
                mean_counts / item_counts[cells],
            )
            batches.append(Batch([view.name, system, *bounds, item_counts[cells], accuracies, place_names[cells]]))
    return batches


def _iterate_masks(selection: Selection, runs: Iterable[str]) -> Iterator[Bools]:
    """Yield whether each item of the view is in `selection`, and then for each of `runs` whether it is also correct."""
    view = selection.view
    is_selected = view.target.is_included
    if selection.required_runs:
        is_selected = np.zeros(view.item_count, bool)
        is_selected[selection.rows] = True
    yield is_selected
    for run in runs:
        yield is_selected & view.target.find_correct(view.target.gold, view.predictions[run])


class _Grid:
    """The grid cells that have at least `MIN_ITEMS_PER_CELL` items of `gold`, row by row from the south-west.

    Attributes:
        degrees: The width and the height of a cell.
        south: The latitude of each cell's southern edge.
        west: The longitude of each cell's western edge.
    """

    def __init__(self, gold: Points) -> None:
        self.degrees = _choose_cell_size(gold)
        column_count = int(360 / self.degrees)
        item_cells = _assign_cells(gold, self.degrees, column_count)
        is_kept = np.bincount(item_cells) >= MIN_ITEMS_PER_CELL
        rows, columns = np.divmod(np.flatnonzero(is_kept), column_count)
        self.south, self.west = rows * self.degrees - 90, columns * self.degrees - 180
        self._cell_count = len(rows)
        # The items of all other cells have the index `_cell_count`.
        self._item_cells = np.where(is_kept, np.cumsum(is_kept) - 1, self._cell_count)[item_cells]
        self._byte_offsets = self._item_cells << BITS_PER_BYTE

    def count_items(self, masks: Iterable[Bools]) -> Iterator[Ints]:
        """Yield for each of `masks` the number of its true items in each cell.

        Eight masks are packed into a byte per item, so that one histogram of cells and bytes counts all of them.
        """
        for batch in batched(masks, BITS_PER_BYTE, strict=False):
            packed = np.zeros(len(self._item_cells), np.uint8)
            for bit, mask in enumerate(batch):
                packed |= mask.view(np.uint8) * np.uint8(1 << bit)
            histogram = np.bincount(self._byte_offsets + packed, minlength=(self._cell_count + 1) << BITS_PER_BYTE)
            bits = (np.arange(1 << BITS_PER_BYTE)[:, None] >> np.arange(len(batch))) & 1
            yield from (histogram.reshape(self._cell_count + 1, -1)[:-1] @ bits).T

    def find_most_frequent_places(self, view: View) -> np.ndarray:
        """Return each cell's most frequent gold place in `view`, or "" if it has under `MIN_ITEMS_PER_CELL` items."""
        labels, is_included = view.target.label_names, view.target.is_included
        width = len(labels) + 1  # the last code is for the items without a place
        keys = self._item_cells * width + np.where(is_included, view.target.gold, len(labels))
        # A narrower type sorts faster.
        key_type = np.int32 if (self._cell_count + 1) * width < 2**31 else np.int64
        keys, counts = np.unique(keys.astype(key_type), return_counts=True)
        cells, codes = np.divmod(keys, width)
        indices = np.flatnonzero((counts >= MIN_ITEMS_PER_CELL) & (cells < self._cell_count) & (codes < len(labels)))
        indices = indices[np.argsort(-counts[indices], kind="stable")]
        named_cells, first_indices = np.unique(cells[indices], return_index=True)
        names = np.full(self._cell_count, "", object)
        names[named_cells] = [labels[code] for code in codes[indices[first_indices]].tolist()]
        return names


def _choose_cell_size(gold: Points) -> float:
    """Return the smallest cell size at which `MAX_CELLS_PER_AXIS` cells span the central 98% of `gold` on each axis."""
    points = gold.get_points(slice(None, None, 1 + len(gold.items) // EXTENT_SAMPLE_SIZE))
    extent = max(np.ptp(np.quantile(coordinates, [0.01, 0.99])) for coordinates in (points.real, points.imag))
    return next((size for size in CELL_SIZES_DEGREES if extent / size <= MAX_CELLS_PER_AXIS), CELL_SIZES_DEGREES[-1])


def _assign_cells(gold: Points, cell_degrees: float, column_count: int) -> Ints:
    """Return the grid cell of each item of `gold`. Cells are numbered row by row from the south-west corner."""
    last_row = 180 / cell_degrees - 1
    rows = np.minimum((gold.distinct.real + 90) / cell_degrees, last_row).astype(np.int32)
    columns = ((gold.distinct.imag + 180) / cell_degrees).astype(np.int32) % column_count
    return (rows * column_count + columns)[gold.index]
