"""A result directory that has not been logged yet, which is created once and copied for each test."""

import shutil
from contextlib import chdir

import pytest

from tests.support.result_directories import TEXT_REPORT_OVERRIDES, run_cli, write_inputs


@pytest.fixture(scope="session")
def unlogged_template(tmp_path_factory):
    with chdir(directory := tmp_path_factory.mktemp("unlogged")):
        write_inputs()
        run_cli(*TEXT_REPORT_OVERRIDES, "out=out")
    return directory / "out"


@pytest.fixture
def unlogged_results(unlogged_template, tmp_path):
    """Copy the results to out/ in the working directory."""
    shutil.copytree(unlogged_template, tmp_path / "out")
