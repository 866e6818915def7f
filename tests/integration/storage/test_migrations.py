"""A stored result directory of format 1 still opens, and a newer format is rejected."""

import shutil
from pathlib import Path

import pytest

from evalrunner import UserError, load
from tests.support import get_score, read_scores
from tests.support.result_directories import edit_file

FORMAT_1_DIRECTORY = Path(__file__).parent / "format-1"


def test_load_format_1_unescapes_system_name():
    expected_score = read_scores(FORMAT_1_DIRECTORY)["city", "'=b", "acc"]
    assert get_score(load(FORMAT_1_DIRECTORY), "city", "=b", "acc") == expected_score


@pytest.mark.parametrize("table_name", ["tests", "slices", "regions"])
def test_load_format_1_reads_table(table_name):
    assert not load(FORMAT_1_DIRECTORY).tables[table_name].empty


def test_load_format_1_adds_no_note():
    assert len(load(FORMAT_1_DIRECTORY).about.notes) == 1


def test_render_format_1_keeps_scores(cli):
    cli("render", FORMAT_1_DIRECTORY, "out=rendered", "report.formats=[html,latex,text]")
    assert read_scores("rendered") == read_scores(FORMAT_1_DIRECTORY)
    assert "=b" in Path("rendered/report.html").read_text()


def test_load_newer_format_raises():
    shutil.copytree(FORMAT_1_DIRECTORY, "newer")
    with edit_file("newer/manifest.json") as manifest:
        manifest["format"] = 3
    with pytest.raises(UserError, match=r"format 3.*Upgrade"):
        load("newer")
