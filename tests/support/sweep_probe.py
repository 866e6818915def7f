"""A metric that records which jobs of a sweep over `task.radius_km` ran, and can block or kill a job.

Tests copy this file to probe.py in their working directory, where it counts as the user's own code.
"""

import os
import signal
import time
from pathlib import Path

import evalrunner


@evalrunner.metric("Probe", "distance")
def probe(tally):
    """Write the process id to `ran-RADIUS`. Then die if `kill-RADIUS` exists, and wait while `block-RADIUS` does."""
    radius = f"{tally.rules.radius_km:g}"
    Path(f"ran-{radius}").write_text(str(os.getpid()))
    if Path(f"kill-{radius}").exists():
        os.kill(os.getpid(), signal.SIGKILL)
    while Path(f"block-{radius}").exists():
        time.sleep(0.05)
    return 1.0
