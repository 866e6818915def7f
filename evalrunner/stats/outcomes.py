"""The results of the statistical procedures, as arrays with an entry per estimate or pair."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evalrunner.stats.methods import SEPARATOR
from evalrunner.utils.arrays import Bools, Floats

MethodIds = NDArray[np.object_]  # cells of a `method` column, empty where there is no result


class ScoreIntervals(NamedTuple):
    """The 95% confidence interval of each score. The limits are NaN where there is none."""

    low: Floats
    high: Floats
    method: MethodIds

    @classmethod
    def from_count(cls, count: int) -> ScoreIntervals:
        """Return `count` missing intervals."""
        return cls(np.full(count, np.nan), np.full(count, np.nan), repeat_method("", count))


class Comparisons(NamedTuple):
    """The test of each pair's difference, and the 95% interval from the same procedure. NaN marks what is missing."""

    statistic: Floats
    p: Floats
    low: Floats
    high: Floats
    method: MethodIds
    standard_error: Floats
    degrees_of_freedom: Floats

    @classmethod
    def from_count(cls, count: int, method: str = "") -> Comparisons:
        """Return `count` comparisons by `method` whose numbers are all NaN."""
        statistic, p, low, high, standard_error, degrees_of_freedom = np.full((6, count), np.nan)
        return cls(statistic, p, low, high, repeat_method(method, count), standard_error, degrees_of_freedom)

    def set_exact_test(self, index: int, difference: float, p: float) -> None:
        """Replace the comparison at `index` by the exact permutation test of `difference` with the p-value `p`."""
        self.statistic[index], self.p[index], self.method[index] = difference, p, "permutation_exact"
        for column in (self.low, self.high, self.standard_error, self.degrees_of_freedom):
            column[index] = np.nan


def repeat_method(method: str, count: int) -> MethodIds:
    """Return an array of `count` times `method`."""
    return np.array([method], object).repeat(count)


def add_adjustment(methods: MethodIds, adjustment: str, where: Bools | bool = True) -> MethodIds:
    """Return `methods` with the id `adjustment` appended to each that is selected by `where` and is not empty."""
    if not np.count_nonzero(where):
        return methods
    cells = methods.tolist()
    adjusted = {cell: cell and f"{cell}{SEPARATOR}{adjustment}" for cell in set(cells)}
    return np.where(where, np.array([adjusted[cell] for cell in cells], object), methods)


def select_outcomes[T: (ScoreIntervals, Comparisons)](condition: Bools, if_true: T, if_false: T) -> T:
    """Return the entries of `if_true` where `condition` holds, and those of `if_false` elsewhere."""
    return type(if_true)(*[np.where(condition, a, b) for a, b in zip(if_true, if_false, strict=True)])


def concatenate_outcomes[T: (ScoreIntervals, Comparisons)](parts: Sequence[T]) -> T:
    """Return the entries of all `parts`, of which there is at least one."""
    return type(parts[0])(*[np.concatenate(columns) for columns in zip(*parts, strict=True)])
