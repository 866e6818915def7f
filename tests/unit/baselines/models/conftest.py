"""Gives each test of the reference models an empty cache."""

import pytest


@pytest.fixture(autouse=True)
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALRUNNER_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "models"
