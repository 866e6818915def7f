"""Compare the scores of spans with scikit-learn, and their paired test with SciPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import precision_recall_fscore_support

from evalrunner import evaluate
from tests.support import get_score
from tests.support.toponyms import NO_SPAN, ROME, build_span_table, evaluate_spans

DOCUMENTS = "abcd"
POSITION_SETS = st.sets(st.tuples(st.sampled_from(DOCUMENTS), st.integers(0, 5)), min_size=1)


def build_rows(positions):
    return [(document, start, start + 1, "x", *ROME) for document, start in sorted(positions)]


@settings(max_examples=20)
@given(POSITION_SETS, POSITION_SETS)
def test_span_scores_match_scikit_learn(gold_positions, run_positions):
    gold = [*build_rows(gold_positions), *((document, *NO_SPAN) for document in DOCUMENTS)]
    results = evaluate_spans(gold, build_rows(run_positions), {"task.match": "exact", "metrics": ["own"]})

    positions = sorted(gold_positions | run_positions)
    *expected, _ = precision_recall_fscore_support(
        [position in gold_positions for position in positions],
        [position in run_positions for position in positions],
        average="binary",
    )
    actual = [get_score(results, "spans", "run", metric) for metric in ("precision", "recall", "f1")]
    assert actual == pytest.approx(expected)


def test_paired_test_of_recall_matches_t_test_over_equally_long_documents():
    rng, shape = np.random.default_rng(0), (40, 6)  # documents, and spans in each
    gold = build_span_table(
        [(f"d{document}", 9 * span, 9 * span + 4, "Rome", *ROME) for document, span in np.ndindex(shape)]
    )
    found_masks = {name: rng.random(shape) < rng.beta(skill, 1, (shape[0], 1)) for name, skill in (("a", 1), ("b", 2))}
    runs = {name: gold[is_found.ravel()] for name, is_found in found_masks.items()}
    results = evaluate(gold, runs, task="toponyms", granularities=[], metrics=["own"])

    (p_value,) = results.tests.query("test == 'paired' and metric == 'recall'")["p"]
    expected = stats.ttest_rel(*(is_found.mean(axis=1) for is_found in found_masks.values()))
    assert p_value == pytest.approx(expected.pvalue)
    assert "unit document" in results.about.signature
