"""Verify an alignment against the columns that both files have, such as texts, and realign by one if needed."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalrunner.inputs import cells
from evalrunner.inputs.alignment.items import Alignment, Items
from evalrunner.inputs.column_names import LABEL_WORDS, NameKind, classify_name, score_text_name, split_words
from evalrunner.inputs.table import InputTable
from evalrunner.utils.errors import UserError

MIN_PERMUTED_ROWS = 20  # with fewer rows, equal frequencies of repeating values can be chance
MAX_FREQUENCY_DIFFERENCE = 0.05
MAX_COMPARED_TEXTS = 200


def reconcile_alignment(table: InputTable, items: Items, rows: Alignment | None) -> Alignment | None:
    """Return `rows` if the shared columns agree with it, or else an alignment by a shared column with unique values.

    `rows` is None if neither ids nor positions gave an alignment. Raise `UserError` for an unresolvable conflict.
    """
    for column, gold_cells in _find_shared_columns(table, items):
        position = None if rows is None else _find_conflict(rows, column, gold_cells)
        if rows is not None and position is None:
            continue
        if (realigned := _align_by_column(table, items, column, gold_cells)) is not None:
            return realigned
        if rows is not None and position is not None:
            raise _build_conflict_error(rows, column, position)
    if rows is not None:
        _check_gold_copies(rows)
    return rows


def _find_shared_columns(table: InputTable, items: Items) -> Iterator[tuple[int, pa.Array]]:
    """Yield each column of `table` that the gold has too, with the gold's cell for each item."""
    if items.columns is None:
        return
    columns = [*table.get_unassigned_columns(), *(table.roles[role] for role in ("id", "text") if role in table.roles)]
    for name, gold_cells in items.columns.by_name.items():
        gold_words = split_words(name)
        for column in columns:
            words = table.get_words(column)
            if score_text_name(words) and not table.is_enabled("text"):
                continue
            is_same_name = words == gold_words and table.raw.has_header
            if is_same_name or (_is_unverified(table, items) and _has_gold_values(table, column, gold_cells)):
                yield column, cells.clean_text(gold_cells).take(items.columns.item_rows)


def _is_unverified(table: InputTable, items: Items) -> bool:
    """Return whether only positions or row numbers tie the rows of `table` to `items`."""
    return items.is_numbered or "id" not in table.roles


def _has_gold_values(table: InputTable, column: int, gold_cells: pa.Array) -> bool:
    """Return whether `column` has distinct values that are mostly in `gold_cells`, and not numbers."""
    profile = table.get_profile(column)
    if not profile.is_distinct or profile.is_integer or profile.is_decimal or _is_named_as_output(table, column):
        return False
    return 2 * pc.is_in(pa.array(profile.values, cells.TEXT), cells.clean_text(gold_cells)).true_count > len(
        profile.values
    )


def _is_named_as_output(table: InputTable, column: int) -> bool:
    """Return whether `column` is named like a system's output, which differs from a gold column of the same name."""
    is_prediction = classify_name(table.get_words(column)) is NameKind.PREDICTION
    return is_prediction or bool(table.schema.find_named_roles([table.get_name(column)]) - {"id", "text", "group"})


def _find_conflict(rows: Alignment, column: int, gold_cells: pa.Array) -> int | None:
    """Return a position at which `column` shows that `rows` pairs different items, or None."""
    table, values, expected = rows.table, cells.clean_text(rows.get_column(column)), gold_cells.take(rows.row_items)
    positions = np.flatnonzero(cells.convert_mask(pc.and_(pc.not_equal(values, expected), pc.not_equal(values, ""))))
    if len(positions) < 2 or _is_named_as_output(table, column):
        return None
    words, profile = table.get_words(column), table.get_profile(column)
    is_input = classify_name(words) is NameKind.UNKNOWN or "prompt" in words  # as opposed to an explanation
    is_text = bool(score_text_name(words)) or (
        is_input and profile.is_distinct and profile.is_prose and _is_unverified(table, rows.items)
    )
    if not (is_text or profile.is_distinct):
        is_attribute = rows.items.is_numbered and classify_name(words) is NameKind.UNKNOWN
        return int(positions[0]) if is_attribute and _is_shuffled(values, expected) else None
    normalized, normalized_gold = _normalize_texts(values.take(positions)), _normalize_texts(gold_cells)
    differs = pc.not_equal(normalized, normalized_gold.take(rows.row_items[positions]))
    is_moved = pc.and_(differs, pc.is_in(normalized, normalized_gold))
    if is_moved.true_count >= max(2, differs.true_count / 2):
        return int(positions[pc.index(is_moved, True).as_py()])
    if is_text and 2 * differs.true_count > len(rows):
        compared = positions[:: 1 + len(positions) // MAX_COMPARED_TEXTS].tolist()
        unrelated = [
            index for index in compared if not _are_related_texts(values[index].as_py(), expected[index].as_py())
        ]
        return unrelated[0] if 2 * len(unrelated) > len(compared) else None
    return None


def _normalize_texts(texts: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(pc.utf8_lower(texts), r"[^\pL\pN]+", "")


def _are_related_texts(first: str, second: str) -> bool:
    """Return whether one text can be the other after preprocessing, as they share half of the shorter one's words."""
    first_words, second_words = (set(re.findall(r"[a-z0-9]+|\w", text.casefold())) for text in (first, second))
    return 2 * len(first_words & second_words) >= min(len(first_words), len(second_words))


def _is_shuffled(values: pa.Array, expected: pa.Array) -> bool:
    """Return whether `values` has the frequencies of `expected`, but agrees with it little more than by chance."""
    encoded = pc.dictionary_encode(pa.concat_arrays([values, expected]))
    codes, expected_codes = np.split(encoded.indices.to_numpy(), 2)
    frequencies, expected_frequencies = (
        np.bincount(part, minlength=len(encoded.dictionary)) / len(part) for part in (codes, expected_codes)
    )
    if len(codes) < MIN_PERMUTED_ROWS or np.abs(frequencies - expected_frequencies).sum() > MAX_FREQUENCY_DIFFERENCE:
        return False
    return bool(np.mean(codes == expected_codes) < (1 + frequencies @ expected_frequencies) / 2 - 1e-9)


def _align_by_column(table: InputTable, items: Items, column: int, gold_cells: pa.Array) -> Alignment | None:
    """Return the alignment by the values of `column`, or None unless each identifies one item."""
    profile = table.get_profile(column)
    if _is_named_as_output(table, column) or profile.is_decimal or not profile.is_distinct:
        return None
    rows = np.flatnonzero(~table.find_blank_rows()).astype(np.int32)
    values = cells.clean_text(table.raw.get_column(column).take(rows))
    if profile.is_integer and values[:3].to_pylist() == ["0", "1", "2"]:
        return None  # row numbers, which can have been assigned after rows were dropped
    if pc.is_in(values, gold_cells).false_count:
        values, gold_cells = _normalize_texts(values), _normalize_texts(gold_cells)
    row_items = pc.index_in(values, gold_cells)
    if row_items.null_count or len(pc.unique(gold_cells)) < len(gold_cells):
        return None
    table.check_well_formed(rows)
    if table.roles.get("id", column) != column:
        table.reserved_columns.add(table.roles["id"])
        table.add_note("the ids refer to other items than the gold's, so the rows were matched by another column.")
    table.assign_role("id", column, is_obvious=False)
    return Alignment(table, items, rows, row_items.to_numpy())


def _check_gold_copies(rows: Alignment) -> None:
    """Refuse an alignment by row number under which the table's copy of the gold's targets is shuffled."""
    table, gold_columns = rows.table, rows.items.columns
    if gold_columns is None or gold_columns.targets is None:
        return
    kinds = {column: classify_name(table.get_words(column)) for column in table.get_unassigned_columns()}
    has_prediction = NameKind.PREDICTION in kinds.values()
    for column, kind in kinds.items():
        is_neutral = table.get_name(column) in (*rows.items.role_names.values(), *LABEL_WORDS)
        if kind is NameKind.GOLD or (has_prediction and is_neutral):
            values = _normalize_targets(rows.get_column(column))
            expected = _normalize_targets(gold_columns.targets.take(gold_columns.item_rows[rows.row_items]))
            if _is_shuffled(values, expected):
                raise _build_conflict_error(rows, column, pc.index(pc.equal(values, expected), False).as_py())


def _normalize_targets(targets: pa.Array) -> pa.Array:
    """Return `targets` as text in which a number's type and precision make no difference."""
    numbers, is_invalid = cells.parse_numbers(targets)
    return cells.clean_text(targets) if is_invalid.any() else pa.array(numbers.astype(np.float32)).cast(cells.TEXT)


def _build_conflict_error(rows: Alignment, column: int, position: int) -> UserError:
    table, settings = rows.table, rows.table.schema.settings
    advice = "Give both files the same unique ids."
    if settings.section and "id" in table.roles:
        advice += f" If the ids are right, set {table.format_override({'id': table.roles['id']})}."
    elif settings.section and score_text_name(table.get_words(column)):
        advice += f" If the order is right, set {settings.format_override('columns', text='none')}."
    cell = cells.quote_cell(rows.get_column(column)[position])
    return UserError(
        f"the column {table.format_columns([column])} shows that the rows are not in the gold's order, or are other "
        f"items: for {rows.describe_item(position)} it has {cell}, unlike the gold. {advice}"
    )
