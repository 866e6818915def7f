"""The result table of span counts."""

from evalrunner.results.schema import TableSchema, declare_columns
lazy from evalrunner.tasks.toponyms.reader import MatchedRun

COUNT_COLUMNS = ("right", "spurious", "missed")
SPAN_COUNTS = TableSchema("spans", declare_columns("system run match") | dict.fromkeys(COUNT_COLUMNS, int))


def count_spans(run: MatchedRun) -> tuple[int, int, int]:
    """Return the values of `COUNT_COLUMNS` for `run`: its correct, spurious and missed spans."""
    correct_count = int(run.is_matched.sum())
    return correct_count, int(run.spurious_counts.sum()), len(run.is_matched) - correct_count
