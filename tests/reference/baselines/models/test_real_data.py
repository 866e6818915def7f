"""The reference models on the BCMS data of VarDial 2020, against untuned classifiers of the same kinds."""

import csv

import pandas as pd
import pytest

from evalrunner import evaluate
from tests.support import get_score, get_shared_path
from tests.support.reference_models import MODELS

# The median error of an untuned classifier of each model's kind, trained and tested on the whole files.
UNTUNED_MEDIAN_KM = {"RL12": 102, "HN14": 93, "RM16": 99, "LSVM": 111}


def read_posts(file_name):
    return pd.read_csv(get_shared_path(f"vardial_bcms/{file_name}"), sep="\t", quoting=csv.QUOTE_NONE, na_filter=False)


def evaluate_models(names, train, test):
    """Train the models `names` with their default settings, and return the results under each of those names."""
    systems = {"models": {name: MODELS[name] for name in names}, "baselines": ["stratified"]}
    metrics = ["median_km", "acc", "f1_macro"]
    results = evaluate(
        test, train=train, task="geolocation", systems=systems, metrics=metrics, granularities=["city"], tests=[]
    )
    return dict.fromkeys(names, results)


@pytest.fixture(scope="module")
def results_by_model():
    train, test = read_posts("train.tsv"), read_posts("test.tsv")
    # RM16 and LSVM fit one classifier per region, which is slow. A tenth of the training data is enough for them.
    return evaluate_models(["RL12", "HN14"], train, test) | evaluate_models(["RM16", "LSVM"], train[::10], test[::4])


@pytest.mark.parametrize("name", MODELS)
def test_median_error_is_at_most_that_of_untuned_classifier(results_by_model, name):
    assert get_score(results_by_model[name], "distance", name, "median_km") <= UNTUNED_MEDIAN_KM[name]


@pytest.mark.parametrize("metric", ["acc", "f1_macro"])
@pytest.mark.parametrize("name", MODELS)
def test_city_score_exceeds_stratified_baseline(results_by_model, name, metric):
    results = results_by_model[name]
    assert get_score(results, "city", name, metric) > get_score(results, "city", "stratified", metric)
