"""Suites of several test sets. The equal systems have the same expected mean over them."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from benchmarks.calibration import dissimilar, real, simulated
from benchmarks.calibration.design import BETTER, Design, Random, build_distance_view
from evalrunner.data.views import View

PLACE_METRICS = ("city.acc", "f1_macro", "median_km", "mean_km", "acc_1km")
DISTANCE_METRICS = ("acc_161km", "median_km", "mean_km")
LOG_MEDIAN_KM = 5

type Draw = Callable[[Random], Iterator[View]]


def draw_each(random: Random, draws: Sequence[Draw]) -> Iterator[View]:
    """Draw an independent test set from each of `draws`."""
    for draw in draws:
        yield from draw(random)


def draw_log_normal_errors(random: Random, n: int, log_shifts: dict[str, float]) -> dict[str, np.ndarray]:
    """Draw `n` correlated errors in km for each run, with its entry of `log_shifts` added to their logarithms."""
    difficulty = random.normal(LOG_MEDIAN_KM, 1, n)
    return {
        run: np.minimum(np.exp(difficulty + random.normal(shift, 0.7, n)), 2e4) for run, shift in log_shifts.items()
    }


def draw_shared_seeds(
    random: Random, sizes: Sequence[int], run_counts: tuple[int, int, int], deviation: float
) -> Iterator[View]:
    """Draw test sets of these `sizes`, on all of which each run is better or worse by the same factor.

    Systems `a`, `b` and the better one have `run_counts` runs, whose log factors have this `deviation`. A single run
    is fixed, so it draws a factor for each item instead, which gives it the same distribution of errors.
    """
    counts = dict(zip(("a", "b", BETTER), run_counts, strict=True))
    runs = {f"{system}/{index}": system for system, count in counts.items() if count > 1 for index in range(count)}
    seed_shifts = {run: random.normal(0, deviation) - 0.3 * (system == BETTER) for run, system in runs.items()}
    for n in sizes:
        fixed = {s: random.normal(0, deviation, n) - 0.3 * (s == BETTER) for s, count in counts.items() if count == 1}
        yield build_distance_view(draw_log_normal_errors(random, n, seed_shifts | fixed)).add_replicates(runs)


def draw_reversal(random: Random, sizes: tuple[int, int]) -> Iterator[View]:
    """Draw two test sets of these `sizes`. System `a` leads `b` on the first by as much as it trails on the second."""
    for n, lead in zip(sizes, (0.5, -0.5), strict=True):
        yield build_distance_view(draw_log_normal_errors(random, n, {"a": -lead, "b": lead, BETTER: lead - 0.2}))


def build_design(family: str, size: str, draws: Sequence[Draw], metrics: tuple[str, ...], cost: float = 1) -> Design:
    """Return the design of `family` and `size` that has a data set for each of `draws`."""
    return Design(f"Mean: {family}", size, partial(draw_each, draws=draws), cost, metrics, len(draws))


def list_draws(draw: Callable[..., Iterator[View]], sizes: Sequence[int], **keywords: float) -> list[Draw]:
    """Return `draw` with `keywords` for each `n` of `sizes`."""
    return [partial(draw, n=n, **keywords) for n in sizes]


def list_author_draws(draw: Callable[..., Iterator[View]], counts: Sequence[int], **keywords: float) -> list[Draw]:
    """Return `draw` with `keywords` for each of `counts` of authors, who have ten items on average."""
    return [partial(draw, n=10 * count, authors=count, **keywords) for count in counts]


GEOLOCATION_DRAWS = {  # by family, size and cost
    ("independent items", "n = 30 and 30", 1): list_draws(simulated.draw_geolocation, (30, 30)),
    ("independent items", "n = 100 and 1000", 1): list_draws(simulated.draw_geolocation, (100, 1000)),
    ("independent items", "8 data sets, n = 30 to 100", 2): list_draws(simulated.draw_geolocation, range(30, 101, 10)),
    ("clusters", "12 and 60 authors", 1): list_author_draws(simulated.draw_geolocation, (12, 60)),
    ("clusters", "15 and 24 authors, n = 200", 1): [
        *list_author_draws(simulated.draw_geolocation, (15, 24)),
        partial(simulated.draw_geolocation, n=200),
    ],
    ("separate seeds", "3 runs, n = 100 and 300", 2): list_draws(simulated.draw_geolocation, (100, 300), replicates=3),
}
DISSIMILAR_DRAWS = {
    ("mean_km", "n = 250 and 1000"): list_draws(dissimilar.draw_equal_means, (250, 1000), rate=0.015, km=1e4),
    ("mean_km", "6 data sets, n = 200"): list_draws(dissimilar.draw_equal_means, [200] * 6, rate=0.015, km=1e4),
    ("median_km", "n = 30 and 300"): list_draws(dissimilar.draw_equal_medians, (30, 300)),
    ("median_km", "15 and 60 authors"): list_author_draws(dissimilar.draw_equal_medians, (15, 60)),
    ("acc", "12 and 30 authors"): list_author_draws(dissimilar.draw_equal_accuracies, (12, 30), accuracy=0.9),
    ("f1_macro", "n = 50 and 500"): list_draws(dissimilar.draw_equal_macro_f1, (50, 500), class_count=10),
}
DESIGNS = [
    build_design("independent items", "ties", list_draws(simulated.draw_ties, (30, 300)), ("median_km",)),
    build_design(
        "independent items", "heavy tails", list_draws(simulated.draw_heavy_tails, [100] * 10), DISTANCE_METRICS
    ),
    *(build_design(*names, draws, PLACE_METRICS, cost) for (*names, cost), draws in GEOLOCATION_DRAWS.items()),
    *(
        Design(
            "Mean: shared seeds",
            f"{run_counts} runs, deviation {deviation}",
            partial(draw_shared_seeds, sizes=(200, 500, 1000), run_counts=run_counts, deviation=deviation),
            metrics=("acc_161km", "median_km"),
            data_set_count=3,
        )
        for run_counts, deviation in (((3, 3, 3), 0.1), ((5, 5, 5), 0.03), ((2, 1, 1), 0.1))
    ),
    *(
        build_design("dissimilar", f"{metric}, {size}", draws, (metric,), dissimilar.COST)
        for (metric, size), draws in DISSIMILAR_DRAWS.items()
    ),
    Design(
        "Mean: dissimilar",
        "reversal",
        partial(draw_reversal, sizes=(100, 1000)),
        dissimilar.COST,
        ("acc_161km", "mean_km"),
        2,
    ),
]
if real.DESIGNS:
    draws = [partial(real.draw_mixtures, name=name, count=count) for name, count in (("im2gps", 233), ("im2gps3k", 50))]
    DESIGNS.append(build_design("Im2GPS and Im2GPS3k", "233 and 50 authors", draws, PLACE_METRICS))
