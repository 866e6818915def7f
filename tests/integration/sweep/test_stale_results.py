"""A job that fails in a rerun keeps its earlier results in stale/."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import EVALRUNNER, read_directory
from tests.support.sweeps import read_summary_values, write_sweep_inputs

SHARED_ARGUMENTS = ["task.gold=gold.csv", "metrics=[mean_km]", "granularities=[]", "report.formats=[]", "tracking=none"]


def build_arguments(run_names):
    """Return the arguments of a sweep with one job for each of `run_names`."""
    paths = ",".join(f"runs/{name}.csv" for name in run_names)
    return ["-m", *SHARED_ARGUMENTS, f"systems.runs={paths}", "out=out"]


def corrupt_run(name):
    Path(f"runs/{name}.csv").write_text("id,colour\nx,1\n")


@pytest.fixture(scope="module")
def template_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("sweep_over_runs")
    write_sweep_inputs(directory)
    subprocess.run([*EVALRUNNER, *build_arguments("ab")], cwd=directory, check=True)
    return directory


@pytest.fixture(autouse=True)
def finished_sweep_over_runs(template_directory, tmp_path):
    """Copy the inputs and the results of a sweep over the runs a and b into the working directory."""
    shutil.copytree(template_directory, tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize("rerun_names", ["ab", "cba", "ba"])
def test_failed_job_keeps_earlier_results_outside_summary(cli, rerun_names):
    expected_files = read_directory("out/0_runs-a.csv")
    corrupt_run("a")

    for run_names in (rerun_names, "ab"):
        assert "are stale" in cli(*build_arguments(run_names), status=1).err
        (stale_directory,) = Path("out/stale").iterdir()
        assert read_directory(stale_directory) == expected_files
        assert "a" not in read_summary_values("system")
        assert not list(Path("out").glob("*a.csv"))


def test_render_keeps_and_names_stale_results(cli):
    expected_files = read_directory("out/0_runs-a.csv")
    corrupt_run("a")
    cli(*build_arguments("ba"), status=1)

    cli("render", "out", "report.formats=[]")

    (stale_directory,) = Path("out/stale").iterdir()
    assert f"stale, and are in stale/{stale_directory.name}" in Path("out/summary.html").read_text()
    assert read_directory(stale_directory) == expected_files


@pytest.mark.parametrize(("replacement_run", "is_reused"), [("a", True), ("c", False)])
def test_stale_results_are_deleted_when_job_succeeds_again(cli, replacement_run, is_reused):
    replacement = Path(f"runs/{replacement_run}.csv").read_bytes()
    corrupt_run("a")
    cli(*build_arguments("ab"), status=1)
    Path("runs/a.csv").write_bytes(replacement)

    stderr = cli(*build_arguments("ab")).err

    assert ("Job 1 of 2 is unchanged" in stderr) == is_reused
    assert not Path("out/stale").exists()
    assert read_summary_values("system") == {"a", "b"}


def test_rerun_changes_nothing_if_every_job_fails(cli):
    expected_files = read_directory("out")
    corrupt_run("a")
    corrupt_run("b")
    assert "from an earlier run" in cli(*build_arguments("ab"), status=1).err
    assert read_directory("out") == expected_files
