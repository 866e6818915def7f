"""The unanimous improvement ratio (UIR) of Amigó et al., which compares systems without weighting R against S.

A system improves on another in a group if it is at least as good on every measure, so a tie counts for both. The UIR is
the difference between the two systems' proportions of such groups.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np

from evalrunner.metrics.tally import Block
from evalrunner.stats import round_off_noise
from evalrunner.tasks.labels.metrics import compute_measures, f_rs
from evalrunner.utils.arrays import Floats


def compute_unanimous_improvements(block: Block) -> Iterator[tuple]:
    """Yield the rows of the table `uir` for both orders of each pair in `block`, if its view has groups, R and S."""
    view = block.selection.view
    if view.items.groups is None or not f_rs.supports(view.outline) or not len(block.selection.rows):
        return

    @cache
    def compute_mean_measures(system: str) -> Floats:
        """Return the measures of `system` in each group, averaged over its replicates."""
        return np.mean([compute_measures(tally) for tally in block.tallies[system]], axis=0)

    for system_a, system_b in block.pairs:
        differences = round_off_noise(compute_mean_measures(system_a) - compute_mean_measures(system_b))
        differences = differences[~np.isnan(differences).all(axis=1)]
        group_count = len(differences)
        # The comparisons are negated so that an undefined measure does not prevent an improvement.
        count_a = int(np.count_nonzero(~(differences < 0).any(axis=1)))
        count_b = int(np.count_nonzero(~(differences > 0).any(axis=1)))
        yield view.name, system_a, system_b, count_a, count_b, (count_a - count_b) / group_count
        yield view.name, system_b, system_a, count_b, count_a, (count_b - count_a) / group_count
