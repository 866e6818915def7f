"""Parse JSON by a fast path for flat records that all have one layout.

Such a file is a table whose cells lie at fixed steps between its quotes. They are cut out as columns,
with no object per record. All between the cells must repeat exactly, and the general reader must
agree on the first and last records; any other file is left to it.
"""

import json
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalrunner.inputs.cells import TEXT
from evalrunner.inputs.formats.json_records import parse_json
from evalrunner.inputs.formats.raw_table import RawTable
from evalrunner.inputs.schema import Schema
from evalrunner.utils.errors import UserError

# A key that opens a record, a quoted value or a bare one. The group that matches is the cell.
CELL_PATTERN = re.compile(rb'"([^"]*)"\s*:\s*\{|"[^"]*"\s*:\s*(?:"([^"]*)"|([-+.\w]+))')
BARE_GROUP = 3  # the group of CELL_PATTERN that matches an unquoted value
BARE_VALUE = r"(?:-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|null|NaN)"
CHUNK_SIZE = 2**20  # bytes at a time, so that the work stays in the processor's cache


def parse_uniform_json(data: bytes, schema: Schema) -> RawTable | None:
    """Return the table in `data`, or None if the records are not uniform and need `parse_json`."""
    if schema.nested_roles and re.search(rb":\s*\[", data):
        return None
    has_escapes = b"\\" in data
    if has_escapes:
        # Equivalent JSON in which every quote delimits a string.
        data = data.replace(b"\\\\", b"\\u005c").replace(b'\\"', b"\\u0022")
    first_record = _extract_first_record(data)
    quotes_per_record = first_record.count(b'"')
    first_cells = list(CELL_PATTERN.finditer(first_record))
    if not first_cells or quotes_per_record % 2:
        return None
    edges = [edge for cell in first_cells for edge in cell.span(cell.lastindex or 0)]
    is_bare = [cell.lastindex == BARE_GROUP for cell in first_cells]

    # Each edge lies at a fixed distance from one quote. A bare value ends before the next quote.
    quotes = _find_quote_offsets(data, 0, len(first_record) + CHUNK_SIZE)[: 2 * quotes_per_record]
    if len(quotes) < 2 * quotes_per_record:
        return None
    anchors = np.searchsorted(quotes, edges) - np.tile([1, 0], len(first_cells))
    distances = edges - quotes[anchors]
    second_record_start = quotes[anchors[0] + quotes_per_record] + distances[0]
    next_cell_starts = [*edges[2::2], second_record_start]
    gaps = [data[cell_end:next_start] for cell_end, next_start in zip(edges[1::2], next_cell_starts, strict=True)]

    pieces: list[list[pa.Array]] = []
    start = int(quotes[0])
    while len(quotes := _find_quote_offsets(data, start, start + CHUNK_SIZE)) > quotes_per_record + anchors[0]:
        count = (len(quotes) - 1 - anchors[0]) // quotes_per_record
        offsets = np.empty(count * len(edges) + 1, np.int64)  # the last is the start of the next record
        for index, (anchor, distance) in enumerate(zip(anchors, distances, strict=True)):
            edge_offsets = offsets[index :: len(edges)]
            np.add(quotes[anchor::quotes_per_record][: len(edge_offsets)], distance, out=edge_offsets)
        if (piece := _cut_columns(data, offsets, gaps)) is None:
            return None
        pieces.append(piece)
        start = int(quotes[count * quotes_per_record])

    try:
        last_record_start = quotes[anchors[0]] + distances[0]
        first_and_last = parse_json(data[: edges[-1]] + gaps[-1] + data[last_record_start:], schema)
    except UserError, IndexError:
        return None
    if not pieces or len(first_and_last.column_names) != len(first_cells) or first_and_last.malformed_rows:
        return None
    columns = []
    for i in range(len(first_cells)):
        # Each piece is dropped once it is joined, so that no column is held twice for long.
        parts = [piece.pop(0) for piece in pieces]
        if is_bare[i] or has_escapes:
            parts = list(map(_validate_bare_values if is_bare[i] else _decode_escapes, parts))
        if (
            any(part is None for part in parts)
            or len(ends := first_and_last.get_column(i)) != 2
            or ends[0] != parts[0][0]
        ):
            return None
        columns.append(pa.concat_arrays([*parts, ends[1:]]))
    return RawTable(first_and_last.column_names, columns.__getitem__, first_and_last.has_header)


def _extract_first_record(data: bytes) -> bytes:
    """Return `data` up to the first closing brace, or the first line of JSON Lines with nested objects."""
    end = data.find(b"}", 0, CHUNK_SIZE) + 1
    if re.search(rb":\s*\[\s*\{", data[:end]) and (line := re.match(rb"\s*\{.*\}(?=\s*\n\s*\{)", data[:CHUNK_SIZE])):
        return line[0]
    return data[:end]


def _find_quote_offsets(data: bytes, start: int, stop: int) -> np.ndarray:
    return np.flatnonzero(np.frombuffer(data, np.uint8)[start:stop] == ord('"')) + start


def _cut_columns(data: bytes, offsets: np.ndarray, gaps: list[bytes]) -> list[pa.Array] | None:
    """Return the cells between alternate offsets as columns, or None if any gap differs from the first record's."""
    lengths = np.diff(offsets).reshape(-1, 2 * len(gaps))
    if offsets[-1] > len(data) or lengths.min() < 0 or (lengths[:, 1::2] != [len(gap) for gap in gaps]).any():
        return None
    for i, gap in enumerate(gaps):
        windows = np.ndarray(len(data) - len(gap) + 1, f"V{len(gap)}", data, strides=1)
        if windows[offsets[2 * i + 1 :: 2 * len(gaps)]].tobytes() != gap * len(lengths):
            return None
    spans = pa.Array.from_buffers(TEXT, len(offsets) - 1, [None, pa.py_buffer(offsets), pa.py_buffer(data)])
    return [spans.take(np.arange(2 * i, len(spans), 2 * len(gaps))) for i in range(len(gaps))]


def _decode_escapes(column: pa.Array) -> pa.Array | None:
    """Return the cells with JSON's escapes decoded, or None if one is invalid."""
    has_escapes = pc.match_substring(column, "\\")
    if not has_escapes.true_count:
        return column
    try:
        texts = json.loads('["' + '","'.join(column.filter(has_escapes).to_pylist()) + '"]', strict=False)
        return pc.replace_with_mask(column, has_escapes, pa.array(texts, TEXT))
    except ValueError:
        return None


def _validate_bare_values(column: pa.Array) -> pa.Array | None:
    """Return unquoted cells with `null` as null, or None unless each is null or a number as JSON writes it."""
    # One search of all the cells joined takes a fraction of the time of one search for each.
    joined = pc.binary_join(pa.LargeListArray.from_arrays([0, len(column)], column), pa.scalar('"', TEXT))
    if not pc.match_substring_regex(joined, rf'\A(?:{BARE_VALUE}")*{BARE_VALUE}\z')[0].as_py():
        return None
    null = pc.equal(column, "null")
    return pc.if_else(null, None, column) if null.true_count else column
