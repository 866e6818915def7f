"""Refuse files of vectors whose rows cannot be matched to items with certainty."""

from evalrunner.inputs.alignment.items import Alignment, find_first_row_number
from evalrunner.inputs.column_names import IdScore
from evalrunner.inputs.refusal_reasons import RefusalReason
from evalrunner.inputs.schema import DISABLED
from evalrunner.inputs.table import InputTable
from evalrunner.utils.errors import UserError


def check_no_blank_lines(table: InputTable) -> None:
    """Refuse a gold without ids whose blank lines could be padding as well as items with no label."""
    if "id" in table.roles or not table.raw.is_line_based or len(table.raw.column_names) > 1:
        return
    has_skipped_lines = (
        not table.raw.has_header and table.raw.format.skip_rows != table.schema.settings.format.skip_rows
    )
    if table.find_blank_rows().any() or (has_skipped_lines and table.raw.format.skip_rows):
        raise UserError(
            "the file has blank lines and no ids, so those can be padding or items with no label. "
            "Write [] for such an item, and remove any other line that is not an item."
        )


def check_ids_are_not_row_numbers(rows: Alignment) -> None:
    """Refuse a run whose id column numbers its `rows` while the gold has other ids: their order can differ."""
    table = rows.table
    if "id" in table.roles or not table.is_enabled("id") or rows.items.is_numbered:
        return
    named = [column for column, score in table.score_columns("id").items() if score > IdScore.ROW_NUMBER]
    for column in named if table.raw.has_header else table.get_unassigned_columns()[:1]:
        if len(table) > 2 and find_first_row_number(table, column) is not None:
            raise UserError(
                f"the column {table.format_columns([column])} numbers the rows, while the gold has other ids, as in "
                f"{rows.items.describe_item(0)}. Use the gold's ids or, if the rows are in the gold's order, set "
                f"{table.schema.settings.format_override('columns', id=DISABLED)}.",
                reason=RefusalReason.ALIGNMENT,
            )
