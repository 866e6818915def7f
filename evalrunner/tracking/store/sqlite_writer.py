"""Inserts experiments and new runs directly into the tables of an SQLite store.

Importing MLflow takes half as long as a small evaluation, and its client creates two objects per metric and commits
five times per run. The client is loaded only to read or to change runs that exist.
"""

import math
import sqlite3
import sys
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from evalrunner.tracking.records import PARENT_TAG, InputRecord, RunRecord
from evalrunner.tracking.store.experiments import EXPERIMENT_TAGS
from evalrunner.tracking.store.writer import (
    INPUT_ROLE_TAG,
    MAX_PARAM_LENGTH,
    MAX_RUN_NAME_LENGTH,
    USER_TAG,
    ClientFactory,
    RunLocation,
    Writer,
    get_timestamp_ms,
)

# The Alembic revisions at which tests have compared these inserts with the client's. Equal columns prove too little: a
# revision can change what a column means, or add a table that the client also fills.
TESTED_REVISIONS = frozenset({"a8f7c2d654e9"})
BUSY_TIMEOUT_SECONDS = 60  # while another program is writing to the store
# Each metric touches a page of every index, so SQLite's default cache of 2 MB would spill repeatedly.
CACHE_SIZE_KIB = 32_000
COLUMNS_BY_TABLE = {
    "experiments": ("name", "artifact_location", "lifecycle_stage", "creation_time", "last_update_time"),
    "experiment_tags": ("experiment_id", "key", "value"),
    "runs": (
        *("run_uuid", "experiment_id", "name", "artifact_uri", "user_id", "status", "start_time", "end_time"),
        *("lifecycle_stage", "source_type", "source_name", "source_version", "entry_point_name"),
    ),
    "tags": ("run_uuid", "key", "value"),
    "params": ("run_uuid", "key", "value"),
    "metrics": ("run_uuid", "key", "value", "is_nan", "timestamp", "step"),
    "latest_metrics": ("run_uuid", "key", "value", "is_nan", "timestamp", "step"),
    "datasets": ("dataset_uuid", "experiment_id", "name", "digest", "dataset_source_type", "dataset_source"),
    "inputs": ("input_uuid", "source_type", "source_id", "destination_type", "destination_id", "step"),
    "input_tags": ("input_uuid", "name", "value"),
}


class SqliteWriter(Writer):
    """Writes the same rows as `Writer`, to the database file `path`, for which `is_directly_writable` must hold."""

    def __init__(
        self, open_client: ClientFactory, experiment_id: str, before_each_run: Callable[[], None], path: Path
    ) -> None:
        super().__init__(open_client, experiment_id, before_each_run)
        self._path = path

    def add_children(self, parent_run_id: str, children: Mapping[str, RunRecord]) -> None:
        """Insert all `children` as finished runs in one transaction."""
        with open_transaction(self._path) as connection:
            for name, record in children.items():
                self._before_each_run()
                tags = self._default_tags | record.tags | {PARENT_TAG: parent_run_id}
                run = self._insert_run(connection, name[:MAX_RUN_NAME_LENGTH], tags, "FINISHED")
                self._insert_record(connection, run.run_id, replace(record, tags={}))

    def log_record(self, run_id: str, record: RunRecord) -> None:
        """Insert `record` for the new run `run_id`."""
        with open_transaction(self._path) as connection:
            self._insert_record(connection, run_id, record)

    def finish_run(self, run_id: str, status: str) -> None:
        """End the run `run_id` with `status`."""
        with open_transaction(self._path) as connection:
            statement = "UPDATE runs SET status = ?, end_time = ? WHERE run_uuid = ?"
            connection.execute(statement, (status, get_timestamp_ms(), run_id))

    def may_have_tag(self, key: str, value: str) -> bool:
        """Return whether a run of the store has `value` as its tag `key`."""
        with open_transaction(self._path) as connection:
            return bool(connection.execute("SELECT 1 FROM tags WHERE key = ? AND value = ?", (key, value)).fetchone())

    def _create_run(self, name: str, tags: Mapping[str, str]) -> RunLocation:
        with open_transaction(self._path) as connection:
            return self._insert_run(connection, name, tags, "RUNNING")

    def _insert_run(
        self, connection: sqlite3.Connection, name: str, tags: Mapping[str, str], status: str
    ) -> RunLocation:
        run_id, start_time = uuid.uuid4().hex, self._generate_start_time()
        end_time = None if status == "RUNNING" else start_time
        artifact_uri = f"{read_artifact_location(connection, self.experiment_id).rstrip('/')}/{run_id}/artifacts"
        row = (run_id, self.experiment_id, name, artifact_uri, tags[USER_TAG], status, start_time, end_time)
        _insert_rows(connection, "runs", [(*row, "active", "UNKNOWN", "", "", "")])
        self._insert_record(connection, run_id, RunRecord({**tags, "mlflow.runName": name}))
        return RunLocation(run_id, artifact_uri)

    def _insert_record(self, connection: sqlite3.Connection, run_id: str, record: RunRecord) -> None:
        timestamp, step = get_timestamp_ms(), 0
        metric_rows = [(run_id, key, *_encode_metric(value), timestamp, step) for key, value in record.metrics.items()]
        _insert_rows(connection, "metrics", metric_rows)
        _insert_rows(connection, "latest_metrics", metric_rows)
        param_rows = [(run_id, key, value[:MAX_PARAM_LENGTH]) for key, value in record.params.items()]
        _insert_rows(connection, "params", param_rows)
        _insert_rows(connection, "tags", [(run_id, key, value) for key, value in record.tags.items()])

        roles_by_dataset: dict[str, str] = {}  # a run links to a data set once, in its first role
        for dataset in record.inputs:
            roles_by_dataset.setdefault(self._get_or_create_dataset(connection, dataset), dataset.role)
        for dataset_id, role in roles_by_dataset.items():
            input_id = uuid.uuid4().hex
            _insert_rows(connection, "inputs", [(input_id, "DATASET", dataset_id, "RUN", run_id, step)])
            _insert_rows(connection, "input_tags", [(input_id, INPUT_ROLE_TAG, role)] if role else [])

    def _get_or_create_dataset(self, connection: sqlite3.Connection, dataset: InputRecord) -> str:
        key = (self.experiment_id, dataset.name, dataset.digest)
        query = "SELECT dataset_uuid FROM datasets WHERE experiment_id = ? AND name = ? AND digest = ?"
        if row := connection.execute(query, key).fetchone():
            return row[0]
        dataset_id = uuid.uuid4().hex
        _insert_rows(connection, "datasets", [(dataset_id, *key, "local", dataset.source)])
        return dataset_id


@contextmanager
def open_transaction(path: Path) -> Iterator[sqlite3.Connection]:
    """Yield a connection to the database file `path`, and commit unless the block raises."""
    with closing(sqlite3.connect(path, timeout=BUSY_TIMEOUT_SECONDS)) as connection, connection:
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute(f"PRAGMA cache_size = -{CACHE_SIZE_KIB}")
        yield connection


def is_directly_writable(path: Path) -> bool:
    """Return whether the existing file `path` is a store with one of `TESTED_REVISIONS` and a single workspace."""
    try:
        with open_transaction(path) as connection:
            revisions = {revision for (revision,) in connection.execute("SELECT version_num FROM alembic_version")}
            other_workspace = connection.execute("SELECT 1 FROM experiments WHERE workspace != 'default'").fetchone()
    except sqlite3.DatabaseError:  # opening the client then names the cause
        return False
    return bool(revisions & TESTED_REVISIONS) and not other_workspace


def get_or_create_experiment(path: Path, name: str, artifact_location: str | None) -> str | None:
    """Return the id of the experiment `name` in the database file `path`, or None if it is deleted."""
    with open_transaction(path) as connection:
        connection.execute("BEGIN IMMEDIATE")  # or another program could create it after the query
        query = "SELECT experiment_id, lifecycle_stage FROM experiments WHERE name = ?"
        if (row := connection.execute(query, [name]).fetchone()) is None:
            timestamp = get_timestamp_ms()
            _insert_rows(connection, "experiments", [(name, artifact_location, "active", timestamp, timestamp)])
            row = connection.execute(query, [name]).fetchone()
            _insert_rows(connection, "experiment_tags", [(row[0], *tag) for tag in EXPERIMENT_TAGS.items()])
    experiment_id, lifecycle_stage = row
    return str(experiment_id) if lifecycle_stage == "active" else None


def read_artifact_location(connection: sqlite3.Connection, experiment_id: str) -> str:
    """Return the URI under which the runs of the experiment `experiment_id` have their artifacts."""
    query = "SELECT artifact_location FROM experiments WHERE experiment_id = ?"
    return connection.execute(query, [experiment_id]).fetchone()[0]


def _encode_metric(value: float) -> tuple[float, bool]:
    """Return `(value, is_nan)` as MLflow stores them: NaN as 0 with the flag, and infinity as the largest float."""
    if math.isinf(value):
        return math.copysign(sys.float_info.max, value), False
    return (0, True) if math.isnan(value) else (value, False)


def _insert_rows(connection: sqlite3.Connection, table: str, rows: list[tuple]) -> None:
    columns = COLUMNS_BY_TABLE[table]
    placeholders = ", ".join("?" * len(columns))
    connection.executemany(f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({placeholders})", rows)
