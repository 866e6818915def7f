"""The counts of wins in a sweep's summary, and the notes on what they omit."""

from functools import cache
from pathlib import Path

import pytest

from evalrunner import evaluate
from evalrunner.report.scoreboard import Scoreboard
from evalrunner.schema.config import ReportConfig
from evalrunner.sweep.replicability import build_section, count_wins
from tests.support import campaigns


@cache
def build_scoreboard(seed, systems="ab", metric="mean_km", test="paired"):
    gold, runs = campaigns.simulate_geolocation(systems, n=40, seed=seed)
    results = evaluate(gold, runs, metrics=[metric], tests=[test] if test else [], granularities=[])
    return Scoreboard(results, ReportConfig(**results.config["report"]))


def summarize_jobs(jobs):
    """Return the table of replicability.csv, and the notes of the section with the settings that they are for."""
    wins = count_wins(jobs)
    tables = build_section(wins, [scoreboard for _, scoreboard in jobs]).tables
    return wins, [
        f"{row.label}: {row.cells[0].text}" for table in tables if table.id == "wins-notes" for row in table.rows
    ]


@pytest.mark.parametrize(
    ("second_job", "expected_note"),
    [
        ({"test": ""}, "No wins are counted on experiment=two, for lack of a paired or randomization test"),
        ({"systems": "cd"}, "No two systems ran together on more than one data set"),
        ({"metric": "median_km"}, "No wins are counted in distance.mean_km and distance.median_km"),
    ],
)
def test_build_section_says_why_wins_are_not_replicated(second_job, expected_note):
    jobs = [({"experiment": "one"}, build_scoreboard(1)), ({"experiment": "two"}, build_scoreboard(2, **second_job))]
    _, notes = summarize_jobs(jobs)
    assert expected_note in notes[0]


def test_build_section_names_setting_that_ran_on_one_data_set():
    jobs = [
        ({"task.gold": str(seed), "systems.runs": runs}, build_scoreboard(seed))
        for seed, runs in ((1, "x"), (1, "y"), (2, "y"))
    ]
    wins, notes = summarize_jobs(jobs)
    assert set(wins["setting"]) == {"systems.runs=y"} and set(wins["data_sets"]) == {2}
    assert len(notes) == 1 and notes[0].startswith("systems.runs=x: No wins are counted: no other data set")


@pytest.mark.parametrize(("key", "note_count"), [("seed", 0), ("task.gold", 1)])
def test_build_section_on_one_gold_has_note_only_if_gold_is_swept(key, note_count):
    wins, notes = summarize_jobs([({key: value}, build_scoreboard(1)) for value in "12"])
    assert wins.empty and len(notes) == note_count


def test_summary_shows_note_without_any_wins(cli):
    for seed in (1, 2):
        campaigns.write_campaign(Path(f"set{seed}"), *campaigns.simulate_geolocation("ab", n=40, seed=seed))
    swept = ["task.gold=set1/gold.csv,set2/gold.csv", "systems.runs=set1/runs", "tests=[]", "metrics=[mean_km]"]

    cli("-m", *swept, "granularities=[]", "report.formats=[]", "tracking=none", "out=out")

    assert "for lack of a paired or randomization test" in Path("out/summary.html").read_text()
