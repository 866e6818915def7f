"""A system with several runs has one row, whose variance has a part from the items and one from the runs."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from evalrunner import UserError, evaluate, load
from tests.support import build_single_view_task, campaigns, get_score

GOLD = np.arange(4000) % 2


def draw_runs(random, skill, count):
    return [np.where(random.random(4000) < random.normal(skill, 0.03), GOLD, 1 - GOLD) for _ in range(count)]


def test_evaluate_averages_replicates():
    random = np.random.default_rng(0)
    runs = {
        "ridge": draw_runs(random, 0.8, 10),
        "forest": draw_runs(random, 0.8, 10),
        "single": draw_runs(random, 0.6, 1)[0],
    }
    results = evaluate(GOLD, runs, task=build_single_view_task(), metrics=["acc", "f1_macro"])
    ridge, forest = ([np.mean(run == GOLD) for run in runs[name]] for name in ("ridge", "forest"))
    assert results.about.ranked_systems == ["ridge", "forest", "single"]
    assert results.replicates.query("system == 'ridge' and metric == 'acc'")["value"].tolist() == ridge
    assert get_score(results, "label", "ridge", "acc") == pytest.approx(np.mean(ridge))
    assert f"{np.mean(ridge):.3f} ± {np.std(ridge, ddof=1):.3f}" in results.to_latex()

    tests = results.tests.query("test == 'paired' and metric == 'acc'")
    assert len(tests) == 3  # the replicates add nothing to Holm's family
    # The variance between runs dominates, so the statistic is near Welch's on the runs' scores.
    welch = stats.ttest_ind(ridge, forest, equal_var=False)
    assert 0.9 < tests["statistic"].iloc[0] / welch.statistic < 1.05


def test_paired_equals_t_test_for_identical_replicates():
    random = np.random.default_rng(1)
    a, b = draw_runs(random, 0.8, 2)
    tests = evaluate(
        GOLD, {"a": [a, a, a], "b": [b, b]}, task=build_single_view_task(), metrics="acc", tests="paired"
    ).tests
    assert tests["p"].item() == pytest.approx(stats.ttest_rel(1.0 * (a == GOLD), 1.0 * (b == GOLD)).pvalue)


@pytest.mark.parametrize("task", ["geolocation", "replab_polarity"])
@pytest.mark.parametrize(("missing", "tracking"), [("worst", []), ("skip", ["tracking=none"])])
def test_runs_accepts_glob_or_list_of_replicates(cli, tmp_path, task, missing, tracking):
    gold, runs = (campaigns.simulate_geolocation if task == "geolocation" else campaigns.simulate_polarity)(
        ["s1", "s2", "s3", "t1", "t2"]
    )
    runs["s2"] = runs["s2"][3:]
    campaigns.write_campaign(tmp_path, gold, runs)
    overrides = [f"task={task}", "task.gold=gold.csv", f"task.missing={missing}"]
    cli(
        *overrides,
        "systems.runs={s: 'runs/s*.csv', t: [runs/t1.csv, runs/t2.csv], u: 'runs/s1.*'}",
        "out=out",
        *tracking,
    )
    cli(*overrides, "systems.runs=runs", "out=apart", "tracking=none", "report.formats=[]")
    together, apart = load("out"), load("apart")
    assert {name: info.replicates for name, info in together.about.systems.items()} == {"s": 3, "t": 2, "u": 1}
    assert len(together.about.sources["s"]) == 3 and "± " in Path("out/report.html").read_text()
    expected = apart.scores[apart.scores["system"].isin(["t1", "t2"])].groupby(["view", "metric"])["value"].mean()
    actual = together.scores.query("system == 't'").set_index(["view", "metric"])["value"]
    pd.testing.assert_series_equal(actual.sort_index(), expected)
    assert set(together.replicates["replicate"]) == {"s1", "s2", "s3", "t1", "t2"}


def test_replicates_use_system_columns_and_reject_baseline_name():
    gold = pd.DataFrame({"id": list("abcd"), "label": list("xxyy")})
    run = gold[["id"]].assign(first=list("xxxy"), second=list("yyyy"))
    settings = {"systems.columns": {"mine": {"label": "first"}}}
    assert (
        get_score(
            evaluate(gold, {"mine": [run, run]}, task=build_single_view_task(), settings=settings),
            "label",
            "mine",
            "acc",
        )
        == 0.75
    )
    with pytest.raises(UserError, match="Two systems are named 'majority'"):
        evaluate(
            gold, {"majority": [gold, gold]}, task=build_single_view_task(), settings={"systems.baselines": "majority"}
        )


def test_paired_standard_error_matches_two_way_anova():
    random = np.random.default_rng(2)
    runs = {"a": draw_runs(random, 0.8, 4), "b": draw_runs(random, 0.7, 3)}
    row = evaluate(GOLD, runs, task=build_single_view_task(), metrics="acc", tests="paired").tests.iloc[0]
    tables = [1.0 * (np.array(replicates) == GOLD) for replicates in runs.values()]  # runs by items
    item_variance = np.var(tables[0].mean(axis=0) - tables[1].mean(axis=0), ddof=1) / len(GOLD)
    variance, denominator = item_variance, item_variance**2 / (len(GOLD) - 1)
    for table in tables:
        residuals = table - table.mean(axis=0) - table.mean(axis=1, keepdims=True) + table.mean()
        residual_mean_square = (residuals**2).sum() / ((len(table) - 1) * (len(GOLD) - 1))
        run_mean_square = len(GOLD) * table.mean(axis=1).var(ddof=1)
        variance += (run_mean_square - residual_mean_square) / table.size
        denominator += (run_mean_square / table.size) ** 2 / (len(table) - 1)
    assert row["method"] == "paired_t+replicates"
    assert (row["standard_error"], row["degrees_of_freedom"]) == pytest.approx(
        (variance**0.5, variance**2 / denominator)
    )
