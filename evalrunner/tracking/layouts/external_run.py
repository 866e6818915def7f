"""Logs into the user's own run, `tracking.run_id`. Its name, status, parameters and description stay unchanged."""

from collections.abc import Mapping

from mlflow.entities import Run

from evalrunner.tracking.layouts.curves import get_highest_steps, plan_curve_update
from evalrunner.tracking.layouts.result_node import ResultNode
from evalrunner.tracking.layouts.step_artifacts import upload_step_artifacts
from evalrunner.tracking.naming import build_key, join_keys
from evalrunner.tracking.records import MEAN_NAME, EvaluationRecord, RunRecord
from evalrunner.tracking.store.writer import Writer, locate_run
from evalrunner.utils.errors import UserError

SUBJECT_TAG = "system"  # the system whose keys omit its name


def log_into_run(
    writer: Writer, run: Run, node: ResultNode, step: int | None, name: str | None, user_tags: Mapping[str, str]
) -> None:
    """Add the scores, outcome tags and artifacts of the evaluation or suite `node` to `run`.

    Args:
        writer: The writer for the experiment of `run`.
        run: The user's run.
        node: The results.
        step: The step to log at. None stands for 0, unless one of the metrics already has a curve.
        name: The first part of each metric's key, which keeps apart several evaluations in one run.
        user_tags: The tags to set as they are.
    """
    updates = []
    for dataset, part in [*node.children.items(), ("", node)]:
        evaluation, parts = part.load_record(), list(filter(None, [name, dataset]))
        key_prefix = build_key(*parts, MEAN_NAME) if part.jobs else build_key(*parts)
        tag_prefix = f"{build_key('evalrunner', *parts)}."  # with a slash, it would also match the longer prefixes
        record = _merge_systems(evaluation, key_prefix, _select_subject(run, evaluation, key_prefix, tag_prefix))
        if step is None:
            _reject_existing_curves(run, record)
        updates.append(plan_curve_update(writer.client, run, record, evaluation.scoring, step or 0, tag_prefix))

    upload_step_artifacts(writer, locate_run(run), node, step or 0, name)
    for update in updates:
        update.apply_to_run(writer, run.info.run_id)
    writer.update_tags(run, user_tags)


def _select_subject(run: Run, evaluation: EvaluationRecord, key_prefix: str, tag_prefix: str) -> str:
    """Return the system whose keys omit its name, or "". A system keeps its keys when others come or go."""
    subject = evaluation.subject or run.data.tags.get(tag_prefix + SUBJECT_TAG, "")
    if subject not in evaluation.systems:
        return ""
    named_keys = (join_keys(key_prefix, build_key(subject), key) for key in evaluation.systems[subject].metrics)
    return "" if any(key in run.data.metrics for key in named_keys) else subject


def _merge_systems(evaluation: EvaluationRecord, key_prefix: str, subject: str) -> RunRecord:
    """Return the metrics and outcome tags of `evaluation` and all its systems, for one run.

    The keys of metrics start with `key_prefix`. All keys name their system, except for those of `subject`, so that
    its curves continue whatever each checkpoint is called.
    """
    metrics: dict[str, float] = {}
    tags = {SUBJECT_TAG: subject} if subject else {}
    for system, record in evaluation.systems.items():
        system_key = "" if system == subject else build_key(system)
        metrics |= {join_keys(key_prefix, system_key, key): value for key, value in record.metrics.items()}
        tags |= {join_keys(key, system_key): value for key, value in record.outcome_tags.items() if key != "reference"}
    overall_tags = {key: value for key, value in evaluation.run.outcome_tags.items() if "/" not in key}
    return RunRecord(tags | overall_tags, metrics)


def _reject_existing_curves(run: Run, record: RunRecord) -> None:
    for key, highest_step in get_highest_steps(run).items():
        if highest_step and key in record.metrics:
            raise UserError(
                f"cannot log {key} without a step: the run '{run.info.run_name}' has a curve of it up to step "
                f"{highest_step}. Set tracking.step, or a tracking.run_name that keeps these scores apart."
            )
