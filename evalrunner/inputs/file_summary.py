"""Format the console lines that say how each input was read."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from evalrunner.inputs.input_log import FileRecord

MAX_LISTED_NAMES = 8


def summarize_files(records: Sequence[FileRecord]) -> list[str]:
    """Return a line for each input, with the keys and values of the settings. Runs that were read alike share one."""
    groups: dict[tuple[str, str, str], list[FileRecord]] = {}
    for record in records:
        key = "" if record.run_name else record.source, _format_values(record.columns), _format_values(record.format)
        groups.setdefault(key, []).append(record)
    has_one_run_layout = sum(not source for source, *_ in groups) == 1
    lines = []
    for (_, columns, file_format), group in groups.items():
        description = "; ".join(filter(None, [columns, _format_unread(group), file_format]))
        lines.append(f"{_format_sources(group, has_one_run_layout)}: {description}")
    return lines


def _format_values(values: Mapping[str, str]) -> str:
    return ", ".join(f"{key}={value}" for key, value in values.items() if (key, value) != ("skip_rows", "0"))


def _format_unread(records: Sequence[FileRecord]) -> str:
    """List the unread columns of `records`. The nested fields of one object or list are shown as `name.*`."""
    names = list(dict.fromkeys(name for record in records for name in record.unread_columns))
    if len(names) > MAX_LISTED_NAMES:
        names = list(dict.fromkeys(re.sub(r"(?<=\.).+", "*", name) for name in names))
    return f"unread: {_format_names(names)}" if names else ""


def _format_sources(records: Sequence[FileRecord], use_pattern: bool) -> str:
    """List the sources of `records` or, with `use_pattern`, give a pattern and a count such as `runs/*.csv (4)`."""
    paths = [Path(record.source) for record in records]
    if len(paths) == 1 or not use_pattern or not all(map(Path.exists, paths)):
        return _format_names(list(map(_shorten_path, paths)))
    paths = [path.absolute() for path in paths]
    directory, suffixes = Path(os.path.commonpath([path.parent for path in paths])), {path.suffix for path in paths}
    pattern = "*" if all(path.parent == directory for path in paths) else "**/*"
    return f"{_shorten_path(directory / pattern)}{suffixes.pop() if len(suffixes) == 1 else ''} ({len(records)})"


def _format_names(names: Sequence[str]) -> str:
    omitted_count = len(names) - MAX_LISTED_NAMES
    return ", ".join(names[:MAX_LISTED_NAMES]) + (f" and {omitted_count:,} more" if omitted_count > 0 else "")


def _shorten_path(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
