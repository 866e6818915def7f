"""The swap function of two scores of classes, from the counts that each swap moves."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
lazy from scipy import sparse

from evalrunner.stats.estimates import (
    ClassScore,
    Counts,
    Macro,
)
from evalrunner.stats.estimates.label_scores import LabelScore
from evalrunner.stats.procedures.swap_matrix import SWAP_TYPE, SwapFunction, get_swap_rows, select_count_type
from evalrunner.utils.arrays import Floats, Ints

MAX_COUNT_CELLS = 2**16  # of the class counts that are scored at once, so that they fit the processor's cache
MAX_TRANSFER_CELLS = 2**21  # of the changes to class counts that one matrix product gives
MAX_TABULATED_STATE_COUNT = 256  # of one class: the combinations of true and false positives that swaps can give

type ScorePair = tuple[ClassScore, ClassScore]  # one metric's estimates for two systems


def build_class_score_function(scores: Sequence[ScorePair], units: Ints) -> SwapFunction:
    """Return the swap function of one pair of systems, which differ in `units`, with a row for each of `scores`.

    All `scores` have the same form and the same two class counts, so a swap's changes to those are computed once.
    """
    a, b = scores[0]
    classes, transfers = _build_class_transfers(a, b, units)
    if not (isinstance(a, Macro) and isinstance(b, Macro)) or a.counts.union:
        return _build_class_count_function(scores, classes, transfers)
    # The classes' values add up, so those of the many small classes can be looked up.
    true_positives = transfers[: len(classes)]
    outcomes = true_positives, transfers[len(classes) :] - true_positives
    is_small = np.prod([abs(matrix).sum(axis=1) + 1 for matrix in outcomes], axis=0) <= MAX_TABULATED_STATE_COUNT
    compute_large = _build_class_count_function(scores, classes[~is_small], transfers[np.tile(~is_small, 2)])
    look_up_small = _build_class_table_function(scores, classes[is_small], [matrix[is_small] for matrix in outcomes])
    return lambda swaps: compute_large(swaps) + look_up_small(swaps)


def _build_class_transfers(a: ClassScore, b: ClassScore, units: Ints) -> tuple[Ints, sparse.csr_array]:
    """Return the classes that can change in a swap, and what swapping each of `units` moves from `b` to `a`.

    The matrix has a row for each class's true positives, and then one for each class's predictions.
    """
    rows = get_swap_rows(units, a.unit_count, a.clusters)
    if isinstance(a, LabelScore) and isinstance(b, LabelScore):
        items, matrix_rows, amounts = a.counts.list_transfers(b.counts)
        is_swapped, size = rows[items] >= 0, a.counts.size
        indices = matrix_rows[is_swapped], rows[items[is_swapped]]
        return np.arange(size), sparse.csr_array((amounts[is_swapped], indices), (2 * size, len(units)))
    items = np.flatnonzero((rows >= 0) & (a.counts.predictions != b.counts.predictions))
    predictions = np.concatenate([score.counts.predictions[items] for score in (a, b)])
    is_counted = np.bincount(predictions[predictions >= 0], minlength=a.counts.size) > 0
    if isinstance(a, Macro) and not a.counts.union:
        is_counted &= np.bincount(a.counts.labels, minlength=len(is_counted)) > 0
    classes = np.flatnonzero(is_counted)
    entries = np.flatnonzero(np.append(is_counted, [False, False])[predictions])  # negative codes index the padding
    correct_entries = entries[np.concatenate([score.counts.is_correct[items] for score in (a, b)])[entries]]
    both = np.concatenate([correct_entries, entries])
    matrix_rows = (np.cumsum(is_counted) - 1)[predictions[both]] + len(classes) * (
        np.arange(len(both)) >= len(correct_entries)
    )
    signs = np.where(both < len(items), -1, 1)
    transfers = sparse.csr_array((signs, (matrix_rows, np.tile(rows[items], 2)[both])), (2 * len(classes), len(units)))
    return classes, transfers


def _build_class_table_function(
    scores: Sequence[ScorePair], classes: Ints, outcomes: list[sparse.csr_array]
) -> SwapFunction:
    """Return a function from swaps to the change that `classes` make to each difference of the macro `scores`.

    It looks up the classes' states in a table. `outcomes` are the true positives, and the false positives, that each
    unit moves from the second system to the first in each class.
    """
    lows = np.array([matrix.minimum(0).sum(axis=1) for matrix in outcomes])
    sizes = np.array([abs(matrix).sum(axis=1) + 1 for matrix in outcomes])
    state_counts = sizes.prod(axis=0)
    starts, owners = state_counts.cumsum() - state_counts, np.repeat(np.arange(len(classes)), state_counts)
    moved = np.divmod(np.arange(len(owners)) - starts[owners], sizes[1, owners]) + lows[:, owners]

    def compute_values(side: int, true_positives: Ints, false_positives: Ints) -> Floats:
        all_counts, state_classes = scores[0][side].counts, classes[owners]
        counts = all_counts.select_classes(state_classes).add_outcomes(true_positives, -true_positives, false_positives)
        values = [all_counts.compute_terms(pair[side].terms, counts, state_classes)[0] for pair in scores]
        return np.array(values) / len(all_counts.labels)

    origins = starts - lows[0] * sizes[1] - lows[1]  # the states without a swap
    tables = compute_values(0, *moved) - compute_values(1, *-moved)
    tables -= tables[:, origins[owners]]
    can_change = np.bincount(owners, tables.any(axis=0), len(classes)) > 0
    steps = (outcomes[0] * sizes[1, :, None] + outcomes[1]).tocsr()[can_change].astype(SWAP_TYPE)
    origins = origins[can_change, None]

    def sum_changes(swaps: NDArray) -> Floats:
        changes = np.zeros((len(tables), swaps.shape[1]))
        parts = (_split_evenly(rows, swaps.shape[1], MAX_COUNT_CELLS) for rows in (steps @ swaps, origins))
        for offsets, part_origins in zip(*parts, strict=True):
            states = offsets + part_origins
            changes += [table.take(states).sum(axis=0) for table in tables]
        return changes

    def compute_changes(swaps: NDArray) -> Floats:
        blocks = _split_evenly(swaps[: steps.shape[1]].T, len(origins), MAX_TRANSFER_CELLS)
        return np.hstack([sum_changes(block.T) for block in blocks])

    return compute_changes


def _build_class_count_function(
    scores: Sequence[ScorePair], classes: Ints, transfers: sparse.csr_array
) -> SwapFunction:
    """Return the swap function of `scores` in which only `classes` change, by `transfers`."""
    transfers = transfers.astype(select_count_type(abs(transfers).sum(axis=1).max(initial=0)))

    def build_scorer(side: int, operation: np.ufunc) -> Callable[[NDArray], Floats]:
        all_counts, side_scores = scores[0][side].counts, [pair[side] for pair in scores]
        before = Counts._make(counts.astype(float) for counts in all_counts.select_classes(classes))
        other_sums = [score.sums - all_counts.sum_terms(score.terms, before, classes) for score in side_scores]

        def compute_scores(moved: NDArray) -> Floats:
            after = Counts(
                operation(before.true_positives, moved[0]),
                before.gold_counts,
                operation(before.predicted_counts, moved[1]),
            )
            values = np.empty((len(scores), moved.shape[1]))
            for row, score, others in zip(values, side_scores, other_sums, strict=True):
                sums = all_counts.sum_terms(score.terms, after, classes)
                row[:] = score.from_sums(*others[:, None] + sums.reshape(len(sums), -1))
            return values

        return compute_scores

    score_a, score_b = build_scorer(0, np.add), build_scorer(1, np.subtract)

    def compute_differences(swaps: NDArray) -> Floats:
        differences = []
        for block in _split_evenly(swaps[: transfers.shape[1]].T, len(classes), MAX_TRANSFER_CELLS):
            for part in _split_evenly((transfers @ block.T).T, len(classes), MAX_COUNT_CELLS):
                moved = part.reshape(len(part), 2, len(classes)).swapaxes(0, 1).astype(float, order="C")
                with np.errstate(divide="ignore", invalid="ignore"):
                    differences.append(score_a(moved) - score_b(moved))
        return np.hstack(differences)

    return compute_differences


def _split_evenly(rows: NDArray, row_size: int, max_size: int) -> list[NDArray]:
    """Return `rows` in parts of about `max_size` cells at most, where a row counts as `row_size` cells."""
    return np.array_split(rows, min(1 + len(rows) * row_size // max_size, max(len(rows), 1)))
