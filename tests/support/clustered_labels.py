"""Simulate labels that are clustered by author, and look up their p-values."""

import numpy as np
import pandas as pd


def build_labels(authors, per_author, seed=0):
    random = np.random.default_rng(seed)
    n, author = authors * per_author, np.repeat(np.arange(authors), per_author)
    gold = pd.DataFrame({"id": [f"i{i}" for i in range(n)], "label": random.integers(3, size=n), "author": author})
    skills = {name: random.random(authors)[author] for name in "ab"}
    runs = {
        name: gold[["id"]].assign(label=np.where(random.random(n) < skill, gold["label"], random.integers(4, size=n)))
        for name, skill in skills.items()
    }
    return gold, runs


def get_p_value(results, metric, test="paired"):
    return results.tests.query(f"test == '{test}' and metric == '{metric}'")["p"].item()
