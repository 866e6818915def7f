"""Hydra callbacks are called around each run, sweep and job, with the job's settings and outcome."""

import json
from pathlib import Path

import pytest

from evalrunner import evaluate
from tests.support.config_files import SCORES_ARGUMENTS, write_files

RECORDER_MODULE = """
from pathlib import Path

from hydra.experimental.callback import Callback


class Recorder(Callback):
    def __init__(self, path):
        self.path, self.events = path, []

    def on_run_start(self, config, **_):
        self.events.append("run")

    def on_multirun_start(self, config, **_):
        self.events.append("sweep")

    def on_job_start(self, config, **_):
        self.events.append(f"n={config.task.n}")

    def on_job_end(self, config, job_return, **_):
        has_results = Path(config.hydra.runtime.output_dir, "scores.csv").exists()
        self.events.append(f"{job_return.status.name} {has_results}")

    def on_run_end(self, config, **_):
        self.path.write_text(", ".join(self.events))

    on_multirun_end = on_run_end
"""


@pytest.fixture(autouse=True)
def config_with_recorder():
    recorder = {"_target_": "recorder.Recorder", "path": {"_target_": "pathlib.Path", "_args_": ["${log}"]}}
    config = {"log": "events.txt", "hydra": {"callbacks": {"recorder": recorder}}}
    write_files({"custom/recorder.py": RECORDER_MODULE, "custom/config.yaml": json.dumps(config)})


def test_callback_receives_single_job(cli):
    cli("-cd", "custom", *SCORES_ARGUMENTS, "task.n=10")
    assert Path("events.txt").read_text() == "run, n=10, COMPLETED True"


def test_callback_receives_each_sweep_job(cli):
    cli("-cd", "custom", *SCORES_ARGUMENTS, "-m", "task.n=10,20", "log=sweep.txt")
    assert Path("sweep.txt").read_text() == "sweep, n=10, COMPLETED True, n=20, COMPLETED True"


def test_callback_receives_failed_job(cli):
    cli("-cd", "custom", *SCORES_ARGUMENTS, "task.table=absent.csv", status=1)
    assert Path("events.txt").read_text() == "run, n=None, FAILED False"


def test_callback_receives_api_job():
    evaluate(task="scores", config_dir="custom", out="out", settings={"task.n": 30, "report.formats": []})
    assert Path("events.txt").read_text() == "run, n=30, COMPLETED True"
