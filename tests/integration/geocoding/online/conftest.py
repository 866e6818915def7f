"""Fixtures for the online geocoders: a fake server, API keys and an isolated environment."""

import os

import pytest
from tenacity import wait_exponential

from evalrunner.geocoding.online import request_executor
from tests.support.geocoder_server import FakeGeocoderServer


@pytest.fixture
def server():
    with FakeGeocoderServer() as fake_server:
        yield fake_server


@pytest.fixture(autouse=True)
def isolated_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALRUNNER_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv(
        "SSL_CERT_FILE", os.devnull
    )  # each client would parse the CA bundle, which plain HTTP never uses
    monkeypatch.delenv("GOOGLE_MAPS_API_KEY", raising=False)
    monkeypatch.delenv("NOMINATIM_API_KEY", raising=False)


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr(request_executor, "BACKOFF", wait_exponential(multiplier=0.001))


@pytest.fixture
def google_key(monkeypatch):
    monkeypatch.setenv("GOOGLE_MAPS_API_KEY", key := "made-up-key-0123456789")
    return key


@pytest.fixture
def nominatim_key(monkeypatch):
    monkeypatch.setenv("NOMINATIM_API_KEY", key := "pk.made+up/0123456789")
    return key
