"""Each inference about a file is printed and can be set, and missing predictions are broken down by cause."""

from pathlib import Path

import pytest

from evalrunner import UserError, evaluate
from tests.support import get_score
from tests.support.inputs import build_workbook, write_file

GOLD = "id,label\na,кот\nb,пёс\nc,кот\nd,пёс\n"
ROWS = [line.split(",") for line in GOLD.splitlines()]


def evaluate_run(content, **settings):
    gold, run = write_file(GOLD, "gold.csv"), write_file(content, "run")
    return evaluate(gold, run, task="classification", metrics=["acc"], settings=settings)


def test_cli_prints_one_line_for_runs_with_same_layout(cli):
    write_file(GOLD, "gold.csv")
    Path("runs").mkdir()
    for name in "ab":
        write_file("image;label;pred;latency_s\na;кот;кот;1\nb;пёс;кот;2\n", f"runs/{name}.csv")
    arguments = ["task=classification", "task.gold=gold.csv", "systems.runs=runs"]
    assert cli(*arguments, "tracking=none", "report.formats=[]").err.splitlines()[:2] == [
        "gold.csv: id=id, label=label; delimiter=comma, header=true, encoding=utf-8",
        "runs/*.csv (2): id=image, label=pred; unread: label, latency_s; "
        "delimiter=semicolon, header=true, encoding=utf-8",
    ]
    assert "  Example: id 'a': label='кот'" in cli("check", *arguments).out


@pytest.mark.parametrize(
    ("content", "file_format"),
    [
        (GOLD.encode("cp1251"), {"encoding": "cp1251"}),
        (GOLD.replace(",", ":"), {"delimiter": ":"}),
        (GOLD.replace(",", "\t"), {"delimiter": "tab", "header": True}),
        ("id,label\nx,y\n" + GOLD, {"skip_rows": 2}),
        (GOLD.partition("\n")[2], {"header": False}),
        (build_workbook([*ROWS[:1], ["a", "пёс"]], ROWS), {"sheet": "Sheet2"}),
    ],
)
@pytest.mark.parametrize("per_run", [False, True])
def test_evaluate_uses_and_records_format_settings(content, file_format, per_run):
    results = evaluate_run(content, **{"systems.format": {"run": file_format} if per_run else file_format})
    assert get_score(results, "label", "run", "acc") == 1
    assert {key: str(value).lower() for key, value in file_format.items()}.items() <= {
        key: value.lower() for key, value in results.about.formats["run"].items()
    }.items()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"systems.format": {"sheet": "A"}}, "systems.format.sheet has no effect"),
        ({"task.format": {"sheet": "A"}}, "task.format.sheet has no effect"),
        ({"systems.format": {"delimeter": ";"}}, "Did you mean 'delimiter'"),
        ({"systems.format": {"header": 3}}, "expected true or false"),
        ({"systems.format": {"encoding": "utf-99"}}, "expected the name of a text encoding"),
        ({"systems.format": {"encoding": "ascii"}}, "cannot decode the file as ascii"),
        ({"systems.format": {"other": {"header": True}}}, "Unknown system in systems.format"),
    ],
)
def test_evaluate_refuses_invalid_or_unused_format_setting(settings, message):
    with pytest.raises(UserError, match=message):
        evaluate_run(GOLD, **settings)


def test_evaluate_breaks_missing_points_down_by_cause():
    gold = {name: {"lat": 10 + index, "lon": 20} for index, name in enumerate("abcdefghij")}
    run = "id,lat,lon\na,10,20\nb,11,21\nc,12,22\nd,,\ne,Unknown,Unknown\nf,0,0\ng,north,ish\nh,153,20\nd,,\n"
    results = evaluate(gold, write_file(run, "run"), granularities=[])
    assert get_score(results, "distance", "run", "coverage") == 0.3
    assert results.about.notes == [
        "run: no answer for 7 of 10 items: 2 with no row, 1 empty, 2 refused, 1 unparsable, 1 out of range."
    ]


def test_check_fails_run_without_usable_prediction(cli):
    write_file(GOLD, "gold.csv")
    write_file("id,prediction\na,\nb,Unknown\n", "run.csv")
    output = cli("check", "task=classification", "task.gold=gold.csv", "systems.runs=run.csv", status=1).out
    assert "none of the 2 rows for the gold's items has a usable answer" in output
