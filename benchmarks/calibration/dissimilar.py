"""Simulated test sets on which systems `a` and `b` have the same expected score, but are not exchangeable."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np
from scipy import optimize

from benchmarks.calibration.design import BETTER, Design, Random, build_distance_view, draw_clusters, scale_effect
from evalrunner.data.items import Clusters, ItemIndex
from evalrunner.data.rules import Rules
from evalrunner.data.targets import CategoricalTarget
from evalrunner.data.view_kinds import CLASSES
from evalrunner.data.views import View
from evalrunner.utils.arrays import ABSENT

COST = 1 / 3  # a test set has one pair of equal systems rather than three
PILOT_ITEM_COUNT = 1_000_000


def add_clusters(view: View, codes: np.ndarray, cluster_count: int) -> View:
    """Return `view` with the clusters `codes`, or unchanged if `cluster_count` is 0."""
    return replace(view, items=ItemIndex(clusters=Clusters(codes, "author"))) if cluster_count else view


def draw_equal_means(random: Random, n: int, rate: float, km: float, authors: int = 0) -> Iterator[View]:
    """Draw `n` errors. System `a` misses the proportion `rate` of items or `authors` by `km`; `b` has a light tail."""
    author, mean = draw_clusters(random, n, authors), rate * km + (1 - rate) * 20
    errors = {
        "a": np.where((random.random(n) < rate)[author], km, random.exponential(20, n)),
        "b": random.gamma(4, mean / 4, n),
        BETTER: random.gamma(4, mean / 16, n),
    }
    yield add_clusters(build_distance_view(errors), author, authors)


def draw_equal_medians(random: Random, n: int, authors: int = 0) -> Iterator[View]:
    """Draw `n` correlated log-normal errors with equal medians and unequal spreads, in clusters of `authors`."""
    author = draw_clusters(random, n, authors)
    shared, errors = random.normal(0, 0.7, n), {}
    for system, spread in {"a": 0.5, "b": 2, BETTER: 1}.items():
        z = shared + random.normal(0, 0.5, n) + random.normal(0, 0.5, n)[author]
        errors[system] = np.minimum(
            np.exp(4 + spread * z - scale_effect(0.4, 2 * authors or n) * (system == BETTER)), 2e4
        )
    yield add_clusters(build_distance_view(errors), author, authors)


def draw_equal_accuracies(random: Random, n: int, accuracy: float, authors: int) -> Iterator[View]:
    """Draw `n` labels by `authors`. System `a` has `accuracy` on each author, and `b` has it on average only."""
    author, gold = draw_clusters(random, n, authors), random.integers(3, size=n)
    gain = scale_effect(0.5, 6 * authors) * (1 - accuracy)
    skills = {"a": accuracy, "b": random.beta(4 * accuracy, 4 - 4 * accuracy, n)[author], BETTER: accuracy + gain}
    predictions = {s: np.where(random.random(n) < skill, gold, (gold + 1) % 3) for s, skill in skills.items()}
    yield add_clusters(
        View("label", CLASSES, ItemIndex(), CategoricalTarget(gold), predictions, Rules()), author, authors
    )


def draw_unequal_run_counts(random: Random, n: int, run_count: int, deviation: float) -> Iterator[View]:
    """Draw `n` labels. System `a` has `run_count` runs whose accuracies have this `deviation`; the others have one."""
    gold, runs = random.integers(2, size=n), {f"a/{index}": "a" for index in range(run_count)}
    skills = {run: random.normal(0.7, deviation) for run in runs} | {"b": 0.7, BETTER: 0.7 + scale_effect(0.17, n)}
    predictions = {run: np.where(random.random(n) < skill, gold, 1 - gold) for run, skill in skills.items()}
    yield View("label", CLASSES, ItemIndex(), CategoricalTarget(gold), predictions, Rules()).add_replicates(runs)


def draw_near_identical(random: Random, n: int) -> Iterator[View]:
    """Draw `n` errors that all systems share, apart from a small jitter and 3% of the items."""
    shared, errors = random.lognormal(4, 1.5, n), {}
    for system in ("a", "b", BETTER):
        own = random.lognormal(4 - 2 * (system == BETTER), 1.5, n)
        errors[system] = np.minimum(np.where(random.random(n) < 0.03, own, shared) * random.lognormal(0, 0.01, n), 2e4)
    yield build_distance_view(errors)


def draw_gold_classes(random: Random, shape: int | tuple[int, int], class_count: int) -> np.ndarray:
    """Return an array of `shape` with classes of Zipf sizes, from `class_count` classes."""
    cumulative = np.cumsum(1 / np.arange(1, class_count + 1))
    return cumulative.searchsorted(random.random(shape) * cumulative[-1])


def predict_classes(random: Random, gold: np.ndarray, class_count: int, skill: float | None) -> np.ndarray:
    """Predict `gold` with `skill` and abstain otherwise; with None, do well on the frequent classes and guess."""
    if skill is not None:
        return np.where(random.random(gold.shape) < skill, gold, ABSENT)
    is_correct = random.random(gold.shape) < np.where(gold < class_count / 10, 0.9, 0.45)
    return np.where(is_correct, gold, draw_gold_classes(random, gold.shape, class_count))


@cache
def find_equal_skill(n: int, class_count: int) -> float:
    """Return the skill at which both kinds of `predict_classes` have the same expected macro F1 on `n` items."""
    gold = draw_gold_classes(np.random.default_rng(0), (PILOT_ITEM_COUNT // n, n), class_count)
    offsets = class_count * np.arange(len(gold))[:, None]

    def count_classes(classes: np.ndarray, is_counted: np.ndarray) -> np.ndarray:
        return np.bincount((classes + offsets)[is_counted], minlength=len(gold) * class_count).reshape(len(gold), -1)

    def compute_macro_f1(skill: float | None) -> float:
        predicted = predict_classes(np.random.default_rng(1), gold, class_count, skill)
        in_gold, in_predictions = count_classes(gold, gold >= 0), count_classes(predicted, predicted >= 0)
        f1 = 2 * count_classes(gold, predicted == gold) / np.maximum(in_gold + in_predictions, 1)
        return np.mean(f1.sum(axis=1) / np.count_nonzero(in_gold, axis=1))

    target = compute_macro_f1(None)
    return optimize.brentq(lambda skill: compute_macro_f1(skill) - target, 0.05, 1, xtol=1e-4)


def draw_equal_macro_f1(random: Random, n: int, class_count: int) -> Iterator[View]:
    """Draw `n` items of `class_count` classes. System `a` has high precision, and `b` favours the frequent classes."""
    gold, skill = draw_gold_classes(random, n, class_count), find_equal_skill(n, class_count)
    skills = {"a": skill, "b": None, BETTER: skill + scale_effect(0.25, n)}
    predictions = {system: predict_classes(random, gold, class_count, skill) for system, skill in skills.items()}
    yield View("label", CLASSES, ItemIndex(), CategoricalTarget(gold), predictions, Rules())


DRAWS = {
    ("mean_km", "Dissimilar: mean km"): {
        **{
            f"1.5% at 10,000 km, n = {n}": partial(draw_equal_means, n=n, rate=0.015, km=1e4)
            for n in (100, 250, 1000, 5000)
        },
        **{f"1% at 20,000 km, n = {n}": partial(draw_equal_means, n=n, rate=0.01, km=2e4) for n in (250, 1000)},
        **{
            f"3% of {a} authors": partial(draw_equal_means, n=5 * a, rate=0.03, km=1e4, authors=a)
            for a in (50, 200, 500)
        },
    },
    ("median_km", "Dissimilar: median km"): {
        **{f"n = {n}": partial(draw_equal_medians, n=n) for n in (30, 100, 1000)},
        **{f"{a} authors": partial(draw_equal_medians, n=600, authors=a) for a in (15, 60)},
    },
    ("acc", "Dissimilar: accuracy"): {
        f"{accuracy:.0%}, {a} authors": partial(draw_equal_accuracies, n=10 * a, accuracy=accuracy, authors=a)
        for accuracy in (0.7, 0.9)
        for a in (12, 30, 100)
    },
    ("acc", "Dissimilar: several runs and one"): {
        f"{count} runs, deviation {deviation}": partial(
            draw_unequal_run_counts, n=1000, run_count=count, deviation=deviation
        )
        for count in (2, 3)
        for deviation in (0, 0.03, 0.08)
    },
    ("f1_macro", "Dissimilar: macro F1"): {
        f"{classes} classes, n = {n}": partial(draw_equal_macro_f1, n=n, class_count=classes)
        for classes, n in ((10, 50), (10, 500), (100, 300), (1100, 2000))
    },
}
DESIGNS = [
    Design(family, size, draw, COST, (metric,))
    for (metric, family), draws in DRAWS.items()
    for size, draw in draws.items()
]
DESIGNS += [
    Design(
        "Nearly identical", f"n = {n}", partial(draw_near_identical, n=n), COST, ("median_km", "acc_161km", "auc_log")
    )
    for n in (50, 300, 2000)
]
