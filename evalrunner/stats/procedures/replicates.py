"""The variance of a mean over runs, with items and runs as crossed random effects."""

from typing import NamedTuple

import numpy as np
lazy from scipy import special

from evalrunner.stats.distributions import TAIL_PROBABILITY, compute_t_critical_value
from evalrunner.stats.pairs import Pairs
from evalrunner.utils.arrays import Floats


class RunVariance(NamedTuple):
    """What the sampling of runs adds to the variance of each score or difference. All fields add over systems."""

    variance: Floats
    satterthwaite_term: Floats  # of the denominator of Satterthwaite's degrees of freedom
    banerjee_term: Floats  # of the squared half-width of Banerjee's interval
    system_count: Floats  # of the systems that have several runs

    @classmethod
    def from_count(cls, count: int) -> RunVariance:
        """Return the fields of `count` systems that have one run each."""
        return cls(*np.zeros((4, count)))

    def sum_pairs(self, pairs: Pairs) -> RunVariance:
        """Return the fields of the difference of each of `pairs`."""
        return RunVariance(*np.add(*pairs.take_sides(np.array(self).T)).T)


def estimate_run_variance(
    between_runs: Floats, item_variance: Floats, single_run_variance: Floats, run_counts: Floats
) -> RunVariance:
    """Return what the sampling of runs adds to the variance of each system's score.

    The item-by-run interaction is part of both `between_runs` and `item_variance`, so it is subtracted once.

    Args:
        between_runs: The sample variance of the runs' scores, divided by their number. It is 0 for a single run.
        item_variance: The variance of the mean score over samples of items, with the runs held fixed.
        single_run_variance: The mean over runs of that variance for one run.
        run_counts: The number of runs.
    """
    degrees_of_freedom = np.maximum(run_counts - 1, 1)
    interaction = np.maximum(single_run_variance - item_variance, 0) / degrees_of_freedom
    return RunVariance(
        np.maximum(between_runs - interaction, 0),
        between_runs**2 / degrees_of_freedom,
        # Subtracting all of the interaction would undercover with two runs.
        compute_t_critical_value(degrees_of_freedom) ** 2 * np.maximum(between_runs - interaction / 4, 0),
        (run_counts > 1).astype(float),
    )


def add_run_variance(item_variance: Floats, degrees_of_freedom: Floats, runs: RunVariance) -> tuple[Floats, Floats]:
    """Return the total variance and its degrees of freedom.

    They are Satterthwaite's if two systems have several runs. With one such system, two or three runs agree by
    chance too often for that, so they are those at which the interval is as wide as Banerjee's.

    Args:
        item_variance: The variance over samples of items.
        degrees_of_freedom: Those of `item_variance`, and the most that the result can have.
        runs: What the sampling of runs adds.
    """
    variance = item_variance + runs.variance
    if not runs.system_count.any():
        return variance, degrees_of_freedom
    with np.errstate(divide="ignore", invalid="ignore"):
        satterthwaite = variance**2 / (item_variance**2 / degrees_of_freedom + runs.satterthwaite_term)
        squared_margin = compute_t_critical_value(degrees_of_freedom) ** 2 * item_variance + runs.banerjee_term
        banerjee = special.stdtridf(1 - TAIL_PROBABILITY, np.sqrt(squared_margin / variance))
    combined = np.clip(np.where(runs.system_count > 1, satterthwaite, banerjee), 1, degrees_of_freedom)
    return variance, np.where(np.isnan(combined) | (runs.satterthwaite_term < 1e-100), degrees_of_freedom, combined)
