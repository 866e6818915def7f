"""The table `regions`, against a grouping of the items with pandas."""

import pandas as pd
import pytest

from evalrunner import evaluate
from tests.support import campaigns
from tests.support.report_content import build_document

SYSTEMS = "abcdefghi"  # more than fit in one byte of masks


@pytest.mark.parametrize("missing", ["worst", "skip"])
def test_regions_match_items_at_each_granularity(missing):
    gold, runs = campaigns.simulate_geolocation(SYSTEMS, n=120, answered=0.9)
    settings = {"task.missing": missing, "report.formats": ["items"]}
    granularities = ["city", "country"]
    results = evaluate(gold, runs, granularities=granularities, metrics=["acc"], tests=[], out="out", settings=settings)
    items = {name: rows.set_index("doc_id") for name, rows in pd.read_parquet("out/items.parquet").groupby("system")}
    cells = [(items["gold"][column] // 10 * 10) for column in ("lat", "lon")]
    assert results.regions["view"].unique().tolist() == [*granularities, "continent"]
    for granularity in granularities:
        for system in SYSTEMS:
            is_correct = items[system][granularity] == items["gold"][granularity]
            if missing == "skip":
                is_correct = is_correct[items[system]["lat"].notna()]
            expected = is_correct.groupby(cells).agg(["size", "mean"]).query("size >= 5").reset_index()
            actual = results.regions.query("view == @granularity and system == @system")[["south", "west", "n", "acc"]]
            assert actual.to_numpy(float) == pytest.approx(expected.to_numpy(float))


def test_map_names_only_places_with_five_items_in_cell():
    paris, lyon, london, manchester, tokyo = campaigns.CITIES[[3, 10, 1, 8, 2]].tolist()
    points = [paris] * 5 + [lyon] * 6 + [london] * 4 + [manchester] * 2 + [tokyo] * 4
    gold = {index: {"lat": lat, "lon": lon} for index, (lat, lon) in enumerate(points)}
    results = evaluate(gold, {"a": gold}, granularities=["city", "country"], metrics=["acc"], tests=[])
    assert results.regions["place"].tolist() == ["Lyon", "", "France", "United Kingdom", "Europe", "Europe"]
    (figure,) = [figure for figure in build_document(results).figures if figure.id == "map"]
    cells = figure.draw()["layer"][0]["layer"][0]["data"]["values"]
    assert [cell["places"][0] for cell in cells] == [
        ". Most frequent city: Lyon",
        ". Most frequent country: United Kingdom",
    ]
