"""The response cache: its keys, its stored format, and its use by parallel jobs."""

import sqlite3
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from evalrunner.geocoding.online.google import Google
from evalrunner.geocoding.online.nominatim import Nominatim
from evalrunner.utils.errors import UserError
from tests.support.geocoder_server import Response, build_grid_points
from tests.support.geocoding import get_place_names, resolve_points
from tests.support.subprocesses import start_python, wait_for_output

VERSION_1_SQL = (Path(__file__).parent / "cache_v1.sql").read_text()
JOB_SCRIPT = """
import sys, numpy as np
from evalrunner.geocoding.online.nominatim import Nominatim
places = Nominatim(url=sys.argv[1], rate=100).resolve(np.full(40, 10.5), np.arange(40) + 0.5)
print(len(places.levels["city"].names), "geopy" in sys.modules)
"""


def create_database(sql):
    path = Path("existing.sqlite")
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(sql)
    return path


def test_resolve_requests_each_point_once_and_keeps_input_order(server):
    first, second, third = build_grid_points(3)
    server.queued_responses.append(Response({"error": "Unable to geocode"}))
    resolve_points(Nominatim(url=server.url, concurrency=1), [first, second])

    near_third = (third[0] + 1e-9, third[1])
    places = resolve_points(Nominatim(url=f"{server.url}/", timeout=3), [third, first, second, near_third])

    assert get_place_names(places, "city") == ["10 by 2", None, "10 by 1", "10 by 2"]
    assert server.requested_points == [first, second, third]


def test_cache_key_distinguishes_service_server_and_language(server, google_key):
    geocoders = [
        Nominatim(url=server.url),
        Nominatim(url=f"{server.url}/other"),
        Nominatim(url=server.url, language="de"),
        Google(url=server.url),
        Google(url=server.url, language="de"),
    ]
    for geocoder in geocoders:
        resolve_points(geocoder, build_grid_points(1))
    assert len(server.requests) == len(geocoders)


@pytest.mark.parametrize(
    ("geocoder_class", "points", "granularity", "expected"),
    [
        (Nominatim, [(39.8, -89.65), (30, -40)], "county", ["Sangamon County", None]),
        (Google, [(51.38, -2.36)], "city", ["Bath"]),
    ],
)
def test_version_1_cache_is_read_without_requests(server, geocoder_class, points, granularity, expected):
    cache_path = create_database(VERSION_1_SQL.replace("SERVER", server.url))
    places = resolve_points(geocoder_class(url=server.url, cache=cache_path), points)
    assert get_place_names(places, granularity) == expected
    assert not server.requests


def test_cached_response_is_parsed_with_current_rules(server):
    cache_path = create_database(VERSION_1_SQL.replace("SERVER", server.url).replace("US-IL", "US-DC"))
    geocoder = Nominatim(url=server.url, cache=cache_path)
    assert get_place_names(resolve_points(geocoder, [(39.8, -89.65)]), "city") == ["Washington"]
    assert not server.requests
    assert geocoder.signature == f"nominatim {server.url} zoom=10 language=en rules=2"


def test_expired_responses_of_other_service_are_erased(server):
    cache_path = create_database(VERSION_1_SQL)
    resolve_points(Nominatim(url=server.url, cache=cache_path), build_grid_points(1))
    assert b"Bath" in cache_path.read_bytes()
    assert b"Stale" not in cache_path.read_bytes()


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        (VERSION_1_SQL + "PRAGMA user_version = 2;", "has format 2.*Upgrade evalrunner"),
        ("CREATE TABLE runs (id);", "another program's database"),
    ],
    ids=["newer", "foreign"],
)
def test_unknown_format_raises_and_leaves_file_unchanged(server, sql, message):
    cache_path = create_database(sql)
    original_content = cache_path.read_bytes()
    with pytest.raises(UserError, match=message):
        resolve_points(Nominatim(url=server.url, cache=cache_path), build_grid_points(1))
    assert cache_path.read_bytes() == original_content


@pytest.mark.parametrize("cache_path", ["notes.txt", "notes.txt/child", "."])
def test_unusable_cache_path_raises(server, cache_path):
    Path("notes.txt").write_text("not a database\n" * 20)
    with pytest.raises(UserError, match=r"Cannot use .*geocoder\.cache.*geocoder=offline"):
        resolve_points(Nominatim(url=server.url, cache=cache_path), build_grid_points(1))


def test_parallel_jobs_share_responses_and_only_requester_imports_geopy(server):
    with ExitStack() as stack:
        jobs = [stack.enter_context(start_python("-c", JOB_SCRIPT, server.url)) for _ in range(3)]
        outputs = [wait_for_output(job).strip() for job in jobs]
    assert sorted(outputs) == ["40 False", "40 False", "40 True"]
    assert sorted(server.requested_points) == build_grid_points(40)
