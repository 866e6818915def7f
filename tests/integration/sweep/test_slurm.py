"""Sweeps on a real one-node Slurm cluster."""

import getpass
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support import EVALRUNNER, find_free_port, require_program, wait_until
from tests.support.mlflow_store import open_local_store, search_runs
from tests.support.sweeps import SWEEP_ARGUMENTS, read_summary_values

ARGUMENTS = [*SWEEP_ARGUMENTS, "task.radius_km=1,2", "hydra/launcher=submitit_slurm"]
TIMEOUT_SECONDS = 240
# The command line, without the delays that a shared cluster and a network file system need.
SHORT_DELAYS_PROGRAM = """
from evalrunner.cli.main import main
from evalrunner.runner.jobs import slurm

slurm.QUEUE_POLL_INTERVAL_SECONDS = slurm.FILE_SYSTEM_DELAY_SECONDS = 0.5
main()
"""
SLURM_CONF_TEMPLATE = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
StateSaveLocation={directory}/state
SlurmdSpoolDir={directory}/spool
SlurmctldPidFile={directory}/slurmctld.pid
SlurmdPidFile={directory}/slurmd.pid
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 State=UNKNOWN
PartitionName=main Nodes=ALL Default=YES State=UP
"""


def get_node_state():
    return subprocess.run(["sinfo", "--noheader", "--format=%t"], capture_output=True, text=True).stdout.strip()


@pytest.fixture(autouse=True)
def slurm_cluster(tmp_path_factory, monkeypatch):
    daemons = [require_program("slurmctld"), require_program("slurmd")]
    directory = tmp_path_factory.mktemp("slurm")
    configuration = SLURM_CONF_TEMPLATE.format(
        host=socket.gethostname().partition(".")[0],
        ports=[find_free_port(), find_free_port()],
        user=getpass.getuser(),
        directory=directory,
    )
    (directory / "slurm.conf").write_text(configuration)
    monkeypatch.setenv("SLURM_CONF", str(directory / "slurm.conf"))
    with ExitStack() as stack:
        for daemon in daemons:
            process = stack.enter_context(subprocess.Popen([daemon, "-D"]))
            stack.callback(process.terminate)
        wait_until(lambda: get_node_state() == "idle")
        yield


def test_slurm_sweep_runs_as_job_array_and_is_logged(sweep_inputs):
    command = [*EVALRUNNER, *ARGUMENTS, "hydra.launcher.timeout_min=5", "tracking=local"]
    subprocess.run(command, check=True, timeout=TIMEOUT_SECONDS)

    assert subprocess.check_output(["scontrol", "show", "jobs"], text=True).count("ArrayTaskId") == 2
    assert read_summary_values("task.radius_km") == {1, 2}
    assert len(search_runs(open_local_store(), "system")) == 6


def test_killed_slurm_job_fails_alone_and_keeps_log(sweep_inputs):
    Path("kill-1").touch()
    command = [sys.executable, "-c", SHORT_DELAYS_PROGRAM, *ARGUMENTS]
    process = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_SECONDS)

    assert process.returncode == 1
    assert "1 of 2 jobs succeeded" in process.stdout
    assert Path(process.stderr.partition("Its log is ")[2].splitlines()[0]).exists()
