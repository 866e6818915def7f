"""Power analysis: the difference that a test set can detect, and the items that a difference needs."""

import math

import numpy as np
lazy from scipy import special

from evalrunner.stats.distributions import compute_t_quantile
from evalrunner.utils.arrays import Floats

POWER = 0.8
MAX_ITEM_COUNT = 2**53  # a double represents every integer up to this exactly, so the result tables can store it


def compute_detectable_difference(standard_error: Floats, degrees_of_freedom: Floats, alpha: float) -> Floats:
    """Return the true difference that a two-sided test at level `alpha` detects with probability `POWER`.

    Args:
        standard_error: Of each difference.
        degrees_of_freedom: Of each standard error, or NaN for the normal distribution.
        alpha: The significance level.
    """
    critical_value = compute_t_quantile(degrees_of_freedom, 1 - alpha / 2)
    return (critical_value + compute_t_quantile(degrees_of_freedom, POWER)) * standard_error


def compute_required_item_count(
    difference: float, standard_error: float, item_count: int, method: str, alpha: float = 0.05
) -> int | None:
    """Return about how many items would detect a true `difference` with probability `POWER`.

    The standard error is taken to shrink with the square root of the item count, so more clustered items means
    more clusters of the same size. With `pseudo_observations` in `method` it shrinks faster, and the result is an
    upper estimate. With `replicates` the variance between runs does not shrink, and it is a lower estimate.

    Args:
        difference: The `difference` of a `paired` row of tests.csv.
        standard_error: That row's `standard_error`.
        item_count: The number of items on which the two systems were compared.
        method: That row's `method`.
        alpha: The significance level, without correction for multiple comparisons.

    Returns:
        The item count, or None if `difference` is 0, if `standard_error` is missing or 0, or if the count exceeds
        `MAX_ITEM_COUNT`, as it does for a `difference` that is only rounding error.
    """
    if not (abs(difference) > 1e-12 and standard_error > 0):
        return None
    z_sum = special.ndtri(1 - alpha / 2) + special.ndtri(POWER)
    required = item_count * (z_sum * standard_error / difference) ** 2
    if method == "mcnemar_exact":  # the exact test needs about one more discordant item than the z-test
        required *= (1 + np.sqrt(1 + 4 / (required * abs(difference)))) ** 2 / 4
    return math.ceil(required) if required <= MAX_ITEM_COUNT else None
