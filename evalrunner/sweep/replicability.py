"""Counts the data sets of a sweep on which each system is significantly better than each other system."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import pandas as pd

from evalrunner.report.document import Cell, Column, Row, Section, Table
from evalrunner.report.scoreboard import Scoreboard, build_slug
from evalrunner.results import suite_ranks
from evalrunner.results.suite_notes import list_win_notes
from evalrunner.results.tables import ViewMetric, list_records
from evalrunner.utils.text import join_truncated

SECTION_ID = "replicability"
FAMILY_COLUMNS = ["setting", "view", "metric"]  # tests that agree in these are corrected together
COUNT_COLUMNS = ["system_a", "system_b", "wins", "data_sets"]
NOTES_ATTRIBUTE = "notes"
GUIDE = (
    "On how many data sets, of those that both ran on, the row's system significantly beats the column's, "
    "with Holm's correction over all pairs and data sets."
)
SINGLE_GOLD_NOTE = "No wins are counted: all jobs that succeeded have the same gold, and so are one data set."
UNSHARED_SETTING_NOTE = (
    "No wins are counted: no other data set has a job that succeeded with this setting. A swept key that takes "
    "several values on one gold is a setting. To pair each gold with its own runs, list them under `datasets`."
)
UNSHARED_SYSTEMS_NOTE = (
    "No two systems ran together on more than one data set, so no win can be replicated. "
    "A system is identified by its name."
)

type JobScores = tuple[Mapping[str, str], Scoreboard]  # a job's swept values and its scoreboard


def count_wins(jobs: Sequence[JobScores]) -> pd.DataFrame:
    """Return the table of replicability.csv, which is empty unless `jobs` cover several data sets.

    Its `attrs[NOTES_ATTRIBUTE]` lists pairs of a setting and a sentence on what is not counted for it, and why.
    """
    rows, notes = [], []
    if len({scoreboard.about.gold for _, scoreboard in jobs}) > 1:
        for setting, scoreboards in _group_by_setting(jobs).items():
            wins = _count_replicated_wins(list(scoreboards.values()))
            rows += [(setting, *row) for row in list_records(wins, "view", "metric", *COUNT_COLUMNS)]
            notes += [(setting, note) for note in _describe_omissions(scoreboards, wins)]
    elif any("task.gold" in swept_values for swept_values, _ in jobs):
        notes.append(("", SINGLE_GOLD_NOTE))
    table = pd.DataFrame(rows, columns=FAMILY_COLUMNS + COUNT_COLUMNS)
    table.attrs[NOTES_ATTRIBUTE] = notes
    return table


def build_section(wins: pd.DataFrame, scoreboards: Sequence[Scoreboard]) -> Section:
    """Return a matrix of `wins`, the result of `count_wins`, for each setting and each main metric of `scoreboards`.

    A table of the notes of `wins` precedes them.
    """
    scoreboard_by_key = {key: scoreboard for scoreboard in scoreboards for key in _list_main_columns(scoreboard)}
    system_order = list(dict.fromkeys(system for scoreboard in scoreboards for system in scoreboard.systems))
    tables = [_build_notes_table(notes)] if (notes := wins.attrs[NOTES_ATTRIBUTE]) else []
    for (setting, view, metric), family_wins in wins.groupby(FAMILY_COLUMNS, sort=False):
        if scoreboard := scoreboard_by_key.get(ViewMetric(view, metric)):
            table_id = f"wins-{build_slug(view, metric, *filter(None, [setting]))}"
            label = f"{view} {scoreboard.get_metric_label(metric)}" + (f", with {setting}" if setting else "")
            tables.append(_build_table(table_id, label, family_wins, system_order))
    return Section(SECTION_ID, "Replicability", tables=tables, choice="Metric")


def _group_by_setting(jobs: Sequence[JobScores]) -> dict[str, dict[str, Scoreboard]]:
    """Return the scoreboards of `jobs` by setting, and then by the swept values that select the data set."""
    setting_keys = _find_setting_keys(jobs)
    groups: dict[str, dict[str, Scoreboard]] = defaultdict(dict)
    for swept_values, scoreboard in jobs:
        setting = " ".join(f"{key}={value}" for key, value in swept_values.items() if key in setting_keys)
        name = " ".join(f"{key}={value}" for key, value in swept_values.items() if key not in setting_keys)
        groups[setting][name] = scoreboard
    return groups


def _find_setting_keys(jobs: Sequence[JobScores]) -> set[str]:
    """Return the swept keys that take several values on one gold standard. The other keys select the data set."""
    distinct_values = defaultdict(set)
    for swept_values, scoreboard in jobs:
        for key, value in swept_values.items():
            distinct_values[key, scoreboard.about.gold].add(value)
    return {key for (key, _), values in distinct_values.items() if len(values) > 1}


def _count_replicated_wins(scoreboards: Sequence[Scoreboard]) -> pd.DataFrame:
    """Return the table SUITE_WINS of `scoreboards`, for the columns that at least two of them test."""
    wins = suite_ranks.count_wins([scoreboard.results for scoreboard in scoreboards])
    test_counts = Counter(key for scoreboard in scoreboards for key in scoreboard.significance.columns)
    return wins.loc[[test_counts[ViewMetric(*key)] > 1 for key in list_records(wins, "view", "metric")]]


def _describe_omissions(scoreboards: Mapping[str, Scoreboard], wins: pd.DataFrame) -> Iterator[str]:
    """Yield what `wins` omits for one setting, and why. `scoreboards` has its data sets, by name."""
    if len(scoreboards) == 1:
        yield UNSHARED_SETTING_NOTE
        return
    yield from list_win_notes({name: scoreboard.results for name, scoreboard in scoreboards.items()})
    systems = [set(scoreboard.about.systems) for scoreboard in scoreboards.values()]
    if all(len(first & second) < 2 for first, second in combinations(systems, 2)):
        yield UNSHARED_SYSTEMS_NOTE
    counted_keys = set(list_records(wins, "view", "metric"))
    main_keys = (
        key for scoreboard in scoreboards.values() if scoreboard.primary_test for key in _list_main_columns(scoreboard)
    )
    if names := [f"{key.view}.{key.metric}" for key in dict.fromkeys(main_keys) if key not in counted_keys]:
        yield f"No wins are counted in {join_truncated(names)}: fewer than two data sets have a test there."


def _list_main_columns(scoreboard: Scoreboard) -> list[ViewMetric]:
    """Return the columns of `scoreboard` for which the summary shows wins."""
    return [key for key in scoreboard.main_columns if key.metric != "coverage"]


def _build_notes_table(notes: Sequence[tuple[str, str]]) -> Table:
    rows = [Row(setting or "All jobs", [Cell(note)]) for setting, note in notes]
    guide = "What the counts of significant wins omit, and why."
    return Table(
        "wins-notes", "Notes on the wins across data sets", guide, [Column("Note", prose=True)], rows, "Setting"
    )


def _build_table(table_id: str, label: str, wins: pd.DataFrame, system_order: Sequence[str]) -> Table:
    cells = {
        (system_a, system_b): Cell(f"{win_count}/{data_set_count}", win_count, bold=win_count == data_set_count)
        for system_a, system_b, win_count, data_set_count in list_records(wins, *COUNT_COLUMNS)
    }
    tested_systems = set(wins["system_a"])
    systems = [system for system in system_order if system in tested_systems]
    rows = [Row(system_a, [cells.get((system_a, system_b), Cell()) for system_b in systems]) for system_a in systems]
    return Table(table_id, f"Wins across data sets: {label}", GUIDE, list(map(Column, systems)), rows, when=label)
