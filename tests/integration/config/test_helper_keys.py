"""An unknown key is a helper if an interpolation refers to it, and a typo otherwise."""

from pathlib import Path

import pytest

from evalrunner import load
from tests.support import campaigns, read_scores
from tests.support.config_files import TABLES_ONLY_ARGUMENTS, read_printed_config


@pytest.fixture
def config_with_helper():
    Path("custom.yaml").write_text(
        "data_dir: one\ntask: {gold: '${data_dir}/gold.csv'}\nsystems: {runs: '${data_dir}/runs'}"
    )


def test_helper_key_sweep_saves_resolved_configs(cli, config_with_helper):
    for seed, name in enumerate(("one", "two")):
        campaigns.write_campaign(Path(name), *campaigns.simulate_geolocation("ab", n=20, seed=seed))
    arguments = ["granularities=[]", "metrics=[mean_km]", *TABLES_ONLY_ARGUMENTS]
    cli("-cn", "custom", "-m", "data_dir=one,two", *arguments, "out=out")
    assert [load(f"out/{job}").config["task"]["gold"] for job in ("0_one", "1_two")] == ["one/gold.csv", "two/gold.csv"]
    cli("-cn", "out/1_two/config.yaml", "out=rerun")
    assert read_scores("rerun") == read_scores("out/1_two")


def test_helper_key_stays_valid_when_references_are_overridden(cli, config_with_helper):
    assert read_printed_config(cli, "-cn", "custom", "task.gold=g", "systems.runs=r")["task"]["gold"] == "g"


@pytest.mark.parametrize(
    ("arguments", "expected_gold"),
    [
        (["+root=r", "task.gold=${root}/${task.missing}"], "r/worst"),
        (["task.root=r", "task.gold=${.root}/g"], "r/g"),
    ],
)
def test_helper_key_from_override_is_interpolated(cli, arguments, expected_gold):
    assert read_printed_config(cli, *arguments)["task"]["gold"] == expected_gold


def test_helper_key_typo_raises(cli, config_with_helper):
    assert "Did you mean 'data_dir'?" in cli("-cn", "custom", "data_dri=two", status=1).err


def test_helper_key_override_without_reference_raises(cli, config_with_helper):
    assert "no other refers" in cli("-cn", "custom", "data_dir=two", "task.gold=g", "systems.runs=r", status=1).err
