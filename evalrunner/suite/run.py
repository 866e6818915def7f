"""The steps of a suite: check the configs, score each data set, combine the results, save them, and log them.

The imports that load NumPy are lazy, so that MLflow's worker process starts before them.
"""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from evalrunner.config.composer import Composer
from evalrunner.config.suites import SuiteConfig, name_dataset_in_errors
from evalrunner.runner.run import RunOptions, evaluate_and_store, prepare_run
from evalrunner.storage.jobs import Job
from evalrunner.suite.checks import check_suites
from evalrunner.utils import console
from evalrunner.utils.paths import lock_path
lazy from evalrunner.config.callbacks import CallbackRunner
lazy from evalrunner.geocoding.online.request_counter import share_request_counts
lazy from evalrunner.report.document import Document
lazy from evalrunner.results.tables import ResultTables
lazy from evalrunner.runner.jobs.executor import JobGroup, execute_job_groups
lazy from evalrunner.runner.jobs.launcher import JobLauncher
lazy from evalrunner.runner.jobs.launcher_policy import check_launcher
lazy from evalrunner.runner.outputs import resolve_output_directory
lazy from evalrunner.storage.suites import StoredSuite, assemble_suite, load_datasets
lazy from evalrunner.suite import outputs, settings
lazy from evalrunner.task_api.serialization import serialize_for_storage


def run_suite(
    suite: SuiteConfig, composer: Composer, options: RunOptions, on_report: Callable[[Document, Path], None]
) -> list[Job]:
    """Run each data set of `suite` as a job, and return the jobs with the errors of those that failed.

    Args:
        suite: The settings.
        composer: The composer that made them.
        options: The caller's options for logging to MLflow.
        on_report: Called with the suite's report and its directory before logging. There is none if all jobs fail.
    """
    config = suite.first_config
    with prepare_run([config], composer.user_directories, options, partial(check_suites, [suite])) as tracker:
        check_launcher(composer, suite.shared_overrides, list(suite.datasets.values()))
        callbacks = CallbackRunner(config)
        launcher = JobLauncher(composer, suite.shared_overrides, callbacks)
        directory = resolve_output_directory(config.out, "suite")

        with lock_path(directory), callbacks.wrap_sweep(config, directory):
            (jobs,) = execute_job_groups([build_job_group(suite, directory, {})], directory, launcher)
            if all(job.error for job in jobs):
                return jobs
            document = outputs.finish_suite(collect_results(suite, jobs, directory), config.report, directory)
            snapshot = tracker.take_snapshot(directory) if tracker else None

        on_report(document, directory)
        if tracker and snapshot:
            options.on_logged(tracker.log_snapshot(snapshot))
    return jobs


def evaluate_suite(suite: SuiteConfig, user_directories: Sequence[Path], options: RunOptions) -> StoredSuite:
    """Score the data sets of `suite` in this process, as in-memory data requires, and return the results.

    They are saved only if `out` is set or they are logged. The first data set that fails raises its error.
    """
    config = suite.first_config
    with prepare_run([config], user_directories, options, partial(check_suites, [suite])) as tracker:
        callbacks, datasets = CallbackRunner(config), {}
        out = resolve_output_directory(config.out, "suite") if config.out or tracker else None
        job_options = RunOptions(always_save=False, convert_results=options.convert_results)
        with (
            tempfile.TemporaryDirectory(prefix="evalrunner-") as counter_directory,
            share_request_counts(Path(counter_directory)),
            callbacks.wrap_sweep(config, out or Path()),
        ):
            for index, (name, own_config) in enumerate(suite.datasets.items()):
                console.logger.info("Data set %d of %d: %s", index + 1, len(suite.datasets), name)
                job_config = settings.build_job_config(name, own_config)
                run_steps = partial(evaluate_and_store, job_config, None, job_options)
                with name_dataset_in_errors(name):
                    results = callbacks.run_job(run_steps, job_config, (out or Path()) / name, index)
                datasets[name] = settings.apply_report_settings(name, results, config.report)

        stored_suite = _combine_datasets(suite, datasets, _build_jobs(suite, {}))
        if out:
            with lock_path(out):
                outputs.save_suite(stored_suite, config.report, out)
                snapshot = tracker.take_snapshot(out) if tracker else None
            if tracker and snapshot:
                options.on_logged(tracker.log_snapshot(snapshot))
    return stored_suite


def build_job_group(suite: SuiteConfig, directory: Path, swept_values: Mapping[str, str]) -> JobGroup:
    """Return the jobs of `suite`, whose directory is `directory`. `swept_values` identifies it within a sweep."""
    configs = [settings.build_job_config(name, config) for name, config in suite.datasets.items()]
    return JobGroup(_build_jobs(suite, swept_values), configs, directory)


def collect_results(suite: SuiteConfig, jobs: Sequence[Job], directory: Path) -> StoredSuite:
    """Load and combine the results that `jobs`, of which at least one has succeeded, wrote in `directory`."""
    return _combine_datasets(suite, load_datasets(directory, jobs), jobs)


def _build_jobs(suite: SuiteConfig, swept_values: Mapping[str, str]) -> list[Job]:
    return [Job(name, {**swept_values, "dataset": name}) for name in suite.datasets]


def _combine_datasets(suite: SuiteConfig, datasets: Mapping[str, ResultTables], jobs: Sequence[Job]) -> StoredSuite:
    settings.check_report_settings(suite, datasets)
    configs = {name: serialize_for_storage(config) for name, config in suite.datasets.items()}
    stored_suite = assemble_suite(datasets, settings.merge_configs(configs), jobs)
    console.show_notes(stored_suite.notes)
    return stored_suite
