"""Logs result directories to MLflow, and fetches them, through the worker process."""

import json
import pickle
import shlex
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from evalrunner.schema.config import TrackingConfig
from evalrunner.tracking.protocol import CheckRequest, FetchRequest, LogRequest, Request
from evalrunner.tracking.uri import resolve_store_uri
from evalrunner.tracking.worker_process import WorkerProcess, acquire_worker
from evalrunner.utils import console
from evalrunner.utils.errors import UserError
from evalrunner.utils.secrets import redact
lazy from evalrunner.storage.directory import read_manifest
lazy from evalrunner.storage.redacted_copy import write_redacted_copy
lazy from evalrunner.tracking.contents.directory import iterate_records


@dataclass(frozen=True)
class Snapshot:
    """A result directory at one point in time. A concurrent run may replace the original while it is being logged.

    Args:
        directory: The original result directory.
        redacted_copy: Its copy without personal data, which is what is logged.
    """

    directory: Path
    redacted_copy: Path


class Tracker:
    """A context manager that owns the worker process and its temporary files.

    Args:
        config: The settings.
        may_keep_worker: Whether to keep the worker after logging at a step, so that a loop imports MLflow only once.
    """

    def __init__(self, config: TrackingConfig, may_keep_worker: bool = False) -> None:
        if "mlflow.runName" in config.tags:
            reason = "tracking.run_id is never renamed" if config.run_id else "tracking.run_name names the run"
            raise UserError(f"tracking.tags: cannot set mlflow.runName, because {reason}.")
        self.config = config
        self.uri = resolve_store_uri(config)
        self._keeps_worker = may_keep_worker and config.step is not None
        self._exit_stack = ExitStack()
        self._worker: WorkerProcess | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        with self._exit_stack:
            if self._worker and error_type is None and self._keeps_worker:
                self._worker.keep_for_reuse()
            elif self._worker:
                self._worker.stop()

    def start_worker(self) -> WorkerProcess:
        """Start the worker process, unless it has been started already, and return it."""
        continues_runs = self.config.step is not None or bool(self.config.run_id)
        self._worker = self._worker or acquire_worker(self.uri, needs_client=continues_runs)
        return self._worker

    def take_snapshot(self, directory: Path) -> Snapshot:
        """Copy the result directory `directory` for logging.

        A caller that has just written it must still hold its lock, or a concurrent run could replace it first.
        """
        self.start_worker()
        parent = tempfile.mkdtemp(dir=self._scratch_directory)
        redacted_copy = Path(parent, directory.resolve().name or "results")
        write_redacted_copy(directory, redacted_copy)
        return Snapshot(directory, redacted_copy)

    def log_snapshot(self, snapshot: Snapshot, skip_duplicate: bool = False) -> str:
        """Log the evaluation, suite or sweep in `snapshot`, and return the id of its top-level MLflow run.

        Args:
            snapshot: The result of `take_snapshot`.
            skip_duplicate: If the experiment already has these results, update their runs instead of adding any.
                That is always done for a suite or a sweep, whose reruns reuse their jobs.

        Raises:
            UserError: If logging fails. The message gives the command to retry it.
        """
        console.logger.info("Logging to MLflow at %s", redact(self.uri))
        try:
            request = LogRequest(
                action="log",
                directory=str(snapshot.redacted_copy),
                record_files=self._write_record_files(snapshot.redacted_copy),
                skip_duplicate=skip_duplicate or "jobs" in read_manifest(snapshot.redacted_copy),
                experiment=self.config.experiment,
                run_name=self.config.run_name,
                tags=self.config.tags,
                step=self.config.step,
                run_id=self.config.run_id,
            )
            return self._execute_request(request)
        except UserError as error:
            raise UserError(f"{error}\n{self._format_retry_hint(snapshot.directory)}") from None
        except KeyboardInterrupt:
            console.logger.error(self._format_retry_hint(snapshot.directory))
            raise

    def fetch_artifacts(self, run_id: str) -> Path:
        """Download the results of the run `run_id`, and return their directory. It is valid until `__exit__`."""
        request = FetchRequest(
            action="fetch",
            run_id=run_id,
            step=self.config.step,
            run_name=self.config.run_name,
            directory=tempfile.mkdtemp(dir=self._scratch_directory),
        )
        return Path(self._execute_request(request))

    def check_store(self) -> str:
        """Open the store, and return the URL fragment of the UI's list of the newest runs.

        If the store has moved, its artifact locations are updated.

        Raises:
            UserError: If opening the store would migrate it.
        """
        return self._execute_request(CheckRequest(action="check"))

    @cached_property
    def _scratch_directory(self) -> Path:
        return Path(self._exit_stack.enter_context(tempfile.TemporaryDirectory(prefix="evalrunner-")))

    def _write_record_files(self, directory: Path) -> dict[str, str]:
        """Pickle the record of each evaluation and suite in `directory`, and return the files by their directory.

        The tables are read in this process so that the worker need not import pandas.
        """
        record_files = {}
        for own_directory, record in iterate_records(directory):
            with tempfile.NamedTemporaryFile(dir=self._scratch_directory, delete=False) as file:
                pickle.dump(record, file)
            record_files[str(own_directory)] = file.name
        return record_files

    def _format_retry_hint(self, directory: Path) -> str:
        settings = {
            "uri": self.config.uri,
            "experiment": None if self.config.run_id else self.config.experiment,
            "run_name": self.config.run_name,
            "run_id": self.config.run_id,
            "step": None if self.config.step is None else str(self.config.step),
            "tags": json.dumps(self.config.tags) if self.config.tags else None,
        }
        overrides = [f"tracking.{key}={redact(value)}" for key, value in settings.items() if value]
        command = shlex.join(["evalrunner", "log", str(directory), *overrides])
        return f"The results are saved in {directory}. To log them later, run: {command}"

    def _execute_request(self, request: Request) -> str:
        """Send `request` to the worker, show its notes, and return its result."""
        reply = self.start_worker().execute_request(request)
        if "error" in reply:
            raise UserError(redact(f"MLflow at {self.uri} failed: {reply['error']}"))
        console.show_notes(reply.get("notes", []))
        return reply["result"]


def reject_curve_settings(config: TrackingConfig) -> None:
    """Raise `UserError` if `config`, with which a sweep is to be logged, has a step or a run id."""
    for key, value in {"step": config.step, "run_id": config.run_id}.items():
        if value is not None and config.enabled:
            raise UserError(
                f"tracking.{key} cannot be used with a sweep, whose jobs would put several values at one step of a "
                "curve. Evaluate or log each job by itself, with its own tracking.step or tracking.run_name."
            )
