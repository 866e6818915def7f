"""Map a table's rows to the gold's items by id."""

from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalrunner.inputs import cells
from evalrunner.inputs.alignment.items import (
    KEY_SEPARATOR,
    ROUNDED_ID_HINT,
    ROUNDED_ID_PATTERN,
    Alignment,
    Items,
    build_keys,
    describe_key,
)
from evalrunner.inputs.table import InputTable
from evalrunner.utils.arrays import ABSENT, Ints
from evalrunner.utils.errors import UserError

DIRECTORY_PATTERN = r"[^\x1f]*[/\\]"
# Only these extensions are removed, since `ann.lee` and `ann.ross` are different ids.
EXTENSION_PATTERN = (
    r"(?i)\.(jpe?g|png|gif|bmp|tiff?|webp|hei[cf]|avif|jp2|mp[34]|mov|avi|wav|flac|ogg|txt|json|xml|html?|pdf|npy)$"
)
LONG_NUMBER_PATTERN = r"^(\d{16,30}(\.0+)?|\d\.\d+[eE]\+?(1[5-9]|2\d))$"


def read_keys(table: InputTable, column: int) -> pa.Array:
    """Return the key of each row of `table`, with `column` as the id."""
    return build_keys(table, cells.clean_text(table.raw.get_column(column)))


def strip_paths(keys: pa.Array) -> pa.Array:
    """Return `keys` without directories and file extensions."""
    return pc.replace_substring_regex(pc.replace_substring_regex(keys, DIRECTORY_PATTERN, ""), EXTENSION_PATTERN, "")


def align_by_id(table: InputTable, items: Items, row_items: Ints) -> Alignment:
    """Return the alignment for `row_items`, the exact matches, and for ids that differ only by a path."""
    if len(unmatched := _find_unmatched_rows(table, items, row_items)):
        keys, row_items = read_keys(table, table.roles["id"]).take(unmatched), row_items.copy()
        row_items[unmatched] = matches = _match_without_paths(keys, items, row_items)
        if len(matched := np.flatnonzero(matches != ABSENT)):
            example = f"{describe_key(keys[matched[0]].as_py())} is {items.describe_item(matches[matched[0]])}"
            table.add_note("ids were matched to the gold's without their directory or extension.", example)
    rows = np.flatnonzero(row_items != ABSENT).astype(np.int32)
    return Alignment(table, items, rows, row_items[rows])


def check_unknown_ids(rows: Alignment, add_note: bool) -> None:
    """Refuse a table whose ids are not the gold's, or are the gold's in altered form. Other unknown ids are ignored."""
    table, items = rows.table, rows.items
    table.check_well_formed(rows.rows)
    if len(rows) == len(table):
        return
    row_items = np.full(len(table), ABSENT)
    row_items[rows.rows] = rows.row_items
    unknown_keys = read_keys(table, table.roles["id"]).take(_find_unmatched_rows(table, items, row_items))
    if len(unknown_keys) and len(missing_keys := items.keys.take(_find_items_without_rows(items, row_items))):
        hint = next(filter(None, (explain(unknown_keys, missing_keys) for explain in ALTERATIONS)), "")
        if not len(rows):
            raise UserError(
                f"no id in common with the gold: the file has {describe_key(unknown_keys[0].as_py())}, and the gold "
                f"has {items.describe_item(0)}. {hint or 'Is it the right file, and the right id column?'}"
            )
        if hint:
            raise UserError(f"some ids are not the gold's. {hint}")
    if not len(rows):
        raise UserError(f"no row has an id in the column {table.format_columns([table.roles['id']])}.")
    lacks_id = cells.find_empty_cells(table.get_cells("id")) & ~table.find_blank_rows()
    if add_note and (ignored_count := len(unknown_keys) + int(np.count_nonzero(lacks_id))):
        keys = pc.unique(unknown_keys).sort() if len(unknown_keys) else pa.array([""])
        example = table.format_examples(np.arange(len(keys)), lambda index: describe_key(keys[index].as_py()))
        table.add_note(f"ignored {cells.format_count(ignored_count, 'row')} whose id is not in the gold.", example)


def _find_unmatched_rows(table: InputTable, items: Items, row_items: Ints) -> Ints:
    """Return the rows that have an id but no item. Repeated headers and the gold's excluded rows do not count."""
    if not len(rows := np.flatnonzero(row_items == ABSENT)):
        return rows
    ids = cells.clean_text(table.get_cells("id").take(rows))
    is_ignored = pc.is_in(ids, pa.array(["", table.get_role_name("id")], cells.TEXT))
    if items.excluded_keys is not None:
        is_ignored = pc.or_(is_ignored, pc.is_in(build_keys(table, ids, rows), items.excluded_keys))
    return rows[~cells.convert_mask(is_ignored)]


def _find_items_without_rows(items: Items, row_items: Ints) -> Ints:
    lacks_row = np.ones(len(items) + 1, bool)  # ABSENT indexes the extra element
    lacks_row[row_items] = False
    return np.flatnonzero(lacks_row[:-1])


def _match_without_paths(keys: pa.Array, items: Items, row_items: Ints) -> Ints:
    """Return the item without a row from which each of `keys` differs only by a directory or extension, or ABSENT."""
    candidates = _find_items_without_rows(items, row_items)
    gold_keys = items.keys.take(candidates)
    stripped_keys, stripped_gold_keys = strip_paths(keys), strip_paths(gold_keys)
    comparisons = [(stripped_keys, gold_keys), (keys, stripped_gold_keys)]
    if len(candidates) == len(items):  # if some ids match exactly, `train/5.jpg` is not `test/5.jpg`
        comparisons.append((stripped_keys, stripped_gold_keys))
    attempts = ((file_form, gold_form, pc.index_in(file_form, gold_form)) for file_form, gold_form in comparisons)
    file_form, gold_form, matches = min(attempts, key=lambda attempt: attempt[2].null_count)
    matched_forms = pc.unique(file_form.filter(matches.is_valid()))
    for original, compared in ((keys, file_form), (gold_keys, gold_form)):
        if len(pc.unique(original.filter(pc.is_in(compared, matched_forms)))) > len(matched_forms):
            raise UserError(
                f"ids such as {describe_key(keys.filter(matches.is_valid())[0].as_py())} differ from the gold's by a "
                "directory or an extension, but without those they do not match one to one. Use the gold's ids."
            )
    return np.append(candidates, ABSENT)[matches.fill_null(ABSENT).to_numpy()]


def _explain_spreadsheet_rounding(unknown_keys: pa.Array, missing_keys: pa.Array) -> str:
    for keys in (unknown_keys, missing_keys[:1000]):
        if len(rounded := keys.filter(pc.match_substring_regex(keys, ROUNDED_ID_PATTERN))):
            return ROUNDED_ID_HINT.format(rounded[0].as_py().rpartition(KEY_SEPARATOR)[2])
    return ""


def _explain_double_rounding(unknown_keys: pa.Array, missing_keys: pa.Array) -> str:
    """Find an id rounded to a double. Two tweet ids can share 16 digits, so one must be the double's exact value."""
    file_ids, gold_ids = map(_select_long_numbers, (unknown_keys, missing_keys))
    matches = pc.index_in(file_ids.cast(pa.float64()), gold_ids.cast(pa.float64()))
    file_ids, gold_ids = file_ids.filter(matches.is_valid()), gold_ids.take(matches.drop_null())
    for file_id, gold_id in zip(file_ids.to_pylist(), gold_ids.to_pylist(), strict=True):
        double = float(file_id)
        if file_id != gold_id and {Decimal(file_id), Decimal(gold_id)} & {Decimal(double), Decimal(repr(double))}:
            return (
                f"The id '{file_id}' and the gold's '{gold_id}' are one id, rounded through a double: a floating-point "
                "number, as in JavaScript or a pandas column with nulls. Keep ids as text, and write the file again."
            )
    return ""


def _select_long_numbers(keys: pa.Array) -> pa.Array:
    ids = pc.replace_substring_regex(keys.filter(pc.greater(pc.binary_length(keys), 15)), r"^.*\x1f", "")
    return ids.filter(pc.match_substring_regex(ids, LONG_NUMBER_PATTERN))


def _explain_changed_zeros(unknown_keys: pa.Array, missing_keys: pa.Array) -> str:
    """Find an id whose leading zeros or trailing `.0` a spreadsheet has changed."""
    file_numbers, gold_numbers = (
        pc.replace_substring_regex(keys, r"(^|\x1f)0*(\d+)(\.0+)?$", r"\1\2") for keys in (unknown_keys, missing_keys)
    )
    matches = pc.index_in(file_numbers, gold_numbers)
    if matches.null_count == len(matches):
        return ""
    index = pc.index(matches.is_valid(), True).as_py()
    file_id, gold_id = (
        describe_key(key.as_py()) for key in (unknown_keys[index], missing_keys[matches[index].as_py()])
    )
    return f"The {file_id} looks like the gold's {gold_id}. Ids are text: write them as the gold does."


ALTERATIONS = (_explain_spreadsheet_rounding, _explain_double_rounding, _explain_changed_zeros)
