"""Tells helper keys from typos. A helper key, such as `data_dir`, is an unknown key that an interpolation refers to."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping

from evalrunner.config.loader import Composition
from evalrunner.config.validation import build_unknown_key_error
from evalrunner.config.yaml_files import flatten_sections
from evalrunner.schema.fields import Yaml

# Captures the leading dots and the key of ${paths.data}, ${.root} or ${oc.select:paths.data,default}.
REFERENCE_PATTERN = re.compile(r"(?<!\\)(?:\\\\)*\$\{\s*(?:oc\.(?:select|dict\.\w+):\s*)?(\.*)([\w.-]+)\s*(?=[\[,}$])")


def find_helper_keys(
    settings: Mapping[str, Yaml],
    overridden_keys: Iterable[str],
    composition: Composition,
    *,
    is_setting: Callable[[str], bool],
    list_known_keys: Callable[[], Iterable[str]],
) -> list[str]:
    """Return the dotted keys of the helpers, or raise `UserError` for any other unknown key.

    Args:
        settings: All settings, with their interpolations unresolved.
        overridden_keys: The keys of the overrides. An overridden helper must still be referred to in `settings`.
        composition: The files that `settings` came from.
        is_setting: Returns whether a dotted key is a setting.
        list_known_keys: Returns the keys to suggest in an error.
    """
    unknown = {
        key: value for key, value in flatten_sections(settings).items() if key != "hydra" and not is_setting(key)
    }
    if not unknown:
        return []
    references = set(_find_references(settings))
    # A file's helper remains valid if an override replaces the setting that referred to it.
    file_references = {key for file in composition.user_files for key in _find_references(file)}
    for key, value in unknown.items():
        if not _has_overlap(key, references | file_references):
            raise build_unknown_key_error(key, value, [*list_known_keys(), *references])
    for key in overridden_keys:
        if _has_overlap(key, unknown) and key not in list_known_keys() and not _has_overlap(key, references):
            raise build_unknown_key_error(key, None, references)
    return list(unknown)


def is_referenced(key: str, overrides: Mapping[str, Yaml], composition: Composition) -> bool:
    """Return whether an interpolation in `overrides` or in the user's files refers to `key` or to a key within it."""
    sources = [dict(overrides), *composition.user_files]
    return _has_overlap(key, (reference for source in sources for reference in _find_references(source)))


def _has_overlap(key: str, other_keys: Iterable[str]) -> bool:
    """Return whether `key` equals one of `other_keys`, is nested in one, or contains one."""
    return any(f"{key}.".startswith(f"{other}.") or other.startswith(f"{key}.") for other in other_keys)


def _find_references(value: Yaml, path: tuple[str, ...] = ()) -> Iterator[str]:
    """Yield the absolute key of each interpolation in `value`, which is at `path` in the config."""
    if isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _find_references(child, (*path, str(key)))
    elif isinstance(value, str):
        for dots, key in REFERENCE_PATTERN.findall(value):
            parent_path = path[: -len(dots)] if dots else ()
            yield ".".join([*parent_path, key.rstrip(".")])
