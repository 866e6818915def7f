"""The file lock that lets only one process at a time send requests to a server."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

lazy from filelock import FileLock, Timeout

from evalrunner.utils.console import logger
from evalrunner.utils.errors import UserError


@contextmanager
def acquire_job_lock(path: Path, server_url: str) -> Iterator[None]:
    """Hold the lock at `path` for the block, waiting for it if needed. The OS releases it if the process dies.

    `server_url` is only used in the message that is logged while waiting.
    """
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(path)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            logger.info("Another job is sending requests to %s. Waiting for it to finish.", server_url)
            lock.acquire()
    except OSError as error:
        raise UserError(f"Cannot lock {path}: {error}. Make its directory writable, or use geocoder=offline.") from None
    try:
        yield
    finally:
        lock.release()
