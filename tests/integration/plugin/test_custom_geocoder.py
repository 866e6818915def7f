"""Geocoders that users define."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pytest

from evalrunner import Place, Places, UserError, evaluate
from evalrunner.geocoding.offline import Offline
from tests.support import campaigns, get_score

if TYPE_CHECKING:
    from numpy.typing import NDArray


class ZoneGeocoder:
    signature, attribution = "zones 1", ""

    def resolve(self, lat, lon):
        names = [(f"{y // 30} {x // 60}", f"{x // 180}") for y, x in zip(lat, lon, strict=True)]
        addresses = [{"zone": Place(zone, zone), "half": Place(half, half)} for zone, half in names]
        return Places.from_addresses(addresses, levels=["zone", "half"])


class DeclaredZoneGeocoder(ZoneGeocoder):
    levels = ("zone", "half")


@pytest.fixture(params=[ZoneGeocoder, DeclaredZoneGeocoder])
def geocoder(request):
    return request.param()


def test_custom_granularities_are_scored_and_exported(geocoder):
    gold, runs = campaigns.simulate_geolocation("ab")
    results = evaluate(gold, runs, geocoder=geocoder, out="out", report={"formats": ["html", "geocoded", "items"]})
    assert list(results.about.views) == ["zone", "half", "distance"] and not results.about.notes
    joined = gold.merge(runs["a"], on="id", how="left")
    assert get_score(results, "half", "a", "acc") == np.mean(joined["lon_x"] // 180 == joined["lon_y"] // 180)
    assert pd.read_parquet("out/items.parquet")["zone"].notna().any()
    assert next(iter(json.loads(Path("out/geocoded.json").read_text()).values()))["gold"]["half"]


def test_granularities_selects_custom_granularity(geocoder):
    results = evaluate(*campaigns.simulate_geolocation("ab"), geocoder=geocoder, granularities="half")
    assert list(results.about.views) == ["half", "distance"]


def test_unknown_granularity_suggests_custom_granularity(geocoder):
    with pytest.raises(UserError, match="Did you mean 'zone'"):
        evaluate(*campaigns.simulate_geolocation("ab"), geocoder=geocoder, granularities="zones")


def test_geocoder_with_unresolvable_annotations_is_accepted():
    class AnnotatedGeocoder(Offline):
        def __init__(self, mask: NDArray | None = None):
            super().__init__()

    assert "city" in evaluate(*campaigns.simulate_geolocation("a", n=10), geocoder=AnnotatedGeocoder).about.views
