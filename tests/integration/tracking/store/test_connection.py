"""Opening an MLflow store: a foreign one is never migrated, and a new one is a copy of a cached empty store."""

import sqlite3
import subprocess
from contextlib import chdir, closing
from pathlib import Path

import alembic.command
import pytest
import sqlalchemy
from alembic.script import ScriptDirectory
from mlflow.store.db.utils import _get_alembic_config
from mlflow.store.tracking.dbmodels.initial_models import Base

from evalrunner import UserError
from evalrunner.tracking.store.connection import Store
from tests.support import EVALRUNNER, read_scores
from tests.support.mlflow_store import create_local_store, get_local_store_uri, open_local_store
from tests.support.result_directories import DISTANCE_ONLY_OVERRIDES, INPUT_OVERRIDES, write_inputs

UPGRADE_HINT = "mlflow db upgrade"


@pytest.fixture(scope="module")
def older_store_template(tmp_path_factory):
    """Create a store that lacks the 20 newest of MLflow's migrations."""
    directory = tmp_path_factory.mktemp("older")
    uri = get_local_store_uri(directory)
    Base.metadata.create_all(sqlalchemy.create_engine(uri))
    config = _get_alembic_config(uri)
    scripts = list(ScriptDirectory.from_config(config).walk_revisions())
    alembic.command.upgrade(config, scripts[20].revision)
    return directory / "mlflow.db"


@pytest.fixture
def older_store(older_store_template, tmp_path):
    """Copy the older store to the working directory, and assert after the test that it is unchanged."""
    path = older_store_template.copy_into(tmp_path)
    yield
    assert path.read_bytes() == older_store_template.read_bytes()


def test_evaluation_with_older_store_fails_after_saving(cli, older_store):
    write_inputs()
    error_output = cli(*INPUT_OVERRIDES, *DISTANCE_ONLY_OVERRIDES, "report.formats=[]", "out=out", status=1).err
    assert UPGRADE_HINT in error_output
    assert "evalrunner log out" in error_output
    assert read_scores("out")


def test_render_by_run_id_with_older_store_fails(cli, older_store):
    assert UPGRADE_HINT in cli("render", "0" * 32, status=1).err


def test_ui_with_older_store_fails(older_store):
    assert UPGRADE_HINT in subprocess.run([*EVALRUNNER, "ui"], capture_output=True, text=True, timeout=120).stderr


def test_log_to_suggested_store_beside_older_store_succeeds(cli, older_store, unlogged_results):
    cli("log", "out", "tracking.uri=sqlite:///evalrunner.db")
    assert Path("evalrunner.db").exists()


@pytest.mark.parametrize("create", [False, True])
def test_open_client_with_database_of_other_program_raises(tmp_path, create):
    with closing(sqlite3.connect("mlflow.db")) as connection:
        connection.execute("CREATE TABLE recipes (name)")
    original_content = Path("mlflow.db").read_bytes()
    with pytest.raises(UserError, match="another program"):
        Store(get_local_store_uri(), tmp_path).open_client(create)
    assert Path("mlflow.db").read_bytes() == original_content


def test_open_client_with_missing_store_raises(tmp_path):
    with pytest.raises(UserError, match=r"mlflow\.db does not exist"):
        Store(get_local_store_uri(), tmp_path).open_client(create=False)
    assert not Path("mlflow.db").exists()


def test_new_store_does_not_name_directory_where_template_was_created(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALRUNNER_CACHE", str(tmp_path / "cache"))
    for name in ("first project", "second"):
        Path(name).mkdir()
        with chdir(name):
            create_local_store()
    assert open_local_store("second").get_experiment("0").artifact_location == str(tmp_path / "second/mlruns/0")
    assert b"first project" not in Path("second/mlflow.db").read_bytes()
