"""The form of score for ordinal labels, which depends on the distance between the predicted and the gold level."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evalrunner.stats.estimates.forms import Bounds, Estimate, Mean, Ratio
from evalrunner.stats.hashing import Hashes
from evalrunner.utils.arrays import Floats, Ints

# From the gold's count of each level, an item's term of the score: a row for each gold level, and a column for each
# prediction, with the last for none. Leading axes index further test sets.
Weights = Callable[[Floats], Floats]
MAX_CELL_COUNT = 2**20  # of all the confusion matrices that are scored at once


@dataclass(frozen=True)
class LevelScore(Estimate):
    """A sum over the items, whose `weights` also depend on the frequency of each level in the gold."""

    gold: Ints
    predictions: Ints
    level_count: int
    weights: Weights
    clusters: Ints | None = None

    @cached_property
    def value(self) -> float:
        return float(self._score_matrices(self._confusion_matrix))

    @cached_property
    def unit_count(self) -> int:
        return len(self.gold) if self.clusters is None else int(self.clusters.max()) + 1

    @cached_property
    def mean(self) -> Ratio:
        """The same score with the gold held fixed, which suffices for swapping two systems' predictions."""
        mean = Mean(len(self.gold) * self.weights(self._confusion_matrix.sum(axis=1)).take(self._cells))
        return mean if self.clusters is None else mean.group_by_cluster(self.clusters)

    def compute_leave_one_out(self, units: slice) -> Floats:
        return self._leave_one_out_scores[units if self.clusters is not None else self._cells[units]]

    def group_by_cluster(self, clusters: Ints) -> Estimate:
        return replace(self, clusters=clusters)

    def compute_max_changes(self, bounds: Bounds) -> tuple[float, float]:
        """Return the extreme changes from a unit of one gold level, predicted correctly or at an end of the scale."""
        gold = np.flatnonzero(self._confusion_matrix.any(axis=1))
        cells = np.ravel([gold * (self.level_count + 1) + level for level in (gold, 0, self.level_count - 1)])
        changes = self._score_changes(np.arange(len(cells)), cells, len(self.gold) / self.unit_count) - self.value
        return -float(np.nanmin(changes, initial=0)), float(np.nanmax(changes, initial=0))

    def hash_units(self, units: slice) -> Hashes:
        return self.mean.hash_units(units)

    @cached_property
    def _cells(self) -> Ints:
        """Each item's index in the flattened confusion matrix."""
        return self.gold * np.intp(self.level_count + 1) + np.where(
            self.predictions < 0, self.level_count, self.predictions
        )

    @cached_property
    def _confusion_matrix(self) -> Floats:
        counts = np.bincount(self._cells, minlength=self.level_count * (self.level_count + 1))
        return counts.reshape(self.level_count, -1).astype(float)

    @cached_property
    def _leave_one_out_scores(self) -> Floats:
        """By cluster, or by cell if there are no clusters, since the items of one cell are interchangeable."""
        if self.clusters is not None:
            order = np.argsort(self.clusters, kind="stable")
            scores = self._score_changes(self.clusters[order], self._cells[order], -1)
        else:
            nonempty, scores = np.flatnonzero(self._confusion_matrix), np.zeros(self._confusion_matrix.size)
            scores[nonempty] = self._score_changes(np.arange(len(nonempty)), nonempty, -1)
        return np.where(np.isnan(scores), self.value, scores)

    def _score_changes(self, changes: Ints, cells: Ints, increment: float) -> Floats:
        """Return the score after each change, which adds `increment` to its `cells`. `changes` ascend from 0."""
        size, change_count, scores = self._confusion_matrix.size, int(changes[-1]) + 1, []
        for first in range(0, change_count, step := 1 + MAX_CELL_COUNT // size):
            part, batch_size = slice(*np.searchsorted(changes, [first, first + step])), min(step, change_count - first)
            added = np.bincount((changes[part] - first) * np.intp(size) + cells[part], minlength=batch_size * size)
            matrices = self._confusion_matrix + increment * added.reshape(batch_size, self.level_count, -1)
            scores.append(self._score_matrices(matrices))
        return np.concatenate(scores)

    def _score_matrices(self, matrices: Floats) -> Floats:
        """Return the score of each of the confusion `matrices`."""
        return (matrices * self.weights(matrices.sum(axis=-1))).sum(axis=(-2, -1))
