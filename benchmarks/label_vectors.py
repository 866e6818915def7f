"""Times task=multilabel and task=soft_labels beside the alternatives, and measures their memory in every input form.

`python -m benchmarks.label_vectors [speed] [memory] [--items N] [--directory DIR]` prints Markdown tables.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from benchmarks.speed import (
    BENCHMARK_DIRECTORY,
    EVALRUNNER,
    TABLES_ONLY,
    format_row,
    install_pyevall,
    measure_peak_megabytes,
    measure_seconds,
)

SEED, LABEL_COUNT, LEVEL_COUNT, RUN_COUNT = 2027, 50, 11, 2
PYEVALL_ITEM_COUNT = 10_000  # it is too slow for the larger sizes


def simulate_label_sets(item_count: int, label_count: int) -> Iterator[np.ndarray]:
    """Yield the gold's indicators, with about three of `label_count` labels per item, and then each run's."""
    random, rates = np.random.default_rng(SEED), np.float32(0.6 / np.arange(1, label_count + 1) ** 0.9)
    gold = random.random((item_count, label_count), np.float32) < rates
    yield gold.view(np.int8)
    for run in range(RUN_COUNT):
        is_redrawn, guesses = (random.random(gold.shape, np.float32) < p for p in (0.2 + 0.1 * run, rates))
        yield np.where(is_redrawn, guesses, gold).view(np.int8)


def simulate_distributions(item_count: int, label_count: int) -> Iterator[np.ndarray]:
    """Yield the relative frequencies of four annotators' labels, and then each run's probabilities to four decimals."""
    random = np.random.default_rng(SEED)
    gold = random.multinomial(4, np.full(label_count, 1 / label_count), item_count) / 4
    yield gold
    for run in range(RUN_COUNT):
        weights = gold + random.random(gold.shape) * (2 + run) / label_count
        yield (weights / weights.sum(axis=1, keepdims=True)).round(4)


def list_labels(label_count: int) -> list[str]:
    """Return the names of `label_count` labels."""
    return [f"topic{chr(97 + index // 26)}{chr(97 + index % 26)}" for index in range(label_count)]


def build_ids(matrix: np.ndarray) -> pa.Array:
    """Return an id for each row of `matrix`."""
    return pa.array(10**8 + np.arange(len(matrix))).cast(pa.string())


def build_lists(matrix: np.ndarray, uses_names: bool) -> pa.Array:
    """Return each row of `matrix` as a list of numbers or, with `uses_names`, of labels: one per 1 or per annotator."""
    if not uses_names:
        return pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1]).cast(pa.list_(pa.float64()))
    counts = matrix if matrix.dtype == np.int8 else (4 * matrix).astype(np.int8)
    rows, columns = np.nonzero(counts)
    names = pa.array(list_labels(matrix.shape[1])).take(np.repeat(columns, counts[rows, columns]))
    return pa.ListArray.from_arrays(np.append(0, counts.sum(axis=1).cumsum()).astype(np.int32), names)


def format_lists(matrix: np.ndarray, uses_names: bool, quote: str = "") -> pa.Array:
    """Return the entries of each of `build_lists`, enclosed in `quote` and joined by commas."""
    lists = build_lists(matrix, uses_names)
    entries = pc.binary_join_element_wise(quote, lists.values.cast(pa.string()), quote, "")
    return pc.binary_join(pa.ListArray.from_arrays(lists.offsets, entries), ",")


def build_wide_table(matrix: np.ndarray) -> pa.Table:
    """Return `matrix` with ids and a column per label, in the types that pandas has by default."""
    columns = matrix.T.astype(np.int64 if matrix.dtype == np.int8 else float, order="C")
    return pa.table([build_ids(matrix), *columns], ["id", *list_labels(matrix.shape[1])])


def write_lines(path: Path, *parts: str | pa.Array, start: str = "", separator: str = "\n", end: str = "\n") -> None:
    """Write the concatenation of `parts` for each item to `path`, between `start` and `end`."""
    path.write_text(start + separator.join(pc.binary_join_element_wise(*parts, "").to_pylist()) + end)


def write_cells(path: Path, matrix: np.ndarray, uses_names: bool) -> None:
    """Write `matrix` with an id and a cell per item."""
    write_lines(path, build_ids(matrix), "\t", format_lists(matrix, uses_names), start="id\tlabels\n")


def write_json(path: Path, matrix: np.ndarray, uses_names: bool, layout: str) -> None:
    """Write `matrix` as JSON, whose `layout` is "lines", "array" or "object"."""
    ids, entries = build_ids(matrix), format_lists(matrix, uses_names, '"' * uses_names)
    if layout == "object":
        write_lines(path, '"', ids, '": [', entries, "]", start="{", separator=",\n", end="}")
        return
    brackets = {"start": "[", "separator": ",\n", "end": "]"} if layout == "array" else {}
    write_lines(path, '{"id": "', ids, '", "labels": [', entries, "]}", **brackets)


def write_parquet_lists(path: Path, matrix: np.ndarray, uses_names: bool) -> None:
    """Write `matrix` as Parquet with a column of lists."""
    pyarrow.parquet.write_table(pa.table({"id": build_ids(matrix), "labels": build_lists(matrix, uses_names)}), path)


def write_array(path: Path, matrix: np.ndarray) -> None:
    """Write `matrix` as .npy, with probabilities in single precision as a model gives them."""
    with path.open("wb") as file:
        np.save(file, matrix if matrix.dtype == np.int8 else matrix.astype(np.float32))


def list_forms(uses_names: bool) -> dict[str, Callable[[Path, np.ndarray], None]]:
    """Return a writer by the name of each input form, whose lists have labels if `uses_names` and else numbers."""
    return {
        "cells": lambda path, matrix: write_cells(path, matrix, uses_names),
        "JSON Lines": lambda path, matrix: write_json(path, matrix, uses_names, "lines"),
        "JSON array": lambda path, matrix: write_json(path, matrix, uses_names, "array"),
        "JSON object": lambda path, matrix: write_json(path, matrix, uses_names, "object"),
        "Parquet lists": lambda path, matrix: write_parquet_lists(path, matrix, uses_names),
        "CSV columns": lambda path, matrix: pyarrow.csv.write_csv(build_wide_table(matrix), path),
        "Parquet columns": lambda path, matrix: pyarrow.parquet.write_table(build_wide_table(matrix), path),
        "npy": write_array,
    }


TASKS = {
    "multilabel": (simulate_label_sets, list_forms(True) | {"cells of indicators": list_forms(False)["cells"]}),
    "soft_labels": (simulate_distributions, list_forms(False)),
}


def write_campaign(directory: Path, task: str, form: str, item_count: int, label_count: int) -> tuple[Path, Path]:
    """Write the gold and the runs of `task` in `form` under `directory`, unless they exist, and return their paths."""
    directory = directory / f"{task}-{form.replace(' ', '-')}-{item_count}-{label_count}"
    if not (directory / "complete").exists():
        (directory / "runs").mkdir(parents=True, exist_ok=True)
        simulate, forms = TASKS[task]
        names = ["gold.dat", *(f"runs/run{run}.dat" for run in range(RUN_COUNT))]
        for name, matrix in zip(names, simulate(item_count, label_count), strict=True):
            forms[form](directory / name, matrix)
        (directory / "complete").touch()
    return directory / "gold.dat", directory / "runs"


def build_command(task: str, gold: Path, runs: Path) -> list[str]:
    """Return the command that evaluates `runs` against `gold`. Soft labels are taken as levels."""
    ordering = ["task.views.label.kind=ordinal"] * (task == "soft_labels")
    return [*EVALRUNNER, f"task={task}", f"task.gold={gold}", f"systems.runs={runs}", *ordering]


def compare_speed(directory: Path, item_count: int) -> Iterator[str]:
    """Yield the table that compares evalrunner with scikit-learn and SciPy, and with PyEvALL."""
    yield "| Job | Alternative | It takes | evalrunner takes | Ratio |\n|---|---|---|---|---|"
    pyevall = install_pyevall(directory)
    for task, label_count in (("multilabel", LABEL_COUNT), ("soft_labels", LEVEL_COUNT)):
        for count in sorted({min(size, item_count) for size in (PYEVALL_ITEM_COUNT, 100_000, item_count)}):
            gold, runs = write_campaign(directory, task, "cells", count, label_count)
            job, repeats = f"{task}, {count:,} items, {label_count} labels, {RUN_COUNT} runs", 3 if count < 10**6 else 1
            measured = measure_seconds(*build_command(task, gold, runs), *TABLES_ONLY, repeats=repeats)
            script = BENCHMARK_DIRECTORY / "label_vector_script.py"
            baseline = measure_seconds(sys.executable, script, task, gold, runs, repeats=repeats)
            yield format_row(job, "scikit-learn and SciPy", baseline, measured)
            if count <= PYEVALL_ITEM_COUNT:
                commands = (
                    [pyevall, BENCHMARK_DIRECTORY / "pyevall_run.py", gold, run, task] for run in sorted(runs.iterdir())
                )
                outputs = (subprocess.check_output(c, cwd=directory, stderr=subprocess.DEVNULL) for c in commands)
                yield format_row(job, "PyEvALL", sum(json.loads(o.splitlines()[-1])[0] for o in outputs), measured)


def measure_memory(directory: Path, item_count: int) -> Iterator[str]:
    """Yield the table of each task's peak memory in each input form."""
    yield f"| Task | Form | Gold and {RUN_COUNT} runs | Peak memory |\n|---|---|---|---|"
    for task, (_, forms) in TASKS.items():
        for form in forms:
            gold, runs = write_campaign(directory, task, form, item_count, LABEL_COUNT)
            megabytes = sum(path.stat().st_size for path in (gold, *runs.iterdir())) / 1e6
            peak = measure_peak_megabytes(*build_command(task, gold, runs), *TABLES_ONLY)
            yield f"| {task} | {form} | {megabytes:.0f} MB | {peak:.0f} MB |"


def main() -> None:
    """Run the benchmarks that the command line names."""
    benchmarks = {"speed": compare_speed, "memory": measure_memory}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(benchmarks))
    parser.add_argument("--items", type=int, default=10**6)
    parser.add_argument("--directory", type=Path, help="keeps the inputs, about 9 GB, and PyEvALL for the next time")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for part in arguments.parts:
            for line in benchmarks[part]((arguments.directory or Path(scratch)).absolute(), arguments.items):
                print(line, flush=True)
            print()


if __name__ == "__main__":
    main()
