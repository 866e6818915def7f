"""The jobs of a sweep or a suite, as its manifest records them."""

from dataclasses import dataclass
from pathlib import Path

from evalrunner.storage.manifest import MANIFEST_FILE, Manifest
from evalrunner.storage.migrations import has_shareable_errors
from evalrunner.utils.errors import UserError
from evalrunner.utils.paths import is_inside
from evalrunner.utils.redaction import redact_swept_settings

REDACTED_ERROR_MESSAGE = "The console showed why."


@dataclass(frozen=True)
class Job:
    """One job of a sweep, or one data set of a suite. The names of these fields are keys of manifest.json.

    Args:
        folder: The name of the job's result directory, which is in the sweep's directory.
        settings: The value of each swept key.
        error: The error message without any content of the data, or empty if the job succeeded.
        stale_directory: Where a failed job's earlier results are kept, relative to the sweep's directory.
    """

    folder: str
    settings: dict[str, str]
    error: str = ""
    stale_directory: str = ""

    @property
    def label(self) -> str:
        """The swept settings as `key=value` pairs, or the directory's name if there are none."""
        return " ".join(f"{key}={value}" for key, value in self.settings.items()) or self.folder


def read_jobs(directory: Path, manifest: Manifest) -> list[Job]:
    """Return the jobs that `manifest` lists, with private values redacted. A single evaluation has none.

    Raises:
        UserError: If the sweep is unfinished, its jobs are malformed, or a job's directory is not in `directory`.
    """
    if manifest.get("unfinished"):
        raise UserError(
            f"{directory} holds a suite or a sweep that has not finished. Run it again: its finished jobs are reused."
        )
    try:
        jobs = [Job(**entry) for entry in manifest.get("jobs", [])]
        redacted_settings = redact_swept_settings(job.settings for job in jobs)
    except TypeError, AttributeError:
        raise UserError(
            f"{directory} is damaged: `jobs` in its {MANIFEST_FILE} is malformed. Run the sweep again."
        ) from None

    redacted_jobs = []
    for job, settings in zip(jobs, redacted_settings, strict=True):
        _check_job_directory(directory, job.folder)
        error = REDACTED_ERROR_MESSAGE if job.error and not has_shareable_errors(manifest) else job.error
        redacted_jobs.append(Job(job.folder, settings, error, str(job.stale_directory)))
    return redacted_jobs


def _check_job_directory(sweep_directory: Path, name: str) -> None:
    if not is_inside(sweep_directory, name) or name != Path(name).name:
        raise UserError(
            f"Cannot use the sweep in {sweep_directory}: the job directory {name!r} is a symbolic link, "
            "or is not a direct subdirectory."
        )
