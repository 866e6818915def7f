"""The limits of the public Nominatim's usage policy, with the fake server in its role."""

import logging
from pathlib import Path

import numpy as np
import pytest

from evalrunner.config.composer import Composer
from evalrunner.geocoding.online import nominatim
from evalrunner.geocoding.online.nominatim import Nominatim
from evalrunner.runner.jobs.launcher_policy import check_launcher
from evalrunner.utils.errors import UserError
from tests.support.geocoder_server import Response, build_grid_points
from tests.support.geocoding import resolve_points
from tests.support.subprocesses import start_python, wait_for_output

JOB_SCRIPT = """
import os, sys, numpy as np
from evalrunner.geocoding.online import nominatim
url, os.environ["EVALRUNNER_CACHE"] = sys.argv[1:]
nominatim.PUBLIC_URL, nominatim.PUBLIC_DOMAINS = url, ("127.0.0.1",)
nominatim.Nominatim(url=url, rate=100, concurrency=8).resolve(np.array([1.0, 2.0]), np.array([3.0, 4.0]))
"""


@pytest.fixture
def public_server(server, monkeypatch):
    monkeypatch.setattr(nominatim, "PUBLIC_URL", server.url)
    monkeypatch.setattr(nominatim, "PUBLIC_DOMAINS", ("127.0.0.1",))
    return server


def test_job_within_limit_starts_and_logs_policy(public_server, caplog):
    public_server.queued_responses.append(Response("", 403))
    with caplog.at_level(logging.INFO, "evalrunner"), pytest.raises(UserError, match="may have blocked"):
        resolve_points(Nominatim(url=public_server.url), [(index / 10, 5) for index in range(600)])
    assert "at least 10 min" in caplog.text
    assert nominatim.POLICY_URL in caplog.text


def test_job_above_limit_raises_before_first_request(public_server):
    with pytest.raises(UserError, match=r"20,001 requests.*geocoder\.url.*geocoder=offline"):
        resolve_points(Nominatim(url=public_server.url), [(index / 1000, 5) for index in range(20_001)])
    assert not public_server.requests


def test_cached_points_do_not_count_towards_limit(public_server, monkeypatch):
    monkeypatch.setattr(nominatim, "MAX_PUBLIC_REQUEST_COUNT", 1)
    monkeypatch.setattr(nominatim, "MAX_PUBLIC_RATE", 1000)
    resolve_points(Nominatim(url=public_server.url), build_grid_points(1))
    resolve_points(Nominatim(url=public_server.url), build_grid_points(2))
    assert public_server.requested_points == build_grid_points(2)


def test_rate_limit_holds_across_processes_caches_and_retries(server):
    server.queued_responses.append(Response("", 503))
    with (
        start_python("-c", JOB_SCRIPT, server.url, "first_cache") as first_job,
        start_python("-c", JOB_SCRIPT, server.url, "second_cache") as second_job,
    ):
        assert "regardless of the settings" in wait_for_output(first_job)
        wait_for_output(second_job)
    assert len(server.requests) == 5
    assert np.diff([request.time for request in server.requests]).min() >= 1


def test_sweep_with_multi_machine_launcher_is_refused(public_server, cli):
    overrides = ["seed=1,2", "geocoder=nominatim", f"geocoder.url={public_server.url}", "tracking=none", "out=out"]
    result = cli("-m", *overrides, "hydra/launcher=submitit_slurm", status=1)
    assert "SlurmLauncher may run jobs on several machines" in result.err
    assert not public_server.requests
    assert not Path("out").exists()


@pytest.mark.parametrize("launcher", ["basic", "joblib", "submitit_local"])
def test_check_launcher_accepts_single_machine_launcher(public_server, launcher):
    composer = Composer()
    overrides = {"geocoder": "nominatim", "geocoder.url": public_server.url, "hydra/launcher": launcher}
    assert check_launcher(composer, overrides, [composer.compose(overrides)]) is None
