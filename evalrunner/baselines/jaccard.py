"""The nearest-neighbour search of RepLab's baseline, by the Jaccard similarity of token sets."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from evalrunner.utils.arrays import ABSENT, Bools, Ints

MAX_SIMILARITIES_PER_BATCH = 2**20


def find_nearest_training_items(
    test_texts: pa.Array, test_groups: Ints, train_texts: pa.Array, train_groups: Ints, train_masks: Sequence[Bools]
) -> list[Ints]:
    """Find each test item's most similar training item in the same group.

    Tokens are case-sensitive and separated by whitespace. The training item with the lowest index wins a tie. An item
    without tokens neither has nor is a neighbour.

    Args:
        test_texts: Each test item's text, or null.
        test_groups: Each test item's group code.
        train_texts: Each training item's text, or null.
        train_groups: Each training item's group, in the codes of `test_groups`.
        train_masks: Subsets of the training items to search. They share one computation of the similarities.

    Returns:
        For each of `train_masks`, the index of each test item's neighbour, or `ABSENT` if it has none.
    """
    tokens = _build_token_matrix(pa.concat_arrays([test_texts, train_texts]))
    test_tokens, train_tokens = tokens[: len(test_texts)], tokens[len(test_texts) :]
    test_sizes, train_sizes = np.diff(test_tokens.indptr), np.diff(train_tokens.indptr)
    neighbours_by_mask = [np.full(len(test_texts), ABSENT) for _ in train_masks]
    for group in np.unique(test_groups):
        test_items = np.flatnonzero((test_groups == group) & (test_sizes > 0))
        candidates = np.flatnonzero((train_groups == group) & (train_sizes > 0))
        candidate_tokens = train_tokens[candidates].T.tocsr()
        batch_size = max(MAX_SIMILARITIES_PER_BATCH // max(len(candidates), 1), 1)
        for start in range(0, len(test_items), batch_size):
            batch = test_items[start : start + batch_size]
            intersection_sizes = (test_tokens[batch] @ candidate_tokens).toarray()
            union_sizes = np.add.outer(test_sizes[batch], train_sizes[candidates]) - intersection_sizes
            similarities = intersection_sizes / union_sizes
            for neighbours, mask in zip(neighbours_by_mask, train_masks, strict=True):
                is_allowed = mask[candidates]
                if is_allowed.any():
                    allowed_similarities = similarities if is_allowed.all() else similarities[:, is_allowed]
                    neighbours[batch] = candidates[is_allowed][allowed_similarities.argmax(axis=1)]
    return neighbours_by_mask


def _build_token_matrix(texts: pa.Array) -> sparse.csr_array:
    """Return a binary matrix of shape (texts, vocabulary) that marks the tokens of each text."""
    token_lists = pc.utf8_split_whitespace(texts.fill_null(""))
    tokens = token_lists.flatten()
    is_nonempty = pc.not_equal(tokens, "")
    encoded_tokens = pc.dictionary_encode(tokens.filter(is_nonempty))
    rows = pc.list_parent_indices(token_lists).filter(is_nonempty).to_numpy()
    columns = encoded_tokens.indices.to_numpy()
    shape = len(texts), len(encoded_tokens.dictionary) + 1
    matrix = sparse.csr_array((np.ones(len(rows), np.int32), (rows, columns)), shape)
    matrix.data[:] = 1  # the constructor sums the entries of a repeated token
    return matrix
