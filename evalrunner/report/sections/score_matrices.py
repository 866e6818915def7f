"""Per-class and per-group scores as matrices with one row per selectable system."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evalrunner.report.document import Column
from evalrunner.report.sections.formatting import format_item_count
from evalrunner.report.sections.system_selection import SystemSelector
from evalrunner.results.standard_tables import GROUP_SIZES
from evalrunner.results.tables import ViewMetric
from evalrunner.utils.arrays import Floats, Ints

MAX_GROUP_METRIC_COUNT = 4


def find_indices(values: pd.Series, names: Sequence[str]) -> Ints:
    """Return the index of each of `values` in `names`, or -1 if it is absent."""
    return np.asarray(pc.index_in(pa.array(values), pa.array(names, pa.large_string())).fill_null(-1))


def pivot_by_system(
    table: pd.DataFrame, systems: Sequence[str], key_column: str, keys: Sequence[str], value_columns: Sequence[str]
) -> Floats:
    """Return one matrix of `systems` by `keys` for each of `value_columns`, with NaN where `table` has no row.

    `keys` must contain every value of `table[key_column]`.
    """
    system_indices, key_indices = find_indices(table["system"], systems), find_indices(table[key_column], keys)
    # Other systems have the index -1, so they are written to an extra last row, which is dropped.
    matrices = np.full((len(value_columns), len(systems) + 1, len(keys)), np.nan)
    for matrix, column in zip(matrices, value_columns, strict=True):
        matrix[system_indices, key_indices] = table[column].to_numpy(float, na_value=np.nan)
    return matrices[:, :-1]


def list_scored_systems(matrix: Floats) -> list[int]:
    """Return the indices of the rows of `matrix` that are not all NaN."""
    return np.flatnonzero(~np.isnan(matrix).all(axis=1)).tolist()


class GroupScores:
    """The scores of one view in each of its groups, such as RepLab's entities.

    Attributes:
        names: The groups' names.
        keys: The score columns to show, the headline ones first.
        matrices: For each of `keys`, the scores by system and group.
        sizes: The item count by group name. Empty if the results have no table of group sizes.
    """

    def __init__(self, selector: SystemSelector, view: str, rows: pd.DataFrame) -> None:
        scoreboard = selector.scoreboard
        self.names: list[str] = rows["group"].unique().tolist()
        rows_by_metric = dict(list(rows.groupby("metric")))
        keys = dict.fromkeys([*scoreboard.list_headline_columns(view), *scoreboard.list_columns(view)])
        self.keys: list[ViewMetric] = [key for key in keys if key.metric in rows_by_metric][:MAX_GROUP_METRIC_COUNT]
        self.matrices = [
            pivot_by_system(rows_by_metric[key.metric], selector.systems, "group", self.names, ["value"])[0]
            for key in self.keys
        ]
        sizes = scoreboard.results.get_table_or_empty(GROUP_SIZES)
        self.sizes: dict[str, int] = sizes[sizes["view"] == view].set_index("group")["n"].to_dict()

    @property
    def size_columns(self) -> list[Column]:
        """The column of item counts, or no column if they are not stored."""
        return [Column("Items")] if self.sizes else []

    def format_size_cells(self, group_index: int) -> list[str]:
        """Return the texts of a group's cells in `size_columns`."""
        return [format_item_count(self.sizes.get(self.names[group_index], 0))] if self.sizes else []
