"""Predictions that are place names, scored under an online geocoder."""

import pandas as pd
import pytest

from evalrunner import evaluate
from tests.support import get_score


@pytest.mark.parametrize("geocoder", ["nominatim", "google"])
def test_evaluate_resolves_names_under_online_geocoder(geocoder, server, google_key):
    """The fake server's countries are squares of 45 degrees. Only the last prediction is outside the gold's square."""
    gold = pd.DataFrame({"id": range(4), "lat": [35.87, -11.66, 40.63, 6.37], "lon": [128.6, 27.48, -75.37, 2.39]})
    names = ["Korea, Republic of", "Lubumbashi, Congo", "Bethlehem, PA", "AQ"]
    run = pd.DataFrame({"id": range(4), "prediction": names})
    settings = {"geocoder.url": server.url, "granularities": ["country"]}
    results = evaluate(gold, {"run": run}, geocoder=geocoder, settings=settings)
    assert get_score(results, "country", "run", "acc") == 0.75
