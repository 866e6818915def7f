"""`geocoder=nominatim` against the fake server."""

import base64
import json
import logging
import traceback

import pytest

from evalrunner.geocoding.online.nominatim import Nominatim
from evalrunner.utils.errors import UserError
from tests.support import get_case_path
from tests.support.geocoder_server import Response, build_grid_points, build_nominatim_response
from tests.support.geocoding import (
    count_distinct_places,
    get_country_codes,
    get_first_address,
    get_place_names,
    resolve_points,
)

NO_PLACE_BODY = {"error": "Unable to geocode"}


def resolve_responses(server, *responses):
    """Return the places of as many points as there are `responses`, which `server` sends in order."""
    server.queued_responses += responses
    return resolve_points(Nominatim(url=server.url, concurrency=1), build_grid_points(len(responses)))


def build_district_response(request):
    """Respond with an English district west of 3° E, and a Welsh one east of it. Only the first two have a town."""
    _, lon = request.point
    town = {"town": "St Ives"} if request.query["zoom"] == "14" and lon < 2 else {}
    county, state_code = "A" if lon < 1 else "B", "GB-ENG" if lon < 3 else "GB-WLS"
    return build_nominatim_response(city="District", county=county, lvl4=state_code, **town)


def test_request_has_point_zoom_language_and_user_agent(server):
    resolve_points(Nominatim(url=f"{server.url}/osm/", language="de", email="a@example.org"), [(1e-05, 50)])
    (request,) = server.requests
    assert (request.path, request.query["lat"], request.query["lon"]) == ("/osm/reverse", "0.0000100", "50.0")
    assert (request.query["zoom"], request.query["accept-language"]) == ("10", "de")
    assert request.headers["User-Agent"].startswith("evalrunner/")
    assert "a@example.org" in request.headers["User-Agent"]


def test_extreme_points_are_sent_unchanged(server):
    points = [(-90, -180), (-1e-07, 1e-07), (0, 0), (90, 180)]
    resolve_points(Nominatim(url=server.url), points)
    assert sorted(server.requested_points) == points


@pytest.mark.parametrize("point", [(0, 190), (91, 0), (float("nan"), 0)])
def test_invalid_point_raises_before_request(server, point):
    with pytest.raises(ValueError, match="must be within"):
        resolve_points(Nominatim(url=server.url), [point])
    assert not server.requests


def test_resolve_accepts_empty_input(server):
    assert get_place_names(resolve_points(Nominatim(url=server.url), []), "city") == []


@pytest.mark.parametrize("status", [200, 404])
def test_unable_to_geocode_resolves_to_no_place(server, status):
    assert get_first_address(resolve_responses(server, Response(NO_PLACE_BODY, status))) == [None] * 4


def test_published_responses_resolve_to_whole_cities_and_territories(server):
    lines = get_case_path("nominatim_addresses.jsonl").read_text("utf-8").splitlines()
    responses = [Response(build_nominatim_response().body | json.loads(line)) for line in lines]
    response_by_point = dict(zip(build_grid_points(len(responses)), responses, strict=True))
    server.respond = lambda request: response_by_point[request.point]

    places = resolve_points(Nominatim(url=server.url), list(response_by_point))

    city_pairs = [city for city in ("Tokyo", "London", "Beijing", "Istanbul", "Jakarta") for _ in range(2)]
    assert get_place_names(places, "city") == [*city_pairs, "Hong Kong", "Macao", "New York", "San Juan", "Sudbury"]
    assert count_distinct_places(places, "city") == 10
    assert get_country_codes(places)[-5:] == ["HK", "MO", "US", "PR", "GB"]


@pytest.mark.parametrize("call_count", [1, 2], ids=["cold cache", "warm cache"])
def test_english_district_needs_one_extra_request_for_town(server, call_count):
    server.respond = build_district_response
    for _ in range(call_count):
        places = resolve_points(Nominatim(url=server.url), build_grid_points(4))
    assert get_place_names(places, "city") == ["St Ives", "St Ives", "District", "District"]
    assert count_distinct_places(places, "city") == 4
    assert len(server.requests) == 4 + 3


def test_missing_subdivision_codes_log_warning(server, caplog):
    resolve_responses(server, build_nominatim_response(city="A", state="B"))
    assert "returned no ISO 3166-2 codes" in caplog.text


def test_present_subdivision_codes_log_no_warning(server, caplog):
    resolve_responses(server, build_nominatim_response(city="A", state="B", lvl4="US-BB"))
    assert "ISO" not in caplog.text


def test_country_only_responses_log_warning(server, caplog):
    city, country = build_nominatim_response(city="A", country_code="us"), build_nominatim_response(country_code="fr")
    resolve_responses(server, city, country, Response(NO_PLACE_BODY))
    assert "only a country for 1 of 3 points" in caplog.text


def test_key_is_not_sent_without_key_parameter(server, nominatim_key):
    resolve_points(Nominatim(url=server.url), build_grid_points(1))
    assert nominatim_key not in server.requests[0].query.values()


def test_key_is_sent_in_key_parameter(server, nominatim_key):
    resolve_points(Nominatim(url=server.url, key_parameter="api_key"), build_grid_points(1))
    assert server.requests[0].query["api_key"] == nominatim_key


def test_key_is_required_only_for_uncached_points(server):
    resolve_points(Nominatim(url=server.url), build_grid_points(1))
    geocoder = Nominatim(url=server.url, key_parameter="api_key")
    assert get_place_names(resolve_points(geocoder, build_grid_points(1)), "city") == ["10 by 0"]
    with pytest.raises(UserError, match="NOMINATIM_API_KEY"):
        resolve_points(geocoder, build_grid_points(2))


@pytest.mark.parametrize("status", [200, 401, 404])
def test_refusal_raises_without_exposing_key(server, nominatim_key, caplog, status):
    server.respond = lambda request: Response({"error": f"{nominatim_key} is invalid"}, status)
    with caplog.at_level(logging.DEBUG), pytest.raises(UserError, match=r"refused|HTTP 404") as error:
        resolve_points(Nominatim(url=server.url, key_parameter="appid"), build_grid_points(1))
    assert "appid=***" in caplog.text
    assert "0123456789" not in caplog.text + "".join(traceback.format_exception(error.value))


@pytest.mark.parametrize("encoded_password", ["p%40ss%2F%C3%A9:1", "p@ss%2Fé:1"])
def test_credentials_are_sent_but_omitted_from_signature_and_repr(server, encoded_password):
    geocoder = Nominatim(url=server.url.replace("//", f"//ann:{encoded_password}@"))
    resolve_points(geocoder, build_grid_points(1))
    token = server.requests[0].headers["Authorization"].removeprefix("Basic ")
    assert base64.b64decode(token).decode() == "ann:p@ss/é:1"
    assert geocoder.signature == Nominatim(url=server.url).signature
    assert "p@ss" not in repr(geocoder.settings)
