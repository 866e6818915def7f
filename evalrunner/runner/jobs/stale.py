"""Preserves the earlier results of a job that fails in a rerun."""

from collections.abc import Collection
from dataclasses import replace
from itertools import count
from pathlib import Path

from evalrunner.storage.jobs import Job
from evalrunner.storage.manifest import STALE_DIRECTORY, find_manifest, list_job_directories
from evalrunner.utils.console import logger
from evalrunner.utils.paths import is_inside


def preserve_earlier_results(output_directory: Path, job: Job, directories_in_use: Collection[Path]) -> Job:
    """Move the earlier results of the failed `job` into stale/, and return the job with their path.

    Args:
        output_directory: The parent of the jobs' directories. It must still have the earlier run's manifest.
        job: The job that failed.
        directories_in_use: Result directories that belong to other jobs, and must not be moved.
    """
    candidates = _find_earlier_results(output_directory, job)
    directory = next((path for path in candidates if path not in directories_in_use), None)
    if directory is None:
        return job
    is_already_stale = directory.parent != output_directory
    if not is_already_stale:
        directory = _move_to_unused_name(directory, output_directory / STALE_DIRECTORY, job.folder)
    logger.warning(
        "The earlier results of %s are stale. They are kept in %s, outside the summary.", job.label, directory
    )
    return replace(job, stale_directory=directory.relative_to(output_directory).as_posix())


def _find_earlier_results(output_directory: Path, job: Job) -> list[Path]:
    """Return the result directories of the earlier jobs with the settings of `job`, then of those with its name."""
    entries = (find_manifest(output_directory) or {}).get("jobs")
    earlier_jobs = [entry for entry in entries if isinstance(entry, dict)] if isinstance(entries, list) else []
    matches = [entry for entry in earlier_jobs if entry.get("settings") == job.settings]
    matches += [entry for entry in earlier_jobs if entry.get("folder") == job.folder]
    # A job's own directory is more recent than its stale one, whose name has a slash.
    names = [
        name
        for entry in matches
        for name in sorted(list_job_directories({"jobs": [entry]}), key=lambda name: "/" in name)
    ]
    return [
        output_directory / name
        for name in names
        if is_inside(output_directory, name) and find_manifest(output_directory / name) is not None
    ]


def _move_to_unused_name(directory: Path, parent: Path, name: str) -> Path:
    """Move `directory` to `parent/name`, with a numeric suffix if that path exists, and return the new path."""
    candidates = (parent / (name if suffix == 1 else f"{name}_{suffix}") for suffix in count(1))
    parent.mkdir(exist_ok=True)
    return directory.rename(next(path for path in candidates if not path.exists()))
