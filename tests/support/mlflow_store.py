"""Helpers that create and read MLflow stores."""

import json
import tempfile
from contextlib import contextmanager
from pathlib import Path

import mlflow
import pytest

from evalrunner.tracking import worker
from evalrunner.tracking.store.connection import Store
from evalrunner.tracking.uri import DEFAULT_URI


def get_local_store_uri(directory="."):
    """Return the absolute URI of mlflow.db in `directory`. MLflow caches its stores by URI."""
    return f"sqlite:///{Path(directory, 'mlflow.db').absolute()}"


def open_local_store(directory="."):
    """Return a client for mlflow.db in `directory`."""
    return mlflow.MlflowClient(get_local_store_uri(directory))


def create_local_store(directory="."):
    """Create mlflow.db in `directory` from the cached empty store, and return its `Store`."""
    store = Store(get_local_store_uri(directory), scratch_directory=_create_scratch_directory(directory))
    store.open_client(create=True)
    return store


def search_runs(client, level, experiment="wnut"):
    """Return the runs with the tag `level` in the experiment named `experiment`."""
    return client.search_runs([client.get_experiment_by_name(experiment).experiment_id], f"tags.level = '{level}'")


def list_artifact_names(client, run):
    """Return the names of the top-level artifacts of `run`."""
    return {artifact.path for artifact in client.list_artifacts(run.info.run_id)}


def read_logged_scores(client, evaluation_run):
    """Return the metrics of the children of `evaluation_run`, by view, system and metric."""
    parent_filter = f"tags.mlflow.parentRunId = '{evaluation_run.info.run_id}'"
    scores = {}
    for system_run in client.search_runs([evaluation_run.info.experiment_id], parent_filter):
        for key, value in system_run.data.metrics.items():
            view, metric = key.split("/")
            scores[view, system_run.info.run_name, metric] = value
    return scores


def read_curve(client, run, key):
    """Return the points of the metric `key` of `run`, as `(step, value)` in the order of their steps."""
    return sorted((point.step, point.value) for point in client.get_metric_history(run.info.run_id, key))


class InProcessWorker:
    """Executes the worker's requests in this process, which has imported MLflow already. That saves seconds a call."""

    def __init__(self, uri, needs_client):
        self._store = Store(
            get_local_store_uri() if uri == DEFAULT_URI else uri, Path(tempfile.mkdtemp(dir=Path.cwd()))
        )

    def execute_request(self, request):
        return worker.handle_request(json.loads(json.dumps(request)), self._store, send_reply=lambda reply: None)

    def stop(self):
        pass

    keep_for_reuse = stop


@contextmanager
def use_in_process_worker():
    """Replace the worker process by `InProcessWorker` within the block."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr("evalrunner.tracking.tracker.acquire_worker", InProcessWorker)
        yield


def _create_scratch_directory(parent):
    directory = Path(parent, "scratch").absolute()
    directory.mkdir(parents=True)
    return directory
