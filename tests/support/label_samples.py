"""Simulated gold labels and predictions for three classes."""

import numpy as np

RANDOM = np.random.default_rng(0)
ITEM_COUNT = 60
GOLD_LABELS = RANDOM.choice(["neg", "neu", "pos"], ITEM_COUNT).tolist()
PREDICTIONS = [label if RANDOM.random() < 0.7 else RANDOM.choice(["neg", "neu", "pos"]).item() for label in GOLD_LABELS]
