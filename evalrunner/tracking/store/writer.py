"""Writes runs through MLflow's client, which supports every kind of store."""

import getpass
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

lazy from mlflow import MlflowClient
lazy from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, Run, RunTag
lazy from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from evalrunner.tracking.records import PARENT_TAG, InputRecord, RunRecord
from evalrunner.tracking.uri import parse_local_path

INPUT_ROLE_TAG = "mlflow.data.context"
USER_TAG = "mlflow.user"
MAX_RUN_NAME_LENGTH = 250
MAX_PARAM_LENGTH = 6000

type ClientFactory = Callable[[], MlflowClient]


class RunLocation(NamedTuple):
    """The id of a run, and the URI of its artifacts."""

    run_id: str
    artifact_uri: str


def locate_run(run: Run) -> RunLocation:
    """Return the location of `run`."""
    return RunLocation(run.info.run_id, run.info.artifact_uri)


class Writer:
    """Writes runs to one experiment.

    Args:
        open_client: Returns the client for the store. It is called on first use.
        experiment_id: The experiment to write to.
        before_each_run: Called before each run is created or resumed. It may raise an exception to abort.
    """

    def __init__(self, open_client: ClientFactory, experiment_id: str, before_each_run: Callable[[], None]) -> None:
        self._open_client = open_client
        self.experiment_id = experiment_id
        self._before_each_run = before_each_run
        self._default_tags = {USER_TAG: _get_user_name(), "mlflow.source.name": "evalrunner"}
        self._last_start_time = 0

    @cached_property
    def client(self) -> MlflowClient:
        """The client for the store."""
        return self._open_client()

    @contextmanager
    def start_run(
        self, name: str, tags: Mapping[str, str], final_status: str = "FINISHED", existing_run: Run | None = None
    ) -> Iterator[RunLocation]:
        """Create a run, yield it, and end it when the block exits.

        Args:
            name: The run's name.
            tags: Its tags.
            final_status: Its status if the block succeeds. Otherwise it is KILLED, which means incompletely logged.
            existing_run: If set, this run is yielded and ended instead of a new one.
        """
        self._before_each_run()
        if existing_run:
            run = locate_run(existing_run)
        else:
            run = self._create_run(name[:MAX_RUN_NAME_LENGTH], self._default_tags | dict(tags))
        try:
            yield run
        except BaseException:
            with suppress(Exception):
                self.finish_run(run.run_id, "KILLED")
            raise
        self.finish_run(run.run_id, final_status)

    def add_children(self, parent_run_id: str, children: Mapping[str, RunRecord]) -> None:
        """Add a finished child run for each name and record in `children`. Their inputs must be among the parent's."""
        for name, record in children.items():
            with self.start_run(name, record.tags | {PARENT_TAG: parent_run_id}) as run:
                self.log_record(run.run_id, replace(record, tags={}))

    def log_record(self, run_id: str, record: RunRecord) -> None:
        """Log `record` to the new run `run_id`, which has none of its metrics, parameters and tags yet."""
        self.append_record(run_id, record)
        if record.inputs:
            self.client.log_inputs(run_id, list(map(_build_dataset_input, record.inputs)))

    def append_record(self, run_id: str, record: RunRecord, step: int = 0) -> None:
        """Log the metrics of `record` at `step`, and its parameters and tags, to any run `run_id`."""
        timestamp = get_timestamp_ms()
        metrics = [Metric(key, value, timestamp, step) for key, value in record.metrics.items()]
        params = [Param(key, value[:MAX_PARAM_LENGTH]) for key, value in record.params.items()]
        tags = [RunTag(key, value) for key, value in record.tags.items()]
        self.client.log_batch(run_id, metrics, params, tags, synchronous=True)

    def update_tags(self, run: Run, tags: Mapping[str, str]) -> None:
        """Set those of `tags` that `run` lacks or has with another value."""
        self.append_record(run.info.run_id, RunRecord(dict(tags.items() - run.data.tags.items())))

    def rename_run(self, run_id: str, name: str) -> None:
        """Set the name of the run `run_id`."""
        self.client.update_run(run_id, name=name[:MAX_RUN_NAME_LENGTH])

    def finish_run(self, run_id: str, status: str) -> None:
        """End the run `run_id` with `status`."""
        self.client.set_terminated(run_id, status)

    def may_have_tag(self, key: str, value: str) -> bool:
        """Return False if it is known, without a search, that no run has `value` as its tag `key`."""
        return True

    def upload_artifacts(self, run: RunLocation, paths: Iterable[Path], artifact_path: str = "") -> None:
        """Upload the files and directories `paths` to `artifact_path` of `run`.

        A remote artifact store takes a request for each file, so there a directory is uploaded as one ZIP archive.
        """
        if local_directory := parse_local_path(run.artifact_uri):
            _copy_paths(paths, local_directory / artifact_path)
            return
        # `MlflowClient.log_artifact` would first read the whole run, with its metrics, to find this location.
        repository = get_artifact_repository(run.artifact_uri, self.client.tracking_uri)
        for path in paths:
            if path.is_file():
                repository.log_artifact(str(path), artifact_path or None)
            elif path.is_dir():
                with tempfile.TemporaryDirectory() as directory:
                    archive = shutil.make_archive(str(Path(directory, path.name)), "zip", path.parent, path.name)
                    repository.log_artifact(archive, artifact_path or None)

    def _create_run(self, name: str, tags: Mapping[str, str]) -> RunLocation:
        return locate_run(self.client.create_run(self.experiment_id, self._generate_start_time(), dict(tags), name))

    def _generate_start_time(self) -> int:
        """Return a strictly increasing timestamp, so that the order of runs in the UI is deterministic."""
        self._last_start_time = max(get_timestamp_ms(), self._last_start_time + 1)
        return self._last_start_time


def get_timestamp_ms() -> int:
    """Return the current Unix time in milliseconds, which is MLflow's unit."""
    return int(time.time() * 1000)


def _copy_paths(paths: Iterable[Path], directory: Path) -> None:
    """Copy the files and directories `paths` into `directory`, replacing files of the same names."""
    directory.mkdir(parents=True, exist_ok=True)
    for path in paths:
        if path.is_file():
            shutil.copy(path, directory)
        elif path.is_dir():
            shutil.copytree(path, directory / path.name, dirs_exist_ok=True)


def _build_dataset_input(record: InputRecord) -> DatasetInput:
    tags = [InputTag(INPUT_ROLE_TAG, record.role)] if record.role else []
    return DatasetInput(Dataset(record.name, record.digest, "local", record.source), tags)


def _get_user_name() -> str:
    """Return the name with which the user logs in to the MLflow server, or else to the operating system."""
    try:
        return os.environ.get("MLFLOW_TRACKING_USERNAME") or getpass.getuser()
    except OSError:  # the user id of a container need not have a name
        return "unknown"
