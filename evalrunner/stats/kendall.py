"""Kendall's tau-b between every two rankings at once, with SciPy's default p-values."""

from functools import cache

import numpy as np
lazy from scipy import special

from evalrunner.stats.elementary_tests import round_off_noise
from evalrunner.utils.arrays import Floats

MIN_SYSTEMS = 3


def compute_tau_b(scores: Floats) -> tuple[Floats, Floats]:
    """Return tau and p between the rows of `scores`, over the systems (columns) that have both scores."""
    tau, p = np.full((2, len(scores), len(scores)), np.nan)
    # Rows that have scores for the same systems share a pattern, and are compared together.
    patterns, pattern_indices = np.unique(~np.isnan(scores), axis=0, return_inverse=True)
    for i, j in np.ndindex(len(patterns), len(patterns)):
        shared = patterns[i] & patterns[j]
        if shared.sum() >= MIN_SYSTEMS:
            cells = np.ix_(pattern_indices == i, pattern_indices == j)
            x, y = (round_off_noise(scores[pattern_indices == k][:, shared]) for k in (i, j))
            tau[cells], p[cells] = _compute_complete_tau_b(x, y)
    return tau, p


def _compute_complete_tau_b(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Return tau and p between each row of `x` and each row of `y`, where no score is missing."""
    n = x.shape[1]
    pairs = n * (n - 1)  # each counted in both orders
    order_x, order_y = (np.sign(rows[:, :, None] - rows[:, None, :]) for rows in (x, y))
    balance = order_x.reshape(len(x), -1) @ order_y.reshape(len(y), -1).T / 2  # concordant less discordant

    # For each system, how many others it ties with; sums over systems give the standard sums over ties.
    ties_x, ties_y = ((order == 0).sum(axis=2) - 1.0 for order in (order_x, order_y))
    tied_pairs_x, tied_pairs_y = ties_x.sum(axis=1), ties_y.sum(axis=1)
    tied_triples_x, tied_triples_y = ((ties * (ties - 1)).sum(axis=1) for ties in (ties_x, ties_y))
    correction_x, correction_y = ((ties * (2 * ties + 7)).sum(axis=1) for ties in (ties_x, ties_y))
    untied = np.outer(pairs - tied_pairs_x, pairs - tied_pairs_y)
    variance = (
        (pairs * (2 * n + 5) - np.add.outer(correction_x, correction_y)) / 18
        + np.outer(tied_pairs_x, tied_pairs_y) / (2 * pairs)
        + np.outer(tied_triples_x, tied_triples_y) / (9 * pairs * (n - 2))
    )
    variance[untied == 0] = untied[untied == 0] = np.nan  # a constant row ranks nothing
    p = 2 * special.ndtr(-np.abs(balance) / np.sqrt(variance))

    # The number of concordant or of discordant pairs, whichever is smaller.
    minority_pairs = np.rint((pairs / 2 - np.abs(balance)) / 2).astype(int)
    has_no_ties = untied == pairs**2
    exact = has_no_ties & ((n <= 33) | (minority_pairs <= 1))
    if exact.any():
        p[exact] = np.minimum(2 * _compute_inversion_cdf(n)[minority_pairs[exact]], 1)
    return np.clip(2 * balance / np.sqrt(untied), -1, 1), p


@cache
def _compute_inversion_cdf(n: int) -> Floats:
    """Return the cumulative distribution of the number of inversions in a random permutation of `n` elements."""
    probabilities = np.ones(1)
    for k in range(2, n + 1):
        probabilities = np.convolve(probabilities, np.full(k, 1 / k))
    return np.cumsum(probabilities)
