"""Sends the requests for many points from several threads, with a rate limit and retries."""

import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from queue import SimpleQueue

from tenacity import RetryCallState, Retrying, retry_if_exception_type, wait_exponential

from evalrunner.geocoding.online.cache import Point
from evalrunner.geocoding.online.rate_limiter import RateLimiter
from evalrunner.geocoding.online.request_errors import RequestError
from evalrunner.geocoding.online.settings import Settings
from evalrunner.utils.console import logger, track_progress
from evalrunner.utils.secrets import redact

BACKOFF = wait_exponential(multiplier=0.5, max=60)
MAX_RETRY_AFTER_SECONDS = 900
FIRST_RESPONSE_TIMEOUT_SECONDS = 10  # a server that has never responded is more likely misconfigured than busy
SHUTDOWN_TIMEOUT_SECONDS = 0.5  # for the requests in flight when a job ends early
MAX_UNLOGGED_PAUSE_SECONDS = 2


class RequestExecutor:
    """Sends one job's requests from `settings.concurrency` threads, and retries transient failures.

    Args:
        request_point: Returns the response for a point, or raises `RequestError`.
        settings: Provides the rate, the concurrency and the number of retries.
        waits_after_response: Whether the interval before a request starts at the previous response, as opposed to the
            previous request.
    """

    def __init__(self, request_point: Callable[[Point], str], settings: Settings, waits_after_response: bool) -> None:
        self._request_point = request_point
        self._settings = settings
        self._waits_after_response = waits_after_response
        self._rate_limiter = RateLimiter(1 / settings.rate)
        self._has_succeeded = False
        self._responses: SimpleQueue[tuple[Point, str]] = SimpleQueue()
        self._outcomes: SimpleQueue[Exception | None] = SimpleQueue()  # None for each point that succeeded

    def run(self, points: Sequence[Point], store_responses: Callable[[Mapping[Point, str]], None]) -> None:
        """Request `points`, and pass the responses to `store_responses` in the calling thread as they arrive.

        Raises:
            RequestError: The first error that is not retried. The responses received until then are stored.
        """
        unstored_responses: dict[Point, str] = {}  # kept outside the function to survive a KeyboardInterrupt in it

        def flush_responses() -> None:
            unstored_responses.update(self._responses.get() for _ in range(self._responses.qsize()))
            if unstored_responses:
                store_responses(unstored_responses)
                unstored_responses.clear()

        pending_points = deque(points)
        # ThreadPoolExecutor joins its threads at exit, so Ctrl-C would wait for a server that hangs.
        threads = [
            threading.Thread(target=self._run_worker, args=(pending_points,), daemon=True)
            for _ in range(min(self._settings.concurrency, len(points)))
        ]
        try:
            for thread in threads:
                thread.start()
            for _ in track_progress(points, "Geocoding", len(points), "point"):
                if error := self._outcomes.get():
                    raise error
                flush_responses()
        finally:
            self._stop_workers(threads)
            flush_responses()

    def _stop_workers(self, threads: Sequence[threading.Thread]) -> None:
        self._rate_limiter.close()
        deadline = time.monotonic() + SHUTDOWN_TIMEOUT_SECONDS
        for thread in threads:
            if thread.is_alive():
                thread.join(max(0, deadline - time.monotonic()))

    def _run_worker(self, pending_points: deque[Point]) -> None:
        """Request points until `pending_points` is empty or a request fails permanently."""
        retrying = Retrying(
            retry=retry_if_exception_type(RequestError),
            wait=lambda state: max(BACKOFF(state), _get_error(state).retry_after_seconds),
            stop=self._should_stop_retrying,
            before_sleep=self._pause_all_workers,
            sleep=lambda seconds: None,  # the wait happens in the rate limiter
            reraise=True,
        )
        while True:
            try:
                point = pending_points.popleft()
            except IndexError:
                return
            try:
                self._responses.put((point, retrying(self._send_request, point)))
            except Exception as error:
                self._outcomes.put(error)
                self._rate_limiter.close()
                return
            self._outcomes.put(None)

    def _send_request(self, point: Point) -> str:
        if self._waits_after_response:
            self._rate_limiter.pause(self._rate_limiter.interval_seconds)
        self._rate_limiter.acquire()
        response = self._request_point(point)
        self._has_succeeded = True
        return response

    def _should_stop_retrying(self, state: RetryCallState) -> bool:
        error = _get_error(state)
        if state.attempt_number > min(self._settings.retries, error.max_retry_count):
            return True
        if error.retry_after_seconds:
            return error.retry_after_seconds > MAX_RETRY_AFTER_SECONDS
        if self._has_succeeded:
            return False
        seconds_at_next_attempt = (state.seconds_since_start or 0) + state.upcoming_sleep
        return error.is_connection_error or seconds_at_next_attempt > FIRST_RESPONSE_TIMEOUT_SECONDS

    def _pause_all_workers(self, state: RetryCallState) -> None:
        added_seconds = self._rate_limiter.pause(state.upcoming_sleep)
        if added_seconds > MAX_UNLOGGED_PAUSE_SECONDS:
            description = redact(_get_error(state).description)
            logger.info("%s %s. Retrying in %.0f s.", self._settings.server.url, description, state.upcoming_sleep)


def _get_error(state: RetryCallState) -> RequestError:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, RequestError)
    return error
