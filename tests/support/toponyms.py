"""A small gold and inexpensive evaluations for the tests of toponym resolution."""

import pandas as pd

from evalrunner import evaluate

PARIS_FRANCE = (48.857, 2.352)
PARIS_TEXAS = (33.661, -95.556)
ROME = (41.893, 12.483)
GOLD = [("a", 0, 5, "Paris", *PARIS_FRANCE), ("a", 40, 44, "Rome", *ROME), ("b", 20, 25, "Paris", *PARIS_TEXAS)]
NO_SPAN = (None,) * 5  # the cells after the document, in the row of a document without toponyms
DEFAULT_SETTINGS = {"granularities": [], "metrics": ["own", "acc_161km", "mean_km", "coverage"]}


def build_span_table(rows):
    """Return `rows`, which have the form of those in `GOLD`, as a table."""
    return pd.DataFrame(rows, columns=["document", "start", "end", "text", "lat", "lon"])


def evaluate_spans(gold, run, settings=None):
    """Evaluate `run` under the name "run", with `settings` over `DEFAULT_SETTINGS`. A list is converted to a table."""
    gold, run = (build_span_table(source) if isinstance(source, list) else source for source in (gold, run))
    return evaluate(gold, {"run": run}, task="toponyms", settings=DEFAULT_SETTINGS | (settings or {}))


def get_span_counts(results):
    """Return each run's numbers of correct, spurious and missed spans."""
    return results.spans[["right", "spurious", "missed"]].to_numpy().tolist()
