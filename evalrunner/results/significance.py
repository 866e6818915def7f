"""An index into the rows of the test that marks and findings use. With hundreds of systems there are millions."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalrunner.results.tables import ResultTables, ViewMetric
from evalrunner.utils.arrays import Floats, Ints

Wins = dict[str, set[str]]  # for each system, the systems that it beats significantly


class SignificanceTable:
    """The rows of `results.tests` for the first of `test_ids` that was run.

    Attributes:
        name: That test's id, or empty if none of `test_ids` was run.
        columns: The indices of its rows, for each view and metric that it was run for.
    """

    def __init__(self, results: ResultTables, test_ids: Sequence[str]) -> None:
        self._about, self._tests = results.about, results.tests
        test_codes, test_names = self._tests["test"].factorize()
        self.name = next((test_id for test_id in test_ids if test_id in test_names), "")
        rows = np.flatnonzero(test_codes == (test_names.get_loc(self.name) if self.name else -1))
        (view_codes, views), (metric_codes, metrics) = (self._tests[name].factorize() for name in ("view", "metric"))
        column_codes = view_codes[rows] * len(metrics) + metric_codes[rows]
        self.columns: dict[ViewMetric, Ints] = {
            ViewMetric(views[code // len(metrics)], metrics[code % len(metrics)]): rows[column_codes == code]
            for code in np.flatnonzero(np.bincount(column_codes)).tolist()
        }

    def get_rows(self, key: ViewMetric) -> pd.DataFrame:
        """Return the test's rows for the column `key`."""
        rows = self.columns[key]
        # Slicing first avoids concatenating all Arrow chunks of the table.
        return self._tests[rows[0] : rows[-1] + 1].take(rows - rows[0])

    def find_pair(self, key: ViewMetric, systems: Collection[str], *columns: str) -> tuple | None:
        """Return `columns` of the row that compares the two `systems` in the column `key`, or None if there is none."""
        (codes, names), rows = self._systems, self.columns[key]
        is_selected = np.array([name in systems for name in names])
        matches = rows[is_selected[codes[:, rows]].all(axis=0)]
        if not len(matches):
            return None
        row = matches.item()
        return tuple(self._tests[column].array[row : row + 1].tolist()[0] for column in columns)

    def find_wins(self, key: ViewMetric, alpha: float) -> Wins:
        """Return the wins in the column `key` whose Holm-adjusted p-value is at most `alpha`."""
        (codes, names), (statistics, p_values), rows = self._systems, self._outcomes, self.columns[key]
        rows = rows[p_values[rows] <= alpha]
        is_a_better = (statistics[rows] > 0) == self._about.get_metric_info(key).higher_is_better
        winners, losers = np.where(is_a_better, codes[:, rows], codes[::-1, rows])
        is_win = np.zeros((len(names), len(names)), bool)
        is_win[winners, losers] = True
        return defaultdict(set, {name: set(names[is_beaten]) for name, is_beaten in zip(names, is_win, strict=True)})

    @cached_property
    def _systems(self) -> tuple[Ints, NDArray]:
        """Two rows with the codes of each test's systems, and the name of each code."""
        codes, names = pd.concat([self._tests["system_a"], self._tests["system_b"]], ignore_index=True).factorize()
        return codes.astype(np.int32).reshape(2, -1), np.array(names.tolist(), object)

    @cached_property
    def _outcomes(self) -> tuple[Floats, Floats]:
        return self._tests["statistic"].to_numpy(), self._tests["p_adjusted"].to_numpy()
