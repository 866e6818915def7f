"""Suites from `evaluate` and `load`."""

from pathlib import Path

import pandas as pd
import pytest

import evalrunner

DATASETS = {
    "news": {"gold": list("xyxy"), "runs": {"a": list("xyxx"), "b": list("xxyx")}},
    "blogs": {"task": {"gold": list("xy")}, "systems.runs": {"a": list("xy"), "b": list("xx")}},
}
QUOTED_RECORDS = [{"system": "q", "dataset": "news", "metric": "acc", "value": "60.5%"}]


@pytest.mark.parametrize("quoted", [QUOTED_RECORDS, pd.DataFrame(QUOTED_RECORDS)], ids=["records", "frame"])
def test_evaluate_scores_in_memory_datasets_without_writing(quoted):
    suite = evalrunner.evaluate(datasets=DATASETS, task="classification", metrics=["acc"], systems={"quoted": quoted})

    table = suite.table().xs(("label", "acc"), axis=1, level=["view", "metric"])
    assert table.loc["a"].to_dict() == {"news": 0.75, "blogs": 1.0, "mean": 0.875}
    assert table.loc["q"].dropna().to_dict() == {"news": 0.605}
    assert suite.datasets["blogs"].table()["label", "acc"]["b"] == 0.5
    assert list(Path().iterdir()) == []


def test_suite_results_render_save_and_load():
    suite = evalrunner.evaluate(datasets=DATASETS, task="classification", metrics=["acc"])
    assert "0.875" in repr(suite) and "0.875" in suite._repr_html_()
    assert "87.5" in suite.to_latex(percent=True)

    loaded = evalrunner.load(suite.save("out", formats=["text"]))
    assert isinstance(loaded, evalrunner.SuiteResults) and isinstance(loaded.datasets["news"], evalrunner.Results)
    for name in ("scores", "tests", "ranks", "wins"):
        pd.testing.assert_frame_equal(getattr(loaded, name), getattr(suite, name))


def test_evaluate_names_dataset_that_fails():
    datasets = DATASETS | {"wiki": {"gold": "missing.csv", "runs": "runs"}}
    with pytest.raises(evalrunner.UserError, match=r"Data set 'wiki': .*missing\.csv"):
        evalrunner.evaluate(datasets=datasets, task="classification")
