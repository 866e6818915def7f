"""The base class of online geocoders: it reads the cache, requests the uncached points and builds the places."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from evalrunner.data.places import DEFAULT_GRANULARITIES, Address, Places
from evalrunner.geocoding.base import Geocoder
from evalrunner.geocoding.online.cache import UNITS_PER_DEGREE, Point, ResponseCache, open_cache
from evalrunner.geocoding.online.identities import RULES_VERSION
from evalrunner.geocoding.online.job_lock import acquire_job_lock
from evalrunner.geocoding.online.request_counter import RequestCounter, RequestLimitError
from evalrunner.geocoding.online.settings import Settings
from evalrunner.utils.arrays import Floats
from evalrunner.utils.console import logger
from evalrunner.utils.errors import UserError
from evalrunner.utils.secrets import redact

# A run on a warm cache needs neither geopy nor tenacity.
lazy from evalrunner.geocoding.online.request_errors import RequestError, classify_error
lazy from evalrunner.geocoding.online.request_executor import RequestExecutor

# Takes a latitude and a longitude. Returns the JSON-serializable response to cache, or None if there is no place.
type RequestFunction = Callable[[float, float], Any]


class OnlineGeocoder(Geocoder, ABC):
    """A geocoder that sends one request for each point that is not cached.

    Attributes:
        settings: The validated settings.
        setting_names: The settings that the constructor accepts.
        usage_warning: The service's conditions of use, if any, which are logged before a job's first request.
        refusal_advice: The advice in the error for a request that the server refused.
        limit_advice: The advice in the error for a job that exceeds `geocoder.max_requests`.
        cache_ttl_seconds: The time after which a cached response expires, or None if it never does.
        waits_after_response: Whether the interval before a request starts at the previous response, as opposed to the
            previous request.
    """

    levels = DEFAULT_GRANULARITIES
    settings: Settings
    setting_names: tuple[str, ...]
    usage_warning = ""
    refusal_advice: str
    limit_advice = "Raise geocoder.max_requests if you accept the cost"
    cache_ttl_seconds: float | None = None
    waits_after_response = False

    @property
    @abstractmethod
    def cache_key(self) -> str:
        """The parameters that affect the server's responses. Changing its format invalidates all users' caches."""

    @abstractmethod
    def check_api_key(self) -> None:
        """Raise `UserError` if requests need an API key and it is not set."""

    @abstractmethod
    def build_request_function(self) -> RequestFunction:
        """Return a thread-safe function that sends the request for one point."""

    @abstractmethod
    def parse_response(self, response: Any) -> Address:
        """Return the address in `response`, a non-empty result of the request function."""

    @property
    def signature(self) -> str:
        """The cache key, and the version of the rules that convert responses to places."""
        return f"{self.cache_key} rules={RULES_VERSION}"

    @cached_property
    def request_counter(self) -> RequestCounter:
        """The counter that enforces `geocoder.max_requests` across calls of `resolve`."""
        return RequestCounter(self.settings.server.url, self.settings.max_requests)

    @property
    def lock_path(self) -> Path:
        """The lock file that serializes the jobs that use the same cache and server."""
        digest = hashlib.sha256(self.settings.server.url.encode()).hexdigest()[:12]
        return self.settings.cache.with_name(f"{self.settings.cache.name}.{digest}.lock")

    def resolve(self, lat: Floats, lon: Floats) -> Places:
        """Return the places of some points, from the cache or else from the server.

        Args:
            lat: Latitudes in degrees, of shape `(point_count,)`. Coordinates are rounded to seven decimals.
            lon: Longitudes in degrees, of the same shape.

        Returns:
            The addresses in the distinct responses, and each point's row among them.

        Raises:
            ValueError: If a coordinate is NaN or out of range.
            UserError: If the cache is unusable, an API key is missing, `max_requests` would be exceeded, or a request
                fails after its retries. The responses received until then remain cached.
        """
        # geopy would silently normalize an invalid point to a different one.
        if not ((np.abs(lat) <= 90).all() and (np.abs(lon) <= 180).all()):
            raise ValueError("Latitudes must be within ±90 and longitudes within ±180.")
        coordinates = np.rint(np.array([lat, lon], dtype=np.float64) * UNITS_PER_DEGREE).astype(np.int64)
        points: list[Point] = list(zip(*coordinates.tolist(), strict=True))
        responses = self.fetch_responses(sorted(set(points)))

        # Sorting makes the result independent of the order in which the responses arrived.
        row_by_response = {response: row for row, response in enumerate(sorted(set(responses.values())))}
        addresses = [self.parse_response(body) if body else {} for body in map(json.loads, row_by_response)]
        rows = np.array([row_by_response[responses[point]] for point in points], dtype=np.int32)
        return replace(Places.from_addresses(addresses), rows=rows)

    def fetch_responses(self, points: Sequence[Point]) -> dict[Point, str]:
        """Return the JSON response for each of the distinct `points`, requesting those that are not cached."""
        with open_cache(self.settings.cache, self.cache_key, self.cache_ttl_seconds) as cache:
            responses = cache.read(points)
            uncached_points = [point for point in points if point not in responses]
            if not uncached_points:
                return responses
            self.check_api_key()
            # One job sends at a time, so that jobs share the rate limit and no point is requested twice.
            with acquire_job_lock(self.lock_path, self.settings.server.url):
                responses |= cache.read(uncached_points)
                if uncached_points := [point for point in uncached_points if point not in responses]:
                    self._reserve_requests(len(uncached_points), "The points that are not cached need")
                    self._log_job_start(len(uncached_points), len(points))
                    self._request_points(uncached_points, cache, responses)
        return responses

    def _reserve_requests(self, request_count: int, message_prefix: str) -> None:
        """Count `request_count` more requests, or raise `UserError` if they would exceed `max_requests`."""
        try:
            self.request_counter.reserve_requests(request_count)
        except RequestLimitError as error:
            noun = "request" if request_count == 1 else "requests"
            earlier_clause = f", after {error.reserved_count:,} from this command" if error.reserved_count else ""
            raise UserError(
                f"{message_prefix} {request_count:,} {noun} to {self.settings.server.url}{earlier_clause}, which "
                f"exceeds geocoder.max_requests={self.settings.max_requests}. {self.limit_advice}, or use "
                "geocoder=offline. All responses so far are cached."
            ) from None

    def _log_job_start(self, uncached_count: int, point_count: int) -> None:
        rate = self.settings.rate
        logger.info(
            f"{uncached_count:,} of {point_count:,} points are new. Sending them to {self.settings.server.url} takes "
            f"at least {_format_duration(uncached_count / rate)}, at up to {rate:g} per second. Responses are cached "
            f"in {self.settings.cache}, so the job can be stopped and resumed."
        )
        if self.usage_warning:
            logger.warning(self.usage_warning)  # a program that calls the API shows only warnings by default

    def _request_points(self, points: Sequence[Point], cache: ResponseCache, responses: dict[Point, str]) -> None:
        """Request `points`, which each have one request reserved, and add the results to `cache` and `responses`."""
        request = self.build_request_function()
        total_count = len(responses) + len(points)
        unsent_points = set(points)

        def request_point(point: Point) -> str:
            if point in unsent_points:
                unsent_points.remove(point)
            else:
                self._reserve_requests(1, "A retry needs")
            try:
                response = request(point[0] / UNITS_PER_DEGREE, point[1] / UNITS_PER_DEGREE)
                if response:
                    self.parse_response(response)  # a response that cannot be parsed must not be cached
            except Exception as error:
                raise classify_error(error, self.refusal_advice) from None
            return json.dumps(response, sort_keys=True, separators=(",", ":"))

        def store_responses(new_responses: Mapping[Point, str]) -> None:
            cache.store(new_responses)
            responses.update(new_responses)

        try:
            RequestExecutor(request_point, self.settings, self.waits_after_response).run(points, store_responses)
        except RequestError as error:
            message = f"{self.settings.server.url} {error.description}. {error.advice}, or use geocoder=offline."
            progress = f" {len(responses):,} of {total_count:,} responses are cached; a rerun requests only the rest."
            raise UserError(redact(message) + (progress if responses else "")) from None
        finally:
            self.request_counter.release_requests(len(unsent_points))


def _format_duration(seconds: float) -> str:
    if seconds < 120:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"
