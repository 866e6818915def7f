"""Map a table's rows to the gold's items by position, if either file has no ids."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from evalrunner.inputs import cells
from evalrunner.inputs.alignment.items import Alignment, IdKind, Items, find_first_row_number
from evalrunner.inputs.table import InputTable
from evalrunner.utils.arrays import ABSENT, Bools, Ints
from evalrunner.utils.errors import UserError

MAX_TITLE_LINES = 5

type PredictionPredicate = Callable[[str], bool]  # whether a cell can be a prediction


def align_by_position(table: InputTable, items: Items, is_prediction: PredictionPredicate) -> Alignment | None:
    """Pair the rows of `table` with the gold's in order. Return None if their numbers differ."""
    if items.row_items is None:
        raise UserError(
            "cannot align by row position: the files of task.gold contain different rows. Add an id column."
        )
    if (rows := _find_prediction_rows(table, len(items.row_items), is_prediction)) is None:
        return None
    is_scored = items.row_items != ABSENT
    return Alignment(table, items, rows[is_scored], items.row_items[is_scored])


def check_positions(rows: Alignment) -> None:
    """Refuse an alignment by position that the table's row numbers or groups contradict, and note any other."""
    table, items = rows.table, rows.items
    _check_row_numbers(rows)
    if "group" in table.roles:
        groups = cells.encode_column(rows.get_cells("group")).decode()
        if len(conflicts := np.flatnonzero(groups != items.get_groups().decode()[rows.row_items])):
            raise UserError(f"row {conflicts[0] + 1:,} belongs to another group than the gold's. Add an id column.")
    # A refusal has fewer cells than a prediction, and is only a missing prediction.
    malformed = [row for row in table.raw.malformed_rows if row >= rows.rows[0] and not _is_refusal_row(table, row)]
    table.check_well_formed(np.array(malformed))
    if rows.rows[0] and not table.raw.has_header and items.row_items is not None and items.row_items[0] != ABSENT:
        table.raw = replace(table.raw, format=replace(table.raw.format, skip_rows=int(rows.rows[0])))
    table.add_note("rows were matched to the gold's by position, as there are no ids to match them by.")


def build_row_count_error(table: InputTable, items: Items) -> UserError:
    """Return the error for a `table` whose number of rows differs from the gold's."""
    assert items.row_items is not None
    expected_count, raw = len(items.row_items), table.raw
    row_count = int(np.count_nonzero(~table.find_blank_rows())) if raw.is_line_based else len(table)
    noun = "line" if raw.is_line_based and not raw.has_header else "row"
    reason = "the gold has no ids" if items.id_kind is IdKind.POSITION else "the file has no id column"
    hint = ""
    if abs(row_count - expected_count) == 1 and raw.is_line_based:
        hint = f" Is a row lost? The first line was read as {'a header' if raw.has_header else 'data'}"
        if (settings := table.schema.settings).section:
            hint += f", which {settings.format_override('format', header=str(not raw.has_header).lower())} changes"
        hint += ". An empty last answer needs a marker, such as n/a."
    elif any(find_first_row_number(table, column) == 0 for column in table.score_columns("id")):
        hint = " A column that numbers the rows from 0 is not an id, as rows can be dropped before they are numbered."
    return UserError(
        f"{reason}, so rows are matched by position, but the file has {cells.format_count(row_count, noun)} "
        f"against the gold's {expected_count:,}.{hint}"
    )


def _find_prediction_rows(table: InputTable, expected_count: int, is_prediction: PredictionPredicate) -> Ints | None:
    """Return `expected_count` rows that contain predictions, or None. Blank rows count if that gives the number."""
    all_rows = np.arange(len(table))
    if len(table) == expected_count:
        return all_rows
    if not table.raw.is_line_based:
        return None
    is_blank = table.find_blank_rows()
    first = _count_title_lines(table, is_blank, expected_count, is_prediction)
    filled = first + np.flatnonzero(~is_blank[first:])
    choices = (filled, all_rows[first : np.max(filled, initial=0) + 1], all_rows[first:])
    return next((rows for rows in choices if len(rows) == expected_count), None)


def _count_title_lines(
    table: InputTable, is_blank: Bools, expected_count: int, is_prediction: PredictionPredicate
) -> int:
    """Return the number of surplus lines at the top of a table with no header, if none contains a prediction."""
    surplus = np.flatnonzero(~is_blank)[:-expected_count].tolist()
    settings = table.schema.settings.format
    is_inferred = settings.header is None and settings.skip_rows is None
    if table.raw.has_header or not is_inferred or not 0 < len(surplus) <= MAX_TITLE_LINES:
        return 0
    surplus_cells = (cell for row in surplus for cell in _get_row(table, row) if cell)
    return 0 if any(is_prediction(cell) or cells.is_refusal(cell) for cell in surplus_cells) else surplus[-1] + 1


def _get_row(table: InputTable, row: int) -> list[str]:
    columns = map(table.raw.get_column, range(len(table.raw.column_names)))
    return [cells.clean_text(column[row : row + 1])[0].as_py() for column in columns]


def _is_refusal_row(table: InputTable, row: int) -> bool:
    first, *others = _get_row(table, row)
    return cells.is_refusal(first) and not any(map(str.isdigit, "".join(others)))


def _check_row_numbers(rows: Alignment) -> None:
    """Refuse permuted row numbers: they can refer to the gold's rows, or result from shuffling both files."""
    table, items = rows.table, rows.items
    if items.id_kind is IdKind.INDEX and items.first_row_number is None:
        return
    for column in table.score_columns("id"):
        digits = pc.extract_regex(
            cells.clean_text(rows.get_column(column)), r"^\D*(?P<number>\d+)$"
        )  # as in `request-7`
        numbers = cells.parse_numbers(pc.struct_field(digits, "number"))[0]
        numbers, expected = numbers - (numbers.min() == 1), np.arange(len(rows))
        if np.array_equal(np.sort(numbers), expected) and not np.array_equal(numbers, expected):
            raise UserError(
                f"rows are matched by position, but the column {table.format_columns([column])} numbers them out of "
                "order. Sort by that column if the numbers are the gold's rows, and otherwise remove it."
            )
