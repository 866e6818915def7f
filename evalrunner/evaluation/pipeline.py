"""The steps of one evaluation, in order."""

from dataclasses import fields, replace

from evalrunner.evaluation import comparisons, unused_settings
from evalrunner.evaluation.group_sizes import add_group_sizes
from evalrunner.evaluation.head_to_head import add_head_to_head
from evalrunner.evaluation.identical_runs import note_identical_runs
from evalrunner.evaluation.inference_notes import note_inference_limits
from evalrunner.evaluation.label_set import resolve_class_names
from evalrunner.evaluation.metric_requirements import (
    check_required_fields,
    note_positive_class,
    note_unscored_predictions,
)
from evalrunner.evaluation.plan import Plan, build_plan
from evalrunner.evaluation.provenance import build_provenance
from evalrunner.evaluation.quoted_scores import build_quoted_rows
from evalrunner.evaluation.reference import add_reference_comparison
from evalrunner.evaluation.sample_sizes import add_required_item_counts
from evalrunner.evaluation.scheduling import score_views
from evalrunner.evaluation.synthetic_data import resolve_sample_paths, write_sample
from evalrunner.evaluation.systems import describe_systems, mark_baseline_runs
from evalrunner.inputs.file_summary import summarize_files
from evalrunner.inputs.input_log import InputLog
from evalrunner.inputs.metadata.bins import bin_slices
from evalrunner.inputs.readers.quoted_scores import read_quoted_scores
from evalrunner.inputs.refusal_reasons import IncompleteRunsError
from evalrunner.results.ranking import Ranking
from evalrunner.results.standard_tables import QUOTED, REFUSED, SCORES, TESTS
from evalrunner.results.tables import ResultTables
from evalrunner.schema.instantiation import instantiate_targets
from evalrunner.task_api.array_view import to_typed_view
from evalrunner.task_api.serialization import serialize_for_storage
from evalrunner.task_api.task import Config
from evalrunner.task_api.task_data import TaskData
from evalrunner.utils.console import logger


def evaluate(user_config: Config, input_log: InputLog | None = None) -> ResultTables:
    """Read the inputs that `user_config` names, score them, and return all result tables.

    A caller that passes an empty `input_log` can see from it which runs were found and refused, also after an error.
    """
    config, input_log = prepare_config(user_config), input_log or InputLog()
    plan = build_plan(config)
    data = _read_accepted_runs(config, plan, input_log)
    for run in input_log.refused_runs:
        logger.warning("Refused %s: %s", run, input_log.run_errors[run][0])
    for view in data.views:
        note_positive_class(view, plan, input_log)
        note_unscored_predictions(view, plan, input_log)
    quoted_scores = read_quoted_scores(config.systems.quoted, input_log)

    rows = score_views(config.task, data, plan)
    scores = SCORES.build_frame(rows.pop(SCORES))
    rows.extend(QUOTED, build_quoted_rows(quoted_scores, config.systems.quoted_dataset, data, plan, scores, input_log))
    tested = {tuple(batch[:3]) for batch in rows[TESTS]}  # the view, the test and the metric
    note_inference_limits(config, data, plan, scores, tested, input_log)
    unused_settings.check_after_scoring(config, plan, data, scores, tested, input_log)
    systems, refused_rows = describe_systems(config, data, scores, input_log)
    note_identical_runs(data.views, systems, config.task.views_share_answers, input_log)
    provenance = build_provenance(config, data, plan, scores, systems, input_log)

    rows.extend(REFUSED, refused_rows)
    results = ResultTables(
        about=provenance,
        config=serialize_for_storage(user_config),
        tables=rows.build_frames() | {SCORES.name: scores},
        exports=data.exports,
        notes_with_examples=input_log.format_notes(include_examples=True),
        file_summaries=summarize_files(input_log.files),
    )
    if not config.task.compares_systems:
        return results

    results = comparisons.add_comparisons(results, plan)
    ranking = Ranking(results)
    results = comparisons.add_ranking(results, ranking)
    results = add_required_item_counts(results, ranking)
    results = add_group_sizes(results, data)
    results = add_head_to_head(results, data, plan, ranking)
    return add_reference_comparison(results, config, data, plan, ranking)


def prepare_config(user_config: Config) -> Config:
    """Return `user_config` with the paths of the synthetic data set, if it is used, and the task's nested objects."""
    config = resolve_sample_paths(user_config)
    write_sample(config.task)
    task_settings = {field.name: getattr(config.task, field.name) for field in fields(config.task)}
    del task_settings["_target_"]
    return replace(config, task=replace(config.task, **instantiate_targets(task_settings, "task")))


def _read_accepted_runs(config: Config, plan: Plan, input_log: InputLog) -> TaskData:
    """Call `_read_task_data` until no run lacks what `plan` needs, if `systems.on_error` allows skipping runs."""
    while True:
        try:
            data = _read_task_data(config, plan, input_log)
            for view in data.views:
                check_required_fields(view, plan)
            return data
        except IncompleteRunsError as error:
            skippable_runs = input_log.runs.keys() - input_log.known_errors.keys()
            if config.systems.on_error != "skip" or skippable_runs.isdisjoint(error.runs):
                raise
            input_log.restart(dict.fromkeys(error.runs, error))


def _read_task_data(config: Config, plan: Plan, input_log: InputLog) -> TaskData:
    """Call `config.task.read`, and apply the settings that all tasks share: replicates, label sets, bins, baselines."""
    task = config.task
    data = task.read(config, input_log)
    views = (to_typed_view(view).add_replicates(input_log.replicates) for view in data.views)
    data = replace(
        data,
        views=[resolve_class_names(view, plan) for view in views],
        unscored_views=list(map(to_typed_view, data.unscored_views)),
        slices=bin_slices(data.slices, getattr(task, "bins", {}), input_log),
    )
    return mark_baseline_runs(config, data, input_log)
