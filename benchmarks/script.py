"""The baseline: the script that a careful researcher writes. `python benchmarks/script.py GOLD RUNS_DIRECTORY`.

It computes the paper's scores, correlations and 13 tests at four granularities, with no intervals, report or tracking.
"""

import json
import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import reverse_geocoder
from scipy import stats
from sklearn.metrics import precision_recall_fscore_support

KEYS_BY_GRANULARITY = {
    "city": ("name", "admin1", "cc"),
    "county": ("admin2", "admin1", "cc"),
    "state": ("admin1", "cc"),
    "country": ("cc",),
}


def read_points(path: Path, ids: list[str] | None = None) -> tuple[list[str], np.ndarray]:
    """Return the ids of the Listing 1 file `path`, and its points in the order of `ids`."""
    entries = json.loads(path.read_text())
    ids = ids or list(entries)
    return ids, np.array([(float(entries[i]["lat"]), float(entries[i]["lon"])) for i in ids])


def compute_haversine_km(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return the distances between the rows of `a` and `b`, which are (lat, lon)."""
    (lat_a, lon_a), (lat_b, lon_b) = np.radians(a).T, np.radians(b).T
    h = np.sin((lat_b - lat_a) / 2) ** 2 + np.cos(lat_a) * np.cos(lat_b) * np.sin((lon_b - lon_a) / 2) ** 2
    return 2 * 6371.009 * np.arcsin(np.sqrt(h.clip(0, 1)))


def geocode_points(points: np.ndarray, codes: dict[str, dict]) -> dict[str, np.ndarray]:
    """Return the code of each of `points`' places by granularity, adding new places to `codes`."""
    found = reverse_geocoder.search([tuple(point) for point in points.tolist()], mode=1, verbose=False)
    return {
        granularity: np.array(
            [codes[granularity].setdefault(tuple(p[k] for k in keys), len(codes[granularity])) for p in found]
        )
        for granularity, keys in KEYS_BY_GRANULARITY.items()
    }


def run_sign_test(differences: np.ndarray) -> float:
    """Return the two-sided p-value of the sign test on `differences`."""
    wins, losses = int((differences > 0).sum()), int((differences < 0).sum())
    return stats.binomtest(wins, wins + losses).pvalue if wins + losses else 1.0


def run_proportion_test(a: float, b: float, n: int) -> float:
    """Return the p-value of the z-test of the proportions `a` and `b`, each of `n` items."""
    pooled = (a + b) / 2
    return 2 * stats.norm.sf(abs(a - b) / np.sqrt(2 * pooled * (1 - pooled) / n))


def main(gold_path: Path, runs: Path) -> None:
    """Evaluate the files in the directory `runs` against `gold_path`."""
    codes: dict[str, dict] = {granularity: {} for granularity in KEYS_BY_GRANULARITY}
    ids, gold_points = read_points(gold_path)
    gold = geocode_points(gold_points, codes)
    scores: dict[tuple[str, str], list[float]] = {}
    is_correct, per_place = {}, {}
    names = sorted(runs.iterdir())
    for name in names:
        points = read_points(name, ids)[1]
        errors, places = compute_haversine_km(points, gold_points), geocode_points(points, codes)
        row = {("distance", "median_km"): np.median(errors), ("distance", "mean_km"): errors.mean()}
        row["distance", "acc_161km"] = (errors <= 161).mean()
        for granularity in KEYS_BY_GRANULARITY:
            is_correct[granularity, name] = places[granularity] == gold[granularity]
            labels = np.unique(gold[granularity])
            micro = precision_recall_fscore_support(gold[granularity], places[granularity], average="micro")[:3]
            macro = precision_recall_fscore_support(
                gold[granularity], places[granularity], labels=labels, average=None, zero_division=0
            )[:3]
            per_place[granularity, name] = macro
            row[granularity, "acc"] = is_correct[granularity, name].mean()
            for metric, pooled, values in zip(("p", "r", "f1"), micro, macro, strict=True):
                row[granularity, f"{metric}_micro"], row[granularity, f"{metric}_macro"] = pooled, values.mean()
        for key, value in row.items():
            scores.setdefault(key, []).append(float(value))

    taus = [stats.kendalltau(scores[a], scores[b]) for a, b in combinations(scores, 2)]
    p = []
    for granularity in KEYS_BY_GRANULARITY:
        for (i, a), (j, b) in combinations(enumerate(names), 2):
            p.append(run_sign_test(is_correct[granularity, a].astype(int) - is_correct[granularity, b]))
            for metric in ("acc", "p_micro", "r_micro"):
                p.append(run_proportion_test(scores[granularity, metric][i], scores[granularity, metric][j], len(ids)))
            for x, y in zip(per_place[granularity, a], per_place[granularity, b], strict=True):
                p += [run_sign_test(x - y), stats.ttest_rel(x, y).pvalue, stats.wilcoxon(x, y).pvalue]
    print(json.dumps({"mean_km": scores["distance", "mean_km"], "correlations": len(taus), "tests": len(p)}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
