"""The view of spans, and its precision, recall and F1, which are pooled over documents."""

from collections.abc import Mapping

import numpy as np

from evalrunner.data.items import ItemIndex
from evalrunner.data.rules import Rules
from evalrunner.data.targets import NumericTarget
from evalrunner.data.view_kinds import ViewKind
from evalrunner.data.views import View
from evalrunner.metrics.metric import metric
from evalrunner.metrics.tally import Tally
from evalrunner.stats.estimates import Estimate, Ratio
from evalrunner.utils.arrays import Bools, Ints

# Finding no span is a valid prediction, so the view has no coverage.
SPANS = ViewKind("spans", ("f1", "precision", "recall"), has_answers=False)
POOLING_MEANING = "P, R and F1 of spans are pooled over documents."


def build_span_view(
    item_documents: Ints, is_span: Bools, runs: Mapping[str, tuple[Bools, Ints]], items: ItemIndex
) -> View:
    """Return the view of spans. An item's prediction is a pair of counts: correct spans and predicted spans.

    A document's spurious spans are counted in its first item. This is valid because no cluster or slice splits a
    document.

    Args:
        item_documents: Each item's document, from 0.
        is_span: Whether each item is a gold span. Any other item is the placeholder of a document without spans.
        runs: For each run, whether it matched each item, and its number of spurious spans in each document.
        items: The item index.
    """
    first_items = np.unique(item_documents, return_index=True)[1]
    predictions = {}
    for name, (is_matched, spurious_counts) in runs.items():
        correct_counts, predicted_counts = is_matched.astype(np.int32), is_matched.astype(np.int32)
        predicted_counts[first_items] += spurious_counts
        predictions[name] = np.column_stack([correct_counts, predicted_counts])
    return View(SPANS.name, SPANS, items, NumericTarget(is_span.astype(np.int8)), predictions, Rules())


@metric("P", SPANS, unit="share", form=Ratio, meaning=POOLING_MEANING)
def precision(tally: Tally) -> Estimate:
    """Compute the proportion of predicted spans that match a gold span."""
    correct_counts, predicted_counts = tally.answers.T
    return Ratio(correct_counts, predicted_counts)


@metric("R", SPANS, unit="share", form=Ratio, meaning=POOLING_MEANING)
def recall(tally: Tally) -> Estimate:
    """Compute the proportion of gold spans that a predicted span matches."""
    correct_counts, _ = tally.answers.T
    return Ratio(correct_counts, tally.gold)


@metric("F1", SPANS, unit="share", form=Ratio, meaning=POOLING_MEANING)
def f1(tally: Tally) -> Estimate:
    """Compute the harmonic mean of precision and recall."""
    correct_counts, predicted_counts = tally.answers.T
    return Ratio(2 * correct_counts, predicted_counts + tally.gold)


METRICS = (precision, recall, f1)
