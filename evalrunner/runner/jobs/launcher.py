"""Launches jobs through Hydra's launcher plug-in. A job that fails or is killed does not stop the others."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hydra._internal.callbacks import Callbacks
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf

from evalrunner.config.callbacks import CallbackRunner
from evalrunner.config.composer import Composer, Overrides
from evalrunner.config.loader import Loader
from evalrunner.runner.jobs import slurm
from evalrunner.runner.jobs.worker import SPEC_INDEX_KEY, JobFailure, JobSpec, JobWorker, read_outcome
from evalrunner.storage.directory import remove_scratch_directory
from evalrunner.utils.interpolation import escape_interpolations
from evalrunner.utils.secrets import redact

SCRATCH_DIRECTORY = ".evalrunner-launch"  # for the launcher's files. It is kept only if it has the log of a lost job
# Hydra only starts the jobs. With these overrides it writes no files or logs among the results.
LAUNCHER_OVERRIDES = {
    "hydra/job_logging": "none",
    "hydra/hydra_logging": "none",
    "hydra.output_subdir": "null",
    "hydra.job.chdir": "false",
}
LOST_JOB_MESSAGE = "The job did not finish: it may have been killed, or have run out of time or memory."
MAX_LAUNCHER_ERROR_LENGTH = 1000


@dataclass(frozen=True)
class JobLauncher:
    """Launches jobs with the launcher that `hydra/launcher` selects.

    Args:
        composer: Composes the launcher's settings.
        overrides: The overrides that all jobs share, which include those of the launcher.
        callbacks: The user's Hydra callbacks, which are called around each job.
    """

    composer: Composer
    overrides: Overrides
    callbacks: CallbackRunner

    def launch_jobs(self, specs: Sequence[JobSpec], output_directory: Path) -> list[JobFailure | None]:
        """Run `specs`, wait until all have ended, and return for each its failure, or None if it succeeded."""
        scratch_directory = output_directory.absolute() / SCRATCH_DIRECTORY
        remove_scratch_directory(scratch_directory)
        if not specs:
            return []
        launcher_overrides = LAUNCHER_OVERRIDES | {"hydra.sweep.dir": _quote_path(scratch_directory)}
        launcher_config = self.composer.compose_launcher_config(self.overrides, launcher_overrides)
        scratch_directory.mkdir(parents=True)

        worker = JobWorker(specs, self.callbacks, scratch_directory, self.composer.user_directories)
        outcome_paths = [worker.get_outcome_path(index) for index in range(len(specs))]
        log_paths: dict[int, Path] = {}
        try:
            launcher_error, log_paths = _run_launcher(launcher_config, worker)
            return [
                read_outcome(path) if path.exists() else _describe_lost_job(launcher_error, log_paths.get(index))
                for index, path in enumerate(outcome_paths)
            ]
        finally:
            if log_paths and not all(path.exists() for path in outcome_paths):
                # Keep the logs only. The pickles contain the settings, which can include passwords.
                for path in [*outcome_paths, *scratch_directory.rglob("*.pkl")]:
                    path.unlink(missing_ok=True)
            else:
                remove_scratch_directory(scratch_directory)


class _SpecIndexLoader(Loader):
    """Adds a job's index to the launcher's config. Hydra's own loader would compose all YAML again for each job."""

    def load_sweep_config(self, master_config: DictConfig, sweep_overrides: list[str]) -> DictConfig:
        (override,) = sweep_overrides
        config = copy.deepcopy(master_config)
        OmegaConf.update(config, SPEC_INDEX_KEY, int(override.partition("=")[2]), force_add=True)
        return config


def _run_launcher(launcher_config: DictConfig, worker: JobWorker) -> tuple[str, dict[int, Path]]:
    """Run all jobs of `worker`, and return `(launcher_error, log_paths)`.

    Both are empty unless the launcher raises. Then `log_paths` has, by index, the log of each job that submitit
    submitted. If there are none, `launcher_error` has the exception's message.
    """
    job_overrides = [[f"+{SPEC_INDEX_KEY}={index}"] for index in range(len(worker.specs))]
    with slurm.track_submitted_jobs(launcher_config.hydra.launcher._target_) as submitted_jobs:
        try:
            # The context has no callbacks, because the worker calls them with each job's own settings.
            context = HydraContext(_SpecIndexLoader(worker.user_directories), Callbacks())
            launcher = Plugins.instance().instantiate_launcher(
                hydra_context=context, task_function=worker, config=launcher_config
            )
            launcher.launch(job_overrides, initial_job_idx=0)
        except Exception as error:  # each launcher has its own exception types, as for a job that was killed
            if submitted_jobs:
                return "", {index: job.paths.stderr for index, job in enumerate(submitted_jobs)}
            return redact(f"The launcher failed: {str(error).strip()[:MAX_LAUNCHER_ERROR_LENGTH]}"), {}
    return "", {}


def _describe_lost_job(launcher_error: str, log_path: Path | None) -> JobFailure:
    """Return the failure of a job that wrote no outcome file."""
    log_hint = f"Its log is {log_path}" if log_path and log_path.exists() else ""
    return JobFailure(" ".join(filter(None, [LOST_JOB_MESSAGE, launcher_error, log_hint])), LOST_JOB_MESSAGE)


def _quote_path(path: Path) -> str:
    """Return `path` as a string literal of Hydra's override grammar."""
    return "'" + escape_interpolations(str(path)).replace("'", r"\'") + "'"
