"""Hashes of the content of sampling units, which order and compare units without regard to their ids."""

import numpy as np
from numpy.typing import NDArray

from evalrunner.utils.arrays import Ints

Hashes = NDArray[np.uint64]
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
IGNORED_BIT_COUNT = 12  # of a float's mantissa, since the last bits of a sum depend on the order of its terms


def hash_rows(*columns: NDArray) -> Hashes:
    """Return a hash of each row of the numeric or boolean `columns`, which have equal lengths."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        if column.dtype != np.uint64:
            bits = np.add(column, 0.0, dtype=float).view(np.uint64)  # the addition turns -0.0 into 0.0
            column = (bits + (1 << IGNORED_BIT_COUNT - 1)) >> IGNORED_BIT_COUNT
        hashes += column
        for _ in range(2):
            hashes *= MULTIPLIER
            hashes ^= hashes >> 32
    return hashes


def sum_hashes(hashes: Hashes, clusters: Ints | None) -> Hashes:
    """Return the sum of the items' `hashes` in each of `clusters`, or `hashes` if `clusters` is None."""
    if clusters is None:
        return hashes
    sums = np.zeros(int(clusters.max()) + 1, np.uint64)
    np.add.at(sums, clusters, hashes)
    return sums
