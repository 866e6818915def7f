"""Extracts from several data sets' analyses what a suite reads from their result tables."""

from collections.abc import Sequence

import numpy as np

from evalrunner.stats import PairedAnalysis
from evalrunner.stats.data_set_means import DataSetEstimates, compute_relative_widths, compute_run_margins
from evalrunner.stats.estimates import Replicated


def stack_scores(analyses: Sequence[PairedAnalysis]) -> DataSetEstimates:
    """Return the scores of `analyses`, which has an entry for each data set."""
    return _stack_estimates(list(map(_extract_scores, analyses)))


def stack_differences(analyses: Sequence[PairedAnalysis]) -> DataSetEstimates:
    """Return the differences of `analyses`, which has an entry for each data set."""
    return _stack_estimates(list(map(_extract_differences, analyses)))


def _stack_estimates(rows: Sequence[DataSetEstimates]) -> DataSetEstimates:
    return DataSetEstimates(*map(np.array, zip(*rows, strict=True)))


def _extract_scores(analysis: PairedAnalysis) -> DataSetEstimates:
    low, high, methods = zip(*(row for by_system in analysis.intervals for row in by_system.values()), strict=True)
    unit_counts = [
        estimate.unit_count if sample.units.clusters is None else sample.units.cluster_count
        for sample in analysis.samples
        for estimate in sample.estimates.values()
    ]
    variances, run_counts = np.array(
        [(e.run_variance, len(e.replicates)) if isinstance(e, Replicated) else (0, 1) for e in analysis.estimates]
    ).T
    return DataSetEstimates(
        value=np.array([estimate.value for estimate in analysis.estimates]),
        low=np.array(low),
        high=np.array(high),
        method=np.array(methods, object),
        standard_error=np.full(len(low), np.nan),
        degrees_of_freedom=np.array(unit_counts) - 1.0,
        run_margin=compute_run_margins(variances * run_counts, run_counts),
        relative_width=compute_relative_widths(np.array(low), np.array(high)),
    )


def _extract_differences(analysis: PairedAnalysis) -> DataSetEstimates:
    tests, scores = analysis.comparisons, _extract_scores(analysis)
    return DataSetEstimates(
        value=np.subtract(*analysis.values),
        low=tests.low,
        high=tests.high,
        method=tests.method,
        standard_error=tests.standard_error,
        degrees_of_freedom=tests.degrees_of_freedom,
        run_margin=np.hypot(*analysis.pairs.take_sides(scores.run_margin)),
        relative_width=np.maximum(*analysis.pairs.take_sides(scores.relative_width)),
    )
