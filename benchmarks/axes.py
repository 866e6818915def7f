"""Measures how CPU time scales with groups, tests, missing predictions, calls, systems and jobs.

Each `benchmark_` function writes its inputs under `directory` from `seed`, and yields rows of a Markdown table.
"""

import resource
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_fscore_support

import evalrunner
from benchmarks import campaigns, cases

TABLES_ONLY = ["tracking=none", "report.formats=[]"]


def measure_cpu(*arguments: object, max_kilobytes: int | None = None) -> tuple[float, float]:
    """Run evalrunner with `arguments`. Return the CPU seconds of all its processes, and its tables' megabytes.

    `max_kilobytes` limits the address space of each process.
    """
    prefix = ["sh", "-c", f'ulimit -v {max_kilobytes} && exec "$@"', "sh"] if max_kilobytes else []
    with tempfile.TemporaryDirectory() as directory:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run(
            [*prefix, sys.executable, "-m", "evalrunner", *map(str, arguments)],
            cwd=directory,
            check=True,
            capture_output=True,
        )
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        size = sum(
            file.stat().st_size for file in Path(directory, "reports").rglob("*") if file.suffix in (".csv", ".parquet")
        )
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, size / 1e6


def _measure_medians(*commands: list) -> list[float]:
    """Return the median CPU seconds of each of `commands`, which are run interleaved."""
    return np.median([[measure_cpu(*arguments)[0] for arguments in commands] for _ in range(3)], axis=0).tolist()


def list_input_overrides(data: Path, gold: str = "gold.json", task: str = "geolocation") -> list[str]:
    """Return the overrides that score the runs in the directory `data` against its file `gold`, as `task`."""
    return [f"task={task}", f"task.gold={data / gold}", f"systems.runs={data / 'runs'}"]


def _format_row(job: str, seconds: float, baseline: str, baseline_seconds: float) -> str:
    return f"| {job} | {seconds:.3g} s | {baseline} | {baseline_seconds:.3g} s | {seconds / baseline_seconds:.1f}× |"


def benchmark_groups(directory: Path, seed: int) -> Iterator[str]:
    """Compare many groups with few."""
    inputs = (campaigns.write_polarity(directory, 60_000, count, seed) for count in (6000, 60))
    many, few = _measure_medians(
        *([*list_input_overrides(data, "gold.csv", "replab_polarity"), *TABLES_ONLY] for data in inputs)
    )
    yield _format_row("60,000 tweets in 6,000 groups, 10 systems", many, "60 groups", few)


def benchmark_randomization(directory: Path, seed: int) -> Iterator[str]:
    """Compare a run with the randomization test to one without."""
    files = list_input_overrides(campaigns.write_geolocation(directory, 10_000, 11, seed))
    with_test, without_test = _measure_medians(
        [*files, *TABLES_ONLY, "tests=[default,randomization]"], [*files, *TABLES_ONLY]
    )
    yield _format_row(
        "`randomization` on all metrics, 10,000 users, 11 systems", with_test, "no such test", without_test
    )


def benchmark_skip_policy(directory: Path, seed: int) -> Iterator[str]:
    """Compare `task.missing=skip` with `worst`."""
    files = list_input_overrides(campaigns.write_geolocation(directory, 10_000, 40, seed, coverage=0.9))
    for name, overrides in (("everything on", []), ("tables only", TABLES_ONLY)):
        skip, worst = _measure_medians(
            *([*files, *overrides, f"task.missing={policy}"] for policy in ("skip", "worst"))
        )
        yield _format_row(f"`task.missing=skip`, 40 incomplete systems, {name}", skip, "`worst`", worst)


def benchmark_api_calls(directory: Path, seed: int) -> Iterator[str]:
    """Compare a small `evaluate` call with the equivalent scikit-learn calls."""
    data = campaigns.write_geolocation(directory, 1000, 1, seed)
    gold, run = (
        pd.read_json(data / name, orient="index", convert_axes=False) for name in ("gold.json", "runs/system000.json")
    )
    labels = np.random.default_rng(seed).zipf(1.3, (2, 1000)) % 3000

    def run_evalrunner() -> object:
        return evalrunner.evaluate(gold, {"model": run}, task="geolocation").table()

    def run_scikit_learn() -> None:
        for average in ["micro", "macro"] * 4:
            precision_recall_fscore_support(*labels, average=average, zero_division=0)

    # Interleaved, so that other load on the machine affects both alike.
    functions = run_evalrunner, run_scikit_learn
    timings = [[timeit.timeit(f, timer=time.process_time, number=10) / 10 for f in functions] for _ in range(7)]
    seconds, baseline_seconds = np.median(timings, axis=0)
    yield _format_row("`evaluate()` on 1,000 items in a loop", seconds, "scikit-learn", baseline_seconds)


def benchmark_system_count(directory: Path, seed: int) -> Iterator[str]:
    """Compare 300 systems with 30."""
    (many, size), (few, _) = (
        measure_cpu(*list_input_overrides(campaigns.write_geolocation(directory, 10_000, n, seed))) for n in (300, 30)
    )
    yield _format_row(f"300 systems, everything on ({size:.0f} MB of tables)", many, "30 systems", few)


def benchmark_logging(directory: Path, seed: int) -> Iterator[str]:
    """Compare the logging of a sweep with its evaluations."""
    sweep = [
        "-m",
        *list_input_overrides(campaigns.write_geolocation(directory, 2000, 11, seed)),
        "task.radius_km=range(6300,6360)",
    ]
    logged, unlogged = (
        measure_cpu(*sweep, "report.formats=[]", *overrides)[0] for overrides in ([], ["tracking=none"])
    )
    yield _format_row("Logging a sweep of 60 jobs, 11 systems", logged - unlogged, "its evaluations", unlogged)


def benchmark_country_slice(directory: Path, seed: int, user_count: int = 100_000) -> Iterator[str]:
    """Compare a slice by country with none, for `user_count` users in about 180 countries."""
    settings = dict(islice(cases.iterate_prediction_cases(directory, user_count, seed), 2))["a slice by country"]
    settings["stats.cluster_by"] = "none"  # clusters would slow both evaluations, and so lower the ratio
    job = f"A slice by country, {user_count:,} users, {cases.SYSTEM_COUNT} systems"
    yield from _compare_interfaces(job, settings, "no such slice", settings | {"task.slices": []})


def benchmark_unmatched_spans(directory: Path, seed: int, span_count: int = 10_000) -> Iterator[str]:
    """Compare `span_count` unmatched spans with a tenth of them, all with the same text and in one document."""
    many, few = (
        {"task": "toponyms", "task.gold": data / "gold.csv", "systems.runs": data / "runs"}
        for data in (campaigns.write_unmatched_spans(directory, n, seed) for n in (span_count, span_count // 10))
    )
    job = f"{span_count:,} unmatched spans in one document"
    yield from _compare_interfaces(job, many, f"{span_count // 10:,} spans", few)


def benchmark_wide_csv(directory: Path, seed: int, class_count: int = 3000) -> Iterator[str]:
    """Compare the default command on `class_count` probability columns under `ulimit -v` with one without a limit."""
    data = campaigns.write_probabilities(directory, 1080, class_count, seed)
    files = list_input_overrides(data, "gold.csv", "classification")
    limited, unlimited = (measure_cpu(*files, max_kilobytes=limit)[0] for limit in (8_000_000, None))
    megabytes = (data / "runs/run.csv").stat().st_size / 1e6
    job = f"A {megabytes:.0f} MB CSV with {class_count:,} probability columns, under `ulimit -v 8000000`"
    yield _format_row(job, limited, "no limit", unlimited)


def _compare_interfaces(job: str, settings: dict, baseline: str, baseline_settings: dict) -> Iterator[str]:
    """Yield rows that compare `settings` with `baseline_settings`, through the command line and the API."""
    commands = [[*(f"{k}={v}" for k, v in each.items()), *TABLES_ONLY] for each in (settings, baseline_settings)]
    seconds, baseline_seconds = _measure_medians(*commands)
    yield _format_row(f"{job}, command", seconds, baseline, baseline_seconds)

    def measure_call(call_settings: dict) -> float:
        with tempfile.TemporaryDirectory() as output_directory:
            start = time.process_time()
            evalrunner.evaluate(settings=call_settings | {"report.formats": []}, out=f"{output_directory}/out")
            return time.process_time() - start

    seconds, baseline_seconds = np.median([list(map(measure_call, (settings, baseline_settings))) for _ in range(3)], 0)
    yield _format_row(f"{job}, API", seconds, baseline, baseline_seconds)


BENCHMARKS = (
    benchmark_groups,
    benchmark_skip_policy,
    benchmark_api_calls,
    benchmark_system_count,
    benchmark_logging,
)
SCALING_BENCHMARKS = (benchmark_randomization, benchmark_country_slice, benchmark_unmatched_spans, benchmark_wide_csv)


def run_benchmarks(directory: Path, seed: int) -> Iterator[str]:
    """Yield the lines of the table of all benchmarks."""
    yield "| Job | CPU time | Against | CPU time | Ratio |\n|---|---|---|---|---|"
    for benchmark in BENCHMARKS:
        yield from benchmark(directory, seed)
