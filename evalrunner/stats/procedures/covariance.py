"""Sums of products between systems, from which every pair's test and interval follow.

One matrix product serves all pairs. It is computed in chunks that fit the processor's cache, so no system's
leave-one-out values exist all at once.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evalrunner.stats.estimates import Estimate
from evalrunner.utils.arrays import Bools, Floats

CHUNK_SIZE = 2**15
MAX_VECDOT_ROW_COUNT = 6  # a matrix product of so few rows is slower than their dot products


class JackknifeMoments(NamedTuple):
    """The jackknife's covariance matrix of some estimates, and each estimate's sum of cubed influences."""

    covariances: Floats
    third_moments: Floats

    @property
    def variances(self) -> Floats:
        """The variance of each estimate."""
        return np.maximum(self.covariances.diagonal(), 0)


def count_overlaps(columns: Sequence[Bools]) -> Floats:
    """Return, for every two `columns`, the number of rows where both are true."""
    packed = np.zeros((len(columns), len(columns[0]) // 64 + 1), np.uint64)
    for words, column in zip(packed.view(np.uint8), columns, strict=True):
        words[: -(-len(column) // 8)] = np.packbits(column)
    return np.array([np.bitwise_count(packed & row).sum(axis=1) for row in packed], float)


def compute_jackknife_moments(estimates: Sequence[Estimate], include_covariances: bool = True) -> JackknifeMoments:
    """Return the moments of `estimates`, which share two or more sampling units.

    Without `include_covariances`, only the diagonal of the matrix is meaningful. The third moments are 0 for more
    than `CHUNK_SIZE` units, where skewness is negligible.
    """
    count, unit_count = len(estimates), estimates[0].unit_count
    products, sums, third_moments = np.zeros((count, count)), np.zeros(count), np.zeros(count)
    block = np.empty((count, min(CHUNK_SIZE, unit_count)))
    centres: list[float] = []  # centred values lose fewer digits in the products
    for start in range(0, unit_count, CHUNK_SIZE):
        block = block[:, : unit_count - start]
        for index, estimate in enumerate(estimates):
            values = estimate.compute_leave_one_out(slice(start, start + CHUNK_SIZE))
            if not start:
                centres.append(values.sum() / len(values))
            sums[index] += np.subtract(values, centres[index], out=block[index]).sum()
        if not include_covariances:
            products += np.diag(np.vecdot(block, block))
        else:
            products += np.vecdot(block[:, None], block) if count <= MAX_VECDOT_ROW_COUNT else block @ block.T
        if unit_count <= CHUNK_SIZE:
            third_moments = -np.vecdot(block * block, block)
    return JackknifeMoments((products - sums[:, None] * sums / unit_count) * (1 - 1 / unit_count), third_moments)
