"""Reliability (R) and Sensitivity (S) of Amigó et al. 2013, from contingency tables instead of a loop over pairs.

`gold` and `predictions` have one code per item, and a missing prediction is -1. Items are related only within their
group. `groups` and `units` are codes from 0 without gaps. The default of `groups` puts all items in one.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalrunner.utils.arrays import Floats, Ints


def score_level_relations(gold: Ints, predictions: Ints, groups: Ints | int = 0) -> tuple[Floats, Floats]:
    """Return R and S of ordinal `predictions` in each of `groups`.

    Two items are related if one's level is strictly higher. An unanswered item has no predicted relations.
    """
    return _score_confusion_matrices(_build_confusion_matrices(gold, predictions, groups))


def jackknife_level_relations(gold: Ints, predictions: Ints, units: Ints) -> tuple[Floats, Floats]:
    """Return R and S of ordinal `predictions` after the omission of each of `units`, or NaN if no item remains."""
    total = _build_confusion_matrices(gold, predictions, 0)
    if units.max() + 1 == len(units):
        # Each unit is a single item, so one matrix per occupied cell covers all omissions.
        cells, cell_indices = np.unique(gold * np.intp(total.shape[2]) + predictions + 1, return_inverse=True)
        omitted = (cells[:, None] == np.arange(total.size)).reshape(-1, *total.shape[1:])
        matrix_indices = cell_indices[np.argsort(units)]
    else:
        omitted = _build_confusion_matrices(gold, predictions, units)
        matrix_indices = np.arange(units.max() + 1)
    with np.errstate(invalid="ignore"):
        reliability, sensitivity = _score_confusion_matrices(total - omitted)
    return reliability[matrix_indices], sensitivity[matrix_indices]


def _build_confusion_matrices(gold: Ints, predictions: Ints, groups: Ints | int) -> Ints:
    """Return item counts of shape (groups, gold levels, 1 + predicted levels). Column 0 counts the unanswered items."""
    level_count = int(max(gold.max(), predictions.max())) + 1
    group_count = int(np.max(groups)) + 1
    rows = np.multiply(groups, level_count, dtype=np.intp) + gold
    cells = rows * (level_count + 1) + predictions + 1
    counts = np.bincount(cells, minlength=group_count * level_count * (level_count + 1))
    return counts.reshape(group_count, level_count, level_count + 1)


def _score_confusion_matrices(matrices: Ints) -> tuple[Floats, Floats]:
    """Return R and S of each of the `matrices` from `_build_confusion_matrices`."""
    answered, unanswered = matrices[..., 1:], matrices[..., 0]
    item_counts = matrices.sum(axis=(1, 2))

    # The numbers of relations of one item in each cell.
    is_lower = np.tri(matrices.shape[1], k=-1, dtype=np.int64)
    correct_counts = is_lower @ answered @ is_lower.T + is_lower.T @ answered @ is_lower
    predicted_counts = answered.sum(axis=(1, 2), keepdims=True) - answered.sum(axis=1, keepdims=True)
    gold_counts = item_counts[:, None] - matrices.sum(axis=2)

    reliability_sums = (answered * _compute_proportion(correct_counts, predicted_counts)).sum(axis=(1, 2))
    sensitivity_sums = (answered * _compute_proportion(correct_counts, gold_counts[..., None])).sum(axis=(1, 2))
    # An unanswered item has R = 1. Its S is 0, or 1 if it has no gold relations.
    reliability_sums += unanswered.sum(axis=1)
    sensitivity_sums += (unanswered * (gold_counts == 0)).sum(axis=1)
    return reliability_sums / item_counts, sensitivity_sums / item_counts


def score_cluster_relations(
    gold: Ints, predictions: Ints, self_pairs: bool, groups: Ints | int = 0
) -> tuple[Floats, Floats]:
    """Return R and S of the clustering `predictions` in each of `groups`, which are BCubed precision and recall.

    An item is related to itself if `self_pairs` is true. An unanswered item has R = 1 and S = 0.
    """
    groups, is_answered = np.broadcast_to(groups, len(gold)), predictions >= 0
    item_counts = np.bincount(groups)
    gold_clusters = _encode_within_groups(groups, gold)
    predicted_clusters = _encode_within_groups(groups, np.maximum(predictions, 0))[is_answered]

    # The occupied cells of the contingency table of gold and predicted clusters.
    column_count = predicted_clusters.max(initial=0) + 1
    cells, cell_sizes = np.unique(gold_clusters[is_answered] * column_count + predicted_clusters, return_counts=True)
    cell_rows, cell_columns = np.divmod(cells, column_count)
    gold_cluster_groups = np.zeros(gold_clusters.max() + 1, np.intp)
    gold_cluster_groups[gold_clusters] = groups
    self_offset = 0 if self_pairs else 1

    def sum_proportions(cluster_sizes: Ints) -> NDArray:
        """Return each group's sum over items of their cell's size relative to the cell's entry of `cluster_sizes`."""
        proportions = _compute_proportion(cell_sizes - self_offset, cluster_sizes - self_offset)
        return np.bincount(gold_cluster_groups[cell_rows], cell_sizes * proportions, len(item_counts))

    unanswered_counts = np.bincount(groups[~is_answered], minlength=len(item_counts))
    reliability_sums = sum_proportions(np.bincount(predicted_clusters)[cell_columns]) + unanswered_counts
    sensitivity_sums = sum_proportions(np.bincount(gold_clusters)[cell_rows])
    return reliability_sums / item_counts, sensitivity_sums / item_counts


def jackknife_cluster_relations(gold: Ints, predictions: Ints, self_pairs: bool, units: Ints) -> tuple[Floats, Floats]:
    """Return R and S of the clustering `predictions` after the omission of each of `units`, or NaN if none remains."""
    is_answered = predictions >= 0
    self_offset = 0 if self_pairs else 1
    unit_count = int(units.max()) + 1
    remaining_counts = np.where(unit_count > 1, len(gold) - np.bincount(units), np.nan)
    reliability_sums = _jackknife_overlap_sum(
        predictions[is_answered], gold[is_answered], units[is_answered], unit_count, self_offset
    )
    reliability_sums += np.count_nonzero(~is_answered) - np.bincount(units, ~is_answered)
    sensitivity_sums = _jackknife_overlap_sum(gold, predictions, units, unit_count, self_offset)
    return reliability_sums / remaining_counts, sensitivity_sums / remaining_counts


def _jackknife_overlap_sum(
    clusters: Ints, other_clusters: Ints, units: Ints, unit_count: int, self_offset: int
) -> Floats:
    """Return the sum of the items' overlaps after the omission of each unit.

    An item's overlap is the proportion of its relations in `clusters` that `other_clusters` has too.

    Args:
        clusters: Each item's cluster in one clustering.
        other_clusters: Each item's cluster in the other clustering. An item with a negative code has an overlap of 0.
        units: Each item's sampling unit.
        unit_count: The number of units, including those that have none of these items.
        self_offset: 0 if an item is related to itself, and otherwise 1.
    """
    clusters, is_counted = clusters.astype(np.intp), other_clusters >= 0
    cells = _encode_pairs(clusters, np.maximum(other_clusters, -1, dtype=np.intp) + 1)
    cell_sizes = _count_occurrences(cells)
    omitted_sizes = _count_occurrences(_encode_pairs(units, cells))
    # Summed over a cell's items, the first terms give its number of related pairs. Summed over those of one unit, the
    # second give the number of pairs that the omission of that unit removes.
    pair_terms = is_counted * (cell_sizes - self_offset)
    omitted_pair_terms = is_counted * (2 * cell_sizes - omitted_sizes - self_offset)

    def sum_statistics(codes: Ints, terms: NDArray) -> NDArray:
        """Return the arguments of `sum_overlaps` for each of `codes`, as three rows."""
        return np.array([np.bincount(codes, weights) for weights in (terms, np.ones(len(codes)), is_counted)])

    def sum_overlaps(pair_counts: NDArray, sizes: NDArray, counted_sizes: NDArray) -> NDArray:
        """Return the sum of the overlaps in each cluster. A counted item without relations has an overlap of 1."""
        return np.where(sizes > self_offset, pair_counts / np.maximum(sizes - self_offset, 1), counted_sizes)

    # A segment is the part of one cluster that is in one unit. Its omission changes only that cluster's sum.
    segments = _encode_pairs(units, clusters)
    first_items = np.unique(segments, return_index=True)[1]
    cluster_statistics = sum_statistics(clusters, pair_terms)
    before_omission = cluster_statistics[:, clusters[first_items]]
    after_omission = before_omission - sum_statistics(segments, omitted_pair_terms)
    changes = sum_overlaps(*after_omission) - sum_overlaps(*before_omission)
    return sum_overlaps(*cluster_statistics).sum() + np.bincount(units[first_items], changes, unit_count)


def _encode_pairs(first: Ints, second: Ints) -> Ints:
    """Return a code from 0 for each pair of the non-negative codes `first` and `second`."""
    return pd.factorize(first * (np.intp(second.max(initial=0)) + 1) + second)[0]


def _count_occurrences(codes: Ints) -> Ints:
    """Return how often each entry of `codes` occurs in it."""
    return np.bincount(codes)[codes]


def _encode_within_groups(groups: Ints, clusters: Ints) -> Ints:
    """Return `clusters` recoded so that no two of `groups` share a cluster."""
    return _encode_pairs(groups, clusters) if groups.any() else clusters.astype(np.intp)


def _compute_proportion(correct_counts: NDArray, relation_counts: NDArray) -> NDArray:
    """Return `correct_counts / relation_counts`, or 1 for an item without relations."""
    return np.where(relation_counts > 0, correct_counts / np.maximum(relation_counts, 1), 1.0)
