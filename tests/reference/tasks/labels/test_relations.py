"""Reliability and Sensitivity, against a loop over all pairs of items."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalrunner.tasks.labels.relations import score_cluster_relations, score_level_relations

# An item is a gold code and a predicted code, which is -1 if it is missing.
ITEM_LISTS = st.lists(st.tuples(st.integers(0, 3), st.integers(-1, 3)), min_size=1, max_size=14)


def compute_proportion(correct_count, relation_count):
    return correct_count / relation_count if relation_count else 1


def score_ordinal_item(item, items):
    """Return R and S of `item`. A relation is the sign of the difference between two levels."""
    gold, prediction = item
    gold_signs = np.array([np.sign(gold - other) for other, _ in items])
    predicted_signs = np.array([np.sign(prediction - other) * (min(prediction, other) >= 0) for _, other in items])
    correct_count = np.count_nonzero((gold_signs == predicted_signs) & (gold_signs != 0))
    return [compute_proportion(correct_count, np.count_nonzero(signs)) for signs in (predicted_signs, gold_signs)]


def score_clustered_item(index, items, self_pairs):
    """Return R and S of `items[index]`. A relation is membership in the same cluster."""
    gold, prediction = items[index]
    if prediction < 0:
        return 1, 0
    other_items = items if self_pairs else items[:index] + items[index + 1 :]
    correct_count = other_items.count((gold, prediction))
    predicted_count = sum(other == prediction for _, other in other_items)
    gold_count = sum(other == gold for other, _ in other_items)
    return compute_proportion(correct_count, predicted_count), compute_proportion(correct_count, gold_count)


@settings(max_examples=300)
@given(ITEM_LISTS)
def test_score_level_relations_matches_pairwise_definition(items):
    gold, predictions = np.array(items).T
    expected = np.mean([score_ordinal_item(item, items) for item in items], axis=0)
    assert np.ravel(score_level_relations(gold, predictions)) == pytest.approx(expected, abs=1e-12)


@settings(max_examples=300)
@given(ITEM_LISTS, st.booleans())
def test_score_cluster_relations_matches_pairwise_definition(items, self_pairs):
    gold, predictions = np.array(items).T
    expected = np.mean([score_clustered_item(index, items, self_pairs) for index in range(len(items))], axis=0)
    assert np.ravel(score_cluster_relations(gold, predictions, self_pairs)) == pytest.approx(expected, abs=1e-12)
