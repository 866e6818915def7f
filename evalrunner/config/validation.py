"""Validates plain settings against a dataclass: their keys, their types, and what `setting` declares."""

import difflib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from types import UnionType
from typing import cast, get_args, get_origin, get_type_hints

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from evalrunner.schema.fields import Yaml
from evalrunner.utils.errors import UserError, check_known_names
from evalrunner.utils.interpolation import escape_interpolations

_field_type_cache: dict[type, dict[str, Yaml]] = {}


def get_field_types(schema: type) -> dict[str, Yaml]:
    """Return the type of each field of the dataclass `schema`, by name."""
    if schema not in _field_type_cache:
        hints = get_type_hints(schema)
        _field_type_cache[schema] = {field.name: hints[field.name] for field in fields(schema)}
    return _field_type_cache[schema]


def iter_keys(schema: type, prefix: str = "") -> Iterator[str]:
    """Yield the dotted key of each field of the dataclass `schema` and of its nested dataclasses, after `prefix`."""
    for name, field_type in get_field_types(schema).items():
        yield prefix + name
        if is_dataclass(field_type):
            yield from iter_keys(cast(type, field_type), f"{prefix}{name}.")


def validate_config[T](schema: type[T], settings: dict[str, Yaml], prefix: str = "") -> T:
    """Convert `settings` to an instance of `schema`, or raise `UserError`.

    Args:
        schema: A dataclass.
        settings: Plain values whose interpolations are resolved.
        prefix: The section's key and a dot, as in "task.", for errors.
    """
    settings = escape_interpolations(_normalize_structure(settings, schema, prefix))
    try:
        config = OmegaConf.to_object(OmegaConf.unsafe_merge(OmegaConf.structured(schema), settings))
    except (OmegaConfBaseException, TypeError) as error:
        key = getattr(error, "full_key", None)
        subject = prefix + key if key else prefix.removesuffix(".") or "The settings"
        raise UserError(f"{subject}: {get_first_line(error)}") from None
    _check_constraints(config, prefix)
    return cast(T, config)


def build_unknown_key_error(key: str, value: Yaml, known_keys: Iterable[str]) -> UserError:
    """Return the error for the unknown `key`, with the closest of `known_keys`.

    The override `a.b.c=1` makes `a` a mapping with a single entry, so such a `value` is used to complete the key.
    """
    while isinstance(value, dict) and len(value) == 1:
        ((name, value),) = value.items()
        key = f"{key}.{name}"
    known_keys = list(known_keys)
    same_name_keys = [known for known in known_keys if known.rpartition(".")[2] == key.rpartition(".")[2]]
    matches = difflib.get_close_matches(key, same_name_keys or known_keys, n=1, cutoff=0 if same_name_keys else 0.6)
    if matches:
        return UserError(f"Unknown setting '{key}'. Did you mean '{matches[0]}'?")
    return UserError(f"Unknown setting '{key}', to which no other refers. `evalrunner --cfg job` prints all settings.")


def parse_numeric_strings(settings: Yaml) -> Yaml:
    """Convert strings such as "1e-3" to floats, in nested mappings whose types no dataclass declares."""
    if isinstance(settings, dict):
        return {key: parse_numeric_strings(value) for key, value in settings.items()}
    if isinstance(settings, str) and not settings.isalnum():  # "007" and "nan" stay strings
        with suppress(ValueError):
            return float(settings)
    return settings


def get_first_line(error: Exception) -> str:
    """Return the first line of the message of `error`. OmegaConf's further lines describe its own classes."""
    return str(error).splitlines()[0]


def _normalize_structure(value: Yaml, expected_type: object, prefix: str) -> Yaml:
    """Check the mappings in `value`, whose errors in OmegaConf are obscure, and wrap single values in lists."""
    key = prefix.removesuffix(".")
    if isinstance(expected_type, type) and is_dataclass(expected_type):
        return _normalize_section(value, expected_type, prefix)
    if get_origin(expected_type) is dict:
        if not isinstance(value, dict):
            raise UserError(f"{key}: expected a mapping, as in '{{name: value}}', got {value}.")
        entry_type = get_args(expected_type)[1]
        return {name: _normalize_structure(entry, entry_type, f"{prefix}{name}.") for name, entry in value.items()}
    alternatives = get_args(expected_type) if isinstance(expected_type, UnionType) else [expected_type]
    if list in map(get_origin, alternatives) and not isinstance(value, list | None):
        value = [value]
    if expected_type == list[float] and isinstance(value, list):  # OmegaConf converts no list within a mapping
        with suppress(TypeError, ValueError):
            return [float(entry) for entry in value]
    return value


def _normalize_section(section: Yaml, schema: type, prefix: str) -> dict[str, Yaml]:
    field_types = get_field_types(schema)
    if not isinstance(section, dict):
        raise UserError(
            f"{prefix.removesuffix('.')}: expected a mapping of settings, got {section}. "
            f"Set one of them, as in {prefix}{next(iter(field_types))}=..."
        )
    for name, value in section.items():
        if name not in field_types:
            raise build_unknown_key_error(prefix + name, value, iter_keys(schema, prefix))
    return {name: _normalize_structure(value, field_types[name], f"{prefix}{name}.") for name, value in section.items()}


def _check_constraints(section: object, prefix: str) -> None:
    """Check each value in `section`, at any depth, against the `choices` and the range of its field."""
    if isinstance(section, dict):
        for name, entry in section.items():
            _check_constraints(entry, f"{prefix}{name}.")
    elif is_dataclass(section):
        for field in fields(section):
            key, value = prefix + field.name, getattr(section, field.name)
            _check_constraints(value, f"{key}.")
            if value is not None:
                _check_value(key, value, field.metadata)


def _check_value(key: str, value: Yaml, constraints: Mapping[str, Yaml]) -> None:
    entries = value if isinstance(value, list) else [value]
    if choices := constraints.get("choices"):
        check_known_names(f"value of {key}", entries, choices)
    if bounds := constraints.get("between"):
        low, high = bounds
        if not all(low <= entry <= high for entry in entries):
            raise UserError(f"{key} is {value}, but must be from {low} to {high}.")
