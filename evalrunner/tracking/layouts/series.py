"""Logs at `tracking.step`. Evaluations with one name form a series, which has one run per system for all its steps."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from hashlib import sha256

from mlflow.entities import Run

from evalrunner.tracking.axis_labels import abbreviate_names
from evalrunner.tracking.layouts import lookup
from evalrunner.tracking.layouts.curves import CurveUpdate, plan_curve_update
from evalrunner.tracking.layouts.result_node import ResultNode
from evalrunner.tracking.layouts.step_artifacts import upload_step_artifacts
from evalrunner.tracking.markdown import format_curves_link, format_run_link, join_paragraphs
from evalrunner.tracking.records import (
    DESCRIPTION_TAG,
    MEAN_NAME,
    PARENT_TAG,
    SERIES_RUN_TAG,
    EvaluationRecord,
    RunRecord,
)
from evalrunner.tracking.store.writer import Writer
from evalrunner.utils.errors import UserError
from evalrunner.utils.paths import get_scratch_directory, lock_path
from evalrunner.utils.text import join_truncated

SERIES_TAG = "series"  # of the top-level run: a digest of the name, as a filter cannot quote every name
CHECKPOINT_TAG = "checkpoint_pattern"  # a system's first name, with * in place of its first step


@dataclass(frozen=True)
class _RunPlan:
    """The changes to one run of a series.

    Args:
        name: The run's name, if it is to be created.
        run: The run, or None if it is to be created.
        update: Its new points and tags.
        initial_record: The tags and parameters with which it is created.
        children: The plans of its child runs.
        new_name: If set, an existing run is renamed to this.
    """

    name: str
    run: Run | None
    update: CurveUpdate
    initial_record: RunRecord
    children: list[_RunPlan] = field(default_factory=list)
    new_name: str = ""


class SeriesLogger:
    """Logs one step of one series.

    Args:
        writer: The writer for the experiment.
        name: The name of the series.
        step: The step to log at.
        user_tags: The tags to set on every run that the step has.

    Attributes:
        notes: What the user should know about the runs that were continued.
    """

    def __init__(self, writer: Writer, name: str, step: int, user_tags: Mapping[str, str]) -> None:
        self._writer, self._client = writer, writer.client
        self._name, self._step, self._user_tags = name, step, dict(user_tags)
        self.notes: list[str] = []

    def log_results(self, node: ResultNode) -> str:
        """Log the evaluation or suite `node`, and return the id of the top-level run of the series."""
        series_key = sha256(ascii(self._name).encode()).hexdigest()[:32]
        with lock_path(get_scratch_directory("mlflow") / series_key):  # or two first steps would each create the runs
            runs = lookup.search_runs(self._client, self._writer.experiment_id, SERIES_TAG, series_key)
            record = node.load_record()
            plan = self._plan_top_level(node, record, runs[0] if runs else None, {SERIES_TAG: series_key})
            with self._writer.start_run(plan.name, plan.initial_record.tags, node.status, plan.run) as run:
                run_id = run.run_id
                artifact_path = upload_step_artifacts(self._writer, run, node, self._step)
                system_run_ids = self._apply_plan(plan, run_id, run_id)
                if plan.update.tags:
                    self._describe_step(run_id, system_run_ids, f"{artifact_path}/{node.report_file}", record)
        return run_id

    def _plan_top_level(
        self, node: ResultNode, record: EvaluationRecord, run: Run | None, tags: dict[str, str]
    ) -> _RunPlan:
        if run and run.data.tags.get("level") != node.level:
            raise UserError(
                f"cannot continue the {run.data.tags.get('level')} '{self._name}' with results of the level "
                f"{node.level}. Set another tracking.run_name."
            )
        if not node.jobs:
            return self._plan_evaluation(self._name, record, run, tags)
        records = {name: child.load_record() for name, child in node.children.items()}
        if record.systems:
            records[MEAN_NAME] = replace(record, run=RunRecord({"level": MEAN_NAME}))
        old_runs = self._find_children(run, lookup.JOB_TAG)
        children = [
            self._plan_evaluation(name, child, old_runs.get(name), {lookup.JOB_TAG: name, "swept/dataset": name})
            for name, child in records.items()
        ]
        update = self._plan_update(run, RunRecord(record.run.tags), record.scoring)
        return _RunPlan(self._name, run, update, RunRecord(tags | {"level": node.level}), children)

    def _plan_evaluation(
        self, name: str, evaluation: EvaluationRecord, run: Run | None, tags: dict[str, str]
    ) -> _RunPlan:
        update = self._plan_update(run, RunRecord(evaluation.run.tags), evaluation.scoring)
        initial_record = RunRecord(tags | {"level": evaluation.run.tags["level"]})
        children = list(self._plan_systems(evaluation, self._find_children(run, "system"), tags.get(lookup.JOB_TAG)))
        return _RunPlan(name, run, update, initial_record, children)

    def _plan_systems(
        self, evaluation: EvaluationRecord, old_runs: dict[str, Run], dataset: str | None
    ) -> Iterator[_RunPlan]:
        """Yield a plan for each system of `evaluation`. `old_runs` has the runs of the earlier steps, by system."""
        subject = evaluation.subject
        pattern = _build_checkpoint_pattern(subject, self._step)
        checkpoint_run = None
        if pattern != subject and subject not in old_runs:
            matches = [name for name, run in old_runs.items() if run.data.tags.get(CHECKPOINT_TAG) == pattern]
            checkpoint_run = old_runs.pop(matches[0]) if matches else None
        if subject and not checkpoint_run and subject not in old_runs:
            self._note_new_curve(subject, [name for name in old_runs if name not in evaluation.systems])

        shared_params = {"evaluation": abbreviate_names([self._name])[self._name]}
        if dataset:
            shared_params["swept/dataset"] = dataset
        for system, record in evaluation.systems.items():
            new_name = pattern if checkpoint_run and system == subject else ""
            run = checkpoint_run if new_name else old_runs.get(system)
            identity_tags = {"level": "system", "system": new_name or system}
            params = shared_params | {"system": record.params["system"]}
            if system == subject and pattern != subject and not run:
                identity_tags[CHECKPOINT_TAG] = pattern
                params = shared_params  # a parameter cannot change, but the next checkpoint has another name
            update = self._plan_update(run, record.add_tags(identity_tags), evaluation.scoring)
            yield _RunPlan(system, run, update, RunRecord(identity_tags, params=params), new_name=new_name)

    def _plan_update(self, run: Run | None, record: RunRecord, scoring: str) -> CurveUpdate:
        # A rank depends on which systems one call has, and those of a step can come from several calls.
        tags = {key: value for key, value in record.tags.items() if key not in ("rank", "winner")}
        record = replace(record, tags=self._user_tags | tags | {"evaluation": self._name})
        return plan_curve_update(self._client, run, record, scoring, self._step)

    def _find_children(self, run: Run | None, tag: str) -> dict[str, Run]:
        children = lookup.list_children(self._client, run) if run else []
        return {child.data.tags[tag]: child for child in reversed(children) if tag in child.data.tags}

    def _note_new_curve(self, system: str, absent_systems: list[str]) -> None:
        if absent_systems:
            self.notes.append(
                f"{system} starts new curves in '{self._name}', beside {join_truncated(absent_systems)}. If these are "
                "checkpoints of one model, give them one name, as in systems.runs={model: FILE}."
            )

    def _apply_plan(self, plan: _RunPlan, run_id: str, series_run_id: str) -> list[str]:
        """Apply `plan` to the run `run_id`, and return the ids of the systems' runs among it and its descendants."""
        if plan.run is None:
            self._writer.append_record(run_id, RunRecord({}, params=plan.initial_record.params), self._step)
        elif plan.new_name and plan.run.data.tags["system"] != plan.new_name:
            self._writer.rename_run(run_id, plan.new_name)
            self._writer.update_tags(plan.run, {"system": plan.new_name})
        plan.update.apply_to_run(self._writer, run_id)

        system_run_ids = [run_id] if "system" in plan.initial_record.tags else []
        for child in reversed(plan.children):  # the UI lists the newest run first
            tags = child.initial_record.tags | {PARENT_TAG: run_id, SERIES_RUN_TAG: series_run_id}
            with self._writer.start_run(child.name, tags, existing_run=child.run) as run:
                system_run_ids[:0] = self._apply_plan(child, run.run_id, series_run_id)
        return system_run_ids

    def _describe_step(self, run_id: str, system_run_ids: list[str], report: str, record: EvaluationRecord) -> None:
        experiment_id = self._writer.experiment_id
        links = [
            format_curves_link("Open the curves", experiment_id, system_run_ids, record.main_metric_keys),
            format_run_link(f"Open the report of step {self._step}", experiment_id, run_id, report),
        ]
        description = join_paragraphs([" · ".join(links), f"At step {self._step}:", record.description])
        self._client.set_tag(run_id, DESCRIPTION_TAG, description)


def _build_checkpoint_pattern(system: str, step: int) -> str:
    """Return `system` with * in place of the last number that equals `step`, as in "epoch_*" for "epoch_03"."""
    return re.sub(rf"^(.*)(?<!\d)0*{step}(?!\d)", r"\1*", system)
