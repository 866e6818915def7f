"""The difference between two systems' scores when their predictions are swapped on some sampling units.

Each pair's units are ordered by a hash of their content. The same random swaps then give the same p-value whatever
the items' ids and order, and whichever other systems are evaluated.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from evalrunner.stats.estimates import (
    ClassScore,
    CurveArea,
    Estimate,
    LevelScore,
    LinearizedEstimate,
    Quantile,
    Ratio,
    SumScore,
)
from evalrunner.stats.hashing import Hashes, hash_rows, sum_hashes
from evalrunner.stats.procedures.class_swaps import build_class_score_function
from evalrunner.stats.procedures.quantile_swaps import build_quantile_function
from evalrunner.stats.procedures.swap_matrix import SwapFunction
from evalrunner.utils.arrays import Floats, Ints


def linearize_estimate(estimate: Estimate) -> Estimate:
    """Return the mean that varies under swaps as `estimate` does, if there is one, and otherwise `estimate`."""
    if isinstance(estimate, CurveArea):
        return estimate.swapped_mean
    return estimate.mean if isinstance(estimate, LinearizedEstimate | LevelScore) else estimate


def order_differing_units(first: Hashes, second: Hashes) -> Ints:
    """Return the units whose hashes `first` and `second` differ, in an order that depends only on those hashes."""
    differing = np.flatnonzero(first != second)
    return differing[np.argsort(hash_rows(first[differing], second[differing]))]


class SwapFunctionFactory:
    """Builds swap functions for pairs of `estimates`, whose sampling units are items, groups or `clusters`.

    The estimates are linearized and, except for quantiles, grouped by cluster. `variants` are other metrics' class
    scores of the same counts. A swap function has a row for each pair, and within that for each metric.
    """

    def __init__(
        self, estimates: Sequence[Estimate], clusters: Ints | None = None, variants: Sequence[Sequence[Estimate]] = ()
    ) -> None:
        self._estimates, self._clusters, self._variants = estimates, clusters, variants
        self._get_hashes = cache(self._hash_units)

    @property
    def is_applicable(self) -> bool:
        """Whether the estimates contain all that is needed to score a swap."""
        forms = Ratio, ClassScore, SumScore, Quantile
        return any(all(isinstance(estimate, form) for estimate in self._estimates) for form in forms)

    @property
    def unit_count(self) -> int:
        """The number of rows that swaps must have."""
        return len(self._get_hashes(0))

    def build_function(self, pairs: Sequence[tuple[int, int]]) -> SwapFunction:
        """Return the swap function of `pairs`, which are indices into the estimates."""
        swapped: list = [
            (self._estimates[i], self._estimates[j], order_differing_units(self._get_hashes(i), self._get_hashes(j)))
            for i, j in pairs
        ]
        if isinstance(self._estimates[0], Ratio):
            return _build_ratio_function(swapped)
        if isinstance(self._estimates[0], ClassScore):
            by_metric: list = [self._estimates, *self._variants]
            functions = [
                build_class_score_function([(scores[i], scores[j]) for scores in by_metric], units)
                for (i, j), (_, _, units) in zip(pairs, swapped, strict=True)
            ]
        elif isinstance(self._estimates[0], SumScore):
            functions = [_build_sum_score_function(*pair) for pair in swapped]
        else:
            functions = [build_quantile_function(a, b, units, self._clusters) for a, b, units in swapped]
        return lambda swaps: np.vstack([function(swaps) for function in functions])

    def _hash_units(self, index: int) -> Hashes:
        """Return the hash of each unit of the estimate at `index`."""
        estimate = self._estimates[index]
        if isinstance(estimate, Quantile):
            return sum_hashes(hash_rows(estimate.items), self._clusters)
        return np.asarray(estimate.hash_units(slice(None)))


def _build_ratio_function(pairs: Sequence[tuple[Ratio, Ratio, Ints]]) -> SwapFunction:
    """Return the swap function of `pairs`: two ratios each, and their differing units in order."""
    width = max(len(units) for _, _, units in pairs)
    has_denominators = any(a.denominators is not None or b.denominators is not None for a, b, _ in pairs)
    transfers = np.zeros((1 + has_denominators, len(pairs), width))
    for index, (a, b, units) in enumerate(pairs):
        numerators_a, numerators_b = a.numerators[units], b.numerators[units]
        differences = np.subtract(numerators_b, numerators_a, dtype=float)
        transfers[0, index, : len(units)] = differences
        if has_denominators:
            denominators_a, denominators_b = (
                1 if ratio.denominators is None else ratio.denominators[units] for ratio in (a, b)
            )
            transfers[1, index, : len(units)] = np.subtract(denominators_b, denominators_a, dtype=float)
    first, second = np.array([(a.sums, b.sums) for a, b, _ in pairs], float).transpose(1, 2, 0)[..., None]

    def compute_differences(swaps: NDArray) -> Floats:
        moved = transfers @ swaps[:width].astype(float)
        numerator, denominator = moved[0], moved[1] if has_denominators else 0
        with np.errstate(divide="ignore", invalid="ignore"):
            return (first[0] + numerator) / (first[1] + denominator) - (second[0] - numerator) / (
                second[1] - denominator
            )

    return compute_differences


def _build_sum_score_function(a: SumScore, b: SumScore, units: Ints) -> SwapFunction:
    """Return the swap function of one pair, which differs in `units`."""
    transfers = b.terms[:, units] - a.terms[:, units]

    def compute_differences(swaps: NDArray) -> Floats:
        moved = transfers @ swaps[: len(units)]
        return a.from_sums(*a.sums + moved) - b.from_sums(*b.sums - moved)

    return compute_differences
