"""Read the columns in which a file names its places: one per granularity, or all in one cell."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from evalrunner.data.places import FULL_PLACE_NAME
from evalrunner.inputs import cells
from evalrunner.inputs.alignment.items import Alignment
from evalrunner.inputs.alignment.missing_predictions import MissingCause
from evalrunner.utils.arrays import ABSENT, Bools, Coded

GRANULARITY_NAMES = {
    "city": ("city", "city_name", "tweet_city", "user_city"),
    "county": ("county", "county_name"),
    "state": ("state", "state_name", "state_code", "province", "admin1"),
    "country": ("country", "country_name", "country_code", "cc"),
}
ONE_CELL_NAMES = ("place", "place_name", "location", "location_name", "address", "answer", "output", "result")
PLACE_ROLES = (*GRANULARITY_NAMES, FULL_PLACE_NAME)
PROSE_PATTERN = re.compile(
    r"[\n{=]|\w[*\"']*:|(\S+\s+){20}| (is|was|are|be|appears|seems|looks|likely|probably|taken|located|think|guess) "
)


def is_prose(cell: str) -> bool:
    """Return whether `cell` is a sentence or a structured reply, and so neither a place name nor a refusal."""
    return PROSE_PATTERN.search(cell[:500]) is not None and not cells.is_refusal(cell)


def read_run_places(
    rows: Alignment, columns: Mapping[str, int], gold: Mapping[str, Coded]
) -> tuple[dict[str, Coded], dict[MissingCause, Bools]]:
    """Return each item's names by role, without refusals, and the causes for which rows have no name at all.

    `gold` has the gold's place names, if it has any. They are names even if they read like a refusal.
    """
    places = {}
    has_name, has_refusal = np.zeros((2, len(rows)), bool)
    for role, column in columns.items():
        written = cells.encode_column(rows.get_column(column))
        names = _remove_refusals(written, gold[role].names if role in gold else ())
        has_name |= names.codes != ABSENT
        has_refusal |= (names.codes == ABSENT) & (written.codes != ABSENT)
        places[role] = Coded(rows.scatter_codes(names.codes), names.names)
    return places, {MissingCause.EMPTY: ~has_name & ~has_refusal, MissingCause.REFUSAL: ~has_name & has_refusal}


def describe_places(rows: Alignment, columns: Mapping[str, int], position: int) -> str:
    """Name the item at `position`, and quote its cells in `columns`."""
    values = (rows.table.raw.get_column(column)[int(rows.rows[position])].as_py() for column in columns.values())
    return f"{rows.describe_item(position)} has {', '.join(cells.quote_cell(value) for value in values if value)}"


def _remove_refusals(written: Coded, gold_names: Sequence[str]) -> Coded:
    # A two-letter code is never a refusal: NA is Namibia.
    refusals = {name for name in written.names if len(name) > 2 and cells.is_refusal(name)}
    known = set(map(cells.normalize_label, gold_names)) if refusals else set()
    return cells.rename_values(
        written, lambda name: name * (name not in refusals or cells.normalize_label(name) in known)
    )
