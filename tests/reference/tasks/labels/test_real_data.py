"""The labels task on real campaigns, against published scores and the official scorers."""

import csv
import gzip
import json

import pandas as pd
import pytest
from sklearn.metrics import f1_score

import evalrunner
from evalrunner import evaluate
from tests.support import ROOT, build_single_view_task, get_score, get_shared_path, read_scores

RELATION_METRICS = ["reliability", "sensitivity", "f_rs"]
NO_EXTRA_OUTPUT = ["tracking=none", "report.formats=[]"]
# The team, its official rank and its best accuracy.
DSL_2015_RANKING = [
    ("mac", 1, 0.955357),
    ("mms", 2, 0.952429),
    ("nrc", 2, 0.952429),
    ("suki", 3, 0.946714),
    ("bobicev", 4, 0.941357),
    ("brunibp", 5, 0.936643),
    ("prhlt", 6, 0.927357),
    ("inria", 7, 0.839071),
    ("nlel", 8, 0.640357),
]


def get_tweeteval_paths(name):
    return get_shared_path(f"tweeteval/{name}.gold.txt"), get_shared_path(f"tweeteval/{name}.run.txt")


def score_tweeteval(name, metric):
    gold_path, run_path = get_tweeteval_paths(name)
    return (
        evaluate(gold_path, {"run": run_path}, task=build_single_view_task(), metrics=[metric]).scores["value"].item()
    )


@pytest.mark.parametrize(
    ("name", "overrides", "expected_scores"),
    [
        (
            "emotion",
            ["task=classification"],
            {"f1_macro": 0.7982724123, "kappa": 0.7630558919, "mcc": 0.7632007003, "icm": 0.8243585455},
        ),
        ("irony", ["task=classification", "task.label_set=[1]"], {"f1_macro": 0.6247755835}),
        ("stance", ["task=classification", "task.label_set=[1,2]"], {"f1_macro": 0.7243628109}),
        (
            "sentiment",
            ["task=ordinal"],
            {"r_macro": 0.7285672376, "mae": 0.285656, "mae_macro": 0.283740, "cem": 0.815590},
        ),
    ],
)
def test_tweeteval_command_line_matches_published_scores(cli, name, overrides, expected_scores):
    gold_path, run_path = get_tweeteval_paths(name)
    cli(*overrides, f"task.gold={gold_path}", f"systems.runs={run_path}", "out=out", *NO_EXTRA_OUTPUT)
    scores = read_scores("out")
    actual_scores = {metric: scores["label", f"{name}.run", metric] for metric in expected_scores}
    assert actual_scores == pytest.approx(expected_scores, abs=5e-7)


@pytest.mark.parametrize(
    ("name", "metric", "expected"), [("emotion", "f1_macro", 0.7982724123), ("sentiment", "r_macro", 0.7285672376)]
)
def test_tweeteval_declared_view_matches_official_score(name, metric, expected):
    assert score_tweeteval(name, metric) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize(
    ("name", "classes", "expected"), [("irony", [1], 0.6247755835), ("stance", [1, 2], 0.7243628109)]
)
def test_tweeteval_custom_metric_matches_official_score(name, classes, expected):
    @evalrunner.metric("F1", "classes")
    def official_f1(tally):
        return f1_score(tally.gold, tally.answers, labels=classes, average="macro")

    assert score_tweeteval(name, official_f1) == pytest.approx(expected, abs=1e-10)


def test_tweeteval_irony_confusions_match_reference():
    results = evaluate(*get_tweeteval_paths("irony"), task="classification", metrics="acc")
    assert list(results.confusions["n"]) == [401, 72, 137, 174]


def test_dsl_2015_ranking_matches_official_ranking(cli):
    directory = get_shared_path("dsl2015")
    inputs = [f"task.gold={directory}/gold.txt", f"systems.runs={directory}/runs", "systems.teams=folder"]
    cli("task=classification", *inputs, "metrics=acc", "out=out", *NO_EXTRA_OUTPUT)
    ranking = pd.read_csv("out/ranking.csv").round(6)
    assert list(ranking[["team", "rank", "value"]].itertuples(index=False, name=None)) == DSL_2015_RANKING


def test_dsl_2015_without_teams_scores_every_run():
    runs_directory = get_shared_path("dsl2015/runs")
    results = evaluate(
        get_shared_path("dsl2015/gold.txt"), runs_directory, task=build_single_view_task(), metrics="acc"
    )
    best_accuracies = {
        team.name: round(max(get_score(results, "label", run.stem, "acc") for run in team.iterdir()), 6)
        for team in runs_directory.iterdir()
    }
    assert len(results.about.ranked_systems) == 22
    assert best_accuracies == {team: accuracy for team, _, accuracy in DSL_2015_RANKING}


@pytest.mark.parametrize("subtask", ["filtering", "priority", "topics"])
def test_replab_corner_cases_match_official_scorer(subtask):
    directory = ROOT / "tests" / "reference" / "replab_cases" / subtask
    official_scores = json.loads(gzip.decompress((directory / "official.json.gz").read_bytes()))
    expected = pd.DataFrame(official_scores, index=RELATION_METRICS).T
    results = evaluate(directory / "gold.dat.gz", directory / "run.dat.gz", task=f"replab_{subtask}")
    actual = results.groups.pivot_table("value", "group", "metric")[RELATION_METRICS]
    assert len(expected) == 300
    assert (actual - expected).abs().max(axis=None, skipna=False) < 1e-12


def test_replab_topic_runs_match_official_scorer():
    directory = get_shared_path("replab_topics")
    results = evaluate(directory / "gold.dat", directory / "runs", task="replab_topics", tests=[])
    all_scores = pd.concat([results.groups, results.scores.assign(group="average")])
    scores = all_scores.set_index(["system", "group", "metric"])["value"].to_dict()
    official_paths = list((directory / "official").iterdir())
    assert len(official_paths) == 6
    for path in official_paths:
        _header, *rows = csv.reader(path.read_text().splitlines(), delimiter="\t")
        for _, entity, *expected in rows:
            actual = [scores[path.name, entity, metric] for metric in RELATION_METRICS]
            assert actual == pytest.approx(list(map(float, expected)), abs=1e-12)


@pytest.fixture(scope="module")
def replab_results():
    """Return the results of the baselines on the data of RepLab 2013."""
    directory = get_shared_path("replab")
    settings = {
        "task.texts": directory / "test/texts.tsv",
        "task.train_texts": directory / "train/texts.tsv",
        "task.slices": [directory / "test/language.tsv", directory / "entities.tsv"],
    }
    return evaluate(directory / "test", train=directory / "train", experiment="replab2013", settings=settings)


@pytest.mark.parametrize(
    ("view", "baseline", "expected"),
    [
        ("filtering", "all_related", 0.7702),
        ("polarity", "all_positive", 0.5775),
        ("polarity", "all_neutral", 0.2748),
        ("polarity", "all_negative", 0.1477),
        ("priority", "all_mildly_important", 0.5178),
        ("priority", "all_unimportant", 0.4391),
        ("priority", "all_alert", 0.0431),
    ],
)
def test_replab_constant_baseline_matches_reference_accuracy(replab_results, view, baseline, expected):
    assert round(get_score(replab_results, view, baseline, "acc"), 4) == expected


@pytest.mark.parametrize(
    ("baseline", "expected"), [("all_in_one", [0.068, 1, 0.121]), ("all_in_all", [1, 0.039, 0.069])]
)
def test_replab_trivial_clustering_matches_reference_scores(replab_results, baseline, expected):
    assert [round(get_score(replab_results, "topics", baseline, metric), 3) for metric in RELATION_METRICS] == expected


@pytest.mark.parametrize(
    ("view", "expected"),
    [
        ("filtering", {"reliability": 0.480, "sensitivity": 0.326, "f_rs": 0.331, "acc": 0.871}),
        ("polarity", {"reliability": 0.314, "sensitivity": 0.290, "f_rs": 0.297, "acc": 0.583, "entity_corr": 0.877}),
        ("priority", {"reliability": 0.305, "sensitivity": 0.304, "f_rs": 0.297, "acc": 0.600}),
        ("topics", {"reliability": 0.152, "sensitivity": 0.214, "f_rs": 0.172}),
        ("full", {"f_rs": 0.179}),
    ],
)
def test_replab_jaccard_baseline_matches_reference_scores(replab_results, view, expected):
    actual = {metric: get_score(replab_results, view, "jaccard", metric) for metric in expected}
    assert actual == pytest.approx(expected, abs=0.002)  # the order of ties can move a score by this much


def test_replab_slices_come_from_item_and_entity_files(replab_results):
    assert set(replab_results.slices["slice"]) == {"language", "category"}


@pytest.mark.parametrize(
    ("row", "expected"),
    [("Groups", [61, 20, 11, 20, 10]), ("Training ALERT", [1540, 226, 841, 385, 88])],
    ids=["table_1", "table_5"],
)
def test_replab_dataset_counts_match_paper(replab_results, row, expected):
    counts = replab_results.dataset
    assert counts.loc[counts["row"] == row, "value"].tolist() == expected
