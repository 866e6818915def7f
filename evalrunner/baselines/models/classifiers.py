"""Classifiers of word counts that never allocate a dense matrix of shape (classes, words).

Counts have the shape (users, words), and classes are codes from 0 without gaps. The lowest code wins a tie.
"""

import warnings
from collections.abc import Sequence
from functools import partial
from itertools import batched

import joblib
import numpy as np
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from evalrunner.baselines.models.words import sum_by_class
from evalrunner.utils.arrays import Floats, Ints
from evalrunner.utils.console import logger, track_progress

MAX_SCORES_PER_BATCH = 4_000_000
CLASSES_PER_BATCH = 32
MAX_PROCESS_COUNT = 4  # each holds a copy of the features
MIN_PARALLEL_ENTRY_COUNT = 50_000_000  # classes times stored features. Less is fitted before a process has started


def predict_naive_bayes(
    train_counts: csr_matrix, classes: Ints, test_counts: csr_matrix, pseudo_counts: Floats, log_prior: Floats | float
) -> Ints:
    """Return the most probable class of each row of `test_counts` under multinomial naive Bayes.

    Args:
        train_counts: The training users' word counts.
        classes: Each training user's class.
        test_counts: The test users' word counts.
        pseudo_counts: For each word, the smoothing that is added to its count in every class.
        log_prior: Each class's log prior, up to a constant.
    """
    class_counts = sum_by_class(train_counts, classes)
    log_totals = np.log(class_counts.sum(axis=1).A1 + pseudo_counts.sum())
    # log(count + pseudo) = log(pseudo) + log1p(count / pseudo). The first term is equal for all classes, and the second
    # is sparse.
    class_counts.data = np.log1p(class_counts.data / pseudo_counts[class_counts.indices])
    weights = class_counts.T.tocsr()

    def predict_batch(counts: csr_matrix) -> Ints:
        scores = (counts @ weights).toarray() - np.outer(counts.sum(axis=1), log_totals) + log_prior
        return scores.argmax(axis=1)

    batch_size = max(MAX_SCORES_PER_BATCH // len(log_totals), 1)
    starts = range(0, test_counts.shape[0], batch_size)
    return np.concatenate([predict_batch(test_counts[start : start + batch_size]) for start in starts])


def predict_one_vs_rest(
    train_counts: csr_matrix, classes: Ints, test_counts: csr_matrix, estimator: LinearSVC | LogisticRegression
) -> Ints:
    """Return the class with the highest decision score for each row of `test_counts`.

    The features are the tf-idf of word presence. `estimator` is refitted for each class, so that a process holds one
    class's weights at a time.
    """
    class_count = int(classes.max()) + 1
    if class_count == 1:
        return np.zeros(test_counts.shape[0], dtype=np.intp)
    tf_idf = TfidfTransformer()
    train_features, test_features = tf_idf.fit_transform(train_counts.sign()), tf_idf.transform(test_counts.sign())

    # Threads would share liblinear's random generator, so that the seed would not determine the predictions.
    is_large = class_count * train_features.nnz >= MIN_PARALLEL_ENTRY_COUNT
    process_count = min(joblib.cpu_count(), MAX_PROCESS_COUNT) if is_large else 1
    batches = list(batched(range(class_count), CLASSES_PER_BATCH, strict=False))
    fit_batch = partial(joblib.delayed(_fit_classes), estimator, train_features, classes, test_features)
    outcomes = joblib.Parallel(process_count, "loky", return_as="generator", max_nbytes=None)(map(fit_batch, batches))

    best, unconverged_count = _BestClasses(test_counts.shape[0]), 0
    for batch_best, batch_unconverged_count in track_progress(outcomes, "Training", len(batches), "batch"):
        best.update_rows(batch_best.classes, batch_best.scores)
        unconverged_count += batch_unconverged_count
    if unconverged_count:
        logger.warning(
            "Training did not converge for %d of %d classes. Try a smaller c.", unconverged_count, class_count
        )
    return best.classes


class _BestClasses:
    """For each of `row_count` rows, the first class with the highest score so far."""

    def __init__(self, row_count: int) -> None:
        self.classes, self.scores = np.zeros(row_count, dtype=np.intp), np.full(row_count, -np.inf)

    def update_rows(self, classes: Ints | int, scores: Floats) -> None:
        """Take `classes` for the rows where `scores` are higher."""
        self.classes = np.where(scores > self.scores, classes, self.classes)
        self.scores = np.maximum(scores, self.scores)


def _fit_classes(
    estimator: LinearSVC | LogisticRegression,
    train_features: csr_matrix,
    classes: Ints,
    test_features: csr_matrix,
    codes: Sequence[int],
) -> tuple[_BestClasses, int]:
    """Return the best of the classes `codes` for each test row, and the number of fits that did not converge."""
    best, unconverged_count = _BestClasses(test_features.shape[0]), 0
    with warnings.catch_warnings(action="ignore"):  # scikit-learn would warn once per class
        for code in codes:
            best.update_rows(code, estimator.fit(train_features, classes == code).decision_function(test_features))
            unconverged_count += int(np.max(estimator.n_iter_) >= estimator.max_iter)
    return best, unconverged_count
