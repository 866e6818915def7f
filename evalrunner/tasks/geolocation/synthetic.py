"""Generate a synthetic data set like W-NUT's: 10,000 users in 300 real cities, and 11 simulated systems.

The cities come from the gazetteer, so updating the gazetteer changes the data. So does reordering any random draws.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evalrunner.geocoding.offline import Offline
from evalrunner.geometry.sphere import compute_great_circle_km, to_unit_vectors
from evalrunner.utils.arrays import Floats, Ints

SEED = 2019
USER_COUNT = 10_000
TRAINING_USER_COUNT = 5_000
CITY_COUNT = 300
MIN_CITY_POPULATION = 150_000
# Multiplies the populations when the cities are selected, because most of W-NUT's users are in a few countries.
WEIGHT_BY_COUNTRY = {"US": 6, "GB": 4, "ID": 2, "BR": 2, "JP": 1.5, "CN": 0.05, "IN": 0.3}
HOME_OFFSET_SCALES_DEGREES = (0.002, 0.005, 0.01, 0.02, 0.04, 0.06)
NEIGHBOR_DECAY_KM = 300
SHARED_DIFFICULTY_PROBABILITY = 0.6  # makes the systems tend to fail on the same users
CITY_WORD_PROBABILITY = 0.45
COUNTRY_WORD_PROBABILITY = 0.7
VOCABULARY_SIZE = 300


class SystemProfile(NamedTuple):
    """The parameters of a simulated system.

    Args:
        largest_city_accuracy: The probability of a correct prediction in the city with the most users.
        smallest_city_accuracy: That probability in the city with the fewest users.
        nearby_error_probability: The probability that a wrong prediction is a neighboring city.
        coverage: The proportion of users with a prediction.
        predicts_homes: Whether the system predicts the home, as a fine grid can, instead of the city's center.
    """

    largest_city_accuracy: float
    smallest_city_accuracy: float
    nearby_error_probability: float
    coverage: float = 1
    predicts_homes: bool = False


SYSTEMS = {
    # Little urban bias, but large errors.
    "Albatross": SystemProfile(0.66, 0.55, 0.30),
    "Bittern": SystemProfile(0.64, 0.57, 0.28),
    "Curlew": SystemProfile(0.56, 0.58, 0.22),
    # Strong urban bias, but small errors.
    "Dunlin": SystemProfile(0.88, 0.10, 0.80, predicts_homes=True),
    "Egret": SystemProfile(0.85, 0.07, 0.90, predicts_homes=True),
    "Fulmar": SystemProfile(0.86, 0.04, 0.82),
    # Weaker systems.
    "Godwit": SystemProfile(0.50, 0.42, 0.45, coverage=0.85),
    "Heron": SystemProfile(0.52, 0.02, 0.65),
    "Ibis": SystemProfile(0.12, 0.16, 0.40, predicts_homes=True),
    "Jacana": SystemProfile(0.22, 0.02, 0.10),
    "Kestrel": SystemProfile(0.18, 0.03, 0.22),
}


@dataclass(frozen=True)
class _Cities:
    """The cities, sorted by their expected number of users, in descending order.

    Args:
        labels: Each city's class label, in W-NUT's format.
        centers: Each city's (lat, lon).
        homes: The (lat, lon) that all users of a city share. With `centers`, the data has 600 distinct points.
        user_probabilities: The probability that a user lives in each city.
    """

    labels: Sequence[str]
    centers: Floats
    homes: Floats
    user_probabilities: Floats


def write(directory: Path) -> None:
    """Write the gold, the training data and each system's run into `directory`."""
    rng = np.random.default_rng(SEED)
    cities = _generate_cities(rng)
    user_ids = [f"user{index:05}" for index in range(USER_COUNT)]
    gold_cities = _write_users(directory / "gold.jsonl", user_ids, cities, rng)
    _write_users(directory / "train.jsonl", [f"train{index:05}" for index in range(TRAINING_USER_COUNT)], cities, rng)

    neighbor_cdfs = _compute_neighbor_cdfs(cities)
    difficulties = rng.random(USER_COUNT)
    (directory / "runs").mkdir()
    for name, profile in SYSTEMS.items():
        predicted_cities = _simulate_predictions(profile, gold_cities, difficulties, cities, neighbor_cdfs, rng)
        answered_users = np.flatnonzero(rng.random(USER_COUNT) < profile.coverage)
        points = cities.homes if profile.predicts_homes else cities.centers
        records = (_build_record(user_ids[user], predicted_cities[user], cities, points) for user in answered_users)
        _write_json_lines(directory / "runs" / f"{name}.json", records)


def _generate_cities(rng: np.random.Generator) -> _Cities:
    geocoder = Offline()
    table = geocoder.cities(MIN_CITY_POPULATION).sort_values("population", ascending=False, kind="stable")
    weights = table["population"] * table["country_code"].map(WEIGHT_BY_COUNTRY).fillna(1)
    table = table.assign(weight=weights).nlargest(CITY_COUNT, "weight")
    centers = table[["lat", "lon"]].to_numpy().round(5)
    places = geocoder.resolve(*centers.T.copy())
    state_codes = places.levels["state"].codes[places.rows]
    labels = [
        f"{name.replace('-', ' ')}-{_encode_as_letters(state_code)}-{country_code}".lower()
        for name, state_code, country_code in zip(table["name"], state_codes, table["country_code"], strict=True)
    ]
    user_probabilities = _normalize(1 / (np.arange(CITY_COUNT) + 2.0))
    return _Cities(labels, centers, _generate_homes(centers, geocoder, rng), user_probabilities)


def _generate_homes(centers: Floats, geocoder: Offline, rng: np.random.Generator) -> Floats:
    """Return a point near each of `centers`: the last random offset that leaves all of its places unchanged."""

    def geocode_points(points: Floats) -> Ints:
        places = geocoder.resolve(*points.T.copy())
        return np.column_stack([column.codes[places.rows] for column in places.levels.values()])

    homes, center_places = centers, geocode_points(centers)
    for scale in HOME_OFFSET_SCALES_DEGREES:
        candidates = (centers + rng.normal(0, scale, centers.shape)).round(5)
        has_same_places = (geocode_points(candidates) == center_places).all(axis=1, keepdims=True)
        homes = np.where(has_same_places, candidates, homes)
    return homes


def _write_users(path: Path, user_ids: Sequence[str], cities: _Cities, rng: np.random.Generator) -> Ints:
    """Draw a city and a text for each of `user_ids`, write them to `path`, and return the cities."""
    user_cities = rng.choice(CITY_COUNT, len(user_ids), p=cities.user_probabilities)
    records = (
        _build_record(user_id, city, cities, cities.homes) | {"text": _generate_text(city, cities, rng)}
        for user_id, city in zip(user_ids, user_cities.tolist(), strict=True)
    )
    _write_json_lines(path, records)
    return user_cities


def _generate_text(city: int, cities: _Cities, rng: np.random.Generator) -> str:
    """Return five random words, possibly preceded by words that identify `city` and its country."""
    words = []
    if rng.random() < CITY_WORD_PROBABILITY:
        words.append(f"place{city}")
    if rng.random() < COUNTRY_WORD_PROBABILITY:
        country_code = cities.labels[city][-2:]
        words.append(f"slang{country_code}")
    words += [f"word{index}" for index in rng.integers(VOCABULARY_SIZE, size=5)]
    return " ".join(words)


def _compute_neighbor_cdfs(cities: _Cities) -> Floats:
    """Return a row per city with the CDF of its nearby errors, which favor close cities with many users."""
    vectors = to_unit_vectors(*cities.centers.T)
    distances_km = compute_great_circle_km(vectors[:, None], vectors)
    weights = cities.user_probabilities * np.exp(-distances_km / NEIGHBOR_DECAY_KM)
    np.fill_diagonal(weights, 0)
    return np.cumsum(weights / weights.sum(axis=1, keepdims=True), axis=1)


def _simulate_predictions(
    profile: SystemProfile,
    gold_cities: Ints,
    difficulties: Floats,
    cities: _Cities,
    neighbor_cdfs: Floats,
    rng: np.random.Generator,
) -> Ints:
    """Return a predicted city for each user. `difficulties` has a uniform draw per user, which all systems share."""
    largest, smallest = profile.largest_city_accuracy, profile.smallest_city_accuracy
    relative_sizes = 1 - np.log1p(gold_cities) / np.log(CITY_COUNT)  # from 1 in the largest city to 0 in the smallest
    uses_shared_difficulty = rng.random(USER_COUNT) < SHARED_DIFFICULTY_PROBABILITY
    draws = np.where(uses_shared_difficulty, difficulties, rng.random(USER_COUNT))
    is_correct = draws < smallest + (largest - smallest) * relative_sizes

    nearby_cities = (neighbor_cdfs[gold_cities] < rng.random((USER_COUNT, 1))).sum(axis=1).clip(max=CITY_COUNT - 1)
    biased_probabilities = _normalize(cities.user_probabilities ** (1 + largest - smallest))
    random_cities = rng.choice(CITY_COUNT, USER_COUNT, p=biased_probabilities)
    is_nearby = rng.random(USER_COUNT) < profile.nearby_error_probability
    return np.where(is_correct, gold_cities, np.where(is_nearby, nearby_cities, random_cities))


def _build_record(user_id: str, city: int, cities: _Cities, points: Floats) -> dict[str, object]:
    return {"hashed_user_id": user_id, "city": cities.labels[city], "lat": points[city, 0], "lon": points[city, 1]}


def _write_json_lines(path: Path, records: Iterable[dict[str, object]]) -> None:
    path.write_text("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records), encoding="utf-8")


def _encode_as_letters(code: int) -> str:
    """Return `code` as three letters in base 26, to serve as a state's code in a label."""
    return "".join(chr(ord("a") + code // 26**position % 26) for position in range(3))


def _normalize(weights: Floats) -> Floats:
    return weights / weights.sum()
