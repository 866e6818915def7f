"""Test sets resampled from real ones, a whole author, article or entity at a time."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from benchmarks.calibration.design import BETTER, EQUAL, Design, Random, build_distance_view
from benchmarks.calibration.dissimilar import COST
from benchmarks.calibration.simulated import GEOLOCATION_METRICS
from evalrunner import evaluate, metric
from evalrunner.data.items import Clusters, ItemIndex
from evalrunner.data.targets import CategoricalTarget, ImplicitTarget
from evalrunner.data.view_kinds import CLASSES, CLUSTERS, DISTANCE, ViewKind
from evalrunner.data.views import View
from evalrunner.metrics.tally import Tally
from evalrunner.utils.arrays import Coded

DATA = Path(__file__).parents[3] / "shared" / "data"
# The task, the gold, a part of the best run's name, and the true `stats.cluster_by`.
DATASETS = {
    "im2gps": ("geolocation", "gold.csv", "ISN", "auto"),
    "im2gps3k": ("geolocation", "gold.csv", "ISN", "auto"),
    "imageo": ("geolocation", "gold.csv", "gemini-2.5-pro", "none"),
    "lgl": ("geolocation", "gold.json", "Edinburgh", str(DATA / "lgl/articles.csv")),
    "replab_topics": ("replab_topics", "gold.dat", "", "auto"),
}


def capture_views(gold: Path, runs: Path, kinds: list[ViewKind], settings: dict[str, object]) -> list[View]:
    """Evaluate `runs` against `gold` with `settings`, and return the views of these `kinds` that a metric is given."""
    views = {}

    @metric("Items", *kinds, per_group=False)
    def count_items(tally: Tally) -> float:
        views[tally.view.name] = tally.view
        return tally.n

    evaluate(gold, runs, metrics=[count_items], settings=settings)
    return [views[name] for name in sorted(views)]


@cache
def load_views(name: str, cluster_by: str) -> list[View]:
    """Return the views of the data set `name`, with the clusters of `cluster_by`."""
    task, gold, _, _ = DATASETS[name]
    settings = {"task": task, "stats.cluster_by": cluster_by}
    views = capture_views(DATA / name / gold, DATA / name / "runs", [DISTANCE, CLASSES, CLUSTERS], settings)
    return [view for view in views if view.name not in ("county", "state")]


@cache
def list_unit_items(name: str) -> list[np.ndarray]:
    """Return the items of each true sampling unit of the data set `name`."""
    view = load_views(name, DATASETS[name][3])[0]
    codes = units.codes if (units := view.items.groups or view.items.clusters) else np.arange(view.item_count)
    return np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])


def resample_units(random: Random, members: list[np.ndarray], count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the items of `count` units drawn from `members` with replacement, and each item's new unit."""
    chosen = [members[index] for index in random.integers(len(members), size=count)]
    return np.concatenate(chosen), np.repeat(np.arange(count), list(map(len, chosen)))


def draw_mixtures(random: Random, name: str, count: int, use_auto: bool = False) -> Iterator[View]:
    """Draw `count` units of the data set `name`. On each, every equal system predicts as a random real system.

    With `use_auto`, the true clusters are replaced by those of `stats.cluster_by=auto`.
    """
    views = load_views(name, "auto" if use_auto else DATASETS[name][3])
    items, units = resample_units(random, list_unit_items(name), count)
    best = next(system for system in views[0].systems if DATASETS[name][2] in system)
    choices = {system: random.integers(len(views[0].systems), size=count)[units] for system in EQUAL}
    for view in views:
        real = np.array([predictions[items] for predictions in view.predictions.values()])
        predictions = {system: real[choice, np.arange(len(items))] for system, choice in choices.items()}
        if isinstance(view.target, CategoricalTarget):
            target = replace(view.target, codes=view.target.codes[items])
        else:
            target = ImplicitTarget(view.target.is_included[items])
        predictions[BETTER] = view.predictions[best][items]
        view = replace(view, target=target, predictions=predictions, errors_km=None)
        if view.items.groups is not None:
            yield replace(view, items=ItemIndex(groups=Coded(units, list(map(str, range(count))))))
        elif use_auto:  # an article that is drawn twice is one cluster, as its ids are the same
            by_point, by_id = (
                replace(partition, codes=partition.codes[items]) for partition in view.items.clusters.partitions
            )
            yield replace(view, items=ItemIndex(clusters=replace(by_point, alternative=by_id)))
        else:
            yield replace(view, items=ItemIndex(clusters=Clusters(units, "unit")))


@cache
def rescale_errors(name: str, first: str, second: str, use_median: bool) -> tuple[dict, list[np.ndarray]]:
    """Return two real systems' errors, scaled down to the smaller mean or median, and the items of each unit.

    `first` and `second` are parts of the names of runs of the data set `name`. Only items that both answer are kept.
    """
    (view,) = (view for view in load_views(name, DATASETS[name][3]) if view.kind == DISTANCE)
    errors = np.array(
        [view.predictions[next(run for run in view.predictions if part in run)] for part in (first, second)]
    )
    is_answered = ~np.isnan(errors).any(axis=0)
    centres = (np.median if use_median else np.mean)(errors[:, is_answered], axis=1)
    a, b = errors * (centres.min() / centres)[:, None]
    members = [kept for items in list_unit_items(name) if len(kept := items[is_answered[items]])]
    return {"a": a, "b": b, BETTER: 0.7 * b}, members


def draw_rescaled(random: Random, name: str, runs: tuple[str, str], count: int, use_median: bool) -> Iterator[View]:
    """Draw `count` units of the data set `name`, with the errors of `rescale_errors` for `runs` and `use_median`."""
    errors, members = rescale_errors(name, *runs, use_median)
    items, units = resample_units(random, members, count)
    view = build_distance_view({system: values[items] for system, values in errors.items()})
    yield replace(view, items=ItemIndex(clusters=Clusters(units, "unit"))) if len(items) > count else view


RESCALED_PAIRS = [
    ("imageo", ("gemini-2.5-pro", "Maverick"), 250),
    ("imageo", ("o3", "haiku"), 220),
    ("imageo", ("gpt-4.1-mini", "gemini-1.5"), 200),
    ("im2gps3k", ("ISN", "base"), 50),
    ("im2gps3k", ("ISN", "base"), 198),
    ("lgl", ("Edinburgh", "Topocluster"), 100),
]
ALL_DESIGNS = [
    *(
        Design(family, f"{count} {unit}", partial(draw_mixtures, name=name, count=count), 1 + (count > 100), metrics)
        for family, name, unit, counts, metrics in (
            ("Im2GPS3k", "im2gps3k", "authors", (15, 50, 198), GEOLOCATION_METRICS),
            ("LGL", "lgl", "articles", (15, 100, 587), GEOLOCATION_METRICS),
            ("RepLab topics", "replab_topics", "entities", (3, 12, 24, 40, 61), ("default",)),
        )
        for count in counts
    ),
    Design("LGL", "auto", partial(draw_mixtures, name="lgl", count=587, use_auto=True), 2, GEOLOCATION_METRICS),
    *(
        Design(
            f"Dissimilar: real {metric_id.replace('_', ' ')}",
            f"{name}, {' and '.join(runs)}, {count} units",
            partial(draw_rescaled, name=name, runs=runs, count=count, use_median=metric_id == "median_km"),
            COST,
            (metric_id,),
        )
        for metric_id in ("mean_km", "median_km")
        for name, runs, count in RESCALED_PAIRS
    ),
]
DESIGNS = ALL_DESIGNS if DATA.exists() else []
