"""The program as a shell starts it: its help, its version, its completion and its imports."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from evalrunner import __version__
from evalrunner.config.composer import Composer
from tests.support import EVALRUNNER

COMPLETION_SCRIPT = """
eval "$(evalrunner completion)"
COMP_LINE="evalrunner task=replab_p"
COMP_POINT=${#COMP_LINE}
_evalrunner
echo ${COMPREPLY[@]}
"""


def list_imported_modules(*arguments, exit_code):
    command = [sys.executable, "-X", "importtime", "-m", "evalrunner", *arguments]
    process = subprocess.run(command, capture_output=True, text=True)
    assert process.returncode == exit_code, process.stderr
    return {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}


def test_help_lists_every_task_geocoder_and_experiment():
    help_text = subprocess.check_output([*EVALRUNNER, "--help"], text=True)
    options = [
        option for group in ("task", "geocoder", "experiment") for option in Composer().groups.list_options(group)
    ]
    assert [option for option in options if option not in help_text] == []


def test_version_option_prints_version():
    assert subprocess.check_output([*EVALRUNNER, "--version"], text=True) == f"evalrunner {__version__}\n"


def test_completion_script_completes_in_bash():
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    completions = subprocess.check_output(["bash", "-c", COMPLETION_SCRIPT], text=True, env=environment)
    assert completions == "replab_polarity replab_priority\n"


def test_evaluation_does_not_import_unused_libraries():
    modules = list_imported_modules("tracking=none", "report.formats=[]", exit_code=0)
    assert "pandas" in modules
    assert not modules & {"sklearn", "matplotlib", "mlflow", "geopy", "scipy.stats"}


@pytest.mark.parametrize("arguments", [["task=wnutt"], ["task.glod=x"], ["check", "task.glod=x"]], ids=" ".join)
def test_misspelled_setting_is_reported_before_numpy_is_imported(arguments):
    modules = list_imported_modules(*arguments, exit_code=1)
    assert "hydra" in modules
    assert not modules & {"numpy", "pandas"}
