"""Ids, coordinates, absolute paths and the email address reach the console, but no report and no MLflow store."""

from contextlib import chdir
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support import campaigns, read_directory
from tests.support.mlflow_store import open_local_store, search_runs
from tests.support.result_directories import run_cli

PRIVATE_STRINGS = ["unknown-id-77", "153.123456", "private-id", "98.7654321", "alice"]
GEOCODER_SOURCE = """
from evalrunner.geocoding.offline import Offline

class GeocoderWithEmail(Offline):
    def __init__(self, email):
        super().__init__()
"""


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    """Log a sweep whose inputs have errors that quote `PRIVATE_STRINGS`. Its second job fails."""
    data_directory = tmp_path_factory.mktemp("data") / "alice secret"
    gold, runs = campaigns.simulate_geolocation("ab", n=40)
    runs["a"].loc[99] = "unknown-id-77", 1, 2
    runs["b"].loc[3, "lat"] = 153.123456
    campaigns.write_campaign(data_directory, gold, runs)
    gold.assign(id="private-id" + gold["id"], lat=98.7654321).to_csv(data_directory / "invalid.csv", index=False)

    with chdir(directory := tmp_path_factory.mktemp("project")):
        Path("email_geocoder.py").write_text(GEOCODER_SOURCE)
        console_output = run_cli(
            "-m",
            f"task.gold={data_directory}/gold.csv,{data_directory}/invalid.csv",
            f"systems.runs=[{data_directory}/runs]",
            "geocoder._target_=email_geocoder.GeocoderWithEmail",
            "geocoder.email=alice@example.org",
            "granularities=[city]",
            "out=out",
            status=1,
        )
    shared_content = b"".join(
        content
        for name, content in read_directory(directory).items()
        if name.endswith((".html", ".tex", "report.txt")) or name.startswith(("mlruns", "mlflow.db"))
    )
    return SimpleNamespace(
        directory=directory,
        console_output=console_output,
        shared_content=shared_content.replace(b"aliceblue", b""),  # a CSS colour in Vega's script
    )


def test_console_shows_private_data(sweep):
    assert [text for text in PRIVATE_STRINGS if text not in sweep.console_output] == []


def test_reports_and_store_contain_no_private_data(sweep):
    assert [text for text in PRIVATE_STRINGS if text.encode() in sweep.shared_content] == []


def test_reports_and_store_contain_redacted_messages(sweep):
    messages = [b"ignored 1 row", b"invalid.csv was refused"]
    assert [message for message in messages if message not in sweep.shared_content] == []


def test_sweep_with_failed_job_is_marked_as_failed(sweep):
    assert [run.info.status for run in search_runs(open_local_store(sweep.directory), "sweep")] == ["FAILED"]
