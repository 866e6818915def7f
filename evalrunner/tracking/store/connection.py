"""Opens or creates an MLflow store without ever migrating it, as it may belong to another installation of MLflow."""

import importlib
import os
import shutil
import sqlite3
from collections.abc import Callable
from contextlib import closing
from functools import cache, cached_property, partial
from importlib.metadata import version
from pathlib import Path

lazy import sqlalchemy
lazy from alembic.migration import MigrationContext
lazy from alembic.script import ScriptDirectory
lazy from mlflow import MlflowClient
lazy from mlflow.environment_variables import MLFLOW_ENABLE_WORKSPACES

from evalrunner.tracking.store import experiments, sqlite_writer
from evalrunner.tracking.store.artifact_relocation import update_artifact_locations
from evalrunner.tracking.store.mlflow_import import import_mlflow
from evalrunner.tracking.store.writer import Writer
from evalrunner.tracking.uri import parse_local_path, parse_sqlite_path
from evalrunner.utils.errors import UserError
from evalrunner.utils.paths import get_scratch_directory, lock_path

DATABASE_SCHEMES = ("sqlite", "postgresql", "mysql", "mssql")
OTHER_STORE_HINT = "Use another store, for example with tracking.uri=sqlite:///evalrunner.db"


class Store:
    """An MLflow store. `sqlite_path` is its database file, or None if it is not an SQLite store.

    Args:
        uri: The tracking URI.
        scratch_directory: An existing directory for temporary files.
    """

    def __init__(self, uri: str, scratch_directory: Path) -> None:
        self.uri = uri
        self.sqlite_path = parse_sqlite_path(uri)
        self._scratch_directory = scratch_directory

    def warm_up(self, needs_client: bool) -> None:
        """Do the slow preparations, without creating or changing the store.

        `needs_client` says that existing runs will be read, which needs MLflow whatever the kind of store.
        """
        if not self.sqlite_path:
            import_mlflow()
            return
        path = self.sqlite_path if self.sqlite_path.exists() else self._ensure_template_store()
        if needs_client or not _supports_sqlite_writer(path):
            import_mlflow()
            importlib.import_module("mlflow.store.tracking.sqlalchemy_store")
            _load_migration_scripts().get_current_head()

    def open_client(self, create: bool) -> MlflowClient:
        """Return a client for the store. If an SQLite store has moved, update its artifact locations first.

        Raises:
            UserError: If an SQLite store does not exist and `create` is false, or if another version of MLflow or
                another program created the database.
        """
        if self.sqlite_path and not self.sqlite_path.exists() and not create:
            raise UserError(f"{self.sqlite_path} does not exist. Name the store with tracking.uri.")
        import_mlflow()
        self._create_missing_sqlite_store()
        if self.uri.startswith(DATABASE_SCHEMES):
            self._check_schema_version()
        client = MlflowClient(self.uri)
        self._relocate_artifacts()
        return client

    def create_writer(self, experiment_name: str | None, task_name: str, before_each_run: Callable[[], None]) -> Writer:
        """Return the fastest writer that the store supports, creating the store and the experiment if necessary.

        Args:
            experiment_name: The value of `tracking.experiment`.
            task_name: The name of the experiment if neither `experiment_name` nor the environment selects one.
            before_each_run: See `Writer`.
        """
        self._create_missing_sqlite_store()
        open_client = cache(partial(self.open_client, create=True))
        direct_path = self.sqlite_path if self.sqlite_path and _supports_sqlite_writer(self.sqlite_path) else None
        if experiment_id := experiments.get_environment_experiment_id(experiment_name):
            experiment = open_client().get_experiment(experiment_id)
            experiment_id = experiment.experiment_id
            direct_path = direct_path if experiment.lifecycle_stage == "active" else None
        elif direct_path:
            get_or_create = partial(sqlite_writer.get_or_create_experiment, direct_path)
            experiment_id = experiments.resolve_name(get_or_create, experiment_name, task_name, self._artifact_root)
        else:
            get_or_create = partial(experiments.get_or_create_experiment, open_client())
            artifact_root = None if MLFLOW_ENABLE_WORKSPACES.get() else self._artifact_root  # a workspace has its own
            experiment_id = experiments.resolve_name(get_or_create, experiment_name, task_name, artifact_root)

        self._relocate_artifacts(experiment_id)
        if direct_path and _has_local_artifacts(direct_path, experiment_id):
            return sqlite_writer.SqliteWriter(open_client, experiment_id, before_each_run, direct_path)
        return Writer(open_client, experiment_id, before_each_run)

    @property
    def _artifact_root(self) -> Path | None:
        return self.sqlite_path.absolute().parent / "mlruns" if self.sqlite_path else None

    @cached_property
    def _engine(self) -> sqlalchemy.Engine:
        if self.sqlite_path:
            return sqlalchemy.create_engine(self.uri, connect_args={"timeout": sqlite_writer.BUSY_TIMEOUT_SECONDS})
        return sqlalchemy.create_engine(self.uri, poolclass=sqlalchemy.NullPool)

    def _relocate_artifacts(self, target_experiment_id: str | None = None) -> None:
        if self.sqlite_path and self._artifact_root:
            with sqlite_writer.open_transaction(self.sqlite_path) as connection:
                update_artifact_locations(connection, self._artifact_root, target_experiment_id)

    def _create_missing_sqlite_store(self) -> None:
        if self.sqlite_path and not self.sqlite_path.exists():
            _copy_atomically(self._ensure_template_store(), self.sqlite_path)

    def _ensure_template_store(self) -> Path:
        """Return the path of a cached empty SQLite store. Creating one takes MLflow a second of migrations."""
        template_path = get_scratch_directory("mlflow") / f"{version('mlflow')}.db"
        with lock_path(template_path):
            if not template_path.exists():
                draft_path = self._scratch_directory / "mlflow.db"
                import_mlflow()
                MlflowClient(f"sqlite:///{draft_path}")
                with closing(sqlite3.connect(draft_path, isolation_level=None)) as connection:
                    # The default experiment records the working directory. MLflow recreates it in each copy.
                    connection.executescript("DELETE FROM experiments; VACUUM")
                _copy_atomically(draft_path, template_path)
        return template_path

    def _read_revision(self) -> str | None:
        with self._engine.connect() as connection:
            return MigrationContext.configure(connection).get_current_revision()

    def _check_schema_version(self) -> None:
        """Raise `UserError` unless the database is unused or has the schema of the installed MLflow."""
        with self._engine.connect() as connection:
            table_names = set(sqlalchemy.inspect(connection).get_table_names())
        revision = self._read_revision()
        # A database server may hold unrelated tables, but an SQLite file with any belongs to another program.
        conflicting_names = table_names if self.sqlite_path else table_names & {"experiments", "runs"}
        if revision is None and not conflicting_names:
            return
        scripts = _load_migration_scripts()
        if revision == scripts.get_current_head():
            return
        if revision in {script.revision for script in scripts.walk_revisions()}:
            raise UserError(
                "the store has the schema of an older MLflow, which could not open it after a migration, so it was "
                f"left unchanged. {OTHER_STORE_HINT}, or back this one up and run `mlflow db upgrade {self.uri}`."
            )
        raise UserError(
            f"a newer MLflow or another program created the store, so it was left unchanged. {OTHER_STORE_HINT}."
        )


def _supports_sqlite_writer(path: Path) -> bool:
    return "MLFLOW_ENABLE_WORKSPACES" not in os.environ and sqlite_writer.is_directly_writable(path)


def _has_local_artifacts(path: Path, experiment_id: str) -> bool:
    with sqlite_writer.open_transaction(path) as connection:
        return parse_local_path(sqlite_writer.read_artifact_location(connection, experiment_id)) is not None


def _copy_atomically(source: Path, target: Path) -> None:
    """Copy the file `source` to `target` with a final rename. A partially written store is permanently unusable."""
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = target.with_name(f".{target.name}.new")
    try:
        shutil.copyfile(source, temporary_path)
        temporary_path.replace(target)
    finally:
        temporary_path.unlink(missing_ok=True)


@cache
def _load_migration_scripts() -> ScriptDirectory:
    package = importlib.import_module("mlflow.store.db_migrations")
    return ScriptDirectory(next(iter(package.__path__)))
