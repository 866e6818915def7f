"""Limits the request rate of a job's threads."""

import threading
import time


class RateLimiterClosedError(Exception):
    """The rate limiter was closed before the thread could acquire it."""


class RateLimiter:
    """Admits one thread at a time, at least `interval_seconds` apart."""

    def __init__(self, interval_seconds: float) -> None:
        self.interval_seconds = interval_seconds
        self._next_admission_time = 0.0
        self._is_closed = False
        self._condition = threading.Condition()

    def acquire(self) -> None:
        """Block until this thread is admitted. Raise `RateLimiterClosedError` if `close` is called first."""
        with self._condition:
            while not self._is_closed and (delay := self._next_admission_time - time.monotonic()) > 0:
                self._condition.wait(delay)
            if self._is_closed:
                raise RateLimiterClosedError
            self._next_admission_time = time.monotonic() + self.interval_seconds

    def pause(self, seconds: float) -> float:
        """Admit no thread for the next `seconds`, and return the number of seconds that this adds to the wait."""
        with self._condition:
            now = time.monotonic()
            previous_admission_time = max(self._next_admission_time, now)
            self._next_admission_time = max(previous_admission_time, now + seconds)
            return self._next_admission_time - previous_admission_time

    def close(self) -> None:
        """Make all pending and future calls of `acquire` raise."""
        with self._condition:
            self._is_closed = True
            self._condition.notify_all()
