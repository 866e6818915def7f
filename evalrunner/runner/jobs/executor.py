"""Runs jobs into one output directory, which never mixes the jobs of two runs.

If the directory contains earlier results, new results are staged in a hidden directory until all jobs have ended. An
interrupted rerun therefore leaves the earlier results intact, and the next rerun reuses the jobs that it finished.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from evalrunner.runner.jobs.fingerprint import compute_fingerprint
from evalrunner.runner.jobs.launcher import JobLauncher
from evalrunner.runner.jobs.reuse import find_reusable_results
from evalrunner.runner.jobs.stale import preserve_earlier_results
from evalrunner.runner.jobs.worker import JobFailure, JobSpec
from evalrunner.storage.directory import (
    check_output_directory,
    contains_results,
    copy_result,
    publish_directory,
    read_manifest,
    remove_results,
    remove_scratch_directory,
)
from evalrunner.storage.jobs import Job
from evalrunner.storage.manifest import STALE_DIRECTORY, find_manifest, list_job_directories
from evalrunner.task_api.task import Config
from evalrunner.utils import console
from evalrunner.utils.console import logger
from evalrunner.utils.errors import UserError
from evalrunner.utils.paths import is_inside
from evalrunner.version import __version__

STAGING_DIRECTORY = ".evalrunner-jobs"


@dataclass(frozen=True)
class JobGroup:
    """The jobs that share an output directory.

    Args:
        jobs: The jobs. Each names its subdirectory of `output_directory`.
        configs: The config of each job.
        output_directory: The parent of the jobs' directories.
    """

    jobs: Sequence[Job]
    configs: Sequence[Config]
    output_directory: Path


def execute_job_groups(groups: Sequence[JobGroup], root_directory: Path, launcher: JobLauncher) -> list[list[Job]]:
    """Run or reuse the jobs of `groups` in one launch, and return each group's with the errors of those that failed.

    The manifest of a group's directory is left marked as unfinished, until the caller publishes a summary with the
    returned jobs. If all its jobs fail, earlier results stay as they were, and the caller must publish nothing.

    Args:
        groups: The jobs, by output directory.
        root_directory: The directory of the only group, or the parent of all groups'. The caller must hold its lock.
        launcher: Launches the jobs that cannot be reused.
    """
    for group in groups:
        check_job_directories(group.output_directory, group.jobs)
    # A group's directory is renamed if the swept values change, so the results of all earlier groups are candidates.
    earlier_groups = [] if groups[0].output_directory == root_directory else _list_earlier_directories(root_directory)
    candidates = [directory for parent in earlier_groups for directory in _list_earlier_directories(parent)]
    job_counts = [len(group.jobs) for group in groups]
    executions = [
        _GroupExecution(group, sum(job_counts[:index]), sum(job_counts), candidates, launcher.composer.user_directories)
        for index, group in enumerate(groups)
    ]
    specs = [spec for execution in executions for spec in execution.specs]
    failures = dict(zip((spec.index for spec in specs), launcher.launch_jobs(specs, root_directory), strict=True))
    return [execution.publish_results(failures) for execution in executions]


class _GroupExecution:
    """Finds the reusable results of one group before the launch, and publishes all its results afterwards.

    Args:
        group: The jobs.
        first_index: The index of its first job among the jobs of all groups.
        job_count: The number of jobs in all groups.
        candidates: Result directories that may be reusable, in addition to those in the group's own directory.
        user_directories: The values of --config-dir.

    Attributes:
        specs: The jobs that must be launched.
    """

    def __init__(
        self,
        group: JobGroup,
        first_index: int,
        job_count: int,
        candidates: Sequence[Path],
        user_directories: Sequence[Path],
    ) -> None:
        directory = self._directory = group.output_directory
        self._jobs = dict(enumerate(group.jobs, first_index))
        configs = dict(enumerate(group.configs, first_index))
        fingerprints = {index: compute_fingerprint(config, user_directories) for index, config in configs.items()}
        self._is_rerun = contains_results(directory)
        if not self._is_rerun:
            mark_unfinished(directory, group.jobs)

        self._result_directories = _reuse_results(directory, self._jobs, fingerprints, candidates, job_count)
        self._write_directory = directory / STAGING_DIRECTORY if self._is_rerun else directory
        self.specs = [
            JobSpec(
                index=index,
                config=configs[index],
                output_directory=(self._write_directory / job.folder).absolute(),
                final_directory=(directory / job.folder).absolute(),
                fingerprint=fingerprints[index],
                label=f"{index + 1} of {job_count}: {job.label}",
            )
            for index, job in self._jobs.items()
            if index not in self._result_directories
        ]

    def publish_results(self, failures: Mapping[int, JobFailure | None]) -> list[Job]:
        """Return the jobs with their errors. `failures` has the outcome of each of `specs`, by its index."""
        for spec in self.specs:
            job = self._jobs[spec.index]
            if (failure := failures[spec.index]) is None:
                self._result_directories[spec.index] = self._write_directory / job.folder
            else:
                logger.error("Failed: %s: %s", job.label, failure.message)
                self._jobs[spec.index] = replace(job, error=failure.shareable)

        if self._result_directories:
            return _publish_results(self._directory, self._jobs, self._result_directories)
        if self._is_rerun:
            logger.warning(
                "Every job failed, so %s is unchanged: its results and summary are from an earlier run.",
                self._directory,
            )
        else:
            remove_results(self._directory)
        return list(self._jobs.values())


def check_job_directories(output_directory: Path, jobs: Sequence[Job]) -> None:
    """Raise `UserError` if results cannot be written to the subdirectory of one of `jobs`."""
    for name in [STAGING_DIRECTORY, STALE_DIRECTORY, *(job.folder for job in jobs)]:
        if not is_inside(output_directory, name):
            raise UserError(
                f"Cannot write to {output_directory / name}: expected a directory, found a symbolic link. "
                "Choose another out=."
            )
        check_output_directory(output_directory / name)


def mark_unfinished(output_directory: Path, jobs: Sequence[Job]) -> None:
    """Publish a manifest alone, which removes the earlier summary and the earlier jobs that are not among `jobs`."""
    manifest = {"version": __version__, "unfinished": True, "jobs": [asdict(job) for job in jobs]}
    with publish_directory(output_directory, manifest):
        pass


def _reuse_results(
    output_directory: Path,
    jobs: Mapping[int, Job],
    fingerprints: Mapping[int, str],
    candidates: Sequence[Path],
    job_count: int,
) -> dict[int, Path]:
    """Return the directory of valid earlier results by job index, and delete the staged results of the other jobs."""
    staging_directory = output_directory / STAGING_DIRECTORY
    reusable = find_reusable_results(
        [*_list_earlier_directories(output_directory), *candidates], set(fingerprints.values())
    )
    result_directories = {}
    for index, job in jobs.items():
        fingerprint = fingerprints[index]
        if (directory := reusable.get(fingerprint)) is None:
            continue
        logger.info("Job %d of %d is unchanged, and reused: %s", index + 1, job_count, job.label)
        console.show_notes(read_manifest(directory)["notes"])
        # If the job's directory name has changed, another job may overwrite the old directory, so a copy is staged.
        staged_copy = staging_directory / f"reused-{fingerprint[:16]}"
        if directory not in (output_directory / job.folder, staging_directory / job.folder, staged_copy):
            copy_result(directory, staged_copy)
            directory = staged_copy
        result_directories[index] = directory

    for job in jobs.values():
        if staging_directory / job.folder not in result_directories.values():
            remove_scratch_directory(staging_directory / job.folder)
    return result_directories


def _list_earlier_directories(output_directory: Path) -> list[Path]:
    """Return the job directories that the earlier manifest lists, then those that an interrupted rerun staged."""
    published_names = sorted(list_job_directories(find_manifest(output_directory) or {}))
    staged_names = [f"{STAGING_DIRECTORY}/{path.name}" for path in (output_directory / STAGING_DIRECTORY).glob("*")]
    return [output_directory / name for name in published_names + staged_names if is_inside(output_directory, name)]


def _publish_results(
    output_directory: Path, jobs: Mapping[int, Job], result_directories: Mapping[int, Path]
) -> list[Job]:
    """Copy `result_directories` to the jobs' final directories, and return `jobs` with their stale directories."""
    jobs = {
        index: preserve_earlier_results(output_directory, job, result_directories.values()) if job.error else job
        for index, job in jobs.items()
    }
    mark_unfinished(output_directory, list(jobs.values()))
    for index, job in jobs.items():
        final_directory = output_directory / job.folder
        if job.error:
            remove_results(final_directory)
        elif result_directories[index] != final_directory:
            copy_result(result_directories[index], final_directory)
    remove_scratch_directory(output_directory / STAGING_DIRECTORY)
    return list(jobs.values())
