"""`evaluate` and `Results` within a host program."""

import os
import pickle
from pathlib import Path

import hydra
import numpy as np
import pandas as pd
import pytest

from evalrunner import Median, Place, Places, UserError, evaluate, load, metric
from tests.support import campaigns, get_score

GOLD, RUNS = campaigns.simulate_geolocation("abc")


class HemisphereGeocoder:
    """Assigns each point to the country north or south, and records the points that it receives."""

    signature = "hemispheres 1"
    attribution = ""

    def __init__(self, boundary_latitude=0.0):
        self.boundary_latitude = boundary_latitude
        self.requested_points = []

    def resolve(self, lat, lon):
        self.requested_points += zip(lat, lon, strict=True)
        names = np.where(lat > self.boundary_latitude, "north", "south")
        return Places.from_addresses(({"country": Place(name, name)} for name in names), ["country"])


def compute_hemisphere_accuracy(run, boundary_latitude):
    return ((GOLD["lat"] > boundary_latitude) == (run["lat"] > boundary_latitude)).mean()


@pytest.fixture(scope="module")
def results():
    return evaluate(GOLD, RUNS, granularities=["city"])


@pytest.fixture(scope="module")
def custom_metric_results():
    @metric("P90", "distance", higher_is_better=False, unit="km")
    def p90(tally):
        return np.quantile(tally.errors, 0.9)

    @metric("Median m", "distance", higher_is_better=False)
    def median_m(tally):
        return Median(1000 * tally.errors)

    metrics = ["median_km", p90, median_m]
    return evaluate(GOLD, RUNS, metrics=metrics, tests=["paired", "randomization"], stats={"resamples": 20})


def test_evaluate_matches_command_line_for_paths_frames_and_dicts(cli, tmp_path):
    cli(*campaigns.write_campaign(tmp_path, GOLD, RUNS), "out=out", "tracking=none", "report.formats=[]")
    expected = load("out")
    runs = {
        "a": tmp_path / "runs/a.csv",
        "b": RUNS["b"].set_index("id"),
        "c": RUNS["c"].set_index("id").to_dict("index"),
    }

    actual = evaluate(GOLD.to_dict("records"), runs)

    for name in ("scores", "tests", "correlations", "agreement", "slices"):
        pd.testing.assert_frame_equal(getattr(actual, name), getattr(expected, name), check_exact=True)


@pytest.mark.usefixtures("results")  # the first evaluation imports libraries, which may set environment variables
def test_evaluate_has_no_side_effects_by_default(capfd):
    expected_environment, gold = dict(os.environ), GOLD.copy()

    evaluate(gold, RUNS)

    assert not list(Path().iterdir())
    assert dict(os.environ) == expected_environment
    assert gold.equals(GOLD)
    assert tuple(capfd.readouterr()) == ("", "")


def test_evaluate_is_isolated_from_host_hydra(tmp_path):
    (tmp_path / "config.yaml").write_text("task: theirs\nseed: 7")
    with hydra.initialize_config_dir(str(tmp_path), version_base="1.3"):
        assert evaluate(GOLD, RUNS, granularities=[]).about.seed == 0
        assert hydra.compose("config").task == "theirs"


def test_evaluate_with_same_settings_does_not_reuse_data():
    gold, runs = [0, 1, 1, 0], [[0, 1, 0, 1], [0, 1, 1, 1]]
    accuracies = [evaluate(gold, run, task="classification").table()["label", "acc"]["system"] for run in runs]
    assert accuracies == [0.5, 0.75]


def test_evaluate_rejects_ids_rounded_to_floats():
    gold = GOLD.assign(id=2 * 10**17 + np.arange(len(GOLD)))
    with pytest.raises(UserError, match="rounded"):
        evaluate(gold, {"a": gold.astype(float)})


def test_evaluate_rejects_mapping_of_scalars_as_runs():
    with pytest.raises(UserError, match=r"runs\['d1'\]: expected a path or a collection of predictions, got int"):
        evaluate({"d1": 0, "d2": 1}, {"d1": 0, "d2": 0}, task="classification")


def test_evaluate_rejects_sweep_settings():
    with pytest.raises(UserError, match="hydra/launcher has no effect"):
        evaluate(GOLD, RUNS, settings={"hydra/launcher": "joblib"})


def test_results_render_as_html_in_notebook(results):
    assert "<table>" in results._repr_html_()


def test_to_latex_renders_table_by_name(results):
    assert r"\toprule" in results.to_latex("scores-city")


def test_save_writes_requested_format(results):
    assert (results.save("saved", formats=["text"]) / "report.txt").exists()


def test_results_survive_pickling(results):
    restored = pickle.loads(pickle.dumps(results))
    assert list(restored.tables) == list(results.tables)
    for name, expected in results.tables.items():
        pd.testing.assert_frame_equal(restored.tables[name], expected, check_exact=True)


def test_custom_scalar_metric_has_value_and_no_interval(custom_metric_results):
    expected = custom_metric_results.errors.query("system == 'a' and share == 0.9")["km"].item()
    assert get_score(custom_metric_results, "distance", "a", "p90") == pytest.approx(expected)
    assert np.isnan(get_score(custom_metric_results, "distance", "a", "p90", "low"))


def test_custom_scalar_metric_gets_only_randomization_test(custom_metric_results):
    assert set(custom_metric_results.tests.query("metric == 'p90'")["test"]) == {"randomization"}


def test_custom_median_metric_gets_interval_of_built_in_median(custom_metric_results):
    expected = 1000 * get_score(custom_metric_results, "distance", "a", "median_km", "low")
    assert get_score(custom_metric_results, "distance", "a", "median_m", "low") == pytest.approx(expected)


def test_custom_geocoder_object_resolves_each_distinct_point_once():
    geocoder = HemisphereGeocoder()

    results = evaluate(GOLD, RUNS | {"copy_of_a": RUNS["a"]}, geocoder=geocoder)

    assert len(geocoder.requested_points) == (1 + len(RUNS)) * len(GOLD)
    assert get_score(results, "country", "a", "acc") == compute_hemisphere_accuracy(RUNS["a"], 0)
    assert "hemispheres 1" in results.about.signature


def test_custom_geocoder_in_yaml_receives_options():
    Path("mine/geocoder").mkdir(parents=True)
    Path("mine/geocoder/halves.yaml").write_text(
        f"_target_: {__name__}.HemisphereGeocoder\noptions: {{boundary_latitude: 4.0e1}}"
    )
    results = evaluate(GOLD, RUNS, geocoder="halves", config_dir="mine")
    assert get_score(results, "country", "a", "acc") == compute_hemisphere_accuracy(RUNS["a"], 40)
