"""`geocoder.max_requests`, against the fake server."""

from pathlib import Path

import pytest

from evalrunner.geocoding.online.google import Google
from evalrunner.geocoding.online.nominatim import Nominatim
from evalrunner.utils.errors import UserError
from tests.support.geocoder_server import Response, build_grid_points, write_points
from tests.support.geocoding import resolve_points
from tests.support.subprocesses import TABLES_ONLY

pytestmark = pytest.mark.usefixtures("google_key", "nominatim_key")


@pytest.mark.parametrize(("geocoder_class", "settings"), [(Google, {}), (Nominatim, {"key_parameter": "key"})])
def test_default_limit_of_keyed_service_raises_before_first_request(server, geocoder_class, settings):
    points = [(index / 1000, 5) for index in range(10_001)]
    with pytest.raises(UserError, match=r"10,001 requests.*geocoder\.max_requests=10000"):
        resolve_points(geocoder_class(url=server.url, **settings), points)
    assert not server.requests


def test_private_nominatim_has_no_default_limit(server):
    assert Nominatim(url=server.url).settings.max_requests is None


def test_limit_spans_calls_and_excludes_cached_points(server):
    geocoder = Google(url=server.url, max_requests=3)
    resolve_points(geocoder, build_grid_points(2))
    with pytest.raises(UserError, match="after 2 from this command"):
        resolve_points(geocoder, build_grid_points(4))
    resolve_points(geocoder, build_grid_points(3))
    resolve_points(Google(url=server.url, max_requests=0), build_grid_points(3))
    assert len(server.requests) == 3


def test_retries_count_towards_limit(server):
    server.queued_responses += [Response("", 503)] * 5
    with pytest.raises(UserError, match="A retry needs 1 request"):
        resolve_points(Google(url=server.url, max_requests=2), build_grid_points(1))
    assert len(server.requests) == 2


def test_unsent_requests_are_released_after_failure(server):
    server.queued_responses.append(Response("", 403))
    geocoder = Google(url=server.url, max_requests=4, concurrency=1)
    with pytest.raises(UserError, match="HTTP 403"):
        resolve_points(geocoder, build_grid_points(3))
    resolve_points(geocoder, build_grid_points(3))
    assert len(server.requests) == 4


@pytest.mark.parametrize(
    "launcher_overrides", [[], ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2"]], ids=["basic", "joblib"]
)
def test_limit_is_shared_by_all_jobs_of_sweep(cli, server, launcher_overrides):
    """Each of three jobs needs 4 requests, as each has its own cache. The limit admits two of them."""
    for file_name in ("gold.csv", "run.csv"):
        write_points(file_name, build_grid_points(4))
    cache_paths = ",".join(str(Path(name).absolute()) for name in "abc")
    overrides = ["task.gold=gold.csv", "systems.runs=run.csv", "granularities=[city]", *TABLES_ONLY, "out=out"]
    overrides += ["geocoder=google", f"geocoder.url={server.url}", "geocoder.max_requests=11"]

    result = cli("-m", *overrides, f"geocoder.cache={cache_paths}", *launcher_overrides, status=1)

    assert "2 of 3 jobs succeeded" in result.out
    assert "after 8 from this command" in result.err
    assert len(server.requests) == 8


def test_limit_is_shared_by_all_datasets_of_suite(cli, server):
    for file_name in ("gold.csv", "run.csv"):
        write_points(file_name, build_grid_points(4))
    overrides = ["task.gold=gold.csv", "systems.runs=run.csv", "granularities=[city]", *TABLES_ONLY, "out=out"]
    overrides += ["geocoder=google", f"geocoder.url={server.url}", "geocoder.max_requests=7"]
    caches = [f"datasets.{name}.geocoder.cache={Path(name).absolute()}" for name in "ab"]

    assert "after 4 from this command" in cli(*overrides, *caches, status=1).err
    assert len(server.requests) == 4
