"""A rerun into the same directory reuses exactly the jobs whose settings, inputs and code are unchanged."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from evalrunner import load
from tests.support import campaigns
from tests.support.sweeps import SWEEP_ARGUMENTS, pop_executed_radii


@pytest.fixture
def rerun_sweep(cli, finished_sweep):
    """Return a function that reruns the finished sweep, and returns the radii of the jobs that were not reused."""

    def rerun(*overrides, radii="1,2"):
        cli(*SWEEP_ARGUMENTS, f"task.radius_km={radii}", *overrides)
        return pop_executed_radii()

    return rerun


def read_job_radii():
    return {path.name: load(path).config["task"]["radius_km"] for path in Path("out").iterdir() if path.is_dir()}


def test_rerun_reuses_jobs_whose_index_changed(rerun_sweep):
    assert rerun_sweep(radii="2,3,1") == [3]
    assert read_job_radii() == {"0_2": 2, "1_3": 3, "2_1": 1}


def test_rerun_reuses_jobs_if_input_is_rewritten_unchanged(rerun_sweep):
    Path("runs/a.csv").write_bytes(Path("runs/a.csv").read_bytes())
    assert rerun_sweep() == []


def test_rerun_repeats_job_with_missing_result_file(rerun_sweep):
    Path("out/1_2/scores.csv").unlink()
    assert rerun_sweep() == [2]


@pytest.mark.parametrize("destination", ["runs/a.csv", "runs/d.csv"], ids=["modified", "added"])
def test_rerun_repeats_all_jobs_if_runs_change(rerun_sweep, destination):
    shutil.copy("runs/b.csv", destination)
    assert rerun_sweep() == [1, 2]


def test_rerun_repeats_all_jobs_if_user_module_changes(rerun_sweep):
    Path("probe.py").write_text(Path("probe.py").read_text().replace("return 1.0", "return 2.25"))
    assert rerun_sweep() == [1, 2]


def test_rerun_repeats_all_jobs_if_setting_changes(rerun_sweep):
    assert rerun_sweep("task.missing=skip") == [1, 2]


def test_rerun_deletes_jobs_that_left_sweep(rerun_sweep):
    rerun_sweep(radii="1,5")
    assert read_job_radii() == {"0_1": 1, "1_5": 5}


def test_render_writes_report_for_every_job(cli, finished_sweep):
    cli("render", "out", "report.formats=[text]")
    assert sorted(map(str, Path("out").glob("*/report.txt"))) == ["out/0_1/report.txt", "out/1_2/report.txt"]


def test_sweep_of_first_release_renders_and_reruns(cli, released, tmp_path):
    inputs = campaigns.write_campaign(tmp_path, *campaigns.simulate_geolocation("abc", n=30))
    arguments = [*inputs, "report.formats=[]", "granularities=[]", "tracking=none", "out=out", "-m", "seed=1,2"]
    released(*arguments)
    original = pd.read_csv("out/summary.csv", dtype=str)

    assert "2 of 2 jobs" in cli("render", "out").out
    rendered = pd.read_csv("out/summary.csv", dtype=str)
    assert rendered.drop(columns="method").equals(original)
    assert rendered["method"].isna().all()

    expected_values = pd.read_csv("out/summary.csv")["value"]
    assert "2 of 2 jobs" in cli(*arguments).out
    assert pd.read_csv("out/summary.csv")["value"].equals(expected_values)
    assert not list(Path("out").glob(".*"))
