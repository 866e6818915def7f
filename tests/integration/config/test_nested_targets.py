"""A nested `_target_` is instantiated among a geocoder's arguments and in `metrics`, but not from a saved config."""

import json
from pathlib import Path

import pytest

from evalrunner import evaluate
from tests.support import campaigns, get_score, read_scores
from tests.support.config_files import TABLES_ONLY_ARGUMENTS, write_files

TARGETS_MODULE = """
import evalrunner


class ShiftedGeocoder:
    signature, attribution = "shifted", ""

    def __init__(self, inner, degrees):
        self.inner, self.degrees = inner, degrees

    def resolve(self, lat, lon):
        return self.inner.resolve(lat + self.degrees, lon)


def build_miss_rate(km):
    @evalrunner.metric("Miss rate", "distance", unit="share")
    def miss_rate(tally):
        return evalrunner.Share(tally.errors > km)

    return miss_rate
"""
GEOCODER_ARGUMENTS = {"inner": {"_target_": "evalrunner.geocoding.offline.Offline"}, "degrees": 0}
CAMPAIGN = campaigns.simulate_geolocation("a", n=40)


@pytest.fixture(scope="module")
def built_in_results():
    return evaluate(*CAMPAIGN, metrics=["acc", "acc_25km"], granularities=["city"])


@pytest.fixture(params=[GEOCODER_ARGUMENTS, {"options": GEOCODER_ARGUMENTS}], ids=["top_level", "under_options"])
def arguments(request):
    geocoder = {"_target_": "nested_targets.ShiftedGeocoder", **request.param}
    write_files({"custom/nested_targets.py": TARGETS_MODULE, "custom/geocoder/shifted.yaml": json.dumps(geocoder)})
    return [
        "--config-dir=custom",
        *campaigns.write_campaign(Path(), *CAMPAIGN),
        "geocoder=shifted",
        "granularities=[city]",
        "metrics=[acc,{_target_: nested_targets.build_miss_rate, km: 25}]",
        *TABLES_ONLY_ARGUMENTS,
    ]


def test_nested_targets_are_instantiated(cli, arguments, built_in_results):
    cli(*arguments, "out=out")
    scores = read_scores("out")
    assert scores["city", "a", "acc"] == get_score(built_in_results, "city", "a", "acc")
    expected_miss_rate = 1 - get_score(built_in_results, "distance", "a", "acc_25km")
    assert scores["distance", "a", "miss_rate"] == pytest.approx(expected_miss_rate)


def test_custom_geocoder_unknown_argument_raises(cli, arguments):
    assert "accepts inner, degrees" in cli(*arguments, "geocoder.degres=1", status=1).err


def test_nested_target_in_saved_config_raises(cli, arguments):
    cli(*arguments, "out=out")
    assert "would call" in cli("-cd", "custom", "-cn", "out/config.yaml", status=1).err
