"""Read a gold and runs whose values are one column of numbers or text, as a plug-in's can be."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from evalrunner.data.items import Clusters
from evalrunner.inputs import cells
from evalrunner.inputs.alignment.gold_items import build_items
from evalrunner.inputs.alignment.items import Alignment, Items
from evalrunner.inputs.alignment.missing_predictions import MissingCause, note_missing_predictions
from evalrunner.inputs.column_names import PREDICTION_WORDS, NameKind, Words, classify_name, score_id_name, split_words
from evalrunner.inputs.inference.candidate import Candidate, CandidateComparer, Evidence
from evalrunner.inputs.inference.id_columns import infer_alignment, infer_gold_ids
from evalrunner.inputs.inference.selection import EQUALS_GOLD_NOTE, assign_candidate, select_candidate
from evalrunner.inputs.input_log import InputLog
from evalrunner.inputs.loading import open_table
from evalrunner.inputs.metadata.sampling_units import read_gold_units
from evalrunner.inputs.readers.base import DatasetReader, GoldRequest, InputFile
from evalrunner.inputs.schema import Schema
from evalrunner.inputs.table import InputTable
from evalrunner.utils.arrays import ABSENT, Coded, is_present, take_or_fill
from evalrunner.utils.errors import UserError


@dataclass(frozen=True)
class GoldValues:
    """The gold's value for each item."""

    items: Items
    values: NDArray
    slices: Mapping[str, Coded]
    clusters: Clusters | None


class ValueReader(DatasetReader[GoldValues, NDArray]):
    """Reads the column `name`: as floats with NaN for no value if `is_numeric`, and otherwise as texts with None."""

    def __init__(self, name: str, is_numeric: bool) -> None:
        self.name, self.is_numeric = name, is_numeric
        self.gold_roles = self.run_roles = ("id", name)

    def read_gold(self, file: InputFile, request: GoldRequest, input_log: InputLog) -> GoldValues:
        schema = Schema({"id": score_id_name, self.name: self._score_gold_name}, file.settings)
        with open_table(file.source, request.extend_schema(schema), input_log) as table:
            infer_gold_ids(table, target_column_count=1)
            table.require_role(self.name)
            rows = build_items(table)
            values = self.read_values(rows, table.roles[self.name])
            if not (is_filled := is_present(values)).all():
                item = rows.items.describe_item(int(is_filled.argmin()))
                raise UserError(f"{item} has no {self.name}. Fill it in, or remove the row.")
            return GoldValues(
                rows.items, values, request.read_slices(rows), read_gold_units(rows, request.infers_units)
            )

    def read_run(self, file: InputFile, gold: GoldValues, input_log: InputLog) -> NDArray:
        roles = {"id": score_id_name, self.name: lambda words: int(self._classify_name(words) > NameKind.UNKNOWN)}
        with open_table(file.source, Schema(roles, file.settings, is_run=True), input_log) as table:
            rows = infer_alignment(
                table, gold.items, is_prediction=lambda cell: not self.is_numeric or cell[-1].isdigit()
            )
            if self.name not in table.roles:
                if not (candidates := self._list_candidates(table)):
                    raise table.build_missing_column_error(self.name)
                assign_candidate(
                    table, select_candidate(rows, candidates, _ValueComparer(self, rows, gold)), candidates
                )
            values = self.read_values(rows, table.roles[self.name])
            if (values == gold.values).all():
                table.add_note(EQUALS_GOLD_NOTE)
            _note_missing_values(rows, self.name, is_present(values)[rows.row_items])
            if input_log.is_check and (item := rows.find_example_item(is_present(values))) is not None:
                table.example = f"{gold.items.describe_item(item)}: {self.name}={cells.quote_cell(values[item])}"
            return values

    def read_values(self, rows: Alignment, column: int) -> NDArray:
        """Return each item's value in `column`. All rows of one item must have the same value."""
        if not self.is_numeric:
            return rows.encode_by_item(column).decode()
        numbers = cells.parse_numbers(rows.get_column(column))[0]
        distinct, codes = np.unique(numbers, return_inverse=True)
        return take_or_fill(
            distinct, rows.scatter_codes(np.where(np.isfinite(numbers), codes, ABSENT)), fill_value=np.nan
        )

    def _classify_name(self, words: Words) -> NameKind:
        """Return the kind of a name. The words of `self.name` do not count, as it can be any word, such as `score`."""
        name_words = split_words(self.name)
        if not set(name_words) <= set(words):
            return NameKind.PREDICTION if words and PREDICTION_WORDS.issuperset(words) else NameKind.METADATA
        others = tuple(word for word in words if word not in name_words)
        return classify_name((*others, "answer")) if others else NameKind.NEUTRAL

    def _score_gold_name(self, words: Words) -> int:
        return {NameKind.GOLD: 2, NameKind.NEUTRAL: 1}.get(self._classify_name(words), 0)

    def _list_candidates(self, table: InputTable) -> list[Candidate]:
        """Return the columns that mention `self.name` or are named as predictions, and those that could be."""
        candidates = []
        for column in table.get_unassigned_columns():
            words = table.get_words(column)
            if (kind := self._classify_name(words)) > NameKind.METADATA:
                candidates.append(Candidate({self.name: column}, kind))
            elif classify_name(words) > NameKind.METADATA and self.is_numeric == table.get_profile(column).is_numeric:
                error = str(table.build_missing_column_error(self.name))
                candidates.append(Candidate({self.name: column}, NameKind.UNKNOWN, Evidence.POSSIBLE, error=error))
        return candidates


class _ValueComparer(CandidateComparer[Candidate]):
    def __init__(self, reader: ValueReader, rows: Alignment, gold: GoldValues) -> None:
        self.expected = gold.values[rows.row_items]
        self.read_values = cache(lambda c: reader.read_values(rows, c.columns[reader.name])[rows.row_items])

    def are_equivalent(self, first: Candidate, second: Candidate) -> bool:
        first_values, second_values = self.read_values(first), self.read_values(second)
        return bool(((first_values == second_values) | ~(is_present(first_values) | is_present(second_values))).all())

    def compute_agreement(self, candidate: Candidate) -> float:
        return float(np.mean(self.read_values(candidate) == self.expected))


def _note_missing_values(rows: Alignment, role: str, has_value: NDArray) -> None:
    written = cells.encode_column(rows.get_cells(role).filter(~has_value))
    is_empty, is_refusal = np.zeros((2, len(rows)), bool)
    is_empty[~has_value] = ~cells.match_values(written, lambda cell: cell.lower() not in cells.NULL_MARKERS)
    is_refusal[~has_value] = cells.match_values(written, cells.is_refusal)
    causes = {MissingCause.EMPTY: is_empty, MissingCause.REFUSAL: is_refusal, MissingCause.UNPARSABLE: ~has_value}
    note_missing_predictions(
        rows,
        causes,
        lambda position: f"{rows.describe_item(position)} has {cells.quote_cell(rows.get_cells(role)[position])}",
    )
