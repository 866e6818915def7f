"""Scores all views of a task, in parallel where they are large."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from operator import call
from typing import Any

from evalrunner.data.views import View
from evalrunner.evaluation.class_tables import build_class_tables
from evalrunner.evaluation.confidence_tables import build_confidence_tables
from evalrunner.evaluation.estimation import iterate_blocks
from evalrunner.evaluation.plan import Plan
from evalrunner.evaluation.scoring import score_precomputed, score_view
from evalrunner.evaluation.slice_scoring import score_slice
from evalrunner.evaluation.table_rows import TableRows
from evalrunner.metrics.tally import Block
from evalrunner.results.standard_tables import SLICES
from evalrunner.task_api.task import Task
from evalrunner.task_api.task_data import TaskData
from evalrunner.utils.errors import UserError
from evalrunner.utils.parallel import map_parallel


def score_views(task: Task, data: TaskData, plan: Plan) -> TableRows:
    """Return the rows of the scores, tests and slices in `plan` for `data`, and those of the tables of `task`."""
    rows, views = TableRows([data.tables]), _list_scorable_views(data, plan)
    if data.precomputed_scores:
        rows.merge(score_precomputed(data.precomputed_scores, plan))
    elif not views:
        names = ", ".join(view.name for view in data.views)
        raise UserError(f"metrics: none of the chosen metrics supports the task's views: {names}.")

    def tabulate(block: Block) -> TableRows:
        return TableRows([build_class_tables(block, data.views), build_confidence_tables(block), task.tabulate(block)])

    # One pool takes all the steps, so that no thread waits for the end of a stage.
    steps: list[Callable[[], Any]] = [
        *(partial(score_view, view, plan, tabulate) for view in views),
        *(partial(score_slice, view, plan, column) for column in data.slices.values() for view in views),
        partial(_tabulate_unscored_views, data),
    ]
    item_count = views[0].item_count if views else 0
    workload = item_count * (plan.resamples if plan.has_randomization_test else 1)
    outcomes = map_parallel(call, steps, "Scoring", workload)

    for view_rows in islice(outcomes, len(views)):
        rows.merge(view_rows)
    for name, column in data.slices.items():
        rows_by_view = list(islice(outcomes, len(views)))
        for code, value in enumerate(column.names):
            rows.extend(SLICES, ((name, value, *row) for rows_by_code in rows_by_view for row in rows_by_code[code]))
    (unscored_rows,) = outcomes
    rows.merge(unscored_rows)
    return rows


def _tabulate_unscored_views(data: TaskData) -> TableRows:
    """Return the rows of the class tables for `data.unscored_views`."""
    all_views = [*data.views, *data.unscored_views]
    blocks = (block for view in data.unscored_views for block in iterate_blocks(view, None, []))
    return TableRows(build_class_tables(block, all_views) for block in blocks)


def _list_scorable_views(data: TaskData, plan: Plan) -> list[View]:
    return [view for view in data.views if plan.list_metrics(view) and view.systems]
