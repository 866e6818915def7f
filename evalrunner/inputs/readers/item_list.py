"""Read a file that has a test set's items but not their targets, as the participants of a shared task receive it."""

from collections.abc import Callable, Collection
from dataclasses import replace

from evalrunner.inputs import cells
from evalrunner.inputs.alignment.gold_items import build_items
from evalrunner.inputs.alignment.items import Items
from evalrunner.inputs.column_names import IdScore, score_id_name, score_text_name
from evalrunner.inputs.discovery.sources import Source
from evalrunner.inputs.inference.id_columns import infer_gold_ids
from evalrunner.inputs.input_log import InputLog
from evalrunner.inputs.loading import open_table
from evalrunner.inputs.schema import Schema
from evalrunner.inputs.table import InputTable

ITEM_ROLES = ("id", "group", "text")


def read_item_list(
    source: Source,
    schema: Schema,
    is_target: Callable[[str], object],
    ignored_columns: Collection[str],
    input_log: InputLog,
) -> Items | None:
    """Return the items in `source`, or None if a column can contain targets, by its name or by `is_target`.

    `ignored_columns` are known not to contain targets, as slices are.
    """
    columns = {role: name for role, name in schema.settings.columns.items() if role in ITEM_ROLES}
    # In a gold, a single `id` above words is a label, such as Indonesian's. Here it is a header.
    roles = {"header": lambda words: int(score_id_name(words) >= IdScore.ITEM_ID), **schema.roles}
    file_log = InputLog(is_check=input_log.is_check)  # discarded if the file is a whole gold
    with open_table(source, Schema(roles, replace(schema.settings, columns=columns)), file_log) as table:
        infer_gold_ids(table, target_column_count=0)
        candidates = [c for c in table.get_unassigned_columns() if table.get_name(c) not in ignored_columns]
        if any(_can_contain_targets(table, column, schema, is_target) for column in candidates):
            return None
        items = build_items(table).items
        table.add_note("the file has no answers, so runs are checked against its items alone.")
    input_log.merge(file_log)
    return items


def _can_contain_targets(table: InputTable, column: int, schema: Schema, is_target: Callable[[str], object]) -> bool:
    words = table.get_words(column)
    if table.raw.has_header:
        if score_text_name(words) or score_id_name(words):
            return False
    else:  # unlike a text, a point such as `40.7 N, 74.0 W` has more digits than letters
        profile = table.get_profile(column)
        has_words = profile.compute_proportion(lambda cell: sum(map(str.isalpha, cell)) > sum(map(str.isdigit, cell)))
        if profile.is_prose and profile.is_distinct and has_words > 0.5:
            return False
    if schema.find_named_roles([table.get_name(column)]).difference(ITEM_ROLES):
        return not cells.find_empty_cells(table.raw.get_column(column)).all()
    return table.get_profile(column).compute_proportion(is_target) > 0.5
