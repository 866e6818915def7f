"""The completions of commands, keys and values."""

import pytest

from evalrunner.cli.commands.completion import list_completions


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("evalrunner ren", ["render "]),
        ("evalrunner seed=1 ren", []),
        ("evalrunner task.mis", ["task.missing="]),
        ("evalrunner task.missing=s", ["skip "]),
        ("evalrunner granularities=ci", ["city "]),
    ],
)
def test_list_completions_completes_last_word(line, expected):
    assert list_completions(line) == expected
