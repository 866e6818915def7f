"""The four kinds of model. Each partitions the training users into regions, and classifies texts by region."""

import math
import warnings
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from evalrunner.baselines.models.classifiers import predict_naive_bayes, predict_one_vs_rest
from evalrunner.baselines.models.corpus import Coordinates, Corpus, renumber_cities
from evalrunner.baselines.models.regions import assign_k_means_clusters, assign_kd_cells, compute_centroids
from evalrunner.baselines.models.settings import ModelSpec
from evalrunner.baselines.models.words import count_words, select_indicative_words
from evalrunner.geometry.geometric_median import compute_geometric_medians
from evalrunner.geometry.sphere import to_unit_vectors
from evalrunner.utils.arrays import Ints
from evalrunner.utils.errors import UserError

LIBLINEAR_OPTIONS = {"dual": True, "tol": 0.1, "max_iter": 1000}  # liblinear's defaults for its dual solvers


class _CityData(NamedTuple):
    """The input of a classifier of cities. `cities` has a code for each row of `train_counts`."""

    train_counts: csr_matrix
    cities: Ints
    test_counts: csr_matrix
    centres: Coordinates


class Trainer:
    """Trains any number of models on `corpus` and applies them to `test_texts`. The words are counted once."""

    def __init__(self, corpus: Corpus, test_texts: Sequence[str], seed: int) -> None:
        self._corpus = corpus
        self._seed = seed % 2**32  # scikit-learn's range
        self._train_counts, self._test_counts = count_words(corpus.texts, test_texts)

    def fit_predict(self, spec: ModelSpec) -> Coordinates:
        """Train the model `spec`, and return its prediction for each test text."""
        methods: dict[str, Callable[..., Coordinates]] = {
            "grid_language_model": self._run_grid_language_model,
            "cluster_logistic_regression": self._run_cluster_logistic_regression,
            "city_naive_bayes": self._run_city_naive_bayes,
            "city_linear_svm": self._run_city_linear_svm,
        }
        with warnings.catch_warnings(action="ignore"):  # scikit-learn's warnings name settings that users lack
            return methods[spec.kind](**spec.settings)

    def _run_grid_language_model(self, cell_users: int | None, min_word_users: int, smoothing: float) -> Coordinates:
        """Predict the centroid of the k-d cell whose unigram model gives the text the highest likelihood."""
        lat, lon = self._corpus.lat, self._corpus.lon
        cells = assign_kd_cells(lat, lon, cell_users or math.ceil(3 * math.sqrt(len(lat))))
        centres = compute_centroids(lat, lon, cells)
        train_counts, test_counts = _drop_rare_words(self._train_counts, self._test_counts, min_word_users)
        mean_cell_counts = train_counts.sum(axis=0).A1 / len(centres[0])
        predictions = predict_naive_bayes(train_counts, cells, test_counts, smoothing * mean_cell_counts, log_prior=0)
        # The cells have similar sizes, so the fallback is the most central one rather than the largest.
        overall_median = to_unit_vectors(*compute_geometric_medians(lat, lon, np.zeros_like(cells)))[0]
        central_cell = (to_unit_vectors(*centres) @ overall_median).argmax()
        return _to_coordinates(predictions, centres, test_counts, fallback=central_cell)

    def _run_cluster_logistic_regression(self, clusters: int | None, min_word_users: int, c: float) -> Coordinates:
        """Predict the geometric median of a k-means cluster, by logistic regression."""
        lat, lon = self._corpus.lat, self._corpus.lon
        regions = assign_k_means_clusters(lat, lon, clusters or math.ceil(0.75 * math.sqrt(len(lat))), self._seed)
        centres = compute_geometric_medians(lat, lon, regions)
        train_counts, test_counts = _drop_rare_words(self._train_counts, self._test_counts, min_word_users)
        estimator = LogisticRegression(C=c, solver="liblinear", random_state=self._seed, **LIBLINEAR_OPTIONS)
        predictions = predict_one_vs_rest(train_counts, regions, test_counts, estimator)
        return _to_coordinates(predictions, centres, test_counts, fallback=np.bincount(regions).argmax())

    def _run_city_naive_bayes(
        self, smoothing: float, min_city_users: int, min_word_users: int, word_share: float
    ) -> Coordinates:
        """Predict the geometric median of a city, by naive Bayes on location-indicative words."""
        train_counts, cities, test_counts, centres = self._prepare_city_data(min_city_users, min_word_users, word_share)
        user_counts = np.bincount(cities)
        pseudo_counts = np.full(train_counts.shape[1], smoothing)
        predictions = predict_naive_bayes(train_counts, cities, test_counts, pseudo_counts, np.log(user_counts))
        return _to_coordinates(predictions, centres, test_counts, fallback=user_counts.argmax())

    def _run_city_linear_svm(
        self, c: float, min_city_users: int, min_word_users: int, word_share: float
    ) -> Coordinates:
        """Predict the geometric median of a city, by a linear SVM on location-indicative words."""
        train_counts, cities, test_counts, centres = self._prepare_city_data(min_city_users, min_word_users, word_share)
        estimator = LinearSVC(C=c, random_state=self._seed, **LIBLINEAR_OPTIONS)
        predictions = predict_one_vs_rest(train_counts, cities, test_counts, estimator)
        return _to_coordinates(predictions, centres, test_counts, fallback=np.bincount(cities).argmax())

    def _prepare_city_data(self, min_city_users: int, min_word_users: int, word_share: float) -> _CityData:
        """Keep the users of cities with at least `min_city_users`, and the location-indicative words."""
        if (self._corpus.cities < 0).all():
            raise UserError("this kind of model needs cities, but the geocoder found none for any training user.")
        cities = renumber_cities(self._corpus.cities, min_city_users)
        is_kept = cities >= 0
        if not is_kept.any():
            raise UserError(f"no city has min_city_users={min_city_users} training users.")
        cities = cities[is_kept]
        train_counts, test_counts = _drop_rare_words(self._train_counts[is_kept], self._test_counts, min_word_users)
        columns = select_indicative_words(train_counts, cities, word_share)
        centres = compute_geometric_medians(self._corpus.lat[is_kept], self._corpus.lon[is_kept], cities)
        return _CityData(train_counts[:, columns], cities, test_counts[:, columns], centres)


def _drop_rare_words(
    train_counts: csr_matrix, test_counts: csr_matrix, min_word_users: int
) -> tuple[csr_matrix, csr_matrix]:
    """Return both matrices with only the words that at least `min_word_users` training users use."""
    columns = np.flatnonzero(train_counts.getnnz(axis=0) >= min_word_users)
    if not len(columns):
        raise UserError(f"no word is used by min_word_users={min_word_users} of its training users.")
    return train_counts[:, columns], test_counts[:, columns]


def _to_coordinates(regions: Ints, centres: Coordinates, test_counts: csr_matrix, fallback: np.integer) -> Coordinates:
    """Return the `centres` of `regions`, or that of the region `fallback` where a row of `test_counts` is empty."""
    regions = np.where(test_counts.getnnz(axis=1) > 0, regions, fallback)
    lat, lon = centres
    return lat[regions], lon[regions]
