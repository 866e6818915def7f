"""Parse the format of Gritta et al. 2018: a line per document, with entries `name,,text,,lat,,lon,,start,,end||`."""

import re

from evalrunner.inputs.cells import build_text_column, quote_cell
from evalrunner.inputs.formats.raw_table import RawTable
from evalrunner.inputs.schema import Schema
from evalrunner.utils.errors import UserError

COLUMN_NAMES = ("document", "text", "lat", "lon", "start", "end")
FIELD_COUNT = 6  # further fields of an entry are ignored


def is_span_lines(data: bytes, schema: Schema) -> bool:
    """Return whether `schema` expects spans, and the first non-blank line of `data` starts with an entry."""
    if "start" not in schema.roles:
        return False
    entry, terminator, _ = data.lstrip().partition(b"\n")[0].partition(b"||")
    return bool(terminator) and entry.count(b",,") >= 2


def parse_span_lines(data: bytes) -> RawTable:
    """Return a row per span, and a row per document that has none. Documents are numbered from 0."""
    rows = []
    for document, line in enumerate(re.split(r"\r\n?|\n", re.sub(r"(\r\n?|\n)\Z", "", data.decode()))):
        entries = [entry for entry in line.split("||") if entry.strip()]
        for entry in entries:
            fields = entry.split(",,")
            if len(fields) < FIELD_COUNT:
                raise UserError(
                    f"line {document + 1:,}: expected name,,text,,lat,,lon,,start,,end, found {quote_cell(entry)}."
                )
            rows.append([str(document), *fields[1:FIELD_COUNT]])
        if not entries:
            rows.append([str(document), *[""] * (FIELD_COUNT - 1)])
    return RawTable(
        COLUMN_NAMES, lambda column: build_text_column(row[column] for row in rows), has_line_per_document=True
    )
