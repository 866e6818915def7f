"""The names of new result directories."""

from datetime import datetime
from types import SimpleNamespace

from evalrunner.storage.directory import create_result_directory


def test_create_result_directory_in_same_second_adds_suffix(monkeypatch):
    frozen_clock = SimpleNamespace(now=lambda: datetime(2020, 1, 2, 3, 4, 5))
    monkeypatch.setattr("evalrunner.storage.directory.datetime", frozen_clock)
    paths = [create_result_directory("a/b").as_posix() for _ in range(3)]
    assert paths == [f"reports/2020-01-02_03-04-05_a_b{suffix}" for suffix in ("", "_2", "_3")]
