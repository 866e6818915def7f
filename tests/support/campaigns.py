"""Small simulated gold standards and runs, as DataFrames."""

import numpy as np
import pandas as pd

SPECIAL_CHARACTER_NAMES = [
    "a_b & 50% {x} #1 ~^\\",
    "<script>",
    "=SUM(A1)",
    "Zürich",
    "東京",
    "${oc.env:HOME}",
    "[x]*--'' \"$y$\"",
]
CITIES = np.array(
    [
        (40.7128, -74.006),
        (51.5074, -0.1278),
        (35.6895, 139.6917),
        (48.8566, 2.3522),
        (-6.2146, 106.8451),
        (34.0522, -118.2437),
        (-23.5475, -46.6361),
        (41.85, -87.65),
        (53.4809, -2.2374),
        (-33.8679, 151.2073),
        (45.764, 4.8357),
        (-22.5594, 17.0832),
    ]
)


def simulate_geolocation(names, n=300, seed=0, answered=1.0):
    """Return a gold of `n` points, and a run for each of `names` that covers the proportion `answered` of them."""
    random = np.random.default_rng(seed)
    weights = 1 / np.arange(1, len(CITIES) + 1)
    gold_cities = random.choice(len(CITIES), n, p=weights / weights.sum())

    def build_points(city, noise):
        lat, lon = (CITIES[city] + random.normal(0, noise, (n, 2))).T
        return pd.DataFrame({"id": [f"u{i}" for i in range(n)], "lat": lat, "lon": lon})

    runs = {}
    for name in names:
        city = np.where(random.random(n) < random.uniform(0.3, 0.8), gold_cities, random.integers(len(CITIES), size=n))
        runs[name] = build_points(city, 0.01)[random.random(n) < answered]
    return build_points(gold_cities, 0.005), runs


def simulate_polarity(names, n=400, entities=8, seed=0, answered=1.0):
    """Return a gold of `n` tweets in `entities` groups, and runs as in `simulate_geolocation`."""
    random = np.random.default_rng(seed)
    labels = np.array(["NEGATIVE", "NEUTRAL", "POSITIVE"])
    keys = pd.DataFrame({"entity_id": [f"E{i % entities}" for i in range(n)], "tweet_id": np.arange(n) // entities})
    gold_codes = random.choice(3, n, p=[0.2, 0.3, 0.5])
    runs = {}
    for name in names:
        codes = np.where(random.random(n) < random.uniform(0.2, 0.8), gold_codes, random.integers(3, size=n))
        runs[name] = keys.assign(polarity=labels[codes])[random.random(n) < answered]
    return keys.assign(polarity=labels[gold_codes], language=random.choice(["EN", "ES"], n)), runs


def write_campaign(directory, gold, runs):
    """Write `gold` and `runs` as CSV files in `directory`, and return the overrides that name them."""
    (directory / "runs").mkdir(parents=True)
    gold.to_csv(directory / "gold.csv", index=False)
    for name, run in runs.items():
        run.to_csv(directory / "runs" / f"{name}.csv", index=False)
    return [f"task.gold={directory / 'gold.csv'}", f"systems.runs={directory / 'runs'}"]
