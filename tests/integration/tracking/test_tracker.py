"""The worker process under failing stores, signals, concurrent runs and a host program."""

import os
import re
import signal
import sqlite3
import subprocess
from contextlib import chdir, closing
from pathlib import Path
from types import SimpleNamespace

import mlflow
import pytest

from evalrunner import evaluate
from evalrunner.schema.config import TrackingConfig
from evalrunner.tracking import Tracker
from evalrunner.tracking.worker_process import stop_idle_worker
from tests.support import EVALRUNNER, campaigns, find_free_port, read_scores, wait_until
from tests.support.mlflow_store import create_local_store, open_local_store, read_curve, read_logged_scores, search_runs
from tests.support.result_directories import DISTANCE_ONLY_OVERRIDES, INPUT_OVERRIDES, run_cli, write_inputs

OVERRIDES = [*INPUT_OVERRIDES, *DISTANCE_ONLY_OVERRIDES, "report.formats=[]"]


@pytest.fixture(scope="module")
def long_sweep(tmp_path_factory):
    """Return the directory of a sweep whose logging takes long enough to be interrupted."""
    with chdir(directory := tmp_path_factory.mktemp("sweep")):
        write_inputs("ab")
        run_cli(*OVERRIDES, "tests=[]", "tracking=none", "-m", "seed=range(15)", "out=out")
    return directory / "out"


@pytest.fixture(scope="module")
def concurrent_runs(tmp_path_factory):
    """Start four runs that race to create one store. Two share their `out`, and two are signalled as they log."""
    with chdir(directory := tmp_path_factory.mktemp("concurrent")):
        write_inputs(answered=0.7)
        signalled = [start_evalrunner(*OVERRIDES, "task.missing=common") for _ in range(2)]
        survivors = [start_evalrunner(*OVERRIDES, f"task.missing={policy}", "out=out") for policy in ("worst", "skip")]
    for process, signal_number in zip(signalled, [signal.SIGINT, signal.SIGKILL], strict=True):
        assert any("Logging to MLflow" in line for line in process.stderr)
        os.killpg(process.pid, signal_number)
    error_outputs = [process.communicate()[1] for process in signalled + survivors]
    return SimpleNamespace(survivors=survivors, error_outputs=error_outputs, client=open_local_store(directory))


def start_evalrunner(*arguments):
    """Start the command line in its own process group, with its stderr piped."""
    return subprocess.Popen([*EVALRUNNER, *arguments], start_new_session=True, stderr=subprocess.PIPE, text=True)


def read_run_statuses():
    """Return the statuses of the runs in mlflow.db, or an empty set while it is missing or locked."""
    try:
        with closing(sqlite3.connect("file:mlflow.db?mode=ro", uri=True, timeout=0)) as connection:
            return {status for (status,) in connection.execute("SELECT status FROM runs")}
    except sqlite3.OperationalError:
        return set()


def test_results_can_be_logged_after_server_failure(cli):
    write_inputs()
    uri = f"http://user:hunter2@127.0.0.1:{find_free_port()}"
    error_output = cli(*OVERRIDES, f"tracking.uri={uri}", "out=out", status=1).err
    assert "evalrunner log out" in error_output
    assert "hunter2" not in error_output + Path("out/config.yaml").read_text()

    cli("log", "out")
    client = open_local_store()
    (run,) = search_runs(client, "evaluation")
    assert read_logged_scores(client, run) == read_scores("out")


def test_log_to_corrupt_store_reports_saved_results(cli, unlogged_results):
    Path("mlflow.db").write_text("not a database")
    assert "The results are saved in out" in cli("log", "out", status=1).err


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM], ids=["SIGINT", "SIGTERM"])
@pytest.mark.parametrize("send_signal", [os.kill, os.killpg])
def test_interrupted_log_leaves_no_run_running(long_sweep, send_signal, signal_number):
    process = start_evalrunner("log", long_sweep)
    wait_until(lambda: "FINISHED" in read_run_statuses())
    send_signal(process.pid, signal_number)
    error_output = process.communicate()[1]
    assert "Logging to MLflow" in error_output
    assert f"evalrunner log {long_sweep}" in error_output
    assert process.returncode == 128 + signal_number
    assert read_run_statuses() == {"KILLED", "FINISHED"}


def test_concurrent_runs_print_no_traceback(concurrent_runs):
    assert [output for output in concurrent_runs.error_outputs if "Traceback" in output] == []


def test_concurrent_runs_succeed_when_others_are_killed(concurrent_runs):
    assert [process.returncode for process in concurrent_runs.survivors] == [0, 0]


def test_concurrent_runs_with_same_out_log_their_own_results(concurrent_runs):
    runs = [run for run in search_runs(concurrent_runs.client, "evaluation") if run.info.run_name == "out"]
    assert sorted((run.data.tags["missing"], run.info.status) for run in runs) == [
        ("skip", "FINISHED"),
        ("worst", "FINISHED"),
    ]


def test_run_with_closed_stdout_is_logged():
    write_inputs()
    process = subprocess.Popen([*EVALRUNNER, *OVERRIDES], stdout=subprocess.PIPE)
    process.stdout.close()
    assert process.wait() == 0
    assert len(search_runs(open_local_store(), "system")) == 3


def test_evaluate_leaves_active_run_of_host_program_unchanged(monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", create_local_store().uri)
    gold, runs = campaigns.simulate_geolocation("ab", n=30)
    with mlflow.start_run() as host_run:
        evaluate(gold, runs, granularities=[], tracking="local", report={"formats": []})
        assert mlflow.active_run().info.run_id == host_run.info.run_id
    client = open_local_store()
    assert client.get_run(host_run.info.run_id).data.metrics == {}
    assert len(search_runs(client, "system")) == 2


def test_evaluate_by_step_reuses_worker_until_store_is_replaced(monkeypatch):
    started_commands, start_process = [], subprocess.Popen
    monkeypatch.setattr(
        subprocess,
        "Popen",
        lambda command, **options: started_commands.append(command) or start_process(command, **options),
    )
    for step in range(3):
        if step == 2:
            assert len(started_commands) == 1
            Path("mlflow.db").unlink()
        evaluate([0, 1], [0, 1], task="classification", tracking={"step": step}, report={"formats": []})
    stop_idle_worker()
    client = open_local_store()
    assert read_curve(client, search_runs(client, "system", "classification")[0], "label/acc") == [(2, 1)]


@pytest.mark.parametrize(("step", "loads_client"), [(None, False), (1, True)])
def test_worker_loads_only_necessary_libraries(unlogged_results, step, loads_client):
    create_local_store()
    with Tracker(TrackingConfig(enabled=True, uri=None, experiment=None, run_name=None, tags={}, step=step)) as tracker:
        tracker.log_snapshot(tracker.take_snapshot(Path("out")))
        mapped_files = Path(f"/proc/{tracker.start_worker().process.pid}/maps").read_text()
    assert "sqlite3" in mapped_files
    assert ("/google/" in mapped_files) == loads_client  # protobuf, which MLflow imports
    assert not re.search("/(numpy|pandas|pyarrow|scipy)/", mapped_files)
