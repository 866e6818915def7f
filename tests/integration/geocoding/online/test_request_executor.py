"""Retries, rate limits and interruption of an online geocoder's requests."""

import logging
import signal
import time

import pytest
from tenacity import wait_exponential

from evalrunner.geocoding.online import request_executor
from evalrunner.geocoding.online.nominatim import Nominatim
from evalrunner.utils.errors import UserError
from tests.support import find_free_port
from tests.support.geocoder_server import FakeGeocoderServer, Fault, Response, build_grid_points
from tests.support.geocoding import get_place_names, resolve_points
from tests.support.subprocesses import start_python

TRANSIENT_FAILURES = {
    "429 in HTML": Response("<html><h1>Too many requests</h1></html>", 429),
    "500": Response({"error": {"code": 500}}, 500),
    "503": Response("", 503),
    "hang": Fault.HANG,
    "disconnect": Fault.DISCONNECT,
    "truncated body": Fault.TRUNCATED_BODY,
    "malformed JSON": Response('{"address": '),
    "HTML": Response("<html>Log in to this network</html>"),
    "empty object": Response({}),
    "empty list": Response([]),
    "null": Response("null"),
    "no address": Response({"lat": "1", "lon": "2"}),
    "non-string name": Response({"address": {"city": 7}}),
    "non-integer rank": Response({"address": {"city": "X"}, "addresstype": "city", "place_rank": "high"}),
}
JOB_SCRIPT = """
import signal, sys, numpy as np
from evalrunner.geocoding.online.nominatim import Nominatim
signal.signal(signal.SIGINT, signal.default_int_handler)
Nominatim(url=sys.argv[1], concurrency=1, timeout=600).resolve(np.full(9, 10.5), np.arange(9) + 0.5)
"""


def resolve_cities(geocoder, point_count):
    return get_place_names(resolve_points(geocoder, build_grid_points(point_count)), "city")


@pytest.mark.parametrize("failure", TRANSIENT_FAILURES.values(), ids=TRANSIENT_FAILURES)
def test_transient_failure_is_retried(server, failure):
    server.queued_responses += [failure, failure]
    assert resolve_cities(Nominatim(url=server.url, timeout=0.4), 1) == ["10 by 0"]
    assert len(server.requests) == 3


@pytest.mark.parametrize("failure", TRANSIENT_FAILURES.values(), ids=TRANSIENT_FAILURES)
def test_failure_after_last_retry_raises_and_is_not_cached(server, failure):
    server.queued_responses += [None, failure, failure]
    geocoder = Nominatim(url=server.url, timeout=0.4, retries=1, concurrency=1)
    with pytest.raises(UserError, match=r"geocoder=offline\. 1 of 3 responses are cached"):
        resolve_cities(geocoder, 3)
    assert resolve_cities(geocoder, 3) == ["10 by 0", "10 by 1", "10 by 2"]
    assert server.requested_points[3:] == build_grid_points(3)[1:]


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (Response("<html>Blocked</html>", 403), "HTTP 403.*access rules"),
        (Response("", 401), "HTTP 401.*user:password"),
        (Response("", 404), "HTTP 404.*geocoder.url"),
        (Response({"error": "Database is gone"}), "Database is gone"),
        (Response("", 429, {"Retry-After": "86400"}), "delay of 86,400 s"),
    ],
)
def test_permanent_failure_is_not_retried(server, response, message):
    server.queued_responses.append(response)
    with pytest.raises(UserError, match=f"{message}.*geocoder=offline"):
        resolve_cities(Nominatim(url=server.url, concurrency=1), 5)
    assert len(server.requests) == 1


def test_redirect_is_not_followed(server):
    with FakeGeocoderServer() as other_server:
        server.queued_responses.append(Response("", 302, {"Location": f"{other_server.url}/reverse?lat=1&lon=2"}))
        with pytest.raises(UserError, match=rf"redirects to {other_server.url}/reverse\. "):
            resolve_cities(Nominatim(url=server.url), 1)
        assert not other_server.requests


def test_connection_error_before_first_response_is_not_retried(monkeypatch):
    retry_states = []
    monkeypatch.setattr(request_executor.RequestExecutor, "_pause_all_workers", retry_states.append)
    with pytest.raises(UserError, match=r"is unreachable.*geocoder=offline"):
        resolve_cities(Nominatim(url=f"http://127.0.0.1:{find_free_port()}"), 20)
    assert not retry_states


def test_failure_after_first_response_timeout_is_not_retried(server, monkeypatch):
    monkeypatch.setattr(request_executor, "FIRST_RESPONSE_TIMEOUT_SECONDS", 0)
    server.queued_responses.append(Fault.DISCONNECT)
    with pytest.raises(UserError):
        resolve_cities(Nominatim(url=server.url, concurrency=1), 2)
    assert len(server.requests) == 1


def test_first_response_timeout_is_disabled_after_successful_response(server, monkeypatch):
    monkeypatch.setattr(request_executor, "FIRST_RESPONSE_TIMEOUT_SECONDS", 0)
    server.queued_responses += [None, Fault.DISCONNECT, Fault.DISCONNECT]
    assert resolve_cities(Nominatim(url=server.url, concurrency=1), 2) == ["10 by 0", "10 by 1"]


def test_backoff_doubles_between_retries(server, monkeypatch):
    monkeypatch.setattr(request_executor, "BACKOFF", wait_exponential(multiplier=0.1))
    server.queued_responses += [Response("", 503)] * 2
    resolve_cities(Nominatim(url=server.url), 1)
    first_time, second_time, third_time = (request.time for request in server.requests)
    assert second_time - first_time >= 0.1
    assert third_time - second_time >= 0.2


@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_pauses_all_threads(server, status):
    server.queued_responses.append(Response("<html>", status, {"Retry-After": "1"}))
    resolve_cities(Nominatim(url=server.url, rate=3), 2)
    assert server.requests[1].time - server.requests[0].time >= 1


def test_rate_limit_is_shared_by_threads(server):
    start_time = time.monotonic()
    resolve_cities(Nominatim(url=server.url, rate=20, concurrency=4), 7)
    assert server.requests[-1].time - start_time >= 6 / 20


def test_concurrency_limits_requests_in_flight(server):
    server.respond = lambda request: Fault.HANG
    with pytest.raises(UserError, match="timed out"):
        resolve_cities(Nominatim(url=server.url, concurrency=3, retries=0, timeout=0.5), 9)
    assert len(server.requests) == 3


def test_job_size_and_duration_are_logged_before_first_request(server, caplog):
    resolve_cities(Nominatim(url=server.url), 2)
    server.queued_responses.append(Response("", 403))
    with caplog.at_level(logging.INFO, "evalrunner"), pytest.raises(UserError):
        resolve_cities(Nominatim(url=server.url, rate=0.1), 32)
    assert f"30 of 32 points are new. Sending them to {server.url} takes at least 5 min" in caplog.text


@pytest.mark.parametrize(
    "blocking_response", [Fault.HANG, Response("", 429, {"Retry-After": "600"})], ids=["hang", "retry-after"]
)
def test_sigint_stops_blocked_job_and_keeps_responses(server, blocking_response):
    server.queued_responses += [None] * 4 + [blocking_response]
    with start_python("-c", JOB_SCRIPT, server.url) as job:
        server.wait_for_requests(5)
        job.send_signal(signal.SIGINT)
        assert job.wait(20) == -signal.SIGINT
    resolve_cities(Nominatim(url=server.url), 9)
    assert sorted(server.requested_points[5:]) == build_grid_points(9)[4:]
