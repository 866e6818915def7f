"""The task function that a Hydra launcher calls for each job, possibly in another process or on another machine.

Such a job shares only the file system with the launching process, so it writes its outcome to a file.
"""

import json
import pickle
import traceback
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from omegaconf import DictConfig

from evalrunner.config.callbacks import CallbackRunner
from evalrunner.geocoding.online.request_counter import share_request_counts
from evalrunner.runner.run import RunOptions, evaluate_and_store
from evalrunner.storage.jobs import REDACTED_ERROR_MESSAGE
from evalrunner.task_api.task import Config
from evalrunner.utils import console
from evalrunner.utils.console import logger
from evalrunner.utils.errors import UserError
from evalrunner.utils.imports import extend_import_path
from evalrunner.utils.secrets import redact

SPEC_INDEX_KEY = "evalrunner_spec_index"  # the only setting that the launcher passes to a job


@dataclass(frozen=True)
class JobSpec:
    """A job to launch.

    Args:
        index: The job's index among all jobs, including those that are reused. Callbacks see it as `hydra.job.num`.
        config: The job's settings.
        output_directory: Where the job writes its results. In a rerun, this is a staging directory.
        final_directory: Where the results will be after all jobs have ended.
        fingerprint: The digest by which a rerun recognizes the job.
        label: The job's name on the console.
    """

    index: int
    config: Config
    output_directory: Path
    final_directory: Path
    fingerprint: str
    label: str


@dataclass(frozen=True)
class JobFailure:
    """Why a job failed. `message` is for the console. `shareable` quotes no data, and is for reports and MLflow."""

    message: str
    shareable: str


@dataclass(frozen=True)
class JobWorker:
    """Runs the one of `specs` that the launcher selects, and writes its outcome to `scratch_directory`."""

    specs: Sequence[JobSpec]
    callbacks: CallbackRunner
    scratch_directory: Path
    user_directories: Sequence[Path]

    def __call__(self, launcher_config: DictConfig) -> None:
        console.enable_console_logging()
        spec_index = launcher_config[SPEC_INDEX_KEY]
        failure = self._run_job(self.specs[spec_index])
        _write_outcome(self.get_outcome_path(spec_index), failure)

    def get_outcome_path(self, spec_index: int) -> Path:
        """Return the path of the file that `specs[spec_index]` writes when it ends."""
        return self.scratch_directory / f"{spec_index}.outcome"

    def _run_job(self, spec: JobSpec) -> JobFailure | None:
        logger.info("Job %s", spec.label)
        run_steps = partial(
            evaluate_and_store, spec.config, spec.output_directory, RunOptions(), fingerprint=spec.fingerprint
        )
        try:
            with extend_import_path(self.user_directories), share_request_counts(self.scratch_directory):
                self.callbacks.run_job(run_steps, spec.config, spec.final_directory, spec.index)
        except UserError as error:
            return JobFailure(redact(str(error)), error.shareable or REDACTED_ERROR_MESSAGE)
        except Exception as error:  # a bug, possibly in a custom metric, must not stop the other jobs
            return JobFailure(redact(traceback.format_exc()), f"{type(error).__name__}. {REDACTED_ERROR_MESSAGE}")
        return None

    def __reduce__(self) -> tuple[Callable[..., JobWorker], tuple[object, ...]]:
        """Pickle in two stages: custom tasks and callbacks unpickle only once `user_directories` are importable."""
        payload = pickle.dumps((self.specs, self.callbacks))
        return _unpickle_worker, (payload, self.scratch_directory, self.user_directories)


def read_outcome(path: Path) -> JobFailure | None:
    """Return the failure that the outcome file `path` records, or None if the job succeeded."""
    outcome = json.loads(path.read_bytes())
    return JobFailure(**outcome) if outcome else None


def _write_outcome(path: Path, failure: JobFailure | None) -> None:
    """Write `path` atomically, so that a job that is killed leaves no partial file."""
    draft = path.with_suffix(".draft")
    draft.write_text(json.dumps(asdict(failure) if failure else None))
    draft.replace(path)


def _unpickle_worker(payload: bytes, scratch_directory: Path, user_directories: Sequence[Path]) -> JobWorker:
    with extend_import_path(user_directories):
        specs, callbacks = pickle.loads(payload)
    return JobWorker(specs, callbacks, scratch_directory, user_directories)
