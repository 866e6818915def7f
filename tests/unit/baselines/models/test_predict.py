"""The predictions of the reference models on small synthetic corpora."""

import warnings
from dataclasses import replace

import numpy as np
import pytest

from evalrunner.baselines.models import predict_locations, training
from evalrunner.baselines.models.corpus import Corpus
from evalrunner.utils.errors import UserError
from tests.support.reference_models import MODELS, TEST_TEXTS, TOWNS, find_towns, simulate_corpus


def test_models_predict_named_town_without_warnings():
    with warnings.catch_warnings(record=True, action="always") as caught_warnings:
        predictions = predict_locations(MODELS, simulate_corpus(), TEST_TEXTS, seed=0)
    assert [find_towns(predictions[name]) for name in MODELS] == [list(TOWNS)] * 4
    assert not caught_warnings


def test_unconverged_training_logs_summary_instead_of_warnings(caplog, monkeypatch):
    monkeypatch.setitem(training.LIBLINEAR_OPTIONS, "max_iter", 1)
    with warnings.catch_warnings(action="error"):
        predict_locations({"LSVM": MODELS["LSVM"]}, simulate_corpus(), TEST_TEXTS, seed=0)
    assert "did not converge for 4 of 4 classes" in caplog.text


def test_grid_predicts_centroid_and_other_models_predict_median():
    corpus = Corpus(["a", "b", "c"], lat=np.zeros(3), lon=np.array([10.0, 11, 15]), cities=np.array([7, 7, 7]))
    models = MODELS | {"RM16": MODELS["RM16"] | {"clusters": 1}}
    longitudes = {name: lon.item() for name, (_, lon) in predict_locations(models, corpus, ["c"], seed=0).items()}
    assert longitudes == {"RL12": pytest.approx(12, abs=0.01), "HN14": 11, "RM16": 11, "LSVM": 11}


@pytest.mark.parametrize("name", MODELS)
def test_text_without_known_words_gets_largest_town(name):
    settings = MODELS[name] | ({"clusters": 4} if name == "RM16" else {})
    predictions = predict_locations({name: settings}, simulate_corpus((8, 8, 104, 8)), ["", "unknown"], seed=0)
    assert find_towns(predictions[name]) == ["apia", "apia"]


@pytest.mark.parametrize("name", MODELS)
def test_single_training_user_is_predicted_for_every_text(name):
    corpus = Corpus(["a"], lat=np.array([45.0]), lon=np.array([20.0]), cities=np.array([0]))
    predictions = predict_locations({name: MODELS[name]}, corpus, ["a", "b"], seed=0)
    np.testing.assert_allclose(predictions[name], [[45, 45], [20, 20]])


@pytest.mark.parametrize(
    ("min_city_users", "expected_towns"), [(1, {"suva", "taveuni", "apia"}), (4, {"suva", "taveuni"})]
)
def test_city_model_excludes_small_cities_and_users_without_city(min_city_users, expected_towns):
    corpus = simulate_corpus((30, 30, 3, 30))
    corpus = replace(corpus, cities=np.where(corpus.cities == list(TOWNS).index("tonga"), -2, corpus.cities))
    models = {"model": {"kind": "city_naive_bayes", "min_city_users": min_city_users}}
    assert set(find_towns(predict_locations(models, corpus, TEST_TEXTS, seed=0)["model"])) == expected_towns


def test_retraining_with_other_city_codes_gives_same_predictions(tmp_path, monkeypatch):
    corpus, texts = simulate_corpus(), ["the", "of to", "suva apia", "and", ""]
    expected = predict_locations(MODELS, corpus, texts, seed=3)
    monkeypatch.setenv("EVALRUNNER_CACHE", str(tmp_path / "empty_cache"))
    np.testing.assert_equal(
        predict_locations(MODELS, replace(corpus, cities=90 - corpus.cities), texts, seed=3), expected
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (MODELS["HN14"] | {"min_city_users": 999}, "Mine can't be trained: no city has"),
        (MODELS["RM16"] | {"min_word_users": 999}, "Mine can't be trained: no word"),
        ({"kind": "city_svm"}, "Did you mean 'city_linear_svm'"),
    ],
)
def test_unusable_settings_raise(settings, message):
    with pytest.raises(UserError, match=message):
        predict_locations({"Mine": settings}, simulate_corpus(), TEST_TEXTS, seed=0)


@pytest.mark.parametrize(
    ("changes", "message"), [({"texts": ["?!"] * 128}, "no words"), ({"cities": np.full(128, -2)}, "needs cities")]
)
def test_unusable_corpus_raises(changes, message):
    with pytest.raises(UserError, match=message):
        predict_locations(MODELS, replace(simulate_corpus(), **changes), TEST_TEXTS, seed=0)
