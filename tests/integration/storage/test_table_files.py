"""Tables with more than `MAX_CSV_ROWS` rows are stored as Parquet."""

import shutil
from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest

from evalrunner import load
from tests.support.result_directories import INPUT_OVERRIDES, run_cli, write_inputs

OVERRIDES = [*INPUT_OVERRIDES, "granularities=[city]", "tracking=none", "report.formats=[text]"]


@pytest.fixture(scope="module")
def result_templates(tmp_path_factory):
    """Write the same results to csv/ and, after a rerun with a lower row limit, to parquet/."""
    with chdir(directory := tmp_path_factory.mktemp("tables")), pytest.MonkeyPatch.context() as monkeypatch:
        write_inputs()
        run_cli(*OVERRIDES, "out=parquet")
        shutil.copytree("parquet", "csv")
        monkeypatch.setattr("evalrunner.results.tables.MAX_CSV_ROWS", len(load("csv").tests) - 1)
        run_cli(*OVERRIDES, "out=parquet")
    return directory


@pytest.fixture(autouse=True)
def result_copies(result_templates, tmp_path):
    shutil.copytree(result_templates, tmp_path, dirs_exist_ok=True)


def test_long_table_replaces_csv_file_with_parquet_file():
    assert [path.name for path in Path("parquet").glob("tests.*")] == ["tests.parquet"]


def test_load_reads_parquet_table_exactly():
    pd.testing.assert_frame_equal(load("parquet").tests, load("csv").tests, check_exact=True)


def test_pandas_reads_parquet_table_exactly():
    pd.testing.assert_frame_equal(pd.read_parquet("parquet/tests.parquet"), load("csv").tests, check_exact=True)


def test_render_from_parquet_table_gives_same_report(cli, monkeypatch):
    monkeypatch.setattr("evalrunner.results.tables.MAX_CSV_ROWS", len(load("csv").tests) - 1)
    cli("render", "parquet")
    expected_report = Path("csv/report.txt").read_text().replace("tests.csv", "tests.parquet")
    assert Path("parquet/report.txt").read_text() == expected_report


def test_render_with_truncated_parquet_file_fails(cli):
    path = Path("parquet/tests.parquet")
    path.write_bytes(path.read_bytes()[:-20])
    assert "is damaged" in cli("render", "parquet", status=1).err
