"""The scores of `systems.quoted`, and their comparison with other scores at the precision that they were given in."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from evalrunner.report.system_display import RowKey
from evalrunner.results.standard_tables import QUOTED
from evalrunner.results.tables import ResultTables, ViewMetric, list_records

RELATIVE_TOLERANCE = 1e-6  # of the rounding error, to absorb the floating-point error of a value exactly at its limit


class QuotedScore(NamedTuple):
    """A score from another paper. `value` was given with `decimals` decimal places. `source` may be empty."""

    system: str
    value: float
    decimals: int
    source: str

    def is_rounding_of(self, value: float) -> bool:
        """Return whether `value` may have been rounded to this score.

        Example:
            >>> score = QuotedScore("a", 0.169, 3, "")
            >>> score.is_rounding_of(0.1688), score.is_rounding_of(0.1684)
            (True, False)
        """
        return abs(value - self.value) <= 0.5 * 10.0**-self.decimals * (1 + RELATIVE_TOLERANCE)


def read_quoted_scores(results: ResultTables) -> dict[ViewMetric, list[QuotedScore]]:
    """Return the quoted scores of `results` by column, in the order of their table."""
    if QUOTED.name not in results.tables:
        return {}
    scores = defaultdict(list)
    table = results.tables[QUOTED.name].fillna({"source": ""})
    for view, metric, *score in list_records(table, "view", "metric", *QuotedScore._fields):
        scores[ViewMetric(view, metric)].append(QuotedScore(*score))
    return dict(scores)


def list_quoted_rows(columns: Iterable[Sequence[QuotedScore]]) -> list[RowKey]:
    """Return one row for each system in `columns`, with the sources of all its scores."""
    sources_by_system: dict[str, dict[str, None]] = defaultdict(dict)
    for score in chain.from_iterable(columns):
        sources_by_system[score.system][score.source] = None
    return [RowKey(system, tuple(sources)) for system, sources in sources_by_system.items()]
