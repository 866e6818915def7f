"""The default command, with overrides as users type them and with their own YAML files."""

from pathlib import Path

import pytest
import yaml

from evalrunner import load
from tests.support import campaigns, read_scores

NO_REPORTS = ["tracking=none", "report.formats=[]"]
DISTANCES_ONLY = [*NO_REPORTS, "granularities=[]", "metrics=[mean_km]"]
GOLD, RUNS = campaigns.simulate_geolocation("ab", n=20)
CUSTOM_METRIC_SOURCE = """
from evalrunner import Mean, metric

@metric("Miles", "distance", higher_is_better=False)
def miles(tally):
    return Mean(tally.errors / 1.609)
"""


def write_config_file(name, text):
    """Write the file `name` below the config directory mine/."""
    Path("mine", name).parent.mkdir(parents=True, exist_ok=True)
    Path("mine", name).write_text(text)


@pytest.mark.parametrize(
    "directory_name", ["Zürich 東京", "lr=0.1", "a (1)", "[old] x", "a,b", "it's", "007", "${oc.env:HOME}", "50%*"]
)
def test_path_with_special_characters_works_as_override_and_in_saved_config(cli, tmp_path, monkeypatch, directory_name):
    monkeypatch.setenv("HOME", str(tmp_path))
    campaigns.write_campaign(tmp_path / directory_name, GOLD, RUNS)
    out = f"out {directory_name}".replace("$", "")

    cli(f"task.gold=~/{directory_name}/gold.csv", f"systems.runs={directory_name}/runs", f"out={out}", *DISTANCES_ONLY)
    cli(f"--config-name={out}/config.yaml", "out=rerun")

    assert load(out).about.ranked_systems == ["a", "b"]
    assert read_scores("rerun") == read_scores(out)


@pytest.mark.parametrize("runs", ["{NO:runs/a.csv,007:runs/b.csv}", "{NO: runs/a.csv, '007': runs/b.csv}"])
def test_run_names_in_mapping_stay_strings(cli, tmp_path, runs):
    campaigns.write_campaign(tmp_path, GOLD, RUNS)
    cli("task.gold=gold.csv", f"systems.runs={runs}", "out=out", *DISTANCES_ONLY)
    assert load("out").about.ranked_systems == ["NO", "007"]


@pytest.mark.parametrize(
    ("argument", "expected_message"),
    [
        ("task.glod=x", "Did you mean 'task.gold'?"),
        ("+task.glod=x", "Did you mean 'task.gold'?"),
        ("gold=x", "Did you mean 'task.gold'?"),
        ("geocodr=offline", "Did you mean 'geocoder'?"),
        ("task=wnutt", "Did you mean 'wnut'?"),
        ("task.missing=wrost", "Did you mean 'worst'?"),
        ("granularities=[city,contry]", "Did you mean 'country'?"),
        ("metrics=[f1_marco]", "Did you mean 'f1_macro'?"),
        ("tests=randomisation", "Did you mean 'randomization'?"),
        ("systems.baselines=[majorty]", "Did you mean 'majority'?"),
        ("task.columns={lng:x}", "Choose from: id, lat, lon"),
        ("report.columns=[f1_marco]", "Did you mean 'f1_macro'?"),
        ("report.digits=many", "report.digits"),
        ("stats.alpha=5", "must be from"),
        ("task.missing=worst,skip", "Add -m"),
        ("geocoder.url=http://127.0.0.1:1", "means nothing to geocoder=offline"),
        ("task.gold=", "has no value"),
        ("rendr", "Did you mean 'render'?"),
        ("hydra/launcher=ray", "Launchers are extras"),
    ],
)
def test_invalid_argument_prints_error_and_writes_nothing(cli, argument, expected_message):
    assert expected_message in cli(argument, *NO_REPORTS, status=1).err
    assert not [path for path in Path().rglob("*") if path.is_file()]


@pytest.mark.parametrize(
    ("file_name", "text", "arguments"),
    [
        ("task/wnut.yaml", "radius_km: 6000", []),
        ("task/wnut.yml", "radius_km: 6000", []),
        ("task/mine.yaml", "defaults: [wnut, _self_]\nradius_km: 6000", ["task=mine"]),
        ("config.yaml", "task: {radius_km: 6000}\ngeocoder: labels", []),
        (
            "mine.yaml",
            "defaults: [config, {override task: geolocation}, _self_]\ntask: {radius_km: 6e3}",
            ["-cn", "mine"],
        ),
        ("experiment/mourad2019.yaml", "task: {radius_km: 6000}", ["experiment=mourad2019"]),
    ],
)
def test_user_yaml_overrides_bundled_config(cli, file_name, text, arguments):
    write_config_file(file_name, text)
    config = yaml.safe_load(cli("--config-dir", "mine", *arguments, "--cfg", "job").out)
    assert config["task"]["radius_km"] == 6000


def test_unused_config_directory_warns(cli):
    write_config_file("other.yaml", "seed: 1\nseed: 2")
    assert "No YAML of --config-dir is in use" in cli("-cd", "mine", "--cfg", "job").err


def test_duplicate_yaml_key_prints_error_with_line(cli):
    write_config_file("other.yaml", "seed: 1\nseed: 2")
    assert "the key 'seed' is there twice, in line 2" in cli("-cd", "mine", "-cn", "other", status=1).err


def test_custom_metric_set_can_name_metric_in_config_directory(cli, tmp_path):
    inputs = campaigns.write_campaign(tmp_path, GOLD, RUNS)
    write_config_file("metrics/ours.yaml", "[mean_km, acc_0.5km, 'their_metrics:miles']")
    write_config_file("their_metrics.py", CUSTOM_METRIC_SOURCE)

    cli("-cd", "mine", *inputs, "metrics=[ours,city.acc]", "out=out", *NO_REPORTS)

    scores = read_scores("out")
    assert {(view, metric) for view, _, metric in scores if metric != "coverage"} == {
        ("city", "acc"),
        ("distance", "mean_km"),
        ("distance", "acc_0.5km"),
        ("distance", "miles"),
    }
    assert scores["distance", "a", "miles"] == pytest.approx(scores["distance", "a", "mean_km"] / 1.609)
