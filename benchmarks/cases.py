"""Benchmark cases. Each `iterate_` function writes simulated inputs, and yields a name and settings per feature."""

import json
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

import evalrunner
from benchmarks import campaigns, replies
from evalrunner.geocoding.offline import Offline
from tests.support.geocoder_server import FakeGeocoderServer
lazy from benchmarks import label_vectors

SYSTEM_COUNT = 4
COORDINATE_COLUMNS, NAME_COLUMNS = ["lat", "lon"], ["id", "city", "country"]
Case = tuple[str, dict]


def iterate_geolocation_cases(directory: Path, user_count: int, seed: int) -> Iterator[Case]:
    """Yield the input formats, exports, reports, reference models and the online cache."""
    data = campaigns.write_geolocation(directory, user_count, SYSTEM_COUNT, seed)
    files = {"task.gold": data / "gold.json", "systems.runs": data / "runs"}
    yield "Listing 1", files
    frames = {path.stem: read_points(path) for path in sorted((data / "runs").iterdir())}
    for name, write in WRITERS.items():
        if not (runs := data / name).exists():
            runs.mkdir()
            for system, frame in frames.items():
                write(frame, runs / system)
        yield name, files | {"systems.runs": runs}
    gold = read_points(data / "gold.json")
    gold.assign(band=np.arange(user_count) % 10).to_csv(data / "sliced.csv", index=False)
    yield "a slice of 10 levels", files | {"task.gold": data / "sliced.csv", "task.slices": ["band"]}
    yield (
        "randomization, 3 metrics",
        files | {"tests": ["randomization"], "metrics": ["acc", "f1_macro", "median_km"]},
    )
    for format_ in ("geocoded", "items"):
        yield f"`{format_}` export", files | {"report.formats": [format_]}
    yield "all three reports", files | {"report.formats": ["html", "latex", "text"]}

    words = (
        (gold[["lat", "lon"]] // 2)
        .astype(int)
        .astype(str)
        .agg("x".join, axis=1)
        .where(np.arange(user_count) % 3 > 0, "")
    )
    noise = np.random.default_rng(seed).zipf(1.2, (user_count, 10)) % 50_000
    posts = gold.assign(
        text=[f"c{cell} " + " ".join(f"w{w}" for w in row) for cell, row in zip(words, noise, strict=True)]
    )
    posts[: user_count // 10].to_csv(data / "test.csv", index=False)
    posts[user_count // 10 : user_count // 5].to_csv(data / "train.csv", index=False)
    yield (
        "reference models, on a tenth",
        {"task.gold": data / "test.csv", "task.train": data / "train.csv", "systems": "local"},
    )

    gold[: user_count // 4].to_csv(data / "online.csv", index=False)
    with FakeGeocoderServer() as server:
        online = {"task.gold": data / "online.csv", "systems.runs": data / "online.csv", "geocoder": "nominatim"}
        online |= {"geocoder.url": server.url, "geocoder.cache": data / f"cache-{time.time_ns()}.sqlite"}
        evalrunner.evaluate(settings=online)
        yield "warm online cache, on a quarter", online


def iterate_replab_cases(directory: Path, tweet_count: int, seed: int) -> Iterator[Case]:
    """Yield RepLab's topic detection, with and without its baseline."""
    data = campaigns.write_replab(directory, SYSTEM_COUNT, seed, tweet_count)
    files = {"task": "replab_topics", "task.gold": data / "gold.dat", "systems.runs": data / "runs"}
    yield "RepLab topics", files
    texts = {"task.texts": data / "texts.tsv", "task.train_texts": data / "train_texts.tsv"}
    yield "with the Jaccard baseline", files | texts | {"task.train": data / "train.dat"}


def iterate_prediction_cases(directory: Path, user_count: int, seed: int) -> Iterator[Case]:
    """Yield clusters, replicates, place names, candidates, custom regions and toponyms."""
    (data := directory / f"answers-{user_count}-{seed}").mkdir(exist_ok=True)
    random, cities = np.random.default_rng(seed), Offline().cities(50_000)
    gold_cities = random.zipf(1.2, user_count) % len(cities)
    gold = pd.DataFrame(
        {"id": [f"u{n}" for n in range(user_count)], "author": random.integers(user_count // 8, size=user_count)}
    )
    gold = gold.assign(
        **{
            axis: cities[axis].to_numpy()[gold_cities] + random.normal(0, 0.03, user_count)
            for axis in COORDINATE_COLUMNS
        }
    )
    gold.to_csv(data / "gold.csv", index=False)

    def simulate_run(candidates: int = 1) -> pd.DataFrame:
        is_correct = random.random(user_count * candidates) < 0.4 / candidates**0.5
        city = np.where(is_correct, gold_cities.repeat(candidates), random.integers(len(cities), size=len(is_correct)))
        return cities.iloc[city].assign(id=gold["id"].repeat(candidates).to_numpy())

    def write_case(name: str, simulate: Callable[[], pd.DataFrame], count: int = SYSTEM_COUNT) -> dict:
        return {
            "task": "geolocation",
            "task.gold": data / "gold.csv",
            "systems.runs": _write_runs(data / name, simulate, count),
        }

    points = write_case("points", lambda: simulate_run()[["id", *COORDINATE_COLUMNS]])
    yield "clusters of 8 items", points | {"stats.cluster_by": "author"}
    yield "a slice by country", points | {"task.slices": ["country"]}
    seeds = write_case("seeds", lambda: simulate_run()[["id", *COORDINATE_COLUMNS]], 3 * SYSTEM_COUNT)["systems.runs"]
    replicates = {
        f"system{n}": [str(run) for run in sorted(seeds.iterdir())[n::SYSTEM_COUNT]] for n in range(SYSTEM_COUNT)
    }
    yield "three seeds of each", points | {"systems.runs": replicates}
    yield (
        "names as answers",
        write_case("names", lambda: simulate_run()[["id", "name", "country_code"]].set_axis(NAME_COLUMNS, axis=1)),
    )
    probabilities = np.tile([0.4, 0.25, 0.15, 0.1, 0.05], user_count)
    yield (
        "five candidates",
        write_case("five", lambda: simulate_run(5)[["id", *COORDINATE_COLUMNS]].assign(probability=probabilities)),
    )
    squares = [
        {
            "type": "Feature",
            "properties": {"code": f"{x} {y}"},
            "geometry": shapely.box(x, y, x + 5, y + 5).__geo_interface__,
        }
        for x in range(-180, 180, 5)
        for y in range(-90, 90, 5)
    ]
    (data / "zones.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": squares}))
    zones = {"geocoder": "regions", "geocoder.file": data / "zones.geojson", "geocoder.levels": {"zone": "code"}}
    yield "2,592 regions", points | zones

    starts = 20 * (np.arange(user_count) % 8)
    spans = pd.DataFrame({"document": np.arange(user_count) // 8, "start": starts, "end": starts + 6})
    spans.assign(**gold[COORDINATE_COLUMNS]).to_csv(data / "spans.csv", index=False)
    parsed = _write_runs(
        data / "parsed",
        lambda: spans.assign(**simulate_run()[COORDINATE_COLUMNS].reset_index(drop=True)).sample(
            frac=0.8, random_state=random
        ),
    )
    yield "toponyms", {"task": "toponyms", "task.gold": data / "spans.csv", "systems.runs": parsed}


def iterate_label_cases(directory: Path, item_count: int, seed: int) -> Iterator[Case]:
    """Yield classification, teams, ordinal labels, clustering, a gate, a suite and scores per item."""
    (data := directory / f"labels-{item_count}-{seed}").mkdir(exist_ok=True)
    random = np.random.default_rng(seed)

    def write_case(task: str, class_count: int, runs: int = SYSTEM_COUNT) -> dict:
        gold = pd.DataFrame(
            {"id": [f"t{n}" for n in range(item_count)], "label": random.zipf(1.1, item_count) % class_count}
        )
        gold.to_csv(path := data / f"{task}-{class_count}-{runs}.csv", index=False)

        def simulate_run() -> pd.DataFrame:
            is_correct = random.random(item_count) < random.uniform(0.3, 0.8)
            return gold.assign(label=gold["label"].where(is_correct, random.integers(class_count, size=item_count)))

        return {"task": task, "task.gold": path, "systems.runs": _write_runs(path.with_suffix(""), simulate_run, runs)}

    yield "classification, 20 classes", write_case("classification", 20)
    yield "a class per ten items", write_case("classification", item_count // 10)
    yield (
        "30 runs of 10 teams",
        write_case("classification", 20, 30) | {"systems.teams": "run(.)", "task.rank_by": "f1_macro"},
    )
    yield "ordinal, 5 levels", write_case("ordinal", 5)
    yield "clustering", write_case("clustering", item_count // 50)
    classification = write_case("classification", 10)
    yield (
        "a reference and a gate",
        classification | {"systems.reference": "run0-0", "gate.margin": 0.9, "gate.metrics": ["acc"]},
    )
    datasets = {f"set{count}": write_case("classification", count) for count in (3, 5, 8)}
    datasets = {
        name: {key: str(files[key]) for key in ("task.gold", "systems.runs")} for name, files in datasets.items()
    }
    yield "a suite of 3 data sets", {"task": "classification", "datasets": datasets}

    def simulate_scores() -> pd.DataFrame:
        return pd.DataFrame({"id": np.arange(item_count), "score": random.random(item_count).round(4)})

    yield "scores per item", {"task": "item_scores", "systems.runs": _write_runs(data / "scores", simulate_scores)}


def iterate_vector_cases(directory: Path, item_count: int, seed: int) -> Iterator[Case]:
    """Yield label sets and soft labels. Their simulation has its own seed."""
    for task in label_vectors.TASKS:
        gold, runs = label_vectors.write_campaign(directory, task, "JSON Lines", item_count, 20)
        yield f"`{task}`, 20 labels, 2 runs", {"task": task, "task.gold": gold, "systems.runs": runs}


def iterate_reply_cases(directory: Path, reply_count: int, seed: int) -> Iterator[Case]:
    """Yield one run of 2 KB replies for each way to state a prediction."""
    random = np.random.default_rng(seed)
    for index, (name, task, gold, _, answers) in enumerate(replies.iterate_cases(reply_count, random)):
        (data := directory / f"replies-{index}-{reply_count}-{seed}").mkdir(exist_ok=True)
        gold.to_csv(data / "gold.csv", index=False)
        gold[["id"]].assign(response=replies.simulate_replies(answers, random)).to_csv(data / "run.csv", index=False)
        yield f"replies: {name}", {"task": task, "task.gold": data / "gold.csv", "systems.runs": data / "run.csv"}


def _write_runs(directory: Path, simulate: Callable[[], pd.DataFrame], count: int = SYSTEM_COUNT) -> Path:
    directory.mkdir(exist_ok=True)
    for index in range(count):
        simulate().to_csv(directory / f"run{index % 10}-{index // 10}.csv", index=False)
    return directory


def read_points(path: Path) -> pd.DataFrame:
    """Read the Listing 1 file `path` as a DataFrame."""
    return pd.DataFrame.from_dict(json.loads(path.read_bytes()), "index").astype(float).reset_index(names="id")


def _write_geojson(frame: pd.DataFrame, path: Path) -> None:
    features = [
        {"type": "Feature", "properties": {"id": i}, "geometry": {"type": "Point", "coordinates": [lon, lat]}}
        for i, lon, lat in frame[["id", "lon", "lat"]].itertuples(index=False)
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))


WRITERS: dict[str, Callable[[pd.DataFrame, Path], object]] = {
    "JSON Lines": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "irregular JSON": lambda frame, path: frame.assign(note=np.where(frame.index % 2, "x", None)).to_json(
        path, orient="records"
    ),
    "GeoJSON": _write_geojson,
    "CSV": lambda frame, path: frame.to_csv(path, index=False),
    "CSV with a footer": lambda frame, path: path.write_text(frame.to_csv(index=False) + "mean error,12.5\n"),
    "UTF-16, decimal commas": lambda frame, path: frame.to_csv(path, sep=";", decimal=",", encoding="utf-16"),
    "gzipped CSV": lambda frame, path: frame.to_csv(path, index=False, compression="gzip"),
    "Parquet": lambda frame, path: frame.to_parquet(path),
    "xlsx": lambda frame, path: frame.to_excel(path.with_suffix(".xlsx"), index=False),
}
