"""The tables of calibration and of accuracy by confidence."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from evalrunner.data import view_kinds
from evalrunner.data.view_kinds import LABELLED_KINDS
from evalrunner.metrics.candidates import compute_calibration_bins, sort_by_confidence
from evalrunner.metrics.tally import Block, Tally
from evalrunner.results.schema import Rows, TableSchema, declare_columns

CALIBRATION = TableSchema("calibration", declare_columns("view system", floats="probability acc") | {"n": int})
CONFIDENCE = TableSchema("confidence", declare_columns("view system", floats="share acc coverage"))
POINT_COUNT = 100  # per curve of accuracy by confidence


def build_confidence_tables(block: Block) -> dict[TableSchema, Rows]:
    """Return the rows of CALIBRATION and CONFIDENCE for the systems of `block` that have them, pooling replicates."""
    view, rows = block.selection.view, defaultdict[TableSchema, list[tuple]](list)
    if view.kind not in LABELLED_KINDS or not len(block.selection.rows):
        return {}
    for system in block.systems:
        tallies = block.tallies[system]
        available_fields = frozenset.intersection(*(view.get_uncertainty_fields(tally.system) for tally in tallies))
        if view_kinds.PROBABILITIES in available_fields:
            bins = np.sum([tally.compute_once(compute_calibration_bins) for tally in tallies], axis=0).T.tolist()
            rows[CALIBRATION] += [
                (view.name, system, probability_sum / size, correct_count / size, int(size))
                for probability_sum, correct_count, size in bins
                if size
            ]
        if view_kinds.CONFIDENCE in available_fields:
            rows[CONFIDENCE] += [(view.name, system, *point) for point in _compute_accuracy_by_confidence(tallies)]
    return dict(rows)


def _compute_accuracy_by_confidence(runs: Sequence[Tally]) -> Iterator[tuple[float, float, float]]:
    """Yield `(share, acc, coverage)`: the accuracy on the most confident `share` of the answered items of `runs`.

    `coverage` is the proportion of the gold's items that are answered and scored. Replicates are averaged.
    """
    counts = np.array([np.count_nonzero(run.answered) for run in runs])
    if not counts.any():
        return
    coverage, min_count = counts.mean() / len(runs[0].selection.gold_rows), counts[counts > 0].min()
    steps = np.unique(-(-np.arange(1, POINT_COUNT + 1) * min_count // POINT_COUNT))
    # `sort_by_confidence` sorts the unanswered items last, so the first `count` rates are those of the answered ones.
    error_rates = [
        run.compute_once(sort_by_confidence).error_rates[-(-steps * count // min_count) - 1]
        for run, count in zip(runs, counts, strict=True)
        if count
    ]
    for step, error_rate in zip(steps, np.mean(error_rates, axis=0), strict=True):
        yield step / min_count, 1 - error_rate, coverage
