"""Resolves the metric names in a table of published scores to metrics with a direction."""

import json
import math
import shlex
from collections.abc import Sequence

from evalrunner.inputs.input_log import InputLog
from evalrunner.metrics.metric import Metric
from evalrunner.task_api.metric_catalog import MetricCatalog
from evalrunner.tasks.scores.config import ScoresConfig
from evalrunner.utils.errors import UserError, check_known_names


def build_metrics(names: Sequence[str], task: ScoresConfig, input_log: InputLog) -> dict[str, Metric]:
    """Return a metric for each of `names`. One that is not built in has no formula, and the direction set in `task`."""
    directions = _parse_directions(task, names)
    catalog = MetricCatalog()
    metrics = {}
    for name in names:
        metric = catalog.find_metric(name) or Metric(name, name, lambda tally: math.nan, (), directions.get(name))
        if name in directions and directions[name] != metric.higher_is_better:
            listed, actual = ("higher", "lower") if directions[name] else ("lower", "higher")
            raise UserError(
                f"task.{listed}_is_better lists the built-in metric '{name}', but {actual} is better for it."
            )
        metrics[name] = metric
    if undirected_names := [name for name, metric in metrics.items() if metric.higher_is_better is None]:
        input_log.note(_describe_unknown_directions(undirected_names, task))
    return metrics


def _parse_directions(task: ScoresConfig, known_names: Sequence[str]) -> dict[str, bool]:
    """Return whether higher is better, for each metric whose direction `task` sets."""
    check_known_names("metric in task.higher_is_better", task.higher_is_better, known_names)
    check_known_names("metric in task.lower_is_better", task.lower_is_better, known_names)
    if duplicates := set(task.higher_is_better) & set(task.lower_is_better):
        raise UserError(f"task.higher_is_better and task.lower_is_better both list '{min(duplicates)}'. Remove one.")
    return dict.fromkeys(task.higher_is_better, True) | dict.fromkeys(task.lower_is_better, False)


def _describe_unknown_directions(names: Sequence[str], task: ScoresConfig) -> str:
    higher_override = _format_override("task.higher_is_better", [*task.higher_is_better, *names])
    lower_override = _format_override("task.lower_is_better", [*task.lower_is_better, *names])
    alternative = ", or split the names between the two" if len(names) > 1 else ""
    return (
        f"The direction of {', '.join(map(repr, names))} is unknown, so no system is ranked or marked best there. "
        f"Set {higher_override} or {lower_override}{alternative}."
    )


def _format_override(key: str, names: Sequence[str]) -> str:
    """Return the command-line argument that sets `key` to `names`, quoted for Hydra and for the shell."""
    entries = (
        name if name.isascii() and name.isidentifier() else json.dumps(name, ensure_ascii=False) for name in names
    )
    return shlex.quote(f"{key}=[{','.join(entries)}]")
