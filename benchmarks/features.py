"""Times each feature at a typical size and at ten times that, through the command line and the Python API."""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path

import evalrunner
from benchmarks import campaigns, cases
from evalrunner.utils.paths import get_cache_directory

TYPICAL_SIZE, LARGE_SIZE = 10_000, 100_000
TABLES_ONLY = {"tracking": "none", "report.formats": []}
Job = Callable[[], object] | None


def run_benchmarks(directory: Path, seed: int) -> Iterator[str]:
    """Yield the lines of a Markdown table. The inputs are written under `directory` from `seed`."""
    yield "| Feature | Items | Command, seconds | API, seconds |\n|---|---|---|---|"
    for size in (TYPICAL_SIZE, LARGE_SIZE):
        for name, *interfaces in _iterate_jobs(directory, size, seed):
            yield f"| {name} | {size:,} | {' | '.join(map(_time_job, interfaces))} |"


def _iterate_jobs(directory: Path, size: int, seed: int) -> Iterator[tuple[str, Job, Job]]:
    """Yield each feature's name, its command-line job and its API job. A job is None if there is none."""
    for iterate_cases in (
        cases.iterate_geolocation_cases,
        cases.iterate_prediction_cases,
        cases.iterate_label_cases,
        cases.iterate_vector_cases,
        cases.iterate_reply_cases,
        cases.iterate_replab_cases,
    ):
        for name, settings in iterate_cases(directory, size, seed):
            tables_only = TABLES_ONLY | settings
            yield (
                name,
                partial(_run_command, tables_only),
                partial(evalrunner.evaluate, settings=tables_only, out="out"),
            )
    data = campaigns.write_geolocation(directory, size, cases.SYSTEM_COUNT, seed)
    files, paths = {"task.gold": data / "gold.json", "systems.runs": data / "runs"}, list((data / "runs").iterdir())
    gold, runs = cases.read_points(data / "gold.json"), {path.stem: cases.read_points(path) for path in paths}
    yield "DataFrames", None, partial(evalrunner.evaluate, gold, runs, settings=TABLES_ONLY, out="out")
    dicts = {path.stem: json.loads(path.read_bytes()) for path in paths}
    yield "dicts", None, partial(evalrunner.evaluate, gold, dicts, settings=TABLES_ONLY, out="out")
    saved, formats = evalrunner.evaluate(gold, runs).save(data / "saved", formats=[]), ["html", "latex", "text"]
    render_command = partial(_run_command, {"out": "again", "report.formats": formats}, "render", saved)
    yield "`render`", render_command, lambda: evalrunner.load(saved).save("again", formats=formats)
    yield "`log`", partial(_run_command, {}, "log", saved), None
    yield "`check`", partial(_run_command, files, "check"), None
    yield (
        "a sweep of 3 jobs",
        partial(_run_command, TABLES_ONLY | files | {"task.missing": "worst,skip,common"}, "-m"),
        None,
    )


def _time_job(job: Job) -> str:
    if job is None:
        return ""
    shutil.rmtree(get_cache_directory() / "models", ignore_errors=True)  # models must be trained in every timing
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        start = time.perf_counter()
        job()
        return f"{time.perf_counter() - start:.2f}"


def _run_command(settings: dict, *arguments: object) -> None:
    overrides = (f"{key}={json.dumps(v) if isinstance(v, list | dict) else v}" for key, v in settings.items())
    subprocess.run(
        [sys.executable, "-m", "evalrunner", *map(str, arguments), *overrides], check=True, capture_output=True
    )
