"""Simulated columns of gold labels, predictions and decoys."""

import numpy as np
import pandas as pd

from tests.support.inputs import format_csv

ROW_COUNT = 60
GENERATOR = np.random.default_rng(0)
IDS = [f"q{index}" for index in range(ROW_COUNT)]
GOLD, PREDICTED, UNRELATED = GENERATOR.integers(3, size=(3, ROW_COUNT))
WORDS = np.array(["negative", "neutral", "positive"])
BINARY_GOLD, FLAG = GENERATOR.integers(2, size=(2, ROW_COUNT))
PROBABILITY = GENERATOR.random(ROW_COUNT)
MATRIX = 0.1 + 0.7 * np.eye(3)[PREDICTED]
TEXTS = [" ".join(f"w{number}x" for number in GENERATOR.integers(3000, size=8)) for _ in IDS]
ORDER = GENERATOR.permutation(ROW_COUNT)
POINTS = {"lat": GENERATOR.uniform(-50, 60, ROW_COUNT).round(4), "lon": GENERATOR.uniform(-170, 170, ROW_COUNT)}


def build_csv(**columns):
    return format_csv(pd.DataFrame({"id": IDS} | columns))
