"""Times evalrunner beside the alternatives, as whole processes on simulated inputs. `make bench` runs it.

`python -m benchmarks.speed [PART...] [--seed N] [--directory DIR]` prints Markdown tables. The parts are the keys of
`BENCHMARKS`.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median

import psutil

from benchmarks import axes, campaigns, features, geocoder

BENCHMARK_DIRECTORY = Path(__file__).parent
EVALRUNNER = [sys.executable, "-m", "evalrunner"]
TABLES_ONLY = ["tracking=none", "report.formats=[]"]
COMPARISON_HEADER = "| Job | Alternative | It takes | evalrunner takes | Ratio |\n|---|---|---|---|---|"
SIZES = ((10_000, 11), (1_000_000, 11), (100_000, 11), (10_000, 110))


@contextmanager
def start_command(command: Sequence[object], status: int = 0) -> Iterator[psutil.Popen]:
    """Run `command` with a new directory and MLflow store, and check that it exits with `status` after the block."""
    with tempfile.TemporaryDirectory() as directory, tempfile.TemporaryFile() as output:
        with psutil.Popen(list(map(str, command)), cwd=directory, stdout=output, stderr=output) as process:
            yield process
        output.seek(0)
        assert process.returncode == status, output.read().decode()


def measure_seconds(*command: object, repeats: int = 3, status: int = 0) -> float:
    """Return the median wall time of `repeats` runs of `command`."""
    durations = []
    for _ in range(repeats):
        start = time.perf_counter()
        with start_command(command, status) as process:
            process.communicate()
            durations.append(time.perf_counter() - start)
    return median(durations)


def measure_peak_megabytes(*command: object) -> float:
    """Return the peak resident size of all processes of `command`. Sampling it takes CPU time, so it is not timed."""
    peak = 0
    with start_command(command) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(member.memory_info().rss for member in (process, *process.children())))
            time.sleep(0.05)
    return peak / 1e6


def measure_side_by_side(
    baseline: Sequence[object], commands: Mapping[str, Sequence[object]], round_count: int, baseline_interval: int
) -> tuple[float, dict[str, float]]:
    """Return the median seconds of `baseline` and of each of `commands`, over `round_count` rounds.

    They alternate, as a machine's speed drifts. `baseline` runs in the middle of every `baseline_interval` rounds.
    """
    baseline_durations, durations = [], defaultdict(list)
    for round_index in range(round_count):
        if round_index % baseline_interval == baseline_interval // 2:
            baseline_durations.append(measure_seconds(*baseline, repeats=1))
        for name, command in commands.items():
            durations[name].append(measure_seconds(*command, repeats=1))
    return median(baseline_durations), {name: median(values) for name, values in durations.items()}


def format_row(job: str, alternative: str, baseline: float, measured: float, unit: str = "s") -> str:
    """Return a Markdown row that compares `measured` with the `baseline` of `alternative`."""
    digits = 2 if unit == "s" else 0
    costs = " | ".join(f"{value:.{digits}f} {unit}" for value in (baseline, measured))
    return f"| {job} | {alternative} | {costs} | {baseline / measured:.1f}× |"


def prepare_commands(directory: Path, user_count: int, system_count: int, seed: int) -> tuple[list, list]:
    """Write a simulated campaign under `directory`, and return the commands of script.py and of evalrunner for it."""
    data = campaigns.write_geolocation(directory, user_count, system_count, seed)
    script = [sys.executable, BENCHMARK_DIRECTORY / "script.py", data / "gold.json", data / "runs"]
    return script, [*EVALRUNNER, *axes.list_input_overrides(data)]


def compare_with_script(directory: Path, seed: int, sizes: Sequence[tuple[int, int]]) -> Iterator[str]:
    """Yield rows that compare evalrunner with script.py at `sizes`, which are counts of users and of systems."""
    for users, systems in sizes:
        script, command = prepare_commands(directory, users, systems, seed)
        job = f"{users:,} users, {systems} systems"
        commands = {f"{job}, tables only": [*command, *TABLES_ONLY], f"{job}, everything on": command}
        if (users, systems) == SIZES[0]:
            commands[f"{job}, everything on, empty cache"] = ["env", "EVALRUNNER_CACHE=cache", *command]
            commands["The demo, which is of that size"] = EVALRUNNER
        round_count, baseline_interval = (7, 1) if users * systems < 10**6 else (4, 4)
        baseline, durations = measure_side_by_side(script, commands, round_count, baseline_interval)
        for name, seconds in durations.items():
            yield format_row(name, "script", baseline, seconds)


def compare_peak_memory(directory: Path, seed: int) -> str:
    """Return the row that compares the peak memory of evalrunner and of script.py on a million users."""
    commands = prepare_commands(directory, *SIZES[1], seed)
    baseline, measured = (measure_peak_megabytes(*command) for command in commands)
    return format_row("1,000,000 users, 11 systems, peak memory", "script", baseline, measured, "MB")


def install_pyevall(directory: Path) -> Path:
    """Install PyEvALL in an environment under `directory`, unless it exists, and return its interpreter."""
    python = directory / "pyevall/bin/python"
    if not python.exists():
        # It pins versions of NumPy and pandas that have no wheels after Python 3.12.
        base_python = shutil.which("python3.12") or shutil.which("python3.11") or sys.executable
        subprocess.run([base_python, "-m", "venv", directory / "pyevall"], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "pyevall==0.2.11"], check=True)
    return python


def compare_with_pyevall(directory: Path, seed: int) -> Iterator[str]:
    """Yield rows that compare evalrunner with PyEvALL."""
    python = install_pyevall(directory)
    data = campaigns.write_replab(directory, 35, seed)
    single_run = data / "runs/run00.dat"
    process = subprocess.run(
        [python, BENCHMARK_DIRECTORY / "pyevall_run.py", data / "gold.dat", single_run],
        capture_output=True,
        cwd=directory,
        check=True,
    )
    baseline = json.loads(process.stdout.splitlines()[-1])[0]
    command = [*EVALRUNNER, "task=replab_topics", f"task.gold={data / 'gold.dat'}"]
    single, many = (
        measure_seconds(*command, f"systems.runs={runs}", *TABLES_ONLY) for runs in (single_run, data / "runs")
    )
    yield format_row("RepLab, one more run of 68,000 tweets", "PyEvALL", baseline, (many - single) / 34)
    yield format_row(
        "RepLab, 35 runs, everything on",
        "PyEvALL, one run",
        baseline,
        measure_seconds(*command, f"systems.runs={data / 'runs'}"),
    )


def compare_with_alternatives(directory: Path, seed: int) -> Iterator[str]:
    """Yield the table of the other comparisons, and that of start-up times."""
    yield COMPARISON_HEADER
    yield from compare_with_script(directory, seed, SIZES[2:])
    yield compare_peak_memory(directory, seed)
    measured, baseline = geocoder.measure_geocoders()
    yield format_row("Geocoding 1,000,000 points", "reverse_geocoder", baseline, measured)
    yield from compare_with_pyevall(directory, seed)
    yield "\n| Command | Seconds |\n|---|---|"
    for argument, status in (("--help", 0), ("task=wnutt", 1), ("metrics=f1_marco", 1)):
        yield f"| `evalrunner {argument}` | {measure_seconds(*EVALRUNNER, argument, status=status):.2f} |"


def compare_candidate_lists(directory: Path, seed: int) -> Iterator[str]:
    """Yield the row that compares the peak memory of short lists of candidates with and without one long list."""
    short, long = (
        measure_peak_megabytes(
            *EVALRUNNER, "task=classification", f"task.gold={data}/gold.csv", f"systems.runs={data}/runs", *TABLES_ONLY
        )
        for data in (campaigns.write_candidate_lists(directory, length, seed) for length in (3, 2000))
    )
    job = "One item with 2,000 candidates among 10,000 short lists, peak memory"
    yield f"| {job} | {long:.0f} MB | short lists only | {short:.0f} MB | {long / short:.1f}× |"


def compare_headlines(directory: Path, seed: int) -> Iterator[str]:
    """Yield the table of the comparisons with script.py that the README quotes."""
    yield COMPARISON_HEADER
    yield from compare_with_script(directory, seed, SIZES[:2])


def measure_scaling(directory: Path, seed: int) -> Iterator[str]:
    """Yield the table of the inputs whose cost could grow out of proportion to their size."""
    yield "| Job | Cost | Against | Cost | Ratio |\n|---|---|---|---|---|"
    for benchmark in (*axes.SCALING_BENCHMARKS, compare_candidate_lists):
        yield from benchmark(directory, seed)


BENCHMARKS = {
    "headlines": compare_headlines,
    "scaling": measure_scaling,
    "alternatives": compare_with_alternatives,
    "axes": axes.run_benchmarks,
    "features": features.run_benchmarks,
}


def main() -> None:
    """Run the benchmarks that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(BENCHMARKS))
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--directory", type=Path, help="keeps the inputs, about 2 GB, for the next time")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        directory = (arguments.directory or Path(scratch)).absolute()
        os.environ["EVALRUNNER_CACHE"] = f"{scratch}/cache"
        measure_seconds(*EVALRUNNER, repeats=1)  # so that bytecode is compiled and the libraries are in the disk cache
        for part in arguments.parts:
            for line in BENCHMARKS[part](directory, arguments.seed):
                print(line, flush=True)
            print()


if __name__ == "__main__":
    main()
