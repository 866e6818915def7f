"""Notes on the sampling units of intervals and tests, and on why some of those are missing."""

import math
from collections import Counter
from collections.abc import Collection

import pandas as pd

from evalrunner.data.items import Clusters
from evalrunner.evaluation.plan import Plan
from evalrunner.inputs.input_log import InputLog
from evalrunner.inputs.metadata.sampling_units import AUTO, NONE
from evalrunner.results.tables import list_records
from evalrunner.stats.estimates import Estimate
from evalrunner.task_api.task import Config
from evalrunner.task_api.task_data import TaskData
from evalrunner.utils.errors import UserError
from evalrunner.utils.text import expand_subscript, join_truncated

MAX_LISTED_METRIC_COUNT = 8


def get_sampling_unit_name(data: TaskData) -> str:
    """Return what intervals and paired tests assume to be independent: "group", the clusters' name, or "item"."""
    if any(view.items.groups is not None for view in data.views):
        return "group"
    clusters = _find_clusters(data)
    return " or ".join(partition.name for partition in clusters.partitions) if clusters else "item"


def note_inference_limits(
    config: Config, data: TaskData, plan: Plan, scores: pd.DataFrame, tested: Collection[tuple], input_log: InputLog
) -> None:
    """Note in `input_log` the clusters of `data`, and the `scores` that have no interval or no paired test.

    `tested` has the view, the test and the metric of each comparison that was made.
    """
    unit, clusters = get_sampling_unit_name(data), _find_clusters(data)
    if unit == "item" and "stats.cluster_by" in config.task.uses and config.stats.cluster_by not in (AUTO, NONE):
        raise UserError("stats.cluster_by has no effect: the task's views have no clusters.")
    if clusters is not None:
        input_log.note(
            f"Items with the same {unit} count as one unit in intervals and paired tests"
            + (", whichever is the more conservative. " if clusters.alternative else ". ")
            + f"The number of units is {' or '.join(f'{partition.count:,}' for partition in clusters.partitions)}; "
            "stats.cluster_by chooses others."
        )
    if data.views and config.task.compares_systems:
        _note_missing_inference(plan, scores, tested, f"{unit}s" if clusters is None else "units", input_log)


def _find_clusters(data: TaskData) -> Clusters | None:
    return next((view.items.clusters for view in data.views if view.items.clusters is not None), None)


def _note_missing_inference(
    plan: Plan, scores: pd.DataFrame, tested: Collection[tuple], unit_plural: str, input_log: InputLog
) -> None:
    # A metric that does not declare its form may return a plain number, which never has an interval.
    metrics = (planned.metric for planned in plan.metrics if planned.metric.form is not Estimate)
    labels = {metric.id: expand_subscript(metric.label) for metric in metrics}
    rows = list_records(scores, "view", "metric", "low", "value")
    defined = [(view, metric, low) for view, metric, low, value in rows if metric in labels and not math.isnan(value)]

    def join_labels(metric_ids: list[str]) -> str:
        return join_truncated(list(dict.fromkeys(map(labels.__getitem__, metric_ids))), MAX_LISTED_METRIC_COUNT)

    if without_interval := [metric for _, metric, low in defined if math.isnan(low)]:
        input_log.note(
            f"There are too few {unit_plural} for a valid interval of {join_labels(without_interval)}, so it has none."
        )
    system_counts = Counter((view, metric) for view, metric, _ in defined)
    if untested := [
        metric
        for (view, metric), count in system_counts.items()
        if count > 1 and (view, "paired", metric) not in tested and "paired" in plan.list_tests(metric)
    ]:
        input_log.note(
            f"There is no paired test, and so no mark, for {join_labels(untested)}: "
            f"there are too few {unit_plural} that both systems are scored on."
        )
