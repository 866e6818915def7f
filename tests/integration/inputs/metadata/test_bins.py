"""Slices by a numeric column."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from evalrunner import UserError, evaluate


def evaluate_with_slice(values, **settings):
    gold = pd.DataFrame({"id": [f"t{n}" for n in range(len(values))], "label": "a", "size": values})
    run = gold[["id"]].assign(label=np.where(np.arange(len(gold)) % 3, "a", None))
    return evaluate(gold, run, task="classification", metrics="acc", settings={"task.slices": "size", **settings})


def get_bin_sizes(results):
    return list(results.slices.query("metric == 'acc'")[["level", "n"]].itertuples(index=False, name=None))


def test_evaluate_bins_many_distinct_numbers_with_round_edges():
    values = np.random.default_rng(0).permutation(1000) + 0.123456
    results = evaluate_with_slice(values)
    assert get_bin_sizes(results) == [
        (name, 200) for name in ("< 200", "200 to < 400", "400 to < 600", "600 to < 800", "≥ 800")
    ]
    assert results.slices["value"][0] == np.mean((np.arange(1000) % 3 > 0)[values < 200])
    assert not any("123456" in table.to_csv() for table in results.tables.values())


def test_evaluate_does_not_bin_few_numbers_or_codes():
    assert get_bin_sizes(evaluate_with_slice(["10", "9", "9.0", "-1", "n/a", ""])) == [("-1", 1), ("9", 2), ("10", 1)]
    assert len(get_bin_sizes(evaluate_with_slice([f"{code:05}" for code in range(20)]))) == 20
    assert len(get_bin_sizes(evaluate_with_slice(range(20), **{"task.bins": {"size": "none"}}))) == 20


def test_evaluate_uses_explicit_bin_edges():
    results = evaluate_with_slice(range(10, 80), **{"task.bins": {"size": [18, 65]}})
    assert get_bin_sizes(results) == [("< 18", 8), ("18 to < 65", 47), ("≥ 65", 15)]


def test_evaluate_bins_numeric_columns_of_slice_file():
    rows = (f"t{n};{n * 7},5;{n + 1000};{'ab'[n % 2]}" for n in range(600))
    Path("more.csv").write_text("\n".join(["id;weight;author_id;side", *rows]))
    slices = evaluate_with_slice(range(600), **{"task.slices": "more.csv"}).slices
    assert slices.groupby("slice")["level"].nunique().to_dict() == {"weight": 5, "side": 2}


@pytest.mark.parametrize(
    ("values", "bins", "message"),
    [
        (["1,234", "12"], {}, "thousands or decimals"),
        (["a", "1"], {"size": 3}, "doesn't hold only numbers"),
        ([1, 2], {"size": [5, 3]}, "rising edges"),
        ([1, 2], {"sise": 3}, "Did you mean 'size'"),
    ],
)
def test_evaluate_refuses_invalid_bins(values, bins, message):
    with pytest.raises(UserError, match=message):
        evaluate_with_slice(values, **{"task.bins": bins})
