"""Metrics of inter-annotator agreement.

A view's only system is a panel of annotators. Its predictions are label codes of shape (items, annotators).
"""

from dataclasses import replace
from itertools import combinations

import numpy as np

from evalrunner.data.targets import CategoricalTarget
from evalrunner.data.view_kinds import CLUSTERS, ViewKind
from evalrunner.metrics.metric import metric
from evalrunner.metrics.tally import Selection, Tally
from evalrunner.tasks.labels import metrics as label_metrics
from evalrunner.utils.arrays import Ints

PANEL_LABELS = ViewKind("panel_labels", has_answers=False)
PANEL_CLUSTERS = ViewKind("panel_clusters", has_answers=False)
# By the value of `task.views.NAME.kind`.
PANEL_KINDS = {"classes": PANEL_LABELS, "ordinal": PANEL_LABELS, "clusters": PANEL_CLUSTERS}


@metric("Agreement", PANEL_LABELS, unit="share", per_group=False)
def agreement(tally: Tally) -> float:
    """Compute the proportion of items to which all annotators give the same label."""
    codes = tally.answers
    return float((codes == codes[:, :1]).all(axis=1).mean())


@metric("Agreement_{pairs}", PANEL_LABELS, unit="share", per_group=False)
def pairwise_agreement(tally: Tally) -> float:
    """Compute the proportion of items to which two annotators give the same label, averaged over all pairs."""
    return _compute_pairwise_agreement(tally.answers)


@metric("Cohen κ", PANEL_LABELS, unit="correlation", per_group=False)
def cohen_kappa(tally: Tally) -> float:
    """Compute Cohen's κ, averaged over all pairs of annotators. Chance uses each annotator's own label distribution."""
    codes = tally.answers
    label_count = codes.max() + 1
    distributions = [np.bincount(column, minlength=label_count) / len(column) for column in codes.T]
    kappas = []
    for first, second in combinations(range(codes.shape[1]), 2):
        observed = float((codes[:, first] == codes[:, second]).mean())
        kappas.append(_compute_kappa(observed, expected=np.dot(distributions[first], distributions[second])))
    return float(np.mean(kappas))


@metric("Fleiss κ", PANEL_LABELS, unit="correlation", per_group=False)
def fleiss_kappa(tally: Tally) -> float:
    """Compute Fleiss' κ. Chance uses the pooled label distribution of all annotators."""
    codes = tally.answers
    distribution = np.bincount(codes.ravel()) / codes.size
    return _compute_kappa(_compute_pairwise_agreement(codes), expected=np.dot(distribution, distribution))


@metric(label_metrics.f_rs.label, PANEL_CLUSTERS, unit="share", per_group=False)
def f_rs(tally: Tally) -> float:
    """Compute F(R, S) of one annotator's clusters against another's, averaged over all pairs of annotators."""
    scores = []
    for first, second in combinations(tally.view.predictions[tally.system].T, 2):
        pair_view = replace(tally.view, kind=CLUSTERS, target=CategoricalTarget(first), predictions={"second": second})
        pair_tally = Tally(Selection(pair_view, tally.selection.rows), "second")
        scores.append(label_metrics.f_rs.estimate(pair_tally).value)
    return float(np.mean(scores))


METRICS = (agreement, pairwise_agreement, cohen_kappa, fleiss_kappa, f_rs)


def _compute_pairwise_agreement(codes: Ints) -> float:
    return float(np.mean([(first == second).mean() for first, second in combinations(codes.T, 2)]))


def _compute_kappa(observed: float, expected: float) -> float:
    """Return the `observed` agreement corrected for that `expected` by chance, or NaN if `expected` is 1."""
    return (observed - expected) / (1 - expected) if expected < 1 else np.nan
