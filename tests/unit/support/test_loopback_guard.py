"""The guard that keeps tests on loopback. Only its audit event is raised: no socket is opened."""

import subprocess
import sys

import pytest

RAISE_CONNECT_EVENT = "import sys; sys.audit('socket.connect', None, ('192.0.2.1', 80))"


def test_guard_refuses_other_host_in_process():
    with pytest.raises(PermissionError):
        exec(RAISE_CONNECT_EVENT)


def test_guard_refuses_other_host_in_subprocess():
    process = subprocess.run([sys.executable, "-c", RAISE_CONNECT_EVENT], capture_output=True, text=True)
    assert "loopback only" in process.stderr
