"""Fixtures for sweeps over `task.radius_km` with the probe metric."""

import shutil
import subprocess
import sys

import pytest

from tests.support import EVALRUNNER
from tests.support.sweeps import SWEEP_ARGUMENTS, pop_executed_radii, write_sweep_inputs


@pytest.fixture(autouse=True)
def unload_probe_module():
    """Make each test import the copy in its own working directory."""
    yield
    sys.modules.pop("probe", None)


@pytest.fixture
def sweep_inputs(tmp_path):
    write_sweep_inputs(tmp_path)


@pytest.fixture(scope="session")
def finished_sweep_template(tmp_path_factory):
    directory = tmp_path_factory.mktemp("finished_sweep")
    write_sweep_inputs(directory)
    subprocess.run([*EVALRUNNER, *SWEEP_ARGUMENTS, "task.radius_km=1,2"], cwd=directory, check=True)
    return directory


@pytest.fixture
def finished_sweep(finished_sweep_template, tmp_path):
    """Copy the inputs and the results of a sweep over the radii 1 and 2 into the working directory."""
    shutil.copytree(finished_sweep_template, tmp_path, dirs_exist_ok=True)
    assert pop_executed_radii() == [1, 2]
