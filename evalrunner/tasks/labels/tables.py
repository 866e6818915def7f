"""The table `dataset`: counts of items, labels and clusters, as in Tables 1 to 5 of Amigó et al. 2013."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from evalrunner.inputs.metadata.bins import parse_numeric_slice
from evalrunner.inputs.readers.label_gold import LabelledItems
from evalrunner.results.schema import TableSchema, declare_columns
from evalrunner.tasks.labels.config import LabelsConfig
from evalrunner.tasks.labels.reader import LabelDataset, LabelsByView
from evalrunner.utils.arrays import ABSENT, Bools, Coded

DATASET = TableSchema("dataset", declare_columns("view row column", floats="value"))
MAX_LABEL_COUNT = 20  # a view with more labels gets no rows
TRAINING, TEST, TOTAL = "Training", "Test", "Total"

type _Statistics = Iterator[tuple[str, float]]  # the heading of a row, and its value


@dataclass(frozen=True)
class _Split:
    """The training data or the test data. Only the items for which `is_selected` is true are counted."""

    labels: LabelsByView
    groups: Coded
    is_selected: Bools

    @classmethod
    def from_content(cls, content: LabelledItems, is_grouped: bool) -> _Split:
        item_count = len(content.items)
        groups = content.items.get_groups() if is_grouped else Coded(np.zeros(item_count, int), [""])
        return cls(content.views, groups, np.ones(item_count, bool))

    def select_domain(self, domain: str, domains_by_group: Mapping[str, str]) -> _Split:
        """Return a copy that selects the items whose group is in `domain`."""
        is_in_domain = np.array([domains_by_group.get(name) == domain for name in self.groups.names])
        return replace(self, is_selected=is_in_domain[self.groups.codes])

    def count_values(self, column: Coded) -> dict[str, int]:
        """Return the number of items that have each value of `column`."""
        counts = np.bincount(column.codes[self.is_selected & (column.codes >= 0)], minlength=len(column.names))
        return dict(zip(column.names, counts.tolist(), strict=True))

    def count_clusters(self, view_name: str) -> tuple[int, int]:
        """Return the numbers of clusters and of clustered items. A name is a separate cluster in each group."""
        column = self.labels[view_name]
        keys = self.groups.codes * np.int64(len(column.names)) + column.codes
        keys = keys[self.is_selected & (column.codes >= 0)]
        return len(np.unique(keys)), len(keys)


def compute_dataset_rows(task: LabelsConfig, dataset: LabelDataset) -> Iterator[tuple]:
    """Yield the rows of `DATASET`.

    The column "All" counts every item. The first slice that is constant within groups, such as RepLab's domain, adds a
    column per value. The slices that vary within groups add rows.
    """
    contents = {TEST: dataset.gold} if dataset.train is None else {TRAINING: dataset.train, TEST: dataset.gold}
    splits = {name: _Split.from_content(content, task.grouped) for name, content in contents.items()}
    item_slices, domains_by_group = _partition_slices(dataset.slices, splits[TEST].groups if task.grouped else None)
    yield from _compute_column("All", task, splits, item_slices)
    for domain in sorted(set(domains_by_group.values()) - {""}):
        domain_splits = {name: split.select_domain(domain, domains_by_group) for name, split in splits.items()}
        yield from _compute_column(domain, task, domain_splits, item_slices)


def _partition_slices(slices: Mapping[str, Coded], groups: Coded | None) -> tuple[dict[str, Coded], dict[str, str]]:
    """Return the `slices` that vary within `groups`, and each group's value of the first slice that does not."""
    item_slices: dict[str, Coded] = {}
    domains_by_group: dict[str, str] = {}
    for name, column in slices.items():
        if parse_numeric_slice(column) is not None:  # it is not yet binned
            continue
        values_by_group = {} if groups is None else _find_group_values(column, groups)
        if not values_by_group:
            item_slices[name] = column
        elif not domains_by_group:
            domains_by_group = values_by_group
    return item_slices, domains_by_group


def _find_group_values(column: Coded, groups: Coded) -> dict[str, str]:
    """Return the value of `column` in each of `groups`, or an empty mapping if it varies within any."""
    group_values = np.full(len(groups.names), ABSENT)
    group_values[groups.codes] = column.codes
    if (group_values[groups.codes] != column.codes).any():
        return {}
    return dict(zip(groups.names, Coded(group_values, column.names).decode(""), strict=True))


def _compute_column(
    heading: str, task: LabelsConfig, splits: Mapping[str, _Split], item_slices: Mapping[str, Coded]
) -> Iterator[tuple]:
    """Yield the rows of `DATASET` for the column `heading`, which counts the selected items of `splits`."""
    for row, value in _count_items(splits, item_slices, task.grouped):
        yield "", row, heading, value
    for view_name in splits[TEST].labels:
        view_splits = {name: split for name, split in splits.items() if view_name in split.labels}
        compute_statistics = _count_clusters if task.views[view_name].kind == "clusters" else _count_labels
        for row, value in compute_statistics(view_splits, view_name):
            yield view_name, row, heading, value


def _count_items(splits: Mapping[str, _Split], item_slices: Mapping[str, Coded], is_grouped: bool) -> _Statistics:
    test = splits[TEST]
    if is_grouped:
        yield "Groups", len(np.unique(test.groups.codes[test.is_selected]))
    for split_name, count in _add_total({name: int(split.is_selected.sum()) for name, split in splits.items()}).items():
        yield f"{split_name} items", count
    for slice_name, column in item_slices.items():
        for slice_value, count in test.count_values(column).items():
            yield f"{TEST} items, {slice_name} {slice_value}", count


def _count_labels(splits: Mapping[str, _Split], view_name: str) -> _Statistics:
    counts_by_split = {name: split.count_values(split.labels[view_name]) for name, split in splits.items()}
    if len(counts_by_split[TEST]) > MAX_LABEL_COUNT:
        return
    for label in reversed(counts_by_split[TEST]):
        label_counts = {name: counts.get(label, 0) for name, counts in counts_by_split.items()}
        for split_name, count in _add_total(label_counts).items():
            yield f"{split_name} {label}", count


def _count_clusters(splits: Mapping[str, _Split], view_name: str) -> _Statistics:
    cluster_counts, item_counts = {}, {}
    for split_name, split in splits.items():
        cluster_counts[split_name], item_counts[split_name] = split.count_clusters(view_name)
    item_counts = _add_total(item_counts)
    for split_name, cluster_count in _add_total(cluster_counts).items():
        yield f"{split_name} clusters", cluster_count
        yield f"{split_name} items per cluster", item_counts[split_name] / max(cluster_count, 1)


def _add_total(counts_by_split: dict[str, int]) -> dict[str, int]:
    """Return `counts_by_split` with their sum, if there are several splits."""
    return counts_by_split | {TOTAL: sum(counts_by_split.values())} if len(counts_by_split) > 1 else counts_by_split
