"""Writes a result directory atomically: the tables, the reports and the requested per-item files."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from evalrunner.evaluation import unused_settings
from evalrunner.report.renderers import renderer
from evalrunner.report.renderers.figure_batch import FigureBatch
from evalrunner.report.scoreboard import Scoreboard
from evalrunner.report.setting_names import check_report_names
from evalrunner.results.schema import FORMAT_BY_PER_ITEM_FILE, ITEMS_PAGE, PER_ITEM_FILES
from evalrunner.results.tables import ResultTables
from evalrunner.schema.config import CODABENCH_FORMAT, ReportConfig
from evalrunner.schema.fields import Yaml
from evalrunner.storage import table_files
from evalrunner.storage.directory import create_result_directory, publish_directory, read_manifest
from evalrunner.storage.manifest import CONFIG_FILE
from evalrunner.task_api.documents import build_report
from evalrunner.tracking import Snapshot, Tracker
from evalrunner.utils.errors import UserError
from evalrunner.utils.paths import lock_path

# The report settings that name systems or metrics, each with the value that names none.
NAMING_SETTINGS: dict[str, Yaml] = {"order": [], "systems": {}, "sort_by": None, "columns": None}


def resolve_output_directory(out: str | Path | None, name: str) -> Path:
    """Return `out` as a path or, if it is unset, create a directory under reports/ whose name ends in `name`."""
    return Path(out).expanduser() if out else create_result_directory(name)


def save_results(results: ResultTables, settings: ReportConfig, out: str | Path | None, fingerprint: str = "") -> Path:
    """Write the tables and the reports of `results`, and return their directory.

    Args:
        results: The results to save.
        settings: The report settings, which include the formats to write.
        out: The directory. None stands for a new one under reports/.
        fingerprint: A job's fingerprint, which the manifest records so that a rerun can reuse the job.
    """
    scoreboard = Scoreboard(results, settings)
    check_formats(results, settings)
    directory = resolve_output_directory(out, results.about.task)
    renderer.prepare_rendering(settings)

    manifest = table_files.build_manifest(results) | ({"fingerprint": fingerprint} if fingerprint else {})
    # An output of an earlier run, such as a model's predictions, is kept if it is an input of this run.
    input_paths = {Path(name).resolve() for name in results.about.inputs}
    with publish_directory(
        directory, manifest, should_keep=lambda name: (directory / name).resolve() in input_paths
    ) as draft:
        _write_exports(results, settings, draft)
        _write_reports(scoreboard, draft, partial(table_files.write_tables, results, draft))
        if "items" in settings.formats:
            renderer.write_items_page(scoreboard, draft, draft / ITEMS_PAGE)
    return directory


def save_and_snapshot(
    results: ResultTables, settings: ReportConfig, out: str | Path | None, tracker: Tracker
) -> Snapshot:
    """Call `save_results`, and return a snapshot to log. One lock spans both, as another run may share `out`."""
    Scoreboard(results, settings)  # validates `settings` before a directory is created
    directory = resolve_output_directory(out, results.about.task)
    with lock_path(directory):
        save_results(results, settings, directory)
        return tracker.take_snapshot(directory)


def replace_reports(
    results: ResultTables, settings: ReportConfig, directory: Path, keep_fingerprint: bool = False
) -> None:
    """Replace the reports in `directory` that have one of `settings.formats`, and keep all other files.

    `keep_fingerprint` keeps a job reusable, which is valid only if its fingerprint excludes the report settings.
    """
    check_formats(results, settings)
    renderer.prepare_rendering(settings)
    replaced_names = tuple(
        name for report_format, name in renderer.REPORT_FILES.items() if report_format in settings.formats
    )
    if (directory / ITEMS_PAGE).is_file():  # it is kept, so the new report links to it
        settings = replace(settings, formats=[*settings.formats, "items"])
    manifest = table_files.build_manifest(results)
    if keep_fingerprint and (fingerprint := read_manifest(directory).get("fingerprint")):
        manifest["fingerprint"] = fingerprint
    with publish_directory(directory, manifest, should_keep=lambda name: not name.startswith(replaced_names)) as draft:
        _write_reports(Scoreboard(results, settings), draft)


def complete_job_results(results: ResultTables, settings: ReportConfig, directory: Path) -> None:
    """Replace the config and all reports in `directory`, where a job has saved `results` and their per-item files."""
    manifest = read_manifest(directory)
    replaced_names = (*renderer.REPORT_FILES.values(), ITEMS_PAGE, CONFIG_FILE)
    scoreboard = Scoreboard(results, settings)
    with publish_directory(directory, manifest, should_keep=lambda name: not name.startswith(replaced_names)) as draft:
        table_files.write_config(results.config, draft / CONFIG_FILE)
        _write_reports(scoreboard, draft)
        if "items" in settings.formats:
            renderer.write_items_page(scoreboard, directory, draft / ITEMS_PAGE)


def check_report_overrides(keys: Collection[str], settings: ReportConfig, evaluations: Iterable[ResultTables]) -> None:
    """Raise `UserError` if one of the overridden `keys` of `settings` affects none of the stored `evaluations`."""
    other_settings = {name: value for name, value in NAMING_SETTINGS.items() if f"report.{name}" not in keys}
    if len(other_settings) == len(NAMING_SETTINGS):  # the evaluations are then loaded only if necessary
        unused_settings.check_for_rendering(keys, settings, evaluations)
        return
    evaluations = list(evaluations)
    unused_settings.check_for_rendering(keys, settings, evaluations)
    check_report_names(replace(settings, **other_settings), evaluations)


def check_formats(results: ResultTables, settings: ReportConfig) -> None:
    """Raise `UserError` if `settings.formats` has a format that cannot be written from `results`."""
    if CODABENCH_FORMAT in settings.formats:
        raise UserError(
            f"report.formats: {CODABENCH_FORMAT} is written only when the command line evaluates a submission, "
            "because only then can it withhold the gold from all output."
        )
    available_formats = set(map(FORMAT_BY_PER_ITEM_FILE.get, results.exports))
    for report_format, name in PER_ITEM_FILES.items():
        if report_format in settings.formats and report_format not in available_formats:
            alternative = ", or with systems.reference" if report_format == "items" else ""
            raise UserError(
                f"report.formats: cannot write {name}, which has a row per item, because these results have no "
                f"per-item data. Request '{report_format}' in a new evaluation of a geolocation task{alternative}."
            )


def _write_exports(results: ResultTables, settings: ReportConfig, directory: Path) -> None:
    """Write `results.exports`, except for the per-item files that `settings.formats` does not request."""
    skipped_names = {name for name, its_format in FORMAT_BY_PER_ITEM_FILE.items() if its_format not in settings.formats}
    for name, write_export in results.exports.items():
        if name not in skipped_names:
            (directory / name).parent.mkdir(exist_ok=True)
            write_export(directory / name)


def _write_reports(scoreboard: Scoreboard, directory: Path, write_tables: Callable[[], None] = lambda: None) -> None:
    """Write the reports, and call `write_tables` while the figures are converted in another process."""
    if formats := [name for name in renderer.REPORT_FILES if name in scoreboard.settings.formats]:
        figures = FigureBatch(formats)
        renderer.write_reports(build_report(scoreboard, figures.add_figures), formats, directory, write_tables, figures)
    else:
        write_tables()
