"""With very few sampling units, a difference gets an exact test or none, and a score gets no interval."""

import numpy as np

from evalrunner import evaluate
from tests.support import build_single_view_task, get_case_path, get_score


def evaluate_case(name, task, **options):
    return evaluate(
        get_case_path(f"verdicts/{name}/gold.csv"), get_case_path(f"verdicts/{name}/runs"), task=task, **options
    )


def test_four_discordant_items_get_exact_p_value():
    results = evaluate_case("rare", build_single_view_task(), metrics=["p_macro"], tests="paired")
    assert results.tests["p"].item() == 2 / 2**4


def test_two_groups_get_no_interval_and_no_significant_difference():
    results = evaluate_case("two", build_single_view_task(), settings={"task.grouped": True})
    assert results.tests["p"].min() >= 0.5
    assert np.isnan(get_score(results, "label", "A", "acc", "low"))


def test_entity_correlation_of_three_groups_gets_notes_instead_of_inference():
    results = evaluate_case("three", "replab_polarity", metrics=["acc", "entity_corr"], tests="paired")
    assert set(results.tests["metric"]) == {"acc"}
    assert np.isnan(get_score(results, "polarity", "A", "entity_corr", "low"))
    assert sum("Entity r" in note and "groups" in note for note in results.about.notes) == 2
