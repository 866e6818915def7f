"""The metrics of candidates, against scikit-learn or a literal implementation of their formulas."""

import json
from collections import Counter
from itertools import permutations, product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from geopy.distance import great_circle
from sklearn.calibration import calibration_curve
from sklearn.metrics import brier_score_loss, label_ranking_average_precision_score, top_k_accuracy_score

from evalrunner import evaluate
from tests.support import get_score, get_shared_path

# Two cities in each of three countries.
CITIES = [(48.857, 2.352), (45.764, 4.836), (52.52, 13.405), (48.137, 11.576), (35.69, 139.69), (34.694, 135.502)]
MAX_DISTANCE_KM = np.pi * 6371.009


def compute_aurc(confidences, is_wrong):
    """Return the mean over k of the error rate of the k most confident items. Tied items get their mean error."""
    confidences, is_wrong = np.array(confidences), np.array(is_wrong)
    errors = [is_wrong[confidences == confidence].mean() for confidence in sorted(confidences, reverse=True)]
    return np.mean([np.mean(errors[:k]) for k in range(1, len(errors) + 1)])


def get_scores(results, view, metric_ids):
    return {metric_id: get_score(results, view, "s", metric_id) for metric_id in metric_ids}


@pytest.fixture(scope="module", params=range(3))
def classifier(request):
    """Evaluate a calibrated classifier with a probability for each of seven classes."""
    rng = np.random.default_rng(request.param)
    probabilities = rng.dirichlet(np.full(7, 0.4), 300)
    gold = np.array([rng.choice(7, p=row) for row in probabilities])
    metric_ids = ["acc", "acc_top3", "mrr", "brier", "ece", "aurc"]
    return SimpleNamespace(
        results=evaluate(gold, {"s": probabilities}, task="classification", metrics=metric_ids),
        gold=gold,
        probabilities=probabilities,
        confidences=probabilities.max(axis=1),
        is_correct=probabilities.argmax(axis=1) == gold,
    )


@pytest.fixture(scope="module", params=list(product(range(3), ["worst", "skip"])), ids=str)
def geolocator(request):
    """Evaluate a run with tied probabilities, lists of any length, repeated places and unanswered items.

    `candidates` has the `(city index, probability)` pairs of each answered item, by descending probability.
    """
    seed, missing_policy = request.param
    rng, item_count = np.random.default_rng(seed), 80
    gold_cities = rng.integers(len(CITIES), size=item_count)
    candidates = {}
    for item in range(item_count):
        if rng.random() < 0.85:
            probabilities = sorted(rng.integers(4, size=rng.integers(1, 5)) / 13 + 0.01, reverse=True)
            candidates[item] = [(rng.integers(len(CITIES)), probability) for probability in probabilities]
    radii_km = rng.choice([0, 450, 1000], item_count)
    rows = [
        (item, rank, *CITIES[city], probability, radii_km[item])
        for item in candidates
        for rank, (city, probability) in enumerate(candidates[item], 1)
    ]
    run = pd.DataFrame(rows, columns=["id", "rank", "lat", "lon", "probability", "radius_km"])
    gold = pd.DataFrame([CITIES[city] for city in gold_cities], columns=["lat", "lon"]).rename_axis("id")
    runs = {"s": run.sample(frac=1, random_state=1), "single_point": gold[:-1]}
    settings = {"task.missing": missing_policy, "metrics": ["default", "acc_top2", "acc_500km_top2"]}
    return SimpleNamespace(
        results=evaluate(
            gold, runs, task="geolocation", granularities=["city", "country"], tests="paired", settings=settings
        ),
        gold_cities=gold_cities,
        candidates=candidates,
        radii_km=radii_km,
        scored_items=list(candidates if missing_policy == "skip" else range(item_count)),
    )


def test_aurc_oracle_averages_over_permutations_of_ties():
    confidences, is_wrong = [2, 1, 1, 1, 0], np.array([0, 1, 0, 0, 1])
    areas = [compute_aurc([5, 4, 3, 2, 1], is_wrong[[0, *tie, 4]]) for tie in permutations([1, 2, 3])]
    assert compute_aurc(confidences, is_wrong) == pytest.approx(np.mean(areas))


def test_class_probability_scores_match_scikit_learn(classifier):
    gold, probabilities = classifier.gold, classifier.probabilities
    accuracies, mean_confidences = calibration_curve(
        classifier.is_correct, classifier.confidences, n_bins=10, strategy="uniform"
    )
    bin_sizes = np.histogram(classifier.confidences, np.linspace(0, 1, 11))[0]
    expected = {
        "acc": classifier.is_correct.mean(),
        "acc_top3": top_k_accuracy_score(gold, probabilities, k=3),
        "mrr": label_ranking_average_precision_score(np.eye(7)[gold], probabilities),
        "brier": sum(brier_score_loss(gold == code, probabilities[:, code]) for code in range(7)),
        "ece": np.average(abs(accuracies - mean_confidences), weights=bin_sizes[bin_sizes > 0]),
        "aurc": compute_aurc(classifier.confidences, ~classifier.is_correct),
    }
    assert get_scores(classifier.results, "label", expected) == pytest.approx(expected)


def test_calibration_table_matches_scikit_learn(classifier):
    expected = np.array(
        calibration_curve(classifier.is_correct, classifier.confidences, n_bins=10, strategy="uniform")
    ).T
    assert classifier.results.calibration[["acc", "probability"]].to_numpy() == pytest.approx(expected)


def test_confidence_table_has_accuracy_of_most_confident_half(classifier):
    expected = classifier.is_correct[classifier.confidences > np.median(classifier.confidences)].mean()
    assert classifier.results.confidence.query("share == 0.5")["acc"].item() == pytest.approx(expected)


@pytest.mark.parametrize(("view", "cities_per_place"), [("city", 1), ("country", 2)])
def test_place_scores_of_candidate_points_match_formulas(geolocator, view, cities_per_place):
    item_scores, calibration_gaps = [], Counter()
    for item in geolocator.scored_items:
        if item not in geolocator.candidates:
            item_scores.append({"acc": False, "acc_top2": False, "mrr": 0, "brier": 2, "confidence": -1})
            continue
        gold_place = geolocator.gold_cities[item] // cities_per_place
        places, probabilities = [], Counter()
        for city, probability in geolocator.candidates[item]:
            places.append(city // cities_per_place)
            probabilities[places[-1]] += probability
        confidence, is_correct = round(probabilities[places[0]], 9), places[0] == gold_place
        calibration_gaps[np.ceil(round(confidence * 10, 6))] += confidence - is_correct
        item_scores.append(
            {
                "acc": is_correct,
                "acc_top2": gold_place in places[:2],
                "mrr": 1 / (places.index(gold_place) + 1) if gold_place in places else 0,
                "brier": sum((probabilities[place] - (place == gold_place)) ** 2 for place in range(len(CITIES))),
                "confidence": confidence,
            }
        )
    table = pd.DataFrame(item_scores)
    expected = table[["acc", "acc_top2", "mrr", "brier"]].mean().to_dict()
    expected["ece"] = sum(map(abs, calibration_gaps.values())) / len(geolocator.candidates)
    expected["aurc"] = compute_aurc(table["confidence"], ~table["acc"])
    assert get_scores(geolocator.results, view, expected) == pytest.approx(expected)


def test_distance_scores_of_candidate_points_match_formulas(geolocator):
    item_scores = []
    for item in geolocator.scored_items:
        if item not in geolocator.candidates:
            item_scores.append((False, MAX_DISTANCE_KM, False, MAX_DISTANCE_KM))
            continue
        cities, probabilities = zip(*geolocator.candidates[item], strict=True)
        errors_km = [great_circle(CITIES[geolocator.gold_cities[item]], CITIES[city]).km for city in cities]
        expected_km, radius_km = np.average(errors_km, weights=probabilities), geolocator.radii_km[item]
        item_scores.append((min(errors_km[:2]) <= 500, expected_km, errors_km[0] <= radius_km, radius_km))
    table = pd.DataFrame(item_scores, columns=["acc_500km_top2", "expected_km", "radius_coverage", "radius_km"])
    expected = table.drop(columns="radius_km").mean().to_dict() | {"median_radius_km": table["radius_km"].median()}
    assert get_scores(geolocator.results, "distance", expected) == pytest.approx(expected)


def test_run_without_candidates_scores_nan_on_candidate_metrics(geolocator):
    assert np.isnan(get_score(geolocator.results, "city", "single_point", "mrr"))
    assert np.isnan(get_score(geolocator.results, "distance", "single_point", "expected_km"))
    assert get_score(geolocator.results, "city", "single_point", "acc") > 0.9


def test_aurc_of_imageo_run_matches_formula():
    gold_path, run_path = get_shared_path("imageo/gold.csv"), get_shared_path("imageo/runs/o3.jsonl")
    settings = {"metrics": ["aurc"], "task.missing": "skip", "report.formats": ["items"]}
    results = evaluate(gold_path, run_path, settings=settings, out="out")
    items = pd.read_parquet("out/items.parquet").pivot(index="doc_id", columns="system")
    states = items["state"][items["lat", "o3"].notna()]
    records = map(json.loads, run_path.read_text().splitlines())
    replies = {record["image_file"][:-4]: record["location_info"] for record in records}
    confidences = [float(replies[item_id]["reverse_geocoding"]["confidence"]) for item_id in states.index]
    expected = compute_aurc(confidences, states["o3"] != states["gold"])
    assert get_score(results, "state", "o3", "aurc") == pytest.approx(expected)
