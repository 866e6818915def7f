"""The geolocation task on real gold standards and runs, against their authors' scores and the official scorers."""

import pytest

from evalrunner import evaluate
from tests.support import get_score, get_shared_path

# The value of `task.missing`, the metric and the number of decimals of each column of `LGL_SCORES`.
LGL_COLUMNS = [
    ("worst", "coverage", 4),
    ("skip", "auc_log", 4),
    ("skip", "acc_161km", 4),
    ("skip", "auc_cdf", 3),
    ("common", "auc_log", 4),
    ("worst", "acc_161km", 4),
]
LGL_SCORES = {
    "CLAVIN": [0.4431, 0.2555, 0.7056, 0.749, 0.1960, 0.3126],
    "Edinburgh": [0.5466, 0.2491, 0.7597, 0.761, 0.2163, 0.4153],
    "GeoTxt": [0.5923, 0.2880, 0.6776, 0.719, 0.2105, 0.4014],
    "Topocluster": [0.6365, 0.3801, 0.6320, 0.628, 0.3600, 0.4023],
    "Yahoo": [0.5455, 0.3361, 0.7182, 0.685, 0.3471, 0.3918],
}
# The number of answered items, and the median and the mean error in km.
IMAGEO_SCORES = {
    "Llama-3.2-11B-Vision-Instruct-Turbo": (138, 10.4, 685.8),
    "Llama-3.2-90B-Vision-Instruct-Turbo": (204, 1.9, 243.6),
    "Llama-4-Maverick-17B-128E-Instruct-FP8": (252, 32.0, 566.8),
    "claude-3-5-haiku-20241022": (234, 9.8, 500.0),
    "gemini-1.5-pro-latest": (208, 1.5, 165.3),
    "gemini-2.5-flash": (267, 1.8, 297.0),
    "gemini-2.5-pro": (269, 0.7, 275.9),
    "gpt-4.1": (255, 1.4, 227.1),
    "gpt-4.1-mini": (246, 2.8, 294.5),
    "o3": (255, 0.9, 240.7),
}


def evaluate_distances(gold_name, runs_name, metrics, missing="worst"):
    """Score the shared runs `runs_name` on the distance `metrics` only, without geocoding or significance tests."""
    paths = get_shared_path(gold_name), get_shared_path(runs_name)
    settings = {"task.missing": missing}
    return evaluate(*paths, task="geolocation", metrics=metrics, granularities=[], tests=[], settings=settings)


def test_im2gps3k_matches_authors_scores():
    accuracy_metrics = [f"acc_{km}km" for km in (1, 25, 200, 750, 2500)]
    results = evaluate_distances("im2gps3k/gold.csv", "im2gps3k/runs", [*accuracy_metrics, "mean_km"])
    run_paths = sorted(get_shared_path("im2gps3k/runs").iterdir())
    assert len(run_paths) == 6
    for path in run_paths:
        # The last line of a run has its authors' scores.
        *expected_accuracies, expected_mean = map(float, path.read_text().splitlines()[-1].split(","))
        accuracies = [get_score(results, "distance", path.stem, metric) for metric in accuracy_metrics]
        assert accuracies == pytest.approx(expected_accuracies, abs=1e-6)
        assert get_score(results, "distance", path.stem, "mean_km") == pytest.approx(expected_mean, abs=0.02)


@pytest.fixture(scope="module")
def lgl_results():
    """Return the results on LGL, by the value of `task.missing`."""
    metrics = ["auc_log", "auc_cdf", "acc_161km"]
    return {
        missing: evaluate_distances("lgl/gold.json", "lgl/runs", metrics, missing)
        for missing in ("worst", "skip", "common")
    }


@pytest.mark.parametrize("system", LGL_SCORES)
def test_lgl_matches_reference_scores(lgl_results, system):
    scores = [
        round(get_score(lgl_results[missing], "distance", system, metric), decimals)
        for missing, metric, decimals in LGL_COLUMNS
    ]
    assert scores == LGL_SCORES[system]


def test_lgl_common_items_match_reference_count(lgl_results):
    assert get_score(lgl_results["common"], "distance", "Yahoo", "auc_log", "n") == 787


def test_imageo_matches_reference_scores():
    results = evaluate_distances("imageo/gold.csv", "imageo/runs", ["median_km", "mean_km"], missing="skip")
    for system, expected in IMAGEO_SCORES.items():
        item_count = get_score(results, "distance", system, "mean_km", "n")
        median, mean = (get_score(results, "distance", system, metric) for metric in ("median_km", "mean_km"))
        assert (item_count, round(median, 1), round(mean, 1)) == expected, system


@pytest.fixture(scope="module")
def wnut_results():
    """Return the results on W-NUT 2016, by geocoder."""
    paths = get_shared_path("wnut/gold.json"), get_shared_path("wnut/runs")
    options = {"granularities": ["city"], "tests": []}
    city_settings = {"geocoder.file": get_shared_path("wnut/cities.tsv")}
    return {
        "labels": evaluate(*paths, geocoder="labels", **options),
        "cities": evaluate(*paths, geocoder="cities", settings=city_settings, **options),
        "default": evaluate(*paths, **options),
    }


@pytest.mark.parametrize(
    ("system", "accuracy", "median_km", "mean_km"),
    [("always-jakarta", 0.0277, 11721.8, 10262.8), ("gold-city-centre", 1, 8.9, 15.7)],
)
def test_wnut_with_label_geocoder_matches_official_scorer(wnut_results, system, accuracy, median_km, mean_km):
    results = wnut_results["labels"]
    assert get_score(results, "city", system, "acc") == accuracy
    assert get_score(results, "distance", system, "median_km") == pytest.approx(median_km, abs=0.15)
    assert get_score(results, "distance", system, "mean_km") == pytest.approx(mean_km, abs=0.05)


def test_wnut_with_city_geocoder_matches_nearest_city_count(wnut_results):
    assert get_score(wnut_results["cities"], "city", "gold-city-centre", "acc") == 0.9531


def test_wnut_with_city_geocoder_suggests_label_geocoder(wnut_results):
    assert any("geocoder=labels" in note for note in wnut_results["cities"].about.notes)


@pytest.mark.parametrize("geocoder", ["labels", "cities", "default"])
def test_wnut_official_accuracy_is_independent_of_geocoder(wnut_results, geocoder):
    assert get_score(wnut_results[geocoder], "W-NUT", "always-jakarta", "official_acc") == 0.0277
    assert get_score(wnut_results[geocoder], "W-NUT", "gold-city-centre", "official_acc") == 1
