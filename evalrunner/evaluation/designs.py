"""Records the items, sampling units and missing-prediction policy of each view, for the methods paragraph."""

from collections.abc import Container, Iterable

import numpy as np

from evalrunner.data.views import View
from evalrunner.metrics.tally import Selection
from evalrunner.results.provenance import ViewDesign
from evalrunner.utils.arrays import Ints


def build_designs(views: Iterable[View], scored_names: Container[str]) -> dict[str, ViewDesign]:
    """Return the design of each of `views` whose name is in `scored_names`. Of equal names, the largest view wins."""
    designs: dict[str, ViewDesign] = {}
    for view in views:
        if view.name in scored_names:
            design = _build_design(view)
            designs[view.name] = max(designs.get(view.name, design), design, key=lambda candidate: candidate.item_count)
    return designs


def _build_design(view: View) -> ViewDesign:
    selection = Selection(view)

    def count_distinct(codes: Ints) -> int:
        return int(np.count_nonzero(np.bincount(selection.take(codes))))

    partitions = view.items.clusters.partitions if view.items.clusters and view.items.groups is None else []
    return ViewDesign(
        item_count=selection.reported_size,
        group_count=0 if view.items.groups is None else count_distinct(view.items.groups.codes),
        cluster_counts={partition.name: count_distinct(partition.codes) for partition in partitions},
        missing_policy=view.rules.missing if view.kind.has_answers else "",
        has_missing=bool(view.incomplete_runs),
    )
