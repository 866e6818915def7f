"""Parse and validate the spans in a table: their documents, offsets and texts."""

from collections.abc import Sequence

import numpy as np

from evalrunner.inputs import cells
from evalrunner.inputs.cells import quote_cell
from evalrunner.inputs.column_names import NameKind, NameMatcher, classify_name, match_names, match_target_names
from evalrunner.inputs.readers.base import InputFile
from evalrunner.inputs.readers.point_gold import POINT_MATCHERS
from evalrunner.inputs.schema import Schema
from evalrunner.inputs.table import InputTable
from evalrunner.tasks.toponyms.matching import Span
from evalrunner.utils.arrays import Ints
from evalrunner.utils.errors import UserError

DOCUMENT_COLUMN_NAMES = ("document", "document_id", "doc", "doc_id", "article", "article_id")
SPAN_COLUMN_NAMES = {
    "start": ("start", "start_char", "start_offset", "char_start", "begin"),
    "end": ("end", "end_char", "end_offset", "char_end"),
    "text": ("toponym", "mention", "span_text", "phrase", "word", "text"),
}
MAX_OFFSET = 2**53  # exclusive: offsets are parsed as floats, which represent smaller integers exactly
MAX_LENGTH_DIFFERENCE = 2  # in characters, between a span's text and its offsets


def build_span_schema(file: InputFile, is_run: bool) -> Schema:
    """Return the schema of `file`. A run prefers a column such as `pred_start`, and ignores `gold_start`."""
    preferred_kind, ignored_kind = NameKind.GOLD, NameKind.PREDICTION
    if is_run:
        preferred_kind, ignored_kind = ignored_kind, preferred_kind
    weight_by_kind = {preferred_kind: 10, ignored_kind: 0}

    def weight_matcher(matcher: NameMatcher) -> NameMatcher:
        return lambda words: matcher(words) * weight_by_kind.get(classify_name(words), 1)

    matchers = {"document": match_names(*DOCUMENT_COLUMN_NAMES)}
    matchers |= {role: weight_matcher(match_target_names(*names)) for role, names in SPAN_COLUMN_NAMES.items()}
    return Schema(matchers | POINT_MATCHERS, file.settings, is_run, nested_roles=frozenset({"start", "end"}))


def parse_spans(table: InputTable, keep_order: bool = False) -> tuple[list[Span], Ints]:
    """Return the spans of `table`, sorted unless `keep_order` is true, and the row of each.

    A row that only names a document has no span. If `table` has no column of texts, every text is empty.

    Raises:
        UserError: If a span has no document or invalid offsets.
    """
    for role in ("document", "start", "end"):
        table.require_role(role)
    has_texts = table.find_role("text")
    rows = np.flatnonzero(~table.find_blank_rows([table.roles["start"], table.roles["end"]]))
    table.check_well_formed(np.flatnonzero(~table.find_blank_rows()))

    documents = _read_strings(table, "document", rows)
    texts = _read_strings(table, "text", rows) if has_texts else [""] * len(rows)
    starts, ends = _parse_offsets(table, rows, documents)
    if "" in documents:
        start = starts[documents.index("")]
        raise UserError(f"the span that starts at {start} has no document. Name the document in every row.")
    if has_texts:
        _check_texts_have_offsets(table, rows)

    spans = list(map(Span, documents, starts, ends, texts, strict=True))
    return (spans, rows) if keep_order else _sort_spans(table, spans, rows)


def has_inconsistent_lengths(spans: Sequence[Span]) -> bool:
    """Return whether most texts of `spans` differ in length from their offsets.

    This happens if the texts are whole documents, or if the offsets count tokens.
    """
    inconsistent_count = sum(abs(len(span.text) - (span.end - span.start)) > MAX_LENGTH_DIFFERENCE for span in spans)
    return 2 * inconsistent_count > len(spans)


def _read_strings(table: InputTable, role: str, rows: Ints) -> list[str]:
    return cells.clean_text(table.get_cells(role).take(rows)).to_pylist()


def _parse_offsets(table: InputTable, rows: Ints, documents: Sequence[str]) -> tuple[list[int], list[int]]:
    """Return the starts and the ends in `rows`. `documents` has the document of each row, for the error message."""
    starts, ends = (cells.parse_numbers(table.get_cells(role).take(rows))[0] for role in ("start", "end"))
    is_integer = (starts == np.floor(starts)) & (ends == np.floor(ends))
    is_valid = is_integer & (starts > -MAX_OFFSET) & (starts <= ends) & (ends < MAX_OFFSET)
    if not is_valid.all():
        index = int(is_valid.argmin())
        start, end = (quote_cell(_read_strings(table, role, rows)[index]) for role in ("start", "end"))
        raise UserError(
            f"document {quote_cell(documents[index])} has a span from {start} to {end}. "
            "Expected offsets that are integers, with start <= end."
        )
    return starts.astype(int).tolist(), ends.astype(int).tolist()


def _check_texts_have_offsets(table: InputTable, span_rows: Ints) -> None:
    filled_rows = np.flatnonzero(~table.find_blank_rows([table.roles["text"], table.roles["start"]]))
    rows_without_offsets = np.setdiff1d(filled_rows, span_rows)
    if len(rows_without_offsets):
        text = table.get_cells("text")[int(rows_without_offsets[0])].as_py()
        raise UserError(f"the toponym {quote_cell(text)} has no start and end.")


def _sort_spans(table: InputTable, spans: Sequence[Span], rows: Ints) -> tuple[list[Span], Ints]:
    """Sort `spans` with their `rows`. Duplicates are ordered by their other cells, so the row order has no effect."""
    sort_keys: Sequence = spans
    if len(set(spans)) < len(spans):
        other_columns = [
            cells.clean_text(table.raw.get_column(column).take(rows)).to_pylist()
            for column in table.get_unassigned_columns()
        ]
        sort_keys = list(zip(spans, *other_columns, strict=True))
    order = sorted(range(len(spans)), key=sort_keys.__getitem__)
    return [spans[index] for index in order], rows[order]
