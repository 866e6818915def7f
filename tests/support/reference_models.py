"""The default reference models, and a small corpus to train them on."""

import numpy as np
import yaml

from evalrunner.baselines.models.corpus import Corpus
from tests.support import ROOT

MODELS = yaml.safe_load((ROOT / "conf/systems/local.yaml").read_text())["models"]
# They lie on both sides of the antimeridian.
TOWNS = {"suva": (-18.1, 178.4), "taveuni": (-16.8, 180.0), "apia": (-13.8, -171.8), "tonga": (-21.1, -175.2)}
TEST_TEXTS = [f"the {town} and" for town in TOWNS]


def simulate_corpus(user_counts=(32, 32, 32, 32)):
    """Return `user_counts` users for each of `TOWNS`. A text is the town's name and three stop words."""
    rng = np.random.default_rng(0)
    towns = rng.permutation(np.repeat(np.arange(len(user_counts)), user_counts))
    lat, lon = (np.array(list(TOWNS.values()))[towns] + rng.normal(0, 0.02, (len(towns), 2))).T
    texts = [" ".join([list(TOWNS)[town], *rng.choice(["the", "and", "of", "to"], 3)]) for town in towns]
    return Corpus(texts, lat, (lon + 180) % 360 - 180, towns)


def find_towns(points):
    """Return the town within 0.1° of each of `points`, or None."""
    return [_find_town(lat, lon) for lat, lon in zip(*points, strict=True)]


def _find_town(lat, lon):
    for name, (town_lat, town_lon) in TOWNS.items():
        if np.hypot(lat - town_lat, (lon - town_lon + 180) % 360 - 180) < 0.1:
            return name
    return None
