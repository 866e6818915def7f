"""Starts, reuses and stops the worker process that runs MLflow.

MLflow takes seconds to import and to create a store. A separate process does both while the scores are computed, and
cannot disturb a host program's active MLflow run, logging or environment.
"""

import atexit
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from evalrunner.tracking.protocol import Reply, Request
from evalrunner.tracking.uri import parse_sqlite_path
from evalrunner.utils import console
from evalrunner.utils.paths import get_bundled_directory

# These variables stop MLflow from contacting any host but the store.
OFFLINE_ENVIRONMENT = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}
DEFAULT_ENVIRONMENT = {
    # With its own defaults, MLflow retries an unreachable server for minutes.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "30",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",  # it would cost a request for each run that ends
}
SHUTDOWN_TIMEOUT_SECONDS = 20  # for an interrupted worker to mark its runs as killed

# By the id of the process that owns it, as a fork must not use it, the idle worker and its `_describe_context`.
_idle_workers: dict[int, tuple[WorkerProcess, object]] = {}


class WorkerProcess:
    """A worker for the store `uri`. It changes the store only on request, so it can be started early.

    With `needs_client`, it loads MLflow's client in advance also for an SQLite store.
    """

    def __init__(self, uri: str, needs_client: bool) -> None:
        self.uri = uri
        self._exit_stack = ExitStack()
        scratch_directory = self._exit_stack.enter_context(tempfile.TemporaryDirectory(prefix="evalrunner-"))
        self._environment, self._working_directory = _build_environment(), Path.cwd()
        self.process = self._exit_stack.enter_context(
            subprocess.Popen(
                # -P keeps a directory named mlflow or evalrunner in the working directory from being imported.
                [sys.executable, "-P", "-m", "evalrunner.tracking.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=self._environment,
                text=True,
            )
        )
        # On exit the worker's writes are committed or abandoned, and a clean shutdown would take another second.
        self._exit_stack.callback(self.process.kill)
        # The URI can contain a password, so it is not a command-line argument.
        self._send_message({"uri": uri, "scratch_directory": scratch_directory, "needs_client": needs_client})

    def execute_request(self, request: Request) -> Reply:
        """Send `request`, show its progress, and return its final reply."""
        try:
            self._send_message(request)
            reply = self._read_reply()
            if "run_count" in reply:
                *_, reply = console.track_progress(self._read_remaining_replies(), "Logging", reply["run_count"] + 1)
        except KeyboardInterrupt:
            self.process.terminate()  # the worker marks its open runs as killed, and exits
            with suppress(subprocess.TimeoutExpired):
                self.process.communicate(timeout=SHUTDOWN_TIMEOUT_SECONDS)
            raise
        return reply

    def stop(self) -> None:
        """End the process, and delete its temporary files."""
        self._exit_stack.close()

    def keep_for_reuse(self) -> None:
        """Keep the worker for the next `acquire_worker`, in place of any other. It stops when this process exits."""
        stop_idle_worker()
        _idle_workers[os.getpid()] = self, _describe_context(self.uri, self._environment, self._working_directory)

    def _send_message(self, message: object) -> None:
        if self.process.poll() is None:
            print(json.dumps(message), file=self.process.stdin, flush=True)

    def _read_reply(self) -> Reply:
        assert self.process.stdout is not None
        line = self.process.stdout.readline()
        return json.loads(line) if line else Reply(error="the worker process exited unexpectedly")

    def _read_remaining_replies(self) -> Iterator[Reply]:
        """Yield the empty progress replies to the current request, and then its final reply."""
        while not (reply := self._read_reply()):
            yield reply
        yield reply


def acquire_worker(uri: str, needs_client: bool) -> WorkerProcess:
    """Return the idle worker if it is equivalent to a new one for the store `uri`, and otherwise a new one."""
    if idle_entry := _idle_workers.pop(os.getpid(), None):
        worker, context = idle_entry
        if worker.process.poll() is None and context == _describe_context(uri, _build_environment(), Path.cwd()):
            return worker
        worker.stop()
    return WorkerProcess(uri, needs_client)


@atexit.register
def stop_idle_worker() -> None:
    """Stop the worker that `keep_for_reuse` has kept, if there is one."""
    if idle_entry := _idle_workers.pop(os.getpid(), None):
        idle_entry[0].stop()


def _describe_context(uri: str, environment: dict[str, str], working_directory: Path) -> object:
    """Return what a worker depends on. That includes an SQLite store's inode, as it keeps the file open."""
    database = parse_sqlite_path(uri)
    inode = database.stat().st_ino if database and database.exists() else None
    return uri, environment, working_directory, inode


def _build_environment() -> dict[str, str]:
    environment = {**DEFAULT_ENVIRONMENT, **os.environ, **OFFLINE_ENVIRONMENT}
    package_parent = Path(__file__).parents[2]
    is_checkout = package_parent == get_bundled_directory("conf").parent
    if is_checkout:  # the package may not be installed
        search_paths = [environment.get("PYTHONPATH"), str(package_parent)]
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, search_paths))
    return environment
