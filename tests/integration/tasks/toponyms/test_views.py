"""Test which items the views of spans, places and distances contain."""

import numpy as np
import pandas as pd
import pytest

from evalrunner import UserError, evaluate
from tests.support import get_score
from tests.support.toponyms import (
    GOLD,
    NO_SPAN,
    PARIS_FRANCE,
    ROME,
    build_span_table,
    evaluate_spans,
    get_span_counts,
)

EMPTY_DOCUMENT = ("c", *NO_SPAN)
SPURIOUS_SPAN = ("c", 0, 4, "Nice", *ROME)
SPANS_WITHOUT_POINTS = [(*span, None, None) for *span, _, _ in GOLD]
MIXED_GOLD = [*GOLD, ("b", 50, 58, "Atlantis", None, None), EMPTY_DOCUMENT]
# One correct point, one wrong point, a match whose gold span has no point, and a spurious span. Rome is missed.
MIXED_RUN = [GOLD[0], ("b", 20, 25, "Paris", *PARIS_FRANCE), ("b", 50, 58, "Atlantis", *ROME), SPURIOUS_SPAN]
GOLD_WITH_METADATA = build_span_table([*GOLD, EMPTY_DOCUMENT]).assign(
    paper=["Sun", "Sun", "Star", "Star"], kind=["x", "y", "x", "x"]
)


def test_document_without_spans_counts_for_precision_but_not_as_item():
    results = evaluate_spans([*GOLD, EMPTY_DOCUMENT], [GOLD[0], SPURIOUS_SPAN])
    assert get_score(results, "spans", "run", "precision") == 0.5
    assert get_score(results, "spans", "run", "precision", "n") == 3


def test_document_without_spans_does_not_count_as_unplaced():
    gold = [*GOLD, ("b", 50, 58, "Atlantic", 0, -30), EMPTY_DOCUMENT]
    about = evaluate_spans(gold, GOLD, {"granularities": ["country"], "metrics": ["acc"]}).about
    assert about.unplaced == {"country": 1}
    assert any("1 of 4 gold items have no country" in note for note in about.notes)


def test_places_and_distances_cover_matched_spans_with_gold_points():
    results = evaluate_spans(MIXED_GOLD, MIXED_RUN, {"granularities": ["country"], "metrics": ["default"]})
    assert get_span_counts(results) == [[3, 1, 1]]
    assert get_score(results, "country", "run", "acc") == 1 / 2
    assert get_score(results, "distance", "run", "acc_161km") == 1 / 2
    assert get_score(results, "distance", "run", "coverage") == pytest.approx(2 / 3)


def test_missing_policy_worst_counts_missed_span_as_wrong():
    results = evaluate_spans(MIXED_GOLD, MIXED_RUN, {"task.missing": "worst"})
    assert get_score(results, "distance", "run", "acc_161km") == pytest.approx(1 / 3)


def test_gold_without_points_has_only_span_view():
    assert set(evaluate_spans(SPANS_WITHOUT_POINTS, GOLD[:1], {"metrics": ["default"]}).scores["view"]) == {"spans"}


def test_run_without_points_has_zero_coverage():
    assert get_score(evaluate_spans(GOLD, SPANS_WITHOUT_POINTS), "distance", "run", "coverage") == 0


def test_run_without_spans_has_undefined_precision_and_zero_f1():
    results = evaluate_spans(GOLD, [("a", *NO_SPAN)])
    assert np.isnan(get_score(results, "spans", "run", "precision"))
    assert get_score(results, "spans", "run", "f1") == 0


@pytest.mark.parametrize("source", ["paper", "papers.csv"])
def test_slices_and_clusters_apply_to_whole_documents(source):
    pd.DataFrame({"id": ["c", "b", "a"], "paper": ["Star", "Star", "Sun"]}).to_csv("papers.csv", index=False)
    run = [GOLD[0], GOLD[2], SPURIOUS_SPAN, ("c", 9, 13, "Nice", *ROME)]
    settings = {"task.slices": [source], "stats.cluster_by": source, "metrics": ["own"]}
    results = evaluate_spans(GOLD_WITH_METADATA, run, settings)
    precision_by_paper = results.slices.query("metric == 'precision'").set_index("level")["value"].to_dict()
    assert precision_by_paper == pytest.approx({"Star": 1 / 3, "Sun": 1})
    assert "unit paper" in results.about.signature


@pytest.mark.parametrize("settings", [{"task.slices": ["kind"]}, {"stats.cluster_by": "kind"}])
def test_slice_or_cluster_varying_within_document_raises(settings):
    with pytest.raises(UserError, match="'kind' varies within a document"):
        evaluate_spans(GOLD_WITH_METADATA, GOLD, settings)


def test_replicates_are_averaged_and_use_rule_of_their_system():
    gold, settings = build_span_table(GOLD), {"task.match_by_system": {"tagger": "exact"}}
    results = evaluate(gold, {"tagger": [gold, gold[:1]]}, task="toponyms", granularities=["city"], settings=settings)
    assert get_score(results, "spans", "tagger", "recall") == pytest.approx(2 / 3)
    assert results.spans["match"].tolist() == ["exact", "exact"]
