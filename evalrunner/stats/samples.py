"""A paired sample is several systems' estimates of one metric on the same items.

Slices, and pairs that skip different items, make thousands of small samples, so procedures take many at once.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalrunner.stats.estimates import Estimate
from evalrunner.stats.pairs import NO_PAIRS, Pairs
from evalrunner.stats.sampling_units import SamplingUnits
from evalrunner.utils.arrays import Floats


@dataclass(frozen=True)
class PairedSample:
    """Several systems' estimates of one metric on the same items.

    Args:
        estimates: By system.
        requested_pairs: The pairs to compare. Those that lack an estimate are dropped.
        partitions: The sampling units, for each way in which the items may depend on each other.
    """

    estimates: Mapping[str, Estimate]
    requested_pairs: Pairs = NO_PAIRS
    partitions: Sequence[SamplingUnits] = (SamplingUnits(),)

    @cached_property
    def pairs(self) -> Pairs:
        """The requested pairs that have two estimates, as indices into `estimates`."""
        return self.requested_pairs.restrict_to(list(self.estimates))[1]

    @property
    def units(self) -> SamplingUnits:
        """The sampling units of the first partition."""
        return self.partitions[0]


class BlockDiagonalMatrix:
    """A value for every two estimates of one sample, from each sample's square matrix in `blocks`.

    Estimates are indexed consecutively across samples, as in `Pairs.from_parts`.
    """

    def __init__(self, blocks: Sequence[Floats]) -> None:
        self._values, row_offsets, cell_count = np.concatenate([block.ravel() for block in blocks]), list[int](), 0
        for size in map(len, blocks):
            row_offsets += [cell_count + row * size - len(row_offsets) for row in range(size)]
            cell_count += size * size
        self._row_offsets = np.array(row_offsets, np.intp)  # each minus the index of its sample's first estimate

    @property
    def diagonal(self) -> Floats:
        """The value of each estimate with itself."""
        return self._values[self._row_offsets + np.arange(len(self._row_offsets))]

    def take_pairs(self, pairs: Pairs) -> Floats:
        """Return the value of each of `pairs`."""
        return self._values[self._row_offsets[pairs.first] + pairs.second]


def build_padded_matrix[T](build_matrix: Callable[[list[T]], Floats], entries: Sequence[T | None]) -> Floats:
    """Return `build_matrix` of the `entries` that are not None, with NaN in the row and column of each None."""
    present = [entry for entry in entries if entry is not None]
    if present and len(present) == len(entries):
        return build_matrix(present)
    matrix = np.full((len(entries), len(entries)), np.nan)
    if present:
        indices = [index for index, entry in enumerate(entries) if entry is not None]
        matrix[np.ix_(indices, indices)] = build_matrix(present)
    return matrix
