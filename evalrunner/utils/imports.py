"""Imports the metrics, geocoders and tasks that a config names."""

import pkgutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from evalrunner.utils.errors import UserError


@contextmanager
def extend_import_path(directories: Sequence[Path]) -> Iterator[None]:
    """Append `directories` and the working directory to `sys.path` within the block."""
    added = [name for name in map(str, [*directories, Path.cwd()]) if name not in sys.path]
    sys.path += added
    try:
        yield
    finally:
        sys.path[:] = [name for name in sys.path if name not in added]


def import_object(path: str, key: str) -> object:
    """Return the object at `path`, which is `module.name` or `module:name`. `key` names the setting in errors."""
    try:
        return pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise UserError(
            f"{key}: cannot import '{path}' ({error}). Its module must be in the working or the config directory."
        ) from None
