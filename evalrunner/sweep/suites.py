"""The steps of a sweep that has a suite for each combination. The data sets of all suites are launched together.

The imports that load NumPy are lazy, so that MLflow's worker process starts before them.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from evalrunner.config.composer import Composer, Overrides
from evalrunner.config.suites import SuiteConfig
from evalrunner.runner.run import RunOptions, prepare_run
from evalrunner.storage.jobs import Job
from evalrunner.suite.checks import check_suites
from evalrunner.suite.run import build_job_group, collect_results
from evalrunner.sweep.run import build_jobs, check_shared_settings, redact_secrets
from evalrunner.utils.paths import lock_path
lazy from evalrunner.config.callbacks import CallbackRunner
lazy from evalrunner.report.document import Document
lazy from evalrunner.runner.jobs import executor
lazy from evalrunner.runner.jobs.launcher import JobLauncher
lazy from evalrunner.runner.jobs.launcher_policy import check_launcher
lazy from evalrunner.runner.jobs.stale import preserve_earlier_results
lazy from evalrunner.runner.outputs import resolve_output_directory
lazy from evalrunner.storage.directory import contains_results, remove_results
lazy from evalrunner.suite.outputs import finish_suite
lazy from evalrunner.sweep.suite_summary import write_suite_summary


def run_suite_sweep(
    suites: Sequence[SuiteConfig],
    swept_values: Sequence[Mapping[str, str]],
    shared_overrides: Overrides,
    composer: Composer,
    options: RunOptions,
    on_summary: Callable[[Document, Path], None],
) -> list[Job]:
    """Run `suites`, and return the jobs of all their data sets with the errors of those that failed.

    Args:
        suites: The settings of each combination.
        swept_values: For each combination, the value of each swept key, as the user typed it.
        shared_overrides: The overrides outside `datasets` that have the same value in all combinations.
        composer: The composer that made `suites`.
        options: The caller's options for logging to MLflow.
        on_summary: Called with the summary and its directory before logging. There is no summary if all jobs fail.
    """
    configs = [config for suite in suites for config in suite.datasets.values()]
    with prepare_run(configs, composer.user_directories, options, partial(check_suites, suites)) as tracker:
        check_shared_settings(configs)
        check_launcher(composer, shared_overrides, configs)
        callbacks = CallbackRunner(configs[0])
        directory = resolve_output_directory(configs[0].out, "sweep")
        suite_jobs = build_jobs(swept_values)

        with lock_path(directory), callbacks.wrap_sweep(configs[0], directory):
            launcher = JobLauncher(composer, shared_overrides, callbacks)
            jobs_by_suite = _execute_suites(suites, suite_jobs, directory, launcher)
            dataset_jobs = [job for jobs in jobs_by_suite for job in jobs]
            if all(job.error for job in dataset_jobs):
                return dataset_jobs
            summary = _finish_suites(suites, suite_jobs, jobs_by_suite, directory, redact_secrets(swept_values))
            snapshot = tracker.take_snapshot(directory) if tracker else None

        on_summary(summary, directory)
        if tracker and snapshot:
            options.on_logged(tracker.log_snapshot(snapshot))
    return dataset_jobs


def _execute_suites(
    suites: Sequence[SuiteConfig], suite_jobs: Sequence[Job], directory: Path, launcher: JobLauncher
) -> list[list[Job]]:
    """Run or reuse the data sets of each of `suites`, in the subdirectory that its entry of `suite_jobs` names."""
    executor.check_job_directories(directory, suite_jobs)
    is_rerun = contains_results(directory)
    if not is_rerun:
        executor.mark_unfinished(directory, suite_jobs)
    groups = [
        build_job_group(suite, directory / job.folder, job.settings)
        for suite, job in zip(suites, suite_jobs, strict=True)
    ]
    jobs_by_suite = executor.execute_job_groups(groups, directory, launcher)
    if not is_rerun and all(job.error for jobs in jobs_by_suite for job in jobs):
        remove_results(directory)
    return jobs_by_suite


def _finish_suites(
    suites: Sequence[SuiteConfig],
    suite_jobs: Sequence[Job],
    jobs_by_suite: Sequence[Sequence[Job]],
    directory: Path,
    swept_values: Sequence[Mapping[str, str]],
) -> Document:
    """Publish each suite that has results, and then the summary, which is returned."""
    scored_indices = [index for index, jobs in enumerate(jobs_by_suite) if not all(job.error for job in jobs)]
    directories = {index: directory / suite_jobs[index].folder for index in scored_indices}
    suite_jobs = [
        job
        if index in directories
        else preserve_earlier_results(directory, replace(job, error=jobs[0].error), directories.values())
        for index, (job, jobs) in enumerate(zip(suite_jobs, jobs_by_suite, strict=True))
    ]
    executor.mark_unfinished(directory, suite_jobs)

    results, reports = {}, {}
    for index, suite_directory in directories.items():
        results[index] = collect_results(suites[index], jobs_by_suite[index], suite_directory)
        reports[index] = finish_suite(results[index], suites[index].first_config.report, suite_directory)
    return write_suite_summary(directory, suite_jobs, results, reports, swept_values)
