"""Simulated systems that give five candidates with probabilities, a confidence and a radius."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from benchmarks.calibration.design import (
    BETTER,
    Random,
    build_distance_view,
    draw_clusters,
    list_runs,
    scale_effect,
)
from benchmarks.calibration.simulated import SEED_DEVIATIONS, list_designs
from evalrunner.data.candidates import CandidateClasses, CandidateErrors, PredictionUncertainty
from evalrunner.data.items import Clusters, ItemIndex
from evalrunner.data.rules import Rules
from evalrunner.data.targets import CategoricalTarget
from evalrunner.data.view_kinds import CLASSES
from evalrunner.data.views import View
from evalrunner.utils.arrays import ABSENT

CLASS_COUNT, CANDIDATE_COUNT = 30, 5
METRICS = ("acc_top3", "mrr", "brier", "aurc", "acc_161km_top3", "expected_km", "radius_coverage", "median_radius_km")


def draw_candidates(
    random: Random,
    n: int,
    skill: float = 2,
    steps: int = 0,
    unanswered: float = 0,
    missing: str = "worst",
    authors: int = 0,
    replicates: int = 1,
) -> Iterator[View]:
    """Draw `n` items' candidates, with the gold's logit ahead by `skill` and a confidence of only `steps` values.

    The other parameters are as in `simulated.draw_geolocation`.
    """
    author = draw_clusters(random, n, authors)
    gold, shared = random.zipf(1.5, n) % CLASS_COUNT, random.normal(0, 0.7, (n, CLASS_COUNT))
    runs = list_runs(replicates)
    classes, errors = {}, {}
    for run, system in runs.items():
        margin = skill + (0.7 if replicates > 1 else scale_effect(0.5, 8 * authors or n)) * (system == BETTER)
        margin += random.normal(0, 5 * SEED_DEVIATIONS[system] if replicates > 1 else 0)
        logits = shared + random.normal(0, 0.7, (n, CLASS_COUNT))
        logits[np.arange(n), gold] += margin + random.normal(0, 0.6 if authors else 0, n)[author]
        order = np.argsort(-logits, axis=1)[:, :CANDIDATE_COUNT]
        p = np.take_along_axis(special.softmax(skill * logits, axis=1), order, axis=1)
        km = 400.0 * abs(order - gold[:, None]) + random.lognormal(2.5, 1, (n, CANDIDATE_COUNT))
        confidence = np.ceil(p[:, 0] * steps) if steps else None
        uncertainty = PredictionUncertainty(
            np.repeat(np.arange(n), CANDIDATE_COUNT - 1), p[:, 0], p[:, 1:].ravel(), confidence, 3000 * (1 - p[:, 0])
        )
        is_answered = random.random(n) >= unanswered
        classes[run] = CandidateClasses(
            uncertainty, np.where(is_answered, order[:, 0], ABSENT), order[:, 1:].ravel(), gold
        )
        errors[run] = CandidateErrors(uncertainty, np.where(is_answered, km[:, 0], np.nan), km[:, 1:].ravel())
    rules = Rules(missing=missing)
    for view in (
        View(
            "city",
            CLASSES,
            ItemIndex(),
            CategoricalTarget(gold),
            {run: c.first for run, c in classes.items()},
            rules,
            candidates=classes,
        ),
        replace(build_distance_view({run: c.first for run, c in errors.items()}, rules), candidates=errors),
    ):
        view = replace(view, items=ItemIndex(clusters=Clusters(author, "author"))) if authors else view
        yield view.add_replicates(runs if replicates > 1 else {})


DRAWS = {
    **{f"n = {n}": partial(draw_candidates, n=n) for n in (30, 200, 2000)},
    **{f"nearly all correct, n = {n}": partial(draw_candidates, n=n, skill=4) for n in (50, 500)},
    "five steps of confidence": partial(draw_candidates, n=270, steps=5),
    **{f"20% unanswered, {m}": partial(draw_candidates, n=200, unanswered=0.2, missing=m) for m in ("worst", "skip")},
    **{f"{a} authors, n = 600": partial(draw_candidates, n=600, authors=a) for a in (12, 60)},
    "3 replicates, n = 300": partial(draw_candidates, n=300, replicates=3),
}
DESIGNS = list_designs("Candidates", DRAWS, METRICS)
