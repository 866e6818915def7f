"""The item index that the views of a task share, and the clusters of dependent items."""

from dataclasses import dataclass

import pyarrow as pa

from evalrunner.utils.arrays import Bools, Coded, Ints


@dataclass(frozen=True, eq=False)
class Clusters:
    """Items that depend on each other, such as one author's. Intervals and paired tests use them as sampling units.

    Args:
        codes: Each item's cluster, from 0.
        name: What one cluster is, such as "author".
        alternative: A second partition of the same items. The more conservative of the two results is reported.

    Example:
        >>> import numpy as np
        >>> Clusters(np.array([0, 0, 1]), "author").count
        2
    """

    codes: Ints
    name: str
    alternative: Clusters | None = None

    @property
    def partitions(self) -> list[Clusters]:
        """These clusters and their alternatives."""
        return [self, *(self.alternative.partitions if self.alternative else ())]

    @property
    def count(self) -> int:
        """The number of clusters."""
        return int(self.codes.max()) + 1


@dataclass(frozen=True, eq=False)
class ItemIndex:
    """What is known about the items apart from their gold values. Every array has one entry per item.

    Args:
        ids: The items' ids, as strings.
        groups: Each item's group. Metrics are computed per group and then averaged, so the groups are the sampling
            units. The items of a group must be adjacent.
        clusters: The sampling units if there are no `groups`. None if the items are independent.
        is_placeholder: Marks the items that only carry predictions for which the gold has no item, such as the
            spurious spans of a document without toponyms. Reported item counts exclude them.
    """

    ids: pa.Array | None = None
    groups: Coded | None = None
    clusters: Clusters | None = None
    is_placeholder: Bools | None = None
