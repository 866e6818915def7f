"""The steps around an evaluation, shared by the command line, the Python API and jobs.

The imports that load NumPy are lazy, so that MLflow's worker process starts before them.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from evalrunner.schema.config import ReportConfig
from evalrunner.storage.directory import check_output_directory
from evalrunner.task_api.task import Config
from evalrunner.tracking import Tracker
from evalrunner.utils import console
from evalrunner.utils.imports import extend_import_path
from evalrunner.utils.memory import release_unused_memory
from evalrunner.utils.scipy_import import import_scipy_lazily
lazy from evalrunner.config.callbacks import CallbackRunner
lazy from evalrunner.evaluation import pipeline, unused_settings
lazy from evalrunner.report.figures import vega
lazy from evalrunner.report.setting_names import check_report_names
lazy from evalrunner.results.tables import ResultTables
lazy from evalrunner.runner import outputs

type ResultConverter = Callable[[ResultTables], ResultTables]
type SaveListener = Callable[[ResultTables, ReportConfig, Path], None]


@dataclass(frozen=True)
class RunOptions:
    """What differs between the callers of the runner.

    Args:
        always_save: If false, the results are saved only if `out` is set or they are logged to MLflow.
        allow_tracking: If false, nothing is logged to MLflow, whatever `tracking.enabled` is.
        owns_process: Whether the process exists for this run alone. If so, MLflow's worker and the figure
            converter start before the evaluation, and memory is released before logging.
        convert_results: Converts the result tables into the object that the caller and Hydra's callbacks receive.
        on_saved: Called with the results, the report settings and the result directory, before logging.
        on_logged: Called with the id of the MLflow run.
    """

    always_save: bool = True
    allow_tracking: bool = True
    owns_process: bool = False
    convert_results: ResultConverter = lambda results: results
    on_saved: SaveListener = lambda results, settings, directory: None
    on_logged: Callable[[str], None] = lambda run_id: None


def run_evaluation(config: Config, user_directories: Sequence[Path], options: RunOptions) -> ResultTables:
    """Check `config`, then run `evaluate_and_store` between the user's Hydra callbacks, and return its results."""
    with prepare_run([config], user_directories, options) as tracker:
        callbacks = CallbackRunner(config)
        if callbacks and _should_save(config.out, options, tracker):
            # Callbacks receive the output directory before the evaluation starts.
            config.out = str(outputs.resolve_output_directory(config.out, config.task.name))
        run_steps = partial(evaluate_and_store, config, config.out, options, tracker)
        return callbacks.run_single_job(run_steps, config, Path(config.out or "").expanduser())


@contextmanager
def prepare_run(
    configs: Sequence[Config],
    user_directories: Sequence[Path],
    options: RunOptions,
    check_settings: Callable[[], None] | None = None,
) -> Iterator[Tracker | None]:
    """Check `configs` before any input is read, and yield the tracker, or None if nothing is to be logged.

    Within the block, modules in `user_directories` can be imported. `out` and `tracking` come from the first config.
    `check_settings` replaces the check that each explicit setting affects one of `configs`.
    """
    config = configs[0]
    is_tracked = options.allow_tracking and config.tracking.enabled
    with Tracker(config.tracking, may_keep_worker=not options.owns_process) if is_tracked else nullcontext() as tracker:
        if options.owns_process:
            _prepare_process(config.report.formats, tracker)
        with extend_import_path(user_directories):
            if check_settings:
                check_settings()
            else:
                unused_settings.check_before_reading(configs)
            if config.out:
                check_output_directory(Path(config.out).expanduser())
            yield tracker


def evaluate_and_store(
    config: Config,
    output_directory: str | Path | None,
    options: RunOptions,
    tracker: Tracker | None = None,
    fingerprint: str = "",
) -> ResultTables:
    """Evaluate `config`, save the results, show their notes, log them, and return them.

    Args:
        config: The settings, which `prepare_run` has checked.
        output_directory: Where to save the results. None stands for a new directory under reports/.
        options: The caller's options.
        tracker: Logs the results to MLflow, unless it is None.
        fingerprint: A job's fingerprint, to record in the manifest.
    """
    results = options.convert_results(pipeline.evaluate(config))
    if not fingerprint and _should_save(output_directory, options, tracker):  # a job may lack a name that another has
        check_report_names(config.report, [results])

    directory, snapshot = None, None
    if tracker:
        with _limit_peak_memory() if options.owns_process else nullcontext():
            snapshot = outputs.save_and_snapshot(results, config.report, output_directory, tracker)
        directory = snapshot.directory
    elif _should_save(output_directory, options, tracker):
        directory = outputs.save_results(results, config.report, output_directory, fingerprint)

    console.show_file_summaries(results.file_summaries)
    console.show_notes(results.notes_with_examples)
    if directory:
        options.on_saved(results, config.report, directory)

    if tracker and snapshot:
        options.on_logged(tracker.log_snapshot(snapshot))
    return results


def _prepare_process(report_formats: Sequence[str], tracker: Tracker | None) -> None:
    """Start the worker processes, which load their libraries while this one does."""
    if tracker:
        tracker.start_worker()
    vega.prepare_figures(report_formats)
    import_scipy_lazily()


def _should_save(output_directory: str | Path | None, options: RunOptions, tracker: Tracker | None) -> bool:
    return bool(options.always_save or output_directory or tracker)


@contextmanager
def _limit_peak_memory() -> Iterator[None]:
    """Release the evaluation's memory before saving, unless it is retained, and stop the figure converter after it."""
    release_unused_memory()
    yield
    vega.stop_converter()
