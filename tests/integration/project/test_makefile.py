"""The check of the Python version in the Makefile."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT, require_program


def run_make(target, required_version):
    Path(".python-version").write_text(f"{required_version}\n")
    for name in ("pyproject.toml", "constraints.txt"):
        Path(name).touch()
    command = [require_program("make"), "-f", ROOT / "Makefile", target, f"PYTHON={sys.executable}"]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize("target", ["demo", "test"])
def test_make_refuses_older_interpreter(target):
    process = run_make(target, "3.100")
    assert process.returncode and "needs Python 3.100" in process.stderr and sys.version.split()[0] in process.stderr
    assert not Path(".venv").exists()


def test_make_refuses_installed_venv_of_older_interpreter():
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", ".venv"], check=True)
    assert run_make("venv", "3.9").returncode == 0
    Path(".venv/has-evalrunner").touch()
    process = run_make("demo", "3.100")
    assert process.returncode and "needs Python 3.100" in process.stderr and "rm -r .venv" in process.stderr
