"""The point columns that `evaluate` infers, records or refuses."""

import json

import pandas as pd
import pytest

from evalrunner import UserError, evaluate
from tests.support import get_score
from tests.support.inputs import format_csv, format_headerless_csv, write_file
from tests.support.point_samples import GOLD, OTHER, RUN, XY


def test_evaluate_notes_and_records_inferred_columns():
    results = evaluate(
        GOLD, {"odd": write_file(format_csv(GOLD.merge(RUN, on="id"))), "plain": RUN}, granularities=[], out="out"
    )
    assert results.about.notes == ["odd: read lat from 'lat_y', lon from 'lon_y'."]
    with open("out/manifest.json") as manifest:  # noqa: PTH123
        assert json.load(manifest)["columns"]["file"] == {"id": "id", "lat": "lat_y", "lon": "lon_y"}


@pytest.mark.parametrize("write", [lambda frame: frame.to_csv(), lambda frame: format_headerless_csv(frame, sep="\t")])
def test_evaluate_refuses_numbered_training_file_only_if_rows_equal_gold(write):
    gold, train = (write_file(write(frame[["lat", "lon"]]), name) for frame, name in ((GOLD, "gold"), (OTHER, "train")))
    assert get_score(evaluate(gold, {"s": XY}, train=train), "country", "majority", "acc") > 0
    with pytest.raises(UserError, match="share 60 rows"):
        evaluate(gold, {"s": XY}, train=gold)


def test_evaluate_reads_model_country_beside_gold_copy():
    gold = pd.DataFrame({"id": list("abcd"), "country": ["FR", "NA", "DE", "DE"]})
    results = evaluate(gold, {"s": gold.assign(llm_country=["FR", "NA", "Unknown", "FR"])}, geocoder="labels")
    assert [get_score(results, "country", "s", metric) for metric in ("acc", "coverage")] == [0.5, 0.75]
