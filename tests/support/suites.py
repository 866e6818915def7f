"""A small suite with accuracies that are known by construction. All paths are relative to the working directory."""

from pathlib import Path

import pandas as pd
import yaml

ITEM_COUNT = 20
CORRECT_COUNTS = {"news": {"a": 18, "b": 10, "c": 6}, "blogs": {"a": 12, "b": 16}}  # by data set and system
SUITE_ARGUMENTS = ["--config-name", "suite.yaml", "out=out"]


def write_run(path, correct_count):
    """Write labels of which the first `correct_count` are the gold's. The ids start with the data set's name."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    rows = [
        f"{Path(path).parts[0]}{index},{'xy'[(index + (index >= correct_count)) % 2]}\n" for index in range(ITEM_COUNT)
    ]
    Path(path).write_text("id,label\n" + "".join(rows))


def write_suite(**settings):
    """Write the data of `CORRECT_COUNTS`, and suite.yaml with `settings` in place of its top-level keys."""
    for dataset, counts in CORRECT_COUNTS.items():
        write_run(f"{dataset}/gold.csv", ITEM_COUNT)
        for system, count in counts.items():
            write_run(f"{dataset}/runs/{system}.csv", count)
    defaults = {
        "task": "classification",
        "metrics": ["acc"],
        "tests": ["paired"],
        "tracking": "none",
        "report": {"formats": []},
        "datasets": {
            "news": {"task.gold": "news/gold.csv", "systems.runs": "news/runs"},
            "blogs": {"task": {"gold": "blogs/gold.csv"}, "systems": {"runs": "blogs/runs"}},
        },
    }
    Path("suite.yaml").write_text(yaml.safe_dump(defaults | settings, sort_keys=False))


def read_accuracies(directory="out"):
    """Return the accuracies in suite.csv of `directory`, by data set and system."""
    scores = pd.read_csv(Path(directory, "suite.csv")).query("metric == 'acc'").dropna(subset="value")
    return {(row.dataset, row.system): round(row.value, 9) for row in scores.itertuples()}


EXPECTED_ACCURACIES = {
    ("news", "a"): 0.9,
    ("news", "b"): 0.5,
    ("news", "c"): 0.3,
    ("blogs", "a"): 0.6,
    ("blogs", "b"): 0.8,
    ("mean", "a"): 0.75,
    ("mean", "b"): 0.65,
}
