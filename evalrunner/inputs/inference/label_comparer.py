"""Compare the labels of a run's candidates with each other and with the gold's."""

from functools import cache

import numpy as np
import pandas as pd

from evalrunner.inputs import cells
from evalrunner.inputs.alignment.items import Alignment
from evalrunner.inputs.candidates.class_scores import ClassColumns
from evalrunner.inputs.inference.candidate import CandidateComparer, Evidence
from evalrunner.inputs.inference.label_columns import LabelCandidate
from evalrunner.inputs.labels.label_set import LabelSet
from evalrunner.inputs.labels.run_values import LabelView
from evalrunner.utils.arrays import ABSENT, Coded, Ints


class LabelComparer(CandidateComparer[LabelCandidate]):
    """Compares the labels of candidates with each other and with the gold's."""

    def __init__(self, rows: Alignment, view: LabelView) -> None:
        self.rows, self.view = rows, view
        self.read_written = cache(self._read_written)

    def are_equivalent(self, first: LabelCandidate, second: LabelCandidate) -> bool:
        """Return whether both give the same labels or, if one's are in another scheme, the same partition."""
        if self.view.is_clusters or Evidence.INVALID in (first.evidence, second.evidence):
            return _compute_partition_agreement(*(self.read_written(c).codes for c in (first, second))) == 1
        first_labels, second_labels = (self.view.encode_labels(self.read_written(c)) for c in (first, second))
        if first.form is not second.form and (class_columns := second.class_columns or first.class_columns):
            stated = first_labels if second.class_columns else second_labels
            return self._is_among_best(stated, class_columns)
        return bool((first_labels.decode() == second_labels.decode()).all())

    def compute_agreement(self, candidate: LabelCandidate) -> float:
        """Return the proportion of the candidate's labels that equal the gold's. Clusters can be renamed."""
        if self.view.gold is None:
            return 0
        codes, expected = (
            self.view.encode_labels(self.read_written(candidate)).codes,
            self.view.gold.codes[self.rows.row_items],
        )
        if not (is_compared := (codes != ABSENT) & (expected != ABSENT)).any():
            return 0
        if not self.view.is_clusters:
            return float(np.mean(codes[is_compared] == expected[is_compared]))
        if "group" in self.rows.table.roles:  # a name means another cluster in another group
            groups = cells.encode_column(self.rows.get_cells("group")).codes.astype(np.int64) << 32
            codes, expected = groups + codes, groups + expected
        return _compute_partition_agreement(codes[is_compared], expected[is_compared])

    def is_alternative(self, selected: LabelCandidate, other: LabelCandidate) -> bool:
        """Also return False for a single probability that is never below 0.5: it is that of the selected label."""
        if other.class_columns and other.columns:
            values = cells.parse_proportions(self.rows.get_column(other.columns[self.view.role]))[0]
            if not (values < 0.5).any():
                return False
        return super().is_alternative(selected, other)

    def _read_written(self, candidate: LabelCandidate) -> Coded:
        """Return the label that `candidate` gives for each row."""
        if (columns := candidate.class_columns) is None:
            return cells.encode_column(self.rows.get_column(candidate.columns[self.view.role]))
        return columns.find_best_labels(*columns.read_matrix(self.rows, self.view.label_set))

    def _is_among_best(self, stated: Coded, class_columns: ClassColumns) -> bool:
        """Return whether each `stated` label has the highest value of its row, or is tied for it."""
        matrix, labels = class_columns.read_matrix(self.rows, self.view.label_set)
        classes = LabelSet(stated.names, self.view.label_set.aliases).encode_labels(
            Coded(np.arange(len(labels)), labels)
        )
        matrix = np.nan_to_num(matrix, nan=-np.inf)
        stated_values = np.where(classes.codes == stated.codes[:, None], matrix, -np.inf).max(axis=1)
        return bool(((stated_values == matrix.max(axis=1)) | (stated.codes == ABSENT)).all())


def _compute_partition_agreement(first: Ints, second: Ints) -> float:
    """Return the lower of purity and inverse purity, which is 1 if the codes differ only by renaming."""
    counts = pd.DataFrame({"first": first, "second": second}).value_counts()
    return min(int(counts.groupby(level=level).max().sum()) for level in (0, 1)) / len(first)
