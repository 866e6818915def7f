"""Writes a suite's directory: the combined tables, the suite's reports, and those of its data sets."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from evalrunner.report.document import Document
from evalrunner.report.renderers import renderer
from evalrunner.report.suite import build_suite_document
from evalrunner.runner import outputs
from evalrunner.runner.jobs.executor import check_job_directories, mark_unfinished
from evalrunner.schema.config import ReportConfig
from evalrunner.storage import suites
from evalrunner.storage.directory import check_output_directory, publish_directory
from evalrunner.storage.suites import StoredSuite
from evalrunner.suite.settings import apply_report_settings, select_report_settings
from evalrunner.utils.paths import lock_path


def build_document(suite: StoredSuite, settings: ReportConfig) -> Document:
    """Return the report of `suite`. Its first table is the main one."""
    datasets = {name: apply_report_settings(name, results, settings) for name, results in suite.datasets.items()}
    return build_suite_document(replace(suite, datasets=datasets), settings, suite.failed)


def finish_suite(suite: StoredSuite, settings: ReportConfig, directory: Path) -> Document:
    """Add the reports to the results that the jobs wrote in `directory`, publish the suite, and return its report."""
    renderer.prepare_rendering(settings)
    document = build_document(suite, settings)
    for name, results in suite.datasets.items():
        own_settings = select_report_settings(name, results, settings)
        outputs.complete_job_results(apply_report_settings(name, results, settings), own_settings, directory / name)
    _publish_suite(suite, document, settings, directory)
    return document


def save_suite(suite: StoredSuite, settings: ReportConfig, out: str | Path | None) -> Path:
    """Write `suite` with all its data sets to `out`, or to a new directory under reports/, and return the directory."""
    document = build_document(suite, settings)
    for results in suite.datasets.values():
        outputs.check_formats(results, settings)
    directory = outputs.resolve_output_directory(out, "suite")
    jobs = [replace(job, stale_directory="") for job in suite.jobs]
    with lock_path(directory):
        check_output_directory(directory)
        check_job_directories(directory, jobs)
        mark_unfinished(directory, [job for job in jobs if not job.error])
        for name, results in suite.datasets.items():
            outputs.save_results(results, select_report_settings(name, results, settings), directory / name)
        _publish_suite(replace(suite, jobs=jobs), document, settings, directory)
    return directory


def replace_reports(suite: StoredSuite, settings: ReportConfig, directory: Path) -> None:
    """Replace the reports of `suite` and its data sets in `directory` that have one of `settings.formats`."""
    document = build_document(suite, settings)
    for name, results in suite.datasets.items():
        own_settings = select_report_settings(name, results, settings)
        outputs.replace_reports(results, own_settings, directory / name, keep_fingerprint=True)
    _publish_suite(suite, document, settings, directory, keep_other_formats=True)


def _publish_suite(
    suite: StoredSuite, document: Document, settings: ReportConfig, directory: Path, keep_other_formats: bool = False
) -> None:
    formats = [name for name in renderer.REPORT_FILES if name in settings.formats]
    kept_names = tuple(file for name, file in renderer.REPORT_FILES.items() if name not in formats)
    with publish_directory(
        directory, suites.build_manifest(suite), lambda name: keep_other_formats and name.startswith(kept_names)
    ) as draft:
        write_tables = partial(suites.write_tables, suite, draft)
        if formats:
            renderer.write_reports(document, formats, draft, write_tables)
        else:
            write_tables()
