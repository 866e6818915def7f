"""The tables on uncertainty: rank ranges, the item count that a difference needs, and undefined intervals."""

import math

import numpy as np
import pytest
from scipy import stats

from evalrunner import evaluate
from tests.support import build_single_view_task, campaigns
from tests.support.report_content import build_document


def build_labels(item_count, wrong_items=slice(0)):
    """Return alternating binary labels, with those of `wrong_items` inverted."""
    labels = np.arange(item_count) % 2
    labels[wrong_items] ^= 1
    return labels


@pytest.fixture(scope="module")
def close_leader_results():
    """Only `best` is correct on 8% of the items, and only `second` on 5%."""
    wrong_items = {"third": slice(200), "second": slice(40), "best": slice(40, 65)}
    runs = {name: build_labels(500, items) for name, items in wrong_items.items()}
    return evaluate(build_labels(500), runs, task="classification", metrics=["acc"], tests="paired")


def test_required_items_are_for_two_best_systems(close_leader_results):
    (row,) = close_leader_results.detectable.itertuples()
    assert (row.system_a, row.system_b, row.observed_difference) == ("best", "second", pytest.approx(0.03))


def test_required_items_give_exact_mcnemar_test_stated_power(close_leader_results):
    item_count = close_leader_results.detectable["required_items"].item()
    wins, losses, _ = np.random.default_rng(0).multinomial(item_count, [0.08, 0.05, 0.87], 20_000).T
    power = np.mean(2 * stats.binom.cdf(np.minimum(wins, losses), wins + losses, 0.5) <= 0.05)
    assert power == pytest.approx(0.8, abs=0.03)


def test_required_items_are_printed_rounded_up(close_leader_results):
    rounded_count = math.ceil(close_leader_results.detectable["required_items"].item() / 100) * 100
    assert f"best, second & 0.030 & {rounded_count:,}" in close_leader_results.to_latex("detectable")


def test_required_items_are_empty_for_tied_leaders():
    runs = {"a": build_labels(200, slice(30)), "b": build_labels(200, slice(30, 60))}
    results = evaluate(build_labels(200), runs, task="classification", metrics=["acc"], tests="paired")
    assert results.detectable["required_items"].isna().all()
    assert r"a, b & 0.000 &  \\" in results.to_latex("detectable")


def test_undefined_interval_is_empty_cell():
    """Four groups allow an exact test of the difference, but no interval."""
    gold, runs = campaigns.simulate_polarity("ab", entities=4)
    results = evaluate(gold, runs, task="replab_polarity", metrics=["f_rs"], settings={"systems.baselines": []})
    assert results.tests.query("test == 'paired'")[["low", "high"]].isna().all(axis=None)
    tables = {table.id: table for table in build_document(results).tables}
    for table in (tables["ranks"], tables["head-to-head"]):
        texts = {column.label: cell.text for column, cell in zip(table.columns, table.rows[-1].cells, strict=True)}
        assert texts["95% interval"] == ""
        assert texts["p"] != ""


def test_rank_range_contains_rank_after_tie():
    correct_counts = {"p": 900, "q": 895, "r": 895, "s": 500}
    runs = {name: ["x"] * count + ["y"] * (1000 - count) for name, count in correct_counts.items()}
    results = evaluate(["x"] * 999 + ["y"], runs, task=build_single_view_task(), metrics="acc", tests="paired")
    ranking = results.ranking[["system", "rank", "best_rank", "worst_rank"]].to_numpy().tolist()
    assert ranking == [["p", 1, 1, 3], ["q", 2, 1, 3], ["r", 2, 1, 3], ["s", 3, 3, 4]]
    assert "1--3" in results.to_latex("ranks")
