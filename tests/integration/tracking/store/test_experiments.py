"""The choice of the experiment to log to, in a real SQLite store, with and without MLflow's client."""

import pytest
from mlflow.exceptions import MlflowException

from evalrunner import UserError
from tests.support.mlflow_store import create_local_store


@pytest.fixture(params=["direct", "client"])
def store(request, monkeypatch):
    if request.param == "client":
        monkeypatch.setattr("evalrunner.tracking.store.sqlite_writer.TESTED_REVISIONS", set())
    return create_local_store()


def create_writer(store, name=None):
    return store.create_writer(name, "task", lambda: None)


def test_create_writer_adds_suffix_to_name_of_deleted_experiment(store):
    for expected_name in ("task", "task (2)", "task (3)"):
        writer = create_writer(store)
        assert writer.client.get_experiment(writer.experiment_id).name == expected_name
        writer.client.delete_experiment(writer.experiment_id)


def test_create_writer_uses_experiment_id_from_environment(store, monkeypatch):
    experiment_id = store.open_client(create=False).create_experiment("existing")
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", experiment_id)
    assert create_writer(store).experiment_id == experiment_id


def test_start_run_in_deleted_experiment_from_environment_raises(store, monkeypatch):
    client = store.open_client(create=False)
    experiment_id = client.create_experiment("deleted")
    client.delete_experiment(experiment_id)
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", experiment_id)
    with pytest.raises(MlflowException, match="'active' state"), create_writer(store).start_run("run", {}):
        pass


@pytest.mark.parametrize("name", [" ", "x" * 501], ids=["blank", "long"])
def test_create_writer_with_invalid_experiment_name_raises(store, name):
    with pytest.raises(UserError, match=r"tracking\.experiment"):
        create_writer(store, name)
