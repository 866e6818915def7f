"""Fixtures and process-wide settings for all tests."""

import gc
import logging
import os
import runpy
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from evalrunner.cli.main import run_command_line
from evalrunner.report.renderers import figure_batch
from evalrunner.utils.console import logger
from tests.support import EVALRUNNER, ROOT, require, require_program

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")

# A shell starts a background job with Ctrl-C ignored, which the processes that tests interrupt would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

GUARD_DIRECTORY = Path(__file__).parent / "loopback_only"
runpy.run_path(str(GUARD_DIRECTORY / "sitecustomize.py"))
os.environ["PYTHONPATH"] = os.pathsep.join([str(GUARD_DIRECTORY), str(ROOT)])
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
for variable in ("MLFLOW_TRACKING_URI", "MLFLOW_EXPERIMENT_NAME", "MLFLOW_EXPERIMENT_ID"):
    os.environ.pop(variable, None)


def pytest_collection_modifyitems(items):
    """Run the integration tests, which are the slowest, first, so that both workers finish at about the same time."""
    items.sort(key=lambda item: "integration" not in item.path.parts)


def pytest_collection_finish():
    """Exclude the imported modules from garbage collection, and collect less often. Both only save time."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(autouse=True, scope="session")
def isolated_cache(tmp_path_factory):
    os.environ["EVALRUNNER_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def isolated_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def raise_figure_errors():
    """Make an exception in a figure fail the test. Users only get a warning."""

    def raise_error(figure, error):
        raise error

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(figure_batch, "warn_of_failed_figure", raise_error)
        yield patch


@dataclass
class CommandResult:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Return a function that runs the command line in this process, and asserts its exit `status`."""

    def run_command(*arguments, status=0):
        try:
            result = CommandResult(run_command_line([str(argument) for argument in arguments]), *capsys.readouterr())
        finally:
            logger.handlers.clear()
            logger.setLevel(logging.NOTSET)
            logger.propagate = True
        assert result.status == status, result.err
        return result

    return run_command


def check_out_release(commit, directory):
    """Extract `commit` into `directory`, and return a function that runs its command line."""
    archive = subprocess.run([require_program("git"), "archive", commit], cwd=ROOT, capture_output=True)
    require(archive.returncode == 0, f"commit {commit} in the clone")
    subprocess.run(["tar", "-x"], cwd=directory, input=archive.stdout, check=True)
    # The releases import pykdtree, which is no longer a dependency. SciPy's KDTree has the same interface.
    (directory / "pykdtree").mkdir()
    (directory / "pykdtree" / "kdtree.py").write_text("from scipy.spatial import KDTree\n")

    def run_release(*arguments, status=0, **options):
        environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(directory), str(GUARD_DIRECTORY)])}
        assert subprocess.run([*EVALRUNNER, *arguments], env=environment, **options).returncode == status

    return run_release


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """Return a function that runs the command line of 0.1.0, extracted from the git history."""
    return check_out_release("23ab79b", tmp_path_factory.mktemp("0.1.0"))


@pytest.fixture(scope="session")
def released_0_2_0(tmp_path_factory):
    """Return a function that runs the command line of 0.2.0, extracted from the git history."""
    return check_out_release("d3469c8", tmp_path_factory.mktemp("0.2.0"))


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    # Every name fails to resolve, so the browser too stays on loopback.
    arguments = ["--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    path = require_program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=arguments)
