"""Helpers that create and edit result directories, also in fixtures with a broader scope than the `cli` fixture."""

import io
import json
import logging
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path

from evalrunner.cli.main import run_command_line
from evalrunner.utils.console import logger
from tests.support import campaigns

INPUT_OVERRIDES = ["task.gold=gold.csv", "systems.runs=runs"]  # the files that `write_inputs` writes
DISTANCE_ONLY_OVERRIDES = ["granularities=[]", "metrics=[mean_km]"]
TEXT_REPORT_OVERRIDES = [*INPUT_OVERRIDES, *DISTANCE_ONLY_OVERRIDES, "tracking=none", "report.formats=[text]"]


def write_inputs(system_names="abc", **options):
    """Write a geolocation campaign of 30 items to the working directory. `options` go to `simulate_geolocation`."""
    campaigns.write_campaign(Path(), *campaigns.simulate_geolocation(system_names, n=30, **options))


def run_cli(*arguments, status=0):
    """Run the command line in this process, assert that it exits with `status`, and return its stdout and stderr."""
    output = io.StringIO()
    try:
        with redirect_stdout(output), redirect_stderr(output):
            actual_status = run_command_line([str(argument) for argument in arguments])
    finally:
        logger.handlers.clear()
        logger.setLevel(logging.NOTSET)
        logger.propagate = True
    assert actual_status == status, output.getvalue()
    return output.getvalue()


@contextmanager
def edit_file(path, parse=json.loads):
    """Yield the content of `path`, as read by `parse`, and write it back as JSON, which is also valid YAML."""
    content = parse(Path(path).read_text())
    yield content
    Path(path).write_text(json.dumps(content))
