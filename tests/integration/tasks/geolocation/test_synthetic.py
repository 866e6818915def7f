"""Test the synthetic data set that geolocation evaluates if no file is named."""

from pathlib import Path

import pandas as pd
import pytest

from evalrunner import UserError, evaluate


@pytest.fixture(scope="module")
def results():
    return evaluate(granularities=[], metrics=["mean_km"], tests=[])


def test_synthetic_data_has_11_systems_and_10000_items(results):
    assert results.about.simulated
    assert len(results.about.ranked_systems) == 11
    assert results.scores["n"].max() == 10_000


def test_synthetic_data_has_at_most_600_distinct_points(results):
    directory = next(Path(path).parent for path in results.about.inputs if path.endswith("gold.jsonl"))
    paths = [directory / "gold.jsonl", *(directory / "runs").iterdir()]
    records = pd.concat(pd.read_json(path, lines=True, engine="pyarrow") for path in paths)
    assert len(paths) == 12
    assert len(records[["lat", "lon"]].drop_duplicates()) <= 600


def test_synthetic_data_with_user_training_file_raises():
    Path("train.csv").write_text("id,lat,lon\na,48.9,2.4\n")
    with pytest.raises(UserError, match="never mixed"):
        evaluate(train="train.csv")
