"""Summarize the values of a whole column, so that inference can tell what the column can contain."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalrunner.inputs import cells
from evalrunner.utils.arrays import Bools, Floats

MAX_TESTED_VALUES = 1000
MAX_TESTED_LONG_TEXTS = 100
MAX_NORMALIZED_LENGTH = 500  # mean bytes per cell. Longer texts are counted as written, as normalizing them is slow
MIN_DISTINCT_PROPORTION = 0.75  # a file can repeat a row, but labels repeat much more
PROSE_PATTERN = re.compile(r"\s|[\u0e00-\u0e7f\u3040-\u9fff]{4}")  # Thai, Japanese and Chinese have no spaces


@dataclass(frozen=True)
class ColumnProfile:
    """The distinct non-empty values of a column, with their frequencies.

    All rows are counted. The MAX_TESTED_VALUES most frequent values are kept, and as many again stand for the rest.
    For a column of long texts, that limit is MAX_TESTED_LONG_TEXTS.
    """

    values: list[str]
    weights: Floats  # the proportion of the non-empty cells that each of `values` stands for
    filled_count: int
    distinct_count: int

    @classmethod
    def from_column(cls, column: pa.Array) -> ColumnProfile:
        """Count the values of `column`."""
        is_long_text = column.type == cells.TEXT and column.nbytes > MAX_NORMALIZED_LENGTH * len(column)
        if is_long_text:
            is_empty = _find_empty_texts(column)
        elif cells.has_numeric_type(column):
            is_empty = cells.find_empty_cells(column)
        else:
            column = cells.clean_text(column)
            is_empty = cells.convert_mask(pc.equal(column, ""))
        column = column.filter(~is_empty) if is_empty.any() else column
        values, counts = pc.value_counts(column).flatten()
        order = np.argsort(-counts.to_numpy(), kind="stable")
        max_count = MAX_TESTED_LONG_TEXTS if is_long_text else MAX_TESTED_VALUES
        frequent, rare = order[:max_count], order[max_count:]
        sampled = rare[:: 1 + len(rare) // max_count]
        kept = np.concatenate([frequent, sampled])
        weights = counts.to_numpy()[kept] / max(len(column), 1)
        if len(sampled):
            weights[len(frequent) :] = (1 - weights[: len(frequent)].sum()) / len(sampled)
        return cls(cells.clean_text(values.take(kept)).to_pylist(), weights, len(column), len(values))

    def compute_proportion(self, predicate: Callable[[str], object]) -> float:
        """Return the proportion of the non-empty cells that satisfy `predicate`, or 0 if there are none."""
        return float(self.weights[[bool(predicate(value)) for value in self.values]].sum().round(9))

    @property
    def is_distinct(self) -> bool:
        """Whether most cells differ from each other, as ids and texts do."""
        return self.distinct_count >= MIN_DISTINCT_PROPORTION * self.filled_count > 0

    @cached_property
    def is_prose(self) -> bool:
        """Whether most cells have several words."""
        return self.compute_proportion(PROSE_PATTERN.search) > 0.5

    @cached_property
    def is_decimal(self) -> bool:
        """Whether most cells are numbers with a decimal mark."""
        return self.compute_proportion(cells.DECIMAL_PATTERN.fullmatch) > 0.5

    @property
    def is_numeric(self) -> bool:
        """Whether most cells are numbers."""
        return self.compute_proportion(re.compile(cells.NUMBER_PATTERN, re.IGNORECASE).match) > 0.5

    @property
    def is_integer(self) -> bool:
        """Whether all cells are non-negative integers."""
        return all(map(str.isdecimal, self.values))

    @property
    def is_id_like(self) -> bool:
        """Whether the cells can be ids."""
        is_real_valued = self.is_numeric and any(map(cells.DECIMAL_PATTERN.fullmatch, self.values))
        return self.is_distinct and not self.is_prose and not is_real_valued


def _find_empty_texts(column: pa.Array) -> Bools:
    """Return `cells.find_empty_cells(column)`, without normalizing the texts that have a visible ASCII character."""
    is_empty = ~cells.convert_mask(pc.match_substring_regex(column, "[!-~]").fill_null(False))
    is_empty[is_empty] = cells.find_empty_cells(column.filter(is_empty))
    return is_empty
