"""Each file that a directory or a glob matches is scored under a unique name, or is listed in a note."""

from pathlib import Path

import pandas as pd
import pytest

from evalrunner import UserError, evaluate
from tests.support import campaigns, get_score

GOLD, RUNS = campaigns.simulate_geolocation("a", n=20)
RUN = RUNS["a"]


def write_run(path, frame=RUN, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    frame.to_csv(path, index=False, **options)


def discover_runs(runs, gold=GOLD):
    results = evaluate(gold, runs, granularities=[], metrics=["mean_km"])
    assert set(results.scores["value"]) == {
        get_score(evaluate(GOLD, RUN, granularities=[]), "distance", "system", "mean_km")
    }
    return results.about.ranked_systems, " ".join(results.about.notes)


@pytest.mark.parametrize("runs", ["runs", "runs/*", "runs/**", "runs/**/*.csv"])
@pytest.mark.parametrize("header", [True, False])
def test_evaluate_reads_directory_of_parts_as_one_run(runs, header):
    write_run("runs/plain.csv")
    for number, part in enumerate((RUN[:7], RUN[7:7], RUN[7:])):
        write_run(f"runs/spark.csv/part-0000{number}-c000.csv", part, header=header)
    Path("runs/spark.csv/_SUCCESS").touch()
    assert discover_runs(runs)[0] == ["plain", "spark"]
    assert discover_runs("runs/spark.csv")[0] == discover_runs("runs/spark.csv/part-*")[0] == ["spark"]


@pytest.mark.parametrize("runs", ["runs", "runs/*", "runs/*/*/answer.csv"])
def test_evaluate_names_runs_by_differing_path_component(runs):
    for team in ("red", "blue"):
        write_run(f"runs/{team}/submission/answer.csv")
    assert discover_runs(runs)[0] == ["blue", "red"]
    write_run("runs/red/second/answer.csv")
    assert discover_runs(runs)[0] == ["blue/submission", "red/second", "red/submission"]


def test_evaluate_notes_excluded_files():
    for name in ("a.csv", "old/b.csv", ".hidden.csv", "license_plates.csv", "train.log", "gold.csv", ".DS_Store"):
        write_run(f"runs/{name}", GOLD if name == "gold.csv" else RUN)
    systems, notes = discover_runs("runs", "runs/gold.csv")
    assert systems == ["a"] and "not scored: .hidden.csv, gold.csv, license_plates.csv, old/, train.log." in notes
    assert discover_runs(["runs/a.csv", "runs/license_plates.csv"]) == (["a", "license_plates"], "")
    assert discover_runs("runs/*.log")[0] == ["train.log"]


def test_evaluate_finds_runs_beside_result_directory():
    for team in ("red", "blue"):
        write_run(f"runs/{team}/answer.csv")
    evaluate(GOLD, "runs", out="runs/red", report={"formats": ["text"]})
    assert discover_runs("runs") == (["blue", "red"], "")


def test_evaluate_does_not_follow_cyclic_symlink():
    write_run("runs/red/answer.csv")
    Path("runs/again").symlink_to(".")
    assert discover_runs("runs") == (
        ["answer"],
        "Beside the runs, and not scored: again/. To score one, list it in systems.runs.",
    )


def test_evaluate_collects_errors_of_all_input_files():
    write_run("runs/a.csv", RUN[["id"]])
    write_run("runs/b.csv", RUN.assign(id="x" + RUN["id"]))
    write_run("train.csv", GOLD)
    write_run("slices.csv", GOLD[["id"]])
    with pytest.raises(UserError, match=r"(?s)4 inputs.*a\.csv.*b\.csv.*task\.train.*slices\.csv"):
        evaluate(GOLD, "runs", train="train.csv", settings={"task.slices": "slices.csv"})


@pytest.mark.parametrize("columns", [["tweet_id", "entity_id", "polarity"], ["tweet_id", "polarity"]])
def test_evaluate_reads_directory_with_file_per_entity(columns):
    gold, runs = campaigns.simulate_polarity("ab")
    for directory, frame in {"labeled": gold, "runs/a": runs["a"], "runs/b": runs["b"]}.items():
        for entity, entity_rows in frame.groupby("entity_id"):
            write_run(f"{directory}/{entity}.dat", entity_rows[columns], sep="\t", quoting=1)
    expected = evaluate(gold, runs, task="replab_polarity").scores
    pd.testing.assert_frame_equal(evaluate("labeled", "runs", task="replab_polarity").scores, expected)
    assert evaluate("labeled", "runs/a", task="replab_polarity").about.ranked_systems == ["a"]
