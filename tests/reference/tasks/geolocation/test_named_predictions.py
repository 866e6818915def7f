"""Score place names on real model outputs, and on a case with known accuracies."""

import pytest

from evalrunner import evaluate
from tests.support import get_case_path, get_score, get_shared_path
from tests.support.geolocation import compute_accuracies

COMPARED_SYSTEMS = ("o3", "gpt-4.1", "gemini-2.5-pro")


@pytest.mark.parametrize("geocoder", ["offline", "labels"])
def test_names_case_has_expected_accuracies(geocoder):
    accuracies = compute_accuracies(get_case_path("names/gold.csv"), get_case_path("names/run.csv"), geocoder=geocoder)
    assert (accuracies["city"], accuracies["country"]) == (0.8, 1)


def test_imageo_names_score_close_to_coordinates():
    gold, run_directory = get_shared_path("imageo/gold.csv"), get_shared_path("imageo/runs")
    compared_runs = {path.stem: path for path in run_directory.iterdir() if path.stem in COMPARED_SYSTEMS}
    options = {"granularities": ["state", "country"], "metrics": ["acc", "acc_161km"], "tests": []}
    point_results, name_results = (
        evaluate(gold, runs, settings={"task.missing": "skip", "task.answers": answers}, **options)
        for runs, answers in ((compared_runs, "points"), (run_directory, "names"))
    )
    assert len(name_results.about.systems) == 10
    for system in COMPARED_SYSTEMS:
        for view, metric in ("country", "acc"), ("state", "acc"), ("distance", "acc_161km"):
            expected = get_score(point_results, view, system, metric)
            assert get_score(name_results, view, system, metric) == pytest.approx(expected, abs=0.03)
