"""Simulated systems whose accuracy and coverage a test specifies."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from evalrunner.geocoding.offline import Offline

CITY_COUNT = 3000
LARGE_CITY_POPULATION = 100_000


class Geolocator(NamedTuple):
    """A system that predicts the gold city or another item's, plus Gaussian noise of `noise_degrees`."""

    large_city_accuracy: float
    small_city_accuracy: float
    noise_degrees: float
    coverage: float


@cache
def _load_cities():
    return Offline().cities(20_000).sample(CITY_COUNT, random_state=0)


def simulate_geolocators(rng, item_count, geolocators):
    """Return a gold with `item_count` distinct real cities, and the runs of `geolocators`, named A to E."""
    cities = _load_cities().iloc[rng.choice(CITY_COUNT, item_count, replace=False)]
    gold_points, is_large = cities[["lat", "lon"]].to_numpy(), cities["population"] >= LARGE_CITY_POPULATION
    ids = [f"u{index}" for index in range(item_count)]
    gold = pd.DataFrame({"id": ids, "lat": gold_points[:, 0], "lon": gold_points[:, 1]})
    runs = {}
    for name, system in zip("ABCDE", geolocators, strict=False):
        is_correct = rng.random(item_count) < np.where(is_large, system.large_city_accuracy, system.small_city_accuracy)
        points = np.where(is_correct[:, None], gold_points, gold_points[rng.permutation(item_count)])
        points = np.clip(points + rng.normal(0, system.noise_degrees, (item_count, 2)), [-89, -179], [89, 179])
        runs[name] = gold.assign(lat=points[:, 0], lon=points[:, 1])[rng.random(item_count) < system.coverage]
    return gold, runs


def simulate_classifiers(rng, gold_codes, accuracies):
    """Return the gold, the runs, and each run's mask of correct items. A wrong prediction is the next class.

    `accuracies` maps each system to its probability of a correct prediction: one number, or one per item.
    """
    gold = pd.DataFrame({"id": range(len(gold_codes)), "label": [f"c{code}" for code in gold_codes]})
    wrong_labels = [f"c{code}" for code in (gold_codes + 1) % (gold_codes.max() + 1)]
    is_correct = {name: rng.random(len(gold_codes)) < accuracy for name, accuracy in accuracies.items()}
    runs = {name: gold.assign(label=np.where(mask, gold["label"], wrong_labels)) for name, mask in is_correct.items()}
    return gold, runs, is_correct
