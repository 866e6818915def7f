"""A synthetic RepLab campaign with 24 entities, six systems and three annotators.

All draws come from one generator, so changing their order or number changes the data.
"""

import csv
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from evalrunner.utils.arrays import Bools, Ints

ENTITY_COUNT = 24
TEST_TWEET_COUNT, TRAINING_TWEET_COUNT, TOPIC_COUNT = 200, 100, 14  # per entity
DOMAINS = ("automotive", "banking", "music", "university")
LABELS_BY_VIEW = {
    "filtering": ["UNRELATED", "RELATED"],
    "polarity": ["NEGATIVE", "NEUTRAL", "POSITIVE"],
    "priority": ["UNIMPORTANT", "MILDLY_IMPORTANT", "ALERT"],
}
RELATED = LABELS_BY_VIEW["filtering"].index("RELATED")


class Profile(NamedTuple):
    """The error model of a simulated system or annotator.

    Args:
        copy_rate: The probability that it copies the gold label.
        majority_rate: The probability that it otherwise predicts the most frequent label rather than a random one.
            A high rate raises accuracy and lowers Sensitivity.
        clusters_per_topic: Above 1 it splits the gold topics, and below 1 it merges them.
        coverage: The probability that it answers a tweet.
    """

    copy_rate: float
    majority_rate: float
    clusters_per_topic: float
    coverage: float = 1


SYSTEMS = {
    "Alder": Profile(0.72, 0.1, 1),
    "Birch": Profile(0.62, 0.9, 3),
    "Cedar": Profile(0.64, 0.0, 2),
    "Elm": Profile(0.35, 1.0, 0.3),
    "Hazel": Profile(0.58, 0.3, 0.5, coverage=0.85),
    "Rowan": Profile(0.25, 0.0, 5),
}
ANNOTATORS = {"first": Profile(0.85, 0.5, 1), "second": Profile(0.8, 0.5, 1), "third": Profile(0.75, 0.5, 1)}


def write(directory: Path) -> None:
    """Write the test and training data, the slices, the runs and the annotations into `directory`."""
    rng = np.random.default_rng(2013)
    tweets = pd.concat([_simulate_entity(index, rng) for index in range(ENTITY_COUNT)], ignore_index=True)
    test, train = tweets[tweets["part"] == "test"], tweets[tweets["part"] == "training"]
    for split_name, split in (("test", test), ("train", train)):
        _write_views(split, directory / split_name)
        _write_columns(split, ["tweet_id", "text"], directory / split_name / "texts.tsv")
    _write_columns(test, ["tweet_id", "language"], directory / "language.tsv")
    _write_columns(tweets, ["tweet_id", "part"], directory / "part.tsv")
    _write_columns(tweets.drop_duplicates("entity_id"), ["category"], directory / "entities.tsv")
    for name, profile in SYSTEMS.items():
        run = _simulate_run(test, profile, rng)
        is_answered = rng.random(len(run)) < profile.coverage
        _write_views(run[is_answered], directory / "runs" / name, is_related=test["filtering"] == RELATED)
    annotated_tweets = tweets[: len(tweets) // 4]
    for name, profile in ANNOTATORS.items():
        _write_views(_simulate_run(annotated_tweets, profile, rng), directory / "annotators" / name)


def _simulate_entity(entity_index: int, rng: np.random.Generator) -> pd.DataFrame:
    """Return the tweets of one entity, with their gold labels as codes."""
    tweet_count = TEST_TWEET_COUNT + TRAINING_TWEET_COUNT
    topics = rng.choice(TOPIC_COUNT, tweet_count, p=rng.dirichlet(np.full(TOPIC_COUNT, 0.8)))
    is_related = rng.random(tweet_count) < rng.uniform(0.55, 0.95)
    polarities = _simulate_polarities(topics, rng)
    topic_priorities = np.append([0, 1], rng.choice(3, TOPIC_COUNT - 2, p=[0.42, 0.5, 0.08]))
    texts = _simulate_texts(topics, polarities, is_related, rng)
    return pd.DataFrame(
        {
            "entity_id": f"SIM{entity_index + 1:03}",
            "tweet_id": [str(10**17 + entity_index * 1000 + index) for index in range(tweet_count)],
            "part": ["training"] * TRAINING_TWEET_COUNT + ["test"] * TEST_TWEET_COUNT,
            "category": DOMAINS[entity_index % len(DOMAINS)],
            "language": np.where(rng.random(tweet_count) < 0.78, "EN", "ES"),
            "text": texts,
            "filtering": is_related.astype(int),
            "polarity": polarities,
            "priority": topic_priorities[topics],
            "topics": topics,
        }
    )


def _simulate_polarities(topics: Ints, rng: np.random.Generator) -> Ints:
    """Return each tweet's polarity, which is usually that of its entry of `topics`."""
    distribution = rng.dirichlet([2, 3, 6])
    has_topic_polarity = rng.random(len(topics)) < 0.6
    topic_polarities = rng.choice(3, TOPIC_COUNT, p=distribution)
    return np.where(has_topic_polarity, topic_polarities[topics], rng.choice(3, len(topics), p=distribution))


def _simulate_texts(topics: Ints, polarities: Ints, is_related: Bools, rng: np.random.Generator) -> list[str]:
    """Return texts of three tokens that usually encode the tweet's labels, followed by three random tokens."""
    label_tokens = np.column_stack([np.where(is_related, topics, TOPIC_COUNT), 20 + polarities, 30 + is_related])
    is_informative = rng.random(label_tokens.shape) < 0.75
    noisy_tokens = np.where(is_informative, label_tokens, rng.integers(40, 90, label_tokens.shape))
    tokens = np.column_stack([noisy_tokens, rng.integers(40, 90, (len(topics), 3))])
    return [" ".join(f"w{token}" for token in row) for row in tokens]


def _simulate_run(gold: pd.DataFrame, profile: Profile, rng: np.random.Generator) -> pd.DataFrame:
    """Return the tweets of `gold` with the labels that a system with `profile` predicts."""
    run, tweet_count = gold.copy(), len(gold)
    copy_rates = profile.copy_rate * np.where(gold["language"] == "ES", rng.uniform(0.7, 1), 1)
    for view, labels in LABELS_BY_VIEW.items():
        is_majority = rng.random(tweet_count) < profile.majority_rate
        guesses = np.where(is_majority, gold[view].mode()[0], rng.integers(len(labels), size=tweet_count))
        run[view] = np.where(rng.random(tweet_count) < copy_rates, gold[view], guesses)
    has_gold_topic = rng.random(tweet_count) < copy_rates + 0.15
    topics = np.where(has_gold_topic, gold["topics"], rng.integers(TOPIC_COUNT, size=tweet_count))
    offsets_in_topic = rng.random(tweet_count)
    if profile.clusters_per_topic > 1:
        topics = topics + offsets_in_topic
    run["topics"] = (topics * profile.clusters_per_topic).astype(int)
    return run


def _write_views(tweets: pd.DataFrame, directory: Path, is_related: pd.Series | None = None) -> None:
    """Write a file per view. All but filtering have only the tweets of `is_related`, by default those labelled so."""
    if is_related is None:
        is_related = tweets["filtering"] == RELATED
    tweets = tweets.assign(**{view: np.array(labels)[tweets[view]] for view, labels in LABELS_BY_VIEW.items()})
    for view in (*LABELS_BY_VIEW, "topics"):
        rows = tweets if view == "filtering" else tweets[is_related.loc[tweets.index]]
        _write_columns(rows, ["tweet_id", view], directory / f"{view}.dat")


def _write_columns(tweets: pd.DataFrame, columns: list[str], path: Path) -> None:
    """Write the entity and the `columns` of `tweets` in RepLab's format."""
    path.parent.mkdir(parents=True, exist_ok=True)
    tweets[["entity_id", *columns]].to_csv(path, sep="\t", index=False, quoting=csv.QUOTE_ALL)
