"""The cache of the reference models' predictions."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from evalrunner.baselines.models import cache, predict_locations
from evalrunner.baselines.models.training import Trainer
from tests.support.reference_models import MODELS, TEST_TEXTS, TOWNS, find_towns, simulate_corpus

CORPUS = simulate_corpus((4, 4, 4, 4))
ARGUMENTS = {"models": MODELS, "corpus": CORPUS, "test_texts": TEST_TEXTS, "seed": 0}


def predict_with_model(name):
    return predict_locations({name: MODELS[name]}, CORPUS, TEST_TEXTS, seed=0)[name]


@pytest.fixture
def trained_models(monkeypatch):
    """Return a list that records the name in `MODELS` of each kind of model that is trained."""
    names_by_kind = {settings["kind"]: name for name, settings in MODELS.items()}
    names, fit_predict = [], Trainer.fit_predict

    def record_training(trainer, spec):
        names.append(names_by_kind[spec.kind])
        return fit_predict(trainer, spec)

    monkeypatch.setattr(Trainer, "fit_predict", record_training)
    return names


@pytest.mark.parametrize(
    ("changes", "expected_retrained"),
    [
        pytest.param({}, [], id="nothing"),
        pytest.param({"corpus": replace(CORPUS, cities=9 - CORPUS.cities)}, [], id="city_codes"),
        pytest.param({"models": {"Renamed": {"kind": "city_linear_svm"}}}, [], id="model_name"),
        pytest.param({"models": MODELS | {"LSVM": MODELS["LSVM"] | {"c": 2}}}, ["LSVM"], id="setting"),
        pytest.param({"seed": 1}, ["RM16", "LSVM"], id="seed"),
        pytest.param({"corpus": replace(CORPUS, cities=CORPUS.cities // 2)}, ["HN14", "LSVM"], id="cities"),
        pytest.param({"corpus": replace(CORPUS, lon=CORPUS.lon / 2)}, list(MODELS), id="longitudes"),
        pytest.param({"corpus": replace(CORPUS, texts=CORPUS.texts[::-1])}, list(MODELS), id="training_texts"),
        pytest.param({"test_texts": TEST_TEXTS[::-1]}, list(MODELS), id="test_texts"),
    ],
)
def test_changed_input_retrains_only_affected_models(changes, expected_retrained, trained_models):
    predict_locations(**ARGUMENTS)
    predict_locations(**ARGUMENTS | changes)
    assert trained_models == [*MODELS, *expected_retrained]


def test_changed_version_retrains_all_models(trained_models, monkeypatch):
    predict_locations(**ARGUMENTS)
    monkeypatch.setattr(cache, "__version__", "another")
    predict_locations(**ARGUMENTS)
    assert trained_models == [*MODELS, *MODELS]


@pytest.mark.parametrize(
    "corrupt",
    [lambda content: b"", lambda content: content[:-16], lambda content: content[:-1] + bytes([content[-1] ^ 1])],
    ids=["empty", "truncated", "flipped_bit"],
)
def test_corrupt_entry_is_replaced(corrupt, cache_directory, trained_models):
    expected = predict_with_model("HN14")
    (entry_path,) = (path for path in cache_directory.iterdir() if not path.suffix)
    entry_path.write_bytes(corrupt(entry_path.read_bytes()))
    for _ in range(2):
        np.testing.assert_equal(predict_with_model("HN14"), expected)
    assert len(trained_models) == 2


def test_unwritable_cache_directory_only_warns(cache_directory, caplog):
    cache_directory.parent.mkdir(exist_ok=True)
    cache_directory.touch()
    assert find_towns(predict_with_model("HN14")) == list(TOWNS)
    assert "not cached" in caplog.text


def test_concurrent_jobs_train_once(trained_models):
    with ThreadPoolExecutor(3) as executor:
        list(executor.map(predict_with_model, ["LSVM"] * 3))
    assert trained_models == ["LSVM"]


def test_cache_hit_does_not_import_scikit_learn():
    call = partial(predict_locations, **ARGUMENTS)
    call()
    script = "import pickle, sys; pickle.load(sys.stdin.buffer)(); assert 'sklearn' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], input=pickle.dumps(call), check=True)
