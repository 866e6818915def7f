"""Removes absolute paths and the user's email address from data that is to be shared."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import cast

from evalrunner.utils.paths import shorten_paths
from evalrunner.utils.secrets import REDACTED, redact

PRIVATE_SETTINGS = {"geocoder.email"}
# A path in a list or a mapping as it is typed on the command line, or in an SQLite address.
EMBEDDED_PATH = re.compile(r"""(?:(?<=[\[{,])|(?<=[,:] )|(?<=\w:)(?!//)|(?<=['"])|(?<=sqlite:///))~?/[^,\]}'"]+""")


def redact_absolute_paths[T](content: T) -> T:
    """Return a copy of the plain data `content`, with the absolute paths in its keys and values shortened."""
    names = shorten_paths(path for text in _iterate_strings(content) for path in _find_paths(text))

    def redact_value(value: object) -> object:
        if isinstance(value, Mapping):
            return {redact_value(key): redact_value(entry) for key, entry in value.items()}
        if isinstance(value, list):
            return [redact_value(entry) for entry in value]
        if not isinstance(value, str):
            return value
        return names.get(value) or EMBEDDED_PATH.sub(lambda path: names.get(path[0], path[0]), value)

    return cast(T, redact_value(content))


def redact_swept_settings(jobs: Iterable[Mapping[str, str]]) -> list[dict[str, str]]:
    """Return the swept settings of `jobs` without secrets, private settings and absolute paths."""
    redacted = [
        {key: REDACTED if key in PRIVATE_SETTINGS else redact(text) for key, text in job.items()} for job in jobs
    ]
    return redact_absolute_paths(redacted)


def _iterate_strings(content: object) -> Iterator[str]:
    """Yield every string in the plain data `content`, including keys."""
    if isinstance(content, Mapping):
        yield from _iterate_strings([*content, *content.values()])
    elif isinstance(content, list):
        for entry in content:
            yield from _iterate_strings(entry)
    elif isinstance(content, str):
        yield content


def _find_paths(text: str) -> list[str]:
    return [text] if text.startswith(("/", "~")) else EMBEDDED_PATH.findall(text)
