"""Suites from the command line: their files, reuse, failures, sweeps, `render`, `check` and launchers."""

from pathlib import Path

import pandas as pd
import pytest
import yaml

import evalrunner
from tests.support import read_directory
from tests.support.suites import EXPECTED_ACCURACIES, SUITE_ARGUMENTS, read_accuracies, write_suite


@pytest.fixture(autouse=True)
def suite_inputs(isolated_working_directory):
    write_suite()


def list_reused_jobs(result):
    return [line.rpartition(": ")[2] for line in result.err.splitlines() if "is unchanged, and reused" in line]


def test_suite_writes_tables_and_configs_that_repeat_it(cli):
    display = ["report.systems={c: {label: Third}}", "report.order=[c]", "datasets.blogs.task.missing=skip"]
    result = cli(*SUITE_ARGUMENTS, "report.formats=[html,text]", *display)

    assert read_accuracies() == EXPECTED_ACCURACIES
    assert "Third" in result.out and "0.750" in result.out
    assert 'href="blogs/report.html"' in Path("out/report.html").read_text()
    assert "Third" in Path("out/news/report.txt").read_text()
    assert set(pd.read_csv("out/suite_tests.csv")["dataset"]) == {"news", "blogs", "mean"}

    repeated = cli("--config-name", "out/config.yaml", "out=again")
    assert "has no effect" not in repeated.err
    assert read_directory(Path("again")) == read_directory(Path("out"))
    cli("--config-name", "out/blogs/config.yaml", "out=alone")
    for name in ("scores.csv", "report.txt"):
        assert Path("alone", name).read_text() == Path("out/blogs", name).read_text()


def test_suite_rerun_scores_only_changed_datasets(cli):
    Path("quoted.csv").write_text("system,acc\nq,55.5%\n")
    arguments = [*SUITE_ARGUMENTS, "datasets.news.systems.quoted=quoted.csv"]
    cli(*arguments)
    cli("render", "out", "report.formats=[text]")

    assert len(list_reused_jobs(cli(*arguments, "report.formats=[text]", "report.digits=5"))) == 2
    assert "0.90000" in Path("out/news/report.txt").read_text()
    Path("quoted.csv").write_text("system,acc\nq,44.4%\n")
    assert list_reused_jobs(cli(*arguments)) == ["dataset=blogs"]
    assert read_accuracies() == EXPECTED_ACCURACIES | {("news", "q"): 0.444}
    assert not Path("out/blogs/report.txt").exists()


def test_suite_with_failed_dataset_has_no_mean(cli):
    cli(*SUITE_ARGUMENTS, "datasets.wiki={task.gold: missing.csv, systems.runs: news/runs}", status=1)
    cli("render", "out", "report.formats=[text]", "out=copy")

    assert read_accuracies() == {key: value for key, value in EXPECTED_ACCURACIES.items() if key[0] != "mean"}
    suite = evalrunner.load("copy")
    assert list(suite.failed) == ["wiki"] and "mean" not in set(suite.tests["dataset"])
    assert suite.ranks["mean_rank"].isna().all()
    report = Path("copy/report.txt").read_text()
    assert "no file missing.csv" in report and "0.750" not in report


def test_suite_rejects_system_that_no_dataset_has(cli):
    assert "Unknown system in report.order 'z'" in cli(*SUITE_ARGUMENTS, "report.order=[z]", status=1).err


def test_single_evaluation_sweep_and_render_reject_unknown_system(cli):
    single = [*SUITE_ARGUMENTS, "~datasets", "task.gold=blogs/gold.csv", "systems.runs=blogs/runs"]
    cli(*single)
    for arguments in (single, ["render", "out"], ["-m", *single]):
        assert "Unknown system in report.systems 'c'" in cli(*arguments, "report.systems.c.label=C", status=1).err


def test_suite_runs_on_submitit_launcher(cli):
    pytest.importorskip("hydra_plugins.hydra_submitit_launcher")
    cli(*SUITE_ARGUMENTS, "~datasets.news", "hydra/launcher=submitit_local")  # each job starts a process
    assert read_accuracies().items() >= {("blogs", "a"): 0.6, ("blogs", "b"): 0.8}.items()


def test_suite_rejects_slurm_if_one_dataset_uses_public_nominatim(cli):
    pytest.importorskip("hydra_plugins.hydra_submitit_launcher")
    entry = "datasets.places={task: geolocation, task.gold: missing.csv, geocoder: nominatim}"
    assert "usage policy" in cli(*SUITE_ARGUMENTS, entry, "hydra/launcher=submitit_slurm", status=1).err


def test_suite_sweep_has_suite_per_combination(cli):
    run = Path("news/runs/a.csv")
    run.write_text("".join(run.read_text().splitlines(keepends=True)[:-2]))  # its two wrong rows
    cli("-m", *SUITE_ARGUMENTS, "task.missing=worst,skip")

    assert [read_accuracies(f"out/{name}")["mean", "a"] for name in ("0_worst", "1_skip")] == [0.75, 0.8]
    means = pd.read_csv("out/summary.csv").query("dataset == 'mean' and system == 'a' and metric == 'acc'")
    assert dict(zip(means["task.missing"], means["value"], strict=True)) == pytest.approx({"worst": 0.75, "skip": 0.8})

    assert len(list_reused_jobs(cli("-m", *SUITE_ARGUMENTS, "task.missing=skip,common"))) == 2
    assert sorted(path.name for path in Path("out").iterdir() if path.is_dir()) == ["0_skip", "1_common"]
    cli("render", "out", "report.digits=4", "report.formats=[text]", "out=copy")
    assert "0.8000" in Path("copy/summary.tex").read_text()
    assert "0.8000" in Path("copy/0_skip/report.txt").read_text()


def test_check_reports_each_dataset(cli):
    Path("blogs/runs/b.csv").write_text("")
    output = cli("check", "--config-name", "suite.yaml", status=1).out
    news, blogs = output.split("Data set blogs")
    assert "3 of 3 runs can be scored" in news and "1 of 2 runs can be scored" in blogs


def test_cfg_job_prints_shared_and_own_settings(cli):
    config = yaml.safe_load(cli(*SUITE_ARGUMENTS, "--cfg", "job").out)
    assert config["datasets"]["news"] == {"task": {"gold": "news/gold.csv"}, "systems": {"runs": "news/runs"}}
    assert config["metrics"] == ["acc"] and "gold" not in config["task"]


@pytest.mark.parametrize("entry", [{"metrics": [{"_target_": "os.getcwd"}]}, {"task.views.x._target_": "os.getcwd"}])
def test_saved_suite_config_cannot_call_nested_target(cli, entry):
    Path("out").mkdir()
    Path("out/manifest.json").write_text('{"format": 2, "version": "0", "files": {}}')
    Path("out/config.yaml").write_text(yaml.safe_dump({"datasets": {"news": entry}}))
    assert "would call 'os.getcwd'" in cli("--config-name", "out/config.yaml", status=1).err
