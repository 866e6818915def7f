"""The forms of score that are functions of class counts, such as macro averages and kappa."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evalrunner.stats.estimates.class_counts import ClassCounts, Counts, Terms
from evalrunner.stats.estimates.forms import Bounds, Estimate
from evalrunner.stats.hashing import Hashes, hash_rows, sum_hashes
from evalrunner.utils.arrays import Bools, Floats, Ints

PerClass = Callable[[Counts], NDArray]  # a value for each class
FEW_CLASSES = 10
MAX_SEARCHED_CLASS_COUNT = 200


@dataclass(frozen=True)
class ClassScore(Estimate):
    """The function `from_sums` of a few sums of `terms` over the classes. Its cost is linear in the class count."""

    counts: ClassCounts
    terms: Terms
    from_sums: Callable[..., NDArray]  # NaN where the score is undefined
    clusters: Ints | None = None

    @cached_property
    def class_terms(self) -> Floats:
        """A row of terms for each sum."""
        return self.counts.compute_terms(self.terms)

    @cached_property
    def sums(self) -> Floats:
        """The arguments of `from_sums`."""
        return self.class_terms.sum(axis=1)

    @cached_property
    def value(self) -> float:
        return float(self.from_sums(*self.sums))

    @cached_property
    def unit_count(self) -> int:
        return len(self.counts.gold) if self.clusters is None else int(self.clusters.max()) + 1

    def compute_leave_one_out(self, units: slice) -> Floats:
        scores = self.from_sums(*self._leave_one_out_sums(units))
        scores[np.isnan(scores)] = self.value
        return scores

    def group_by_cluster(self, clusters: Ints) -> Estimate:
        return replace(self, clusters=clusters)

    def compute_max_changes(self, bounds: Bounds) -> tuple[float, float]:
        """Return the extreme changes from a unit whose items are all correct in one class, or all the same error."""
        counts, unit_size = self.counts, len(self.counts.gold) / self.unit_count
        classes = np.flatnonzero(counts.gold_counts)
        before = counts.select_classes(classes)
        true_positive, false_negative, false_positive = (
            counts.compute_terms(self.terms, before.add_outcomes(**{outcome: unit_size}), classes)
            - counts.compute_terms(self.terms, before, classes)
            for outcome in ("true_positives", "false_negatives", "false_positives")
        )
        sums = self.sums[:, None]
        worst_class = int(np.argmin(self.from_sums(*sums + false_negative)))
        false_positive[:, worst_class] = 0  # an error cannot predict its gold class, so the item is unanswered
        scores = self.from_sums(*sums + np.hstack([true_positive, false_negative[:, [worst_class]] + false_positive]))
        changes = np.append(scores - self.value, 0)
        return -float(np.nanmin(changes)), float(np.nanmax(changes))

    def hash_units(self, units: slice) -> Hashes:
        if self.clusters is None:
            return hash_rows(self.counts.gold[units], self.counts.predictions[units])
        selected = np.zeros(self.unit_count, bool)
        selected[units] = True
        items = np.flatnonzero(selected[self.clusters])
        return sum_hashes(hash_rows(self.counts.gold[items], self.counts.predictions[items]), self.clusters[items])[
            units
        ]

    @cached_property
    def _leave_one_out_sums(self) -> Callable[[slice], Iterable[Floats]]:
        if self.clusters is None:
            return self.counts.build_leave_one_item_out(self.terms, self.class_terms)
        sums = self.sums[:, None] + self.counts.compute_cluster_changes(self.terms, self.clusters)
        return lambda units: sums[:, units]


@dataclass(frozen=True)
class MacroTerms:
    """The `Terms` of the mean of `per_class`. They are equal for all systems' estimates of one metric."""

    per_class: PerClass

    def __call__(self, counts: Counts, in_label_set: Bools) -> tuple[NDArray, Bools]:
        """Return each class's value, which is 0 outside the label set, and `in_label_set`."""
        values = self.per_class(counts)
        return values if in_label_set.all() else values * in_label_set, in_label_set


class Macro(ClassScore):
    """The mean of one value per class."""

    @classmethod
    def from_counts(cls, counts: ClassCounts, per_class: PerClass) -> Self:
        """Return the mean of the function `per_class` over the label set of `counts`."""
        return cls(counts, MacroTerms(per_class), np.divide)

    @cached_property
    def values(self) -> Floats:
        """The value of each class in the label set."""
        return self.class_terms[0].take(self.counts.labels)

    def compute_max_changes(self, bounds: Bounds) -> tuple[float, float]:
        """Return the extreme changes from a unit whose items have one outcome in one class, usually the rarest."""
        labels, unit_size = self.counts.labels, self._worst_unit_size
        if len(labels) > MAX_SEARCHED_CLASS_COUNT:  # assume that some class has a single item
            return (unit_size / (unit_size + 1) / len(labels),) * 2
        changes = self.compute_class_changes(labels, unit_size) / len(labels)
        return float(-changes.min()), float(changes.max())

    def compute_class_changes(self, classes: Ints, unit_sizes: Floats | float) -> Floats:
        """Return the change in the value of each of `classes` from `unit_sizes` more items.

        The four rows add nothing, true positives, false negatives and false positives.
        """
        counts = self.counts.select_classes(classes).add_outcomes(*unit_sizes * np.eye(4)[1:, :, None])
        return self.counts.compute_terms(self.terms, counts, classes)[0] - self.class_terms[0].take(classes)

    @property
    def _worst_unit_size(self) -> float:
        """The mean size of a unit, or 1 among many classes, where no cluster lies wholly in the rarest one."""
        return len(self.counts.gold) / self.unit_count if len(self.counts.labels) <= FEW_CLASSES else 1


class SingleClassScore(Macro):
    """The value of the only class in the label set, which the gold has. It rests on the units that have that class."""

    @property
    def item_weights(self) -> Bools:
        return self.counts.gold == self.counts.labels[0]

    @property
    def _worst_unit_size(self) -> float:
        """The mean number of the class's items in the units that have any."""
        if self.clusters is None:
            return 1
        sizes = np.bincount(self.clusters[self.item_weights])
        return float(sizes[sizes > 0].mean())
