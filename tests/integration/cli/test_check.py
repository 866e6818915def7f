"""`evalrunner check` lists every problem of every run, given the gold standard or only its ids."""

from pathlib import Path

import pytest

from tests.support import read_directory

IDS = [f"u{index}" for index in range(30)]
LABELS = ["pos", "neg", "neu"] * 10
ROWS = [f"{item_id},{label}" for item_id, label in zip(IDS, LABELS, strict=True)]
GOLD_LINES = {
    "labels": ["id,label", *ROWS],
    "ids": ["id", *IDS],
    "ids without header": IDS,
    "ids and texts": ["id,text,lang", *(f"{item_id},some words of {item_id},en" for item_id in IDS)],
    "empty label column": ["id,label", *(f"{item_id}," for item_id in IDS)],
}
INVALID_ROWS = ["u1,poss", "u2,", "u3,pos;neg", "u20,pos", "u21,neg", "x1,pos", "x2,neg", "u4,pos,neg"]
EXPECTED_FRAGMENTS = [
    "good (team red): accepted\n",
    "many (team red): refused",
    "(with no row) id 'u0'",
    "id 'u1' has the label 'poss'",
    "(empty) id 'u2'",
    "'pos;neg', which is several",
    "at id 'u4', line 34 has 3 cells",
    "id 'u20' occurs twice; id 'u21' occurs twice",
    "not in the gold: id 'x1'; id 'x2'",
    "numbers.csv: 100% of the answers are not among",
    "26 lines against the gold's 30",
    "1 of 4 runs can be scored.",
]
TASK_ARGUMENTS = ["task=classification", "task.gold=gold.csv"]
TEAM_ARGUMENTS = [*TASK_ARGUMENTS, "task.views.label.labels=[pos,neg,neu]", "systems.teams=folder"]


def write_lines(path, lines):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("\n".join(lines) + "\n")


@pytest.fixture(params=GOLD_LINES)
def gold_and_valid_run(request):
    write_lines("gold.csv", GOLD_LINES[request.param])
    write_lines("runs/red/good.csv", ["id,label", *(f"{item_id},pos" for item_id in IDS)])


def test_check_lists_all_problems_without_scoring_or_writing(cli, gold_and_valid_run):
    write_lines("runs/red/many.csv", ["id,label", *ROWS[5:], *INVALID_ROWS])
    write_lines("runs/blue/numbers.csv", ["id,label", *(f"{item_id},{index % 3}" for index, item_id in enumerate(IDS))])
    write_lines("runs/blue/short.txt", LABELS[4:])
    expected_files = read_directory(".")

    stdout = cli("check", *TEAM_ARGUMENTS, "systems.runs=runs", "out=out", status=1).out

    for fragment in EXPECTED_FRAGMENTS:
        assert fragment in stdout
    assert "0.3" not in stdout  # the accuracy of the valid run
    assert read_directory(".") == expected_files


def test_check_accepts_valid_run(cli, gold_and_valid_run):
    assert "1 of 1 runs" in cli("check", *TEAM_ARGUMENTS, "systems.runs=runs/red/good.csv").out


def test_check_accepts_with_notes_what_evaluation_accepts(cli):
    write_lines("gold.csv", GOLD_LINES["labels"])
    write_lines("run.csv", ["id,label", *ROWS[2:], "u1,maybe"])
    cli(*TASK_ARGUMENTS, "systems.runs=run.csv", "tracking=none", "report.formats=[]")

    stdout = cli("check", *TASK_ARGUMENTS, "systems.runs=run.csv").out

    assert "accepted, with notes" in stdout
    assert "id 'u0'" in stdout
    assert "never has: id 'u1' has the label 'maybe'" in stdout


def test_check_detects_header_above_alphabetic_ids(cli):
    write_lines("gold.txt", ["id", "alpha", "beta", "gamma"])
    write_lines("run.csv", ["id,label", "gamma,x", "alpha,x", "beta,y"])
    assert "run: accepted\n" in cli("check", "task=classification", "task.gold=gold.txt", "systems.runs=run.csv").out


def test_check_lists_problem_of_training_file_beside_those_of_runs(cli):
    write_lines("gold.csv", GOLD_LINES["labels"])
    write_lines("run.csv", ["id,label", *ROWS, "u0,neg"])
    write_lines("train.csv", ["id,label"])

    stdout = cli("check", *TASK_ARGUMENTS, "task.train=train.csv", "systems.runs=run.csv", status=1).out

    assert "\nProblem: train.csv" in stdout
    assert stdout.count("occurs twice") == 1


@pytest.mark.parametrize("task", ["replab_full", "replab_agreement", "scores", "ordinal"])
def test_check_accepts_synthetic_data(cli, task):
    assert "Problem" not in cli("check", f"task={task}").out
