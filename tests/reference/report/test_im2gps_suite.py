"""One YAML file over Im2GPS and Im2GPS3k reproduces the accuracies of Müller-Budack et al. (2018)."""

import json
from pathlib import Path

import pandas as pd
import pytest

from tests.support import get_shared_path

METRICS = [f"acc_{km}km" for km in (1, 25, 200, 750, 2500)]
DATASETS = ("im2gps", "im2gps3k")


def read_published_accuracies():
    """Return the authors' own accuracies, which are the last line of each run, by data set, system and metric."""
    return {
        (dataset, path.stem, metric): float(value)
        for dataset in DATASETS
        for path in get_shared_path(f"{dataset}/runs").iterdir()
        for metric, value in zip(METRICS, path.read_text().splitlines()[-1].split(","), strict=False)
    }


def test_suite_has_all_60_published_accuracies(cli):
    datasets = {
        name: {
            "task.gold": str(get_shared_path(f"{name}/gold.csv")),
            "systems.runs": str(get_shared_path(f"{name}/runs")),
        }
        for name in DATASETS
    }
    config = {"task": "geolocation", "granularities": [], "metrics": METRICS, "datasets": datasets}
    Path("paper.yaml").write_text(json.dumps(config))
    cli("--config-name=paper.yaml", "out=out", "tracking=none", "report.formats=[]")
    scores = pd.read_csv("out/suite.csv").query("dataset != 'mean'").set_index(["dataset", "system", "metric"])
    expected = read_published_accuracies()
    assert len(expected) == 60 and scores["value"].to_dict() == pytest.approx(expected, abs=1e-6)
