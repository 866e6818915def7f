"""Read slices: the columns by which scores are broken down."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pyarrow as pa

from evalrunner.inputs import cells
from evalrunner.inputs.alignment.items import Items
from evalrunner.inputs.column_names import IdScore, NameMatcher, score_group_name, score_id_name, split_words
from evalrunner.inputs.discovery.sources import Source
from evalrunner.inputs.inference.id_columns import infer_alignment
from evalrunner.inputs.input_log import InputLog
from evalrunner.inputs.loading import open_table
from evalrunner.inputs.metadata.bins import MAX_SLICE_VALUES, check_value_count, parse_numeric_slice
from evalrunner.inputs.schema import Schema
from evalrunner.utils.arrays import ABSENT, Coded
from evalrunner.utils.errors import UserError


def get_slice_role(name: str) -> str:
    """Return the role of the column that contains the slice `name`."""
    return f"task.slices:{name}"


def get_key_matchers(is_grouped: bool) -> dict[str, NameMatcher]:
    """Return the matchers of the roles that identify an item."""
    return {"group": score_group_name, "id": score_id_name} if is_grouped else {"id": score_id_name}


def collect_slices(
    gold_slices: Mapping[str, Coded], sources: Iterable[Source], items: Items, is_grouped: bool, input_log: InputLog
) -> dict[str, Coded]:
    """Return `gold_slices` and the slices in the files `sources`, with spelling variants merged."""
    slices = dict(gold_slices)
    for source in sources:
        with input_log.collect_errors():
            for name, column in _read_slice_file(source, items, is_grouped, input_log).items():
                if slices.setdefault(name, column) is not column:
                    raise UserError(f"task.slices: two slices are named '{name}'. Rename the column in {source}.")
    return {name: _merge_slice_values(name, column, input_log) for name, column in slices.items()}


def unify_spellings(counts: dict[str, int], description: str, input_log: InputLog) -> dict[str, str]:
    """Map each name in `counts` to its most frequent variant, as `en.` to `EN`, and note each that changes."""
    spellings = cells.choose_spellings(counts, lambda name: cells.normalize_label(name).rstrip("."))
    for name, spelling in spellings.items():
        if name != spelling:
            input_log.note(f"The {description} '{name}' is taken to be '{spelling}'.")
    return spellings


def _read_slice_file(source: Source, items: Items, is_grouped: bool, input_log: InputLog) -> dict[str, Coded]:
    """Read a file that describes items or whole groups, and return its columns that can be slices."""
    with open_table(source, Schema(get_key_matchers(is_grouped)), input_log) as table:
        if not table.raw.has_header:
            raise UserError("found no header. The names in it become the names of the slices.")
        groups = None
        has_ids = max(table.score_columns("id").values(), default=0) > IdScore.ROW_NUMBER
        if is_grouped and table.find_role("group") and not has_ids:  # then each group is an item
            groups = items.get_groups()
            items = Items(pa.array(groups.names, cells.TEXT))
            table.schema, table.roles = Schema({"id": score_group_name}), {"id": table.roles["group"]}
        rows = infer_alignment(table, items)
        columns = {table.get_name(column): column for column in table.get_unassigned_columns()}
        # Beside other columns, one that differs for most rows, such as an entity's name, only repeats the id.
        max_value_count = MAX_SLICE_VALUES if len(columns) == 1 else min(max(len(items) // 2, 4), MAX_SLICE_VALUES)
        slices = {}
        for name, column in columns.items():
            values = rows.encode_by_item(column)
            is_numeric = not score_id_name(split_words(name)) and parse_numeric_slice(values) is not None
            if is_numeric or 0 < len(values.names) <= max_value_count:
                table.assign_role(get_slice_role(name), column)
                slices[name] = values if groups is None else values.take(groups.codes)
        if not slices:
            raise UserError(f"found no column to slice by: one of numbers, or with 1 to {max_value_count} values.")
        return slices


def _merge_slice_values(name: str, column: Coded, input_log: InputLog) -> Coded:
    if parse_numeric_slice(column) is not None:  # the engine bins it
        return column
    check_value_count(name, len(column.names))
    spellings = unify_spellings(cells.count_values(column), name, input_log)
    values: Sequence[str] = sorted(set(spellings.values()))
    codes = np.array([*(values.index(spellings[value]) for value in column.names), ABSENT], np.int16)
    return Coded(codes[column.codes], values)
