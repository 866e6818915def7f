"""Determines which settings the user set explicitly, as opposed to the defaults of conf/ and of the task's class."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import MISSING, fields

from evalrunner.config.loader import Composition
from evalrunner.config.task_settings import get_built_in_task_defaults
from evalrunner.config.yaml_files import LIST_GROUPS, flatten_sections, get_default_option
from evalrunner.schema.config import SECTIONS, GeocoderConfig, Origin
from evalrunner.schema.fields import Yaml

LIST_KEYS = (*LIST_GROUPS, "report.columns", "systems.baselines")  # for these, a single value is a list with one entry


def find_origins(
    settings: Mapping[str, Yaml],
    overrides: Mapping[str, Yaml],
    composition: Composition,
    task_defaults: Mapping[str, Yaml],
    yaml_origin: Origin,
    file_keys: Collection[str] = (),
) -> dict[str, Origin]:
    """Return the origin of each explicit setting by key, and of each entry of a list or mapping by `key:entry`.

    Args:
        settings: The merged settings, with `overrides` applied.
        overrides: The settings from the command line or the Python API.
        composition: The files that were merged.
        task_defaults: The defaults of the task's class.
        yaml_origin: The origin of the settings in the user's files.
        file_keys: The keys of `overrides` that come from a file, as a data set's settings do.
    """
    origins: dict[str, Origin] = {}
    if composition.user_files:
        values = {key: value for key, value in flatten_sections(settings).items() if key not in overrides}
        for key in _list_changed_keys(values, composition, task_defaults):
            # A saved config lists the members of sets such as `default`, most of which the user never named.
            if not (yaml_origin is Origin.SAVED and key in LIST_GROUPS):
                origins |= dict.fromkeys(_iter_key_and_entries(key, values[key]), yaml_origin)
    if composition.get_option("geocoder") != get_default_option("geocoder"):
        is_typed = "geocoder.name" in overrides and "geocoder.name" not in file_keys
        origins["geocoder"] = Origin.OVERRIDE if is_typed else yaml_origin
    if yaml_origin is not Origin.SAVED:  # a saved data set lists the defaults that differ from another's
        file_values = {key: value for key, value in overrides.items() if key in file_keys}
        origins |= dict.fromkeys(iter_overridden_keys(file_values), yaml_origin)
    typed_values = {key: value for key, value in overrides.items() if key not in file_keys}
    return origins | dict.fromkeys(iter_overridden_keys(typed_values), Origin.OVERRIDE)


def _list_changed_keys(
    values: Mapping[str, Yaml], composition: Composition, task_defaults: Mapping[str, Yaml]
) -> list[str]:
    """Return the keys in the user's files whose value in `values` is not the default, which a file may spell out."""
    geocoder_defaults: dict[str, Yaml] = {
        field.name: {} if field.default is MISSING else field.default for field in fields(GeocoderConfig)
    }
    class_defaults = {"task": get_built_in_task_defaults() | dict(task_defaults), "geocoder": geocoder_defaults}
    defaults = flatten_sections(class_defaults)
    for file in composition.built_in_files:
        defaults |= flatten_sections(file)
    file_keys = dict.fromkeys(key for file in composition.user_files for key in flatten_sections(file))
    return [key for key in file_keys if key in values and values[key] != defaults.get(key, MISSING)]


def iter_overridden_keys(overrides: Mapping[str, Yaml]) -> Iterator[str]:
    """Yield the settings and the entries that `overrides` sets. To remove, unset or empty one is not to set it."""
    for key, value in flatten_sections(overrides).items():
        if key.startswith("~") or value in (None, []):
            continue
        components = key.split(".")
        depth = 2 if components[0] in SECTIONS else 1
        if len(components) > depth:  # as in report.labels.acc=Accuracy
            setting = ".".join(components[:depth])
            yield setting
            yield f"{setting}:{components[depth]}"
        else:
            yield from _iter_key_and_entries(key, value)


def _iter_key_and_entries(key: str, value: Yaml) -> Iterator[str]:
    yield key
    if key in LIST_KEYS and not isinstance(value, list | dict):
        value = [value]
    if isinstance(value, list | dict):
        for entry in value:
            yield f"{key}:{entry.get('_target_') if isinstance(entry, dict) else entry}"
