"""Read the items' texts, also from files with a row per post, where the item is the user."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalrunner.inputs import cells
from evalrunner.inputs.alignment.items import Alignment, Items
from evalrunner.inputs.column_names import INDEX_COLUMN, KEY_COLUMN, score_text_name, score_user_name
from evalrunner.inputs.discovery.sources import Source
from evalrunner.inputs.inference.id_columns import infer_alignment
from evalrunner.inputs.input_log import InputLog
from evalrunner.inputs.loading import open_table
from evalrunner.inputs.metadata.slices import get_key_matchers
from evalrunner.inputs.schema import Schema
from evalrunner.inputs.table import InputTable


def read_text_file(
    source: Source, items: Items, is_grouped: bool, input_log: InputLog, per_post: bool = False
) -> pa.Array:
    """Return the text of each of `items` in `source`, or null."""
    key_matchers = {"id": score_user_name} if per_post else get_key_matchers(is_grouped)
    with open_table(source, Schema({**key_matchers, "text": score_text_name}, is_run=True), input_log) as table:
        if per_post:
            infer_user_column(table)
        rows = infer_alignment(table, items)
        if not table.find_role("text"):
            if len(columns := table.get_unassigned_columns()) != 1:
                raise (
                    table.build_ambiguity_error("text", columns)
                    if columns
                    else table.build_missing_column_error("text")
                )
            table.assign_role("text", columns[0])
        return join_post_texts(drop_duplicate_posts(rows)) if per_post else rows.get_texts()


def infer_text_column(table: InputTable) -> bool:
    """Assign the role `text` by name or, with no header, to the only column of prose. Return whether there is one."""
    if not table.find_role("text") and table.is_positional:
        columns = [column for column in table.get_unassigned_columns() if table.get_profile(column).is_prose]
        if len(columns) == 1:
            table.assign_role("text", columns[0], is_obvious=False)
    return "text" in table.roles


def infer_user_column(table: InputTable) -> None:
    """Assign the role `id` to the users. Users repeat, so only a name or a setting can identify their column."""
    if KEY_COLUMN in table.raw.column_names and "id" not in table.roles and not table.score_columns("id"):
        table.assign_role("id", table.raw.column_names.index(KEY_COLUMN))
    table.require_role("id")


def drop_duplicate_posts(posts: Alignment) -> Alignment:
    """Drop exact duplicates among `posts`, unless a row has only a user and a point, which can legitimately repeat."""
    table = posts.table
    columns = {column for column, name in enumerate(table.raw.column_names) if name.strip() not in ("", INDEX_COLUMN)}
    if columns <= {table.roles[role] for role in table.roles.keys() & {"id", "lat", "lon", "point"}}:
        return posts
    values = pa.table({str(c): cells.clean_text(posts.get_column(c)) for c in columns | {table.roles["id"]}})
    numbered = values.append_column("position", pa.array(np.arange(len(values))))
    first_positions = numbered.group_by(values.column_names).aggregate([("position", "min")])["position_min"]
    return posts.select_rows(np.sort(first_positions.to_numpy()))


def join_post_texts(posts: Alignment) -> pa.Array:
    """Join each user's texts, in sorted order so that the order of the file has no effect."""
    table = pa.table({"user": posts.row_items, "text": cells.clean_text(posts.get_cells("text"))})
    table = table.sort_by([("user", "ascending"), ("text", "ascending")])
    offsets = np.searchsorted(table["user"].to_numpy(), np.arange(len(posts.items) + 1))
    texts = pa.LargeListArray.from_arrays(offsets, table["text"].combine_chunks())
    return pc.binary_join(texts, pa.scalar("\n", cells.TEXT))
