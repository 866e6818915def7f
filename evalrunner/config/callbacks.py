"""Calls the user's Hydra callbacks around a run, a sweep and each job, with that job's resolved settings."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from hydra._internal.callbacks import Callbacks
from hydra.core.utils import JobReturn, JobStatus, env_override
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf

from evalrunner.schema.fields import Yaml
from evalrunner.schema.instantiation import instantiate_targets
from evalrunner.task_api.serialization import serialize_config
from evalrunner.task_api.task import Config
from evalrunner.utils.errors import UserError
from evalrunner.utils.imports import import_object
from evalrunner.utils.interpolation import escape_interpolations


class CallbackRunner:
    """The callbacks under `hydra.callbacks` of `config`. The object is false if there are none."""

    def __init__(self, config: Config) -> None:
        self._config_name = config.hydra["job"]["config_name"]
        self._dispatcher = Callbacks()
        for name, settings in config.hydra["callbacks"].items():
            self._dispatcher.callbacks.append(_instantiate_callback(settings, f"hydra.callbacks.{name}"))

    def __bool__(self) -> bool:
        return bool(self._dispatcher.callbacks)

    @contextmanager
    def wrap_sweep(self, first_job: Config, output_directory: Path) -> Iterator[None]:
        """Call `on_multirun_start` before the block and, unless the block raises, `on_multirun_end` after it."""
        callback_config = self._build_callback_config(first_job, output_directory)
        self._dispatcher.on_multirun_start(callback_config, config_name=self._config_name)
        yield
        self._dispatcher.on_multirun_end(callback_config, config_name=self._config_name)

    def run_single_job[T](self, job_function: Callable[[], T], config: Config, output_directory: Path) -> T:
        """Call `job_function` outside a sweep, between the callbacks of a run and of a job, and return its result."""
        callback_config, job_return = self._build_callback_config(config, output_directory), JobReturn()
        self._dispatcher.on_run_start(callback_config, config_name=self._config_name)
        try:
            return self._call_job(job_function, config, callback_config, job_return)
        finally:
            self._dispatcher.on_run_end(callback_config, config_name=self._config_name, job_return=job_return)

    def run_job[T](self, job_function: Callable[[], T], config: Config, output_directory: Path, job_index: int) -> T:
        """Call `job_function` as job `job_index` of a sweep, between the callbacks of a job, and return its result."""
        callback_config = self._build_callback_config(config, output_directory, job_index)
        return self._call_job(job_function, config, callback_config, JobReturn())

    def _call_job[T](
        self, job_function: Callable[[], T], config: Config, callback_config: DictConfig, job_return: JobReturn
    ) -> T:
        """Call `job_function` with the variables of `hydra.job.env_set`, and record the outcome in `job_return`."""
        job_return.cfg = job_return.hydra_cfg = callback_config
        job_return.working_dir = str(Path.cwd())
        job_return.overrides = config.hydra["overrides"]["task"]
        job_return.task_name = config.hydra["job"]["name"]
        with env_override({name: str(value) for name, value in config.hydra["job"]["env_set"].items()}):
            self._dispatcher.on_job_start(callback_config, task_function=lambda _: job_function())
            try:
                result = job_function()
                job_return.return_value, job_return.status = result, JobStatus.COMPLETED
                return result
            except BaseException as error:
                job_return.return_value, job_return.status = error, JobStatus.FAILED
                raise
            finally:
                self._dispatcher.on_job_end(callback_config, job_return=job_return)

    def _build_callback_config(self, config: Config, output_directory: Path, job_index: int = 0) -> DictConfig:
        """Return `config` in the form that callbacks receive, or an empty config if there are none."""
        if not self:
            return OmegaConf.create()
        hydra = config.hydra | {
            "job": config.hydra["job"] | {"num": job_index, "id": str(job_index)},
            "runtime": config.hydra["runtime"] | {"output_dir": str(output_directory.absolute())},
        }
        return OmegaConf.create(serialize_config(config) | {"hydra": escape_interpolations(hydra)})


def _instantiate_callback(settings: Yaml, key: str) -> Callback:
    """Instantiate the callback at `key`. Its class is checked first, so that no other callable is ever called."""
    path = str(settings.get("_target_") if isinstance(settings, dict) else settings)
    target = import_object(path, key)
    if not (isinstance(settings, dict) and isinstance(target, type) and issubclass(target, Callback)):
        raise UserError(f"{key}: '{path}' is not a subclass of Hydra's Callback that is named by `_target_`.")
    return instantiate_targets(settings, key)
