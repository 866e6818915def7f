"""The rows that `SqliteWriter` inserts, compared with those that MLflow's own client writes."""

import math
import re
import sqlite3
from contextlib import closing
from itertools import count

import pytest

from evalrunner.tracking.records import InputRecord, RunRecord
from evalrunner.tracking.store.sqlite_writer import COLUMNS_BY_TABLE, SqliteWriter
from evalrunner.tracking.store.writer import Writer
from tests.support.mlflow_store import create_local_store

GOLD_INPUT = InputRecord("gold", "gold-digest", "{}", "gold")
RUN_INPUT = InputRecord("run", "run-digest", "{}")
METRICS = {"a/b": 0.25, "zero": -0.0, "nan": math.nan, "infinity": math.inf, "negative infinity": -math.inf}
USER_TAGS = {"paper": "yes"}
PARENT = RunRecord(
    {"description": "text"}, METRICS, {"long": "x" * 7000}, [GOLD_INPUT, RUN_INPUT, GOLD_INPUT._replace(role="run")]
)
CHILDREN = {
    "東京" * 200: RunRecord(USER_TAGS | {"it's": '"quoted"'}, METRICS, {"seed": "1"}, [RUN_INPUT, GOLD_INPUT]),
    "empty": RunRecord({}),
}


def create_writer(store, before_each_run=lambda: None):
    return store.create_writer(None, "task", before_each_run)


def write_runs(writer):
    with writer.start_run("parent", USER_TAGS) as run:
        writer.log_record(run.run_id, PARENT)
        writer.add_children(run.run_id, CHILDREN)


def read_normalized_rows(store):
    """Return every row of `store` as text, with names for its random ids, and without times or its directory."""
    with closing(sqlite3.connect(store.sqlite_path)) as connection:
        names_query = "SELECT run_uuid, name FROM runs UNION SELECT dataset_uuid, name FROM datasets"
        names_by_id = dict(connection.execute(names_query))
        tables = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        rows = [f"{table} {row}" for (table,) in tables for row in connection.execute(f"SELECT * FROM {table}")]

    def normalize_row(row):
        row = re.sub("[0-9a-f]{32}", lambda match: names_by_id.get(match[0], "ID"), row)
        return re.sub(r" \d{13}\b", " TIME", row).replace(str(store.sqlite_path.parent), "")

    return sorted(map(normalize_row, rows))


def test_sqlite_writer_writes_same_rows_as_client(monkeypatch):
    sqlite_store, client_store = create_local_store("sqlite"), create_local_store("client")
    for store, expected_type in ((sqlite_store, SqliteWriter), (client_store, Writer)):
        for _ in range(2):  # the second time, the experiment and the data sets exist
            writer = create_writer(store)
            assert type(writer) is expected_type
            write_runs(writer)
        monkeypatch.setattr("evalrunner.tracking.store.sqlite_writer.TESTED_REVISIONS", {"an earlier revision"})

    sqlite_rows = read_normalized_rows(sqlite_store)
    assert sqlite_rows == read_normalized_rows(client_store)
    assert {row.split()[0] for row in sqlite_rows} > set(COLUMNS_BY_TABLE)


def test_create_writer_with_remote_artifact_location_uses_client():
    store = create_local_store()
    store.open_client(create=False).create_experiment("task", "mlflow-artifacts:/prefix?option=1")
    assert type(create_writer(store)) is Writer


def test_add_children_when_interrupted_adds_no_child():
    run_counter = count(1)

    def interrupt_second_child():
        if next(run_counter) == 3:  # the parent is the first run
            raise KeyboardInterrupt

    writer = create_writer(create_local_store(), interrupt_second_child)
    with pytest.raises(KeyboardInterrupt):
        write_runs(writer)
    assert [run.info.status for run in writer.client.search_runs([writer.experiment_id])] == ["KILLED"]
