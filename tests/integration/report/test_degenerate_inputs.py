"""Reports on inputs that leave scores, intervals or tests undefined."""

import re
from pathlib import Path

import pytest

from evalrunner import evaluate
from tests.support import campaigns
from tests.support.latex import compile_report

MISSING_POLICIES = ("worst", "skip", "common")


def generate_geolocation_cases():
    gold, runs = campaigns.simulate_geolocation("abc", n=30)
    settings = {"granularities": ["city", "country"]}
    yield pytest.param(gold, {"a": runs["a"]}, settings, id="one_system")
    yield pytest.param(gold, dict.fromkeys("abc", runs["a"]), settings, id="identical_systems")
    yield pytest.param(gold, dict.fromkeys("abc", gold), settings, id="perfect_systems")
    yield pytest.param(gold[:1], {name: run[:1] for name, run in runs.items()}, settings, id="one_item")
    yield pytest.param(gold.assign(lat=48.8566, lon=2.3522), runs, settings, id="one_place")
    yield pytest.param(gold.assign(lat=0, lon=0), runs, settings, id="unresolved_gold")
    empty_run = {"empty": gold.assign(lat=None)}
    for policy in MISSING_POLICIES:
        yield pytest.param(gold, runs | empty_run, settings | {"task.missing": policy}, id=f"no_points_{policy}")


def generate_polarity_cases():
    gold, runs = campaigns.simulate_polarity("abc", n=40)
    settings = {"task": "replab_polarity", "task.slices": ["language"]}
    yield pytest.param(gold[:1], runs, settings, id="one_tweet")
    yield pytest.param(gold.assign(polarity="NEUTRAL"), runs, settings, id="one_label")
    empty_run = {"empty": gold.assign(polarity="")}
    for policy in MISSING_POLICIES:
        yield pytest.param(gold, runs | empty_run, settings | {"task.missing": policy}, id=f"no_labels_{policy}")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("gold", "runs", "settings"), [*generate_geolocation_cases(), *generate_polarity_cases()])
def test_degenerate_input_gives_valid_p_values_and_prints_no_nan(gold, runs, settings):
    results = evaluate(
        gold,
        runs,
        out="out",
        tests=["default", "randomization"],
        stats={"resamples": 5},
        settings=settings | {"systems.baselines": "all"},
    )
    assert results.tests["p"].between(0, 1).all()
    html_without_scripts = Path("out/report.html").read_text().partition("<script>")[0]
    for text in (compile_report("out"), Path("out/report.txt").read_text(), html_without_scripts, repr(results)):
        assert not re.search(r"(?i)\b(nan|inf|<na>)\b", text)
