"""Random annotations for all of RepLab's subtasks."""

import numpy as np
import pandas as pd

KEY_COLUMNS = ["entity_id", "tweet_id"]


def simulate_full_task(seed):
    """Return 120 tweets of three entities, with a text and random labels for filtering, priority and topic."""
    rng = np.random.default_rng(seed)
    keys = pd.DataFrame({"entity_id": np.repeat(["A", "B", "C"], 40), "tweet_id": np.arange(120)})
    return keys.assign(
        filtering=rng.choice(["RELATED", "UNRELATED"], 120, p=[0.7, 0.3]),
        priority=rng.choice(["ALERT", "UNIMPORTANT", "MILDLY_IMPORTANT"], 120),
        topic=rng.integers(4, size=120),
        text=[f"w{index % 7} x{index % 5}" for index in range(120)],
    )
