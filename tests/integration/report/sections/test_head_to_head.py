"""The comparison of two systems by metric, class, slice and group, against SciPy and independent counts."""

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from evalrunner import evaluate
from tests.support import campaigns
from tests.support.report_content import build_document, build_variants
from tests.support.simulated_systems import simulate_classifiers

CLASSIFICATION_OPTIONS = {"task": "classification", "metrics": ["acc"], "tests": "paired"}


@pytest.fixture(scope="module", params=["worst", "skip"])
def two_classifiers(request):
    """Return the results and the expected `(n, value_a, value_b, p)` by class. `a` is better on c0, and `b` on c1."""
    missing_policy, rng = request.param, np.random.default_rng(1)
    gold_codes = rng.integers(4, size=800)
    accuracies = {"b": np.array([0.3, 0.9, 0.6, 0.6])[gold_codes], "a": np.array([0.95, 0.5, 0.6, 0.6])[gold_codes]}
    gold, runs, is_correct = simulate_classifiers(rng, gold_codes, accuracies)
    is_answered = rng.random(800) < 0.97
    runs["b"] = runs["b"][is_answered]
    expected = {}
    for code in range(4):
        is_scored = (gold_codes == code) & (is_answered | (missing_policy == "worst"))
        correct_a, correct_b = is_correct["a"][is_scored], (is_correct["b"] & is_answered)[is_scored]
        p = stats.binomtest(np.sum(correct_a & ~correct_b), np.sum(correct_a != correct_b)).pvalue
        expected[f"c{code}"] = np.sum(is_scored), correct_a.mean(), correct_b.mean(), p
    return evaluate(gold, runs, **CLASSIFICATION_OPTIONS, settings={"task.missing": missing_policy}), expected


@pytest.fixture(scope="module")
def many_system_results():
    """25 systems whose error grows with their index. `report.order` puts the worst one first."""
    gold, _ = campaigns.simulate_geolocation("a")
    runs = {f"s{index:02}": gold.assign(lat=gold["lat"] + 0.05 * index) for index in range(25)}
    return evaluate(gold, runs, metrics=["median_km"], tests="paired", settings={"report.order": ["s24"]})


def test_class_comparison_matches_sign_test_with_holm_correction(two_classifiers):
    results, expected = two_classifiers
    table = results.head_to_head.set_index("part").loc[list(expected)]
    assert table[["n", "value_a", "value_b", "p"]].to_numpy(float) == pytest.approx(np.array([*expected.values()]))
    assert table["p_adjusted"].to_numpy() == pytest.approx(multipletests(table["p"], method="holm")[1])


@pytest.mark.parametrize(
    ("report_settings", "expected_winners"),
    [({}, [("c0", "A"), ("c1", "B")]), ({"order": ["b"], "digits": 1}, [("c1", "A"), ("c0", "B")])],
)
def test_class_table_follows_report_order(two_classifiers, report_settings, expected_winners):
    results, _ = two_classifiers
    (variant,) = build_variants(build_document(results, **report_settings), "head-to-head-label").values()
    assert [(row[0], row[-1]) for row in variant.rows if row[-1]] == expected_winners
    difference, interval = variant.rows[0][4:6]
    low, high = map(float, interval.split(" to "))
    assert 0 < low <= float(difference) <= high


def test_class_comparison_of_equal_systems_needs_clusters_to_control_false_positives():
    """Each system is correct on all of an author's items or on none, so the items are not independent."""
    rng, authors = np.random.default_rng(2), np.arange(3000) // 10
    accuracies = {f"s{index}": rng.integers(2, size=300)[authors] for index in range(12)}
    gold, runs, _ = simulate_classifiers(rng, authors % 10, accuracies)

    def compute_false_positive_rate(cluster_by):
        settings = {"stats.cluster_by": cluster_by}
        table = evaluate(gold.assign(author=authors), runs, **CLASSIFICATION_OPTIONS, settings=settings).head_to_head
        return (table.groupby(["system_a", "system_b"])["p_adjusted"].min() <= 0.05).mean()

    assert compute_false_positive_rate("author") <= 0.1
    assert compute_false_positive_rate("none") > 0.8


def test_many_systems_are_compared_with_best_three_only(many_system_results):
    table = many_system_results.head_to_head
    assert set(table["system_a"]) == {"s00", "s01", "s02"}
    assert len(table.groupby(["system_a", "system_b"])) == 24 + 23 + 22


def test_winner_of_error_metric_has_lower_score(many_system_results):
    document = build_document(many_system_results)
    assert build_variants(document, "head-to-head")["s24", "s07"].rows[0][-1] == "B"
    slice_rows = build_variants(document, "head-to-head-distance-place-population")["s24", "s00"].rows
    assert {row[-1] for row in slice_rows} == {"B"}


def test_group_table_is_sorted_by_difference_and_counts_wins():
    gold, runs = campaigns.simulate_polarity("ab", n=900, entities=25)
    results = evaluate(gold, runs, task="replab_polarity", metrics=["acc", "f_rs"], tests="paired")
    scores = results.groups.query("metric == 'f_rs'").pivot(index="group", columns="system", values="value")
    (((system_a, system_b), variant),) = build_variants(build_document(results), "head-to-head-groups-polarity").items()
    differences = scores[system_a] - scores[system_b]
    assert f"A has the better score in {sum(differences > 0)}, and B in {sum(differences < 0)}." in variant.remark
    assert (variant.rows[0][0], variant.rows[-1][0]) == (differences.idxmax(), differences.idxmin())
