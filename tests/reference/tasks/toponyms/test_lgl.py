"""Score the outputs of five geoparsers on the LGL corpus, with the matching of Gritta et al."""

import pytest

from evalrunner import evaluate
from tests.support import get_score, get_shared_path
from tests.support.toponyms import get_span_counts

# Correct, spurious and missed spans.
SPAN_COUNTS = {
    "clavin": [1977, 456, 2485],
    "edin": [2439, 971, 2023],
    "geo": [2643, 662, 1819],
    "topo": [2840, 667, 1622],
    "yahoo": [2434, 1358, 2028],
}
DIGITS_BY_METRIC = {"coverage": 4, "auc_log": 4, "acc_161km": 4, "auc_cdf": 3}
DISTANCE_SCORES = {
    "clavin": [0.4431, 0.2555, 0.7056, 0.749],
    "edin": [0.5466, 0.2491, 0.7597, 0.761],
    "geo": [0.5923, 0.2880, 0.6776, 0.719],
    "topo": [0.6365, 0.3801, 0.6320, 0.628],
    "yahoo": [0.5455, 0.3361, 0.7182, 0.685],
}


@pytest.fixture(scope="module")
def results():
    directory = get_shared_path("lgl/spans")
    options = {"task": "toponyms", "granularities": [], "metrics": ["own", *DIGITS_BY_METRIC], "tests": []}
    settings = {"task.match_by_system": {"topo": "text"}}
    return evaluate(directory / "gold.txt", directory / "runs", settings=settings, **options)


def test_lgl_span_counts_match_reference(results):
    assert dict(zip(results.spans["system"], get_span_counts(results), strict=True)) == SPAN_COUNTS


@pytest.mark.parametrize("system", DISTANCE_SCORES)
def test_lgl_distance_scores_match_reference(results, system):
    actual = [
        round(get_score(results, "distance", system, metric), digits) for metric, digits in DIGITS_BY_METRIC.items()
    ]
    assert actual == DISTANCE_SCORES[system]
