"""Repairs an SQLite store after its project directory has moved. MLflow stores artifact locations as absolute paths."""

import sqlite3
from pathlib import Path

from evalrunner.tracking.naming import build_key
from evalrunner.tracking.uri import parse_local_path

# The experiments that evalrunner has logged to or is about to log to. All others are the user's, and stay unchanged.
EXPERIMENTS_QUERY = """
    SELECT experiment_id, name, artifact_location FROM experiments
    WHERE experiment_id = ? OR experiment_id IN (
        SELECT experiment_id FROM runs JOIN tags USING (run_uuid) WHERE key = 'level' AND value = 'evaluation')
"""


def update_artifact_locations(
    connection: sqlite3.Connection, artifact_root: Path, target_experiment_id: str | None = None
) -> None:
    """Point evalrunner's experiments and their runs at `artifact_root`, if their artifacts have moved there.

    Args:
        connection: A connection to the store. The caller commits.
        artifact_root: The `mlruns` directory that is now beside the store.
        target_experiment_id: An experiment to include even if evalrunner has not logged to it yet.
    """
    for experiment_id, name, location in connection.execute(EXPERIMENTS_QUERY, [target_experiment_id]).fetchall():
        old_directory = parse_local_path(location)
        if old_directory is None or old_directory.parent.name != artifact_root.name:
            continue
        new_directory = artifact_root / old_directory.name
        if new_directory != old_directory:
            _relocate_experiment(connection, experiment_id, name, old_directory, new_directory)


def _relocate_experiment(
    connection: sqlite3.Connection, experiment_id: int, name: str, old_directory: Path, new_directory: Path
) -> None:
    rows = connection.execute("SELECT run_uuid, artifact_uri FROM runs WHERE experiment_id = ?", [experiment_id])
    run_ids = [run_id for run_id, uri in rows if parse_local_path(uri) == old_directory / run_id / "artifacts"]

    # A missing directory alone is no evidence of a move: a custom location may be on an unmounted disk.
    has_moved_runs = any((new_directory / run_id).exists() for run_id in run_ids)
    has_default_location = old_directory.name in (build_key(name), str(experiment_id))
    old_project_directory = old_directory.parent.parent
    if not (has_moved_runs or (has_default_location and not old_project_directory.exists())):
        return

    connection.execute(
        "UPDATE experiments SET artifact_location = ? WHERE experiment_id = ?", [new_directory.as_uri(), experiment_id]
    )
    updates = [
        ((new_directory / run_id / "artifacts").as_uri(), run_id)
        for run_id in run_ids
        if (new_directory / run_id).exists() or not (old_directory / run_id).exists()
    ]
    connection.executemany("UPDATE runs SET artifact_uri = ? WHERE run_uuid = ?", updates)
