"""Generate a synthetic corpus: 300 documents that name real cities, and the runs of four simulated geoparsers.

Reordering any random draws changes the data.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalrunner.geocoding.offline import Offline
from evalrunner.utils.arrays import Ints

SEED = 2018
DOCUMENT_COUNT = 300
CITY_COUNT = 400
MIN_CITY_POPULATION = 300_000
MEAN_SPANS_PER_DOCUMENT = 7
MAIN_CITY_PROBABILITY = 0.5  # that a toponym is its document's main city
SPAN_SPACING = 80  # in characters, from the start of one toponym to the next
SPURIOUS_TEXTS = ("Turkey", "Jordan", "Victoria", "Chelsea", "Nice")  # place names that have other meanings too


class SystemProfile(NamedTuple):
    """The parameters of a simulated system.

    Args:
        recall: The probability that the system finds a toponym.
        accuracy: The probability that it resolves a found toponym to the correct city.
        spurious_rate: The mean number of spurious spans per document.
    """

    recall: float
    accuracy: float
    spurious_rate: float


SYSTEMS = {
    "Avocet": SystemProfile(0.85, 0.70, 2.0),  # high recall, low precision
    "Bunting": SystemProfile(0.60, 0.88, 0.3),  # low recall, high precision
    "Chough": SystemProfile(0.74, 0.78, 0.9),
    "Dipper": SystemProfile(0.50, 0.55, 1.5),
}


def write(directory: Path) -> None:
    """Write the gold and each system's run into `directory`."""
    rng = np.random.default_rng(SEED)
    cities = Offline().cities(MIN_CITY_POPULATION).head(CITY_COUNT)
    cities = cities[["name", "lat", "lon"]].reset_index(drop=True).round(4)
    gold, gold_cities = _generate_gold(cities, rng)
    gold.to_csv(directory / "gold.csv", index=False)

    (directory / "runs").mkdir()
    for name, profile in SYSTEMS.items():
        found_spans = _simulate_found_spans(profile, gold, gold_cities, cities, rng)
        spurious_spans = _simulate_spurious_spans(profile, cities, rng)
        run = pd.concat([found_spans, spurious_spans]).sort_values(["document", "start"])
        run.to_csv(directory / "runs" / f"{name}.csv", index=False)


def _generate_gold(cities: pd.DataFrame, rng: np.random.Generator) -> tuple[pd.DataFrame, Ints]:
    """Return the table of gold spans, and each span's index into `cities`."""
    documents, starts = _generate_positions(rng.geometric(1 / MEAN_SPANS_PER_DOCUMENT, DOCUMENT_COUNT))
    is_main_city = rng.random(len(documents)) < MAIN_CITY_PROBABILITY
    main_cities = rng.integers(CITY_COUNT, size=DOCUMENT_COUNT)
    span_cities = np.where(is_main_city, main_cities[documents], rng.integers(CITY_COUNT, size=len(documents)))
    places = cities.iloc[span_cities]
    return _build_span_table(documents, starts, places["name"].to_numpy(), places), span_cities


def _simulate_found_spans(
    profile: SystemProfile, gold: pd.DataFrame, gold_cities: Ints, cities: pd.DataFrame, rng: np.random.Generator
) -> pd.DataFrame:
    """Return the spans of `gold` that a system finds, with its predicted points."""
    documents = gold["document"].to_numpy()
    is_found = rng.random(len(gold)) < profile.recall + rng.normal(0, 0.1, DOCUMENT_COUNT)[documents]
    # The draws are per document and city, so that a name resolves to the same place throughout a document.
    is_correct = (rng.random((DOCUMENT_COUNT, CITY_COUNT)) < profile.accuracy)[documents, gold_cities]
    random_cities = rng.integers(CITY_COUNT, size=(DOCUMENT_COUNT, CITY_COUNT))[documents, gold_cities]
    places = cities.iloc[np.where(is_correct, gold_cities, random_cities)]
    return _build_span_table(documents, gold["start"].to_numpy(), gold["text"].to_numpy(), places)[is_found]


def _simulate_spurious_spans(profile: SystemProfile, cities: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Return spans with random points, halfway between the positions of gold spans."""
    documents, starts = _generate_positions(rng.poisson(profile.spurious_rate, DOCUMENT_COUNT))
    texts = rng.choice(SPURIOUS_TEXTS, len(documents))
    places = cities.iloc[rng.integers(CITY_COUNT, size=len(documents))]
    return _build_span_table(documents, starts + SPAN_SPACING // 2, texts, places)


def _generate_positions(span_counts: Ints) -> tuple[Ints, Ints]:
    """Return the document and the start of evenly spaced spans. `span_counts` has their number in each document."""
    documents = np.repeat(np.arange(DOCUMENT_COUNT), span_counts)
    return documents, SPAN_SPACING * np.concatenate([np.arange(count) for count in span_counts])


def _build_span_table(documents: Ints, starts: Ints, texts: NDArray, places: pd.DataFrame) -> pd.DataFrame:
    ends = starts + np.array([len(text) for text in texts])
    coordinates = {axis: places[axis].to_numpy() for axis in ("lat", "lon")}
    return pd.DataFrame({"document": documents, "start": starts, "end": ends, "text": texts, **coordinates})
