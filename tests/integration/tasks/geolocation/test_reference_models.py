"""Test how a geolocation task trains the reference models and saves their predictions."""

import pandas as pd
import pytest

from evalrunner import evaluate
from tests.support import get_score
from tests.support.geolocation import MUNICH, PARIS, TOKYO

MODELS = ["RL12", "HN14", "RM16", "LSVM"]
POINT_BY_CITY = {"munich": MUNICH, "paris": PARIS, "tokyo": TOKYO}
OPTIONS = {"granularities": ["city"], "metrics": ["acc", "f1_macro", "mean_km"], "tests": []}


def build_posts(user_indices):
    """Return two posts for each of `user_indices` in each city. Only the second one names the city."""
    rows = [
        (f"{city}{index}", *point, text)
        for city, point in POINT_BY_CITY.items()
        for index in user_indices
        for text in ("hello", city)
    ]
    return pd.DataFrame(rows, columns=["user_id", "lat", "lon", "text"])


@pytest.fixture(scope="module")
def gold_posts():
    return build_posts(range(20, 25))


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("models") / "out"


@pytest.fixture(scope="module")
def results(gold_posts, output_directory):
    settings = {"task.per_post": True, "task.texts": gold_posts[["user_id", "text"]], "report.formats": []}
    gold, train = gold_posts.drop(columns="text"), build_posts(range(20))
    return evaluate(gold, train=train, systems="local", settings=settings, out=output_directory, **OPTIONS)


def test_models_use_all_posts_of_each_user(results):
    assert get_score(results, "city", "HN14", "acc") == 1
    assert get_score(results, "city", "HN14", "acc", "n") == 15


@pytest.mark.parametrize("model", MODELS)
def test_model_beats_majority_baseline(results, model):
    assert get_score(results, "city", model, "acc") > get_score(results, "city", "majority", "acc")


def test_saved_predictions_score_identically_as_run_files(results, gold_posts, output_directory):
    rescored = evaluate(gold_posts, output_directory / "runs", settings={"task.per_post": True}, **OPTIONS)
    for model in MODELS:
        for view, metric in ("city", "f1_macro"), ("distance", "mean_km"):
            assert get_score(rescored, view, model, metric) == get_score(results, view, model, metric)
