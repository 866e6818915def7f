"""Two-sided tests on plain numbers, and Holm's correction.

Each test takes many comparisons at once, as one entry or one row of an array each. It returns two rows: the statistic,
which is positive where the first system scores higher, and p. Only `scipy.special` is used, because importing and
calling `scipy.stats` would double the time of a small evaluation.
"""

from functools import lru_cache

import numpy as np
lazy from scipy import special

from evalrunner.utils.arrays import Bools, Floats, Ints

Numbers = Floats | Ints | float


def round_off_noise(values: Floats) -> Floats:
    """Round `values` so that mathematically equal ones, such as 1/3 - 1/6 and 1/6, tie."""
    return np.round(values, 12)


def compute_ranks(values: Floats) -> Floats:
    """Return the ranks of `values` from 1. Ties get their mean rank."""
    _, tie_indices, tie_sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(tie_sizes) - (tie_sizes - 1) / 2)[tie_indices]


def run_sign_test(wins: Numbers, losses: Numbers) -> Floats:
    """Run the exact binomial test of `wins` against `losses`."""
    one_tail = special.betainc(np.maximum(wins, losses), np.minimum(wins, losses) + 1, 0.5)
    return np.array([wins - losses, np.where(wins == losses, 1, np.minimum(2 * one_tail, 1))])


def run_proportion_test(successes_a: Numbers, total_a: Numbers, successes_b: Numbers, total_b: Numbers) -> Floats:
    """Run the pooled z-test of `successes_a / total_a` against `successes_b / total_b`."""
    pooled = (successes_a + successes_b) / (total_a + total_b)
    variance = pooled * (1 - pooled) * (1 / total_a + 1 / total_b)
    return run_z_test(successes_a / total_a - successes_b / total_b, variance)


def run_z_test(difference: Numbers, variance: Numbers) -> Floats:
    """Run the z-test of `difference` with `variance`. A variance of 0 gives p = 1."""
    z = difference / np.sqrt(np.where(variance <= 0, np.inf, variance)) + 0.0  # never -0.0
    return np.array([z, 2 * special.ndtr(-np.abs(z))])


def run_t_test(difference: Numbers, variance: Numbers, unit_count: Numbers) -> Floats:
    """Run Student's t-test of `difference` with `variance`, on `unit_count - 1` degrees of freedom."""
    with np.errstate(divide="ignore", invalid="ignore"):
        t = np.where((np.abs(difference) < 1e-12) | (unit_count < 2), 0, difference / np.sqrt(np.maximum(variance, 0)))
    return np.array([t, 2 * special.stdtr(np.maximum(unit_count - 1, 1), -np.abs(t))])


def run_paired_t_test(differences: Floats, is_counted: Bools | None = None) -> Floats:
    """Run the t-test on each row of `differences`. Entries where `is_counted` is false must be 0, and are ignored."""
    n = _count_sample_sizes(differences, is_counted)
    mean = differences.sum(axis=1) / np.maximum(n, 1)
    deviations = differences - (mean[:, None] if is_counted is None else mean[:, None] * is_counted)
    return run_t_test(mean, np.einsum("ij,ij->i", deviations, deviations) / np.maximum(n * (n - 1), 1), n)


def run_wilcoxon_test(differences: Floats, is_counted: Bools | None = None) -> Floats:
    """Run the signed-rank test on each row of `differences`, with `is_counted` as in `run_paired_t_test`.

    Zeros are dropped. The p-value is exact for the sample sizes at which SciPy's default is.
    """
    row_count, n = len(differences), _count_sample_sizes(differences, is_counted)
    row, rank, size, negative_count = _group_ties(differences)
    statistic = np.bincount(row, rank * (size - 2 * negative_count), row_count)
    p = run_z_test(statistic, np.bincount(row, rank**2 * size, row_count))[1]
    offsets = np.searchsorted(row, np.arange(row_count + 1))
    has_ties_or_zeros = np.diff(offsets) < n
    for i in np.flatnonzero(n <= np.where(has_ties_or_zeros, 13, 50)).tolist():
        ties = slice(offsets[i], offsets[i + 1])
        doubled = np.repeat(2 * rank[ties], size[ties]).astype(int)  # so that mean ranks are integers
        doubled_smaller_sum = round(doubled.sum() / 2 - abs(statistic[i]))
        p[i] = min(1, 2 * _compute_subset_sum_cdf(tuple(doubled.tolist()))[doubled_smaller_sum])
    return np.array([statistic, p])


def adjust_holm(p: Floats) -> Floats:
    """Return the p-values `p` after Holm's step-down correction over those that are not NaN."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    remaining_counts = np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * remaining_counts), 1)
    return adjusted


def _count_sample_sizes(differences: Floats, is_counted: Bools | None) -> Ints:
    """Return the number of entries in each row of `differences` for which `is_counted` holds; by default all."""
    if is_counted is None:
        return np.full(len(differences), differences.shape[1])
    return np.count_nonzero(is_counted, axis=1)


def _group_ties(differences: Floats) -> tuple[Ints, Floats, Ints, Ints]:
    """Return the row, mean rank, size and negative count of each set of nonzero `differences` of equal magnitude."""
    # With its sign moved to the last bit, a float sorts by magnitude. That is several times as fast as an argsort.
    bits, width = np.ascontiguousarray(differences, float).view(np.uint64), differences.shape[1]
    keys = np.sort(bits << 1 | bits >> 63, axis=1)
    magnitudes = keys >> 1
    is_first = np.ones(keys.shape, bool)
    np.not_equal(magnitudes[:, 1:], magnitudes[:, :-1], out=is_first[:, 1:])
    starts = np.flatnonzero(is_first)
    sizes, negatives = np.diff(starts, append=keys.size), np.add.reduceat((keys & 1).ravel(), starts).view(np.int64)
    row, is_zero = starts // width, magnitudes.take(starts) == 0
    zero_counts = np.bincount(row[is_zero], sizes[is_zero], len(keys))
    rank = starts - (np.arange(len(keys)) * width + zero_counts)[row] + (sizes + 1) / 2
    return row[~is_zero], rank[~is_zero], sizes[~is_zero], negatives[~is_zero]


@lru_cache(4096)
def _compute_subset_sum_cdf(terms: tuple[int, ...]) -> Floats:
    """Return, for each integer from 0, the probability that a random subset of `terms` sums to at most that."""
    counts = np.zeros(sum(terms) + 1)
    counts[0] = 1
    for term in terms:
        counts[term:] += counts[:-term]
    return np.cumsum(counts / 2 ** len(terms))
