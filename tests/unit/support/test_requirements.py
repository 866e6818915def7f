"""Whether a test skips or fails when a program or the shared data is absent."""

import pytest

from tests import support

SKIP, FAIL = pytest.skip.Exception, pytest.fail.Exception
OUTCOME_BY_CI_VARIABLE = [("true", FAIL), ("", SKIP)]


def capture_outcome(function, argument):
    """Return the type of pytest's exception, which would otherwise skip or fail this test itself, or the result."""
    try:
        return function(argument)
    except (SKIP, FAIL) as outcome:
        return type(outcome)


@pytest.mark.parametrize(("ci", "expected"), OUTCOME_BY_CI_VARIABLE)
def test_require_program_fails_only_in_ci(ci, expected, monkeypatch):
    monkeypatch.setenv("CI", ci)
    assert capture_outcome(support.require_program, "no-such-program") is expected


@pytest.mark.parametrize("function", [support.get_shared_path, support.get_case_path])
@pytest.mark.parametrize("ci", ["true", ""])
def test_absent_shared_directory_always_skips(ci, function, monkeypatch, tmp_path):
    monkeypatch.setenv("CI", ci)
    monkeypatch.setattr(support, "SHARED", tmp_path / "shared")
    assert capture_outcome(function, "lgl") is SKIP


@pytest.mark.parametrize(("ci", "expected"), OUTCOME_BY_CI_VARIABLE)
def test_absent_shared_file_fails_only_in_ci(ci, expected, monkeypatch, tmp_path):
    monkeypatch.setenv("CI", ci)
    monkeypatch.setattr(support, "SHARED", tmp_path)
    (tmp_path / "data/lgl").mkdir(parents=True)
    assert capture_outcome(support.get_shared_path, "lgl") == tmp_path / "data/lgl"
    assert capture_outcome(support.get_shared_path, "misspelt") is expected
