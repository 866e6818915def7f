"""Provides a task's synthetic data set if the user names no files. Its files are ordinary files in the cache."""

import hashlib
import importlib
import importlib.util
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from evalrunner.schema.fields import Input, get_input_settings
from evalrunner.task_api.task import Config, Sample, Task
from evalrunner.utils.errors import UserError
from evalrunner.utils.paths import get_scratch_directory
from evalrunner.version import __version__


def resolve_sample_paths(config: Config) -> Config:
    """Return `config` with the paths of its synthetic files or, if the user names files, with `task.sample` None."""
    task, main_inputs = config.task, get_input_settings(config.task, only_main=True)
    has_runs = config.systems.runs is not None and "systems.runs" in task.uses
    if task.sample is None or has_runs or any(value is not None for value in main_inputs.values()):
        return replace(config, task=replace(task, sample=None))
    if explicit_inputs := [name for name, value in get_input_settings(task).items() if value]:
        main_key = f"task.{next(iter(main_inputs))}" if main_inputs else "systems.runs"
        raise UserError(
            f"task.{explicit_inputs[0]} is set, but {main_key} is not. "
            "The simulated sample is never mixed with your files."
        )
    sample = task.samples[task.sample]
    directory = _get_sample_directory(sample)
    paths: dict[str, Input] = {
        key.removeprefix("task."): str(directory / names)
        if isinstance(names, str)
        else [str(directory / name) for name in names]
        for key, names in sample.files.items()
    }
    systems = replace(config.systems, runs=paths.pop("systems.runs", None))
    return replace(config, systems=systems, task=replace(task, **paths))


def write_sample(task: Task) -> None:
    """Write the files of `task.sample` atomically, unless it is None or they exist."""
    if task.sample is None:
        return
    sample = task.samples[task.sample]
    if (directory := _get_sample_directory(sample)).exists():
        return
    staging_directory = Path(tempfile.mkdtemp(dir=directory.parent))
    try:
        importlib.import_module(sample.module).write(staging_directory)
        staging_directory.rename(directory)
    except OSError:
        if not directory.exists():  # otherwise a concurrent process wrote it first
            raise
    finally:
        shutil.rmtree(staging_directory, ignore_errors=True)


def _get_sample_directory(sample: Sample) -> Path:
    """Return the cache directory of `sample`. Its name has a digest of the module that writes it."""
    spec = importlib.util.find_spec(sample.module)
    if spec is None or spec.origin is None:
        raise UserError(f"task.sample: cannot find the module '{sample.module}' that writes it.")
    digest = hashlib.sha256(Path(spec.origin).read_bytes() + __version__.encode()).hexdigest()
    name = sample.module.removesuffix(".synthetic").rpartition(".")[2]
    return get_scratch_directory("samples") / f"{name}-{digest[:8]}"
