"""Writes a sweep's summary: summary.csv, summary.html, summary.tex and replicability.csv."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from evalrunner.report.document import Document
from evalrunner.report.renderers.renderer import Renderer, draw_charts, write_text_file
from evalrunner.report.scoreboard import Scoreboard, get_banner
from evalrunner.report.setting_names import check_report_names
from evalrunner.report.signatures import find_shared_signature
from evalrunner.schema.config import ReportConfig
from evalrunner.storage import table_files
from evalrunner.storage.directory import publish_directory
from evalrunner.storage.jobs import Job
from evalrunner.storage.manifest import Manifest
from evalrunner.sweep import job_sections, replicability, score_section, winners
from evalrunner.version import __version__

LATEX_SECTION_IDS = (score_section.SECTION_ID, replicability.SECTION_ID)


def write_summary(
    directory: Path,
    jobs: Sequence[Job],
    report_settings: Sequence[ReportConfig],
    swept_values: Sequence[Mapping[str, str]],
) -> Document:
    """Publish the summary and the manifest of a sweep, and return the summary.

    Args:
        directory: The sweep's directory, which contains the results of `jobs`.
        jobs: All jobs, of which at least one has succeeded.
        report_settings: The report settings of each job.
        swept_values: The swept values of each job for summary.csv. Unlike `Job.settings`, they have full paths.
    """
    # All runs are included, because a team's best run can differ between jobs.
    scoreboards = {
        index: Scoreboard(table_files.load_results(directory / job.folder), settings, all_runs=True)
        for index, (job, settings) in enumerate(zip(jobs, report_settings, strict=True))
        if not job.error
    }
    if len(scoreboards) == len(jobs):  # a failed job may be the only one with some name
        for settings in {repr(settings): settings for settings in report_settings}.values():
            check_report_names(settings, (scoreboard.results for scoreboard in scoreboards.values()))
    wins = replicability.count_wins([(jobs[index].settings, scoreboard) for index, scoreboard in scoreboards.items()])
    summary = _build_document(directory, jobs, scoreboards, wins)

    task_names = [scoreboard.about.task for scoreboard in scoreboards.values()]
    scores = {index: scoreboard.results.scores for index, scoreboard in scoreboards.items()}
    with publish_directory(directory, build_manifest(jobs, task_names, swept_values)) as draft:
        table_files.write_csv(concatenate_scores(scores, swept_values), draft / "summary.csv")
        if len(wins):
            table_files.write_csv(wins, draft / "replicability.csv")
        write_document(summary, draft, LATEX_SECTION_IDS)
    return summary


def get_swept_values(manifest: Manifest) -> list[dict[str, str]]:
    """Return the `swept_values` with which the summary of `manifest` was written."""
    return manifest.get("typed") or [job["settings"] for job in manifest["jobs"]]


def build_manifest(
    jobs: Sequence[Job], task_names: Sequence[str], swept_values: Sequence[Mapping[str, str]]
) -> Manifest:
    """Return the manifest of a finished sweep. `task_names` has the task of each evaluation that succeeded."""
    return {
        "version": __version__,
        "task": "+".join(dict.fromkeys(task_names)),
        "keys": list(jobs[0].settings),
        "jobs": [asdict(job) for job in jobs],
        "typed": list(swept_values),
        "shareable_errors": True,
    }


def _build_document(
    directory: Path, jobs: Sequence[Job], scoreboards: Mapping[int, Scoreboard], wins: pd.DataFrame
) -> Document:
    provenances = [scoreboard.about for scoreboard in scoreboards.values()]
    signature = find_shared_signature([provenance.signature for provenance in provenances])
    sections = [
        job_sections.build_overview_section(directory, jobs, scoreboards, signature),
        score_section.build_section(jobs, scoreboards),
        replicability.build_section(wins, list(scoreboards.values())),
        job_sections.build_main_tables_section(jobs, scoreboards),
    ]
    return Document(
        title=f"Sweep over {', '.join(jobs[0].settings) or 'one job'}",
        subtitle=f"{len(scoreboards)} of {len(jobs)} jobs succeeded",
        signature=signature,
        banner=" ".join(dict.fromkeys(filter(None, map(get_banner, provenances)))),
        findings=winners.list_findings(jobs, scoreboards),
        sections=[section for section in sections if section.tables],
        credits=list(dict.fromkeys(credit for provenance in provenances for credit in provenance.credits)),
    )


def concatenate_scores(
    scores_by_job: Mapping[int, pd.DataFrame], swept_values: Sequence[Mapping[str, str]]
) -> pd.DataFrame:
    """Return the score tables `scores_by_job`, whose keys are job indices, preceded by a column for each swept key."""
    # A swept key can have the name of a score column, such as `method`.
    renamed_columns = {key: f"scores.{key}" for key in swept_values[0]}
    frames = []
    for index, job_scores in scores_by_job.items():
        scores = job_scores.rename(columns=renamed_columns)
        frames.append(pd.concat([pd.DataFrame(dict(swept_values[index]), index=scores.index), scores], axis=1))
    return pd.concat(frames)


def write_document(summary: Document, directory: Path, latex_section_ids: Sequence[str]) -> None:
    """Write summary.html, and summary.tex with the tables of the sections `latex_section_ids`."""
    renderer = Renderer(summary.signature)
    write_text_file(directory / "summary.html", renderer.render_html(summary, draw_charts(summary)))
    tables = [table for section in summary.sections if section.id in latex_section_ids for table in section.tables]
    write_text_file(directory / "summary.tex", "\n".join(map(renderer.latex.render_table, tables)))
    renderer.save_text_images(directory)
