"""Helpers for sweeps that use the metric of `sweep_probe`. All paths are relative to the working directory."""

import shutil
from pathlib import Path

import pandas as pd

from tests.support import campaigns, sweep_probe

SWEEP_ARGUMENTS = [
    "-m",
    "task.gold=gold.csv",
    "systems.runs=runs",
    "metrics=[mean_km,probe:probe]",
    "granularities=[]",
    "report.formats=[]",
    "tracking=none",
    "out=out",
]


def write_sweep_inputs(directory):
    """Write the gold, the runs a, b and c, and the probe module that `SWEEP_ARGUMENTS` name."""
    campaigns.write_campaign(directory, *campaigns.simulate_geolocation("abc", n=30))
    shutil.copy(sweep_probe.__file__, directory / "probe.py")


def pop_executed_radii():
    """Return the radii of the jobs that have run since the last call."""
    markers = list(Path().glob("ran-*"))
    for marker in markers:
        marker.unlink()
    return sorted(int(marker.name.removeprefix("ran-")) for marker in markers)


def get_job_pid(radius):
    """Return the process id of the job with `radius` as a string, which is empty until that job has started."""
    marker = Path(f"ran-{radius}")
    return marker.read_text() if marker.exists() else ""


def read_summary_values(column):
    """Return the distinct values in `column` of out/summary.csv."""
    return set(pd.read_csv("out/summary.csv")[column])
