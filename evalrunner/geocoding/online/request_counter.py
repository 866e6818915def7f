"""Counts a command's requests to a server, so that all its jobs together stay within `geocoder.max_requests`."""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

lazy from filelock import FileLock

_shared_directory: ContextVar[Path | None] = ContextVar("shared_directory", default=None)


@contextmanager
def share_request_counts(directory: Path) -> Iterator[None]:
    """Make the counters created in this block store their counts in `directory`, which a sweep's jobs share."""
    with _shared_directory.set(directory):
        yield


class RequestLimitError(Exception):
    """A reservation would exceed the limit. `reserved_count` is the number of requests already reserved."""

    def __init__(self, reserved_count: int) -> None:
        self.reserved_count = reserved_count


class RequestCounter:
    """The number of requests reserved for the server at `url`. With a `limit` of None, nothing is counted."""

    _thread_lock = threading.Lock()

    def __init__(self, url: str, limit: int | None) -> None:
        directory, digest = _shared_directory.get(), hashlib.sha256(url.encode()).hexdigest()[:12]
        self._path = directory / f"{digest}.requests" if directory else None
        self._limit, self._count = limit, 0

    def reserve_requests(self, request_count: int) -> None:
        """Add `request_count` to the count. Raise `RequestLimitError` instead if the sum exceeds the limit."""
        if self._limit is None:
            return
        with self._lock_count():
            if request_count > 0 and self._count + request_count > self._limit:
                raise RequestLimitError(self._count)
            self._count += request_count

    def release_requests(self, request_count: int) -> None:
        """Subtract `request_count` requests that were reserved and never sent."""
        self.reserve_requests(-request_count)

    @contextmanager
    def _lock_count(self) -> Iterator[None]:
        """Give the block exclusive access to `_count`, synchronized with the shared file if there is one."""
        with self._thread_lock:
            if self._path is None:
                yield
                return
            with FileLock(self._path.with_suffix(".lock")):
                self._count = int(self._path.read_text()) if self._path.exists() else 0
                yield
                temporary_path = self._path.with_suffix(".tmp")
                temporary_path.write_text(str(self._count))
                temporary_path.replace(self._path)
