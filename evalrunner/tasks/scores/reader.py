"""Reads `task.table` and `task.other_tables` as precomputed scores."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from evalrunner.inputs.discovery.sources import resolve_source
from evalrunner.inputs.input_log import InputLog
from evalrunner.inputs.readers.score_table import read_score_table
from evalrunner.metrics.metric import Metric
from evalrunner.results.provenance import SystemInfo
from evalrunner.results.tables import list_records
from evalrunner.schema.config import Origin
from evalrunner.schema.fields import Input
from evalrunner.task_api.task import Config
from evalrunner.task_api.task_data import PrecomputedScore, TaskData
from evalrunner.tasks.scores.config import ScoresConfig
from evalrunner.tasks.scores.metrics import build_metrics
from evalrunner.utils.errors import UserError, check_known_names
from evalrunner.utils.paths import get_bundled_directory

BUNDLED_TABLE_NAMES = ("mourad2019_wnut", "mourad2019_local")  # in conf/published
BUNDLED_TABLE_CREDIT = (
    "Scores from Table 2 of Ahmed Mourad, Falk Scholer, Walid Magdy and Mark Sanderson (2019), "
    "A Practical Guide for the Effective Evaluation of Twitter User Geolocation."
)


@dataclass(frozen=True)
class _ScoreTable:
    """One table of scores.

    Args:
        key: The setting that names it.
        section: Its heading in `task.other_tables`. Empty for `task.table`, whose systems are compared.
        rows: The columns view, system, metric and value.
        item_count: The number of items behind its scores, if known.
    """

    key: str
    section: str
    rows: pd.DataFrame
    item_count: int | None


def build_task_data(task: ScoresConfig, config: Config, input_log: InputLog) -> TaskData:
    """Read the tables that `task` names, and return their scores."""
    tables = _read_tables(task, input_log)
    input_log.mark_gold()
    systems = _collect_systems(tables, config)
    metric_names = dict.fromkeys(name for table in tables for name in table.rows["metric"])
    metrics = build_metrics(list(metric_names), task, input_log)
    scores = [score for table in tables for score in _parse_scores(table, metrics)]
    has_bundled_table = any(map(_is_bundled, [task.table, *task.other_tables.values()]))
    return TaskData(
        precomputed_scores=scores,
        systems=systems,
        signature=_build_signature(task),
        heading=_build_heading(task),
        credits=[BUNDLED_TABLE_CREDIT] if has_bundled_table else [],
    )


def _read_tables(task: ScoresConfig, input_log: InputLog) -> list[_ScoreTable]:
    tables = [_ScoreTable("task.table", "", _read_rows(task.table, "task.table", input_log), task.n)]
    for section, setting in task.other_tables.items():
        key = f"task.other_tables.{section}"
        tables.append(_ScoreTable(key, section, _read_rows(setting, key, input_log), None))
    return tables


def _is_bundled(setting: Input) -> bool:
    return isinstance(setting, str) and setting in BUNDLED_TABLE_NAMES


def _read_rows(setting: Input, key: str, input_log: InputLog) -> pd.DataFrame:
    if not _is_bundled(setting):
        return read_score_table(resolve_source(setting, key), input_log)
    # A bundled table is recorded by its name, because its path depends on the installation.
    bundled_log = InputLog()
    rows = read_score_table(get_bundled_directory("conf") / "published" / f"{setting}.csv", bundled_log)
    input_log.files += [replace(record, source=setting) for record in bundled_log.files]
    return rows


def _collect_systems(tables: Sequence[_ScoreTable], config: Config) -> dict[str, SystemInfo]:
    """Return the systems of `tables`, by name. Those in `systems.baselines` are constant baselines."""
    baselines = config.systems.baselines or []
    systems: dict[str, SystemInfo] = {}
    for table in tables:
        for name in table.rows["system"].unique():
            if name in systems:
                raise UserError(f"{table.key}: another table already has a system named '{name}'. Rename one of them.")
            systems[name] = SystemInfo(name, name in baselines, table.section, constant=name in baselines)
    if config.origins.get("systems.baselines") in (Origin.OVERRIDE, Origin.YAML):
        check_known_names("system in systems.baselines", baselines, systems)
    return systems


def _parse_scores(table: _ScoreTable, metrics: Mapping[str, Metric]) -> Iterator[PrecomputedScore]:
    for view, system, metric_name, value in list_records(table.rows, "view", "system", "metric", "value"):
        metric = metrics[metric_name]
        if metric.unit == "share" and not 0 <= value <= 1:
            raise UserError(
                f"{table.key}: {metric.id} of {system} is {value:g}. "
                "Expected a proportion from 0 to 1, not a percentage."
            )
        yield PrecomputedScore(view, system, metric, value, table.item_count)


def _build_signature(task: ScoresConfig) -> list[str]:
    signature = ["scores as given, not recomputed"]
    # The signature applies to all rows, but `task.n` only to `task.table`. With other tables, the heading has it.
    if task.n and not task.other_tables:
        signature.append(f"n {task.n}")
    return signature


def _build_heading(task: ScoresConfig) -> str:
    """Return the heading that separates the rows of `task.table` from those of `task.other_tables`, if any."""
    if not task.other_tables:
        return ""
    return ", ".join(filter(None, [task.heading, f"n = {task.n:,}" if task.n else ""]))
