"""The tables `classes` and `confusions`."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import precision_recall_fscore_support

import evalrunner
from evalrunner import evaluate
from evalrunner.evaluation import class_tables
from tests.support import campaigns, read_directory

LABELS = ["=a", "b", "c", "d"]
UNKNOWN_LABEL = "my secret text"


@pytest.fixture(scope="module")
def campaign():
    """Return a gold, and a run that also has empty predictions and a label that is not in the gold."""
    rng = np.random.default_rng(0)
    gold = rng.choice(LABELS, 300)
    return gold, np.where(rng.random(300) < 0.5, gold, rng.choice([*LABELS[:3], UNKNOWN_LABEL, ""], 300))


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("classes") / "out"


@pytest.fixture(scope="module")
def results(campaign, output_directory):
    return evaluate(*campaign, task="classification", metrics="acc", out=output_directory)


@pytest.fixture(scope="module")
def place_results():
    """Return the results for six items in Springfield, Illinois, five in Springfield, Missouri, and four in Paris."""
    illinois, missouri, paris = (39.8017, -89.6437), (37.2153, -93.2982), tuple(campaigns.CITIES[3])
    gold, run = [illinois] * 6 + [missouri] * 5 + [paris] * 4, [missouri] * 5 + [paris] + [missouri] * 9
    return evaluate(gold, run, metrics="acc", granularities=["city", "state", "country"])


def get_confusion_counts(results):
    return results.confusions.set_index(["gold", "answer"])["n"].to_dict()


def test_class_scores_match_scikit_learn(results, campaign):
    expected = np.column_stack(precision_recall_fscore_support(*campaign, labels=LABELS, average=None))
    assert results.classes[["p", "r", "f1", "n"]].to_numpy(float) == pytest.approx(expected)


def test_classes_count_predictions(results, campaign):
    _, run = campaign
    assert list(results.classes["answers"]) == [np.sum(run == label) for label in LABELS]


@pytest.mark.usefixtures("results")
def test_saved_confusions_match_counts_of_label_pairs(campaign, output_directory):
    gold, run = campaign
    predictions = pd.Series(run).replace({UNKNOWN_LABEL: "(other)", "": "(no answer)"})
    expected = pd.DataFrame({"gold": gold, "answer": predictions}).value_counts().to_dict()
    assert get_confusion_counts(evalrunner.load(output_directory)) == expected


@pytest.mark.usefixtures("results")
def test_unknown_label_is_not_saved(output_directory):
    files = read_directory(output_directory)
    assert "confusions.csv" in files
    assert [name for name, content in files.items() if b"secret" in content] == []


@pytest.mark.usefixtures("results")
def test_saved_classes_escape_spreadsheet_formula(output_directory):
    assert '"\'=a"' in (output_directory / "classes.csv").read_text()


def test_confusions_above_limit_are_pooled(monkeypatch):
    monkeypatch.setattr(class_tables, "MAX_CONFUSION_COUNT", 3)
    results = evaluate(list("aaaaaaaabc"), list("abbbbbccba"), task="classification", metrics="acc")
    expected = {("a", "a"): 1, ("a", "b"): 5, ("a", "(other)"): 2, ("b", "b"): 1, ("c", "(other)"): 1}
    assert get_confusion_counts(results) == expected


def test_places_with_equal_names_are_separate_classes(place_results):
    cities = place_results.classes.query("view == 'city'").set_index("class")
    assert cities["n"].to_dict() == {"Springfield, Illinois": 6, "Springfield, Missouri": 5}
    assert cities.loc["Springfield, Missouri", "p"] == 5 / 14


def test_place_with_under_five_gold_items_is_not_named(place_results):
    confusions = place_results.confusions.query("gold == 'Springfield, Illinois'")
    assert confusions.set_index("answer")["n"].to_dict() == {"Springfield, Missouri": 5, "(other)": 1}
    text = place_results.confusions.to_csv() + place_results.classes.to_csv()
    assert "Paris" not in text
    assert "France" not in text


def test_place_classes_cover_every_granularity_and_continent(place_results):
    assert set(place_results.classes["view"]) == {"city", "state", "country", "continent"}
