"""Result directories of version 0.1.0 rerun from their saved config, load, log and render, for each kind of task."""

import re
import shutil
from pathlib import Path

import pytest
from mlflow import MlflowClient

import evalrunner
from evalrunner.schema.config import TrackingConfig
from evalrunner.tracking import Tracker
from tests.support import campaigns, read_scores

# The synthetic geolocation data set changes with the gazetteer, so these runs read files of their own.
POINT_ARGUMENTS = ["task.gold={directory}/gold.json", "systems.runs={directory}/runs"]
RELEASE_ARGUMENTS = {
    "points": [*POINT_ARGUMENTS, "granularities=[country]"],
    "unused_settings": [*POINT_ARGUMENTS, "granularities=[]", "task.grouped=true", "task.n=5", "stats.resamples=7"],
    "replab": ["experiment=replab2013", "task=replab_polarity"],
    "annotators": ["task=replab_agreement"],
    "published": ["experiment=mourad2019_published"],
}
SCORE_ROW_PATTERN = re.compile(r"^\S.*  \*?\d\.\d\d.*$", re.MULTILINE)
DECIMAL_PATTERN = re.compile(r"\d+\.\d+")


@pytest.fixture(scope="module")
def input_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("points")
    gold, runs = campaigns.simulate_geolocation("abcdef", n=100)
    (directory / "runs").mkdir()
    for name, points in {"gold": gold, **{f"runs/{system}": run for system, run in runs.items()}}.items():
        points.set_index("id").to_json(directory / f"{name}.json", orient="index")
    return directory


@pytest.fixture(scope="module", params=RELEASE_ARGUMENTS)
def old_directory(request, released, input_directory):
    """Return a result directory that 0.1.0 wrote. Tests must not modify it."""
    arguments = [argument.format(directory=input_directory) for argument in RELEASE_ARGUMENTS[request.param]]
    released(*arguments, "tracking=none", "report.formats=[text]", f"out={request.param}", cwd=input_directory)
    return input_directory / request.param


@pytest.fixture(scope="module")
def log_directory(tmp_path_factory):
    """Yield a function that logs a result directory and returns its systems' MLflow runs in the task's experiment.

    All tests share one tracker, because its worker process takes seconds to start.
    """
    uri = f"sqlite:///{tmp_path_factory.mktemp('store') / 'mlflow.db'}"
    with Tracker(TrackingConfig(enabled=True, uri=uri, experiment=None, run_name=None, tags={})) as tracker:

        def log_and_search(directory):
            parent_id = tracker.log_snapshot(tracker.take_snapshot(directory))
            client = MlflowClient(uri)
            experiment = client.get_experiment_by_name(evalrunner.load(directory).about.task)
            query = f"tags.level = 'system' and tags.mlflow.parentRunId = '{parent_id}'"
            return client.search_runs([experiment.experiment_id], query)

        yield log_and_search


def read_csv_files(directory):
    return {path.name: path.read_bytes() for path in directory.glob("*.csv")}


def test_saved_config_reproduces_scores(cli, old_directory):
    rerun = cli(f"--config-name={old_directory}/config.yaml", "out=new")
    assert ("task.grouped has no effect" in rerun.err) == (old_directory.name == "unused_settings")
    assert read_scores("new") == pytest.approx(read_scores(old_directory), nan_ok=True)
    assert set(evalrunner.load("new").about.systems) == set(evalrunner.load(old_directory).about.systems)


def test_copied_config_reproduces_scores(cli, old_directory):
    shutil.copy(old_directory / "config.yaml", "copy.yaml")
    cli("--config-name=copy.yaml", "report.formats=[]", "out=new")
    assert read_scores("new") == pytest.approx(read_scores(old_directory), nan_ok=True)


def test_load_returns_every_table(old_directory):
    assert {f"{name}.csv" for name in evalrunner.load(old_directory).tables} == read_csv_files(old_directory).keys()


def test_log_creates_run_per_system(old_directory, log_directory):
    shutil.copytree(old_directory, "old")
    runs = log_directory(Path("old"))
    assert {run.data.tags["system"] for run in runs} == set(evalrunner.load("old").about.systems)
    assert read_csv_files(Path("old")) == read_csv_files(old_directory)


def test_render_keeps_tables_and_printed_scores(cli, old_directory):
    shutil.copytree(old_directory, "old")
    cli("render", "old")
    provenance = evalrunner.load(old_directory).about
    assert read_csv_files(Path("old")) == read_csv_files(old_directory)
    assert evalrunner.load("old").about == provenance

    # The rows that name systems are skipped: there, 0.1.0 called systems tied if their printed digits were equal.
    old_rows = SCORE_ROW_PATTERN.findall((old_directory / "report.txt").read_text())
    old_rows = [row for row in old_rows if not any(f"  {system}" in row for system in provenance.systems)]
    assert len(old_rows) > 5
    new_rows = Path("old/report.txt").read_text().splitlines()
    for old_row in old_rows:
        label = old_row.split("  ")[0]
        matching_text = " ".join(row for row in new_rows if row.startswith(label))
        assert set(DECIMAL_PATTERN.findall(old_row)) <= set(DECIMAL_PATTERN.findall(matching_text)), old_row
