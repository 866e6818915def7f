"""Escapes `${...}` in strings, so that Hydra does not resolve it as an interpolation."""

import re
from collections.abc import Callable
from typing import cast


def escape_interpolations[T](settings: T) -> T:
    """Return `settings` with every string escaped, so that it resolves to itself."""
    return map_strings(settings, lambda text: re.sub(r"(\\*)\$\{", r"\1\1\\${", text))


def escape_new_interpolations[T](saved: T) -> T:
    """Escape the interpolations in `saved` that are not yet escaped. They were added later, and could read secrets."""
    return map_strings(saved, lambda text: re.sub(r"(?<!\\)((?:\\\\)*)\$\{", r"\1\\${", text))


def map_strings[T](settings: T, function: Callable[[str], str]) -> T:
    """Return a copy of the nested lists and dicts `settings`, with `function` applied to each string value."""
    if isinstance(settings, dict):
        return cast(T, {key: map_strings(value, function) for key, value in settings.items()})
    if isinstance(settings, list | tuple):
        return cast(T, [map_strings(value, function) for value in settings])
    return cast(T, function(settings)) if isinstance(settings, str) else settings
