"""Synthetic classification, ordinal and clustering tasks, each with five teams of up to three runs.

All draws come from one generator, so changing their order or number changes the data.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from evalrunner.utils.arrays import Floats, Ints

ITEM_COUNT, TOPIC_COUNT = 1500, 25
CLASS_PROPORTIONS = {"sport": 0.4, "politics": 0.3, "business": 0.17, "science": 0.1, "weather": 0.03}
RATING_PROPORTIONS = {1: 0.08, 2: 0.1, 3: 0.2, 4: 0.32, 5: 0.3}
# For each run, the probability that it copies the gold label, before scaling by the text's length.
COPY_RATES_BY_TEAM = {
    "ash": (0.78, 0.76, 0.7),
    "fir": (0.77, 0.6),
    "oak": (0.69, 0.68, 0.66),
    "pine": (0.55,),
    "yew": (0.4, 0.35),
}


def write(directory: Path) -> None:
    """Write TASK/gold.csv, TASK/runs/TEAM/RUN.csv and the slice words.csv into `directory`."""
    rng = np.random.default_rng(2015)
    items = pd.DataFrame({"id": [f"item{index:04}" for index in range(ITEM_COUNT)]})
    word_counts = rng.lognormal(3, 0.7, ITEM_COUNT).astype(int) + 1
    _write_csv(items.assign(words=word_counts), directory / "words.csv")
    length_factors = 0.7 + 0.1 * np.log(word_counts)  # longer texts are easier
    topic_proportions = rng.dirichlet(np.ones(TOPIC_COUNT)).tolist()
    tasks = {
        "classification": (list(CLASS_PROPORTIONS), list(CLASS_PROPORTIONS.values())),
        "ordinal": (list(map(str, RATING_PROPORTIONS)), list(RATING_PROPORTIONS.values())),
        "clustering": ([f"topic{index}" for index in range(TOPIC_COUNT)], topic_proportions),
    }
    for task, (labels, proportions) in tasks.items():
        gold = rng.choice(len(labels), ITEM_COUNT, p=proportions)
        _write_csv(items.assign(label=np.take(labels, gold)), directory / task / "gold.csv")
        for team, copy_rates in COPY_RATES_BY_TEAM.items():
            adjacent_rate = rng.random()
            for run_number, copy_rate in enumerate(copy_rates, 1):
                predictions = _simulate_predictions(gold, proportions, copy_rate * length_factors, adjacent_rate, rng)
                path = directory / task / "runs" / team / f"{team}-{run_number}.csv"
                _write_csv(items.assign(label=np.take(labels, predictions)), path)


def _simulate_predictions(
    gold: Ints, proportions: Sequence[float], copy_rates: Floats, adjacent_rate: float, rng: np.random.Generator
) -> Ints:
    """Return the label codes of one run.

    Args:
        gold: The gold's codes.
        proportions: The distribution of the labels.
        copy_rates: For each item, the probability that its gold code is copied.
        adjacent_rate: The probability that any other item gets an adjacent code, and not a draw from `proportions`.
        rng: The generator.
    """
    adjacent_codes = np.clip(gold + rng.choice([-1, 1], len(gold)), 0, len(proportions) - 1)
    random_codes = rng.choice(len(proportions), len(gold), p=proportions)
    guesses = np.where(rng.random(len(gold)) < adjacent_rate, adjacent_codes, random_codes)
    return np.where(rng.random(len(gold)) < copy_rates, gold, guesses)


def _write_csv(table: pd.DataFrame, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    table.to_csv(path, index=False)
