"""The scores, intervals and tests of a task with groups, against pandas and SciPy on per-entity values."""

from itertools import permutations

import pytest
from scipy import stats

from evalrunner import evaluate
from tests.support import campaigns, compute_gaffke_interval, get_score
from tests.support.replab import KEY_COLUMNS

POLARITY_LEVELS = {"NEGATIVE": 0, "NEUTRAL": 1, "POSITIVE": 2}
ENTITY_COUNT = 8
ALPHA = 0.3


@pytest.fixture(scope="module")
def campaign():
    """Return a gold and three incomplete runs. The run `c` omits the entity E3."""
    gold, runs = campaigns.simulate_polarity("abc", entities=ENTITY_COUNT, answered=0.9)
    runs["c"] = runs["c"][runs["c"]["entity_id"] != "E3"]
    return gold, runs


@pytest.fixture(scope="module")
def results(campaign):
    return evaluate(*campaign, task="replab_polarity", settings={"task.alpha": ALPHA})


@pytest.fixture(scope="module")
def joined_labels(campaign):
    """Return the gold's `polarity` beside the run `c`'s `polarity_run`, indexed by entity."""
    gold, runs = campaign
    joined = gold.merge(runs["c"], "left", KEY_COLUMNS, suffixes=("", "_run"))
    return joined.set_index("entity_id")[["polarity", "polarity_run"]]


@pytest.fixture(scope="module")
def entity_accuracies(joined_labels):
    return (joined_labels["polarity"] == joined_labels["polarity_run"]).groupby("entity_id").mean()


@pytest.fixture(scope="module")
def entity_scores(results):
    """Return the table `groups`, with a row per entity and a column per system and metric."""
    return results.groups.pivot_table("value", "group", ["system", "metric"])


def test_accuracy_is_mean_over_entities_including_unanswered(results, entity_accuracies):
    assert entity_accuracies["E3"] == 0
    assert get_score(results, "polarity", "c", "acc") == pytest.approx(entity_accuracies.mean())


def test_accuracy_interval_contains_gaffke_interval(results, entity_accuracies):
    expected_low, expected_high = compute_gaffke_interval(entity_accuracies, 0, 1)
    # With so few entities, the approximation is conservative.
    assert expected_low - 0.12 < get_score(results, "polarity", "c", "acc", "low") <= expected_low
    assert expected_high <= get_score(results, "polarity", "c", "acc", "high") < expected_high + 0.12


def test_coverage_is_pooled_over_entities(results, campaign):
    gold, runs = campaign
    assert get_score(results, "polarity", "c", "coverage") == len(runs["c"]) / len(gold)


def test_entity_corr_matches_pearson_r_of_entity_means(results, joined_labels):
    means = joined_labels.map(POLARITY_LEVELS.get).groupby("entity_id").mean().dropna()
    expected = stats.pearsonr(means["polarity"], means["polarity_run"]).statistic
    assert get_score(results, "polarity", "c", "entity_corr") == pytest.approx(expected)


def test_f_rs_is_mean_of_weighted_harmonic_means(results, entity_scores):
    reliability, sensitivity = entity_scores["a", "reliability"], entity_scores["a", "sensitivity"]
    expected = (1 / (ALPHA / reliability + (1 - ALPHA) / sensitivity)).mean()
    assert get_score(results, "polarity", "a", "f_rs") == pytest.approx(expected)


@pytest.mark.parametrize(
    ("test_id", "scipy_test"),
    [("macro_t", stats.ttest_rel), ("paired", stats.ttest_rel), ("macro_wilcoxon", stats.wilcoxon)],
)
def test_f_rs_p_value_matches_scipy(results, entity_scores, test_id, scipy_test):
    p_values = results.tests.query("metric == 'f_rs' and system_a == 'a' and system_b == 'b'").set_index("test")["p"]
    expected = scipy_test(entity_scores["a", "f_rs"], entity_scores["b", "f_rs"]).pvalue
    assert p_values[test_id] == pytest.approx(expected)


@pytest.mark.parametrize(("system_a", "system_b"), list(permutations("abc", 2)))
def test_uir_matches_counts_of_dominated_entities(results, entity_scores, system_a, system_b):
    scores_a, scores_b = (entity_scores[system][["reliability", "sensitivity"]] for system in (system_a, system_b))
    count_a, count_b = (scores_a >= scores_b).all(axis=1).sum(), (scores_b >= scores_a).all(axis=1).sum()
    row = results.uir.set_index(["system_a", "system_b"]).loc[system_a, system_b]
    assert row[["improves", "improved_by", "uir"]].tolist() == [count_a, count_b, (count_a - count_b) / ENTITY_COUNT]
