"""Simulated test sets on which the equal systems are exchangeable, apart from the variance between their runs."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np

from benchmarks.calibration.design import (
    BETTER,
    SYSTEMS,
    Design,
    Random,
    build_distance_view,
    draw_clusters,
    list_runs,
    scale_effect,
)
from evalrunner.data.items import Clusters, ItemIndex
from evalrunner.data.rules import Rules
from evalrunner.data.targets import CategoricalTarget, RankedTarget
from evalrunner.data.view_kinds import CLASSES, CLUSTERS, ORDINAL
from evalrunner.data.views import View
from evalrunner.utils.arrays import ABSENT, Coded, take_or_fill

CITY_COUNT = 3000
# The standard deviation, between a system's runs, of the probability of a correct prediction.
SEED_DEVIATIONS = {"a": 0.03, "b": 0.03, "c": 0.005, BETTER: 0.03}


@cache
def build_world() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each city's cumulative proportion of the users, its country, and its position in km."""
    random, weights = np.random.default_rng(0), 1 / np.arange(1, CITY_COUNT + 1)
    countries = random.zipf(1.3, CITY_COUNT) % 150
    positions = random.uniform(0, 12_000, (150, 2))[countries] + random.normal(0, 300, (CITY_COUNT, 2))
    return weights.cumsum() / weights.sum(), countries, positions


def draw_correlated_uniforms(random: Random, shared: np.ndarray) -> np.ndarray:
    """Return uniform numbers of which 60% equal `shared`, so that systems fail on the same items."""
    return np.where(random.random(len(shared)) < 0.6, shared, random.random(len(shared)))


def draw_geolocation(
    random: Random,
    n: int,
    unanswered: float = 0,
    missing: str = "worst",
    replicates: int = 1,
    authors: int = 0,
    seed_scale: float = 1,
) -> Iterator[View]:
    """Draw `n` users in cities of Zipf sizes. Systems differ in skill on each of `authors`.

    Each system has `replicates` runs, whose skills differ by `seed_scale` times `SEED_DEVIATIONS`. It leaves the
    proportion `unanswered` of the items to the policy `missing`.
    """
    cumulative, countries, positions = build_world()
    author, homes = draw_clusters(random, n, authors), cumulative.searchsorted(random.random(n))
    homes = np.where(random.random(n) < 0.7, homes[author], homes)
    difficulty, rules, runs = random.random(n), Rules(missing=missing), list_runs(replicates)
    seed_scale *= replicates > 1
    effect = 0.15 if seed_scale else scale_effect(0.15, authors or n)
    cities, errors = {}, {}
    for run, system in runs.items():
        skill = 0.7 - 0.04 * np.log1p(homes) + effect * (system == BETTER)
        skill += (
            random.normal(0, seed_scale * SEED_DEVIATIONS[system]) + random.normal(0, 0.2 * bool(authors), n)[author]
        )
        is_correct = draw_correlated_uniforms(random, difficulty) < skill
        city = np.where(is_correct, homes, cumulative.searchsorted(random.random(n)))
        is_answered = random.random(n) >= unanswered
        km = np.hypot(*(positions[city] - positions[homes] + random.normal(0, 10, (n, 2))).T)
        cities[run], errors[run] = np.where(is_answered, city, ABSENT), np.where(is_answered, km, np.nan)
    # As in an evaluation, all cities outside the gold share one code.
    gold_cities = np.unique(homes)
    codes = np.full(CITY_COUNT, len(gold_cities))
    codes[gold_cities] = np.arange(len(gold_cities))
    for view in (
        View(
            "city",
            CLASSES,
            ItemIndex(),
            CategoricalTarget(codes[homes]),
            {run: take_or_fill(codes, c) for run, c in cities.items()},
            rules,
        ),
        View(
            "country",
            CLASSES,
            ItemIndex(),
            CategoricalTarget(countries[homes]),
            {run: take_or_fill(countries, c) for run, c in cities.items()},
            rules,
        ),
        build_distance_view(errors, rules),
    ):
        view = replace(view, items=ItemIndex(clusters=Clusters(author, "author"))) if authors else view
        yield view.add_replicates(runs if replicates > 1 else {})


def draw_heavy_tails(random: Random, n: int) -> Iterator[View]:
    """Draw `n` errors of a few km, of which 2% are on another continent, except for the better system."""
    errors = {}
    for system in SYSTEMS:
        is_far = random.random(n) < (0 if system == BETTER else 0.02)
        near = random.lognormal(2.5 - scale_effect(0.5, n) * (system == BETTER), 1, n)
        errors[system] = np.where(is_far, random.uniform(5000, 18_000, n), near)
    yield build_distance_view(errors)


def draw_ties(random: Random, n: int) -> Iterator[View]:
    """Draw `n` errors that take four distinct values, as those of systems that predict city centres do."""
    difficulty = random.random(n)
    uniforms = {s: draw_correlated_uniforms(random, difficulty) * (0.7 if s == BETTER else 1) for s in SYSTEMS}
    values = np.array([0.0, 20, 400, 9000])
    yield build_distance_view({s: values[np.digitize(uniforms[s], [0.45, 0.7, 0.9])] for s in SYSTEMS})


def draw_classes(random: Random, n: int, proportions: tuple[float, ...]) -> Iterator[View]:
    """Draw `n` items in classes of these `proportions`. Each class is in the gold at least once."""
    count = len(proportions)
    gold = np.append(np.arange(count), random.choice(count, n - count, p=proportions))
    skills = {system: 0.65 + scale_effect(0.2, n * min(proportions) * 20) * (system == BETTER) for system in SYSTEMS}
    guesses = {system: random.choice(count, n, p=proportions) for system in SYSTEMS}
    predictions = {system: np.where(random.random(n) < skills[system], gold, guesses[system]) for system in SYSTEMS}
    yield View("label", CLASSES, ItemIndex(), CategoricalTarget(gold), predictions, Rules())


def draw_levels(
    random: Random,
    n: int,
    proportions: tuple[float, ...] = (0.1, 0.2, 0.4, 0.25, 0.05),
    unanswered: float = 0,
    missing: str = "worst",
    replicates: int = 1,
    authors: int = 0,
    groups: int = 0,
    listed: tuple[int, ...] = (),
) -> Iterator[View]:
    """Draw `n` ordinal labels of these `proportions`. Half of the errors are by one level, and half are guesses.

    The items are in `groups`, the label set is `listed`, and the other parameters are as in `draw_geolocation`.
    """
    count, source_count = len(proportions), authors or groups
    source, gold = draw_clusters(random, n, source_count), random.choice(count, n, p=proportions)
    gold = np.where(random.random(n) < 0.5, gold[source], gold)
    gold[random.choice(n, count, replace=False)] = np.arange(count)
    runs, difficulty, predictions = list_runs(replicates), random.random(n), {}
    effect = 0.2 if replicates > 1 else scale_effect(0.2, 6 * source_count or n)
    for run, system in runs.items():
        skill = 0.6 + effect * (system == BETTER) + random.normal(0, SEED_DEVIATIONS[system] * (replicates > 1))
        skill += random.normal(0, 0.15 * bool(source_count), n)[source]
        adjacent = np.clip(gold + random.choice([-1, 1], n), 0, count - 1)
        wrong = np.where(random.random(n) < 0.5, adjacent, random.choice(count, n, p=proportions))
        predicted = np.where(draw_correlated_uniforms(random, difficulty) < skill, gold, wrong)
        predictions[run] = np.where(random.random(n) < unanswered, ABSENT, predicted)
    yield View(
        "label",
        ORDINAL,
        ItemIndex(
            groups=Coded(source, list(map(str, range(groups)))) if groups else None,
            clusters=Clusters(source, "author") if authors else None,
        ),
        RankedTarget(gold, list(map(str, range(count))), np.array(listed) if listed else None),
        predictions,
        Rules(missing=missing),
    ).add_replicates(runs if replicates > 1 else {})


def draw_replab(random: Random, groups: int, n: int) -> Iterator[View]:
    """Draw the levels and topics of `n` items, in `groups` of unequal difficulty or, with 0, without groups."""
    count = max(groups, 1)
    entity = np.arange(n) * count // n
    skill = random.uniform(0.2, 0.7, count) + random.normal(0, 0.08, (4, count)) if groups else np.full((4, 1), 0.5)
    skill[-1] += scale_effect(0.2, n // 2)

    def draw_predictions(gold: np.ndarray, label_count: int) -> dict[str, np.ndarray]:
        is_correct = random.random((4, n)) < skill[:, entity]
        return {s: np.where(is_correct[i], gold, random.integers(label_count, size=n)) for i, s in enumerate(SYSTEMS)}

    level, topic = random.binomial(2, random.beta(4, 2, count)[entity] if groups else 0.6, n), random.zipf(1.5, n) % 20
    coded = Coded(entity, list(map(str, range(count)))) if groups else None
    yield View("polarity", ORDINAL, ItemIndex(groups=coded), RankedTarget(level), draw_predictions(level, 3), Rules())
    yield View(
        "topics", CLUSTERS, ItemIndex(groups=coded), CategoricalTarget(topic), draw_predictions(topic, 20), Rules()
    )


def list_designs(family: str, draws: dict[str, partial], metrics: tuple[str, ...] = ("default",)) -> list[Design]:
    """Return a design of `family` with `metrics` for each of `draws`, by its size."""
    are_large = (draw.keywords["n"] * draw.keywords.get("replicates", 1) >= 2000 for draw in draws.values())
    return [
        Design(family, *item, 1 + is_large, metrics) for item, is_large in zip(draws.items(), are_large, strict=True)
    ]


# One metric of each form, since the further thresholds and averages behave alike.
GEOLOCATION_METRICS = ("city.acc", "city.p_macro", "country.r_macro", "f1_macro", "country.p_micro")
GEOLOCATION_METRICS += ("median_km", "mean_km", "acc_1km", "auc_log")
CLASS_METRICS = ("acc", "p_macro", "r_macro", "f1_macro")
CAMPAIGN_METRICS = ("f1_weighted", "mcc", "kappa", "icm", "mae", "mae_macro", "cem")
LEVEL_DRAWS = {
    **{f"n = {n}": partial(draw_levels, n=n) for n in (30, 200, 2000)},
    **{f"a class of 1%, n = {n}": partial(draw_levels, n=n, proportions=(0.99, 0.01)) for n in (30, 200, 2000)},
    **{f"rare ends, n = {n}": partial(draw_levels, n=n, proportions=(0.01, 0.6, 0.38, 0.01)) for n in (30, 300)},
    **{f"{a} authors, n = 600": partial(draw_levels, n=600, authors=a) for a in (4, 12, 60)},
    **{f"{r} replicates, n = {n}": partial(draw_levels, n=n, replicates=r) for r, n in ((2, 3000), (3, 100))},
    **{f"30% unanswered, {m}": partial(draw_levels, n=100, unanswered=0.3, missing=m) for m in ("worst", "skip")},
}
GEOLOCATION_DRAWS = {
    **{f"n = {n}": partial(draw_geolocation, n=n) for n in (30, 60, 300, 3000)},
    **{f"{a} authors, n = 600": partial(draw_geolocation, n=600, authors=a) for a in (24, 60, 150)},
    **{f"{r} replicates, n = {n}": partial(draw_geolocation, n=n, replicates=r) for r, n in ((2, 1000), (3, 100))},
    **{f"8% unanswered, {m}": partial(draw_geolocation, n=200, unanswered=0.08, missing=m) for m in ("worst", "skip")},
    "heavy tails, n = 300": partial(draw_heavy_tails, n=300),
    "ties, n = 300": partial(draw_ties, n=300),
}
GEOLOCATION_FAMILIES = {
    "Geolocation": {f"n = {n}": partial(draw_geolocation, n=n) for n in (30, 100, 1000, 3000)},
    "Heavy tails": {f"n = {n}": partial(draw_heavy_tails, n=n) for n in (30, 50, 300, 3000)},
    "Tied errors": {f"n = {n}": partial(draw_ties, n=n) for n in (30, 300)},
    "Authors": {f"{a}, n = 600": partial(draw_geolocation, n=600, authors=a) for a in (4, 7, 12, 60)},
    "Seeds": {
        f"{r}, n = {n}": partial(draw_geolocation, n=n, replicates=r) for r, n in ((2, 3000), (3, 100), (5, 500))
    },
    "Sampled runs": {f"{r}, n = 300": partial(draw_geolocation, n=300, replicates=r, seed_scale=0) for r in (1, 2, 3)},
    "30% unanswered": {
        f"{m}, n = 200": partial(draw_geolocation, n=200, unanswered=0.3, missing=m)
        for m in ("worst", "skip", "common")
    },
}
DESIGNS = [
    *(d for family, draws in GEOLOCATION_FAMILIES.items() for d in list_designs(family, draws, GEOLOCATION_METRICS)),
    *(
        Design(
            "A class of 1%",
            f"{len(proportions)} classes, n = {n}",
            partial(draw_classes, n=n, proportions=proportions),
            metrics=CLASS_METRICS,
        )
        for proportions, sizes in (((0.99, 0.01), (30, 200, 1000, 5000)), ((0.6, 0.3, 0.09, 0.01), (30, 200, 1000)))
        for n in sizes
    ),
    *list_designs("Groups", {f"{g}": partial(draw_replab, groups=g, n=40 * g) for g in (3, 6, 12, 24, 61)}),
    *list_designs("R and S without groups", {f"n = {n}": partial(draw_replab, groups=0, n=n) for n in (30, 1000)}),
    *list_designs("Campaign metrics", LEVEL_DRAWS, CAMPAIGN_METRICS),
    *(
        Design("Campaign metrics", f"{g} groups", partial(draw_levels, n=40 * g, groups=g), 2, CAMPAIGN_METRICS)
        for g in (3, 12, 24)
    ),
    *(
        Design("Campaign metrics", f"places, {size}", GEOLOCATION_DRAWS[size], 1, CAMPAIGN_METRICS)
        for size in ("n = 30", "n = 300", "60 authors, n = 600")
    ),
    *list_designs(
        "Listed classes",
        {f"{len(c)}, n = {n}": partial(draw_levels, n=n, listed=c) for c in ((4,), (0, 4)) for n in (30, 300)}
        | {"2, 60 authors": partial(draw_levels, n=600, authors=60, listed=(0, 4))},
        ("p_macro", "f1_macro"),
    ),
    *list_designs("Percentiles", GEOLOCATION_DRAWS, ("p25_km", "p75_km", "p90_km", "p99_km")),
]
