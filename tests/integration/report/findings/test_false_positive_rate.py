"""How often the findings claim a difference between systems that have the same distribution."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from evalrunner import evaluate
from tests.support.report_content import list_findings
from tests.support.simulated_systems import Geolocator, simulate_geolocators

METRICS = ["acc", "f1_macro", "acc_161km", "median_km", "mean_km"]
CLAIMS = ["is significant over", "is significantly better", "depends on the metric", "Errors are significantly larger"]
REPORT_COUNT = 60
MAX_FALSE_POSITIVE_RATE = 0.07


@pytest.fixture(scope="module")
def equal_system_results():
    rng, all_results = np.random.default_rng(16), []
    for index in range(REPORT_COUNT):
        gold, runs = simulate_geolocators(rng, 150, [Geolocator(0.5, 0.5, 0.3, 0.9)] * (2 + index % 4))
        settings = {"task.missing": "skip" if index % 3 == 0 else "worst"}
        all_results.append(
            evaluate(
                gold,
                runs,
                task="geolocation",
                granularities="country",
                metrics=METRICS,
                tests="paired",
                settings=settings,
            )
        )
    return all_results


def compute_max_claim_rate(all_results):
    """Return the proportion of `all_results` whose findings make the most frequent of `CLAIMS`."""
    claim_counts = Counter()
    for results in all_results:
        text = " ".join(list_findings(results))
        claim_counts.update(claim for claim in CLAIMS if claim in text)
    return max(claim_counts.values(), default=0) / len(all_results)


def remove_corrections(results):
    """Return `results` with adjusted p-values that undo Holm's correction and the findings' Bonferroni correction."""
    tests = results.tests.assign(p_adjusted=results.tests["p"] / len(METRICS))
    return replace(results, tables={**results.tables, "tests": tests})


def test_equal_systems_rarely_get_claim_of_difference(equal_system_results):
    assert compute_max_claim_rate(equal_system_results) <= MAX_FALSE_POSITIVE_RATE


def test_equal_systems_exceed_limit_without_corrections(equal_system_results):
    """This positive control shows that `REPORT_COUNT` reports suffice for the test above to fail."""
    assert compute_max_claim_rate(list(map(remove_corrections, equal_system_results))) > MAX_FALSE_POSITIVE_RATE
