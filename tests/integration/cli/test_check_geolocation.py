"""`evalrunner check` on coordinates."""

from pathlib import Path

import numpy as np
import pytest

from evalrunner.geocoding.offline import Offline
from tests.support import campaigns


@pytest.mark.parametrize("gold_columns", [["id"], ["id", "lat", "lon"]], ids=["ids", "points"])
def test_check_lists_coordinate_problems_without_geocoding(cli, monkeypatch, gold_columns):
    monkeypatch.setattr(Offline, "locate", None)  # any call raises
    gold, runs = campaigns.simulate_geolocation(["good", "bad"], n=40)
    invalid_id, missing_id, duplicate_id = gold["id"][1:4]
    runs["radians"] = gold.assign(lat=np.radians(gold["lat"]), lon=np.radians(gold["lon"]))
    runs["bad"].loc[1, "lat"] = 153
    runs["bad"].loc[2, "id"] = duplicate_id
    inputs = campaigns.write_campaign(Path(), gold[gold_columns], runs)

    stdout = cli("check", "task=geolocation", *inputs, status=1).out

    assert f"id '{invalid_id}' has '153.0'" in stdout
    assert f"(with no row) id '{missing_id}'" in stdout
    assert f"id '{duplicate_id}' occurs twice" in stdout
    assert "look like radians" in stdout
    assert "good: accepted\n" in stdout
    assert "1 of 3 runs" in stdout
