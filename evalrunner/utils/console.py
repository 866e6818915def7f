"""Logging and progress bars. The command line enables them; a host program configures `logging` itself."""

import logging
import re
import sys
from collections.abc import Iterable, Iterator, Sequence

lazy from tqdm import tqdm

from evalrunner.utils.secrets import redact

logger = logging.getLogger("evalrunner")

MAX_LOGGED_NOTE_COUNT = 20


def track_progress[T](steps: Iterable[T], label: str, total: int, unit: str = "step") -> Iterator[T]:
    """Yield `steps`, of which there are `total`. After one second, show a progress bar with `label` and `unit`."""
    if logger.isEnabledFor(logging.INFO) and sys.stderr and sys.stderr.isatty():
        steps = tqdm(steps, label, total, unit=unit, delay=1, leave=False)
    yield from steps


def show_file_summaries(lines: Sequence[str]) -> None:
    """Log the `lines` that say how the inputs were read."""
    for line in lines:
        logger.info("%s", line)


def show_notes(texts: Sequence[str]) -> None:
    """Log the first of `texts` as warnings, and state where the others are."""
    for text in texts[:MAX_LOGGED_NOTE_COUNT]:
        logger.warning("Note: %s", text)
    if len(texts) > MAX_LOGGED_NOTE_COUNT:
        logger.warning("The report and manifest.json have all %d notes.", len(texts))


def enable_console_logging() -> None:
    """Send log messages to standard error, with secrets redacted."""
    if not logger.handlers:
        handler = logging.StreamHandler()
        handler.setFormatter(_RedactingFormatter())
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
        logger.propagate = False


def sanitize_message(text: str) -> str:
    """Return `text` without secrets, and without control characters that a terminal would interpret."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", " ", redact(text))


class _RedactingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return sanitize_message(super().format(record))
