"""`geocoder=google` against the fake server."""

import logging
import time
import traceback

import pytest

from evalrunner.geocoding.online.google import Google
from evalrunner.utils.errors import UserError
from tests.support.geocoder_server import (
    Response,
    build_google_response,
    build_google_result,
    build_grid_points,
    build_grid_response,
)
from tests.support.geocoding import get_first_address, get_place_codes, get_place_names, resolve_points

pytestmark = pytest.mark.usefixtures("google_key")

NEW_YORK_STATE = {"administrative_area_level_1": ("New York", "NY"), "country": ("United States", "US")}


def build_status_response(status, **fields):
    return Response({"status": status, "results": [], **fields})


def build_borough_response(borough, county):
    components = {"sublocality_level_1": borough, "administrative_area_level_2": county}
    return build_google_response(
        build_google_result(["street_address"], **components, **NEW_YORK_STATE),
        build_google_result(["locality", "political"], locality="New York", **NEW_YORK_STATE),
    )


def resolve_responses(server, *responses):
    """Return the places of as many points as there are `responses`, which `server` sends in order."""
    server.queued_responses += responses
    return resolve_points(Google(url=server.url, concurrency=1), build_grid_points(len(responses)))


def resolve_cities(server, point_count):
    return get_place_names(resolve_points(Google(url=server.url), build_grid_points(point_count)), "city")


def test_request_has_point_key_and_language(server, google_key):
    resolve_points(Google(url=server.url), [(1e-05, 50)])
    (request,) = server.requests
    assert (request.path, request.point) == ("/maps/api/geocode/json", (1e-05, 50))
    assert (request.query["key"], request.query["language"]) == (google_key, "en")


def test_terms_warning_precedes_first_request(server, caplog):
    logs_at_request = []

    def record_log_and_respond(request):
        logs_at_request.append(caplog.text)
        return build_grid_response(request)

    server.respond = record_log_and_respond
    with caplog.at_level(logging.WARNING):
        resolve_cities(server, 1)
    (log,) = logs_at_request
    assert "train, test or validate" in log


def test_boroughs_resolve_to_one_city(server):
    brooklyn = build_borough_response("Brooklyn", "Kings County")
    queens = build_borough_response("Queens", "Queens County")
    places = resolve_responses(server, brooklyn, queens)
    assert get_place_names(places, "city") == ["New York", "New York"]
    assert get_place_codes(places, "city") == [0, 0]
    assert get_place_names(places, "county") == ["Kings County", "Queens County"]
    assert places.country_codes.names == ["US"]


def test_postal_town_is_fallback_for_locality(server):
    street = build_google_result(["street_address"], postal_town="Bath", country=("United Kingdom", "GB"))
    village = build_google_result(["locality", "political"], locality="Wellow")
    places = resolve_responses(server, build_google_response(street), build_google_response(street, village))
    assert get_place_names(places, "city") == ["Bath", "Wellow"]


def test_political_area_takes_precedence_over_nearest_building(server):
    building = build_google_result(["street_address"], administrative_area_level_1="New Jersey")
    area = build_google_result(["political"], **NEW_YORK_STATE)
    assert get_place_names(resolve_responses(server, build_google_response(building, area)), "state") == ["New York"]


def test_city_state_has_state(server):
    result = build_google_result(["political"], locality="Singapore", country=("Singapore", "SG"))
    assert get_place_names(resolve_responses(server, build_google_response(result)), "state") == ["Singapore"]


def test_zero_results_resolves_to_no_place(server):
    assert get_first_address(resolve_responses(server, build_status_response("ZERO_RESULTS"))) == [None] * 4


@pytest.mark.parametrize(
    "response",
    [
        *map(build_status_response, ["UNKNOWN_ERROR", "OVER_QUERY_LIMIT", "OK"]),
        Response({}),
        build_google_response({"types": []}),
    ],
)
def test_transient_failure_is_retried(server, response):
    server.queued_responses.append(response)
    assert resolve_cities(server, 1) == ["10 by 0"]


@pytest.mark.parametrize(
    ("status", "message", "request_count"),
    [
        ("REQUEST_DENIED", "Check the key in GOOGLE_MAPS_API_KEY", 1),
        ("INVALID_REQUEST", "refused the request", 1),
        ("OVER_QUERY_LIMIT", "Raise the quota", 3),
        ("OVER_DAILY_LIMIT", "Raise the quota", 3),
    ],
)
def test_refusal_raises_without_exposing_key(server, google_key, caplog, status, message, request_count):
    server.respond = lambda request: build_status_response(status, error_message=f"Rejected {google_key}.")
    with caplog.at_level(logging.DEBUG), pytest.raises(UserError, match=f"{message}.*=offline") as error:
        resolve_points(Google(url=server.url, concurrency=1), build_grid_points(5))
    assert len(server.requests) == request_count
    assert "key=***" in caplog.text
    assert google_key not in caplog.text + "".join(traceback.format_exception(error.value))


def test_key_is_required_only_for_uncached_points(server, monkeypatch):
    resolve_cities(server, 1)
    monkeypatch.delenv("GOOGLE_MAPS_API_KEY")
    assert resolve_cities(server, 1) == ["10 by 0"]
    with pytest.raises(UserError, match=r"GOOGLE_MAPS_API_KEY.*geocoder=offline"):
        resolve_cities(server, 2)


def test_cached_responses_expire_after_30_days(server, monkeypatch):
    now = time.time()
    request_counts = []
    for days in (0, 29, 31, 32):
        monkeypatch.setattr(time, "time", lambda days=days: now + days * 86400)
        resolve_cities(server, 1)
        request_counts.append(len(server.requests))
    assert request_counts == [1, 1, 2, 2]


def test_street_is_not_cached(server, tmp_path):
    result = build_google_result(["street_address"], route="Elm Street", **NEW_YORK_STATE)
    resolve_responses(server, build_google_response(result))
    cache_content = (tmp_path / "cache" / "geocoder.sqlite").read_bytes()
    assert b"New York" in cache_content
    assert b"Elm Street" not in cache_content
