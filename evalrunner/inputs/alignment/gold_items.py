"""Build the items that a gold or a training file defines."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalrunner.inputs import cells
from evalrunner.inputs.alignment.items import (
    KEY_SEPARATOR,
    Alignment,
    GoldColumns,
    IdKind,
    Items,
    build_keys,
    build_row_numbers,
    describe_key,
    find_first_row_number,
)
from evalrunner.inputs.alignment.key_index import argsort_keys
from evalrunner.inputs.cells import format_count, quote_cell
from evalrunner.inputs.column_names import FILE_COLUMN, IdScore, score_id_name, score_text_name
from evalrunner.inputs.table import InputTable
from evalrunner.utils.arrays import ABSENT, Bools, Ints
from evalrunner.utils.errors import UserError

SUMMARY_IDS = {"total", "grand total", "sum", "average", "mean"}
MAX_RETAINED_COLUMNS = 8


def build_items(table: InputTable) -> Alignment:
    """Return the rows of `table`, aligned on the items that they define. The columns must have their roles."""
    rows = _find_data_rows(table)
    if not len(rows):
        raise UserError("the table has a header but no rows.")
    table.check_well_formed(rows)
    keys = _read_keys(table, rows)
    is_excluded = _find_excluded_rows(table, rows)
    excluded_keys = keys.filter(is_excluded) if is_excluded.any() else None
    if excluded_keys is not None:
        keys, rows = keys.filter(~is_excluded), rows[~is_excluded]

    order = argsort_keys(keys)
    sorted_keys = keys.take(order)
    is_new = np.append(True, pc.not_equal(sorted_keys[1:], sorted_keys[:-1]))
    row_items = np.empty(len(rows), np.int32)
    row_items[order] = np.cumsum(is_new) - 1
    all_row_items = np.full(len(is_excluded), ABSENT, np.int32)
    all_row_items[~is_excluded] = row_items

    id_kind = _get_id_kind(table)
    if id_kind is IdKind.POSITION and table.raw.is_line_based:
        header = "" if table.raw.has_header else "no header and "
        table.add_note(f"with {header}no ids, each of its {format_count(len(rows), 'row')} is an item.")
    first_row_number = 0 if id_kind is IdKind.POSITION else find_first_row_number(table, table.roles["id"])
    is_numbered = id_kind is not IdKind.EXPLICIT or first_row_number is not None
    items = Items(
        keys=sorted_keys.filter(is_new),
        row_items=all_row_items,
        id_kind=id_kind,
        first_row_number=first_row_number,
        columns=_retain_columns(table, rows, order[is_new], is_numbered),
        role_names={role: table.get_role_name(role) for role in table.roles},
        column_names=frozenset(map(str.strip, table.raw.column_names)),
        excluded_keys=excluded_keys,
    )
    return Alignment(table, items, rows, row_items)


def _find_data_rows(table: InputTable) -> Ints:
    """Return the rows that are neither padding nor a repetition of the header."""
    if "id" not in table.roles:
        return np.flatnonzero(~table.find_blank_rows()) if table.raw.is_line_based else np.arange(len(table))
    columns = [column for column in table.roles.values() if table.get_name(column) != FILE_COLUMN]
    is_blank = table.find_blank_rows(sorted(columns, key=lambda column: column != table.roles["id"]))
    if not is_blank.any():
        return np.arange(len(table))
    is_header = is_blank & ~cells.find_empty_cells(table.get_cells("id"))
    if is_header.any() and "label" in table.roles:
        # Such a row is an item if other items have its label.
        labels = cells.clean_text(table.get_cells("label")).filter(~is_blank)
        if pc.equal(labels, table.get_role_name("label")).true_count:
            return np.flatnonzero(~is_blank | is_header)
        table.add_note(f"left out {format_count(int(is_header.sum()), 'row')} that only repeated the header.")
    return np.flatnonzero(~is_blank)


def _read_keys(table: InputTable, rows: Ints) -> pa.Array:
    ids = cells.clean_text(table.get_cells("id")) if "id" in table.roles else build_row_numbers(len(rows))
    ids = ids.take(rows) if len(ids) > len(rows) else ids
    keys = build_keys(table, ids, rows if len(rows) < len(table) else None)
    is_incomplete = pc.or_(pc.equal(ids, ""), pc.starts_with(keys, KEY_SEPARATOR))
    if is_incomplete.true_count:
        row = int(rows[pc.index(is_incomplete, True).as_py()])
        values = ", ".join(quote_cell(table.get_cells(role)[row], 30) for role in table.roles)
        raise UserError(f"data row {row + 1} ({values}) has an empty id. Fill it in, or remove the row.")
    last_key = keys[-1].as_py()
    if table.raw.has_header and len(keys) > 2 and last_key.lower().partition(KEY_SEPARATOR)[0] in SUMMARY_IDS:
        raise UserError(f"the last row, {describe_key(last_key)}, looks like a summary of the others. Remove it.")
    return keys


def _find_excluded_rows(table: InputTable, rows: Ints) -> Bools:
    """Return a mask of the `rows` that a Kaggle solution file marks with `Usage=Ignored`."""
    is_excluded = np.zeros(len(rows), bool)
    for column in range(len(table.raw.column_names)):
        if table.get_words(column) == ("usage",) and table.roles.get("label") != column:
            usage = cells.encode_column(table.raw.get_column(column).take(rows))
            is_excluded |= cells.match_values(usage, lambda value: value.casefold() == "ignored")
    if is_excluded.all():
        raise UserError("every row has Usage=Ignored, so there is nothing to score.")
    if is_excluded.any():
        table.add_note(f"left out {format_count(int(is_excluded.sum()), 'row')} with Usage=Ignored.")
    return is_excluded


def _get_id_kind(table: InputTable) -> IdKind:
    if "id" not in table.roles:
        return IdKind.POSITION
    column = table.roles["id"]
    is_index = score_id_name(table.get_words(column)) is IdScore.ROW_NUMBER and not table.is_explicit("id")
    return IdKind.INDEX if is_index and table.get_profile(column).is_integer else IdKind.EXPLICIT


def _retain_columns(table: InputTable, rows: Ints, item_positions: Ints, is_numbered: bool) -> GoldColumns | None:
    """Retain texts and other ids. If the items `is_numbered`, retain all other columns and the targets too."""
    target_columns = [table.roles[role] for role in ("label", "lat", "point") if role in table.roles]
    columns = table.get_unassigned_columns()
    columns += [column for role, column in table.roles.items() if role == "text" or "." in role]

    def is_identifying(column: int) -> bool:
        return bool(score_text_name(table.get_words(column)) or score_id_name(table.get_words(column)))

    retained = sorted(columns, key=lambda column: not is_identifying(column))[:MAX_RETAINED_COLUMNS]
    by_name = {table.get_name(c): table.raw.get_column(c) for c in retained if is_numbered or is_identifying(c)}
    targets = table.raw.get_column(target_columns[0]) if is_numbered and target_columns else None
    return GoldColumns(rows[item_positions], by_name, targets) if by_name or targets is not None else None
