"""Read a table of scores that were computed elsewhere."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from evalrunner.inputs import cells
from evalrunner.inputs.column_names import match_names
from evalrunner.inputs.discovery.sources import Source
from evalrunner.inputs.input_log import InputLog
from evalrunner.inputs.loading import open_table
from evalrunner.inputs.metadata.slices import unify_spellings
from evalrunner.inputs.schema import Schema
from evalrunner.utils.errors import UserError

KEY_ROLES = ["view", "system", "metric"]
ROLE_MATCHERS = {
    "view": match_names("view", "level", "granularity"),
    "system": match_names("system", "run", "model"),
    "metric": match_names("metric", "measure"),
    "value": match_names("value", "score"),
}
AMBIGUOUS_COMMA_PATTERN = re.compile(r"-?[1-9]\d{0,2},\d{3}")
# A thousands separator, where another mark shows that it is not the decimal mark.
THOUSANDS_SEPARATOR_PATTERN = re.compile(r"(?<=\d)(?:[\s']|,(?=[\d,]+\.)|\.(?=[\d.]+,))(?=\d{3})")


def read_score_table(source: Source, input_log: InputLog) -> pd.DataFrame:
    """Return the columns view, system, metric and value of `source`. A row with no value is left out."""
    with open_table(source, Schema(ROLE_MATCHERS), input_log) as table:
        for role in ROLE_MATCHERS:
            table.require_role(role)
        scores = pd.DataFrame({role: cells.clean_text(table.get_cells(role)).to_pylist() for role in ROLE_MATCHERS})
        scores = scores[(scores != "").any(axis=1)]
        table.check_well_formed(scores.index.to_numpy())
        _check_rows(scores, (scores[KEY_ROLES] == "").any(axis=1), "lacks its view, system or metric.")
        _check_rows(
            scores,
            scores["value"].str.fullmatch(AMBIGUOUS_COMMA_PATTERN.pattern),
            "has a comma that could mark thousands or decimals. Write 1234 or 1.234.",
        )
        plain_values = pa.array([THOUSANDS_SEPARATOR_PATTERN.sub("", value) for value in scores["value"]], cells.TEXT)
        values, is_invalid = cells.parse_numbers(plain_values)
        if is_invalid.any():
            cell = cells.quote_cell(scores["value"].iloc[int(is_invalid.argmax())])
            _check_rows(scores, is_invalid, f"is {cell}, which is not a plain number.")
        scores["value"] = values
        for role in KEY_ROLES:
            scores[role] = scores[role].map(
                unify_spellings(scores[role].value_counts(sort=False).to_dict(), role, input_log)
            )
        scores = scores.dropna().drop_duplicates()
        _check_rows(scores, scores.duplicated(KEY_ROLES), "occurs twice, with different values.")
        _check_rows(scores, np.isinf(scores["value"]), "is infinite.")
        if scores.empty:
            raise UserError("the table holds no scores.")
        return scores.reset_index(drop=True)


def _check_rows(scores: pd.DataFrame, is_invalid: pd.Series | np.ndarray, problem: str) -> None:
    """Raise `UserError` with `problem` for the first row in the mask `is_invalid`."""
    if is_invalid.any():
        keys = scores.iloc[int(np.argmax(is_invalid))][KEY_ROLES]
        raise UserError(f"the value of {', '.join(map(repr, keys))} {problem}")
