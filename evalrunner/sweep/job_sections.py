"""The sections of a sweep's summary that list its jobs. `scoreboards` has the successful jobs, by index in `jobs`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from evalrunner.report.document import Cell, Column, Row, Section, Table
from evalrunner.report.scoreboard import Scoreboard
from evalrunner.report.signatures import SIGNATURE_SEPARATOR, list_own_fields
from evalrunner.storage.jobs import Job
from evalrunner.task_api.documents import build_summary_table


def build_overview_section(
    directory: Path, jobs: Sequence[Job], scoreboards: Mapping[int, Scoreboard], shared_signature: str
) -> Section:
    """Return a table with the swept values and the outcome of each of `jobs`, whose results are in `directory`."""
    outcomes = {
        index: _build_success_cell(index, jobs[index], scoreboard, shared_signature)
        for index, scoreboard in scoreboards.items()
    }
    return build_outcome_section(directory, jobs, outcomes)


def build_outcome_section(directory: Path, jobs: Sequence[Job], outcomes: Mapping[int, Cell]) -> Section:
    """Return the table of `jobs`. `outcomes` has the last cell of each job that succeeded, by index."""
    rows = [
        Row(str(index), [*map(Cell, job.settings.values()), outcomes.get(index) or _build_failure_cell(directory, job)])
        for index, job in enumerate(jobs)
    ]
    columns = [Column(label, prose=True) for label in (*jobs[0].settings, "Outcome")]
    guide = "Each job has its own result directory, whose name starts with the job's index."
    return Section("jobs", "Jobs", tables=[Table("jobs", "The jobs", guide, columns, rows, "Job")])


def build_main_tables_section(jobs: Sequence[Job], scoreboards: Mapping[int, Scoreboard]) -> Section:
    """Return each job's main table. The overview links here where the jobs' reports are unreachable, as in MLflow."""
    tables = []
    for index, scoreboard in scoreboards.items():
        # Unlike `scoreboard`, which has all runs, this one selects the runs as the job's own report does.
        table = build_summary_table(Scoreboard(scoreboard.results, scoreboard.settings))
        label = f"{index}: {jobs[index].label}"
        tables.append(replace(table, id=f"job-{index}", title=f"Job {label}", when=label))
    return Section("each-job", "Each job", tables=tables, summary="The main table of each job", choice="Job")


def _build_success_cell(index: int, job: Job, scoreboard: Scoreboard, shared_signature: str) -> Cell:
    """Return a link to the report of `job`, with the fields of its signature that `shared_signature` lacks."""
    fields = list_own_fields(scoreboard.about.signature, shared_signature)
    return Cell(
        SIGNATURE_SEPARATOR.join(["Report", *fields]),
        link=f"{job.folder}/report.html" if "html" in scoreboard.settings.formats else "",
        anchor=f"table-job-{index}",
    )


def _build_failure_cell(directory: Path, job: Job) -> Cell:
    text = f"Failed: {job.error}"
    if job.stale_directory and (directory / job.stale_directory).is_dir():
        text += f" Its earlier results are stale, and are in {job.stale_directory}."
    return Cell(text)
