"""The settings under `hydra`: reads those that evalrunner supports, and refuses the others."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from hydra.types import RunMode
from omegaconf import OmegaConf

from evalrunner.config.loader import NO_SWEEPER_REASON, Composition
from evalrunner.config.yaml_files import to_container
from evalrunner.schema.fields import Yaml
from evalrunner.utils.errors import UserError
from evalrunner.utils.interpolation import escape_interpolations, map_strings

SUPPORTED_KEYS = (
    "mode",
    "run.dir",
    "sweep.dir",
    "sweeper.params",
    "launcher",
    "callbacks",
    "job.name",
    "job.env_set",
    "job.env_copy",
)
# Each of these keys is accepted with one value, which describes what evalrunner always does.
FIXED_VALUES: dict[str, object] = {
    "job.chdir": False,
    "output_subdir": None,
    "verbose": False,
    "searchpath": [],
    "sweep.subdir": "${hydra.job.num}",
    "sweeper._target_": "hydra._internal.core_plugins.basic_sweeper.BasicSweeper",
    "sweeper.max_batch_size": None,
}
LOGGING_OPTIONS = ("default", "none", "disabled", None)
SUPPORTED_OPTIONS = {"sweeper": ("basic",), "job_logging": LOGGING_OPTIONS, "hydra_logging": LOGGING_OPTIONS}
# Why a key is not supported, by its first component after `hydra`.
UNSUPPORTED_REASONS = {
    "sweeper": NO_SWEEPER_REASON,
    "searchpath": "use --config-dir",
    "sweep": "a job's directory is named for its index and its swept values",
    "job": "paths stay relative to the working directory, and `out` names the output directory",
    "output_subdir": "the settings are saved as config.yaml in the output directory",
}


def check_supported_settings(composition: Composition, overridden_keys: Iterable[str]) -> None:
    """Raise `UserError` for an unsupported Hydra setting in the user's files or among `overridden_keys`."""
    for group, supported in SUPPORTED_OPTIONS.items():
        if (option := composition.merged.hydra.runtime.choices.get(f"hydra/{group}")) not in supported:
            raise _build_unsupported_error(f"hydra/{group}={option}", group)
    supported_prefixes = tuple(f"{key}." for key in SUPPORTED_KEYS)
    for key in _iter_explicit_keys(composition, overridden_keys):
        if f"{key}.".startswith(supported_prefixes):
            continue
        if key not in FIXED_VALUES or _get_unresolved_value(composition, key) != FIXED_VALUES[key]:
            raise _build_unsupported_error(f"hydra.{key}", key.partition(".")[0])


def build_job_settings(composition: Composition, config_name: str, overrides: Mapping[str, Yaml]) -> dict[str, Yaml]:
    """Return the part of `hydra` that interpolations and callbacks can read, with its interpolations unresolved."""
    hydra, explicit_keys = composition.merged.hydra, set(_iter_explicit_keys(composition, overrides))
    job = to_container(hydra.job)
    settings = {
        "callbacks": to_container(hydra.callbacks),
        "job": {
            "name": job["name"] if "job.name" in explicit_keys else "evalrunner",
            "config_name": escape_interpolations(config_name),
            "env_set": job["env_set"],
        },
        "runtime": {"cwd": escape_interpolations(str(Path.cwd())), "choices": to_container(hydra.runtime.choices)},
        "overrides": {"task": escape_interpolations([f"{key}={value}" for key, value in overrides.items()])},
        "output_subdir": ".hydra",
    }
    for section in ("run", "sweep"):
        if f"{section}.dir" in explicit_keys:
            settings[section] = {"dir": to_container(hydra[section])["dir"]}
    return settings


def pop_output_directory(job_settings: dict[str, Yaml], mode: RunMode | None) -> Yaml:
    """Remove `run` and `sweep` from `job_settings`, and return the directory that is set for `mode`, or None."""
    sections = {RunMode.RUN: job_settings.pop("run", {}), RunMode.MULTIRUN: job_settings.pop("sweep", {})}
    return sections[mode].get("dir") if mode else None


def rewrite_hydra_references(settings: dict[str, Yaml]) -> dict[str, Yaml]:
    """Replace `${hydra:key}` by `${hydra.key}`. The former would read the Hydra config of the calling program."""
    return map_strings(settings, lambda text: re.sub(r"(?<!\\)\$\{hydra:\s*", "${hydra.", text))


def list_sweep_parameters(composition: Composition) -> list[str]:
    """Return `hydra.sweeper.params` as `key=values` arguments."""
    sweeper = composition.merged.hydra.sweeper
    parameters = to_container(sweeper.params) if OmegaConf.is_dict(sweeper.params) else {}
    return [f"{key}={text}" for key, text in parameters.items()]


def _iter_explicit_keys(composition: Composition, overridden_keys: Iterable[str]) -> Iterator[str]:
    """Yield the keys under `hydra` that the user set, without that prefix."""
    for file in composition.user_files:
        yield from _iter_leaf_keys(file.get("hydra") or {})
    for key in overridden_keys:
        if key.lstrip("+").startswith("hydra."):
            yield key.lstrip("+").removeprefix("hydra.")


def _iter_leaf_keys(settings: Yaml, path: tuple[str, ...] = ()) -> Iterator[str]:
    if isinstance(settings, dict):
        for key, value in settings.items():
            yield from _iter_leaf_keys(value, (*path, str(key)))
    else:
        yield ".".join(path)


def _get_unresolved_value(composition: Composition, key: str) -> Yaml:
    value = to_container(composition.merged.hydra)
    for name in key.split("."):
        value = value.get(name) if isinstance(value, dict) else value
    return value


def _build_unsupported_error(setting: str, section: str) -> UserError:
    reason = UNSUPPORTED_REASONS.get(section, "evalrunner has its own logging and help")
    return UserError(f"{setting} is not supported: {reason}.")
