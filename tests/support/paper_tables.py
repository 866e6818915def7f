"""Classifiers with exact accuracies, and helpers that read the tables of their reports."""

import pandas as pd

from evalrunner import evaluate
from evalrunner.report.suite import build_suite_document
from evalrunner.results.suite_combination import combine_results
from evalrunner.schema.config import ReportConfig


def evaluate_classifiers(correct_counts, item_count=200, labels="xy", quoted=None, **keys):
    """Score systems that are correct on the first `correct_counts[name]` items.

    Data sets need different `labels`, or their gold is identical and their mean is not tested.
    `quoted` has a `(system, metric, value, source)` tuple for each quoted score. `keys` go to `evaluate`.
    """
    gold = [labels[index % 2] for index in range(item_count)]
    runs = {
        name: [labels[(index + (index >= count)) % 2] for index in range(item_count)]
        for name, count in correct_counts.items()
    }
    settings = (
        {"systems.quoted": pd.DataFrame(quoted, columns=["system", "metric", "value", "source"])} if quoted else {}
    )
    return evaluate(gold, runs, task="classification", settings=settings, **{"metrics": ["acc", "f1_macro"]} | keys)


def build_suite_report(datasets, failed=None, **report_settings):
    """Return the document of the suite of `datasets`. `report_settings` override those of the first data set."""
    settings = ReportConfig(**next(iter(datasets.values())).config["report"] | report_settings)
    return build_suite_document(combine_results(datasets), settings, failed or {})


def read_cells(table, attribute="text"):
    """Return the `attribute` of each cell of `table`, by the label of its row. A quoted row's label ends in ‡."""
    return {row.marked_label: [getattr(cell, attribute) for cell in row.cells] for row in table.rows}
