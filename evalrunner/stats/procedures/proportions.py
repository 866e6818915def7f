"""Intervals and the exact McNemar test for proportions of independent items."""

import numpy as np
lazy from scipy import special

from evalrunner.stats.distributions import TAIL_PROBABILITY, Z_CRITICAL_VALUE
from evalrunner.stats.elementary_tests import run_sign_test
from evalrunner.stats.outcomes import Comparisons, ScoreIntervals
from evalrunner.utils.arrays import Floats

MIN_WILSON_COUNT = 5  # with fewer successes or failures, Wilson's interval undercovers
INTERVAL_METHODS = np.array(["wilson", "clopper_pearson"], object)


def compute_proportion_intervals(successes: Floats, totals: Floats) -> ScoreIntervals:
    """Return Wilson's interval of each `successes / totals`, or Clopper and Pearson's near 0 or 1."""
    z_squared = Z_CRITICAL_VALUE**2
    centre = (successes + z_squared / 2) / (totals + z_squared)
    margin = np.sqrt(z_squared * (successes * (totals - successes) / totals + z_squared / 4)) / (totals + z_squared)
    low, high = centre - margin, centre + margin
    if (is_exact := np.minimum(successes, totals - successes) < MIN_WILSON_COUNT).any():
        low[is_exact], high[is_exact] = _compute_clopper_pearson_limits(successes[is_exact], totals[is_exact])
    return ScoreIntervals(low, high, INTERVAL_METHODS[is_exact.astype(np.intp)])


def compare_proportions(wins: Floats, losses: Floats, item_counts: Floats) -> Comparisons:
    """Return the exact McNemar test of each pair, and the melded interval that is compatible with it.

    Args:
        wins: The number of items that only the first system has correct.
        losses: The number of items that only the second system has correct.
        item_counts: The number of all items.
    """
    discordant_counts = wins + losses
    statistic, p = run_sign_test(wins, losses)
    discordance_limits = _compute_clopper_pearson_limits(discordant_counts, item_counts)
    return Comparisons.from_count(len(wins), "mcnemar_exact")._replace(
        statistic=statistic,
        p=p,
        low=_compute_melded_lower_limit(wins, losses, item_counts, *discordance_limits),
        high=0 - _compute_melded_lower_limit(losses, wins, item_counts, *discordance_limits),
        standard_error=np.sqrt(discordant_counts - (wins - losses) ** 2 / item_counts) / item_counts,
    )


def _compute_clopper_pearson_limits(successes: Floats, totals: Floats) -> tuple[Floats, Floats]:
    """Return the exact lower and upper limits of each `successes / totals`."""
    return _compute_lower_limit(successes, totals), 1 - _compute_lower_limit(totals - successes, totals)


def _compute_lower_limit(successes: Floats, totals: Floats) -> Floats:
    """Return Clopper and Pearson's lower limit of each `successes / totals`."""
    return np.where(successes == 0, 0, special.betaincinv(successes, totals - successes + 1, TAIL_PROBABILITY))


def _compute_melded_lower_limit(
    wins: Floats, losses: Floats, item_counts: Floats, discordance_low: Floats, discordance_high: Floats
) -> Floats:
    """Return the lower limit of `(wins - losses) / item_counts`, which is positive exactly if McNemar's test rejects.

    The difference is the product of the discordance (the proportion of discordant items) and the balance (wins minus
    losses per discordant item). Fay and Lumbard's limit is a quantile of the product of their beta confidence
    distributions. This approximates it from each factor's mean and limit, by Donner and Zou's formula for a ratio.
    """
    discordant_counts = wins + losses
    balance = (wins - losses - 1) / (discordant_counts + 1)
    balance_low = 2 * _compute_lower_limit(wins, discordant_counts) - 1
    is_positive = balance_low > 0
    discordance = (discordant_counts + ~is_positive) / (item_counts + 1)
    ratio = discordance / np.where(is_positive, discordance_low, discordance_high)
    # The limit is `discordance * x`, where (balance - x)² = (balance - balance_low)² + x² (1 - ratio)².
    quadratic, constant = ratio * (2 - ratio), balance_low * (2 * balance - balance_low)
    root = np.sqrt(np.maximum(balance**2 - quadratic * constant, 0))
    with np.errstate(divide="ignore", invalid="ignore"):  # each form of the solution is stable for one sign
        return discordance * np.where(balance > 0, constant / (balance + root), (balance - root) / quadratic)
