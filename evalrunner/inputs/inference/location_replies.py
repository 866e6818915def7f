"""List the columns that contain replies about locations, and extract their points or place names."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalrunner.data.places import FULL_PLACE_NAME
from evalrunner.inputs import cells
from evalrunner.inputs.alignment.items import Alignment
from evalrunner.inputs.column_names import NameKind, classify_name, is_qualified_name, is_reply_name
from evalrunner.inputs.coordinates.place_names import PROSE_PATTERN
from evalrunner.inputs.inference.candidate import Candidate, Form
from evalrunner.inputs.inference.place_columns import NEUTRAL_NAMES
from evalrunner.inputs.inference.reply_columns import MAX_PROSE_PROPORTION, assess_replies
from evalrunner.inputs.replies.places import PlaceParser
from evalrunner.inputs.replies.statements import Extraction, extract_answers
from evalrunner.inputs.table import REPLY_ROLE, InputTable
lazy from evalrunner.inputs.replies.points import PointParser

# A pair of coordinates is free text beside a word that is not part of a notation of points.
COORDINATES_PATTERN = re.compile(r"\d(?:°|\.\d).{0,30}\W\d+(?:°|\.\d)|(?i:\blat(?:itude)?\W+\d)")
WORD_PATTERN = re.compile(r"(?i)\b(?!deg|north|south|east|west|point)[a-z]{3}")


def has_location_replies(table: InputTable, column: int) -> bool:
    """Return whether `column` has free text: in any cell if it is named as a reply, and otherwise in many."""
    if table.raw.get_column(column).type not in (cells.TEXT, pa.string()) or not table.is_enabled(REPLY_ROLE):
        return False
    proportion = table.get_profile(column).compute_proportion(_is_reply)
    return proportion > (0 if is_reply_name(table.get_words(column)) else MAX_PROSE_PROPORTION)


def list_location_replies(rows: Alignment, columns: Sequence[int], forms: str) -> Iterator[Candidate]:
    """Yield those of `columns` that contain replies. `forms` is `points`, `names` or `auto`."""
    for column in columns:
        words = rows.table.get_words(column)
        if (kind := classify_name(words, NEUTRAL_NAMES)) > NameKind.METADATA and has_location_replies(
            rows.table, column
        ):
            kind = NameKind.UNKNOWN if kind is NameKind.PREDICTION and is_qualified_name(words, NEUTRAL_NAMES) else kind
            evidence = assess_replies(rows, column, kind, lambda sample: extract_locations(sample, forms).has_answer)
            yield Candidate({REPLY_ROLE: column}, kind, evidence, Form.REPLY)


def extract_locations(column: pa.Array, forms: str) -> Extraction:
    """Return the points or the names in the replies `column`, as `forms` says.

    With `auto` that is the points, unless over twice as many replies have names. With `both` it is the names,
    together with the points if there are any.
    """
    if forms == "names":
        return _extract_names(column)
    points = extract_answers(column, PointParser())
    point_count = np.count_nonzero(points.has_answer)
    if forms == "points" or (forms == "auto" and point_count >= np.count_nonzero(points.is_unparsable)):
        return points
    names = _extract_names(column)
    if np.count_nonzero(names.has_answer) > 2 * point_count:
        return names
    return replace(names, columns={**points.columns, **names.columns}) if forms == "both" else points


def _extract_names(column: pa.Array) -> Extraction:
    """Return the names in the replies `column`: by granularity or, if any reply gives a whole name, all as such."""
    names = extract_answers(column, PlaceParser())
    columns = {role: values for role, values in names.columns.items() if pc.not_equal(values, "").true_count}
    if FULL_PLACE_NAME in columns or not columns:
        joined = pc.binary_join_element_wise(*names.columns.values(), pa.scalar(", ", cells.TEXT))
        columns = {FULL_PLACE_NAME: pc.utf8_trim(pc.replace_substring_regex(joined, "(, )+", ", "), ", ")}
    return replace(names, columns=columns)


def _is_reply(cell: str) -> bool:
    start = cell[:500]
    is_plain_refusal = cells.is_refusal(start) and not re.search(r"[\d:]", start)
    is_free_text = (
        PROSE_PATTERN.search(start)
        or "</" in start
        or (COORDINATES_PATTERN.search(start) and WORD_PATTERN.search(start))
    )
    return bool(is_free_text) and not is_plain_refusal and not start.upper().startswith("SRID=")
