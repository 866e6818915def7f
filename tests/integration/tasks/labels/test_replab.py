"""RepLab's subtasks, its full task and its baselines."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from evalrunner import UserError, evaluate
from tests.support import campaigns, get_score
from tests.support.replab import KEY_COLUMNS, simulate_full_task

WEIGHTS = {"filtering": [1, 2], "priority": [3, 1], "topics": [0.5, 1]}
GOLD, RUN, TRAIN = map(simulate_full_task, range(3))


@pytest.fixture(scope="module")
def duplicate_run_results():
    """Return the results of two identical runs and the constant baselines, on eight entities."""
    gold, runs = campaigns.simulate_polarity("a", answered=0.9)
    settings = {"systems.baselines": ["constant"]}
    return evaluate(gold, {"a": runs["a"], "copy": runs["a"]}, task="replab_polarity", settings=settings)


@pytest.fixture(scope="module")
def full_task_results():
    return evaluate(GOLD, {"run": RUN}, task="replab_full", settings={"task.weights": WEIGHTS})


def test_uir_counts_tie_for_both_systems(duplicate_run_results):
    assert duplicate_run_results.uir.iloc[0].tolist() == ["polarity", "a", "copy", 8, 8, 0]


def test_constant_baseline_has_undefined_entity_corr(duplicate_run_results):
    assert np.isnan(get_score(duplicate_run_results, "polarity", "all_positive", "entity_corr"))


def test_constant_baseline_has_perfect_reliability(duplicate_run_results):
    assert get_score(duplicate_run_results, "polarity", "all_positive", "reliability") == 1


def test_full_task_score_is_weighted_harmonic_mean_of_subtasks(full_task_results):
    entity_scores = full_task_results.groups.pivot_table("value", "group", ["view", "metric"])
    measures = entity_scores[[(view, metric) for view in WEIGHTS for metric in ("reliability", "sensitivity")]]
    expected = stats.hmean(measures, axis=1, weights=np.ravel(list(WEIGHTS.values()))).mean()
    assert get_score(full_task_results, "full", "run", "f_rs") == pytest.approx(expected)


def test_full_task_scores_topics_on_related_tweets_only(full_task_results):
    assert get_score(full_task_results, "topics", "run", "f_rs", "n") == (GOLD["filtering"] == "RELATED").sum()


def test_full_task_run_directory_scores_like_single_table(full_task_results, tmp_path):
    file_names = {"filtering": "run_filtering", "priority": "topic_priority.dat", "topic": "topic_detection"}
    (tmp_path / "run").mkdir()
    for column, file_name in file_names.items():
        RUN[[*KEY_COLUMNS, column]].to_csv(tmp_path / "run" / file_name, sep="\t", index=False)
    results = evaluate(GOLD, {"run": "run"}, task="replab_full", settings={"task.weights": WEIGHTS})
    pd.testing.assert_frame_equal(results.scores, full_task_results.scores)


def test_full_task_substitutes_jaccard_for_missing_subtask():
    results = evaluate(GOLD, {"run": RUN.drop(columns="priority")}, train=TRAIN, task="replab_full", tests=[])
    assert get_score(results, "priority", "run", "f_rs") == get_score(results, "priority", "jaccard", "f_rs")
    assert any("run has no priority" in note for note in results.about.notes)


def test_full_task_missing_subtask_without_training_data_raises():
    with pytest.raises(UserError, match=r"run has no priority.*task\.train"):
        evaluate(GOLD, {"run": RUN.drop(columns="priority")}, task="replab_full")


def test_jaccard_copies_first_nearest_tweet_of_same_entity():
    columns = [*KEY_COLUMNS, "text", "polarity"]
    train_rows = [
        ("B", 9, "a b", "NEUTRAL"),  # identical to tweet 1, but of another entity
        ("A", 8, "a b x", "POSITIVE"),  # ties with the next tweet for tweet 1
        ("A", 7, "a b y", "NEGATIVE"),
        ("A", 6, "A B", "NEUTRAL"),  # matches tweet 2 only, because tokens are case-sensitive
    ]
    gold_rows = [("A", 1, "a  b a", "POSITIVE"), ("A", 2, "B", "NEUTRAL"), ("A", 3, "", "NEUTRAL")]
    gold, train = pd.DataFrame(gold_rows, columns=columns), pd.DataFrame(train_rows, columns=columns)
    results = evaluate(gold, train=train, task="replab_polarity", tests=[])
    assert get_score(results, "polarity", "jaccard", "acc") == 2 / 3
    assert get_score(results, "polarity", "jaccard", "coverage") == 2 / 3


def test_priority_accepts_alarm_as_alias_of_alert():
    gold = GOLD.query("filtering == 'RELATED'")
    results = evaluate(gold, {"run": gold.replace("ALERT", "ALARM")}, task="replab_priority")
    assert get_score(results, "priority", "run", "acc") == 1
