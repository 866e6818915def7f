"""Helpers that tests share, and the checks for programs and data outside the checkout."""

import csv
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
EVALRUNNER = [sys.executable, "-m", "evalrunner"]


def require(is_present, description):
    """Skip the test unless `is_present`. In CI, which installs every program, fail it."""
    if not is_present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {description}")


def _require_shared_path(relative_path):
    """Return `relative_path` in ../shared. Skip if that directory is absent, even in CI; otherwise require the path."""
    if not (SHARED / "data").is_dir():
        pytest.skip("needs ../shared, which holds data that is not part of the repository")
    require((SHARED / relative_path).exists(), f"../shared/{relative_path}")
    return SHARED / relative_path


def get_shared_path(relative_path):
    return _require_shared_path(f"data/{relative_path}")


def get_case_path(relative_path):
    return _require_shared_path(f"cases/{relative_path}")


def build_single_view_task(kind="classes", **view):
    """Return the settings of a task whose only view is `label`."""
    return {"kind": "labels", "views": {"label": {"kind": kind, **view}}}


def read_code_blocks(page, language):
    """Return the code blocks of `language` in the Markdown file `page`."""
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def require_program(name):
    require(shutil.which(name), f"{name} on PATH")
    return shutil.which(name)


def find_free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def run_server(command, url, **options):
    """Start `command`, wait until `url` responds, and kill its process group when the block ends."""
    process = subprocess.Popen(command, start_new_session=True, **options)
    try:
        for _ in range(600):
            assert process.poll() is None, f"{command} exited"
            with suppress(OSError):
                urllib.request.urlopen(url, timeout=5).close()
                break
            time.sleep(0.2)
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"the condition was not met within {seconds} s"
        time.sleep(0.02)


def read_directory(directory):
    return {
        str(path.relative_to(directory)): path.read_bytes() for path in Path(directory).rglob("*") if path.is_file()
    }


def read_scores(directory):
    """Return the scores in `directory` by view, system and metric, read with the standard library only."""
    with (Path(directory) / "scores.csv").open(encoding="utf-8", newline="") as file:
        return {
            (row["view"], row["system"], row["metric"]): float(row["value"] or "nan") for row in csv.DictReader(file)
        }


def compute_gaffke_interval(values, lowest, highest):
    """Return Gaffke's interval for the mean of `values` in [`lowest`, `highest`], by Monte Carlo simulation."""
    weights = np.random.default_rng(0).dirichlet(np.ones(len(values) + 1), 20_000)
    return [np.quantile(weights @ np.append(values, end), tail) for end, tail in ((lowest, 0.025), (highest, 0.975))]


def get_score(results, view, system, metric, column="value"):
    return results.scores.set_index(["view", "system", "metric"]).loc[(view, system, metric), column]
