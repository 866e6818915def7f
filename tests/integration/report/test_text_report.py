"""The findings in report.txt."""

import pytest

from evalrunner import evaluate


@pytest.fixture(scope="module")
def report_text(tmp_path_factory):
    """Report on one large city, which favors `urban`, and a hundred small ones, which favor `rural`."""
    gold = {item: {"city": f"c{max(item - 599, 0) // 4}"} for item in range(1000)}
    runs = {
        "urban": {item: {"city": "c0"} for item in gold},
        "rural": {item: gold[item] if item >= 604 else {"city": "c1"} for item in range(10, 1000)},
    }
    directory = tmp_path_factory.mktemp("text")
    settings = {"systems.baselines": "majority", "report.formats": ["text"]}
    evaluate(gold, runs, geocoder="labels", metrics=["acc", "f1_macro"], out=directory, settings=settings)
    return " ".join((directory / "report.txt").read_text().split())


@pytest.mark.parametrize(
    "finding",
    [
        pytest.param("urban leads on Acc. The lead is significant over rural.", id="leader"),
        pytest.param("rural leads on F1 macro.", id="second_leader"),
        pytest.param(
            "urban is significantly ahead of rural on Acc, and significantly behind on F1 macro.", id="reversal"
        ),
        pytest.param("Not significantly better than the majority baseline: urban and rural on Acc.", id="baseline"),
        pytest.param("unanswered by rural (99.0% answered)", id="coverage"),
    ],
)
def test_text_report_contains_finding(report_text, finding):
    assert finding in report_text
