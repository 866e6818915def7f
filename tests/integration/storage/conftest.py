"""A project directory with a finished evaluation, which is created once and copied for each test."""

import shutil
from contextlib import chdir

import pytest

from tests.support.result_directories import TEXT_REPORT_OVERRIDES, run_cli, write_inputs


@pytest.fixture(scope="session")
def project_template(tmp_path_factory):
    with chdir(directory := tmp_path_factory.mktemp("project")):
        write_inputs()
        run_cli(*TEXT_REPORT_OVERRIDES, "out=out")
    return directory


@pytest.fixture
def evaluated_project(project_template, tmp_path):
    """Fill the working directory with gold.csv, runs/ and their results in out/."""
    shutil.copytree(project_template, tmp_path, dirs_exist_ok=True)
