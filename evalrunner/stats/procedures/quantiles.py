"""Intervals and paired comparisons of quantiles. All derive from the proportion of items below a value."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
lazy from scipy import special

from evalrunner.stats.distributions import TAIL_PROBABILITY, compute_t_critical_value
from evalrunner.stats.estimates import Bounds, Quantile, Share, list_replicates
from evalrunner.stats.outcomes import Comparisons, ScoreIntervals, add_adjustment, concatenate_outcomes, repeat_method
from evalrunner.stats.procedures.bootstrap_quadrature import Z_GRID, integrate_differences
from evalrunner.stats.procedures.covariance import compute_jackknife_moments, count_overlaps
from evalrunner.stats.procedures.replicates import RunVariance, add_run_variance, estimate_run_variance
from evalrunner.stats.samples import PairedSample
from evalrunner.stats.sampling_units import FEW_UNITS
from evalrunner.utils.arrays import Bools, Floats, Ints

MIN_TAIL_ITEM_COUNT = 3  # on the smaller side of the quantile
UNBOUNDED_VALUE = 1e150  # stands for an infinite bound, so that differences stay defined
NORMAL_DEGREES_OF_FREEDOM = 1e9
NEAR_BOUND_GRID_INDICES = np.searchsorted(Z_GRID, [-3, 3])  # a quantile is near a bound within three standard errors


class QuantileProcedure:
    """The intervals and comparisons of the quantiles in `samples`, for a metric with `bounds`."""

    def __init__(self, samples: Sequence[PairedSample], bounds: Bounds) -> None:
        self._samples = [_QuantileSample(sample, bounds) for sample in samples if sample.estimates]

    def compute_intervals(self) -> ScoreIntervals:
        """Return the interval of each estimate."""
        return concatenate_outcomes([sample.compute_intervals() for sample in self._samples])

    def compare_pairs(self) -> Comparisons:
        """Return each pair's p-value and interval, both from one bootstrap distribution."""
        return concatenate_outcomes([sample.compare_pairs() for sample in self._samples])


class _QuantileSample:
    """Several systems' quantiles on the same items."""

    def __init__(self, sample: PairedSample, bounds: Bounds) -> None:
        self._estimates, self._units, self._pairs = list(sample.estimates.values()), sample.units, sample.pairs
        self._bounds = np.array([max(bounds[0], -UNBOUNDED_VALUE), min(bounds[1], UNBOUNDED_VALUE)])
        self._values = np.array([estimate.value for estimate in self._estimates])
        self._runs = [run for e in self._estimates for run in list_replicates(e) if isinstance(run, Quantile)]
        self._run_counts = np.array([len(list_replicates(estimate)) for estimate in self._estimates])
        self._first_runs = np.cumsum(self._run_counts) - self._run_counts
        self._item_count, self._probability = len(self._runs[0].items), self._runs[0].probability
        self._is_clustered = self._units.clusters is not None
        self._degrees_of_freedom = min(self._units.degrees_of_freedom, NORMAL_DEGREES_OF_FREEDOM)
        tail_probability = min(self._probability, 1 - self._probability)
        if self._is_clustered:
            self._has_too_few_units = self._units.cluster_count * tail_probability <= FEW_UNITS / 2
        else:
            self._has_too_few_units = self._item_count * tail_probability < MIN_TAIL_ITEM_COUNT

    def compute_intervals(self) -> ScoreIntervals:
        """Return each system's interval between two order statistics, widened for the variance between its runs."""
        if self._has_too_few_units:
            return ScoreIntervals.from_count(len(self._estimates))
        limits = self._average_runs(self._run_limits)
        if (is_replicated := self._run_counts > 1).any():
            degrees_of_freedom = np.full(len(limits), self._degrees_of_freedom)
            variance, degrees_of_freedom = add_run_variance(
                self._item_variances, degrees_of_freedom, self._run_variance
            )
            margins = compute_t_critical_value(degrees_of_freedom) * np.sqrt(variance)
            replicated_limits = self._take_quantiles(np.outer(margins, [-1, 1]))
            limits[is_replicated] = _discard_unbounded(replicated_limits.T).T[is_replicated]
        methods = repeat_method("woodruff+clusters" if self._is_clustered else "order_statistics", len(limits))
        return ScoreIntervals(limits[:, 0], limits[:, 1], methods)

    def compare_pairs(self) -> Comparisons:
        """Return the percentile bootstrap of each pair's difference."""
        pairs = self._pairs
        if self._has_too_few_units or not len(pairs):
            return Comparisons.from_count(len(pairs))
        covariances = self._system_covariances[pairs.first, pairs.second]
        item_variance = np.maximum(np.add(*pairs.take_sides(self._item_variances)) - 2 * covariances, 0)
        _, degrees_of_freedom = add_run_variance(
            item_variance, np.full(len(pairs), self._degrees_of_freedom), self._run_variance.sum_pairs(pairs)
        )
        deviations = np.sqrt(self._item_variances + self._run_variance.variance)
        correlations = np.clip(covariances / np.multiply(*pairs.take_sides(deviations)), -1, 1)
        tables = self._take_quantiles(np.outer(deviations, Z_GRID))
        p, low, high = integrate_differences(tables, pairs, correlations, degrees_of_freedom)
        # Near a bound, ties between the systems cut the distribution short at 0. An interval that contains 0 is then
        # extended to that of uncorrelated ranks.
        central = tables[:, NEAR_BOUND_GRID_INDICES]
        is_near_bound = (np.abs(central - self._bounds) <= 1e-9 * np.abs(self._bounds)).any(axis=1)
        if (is_cut := np.logical_or(*pairs.take_sides(is_near_bound)) & (low <= 0) & (high >= 0)).any():
            cut_pairs = replace(pairs, first=pairs.first[is_cut], second=pairs.second[is_cut])
            _, *limits = integrate_differences(tables, cut_pairs, np.zeros(len(cut_pairs)), degrees_of_freedom[is_cut])
            low[is_cut], high[is_cut] = np.minimum(low[is_cut], limits[0]), np.maximum(high[is_cut], limits[1])
        difference = np.subtract(*pairs.take_sides(self._values))
        is_tied = (np.abs(difference) < 1e-9) & (low <= 0) & (high >= 0)
        p[is_tied] = 1
        low, high = _discard_unbounded(np.array([low, high]))
        return Comparisons(
            np.copysign(special.ndtri(p / 2), difference) + 0.0,
            p,
            low,
            high,
            add_adjustment(repeat_method("quantile_bootstrap", len(pairs)), "clusters", self._is_clustered),
            (high - low) / (2 * compute_t_critical_value(degrees_of_freedom)),
            np.where(degrees_of_freedom < NORMAL_DEGREES_OF_FREEDOM / 10, degrees_of_freedom, np.nan),
        )

    def _take_quantiles(self, normal_scores: Floats) -> Floats:
        """Return each system's order statistics at its row of `normal_scores`, averaged over its runs.

        A normal score is a distance from the quantile's rank, in standard deviations of one run's rank.
        """
        offsets = normal_scores.repeat(self._run_counts, axis=0) * self._rank_deviations[:, None]
        positions = self._item_count * self._probability + offsets
        ranks = np.floor(positions).astype(np.intp)
        tables = np.array([run.sorted_items.take(row, mode="clip") for run, row in zip(self._runs, ranks, strict=True)])
        tables[ranks < 0], tables[ranks >= self._item_count] = self._bounds
        return self._average_runs(tables)

    def _average_runs(self, by_run: Floats) -> Floats:
        """Return the mean of the rows of `by_run` over each system's runs."""
        if len(self._runs) == len(self._estimates):
            return by_run
        return np.add.reduceat(by_run, self._first_runs) / self._run_counts[:, None]

    @cached_property
    def _run_limits(self) -> Floats:
        """Each run's interval, which is NaN if the sample does not reach far enough on both sides."""
        lower, upper = self._find_lower_ranks(self._probability), self._find_lower_ranks(1 - self._probability)
        return np.array(
            [
                run.sorted_items[[low, -1 - high]] if min(low, high) >= 0 else (np.nan, np.nan)
                for run, low, high in zip(self._runs, lower, upper, strict=True)
            ],
            float,
        )

    def _find_lower_ranks(self, probability: float) -> Ints:
        """Return each run's rank, from 0, of the lower limit of the quantile at `probability`; negative if none."""
        if not self._is_clustered:
            return np.full(len(self._runs), _find_binomial_lower_rank(self._item_count, probability))
        margins = compute_t_critical_value(self._units.degrees_of_freedom) * self._rank_deviations
        return np.floor(self._item_count * probability - 0.5 - margins).astype(int)

    @cached_property
    def _run_variance(self) -> RunVariance:
        """In normal scores, from each run's rank of its system's quantile. Values would hide it at gaps and ties."""
        if len(self._runs) == len(self._estimates):
            return RunVariance.from_count(len(self._estimates))
        between_runs, expected_rank = np.zeros(len(self._estimates)), self._item_count * self._probability
        for index in np.flatnonzero(self._run_counts > 1).tolist():
            runs = slice(self._first_runs[index], self._first_runs[index] + self._run_counts[index])
            ties = np.array([_find_tied_ranks(run, self._values[index]) for run in self._runs[runs]])
            ranks = np.clip(expected_rank, ties[:, 0], ties[:, 1])
            between_runs[index] = np.var(ranks, ddof=1) / len(ranks) / np.mean(self._rank_deviations[runs] ** 2)
        single_run_variance = np.ones(len(between_runs))
        return estimate_run_variance(between_runs, self._item_variances, single_run_variance, self._run_counts * 1.0)

    @cached_property
    def _item_variances(self) -> Floats:
        """The variance of each system's mean normal score, with its runs held fixed. It is 1 for a single run."""
        return np.maximum(self._system_covariances.diagonal(), 1e-6)

    @cached_property
    def _system_covariances(self) -> Floats:
        """Between every two systems' mean normal scores: the mean correlation between their runs' ranks."""
        deviations = np.sqrt(np.maximum(self._covariances.diagonal(), 1e-30))
        # Two runs are taken to disagree on at least one item, since a sample can miss rare disagreements.
        max_correlation = 1 - 0.5 / (self._item_count * self._probability * (1 - self._probability))
        correlations = np.clip(self._covariances / np.outer(deviations, deviations), -1, max_correlation)
        np.fill_diagonal(correlations, 1)
        return self._average_runs(self._average_runs(correlations).T)

    @cached_property
    def _rank_deviations(self) -> Floats:
        """For each run, the standard deviation of the number of items below the true quantile."""
        design_effects = np.ones(len(self._runs))
        if self._is_clustered:
            proportions = np.array([np.count_nonzero(is_below) for is_below in self._are_below]) / self._item_count
            binomial_variances = proportions * (1 - proportions) / self._item_count
            # If all items tie, assume that each cluster's items are perfectly correlated.
            design_effects *= self._item_count / (self._units.degrees_of_freedom + 1)
            np.divide(self._covariances.diagonal(), binomial_variances, design_effects, where=binomial_variances > 0)
        return np.sqrt(self._item_count * self._probability * (1 - self._probability) * np.maximum(design_effects, 1))

    @cached_property
    def _covariances(self) -> Floats:
        """Between every two runs' proportions of items below their quantiles."""
        if self._is_clustered:
            proportions = [self._units.group_estimate(Share(is_below)) for is_below in self._are_below]
            return compute_jackknife_moments(proportions).covariances
        joint = count_overlaps(self._are_below) / self._item_count
        return (joint - np.outer(joint.diagonal(), joint.diagonal())) / self._item_count

    @cached_property
    def _are_below(self) -> list[Bools]:
        """For each run, whether each item is below the quantile. Ties go to the side that keeps the split nearest."""
        masks = []
        for run in self._runs:
            below, at_most = _find_tied_ranks(run, run.value)
            include_ties = at_most + below <= 2 * self._item_count * self._probability
            masks.append(run.items <= run.value if include_ties else run.items < run.value)
        return masks


def _find_tied_ranks(run: Quantile, value: float) -> tuple[int, int]:
    """Return the numbers of the items of `run` that are below `value`, and that are at most `value`."""
    return int(run.sorted_items.searchsorted(value, "left")), int(run.sorted_items.searchsorted(value, "right"))


def _discard_unbounded(limits: Floats) -> Floats:
    """Return the two rows of `limits`, with NaN for each interval that reaches an infinite bound."""
    return np.where((np.abs(limits) < UNBOUNDED_VALUE / 1e6).all(axis=0), limits, np.nan)


def _find_binomial_lower_rank(item_count: int, probability: float) -> int:
    """Return the rank, from 0, of the lower limit of the quantile at `probability` of independent items, or -1."""
    expected = item_count * probability
    ranks = range(max(int(expected - 2 * np.sqrt(item_count)), 0), min(int(expected) + 1, item_count))
    count = bisect_right(
        ranks, TAIL_PROBABILITY, key=lambda rank: special.betainc(item_count - rank, rank + 1, 1 - probability)
    )
    return ranks[count - 1] if count else -1
