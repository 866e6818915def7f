"""Waits for all of submitit's jobs. Hydra's launcher raises at the first that is killed, while the others still run."""

import subprocess
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

lazy from submitit import AutoExecutor, Job

POLL_INTERVAL_SECONDS = 0.5
QUEUE_POLL_INTERVAL_SECONDS = 15  # between calls of `squeue`
FILE_SYSTEM_DELAY_SECONDS = 15  # for a finished job's files to appear on a network file system


class LostJobsError(Exception):
    """All jobs have ended, and at least one wrote no result."""


@contextmanager
def track_submitted_jobs(launcher_target: str) -> Iterator[list[Job]]:
    """Yield a list that collects the jobs that submitit submits within the block. An interrupt cancels them.

    The list stays empty unless `launcher_target`, the `_target_` of Hydra's launcher, is one of submitit's.
    """
    submitted_jobs: list[Job] = []
    if "submitit" not in launcher_target:
        yield submitted_jobs
        return

    # Hydra's launcher does not expose its jobs, so the method that submits them is patched.
    map_array = AutoExecutor.map_array

    def submit_and_wait(
        executor: AutoExecutor, function: Callable[..., object], *arguments: Iterable[object]
    ) -> list[Job]:
        submitted_jobs.extend(map_array(executor, function, *arguments))
        _wait_for_jobs(submitted_jobs, is_slurm="slurm" in launcher_target.lower())
        if not _have_results(submitted_jobs):
            raise LostJobsError
        return submitted_jobs

    AutoExecutor.map_array = submit_and_wait  # type: ignore[method-assign, assignment]
    try:
        yield submitted_jobs
    except KeyboardInterrupt:
        for job in submitted_jobs:
            job.cancel(check=False)
        raise
    finally:
        AutoExecutor.map_array = map_array  # type: ignore[method-assign]


def _wait_for_jobs(jobs: Sequence[Job], is_slurm: bool) -> None:
    """Wait until all of `jobs` have ended.

    `Job.done` relies on Slurm's accounting, which some clusters lack. A job therefore also counts as ended one poll
    interval after it has left the queue.
    """
    dequeued_ids: set[str] = set()
    next_queue_poll = time.monotonic() + QUEUE_POLL_INTERVAL_SECONDS
    while running_ids := {job.job_id for job in jobs if not job.done()}:
        if is_slurm and time.monotonic() > next_queue_poll:
            if running_ids <= dequeued_ids:
                return
            dequeued_ids = _find_dequeued_ids(running_ids)
            next_queue_poll = time.monotonic() + QUEUE_POLL_INTERVAL_SECONDS
        time.sleep(POLL_INTERVAL_SECONDS)
    if is_slurm and not _have_results(jobs):
        time.sleep(FILE_SYSTEM_DELAY_SECONDS)


def _find_dequeued_ids(job_ids: set[str]) -> set[str]:
    """Return the `job_ids` that are not in Slurm's queue, or an empty set if `squeue` fails."""
    command = ["squeue", "--noheader", "--array", "--all", "--me", "--format=%i"]
    squeue = subprocess.run(command, capture_output=True, text=True)
    return job_ids - set(squeue.stdout.split()) if squeue.returncode == 0 else set()


def _have_results(jobs: Sequence[Job]) -> bool:
    return all(job.paths.result_pickle.exists() for job in jobs)
