"""Paired permutation tests: how often does swapping two systems' predictions give as large a difference?"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from itertools import batched
from typing import cast

import numpy as np
from numpy.typing import NDArray

from evalrunner.stats.estimates import Estimate, Macro, Share
from evalrunner.stats.estimates.class_scores import MacroTerms
from evalrunner.stats.pairs import Pairs
from evalrunner.stats.procedures.swap_matrix import SWAP_TYPE, SwapFunction
from evalrunner.stats.procedures.swaps import SwapFunctionFactory, linearize_estimate
from evalrunner.stats.sampling_units import SamplingUnits
from evalrunner.utils.arrays import Floats, Ints

# From two systems' names and their sampling units to the unit count and a swap function that scores them again.
Rescorer = Callable[[str, str, SamplingUnits], tuple[int, SwapFunction]]
MAX_BATCH_CELLS = 2**21  # units times swaps
MIN_BATCH_SIZE = 8
MAX_CHUNK_CELLS = 2**22  # units times pairs


class RandomizationTest:
    """The approximate randomization test of the metrics of one set of items. It caches what metrics have in common.

    Args:
        resamples: The number of random swaps.
        seed: The seed of the swaps.
        macro_terms: The terms of the macro averages that will be tested. They are all tested with the first of them.
    """

    def __init__(self, resamples: int, seed: int, macro_terms: Collection[MacroTerms] = ()) -> None:
        self._resamples, self._seed, self._macro_terms = resamples, seed, list(macro_terms)
        # An entry holds the objects whose ids are its key, so that those stay unique.
        self._cache: dict[tuple, tuple[object, Floats]] = {}

    def compute_p_values(
        self, estimates: list[Estimate], pairs: Pairs, units: SamplingUnits, rescore: Rescorer
    ) -> Floats:
        """Return the p-value of each of `pairs`.

        Args:
            estimates: One metric's estimates on the same items.
            pairs: Indices into `estimates`.
            units: The sampling units, which are swapped whole.
            rescore: Used if the estimates do not suffice to score a swap.
        """
        by_metric, row = [estimates], 0
        sources: list[object] = [e.numerators for e in estimates if type(e) is Share and e.denominators is None]
        macros = [e for e in estimates if type(e) is Macro and e.terms in self._macro_terms]
        if len(macros) == len(estimates) and len({macro.terms for macro in macros}) == 1:
            by_metric = [[replace(macro, terms=terms) for macro in macros] for terms in self._macro_terms]
            row, sources = self._macro_terms.index(cast(MacroTerms, macros[0].terms)), [m.counts for m in macros]
        if len(sources) < len(estimates):
            return self._test_metrics(by_metric, pairs, units, rescore)[0]

        sources.append(units.clusters)
        if (key := (*map(id, sources), *pairs.iterate_indices())) not in self._cache:
            self._cache[key] = sources, self._test_metrics(by_metric, pairs, units, rescore)
        return self._cache[key][1][row]

    def _test_metrics(
        self, by_metric: list[list[Estimate]], pairs: Pairs, units: SamplingUnits, rescore: Rescorer
    ) -> Floats:
        """Return a row of p-values for each list of estimates in `by_metric`."""
        linearized = [[linearize_estimate(units.group_estimate(e)) for e in estimates] for estimates in by_metric]
        values = np.array([[estimate.value for estimate in estimates] for estimates in linearized]).T[..., None]
        first, second = values[pairs.first], values[pairs.second]
        factory = SwapFunctionFactory(linearized[0], units.clusters, linearized[1:])

        def iterate_functions() -> Iterator[tuple[list[int], int, SwapFunction]]:
            if not factory.is_applicable:
                yield from (([index], *rescore(a, b, units)) for index, (a, b) in enumerate(pairs))
                return
            indices = list(pairs.iterate_indices())
            for chunk in batched(range(len(pairs)), min(1 + MAX_CHUNK_CELLS // factory.unit_count, 256), strict=False):
                yield list(chunk), factory.unit_count, factory.build_function([indices[index] for index in chunk])

        extreme_counts = np.zeros((len(pairs), len(by_metric)))
        for chunk, unit_count, compute_differences in iterate_functions():
            for swaps in _generate_swaps(unit_count, self._resamples, self._seed):
                differences = compute_differences(swaps).reshape(len(chunk), len(by_metric), -1)
                extreme_counts[chunk] += _count_extreme(differences, first[chunk], second[chunk])
        return (extreme_counts.T + 1) / (self._resamples + 1)


def compute_exact_p_value(first: Estimate, second: Estimate) -> float:
    """Return the p-value over all swaps of the few units where `first` and `second` differ, or NaN if unscorable."""
    a, b = map(linearize_estimate, (first, second))
    factory = SwapFunctionFactory([a, b])
    if not factory.is_applicable:
        return np.nan
    count = np.count_nonzero(a.hash_units(slice(None)) != b.hash_units(slice(None)))
    swaps = (np.arange(2**count) >> np.arange(count)[:, None] & 1).astype(SWAP_TYPE)
    return float(_count_extreme(factory.build_function([(0, 1)])(swaps)[0], a.value, b.value) / swaps.shape[1])


def _count_extreme(differences: Floats, first: Floats | float, second: Floats | float) -> Ints:
    """Count the `differences` in each row that are at least `|first - second|` in size, or are undefined."""
    tolerance = 1e-12 * np.maximum(np.abs(first), 1)
    return np.count_nonzero(~(np.abs(differences) < np.abs(first - second) * (1 - 1e-9) - tolerance), axis=-1)


def _generate_swaps(unit_count: int, resamples: int, seed: int) -> Iterator[NDArray]:
    """Yield `resamples` random swaps from `seed`, in batches with a row for each of `unit_count` units."""
    generator, batch_size = (
        np.random.default_rng(seed).bit_generator,
        max(MAX_BATCH_CELLS // unit_count, MIN_BATCH_SIZE),
    )
    for start in range(0, resamples, batch_size):
        count = min(batch_size, resamples - start)
        words = generator.random_raw(unit_count * count // 64 + 1).astype("<u8", copy=False)
        bits = np.unpackbits(words.view(np.uint8), count=unit_count * count)
        yield bits.reshape(unit_count, count).astype(SWAP_TYPE)
