"""A suite in MLflow."""

from pathlib import Path

import pytest

from tests.support.mlflow_store import create_local_store, list_artifact_names, open_local_store, search_runs
from tests.support.suites import EXPECTED_ACCURACIES, SUITE_ARGUMENTS, read_accuracies, write_suite


def test_suite_is_logged_as_parent_of_its_datasets(cli, tmp_path):
    write_suite(tracking="local")
    create_local_store()
    cli(*SUITE_ARGUMENTS, f"datasets.news.task.gold={tmp_path / 'news/gold.csv'}")

    client = open_local_store()
    (suite_run,) = search_runs(client, "suite", "classification")
    assert suite_run.data.metrics["mean/label acc/a"] == pytest.approx(0.75)
    assert "p_adjusted/label acc/a vs b" in suite_run.data.metrics
    assert list_artifact_names(client, suite_run) >= {"suite.csv", "suite_tests.csv", "config.yaml"}
    parents = {
        run.info.run_name: run.data.tags["mlflow.parentRunId"]
        for run in search_runs(client, "evaluation", "classification")
    }
    assert parents == dict.fromkeys(["news", "blogs"], suite_run.info.run_id)
    assert not [path for path in Path("mlruns").rglob("*.*") if str(tmp_path) in path.read_text()]

    cli("render", suite_run.info.run_id, "report.formats=[text]", "out=copy")
    assert read_accuracies("copy") == EXPECTED_ACCURACIES
