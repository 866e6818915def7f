"""Every option of every config group in conf/ composes and runs."""

from pathlib import Path

import pytest
import yaml

from tests.support import ROOT, read_scores

OPTIONS = sorted(f"{path.parent.name}={path.stem}" for path in (ROOT / "conf").glob("*/*.yaml"))
# These need a server, a file of regions or MLflow, and the tests of geocoding and tracking run them.
EXTERNAL_OPTIONS = ["geocoder=nominatim", "geocoder=google", "geocoder=regions", "tracking=local"]
# Each of these alone would run the same evaluation, so they run together.
DEFAULT_OPTIONS = [
    "task=wnut",
    "systems=files",
    "geocoder=offline",
    "granularities=all",
    "metrics=default",
    "tests=default",
    "experiment=none",
    "tracking=none",
]
OTHER_OPTIONS = [option for option in OPTIONS if option not in EXTERNAL_OPTIONS + DEFAULT_OPTIONS]
REQUIRED_OVERRIDES = {"geocoder=cities": ["geocoder.file=cities.csv"], "metrics=replab2013": ["task=replab_polarity"]}


@pytest.mark.parametrize("option", OPTIONS)
def test_option_composes(cli, option):
    assert yaml.safe_load(cli(option, "--cfg", "job").out)["task"]["name"]


@pytest.mark.parametrize(
    "overrides",
    [
        pytest.param(DEFAULT_OPTIONS, id="defaults"),
        *(pytest.param([option, *REQUIRED_OVERRIDES.get(option, [])], id=option) for option in OTHER_OPTIONS),
    ],
)
def test_option_runs_and_names_data_source(cli, overrides):
    Path("cities.csv").write_text("city,lat,lon\nParis,48.9,2.4\nTokyo,35.7,139.7\n")

    stdout = cli(*overrides, "tracking=none", "report.formats=[text]", "out=out").out

    assert len(read_scores("out")) > 5
    assert ("Published" if "published" in overrides[0] else "Simulated") in stdout
