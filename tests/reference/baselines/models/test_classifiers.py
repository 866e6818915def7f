"""The sparse classifiers and the word selection, against scikit-learn and SciPy."""

import numpy as np
import pytest
from scipy.sparse import csr_matrix
from scipy.stats import entropy
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC

from evalrunner.baselines.models import classifiers
from evalrunner.baselines.models.words import compute_information_gain_ratio


@pytest.fixture
def dataset():
    """Return training counts, their imbalanced classes, and test counts. Every training user has the first word."""
    rng = np.random.default_rng(0)
    classes = rng.choice(5, 120, p=[0.4, 0.3, 0.15, 0.1, 0.05])
    train_counts = rng.poisson(rng.gamma(0.5, 0.6, (5, 30))[classes]).astype(float)
    train_counts[:, 0] = 1
    return csr_matrix(train_counts), classes, csr_matrix(rng.poisson(0.2, (200, 30)).astype(float))


def compute_gain_ratio_by_definition(is_present, classes):
    if is_present.all() or not is_present.any():
        return 0
    masks = (is_present, ~is_present)
    conditional_entropy = sum(mask.mean() * entropy(np.bincount(classes[mask])) for mask in masks)
    return (entropy(np.bincount(classes)) - conditional_entropy) / entropy([mask.mean() for mask in masks])


def test_compute_information_gain_ratio_matches_definition(dataset):
    train_counts, classes, _ = dataset
    expected = [compute_gain_ratio_by_definition(column > 0, classes) for column in train_counts.toarray().T]
    np.testing.assert_allclose(compute_information_gain_ratio(train_counts, classes), expected, atol=1e-12)


def test_predict_naive_bayes_in_batches_matches_scikit_learn(dataset, monkeypatch):
    train_counts, classes, test_counts = dataset
    monkeypatch.setattr(classifiers, "MAX_SCORES_PER_BATCH", 35)
    pseudo_counts = np.linspace(0.05, 3, 30)
    expected = MultinomialNB(alpha=pseudo_counts).fit(train_counts, classes).predict(test_counts)
    predictions = classifiers.predict_naive_bayes(*dataset, pseudo_counts, np.log(np.bincount(classes)))
    np.testing.assert_array_equal(predictions, expected)


@pytest.mark.parametrize("min_parallel_entry_count", [0, np.inf], ids=["processes", "serial"])
def test_predict_one_vs_rest_matches_scikit_learn(dataset, monkeypatch, min_parallel_entry_count):
    monkeypatch.setattr(classifiers, "MIN_PARALLEL_ENTRY_COUNT", min_parallel_entry_count)
    monkeypatch.setattr(classifiers, "CLASSES_PER_BATCH", 2)
    train_counts, classes, test_counts = dataset
    tf_idf, svm = TfidfTransformer().fit(train_counts > 0), LinearSVC(dual=False, tol=1e-9)
    expected = svm.fit(tf_idf.transform(train_counts > 0), classes).predict(tf_idf.transform(test_counts > 0))
    np.testing.assert_array_equal(classifiers.predict_one_vs_rest(*dataset, svm), expected)
