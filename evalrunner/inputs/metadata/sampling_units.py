"""Read the sampling units that `stats.cluster_by` asks for: groups of dependent items, such as one author's."""

import numpy as np

from evalrunner.data.items import Clusters
from evalrunner.inputs import cells
from evalrunner.inputs.alignment.items import Alignment, Items
from evalrunner.inputs.column_names import score_id_name
from evalrunner.inputs.discovery.sources import Source
from evalrunner.inputs.inference.id_columns import infer_alignment
from evalrunner.inputs.input_log import InputLog
from evalrunner.inputs.loading import open_table
from evalrunner.inputs.metadata.cluster_inference import build_clusters, infer_clusters, is_cluster_column
from evalrunner.inputs.schema import Schema
from evalrunner.utils.arrays import ABSENT, Floats

AUTO, NONE = "auto", "none"
UNIT_ROLE = "stats.cluster_by"


def read_gold_units(
    rows: Alignment, is_inferred: bool, points: tuple[Floats, Floats] | None = None, use_columns: bool = True
) -> Clusters | None:
    """Return the units in the column that has UNIT_ROLE or else, if `is_inferred`, those of `infer_clusters`."""
    table = rows.table
    if UNIT_ROLE in table.roles:
        return _read_unit_column(rows, table.roles[UNIT_ROLE])
    if not is_inferred:
        return None
    slice_columns = (column for role, column in table.roles.items() if role.startswith("task.slices"))
    columns = {
        table.get_name(column): column
        for column in (*table.get_unassigned_columns(), *slice_columns)
        if use_columns and column not in table.raw.unusable_columns and is_cluster_column(table.get_name(column))
    }
    units = infer_clusters({name: rows.encode_by_item(c).codes for name, c in columns.items()}, rows.items.keys, points)
    if units is not None and units.name in columns:
        table.assign_role(UNIT_ROLE, columns[units.name])
    return units


def read_unit_file(source: Source, items: Items, input_log: InputLog) -> Clusters:
    """Return the units in a file that has the ids of `items` and a column of units."""
    with open_table(source, Schema({"id": score_id_name}, is_run=True), input_log) as table:
        rows, others = infer_alignment(table, items), table.get_unassigned_columns()
        columns = others if len(others) == 1 else [c for c in others if is_cluster_column(table.get_name(c))]
        if len(columns) != 1:
            raise (
                table.build_ambiguity_error("author", others) if others else table.build_missing_column_error("author")
            )
        table.assign_role(UNIT_ROLE, columns[0])
        return _read_unit_column(rows, columns[0])


def _read_unit_column(rows: Alignment, column: int) -> Clusters:
    """Return the units in `column`. An item with an empty cell, or with no row, is a separate unit."""
    table, codes = rows.table, rows.encode_by_item(column).codes
    if empty_count := int(np.count_nonzero(codes == ABSENT)):
        table.add_note(f"{cells.format_count(empty_count, 'item')} with no cluster, each taken as one of its own.")
    return build_clusters(table.get_name(column) if table.raw.has_header else "cluster", codes)
