"""Format, encoding, compression and row order never change a score."""

import gzip
import json

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalrunner import evaluate
from tests.support import campaigns
from tests.support.inputs import write_file

GOLD, RUNS = campaigns.simulate_geolocation("ab", n=40, answered=0.9)
GOLD, RUNS = (GOLD.assign(id=GOLD["id"] + "é"), {name: run.assign(id=run["id"] + "é") for name, run in RUNS.items()})
OPTIONS = {"settings": {"systems.baselines": ["stratified"]}}


@st.composite
def draw_saved_file(draw, frame):
    frame = frame.sample(frac=1, random_state=draw(st.integers(0, 99)))[draw(st.permutations(list(frame)))]
    separator = draw(st.sampled_from(",;\t|"))
    rows = frame.to_dict("records")
    text = draw(
        st.sampled_from(
            [
                frame.to_csv(
                    index=False, sep=separator, decimal=draw(st.sampled_from(".,")), quoting=draw(st.integers(0, 1))
                ),
                json.dumps(rows, indent=draw(st.sampled_from([None, 1])), ensure_ascii=draw(st.booleans())),
                "\n".join(json.dumps(row, ensure_ascii=False) for row in rows),
                json.dumps({row.pop("id"): row for row in rows}, ensure_ascii=False),
            ]
        )
    )
    data = text.replace("\n", draw(st.sampled_from(["\n", "\r\n"]))).encode(
        draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    )
    return draw(st.sampled_from([data, data, gzip.compress(data), frame.to_parquet()]))


@pytest.fixture(scope="module")
def clean_results():
    return evaluate(GOLD, RUNS, **OPTIONS)


@settings(max_examples=15)
@given(draw_saved_file(GOLD), draw_saved_file(RUNS["a"]), draw_saved_file(RUNS["b"]))
def test_evaluate_gives_same_scores_however_files_are_saved(clean_results, gold, a, b):
    results = evaluate(write_file(gold, "gold"), [write_file(a, "a"), write_file(b, "b")], **OPTIONS)
    pd.testing.assert_frame_equal(results.scores, clean_results.scores, check_exact=True)
    pd.testing.assert_frame_equal(results.tests, clean_results.tests, check_exact=True)
