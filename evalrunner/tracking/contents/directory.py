"""Loads the records of everything in a result directory."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from evalrunner.storage.directory import read_manifest
from evalrunner.storage.jobs import read_jobs
from evalrunner.storage.manifest import is_suite
from evalrunner.storage.table_files import load_results
from evalrunner.tracking.contents.comparison import Comparison
from evalrunner.tracking.contents.evaluation import REQUIRED_TABLE_NAMES, build_evaluation_record
from evalrunner.tracking.records import EvaluationRecord
lazy from evalrunner.storage.suites import load_suite
lazy from evalrunner.tracking.contents.suite import build_suite_record


def iterate_records(
    directory: Path, job_settings: Mapping[str, str] | None = None
) -> Iterator[tuple[Path, EvaluationRecord]]:
    """Yield the directory and the record of each evaluation and suite in `directory`, whose job has `job_settings`."""
    manifest = read_manifest(directory)
    jobs = [job for job in read_jobs(directory, manifest) if not job.error]
    if is_suite(manifest):
        suite = load_suite(directory)
        yield directory, build_suite_record(suite)
        for job in jobs:
            comparison = Comparison.from_suite(suite, job.folder)
            yield directory / job.folder, build_evaluation_record(suite.datasets[job.folder], job.settings, comparison)
    elif "jobs" in manifest:
        for job in jobs:
            yield from iterate_records(directory / job.folder, job.settings)
    else:
        yield directory, build_evaluation_record(load_results(directory, REQUIRED_TABLE_NAMES), job_settings or {})
