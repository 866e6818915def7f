"""The built wheel."""

import os
import site
import subprocess
import sys
from pathlib import Path

from tests.support import ROOT, read_scores


def test_wheel_runs_demo_outside_checkout(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    (wheel,) = tmp_path.glob("*.whl")
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-index", "--target=site", wheel], check=True
    )
    # -S omits the checkout's editable install, and PYTHONPATH restores the dependencies.
    python_path = os.pathsep.join([str(tmp_path / "site"), os.environ["PYTHONPATH"], *site.getsitepackages()])
    subprocess.run(
        [sys.executable, "-S", "-m", "evalrunner", "task=wnut", "out=out"],
        env=os.environ | {"PYTHONPATH": python_path},
        check=True,
    )
    assert len(read_scores("out")) > 500 and Path("out/report.html").exists() and Path("mlflow.db").exists()
