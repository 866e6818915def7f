"""Result directories under reruns, rendering in place, concurrent runs and write failures."""

import os
import resource
import shutil
import subprocess
from pathlib import Path

import pytest

from evalrunner import load
from evalrunner.storage.directory import read_manifest
from tests.support import EVALRUNNER, read_directory, read_scores
from tests.support.result_directories import (
    DISTANCE_ONLY_OVERRIDES,
    INPUT_OVERRIDES,
    TEXT_REPORT_OVERRIDES,
    write_inputs,
)


def test_rerun_removes_stale_files_and_keeps_user_files(cli):
    write_inputs()
    cli(*INPUT_OVERRIDES, *DISTANCE_ONLY_OVERRIDES, "tracking=none", "report.formats=[latex,items]", "out=out")
    user_files = {"notes.txt", "latex/paper.tex", "latex/scores.tex"}  # the last is a generated file that was edited
    for name in user_files:
        Path("out", name).write_text("user content")

    cli(*TEXT_REPORT_OVERRIDES, "out=out")

    listed_files = {"manifest.json", *read_manifest(Path("out"))["files"]}
    assert set(read_directory("out")) - listed_files == user_files
    assert "report.txt" in listed_files
    assert "items.parquet" not in listed_files


@pytest.mark.parametrize("file_name", ["scores.csv", "report.txt", "manifest.json"])
def test_run_does_not_overwrite_user_file(cli, file_name):
    write_inputs()
    Path("out").mkdir()
    Path("out", file_name).write_text("user content")
    assert f"{file_name} is not evalrunner's" in cli(*TEXT_REPORT_OVERRIDES, "out=out", status=1).err
    assert read_directory("out") == {file_name: b"user content"}


def test_rerun_with_invalid_input_keeps_earlier_result(cli, evaluated_project):
    earlier_files = read_directory("out")
    Path("runs/a.csv").write_text("")
    cli(*TEXT_REPORT_OVERRIDES, "out=out", status=1)
    assert read_directory("out") == earlier_files


def test_rerun_with_write_failure_keeps_earlier_result(evaluated_project):
    earlier_files = read_directory("out")
    process = subprocess.run(
        [*EVALRUNNER, *TEXT_REPORT_OVERRIDES, "seed=1", "out=out"],
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),  # fails like a full disk
    )
    assert process.returncode == 1
    assert "Cannot write to out" in process.stderr
    assert "Traceback" not in process.stderr
    assert read_directory("out") == earlier_files


def test_rerun_removes_jobs_of_earlier_sweep(cli):
    write_inputs()
    cli(*TEXT_REPORT_OVERRIDES, "-m", "seed=1,2", "out=out")
    cli(*TEXT_REPORT_OVERRIDES, "out=out")
    assert [path.name for path in Path("out").iterdir() if path.is_dir()] == []


def test_rerun_keeps_earlier_files_that_are_its_inputs(cli):
    overrides = [*DISTANCE_ONLY_OVERRIDES, "tracking=none", "report.formats=[]", "out=out"]
    cli("systems=local", "systems.models={HN14: {kind: city_naive_bayes}}", *overrides)
    gold_path = next(path for path in load("out").about.inputs if path.endswith("gold.jsonl"))
    cli(f"task.gold={gold_path}", "systems.runs=out/runs", *overrides)
    assert Path("out/runs/HN14.json").exists()


@pytest.mark.parametrize("run_pattern", ["runs", "runs/*", "runs/**/*.csv"])
@pytest.mark.parametrize("output_directory", ["runs", "runs/results"])
@pytest.mark.parametrize("is_sweep", [False, True], ids=["single", "sweep"])
def test_rerun_does_not_read_results_as_runs(cli, run_pattern, output_directory, is_sweep):
    write_inputs()
    arguments = [
        "task.gold=gold.csv",
        f"systems.runs={run_pattern}",
        *DISTANCE_ONLY_OVERRIDES,
        "tracking=none",
        "report.formats=[text]",
        f"out={output_directory}",
        *(["-m", "seed=1,2"] if is_sweep else []),
    ]
    cli(*arguments)
    earlier_files = read_directory(output_directory)

    reused_job_count = cli(*arguments).err.count("reused")

    assert read_directory(output_directory) == earlier_files
    assert reused_job_count == (2 if is_sweep else 0)
    assert load(f"{output_directory}/1_2" if is_sweep else output_directory).about.ranked_systems == ["a", "b", "c"]


@pytest.mark.parametrize(("overrides", "directory_count"), [([], 2), (["out=reports/same"], 1)], ids=["new", "same"])
def test_concurrent_runs_write_complete_results(overrides, directory_count):
    write_inputs()
    processes = [subprocess.Popen([*EVALRUNNER, *TEXT_REPORT_OVERRIDES, *overrides]) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    ranked_systems = [load(directory).about.ranked_systems for directory in Path("reports").iterdir()]
    assert ranked_systems == [["a", "b", "c"]] * directory_count


def test_render_in_place_changes_only_requested_reports(cli):
    write_inputs()
    cli(*INPUT_OVERRIDES, "granularities=[city]", "tracking=none", "report.formats=[text,geocoded]", "out=out")
    earlier_files = read_directory("out")
    del earlier_files["manifest.json"]
    shutil.rmtree("runs")

    cli("render", "out", "report.formats=[latex]", "report.digits=5")

    assert earlier_files.items() <= read_directory("out").items()
    assert f"{read_scores('out')['city', 'a', 'f1_macro']:.5f}" in Path("out/latex/scores.tex").read_text()


def test_render_rejects_scoring_setting(cli, evaluated_project):
    assert "new evaluation" in cli("render", "out", "task.missing=skip", status=1).err


@pytest.mark.parametrize(
    "overrides",
    [[*INPUT_OVERRIDES, "granularities=[city]"], ["task=scores", "tracking=none"]],
    ids=["geocoder and MLflow", "sample data"],
)
def test_run_succeeds_with_unwritable_cache(tmp_path, overrides):
    write_inputs()
    # Permissions do not restrict root, so the cache's parent is a regular file instead.
    environment = os.environ | {"EVALRUNNER_CACHE": "gold.csv/cache", "TMPDIR": str(tmp_path)}
    subprocess.run([*EVALRUNNER, *overrides, "report.formats=[]", "out=out"], env=environment, check=True)
    assert read_scores("out")
