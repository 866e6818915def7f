"""Sweeps that receive a signal, or whose job is killed."""

import signal
import subprocess
from pathlib import Path

import pytest

from evalrunner import load
from tests.support import EVALRUNNER, read_directory, wait_until
from tests.support.sweeps import SWEEP_ARGUMENTS, get_job_pid, pop_executed_radii, read_summary_values

ARGUMENTS = [*SWEEP_ARGUMENTS, "task.radius_km=1,2"]
EXIT_TERMINATED = 143


@pytest.fixture(autouse=True)
def unblock_jobs(tmp_path):
    """Let the jobs of a test that failed finish."""
    yield
    for path in tmp_path.glob("block-*"):
        path.unlink()


def is_running(pid):
    stat_file = Path(f"/proc/{pid}/stat")
    return stat_file.exists() and stat_file.read_text().rpartition(") ")[2][0] != "Z"


def interrupt_second_job(arguments, signal_number):
    """Start a sweep, send it `signal_number` during the job with radius 2, and return its exit code."""
    Path("block-2").touch()
    process = subprocess.Popen([*EVALRUNNER, *arguments])
    wait_until(lambda: get_job_pid(2))
    process.send_signal(signal_number)
    exit_code = process.wait()
    Path("block-2").unlink()
    assert pop_executed_radii() == [1, 2]
    return exit_code


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_interrupted_rerun_keeps_earlier_results_and_resumes(cli, finished_sweep, signal_number):
    expected_files = read_directory("out")
    arguments = [*ARGUMENTS, "task.missing=skip"]

    interrupt_second_job(arguments, signal_number)
    visible_files = {name: content for name, content in read_directory("out").items() if not name.startswith(".")}
    assert visible_files == expected_files

    cli(*arguments)
    assert pop_executed_radii() == [2]
    assert [load(path).about.missing for path in Path("out").iterdir() if path.is_dir()] == ["skip", "skip"]


def test_interrupted_first_run_is_not_rendered_and_resumes(cli, sweep_inputs):
    assert interrupt_second_job(ARGUMENTS, signal.SIGTERM) == EXIT_TERMINATED
    assert "has not finished" in cli("render", "out", status=1).err

    cli(*ARGUMENTS)
    assert pop_executed_radii() == [2]


@pytest.mark.parametrize(
    "launcher_overrides",
    [["hydra/launcher=joblib", "hydra.launcher.n_jobs=2"], ["hydra/launcher=submitit_local"]],
    ids=["joblib", "submitit"],
)
def test_sigterm_ends_worker_processes(sweep_inputs, launcher_overrides):
    Path("block-1").touch()
    Path("block-2").touch()
    process = subprocess.Popen([*EVALRUNNER, *ARGUMENTS, *launcher_overrides])
    wait_until(lambda: get_job_pid(1) and get_job_pid(2))

    process.terminate()

    assert process.wait() == EXIT_TERMINATED
    wait_until(lambda: not is_running(get_job_pid(1)) and not is_running(get_job_pid(2)), 20)


def test_killed_submitit_job_fails_alone_and_keeps_log(sweep_inputs):
    Path("kill-1").touch()
    Path("block-2").touch()
    command = [*EVALRUNNER, *ARGUMENTS, "hydra/launcher=submitit_local"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    wait_until(lambda: get_job_pid(1) and get_job_pid(2) and not is_running(get_job_pid(1)))
    with pytest.raises(subprocess.TimeoutExpired):
        process.wait(timeout=3)  # the sweep must keep waiting for the second job

    Path("block-2").unlink()
    stdout, stderr = process.communicate()

    assert process.returncode == 1
    assert "1 of 2 jobs succeeded" in stdout
    assert stderr.count("Failed:") == 1
    log_path = Path(stderr.partition("Its log is ")[2].splitlines()[0])
    assert "Job 1 of 2" in log_path.read_text()
    assert read_summary_values("task.radius_km") == {2}
