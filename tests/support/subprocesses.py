"""Runs Python and evalrunner in subprocesses, with stderr merged into stdout."""

import subprocess
import sys
from contextlib import contextmanager

TABLES_ONLY = ("tracking=none", "report.formats=[]")


@contextmanager
def start_python(*arguments, **popen_options):
    """Start Python with `arguments`, and kill it at the end of the block."""
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **popen_options
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for_output(process):
    """Wait until `process` exits, assert that it succeeded, and return its output."""
    output = process.communicate(timeout=300)[0]
    assert process.returncode == 0, output
    return output


def run_evalrunner(*arguments, **popen_options):
    """Run the command line, assert that it succeeded, and return its output."""
    with start_python("-m", "evalrunner", *arguments, **popen_options) as process:
        return wait_for_output(process)
