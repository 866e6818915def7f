"""Logs a sweep with a child run per job, a suite with one per data set, and an evaluation with one per system."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

lazy from mlflow.entities import Run

from evalrunner.storage.jobs import Job
from evalrunner.tracking.axis_labels import abbreviate_names
from evalrunner.tracking.layouts import lookup
from evalrunner.tracking.layouts.result_node import ResultNode
from evalrunner.tracking.markdown import format_run_link, join_paragraphs
from evalrunner.tracking.naming import build_job_run_names, build_key, build_run_name
from evalrunner.tracking.records import DESCRIPTION_TAG, PARENT_TAG, RunRecord
from evalrunner.tracking.store.writer import Writer, locate_run


@dataclass(frozen=True)
class _Placement:
    """What a run takes from its position in the hierarchy.

    Args:
        name: The run's name.
        tags: The tags of the run and, for an evaluation, of its systems.
        params: The parameters that distinguish its systems from those of other runs in MLflow's charts.
    """

    name: str
    tags: dict[str, str] = field(default_factory=dict)
    params: dict[str, str] = field(default_factory=dict)


class HierarchyLogger:
    """Logs result directories with `writer`, and sets `user_tags` on every run."""

    def __init__(self, writer: Writer, user_tags: Mapping[str, str]) -> None:
        self._writer = writer
        self._user_tags = dict(user_tags)

    def log_results(self, node: ResultNode, run_name: str | None, skip_duplicate: bool) -> str:
        """Log `node`, and return the id of its top-level run.

        Args:
            node: The results.
            run_name: The name of the top-level run. By default it is derived from `node`.
            skip_duplicate: If the experiment already has these results, update their runs instead of adding any.
        """
        if skip_duplicate and (run := self._find_complete_run(node)):
            self._update_runs(run, node, run_name)
            return run.info.run_id
        name = run_name or build_run_name(node.directory, node.manifest)
        placement = _Placement(name, params={"evaluation": abbreviate_names([name])[name]})
        return self._log_node(node, placement, lookup.build_identity_tags(node))

    def _find_complete_run(self, node: ResultNode) -> Run | None:
        """Return the completely logged run of `node`, if there is one. End those that a killed process left running."""
        runs = lookup.find_logged_runs(self._writer, node)
        for run in runs:
            self._end_abandoned_run(run)
        complete_statuses = (node.status, "FINISHED")  # 0.1.0 did not mark a sweep with failed jobs
        return next((run for run in runs if run.info.status in complete_statuses), None)

    def _end_abandoned_run(self, run: Run) -> None:
        if run.info.status == "RUNNING":
            for child in lookup.list_children(self._writer.client, run):
                self._end_abandoned_run(child)
            self._writer.finish_run(run.info.run_id, "KILLED")

    def _update_runs(self, run: Run, node: ResultNode | None, new_name: str | None = None) -> None:
        """Update the tags of `run` and its descendants, and their artifacts from `node`, which a failed job lacks."""
        client = self._writer.client
        tags = self._user_tags
        if new_name:
            self._writer.rename_run(run.info.run_id, new_name)
            if node and not node.jobs:
                tags = tags | {"evaluation": new_name}
        self._writer.update_tags(run, tags)
        if node is None:
            return
        self._writer.upload_artifacts(locate_run(run), node.artifacts)
        if node.jobs:
            for name, job_run in lookup.find_job_runs(client, run, node.jobs).items():
                self._update_runs(job_run, node.children.get(name))
        elif tags:
            for system_run in lookup.list_children(client, run):
                self._writer.update_tags(system_run, tags)

    def _log_node(self, node: ResultNode, placement: _Placement, own_tags: Mapping[str, str]) -> str:
        """Log `node` with `own_tags`, which its children do not inherit, and return its run's id."""
        if node.level == "sweep":
            record = RunRecord({"level": "sweep"}, params={"swept": str(list(node.jobs[0].settings))})
            description, systems = "", {}
        else:
            evaluation = node.load_record()
            record, description, systems = evaluation.run, evaluation.description, evaluation.systems
        common_tags = self._user_tags | placement.tags | ({} if node.jobs else {"evaluation": placement.name})

        with self._writer.start_run(placement.name, common_tags | record.tags | dict(own_tags), node.status) as run:
            run_id = run.run_id
            self._writer.upload_artifacts(run, node.artifacts)
            link = self._format_link(f"Open the {'summary' if node.level == 'sweep' else 'report'}", run_id, node)
            description = join_paragraphs([link, description, self._log_jobs(node, run_id)])
            self._writer.log_record(run_id, replace(record, tags={DESCRIPTION_TAG: description}))
            if not node.jobs:
                # The UI's charts draw only the ten newest runs, so the best systems are logged last.
                children = {
                    system: replace(
                        child,
                        tags=common_tags | child.tags | {DESCRIPTION_TAG: link},
                        params=child.params | placement.params,
                    )
                    for system, child in reversed(systems.items())
                }
                self._writer.add_children(run_id, children)
        return run_id

    def _log_jobs(self, node: ResultNode, run_id: str) -> str:
        """Log the jobs of `node` as children of the run `run_id`, and return Markdown links to them."""
        if not node.jobs:
            return ""
        # The UI lists the newest run first, so the jobs are logged in reverse.
        placed_jobs = list(zip(node.jobs, _build_job_placements(node, run_id), strict=True))
        links = [self._log_job(job, node.children.get(job.folder), placement) for job, placement in placed_jobs[::-1]]
        return f"Jobs: {' · '.join(reversed(links))}"

    def _log_job(self, job: Job, node: ResultNode | None, placement: _Placement) -> str:
        """Log `job`, whose results are `node` unless it failed, and return a Markdown link to it."""
        if node:
            return self._format_link(placement.name, self._log_node(node, placement, {}), node)
        tags = self._user_tags | placement.tags | {"level": "evaluation", "error": job.error}
        with self._writer.start_run(placement.name, tags, "FAILED") as run:
            return self._format_link(f"{placement.name} (failed)", run.run_id)

    def _format_link(self, text: str, run_id: str, node: ResultNode | None = None) -> str:
        return format_run_link(text, self._writer.experiment_id, run_id, node.report_file if node else "")


def _build_job_placements(node: ResultNode, parent_run_id: str) -> list[_Placement]:
    """Return the placement of each job of `node`. Tags have the swept values, and parameters their abbreviations."""
    jobs = node.jobs
    if node.level == "suite":
        names = [job.folder for job in jobs]
        name_labels = abbreviate_names(names)
    else:
        names = build_job_run_names(jobs)
        name_labels = {name: name for name in names}  # each starts with its index
    labels = {key: abbreviate_names(job.settings[key] for job in jobs) for key in jobs[0].settings}

    placements = []
    for job, name in zip(jobs, names, strict=True):
        tags = {build_key("swept", key): value for key, value in job.settings.items()}
        params = {build_key("swept", key): labels[key][value] for key, value in job.settings.items()}
        tags |= {PARENT_TAG: parent_run_id, lookup.JOB_TAG: job.folder}
        placements.append(_Placement(name, tags, params | {"evaluation": name_labels[name]}))
    return placements
