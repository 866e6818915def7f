"""Test sets of toponym spans: simulated ones, and LGL's articles drawn as in real.py."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np

from benchmarks.calibration.design import BETTER, EQUAL, SYSTEMS, Design, Random
from benchmarks.calibration.real import DATA, capture_views
from evalrunner.data.items import Clusters, ItemIndex
from evalrunner.data.views import View
from evalrunner.tasks.toponyms.metrics import SPANS, build_span_view

LGL = DATA / "lgl" / "spans"


def build_view(in_gold: np.ndarray, counts: dict[str, tuple[np.ndarray, np.ndarray]]) -> View:
    """Return the view of each document's gold spans `in_gold`, and each system's `counts`: correct and spurious."""
    document = np.repeat(np.arange(len(in_gold)), np.maximum(in_gold, 1))
    position = np.arange(len(document)) - np.searchsorted(document, document)
    runs = {system: (position < correct[document], spurious) for system, (correct, spurious) in counts.items()}
    return build_span_view(
        document,
        in_gold[document] > 0,
        runs,
        ItemIndex(clusters=Clusters(document, "document"), is_placeholder=in_gold[document] == 0),
    )


def draw_simulated(random: Random, documents: int, skill: float = 0.65, spurious: float = 0.25) -> Iterator[View]:
    """Draw `documents` of very unequal lengths. Recall varies around `skill`, and `spurious` is per gold span."""
    length = random.lognormal(1.5, 1, documents)
    in_gold, difficulty = random.poisson(length), random.normal(0, 1, documents)
    counts = {}
    for system in SYSTEMS:
        odds = skill / (1 - skill) * np.exp(difficulty + random.normal(0.7 if system == BETTER else 0, 1, documents))
        rate = spurious * length * random.gamma(0.7, 1 / 0.7, documents) * (0.5 if system == BETTER else 1)
        counts[system] = random.binomial(in_gold, odds / (1 + odds)), random.poisson(rate)
    yield build_view(in_gold, counts)


@cache
def load_lgl() -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Return each article's number of gold spans, and each system's numbers of correct and spurious ones."""
    settings = {"task": "toponyms", "task.match_by_system": {"topo": "text"}, "granularities": []}
    (view,) = capture_views(LGL / "gold.txt", LGL / "runs", [SPANS], settings)

    def sum_by_article(values: np.ndarray) -> np.ndarray:
        return np.bincount(view.items.clusters.codes, values).astype(int)

    return sum_by_article(view.target.gold), {
        system: np.array([sum_by_article(answers[:, 0]), sum_by_article(answers[:, 1] - answers[:, 0])])
        for system, answers in view.predictions.items()
    }


def draw_lgl(random: Random, documents: int) -> Iterator[View]:
    """Draw as many of LGL's articles as `documents`, with the real systems' counts of spans."""
    in_gold, real = load_lgl()
    chosen, stacked = random.integers(len(in_gold), size=documents), np.array(list(real.values()))
    counts = {system: stacked[random.integers(len(real), size=documents), :, chosen].T for system in EQUAL}
    yield build_view(in_gold[chosen], counts | {BETTER: real["topo"][:, chosen]})


ALL_DESIGNS = [
    *(Design("Spans", f"{n} documents", partial(draw_simulated, documents=n)) for n in (5, 12, 30, 100, 600)),
    *(
        Design("Spans", f"recall 98%, {n} documents", partial(draw_simulated, documents=n, skill=0.98, spurious=0.02))
        for n in (12, 30, 200)
    ),
    *(Design("Spans", f"LGL, {n} articles", partial(draw_lgl, documents=n)) for n in (15, 100, 588) if LGL.exists()),
]
DESIGNS = [replace(design, metrics=("precision", "recall", "f1")) for design in ALL_DESIGNS]
