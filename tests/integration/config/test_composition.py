"""The user's YAML files, groups and overrides compose as they do in Hydra."""

from pathlib import Path

import hydra
import pytest
import yaml

from tests.support.config_files import read_printed_config, write_files


@pytest.fixture
def user_groups():
    write_files(
        {
            "custom/config.yaml": "defaults: [{paths: local}, _self_]\ntask: {gold: '${paths.data}/gold.csv'}",
            "custom/paths/local.yaml": "data: ${hydra:runtime.cwd}/data\nlogs: ${hydra:runtime.output_dir}",
            "custom/paths/cluster.yaml": "data: /scratch",
            "custom/style/short.yaml": "# @package report\ndigits: 1",
        }
    )


@pytest.fixture
def complete_config(cli):
    Path("complete.yaml").write_text(cli("--cfg", "job").out)


def test_user_group_defaults_to_listed_option(cli, user_groups):
    assert read_printed_config(cli, "-cd", "custom")["task"]["gold"] == f"{Path.cwd()}/data/gold.csv"


def test_user_group_option_is_chosen_by_override(cli, user_groups):
    config = read_printed_config(cli, "-cd", "custom", "paths=cluster", "+style=short")
    assert (config["task"]["gold"], config["report"]["digits"]) == ("/scratch/gold.csv", 1)


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("paths.dta=x", "Did you mean 'paths.data'?"),
        ("paths=clustr", "Did you mean 'cluster'?"),
        ("out=${paths.logs}", "can read"),
    ],
)
def test_user_group_invalid_override_raises(cli, user_groups, argument, message):
    assert message in cli("-cd", "custom", argument, status=1).err


@pytest.mark.parametrize(
    "defaults",
    [
        "[_self_, {experiment: x}]",
        "[{experiment: x}, _self_]",
        "[base, _self_, {experiment: x}]",
        "[{experiment: x}, _self_, base]",
        "[_self_, {experiment: x}, base]",
    ],
)
def test_defaults_list_order_matches_hydra(cli, defaults):
    write_files(
        {
            "custom/config.yaml": f"defaults: {defaults}\nseed: 1",
            "custom/experiment/x.yaml": "# @package _global_\nseed: 2",
            "custom/base.yaml": "seed: 3",
        }
    )
    with hydra.initialize_config_dir(str(Path("custom").absolute()), version_base="1.3"):
        expected_seed = hydra.compose("config").seed
    assert read_printed_config(cli, "-cd", "custom")["seed"] == expected_seed


def test_defaults_list_config_after_self_raises(cli):
    Path("custom.yaml").write_text("defaults: [_self_, config]")
    assert "would undo" in cli("-cn", "custom", status=1).err


def test_glob_sweeps_over_matching_options(cli):
    jobs = yaml.safe_load_all(cli("-m", "task=glob(replab_p*)", "--cfg", "job").out)
    assert [job["task"]["name"] for job in jobs] == ["replab_polarity", "replab_priority"]


def test_glob_without_matches_raises(cli):
    assert "gives no value" in cli("-m", "task=glob(x*)", status=1).err


def test_mandatory_value_unset_raises(cli):
    Path("custom.yaml").write_text("task:\n  gold: ???\nseed: ???")
    assert "seed is ???" in cli("-cn", "custom", "task.gold=g", status=1).err


def test_mandatory_value_is_set_by_override(cli):
    Path("custom.yaml").write_text("task:\n  gold: ???\nseed: ???")
    assert read_printed_config(cli, "-cn", "custom", "task.gold=g", "seed=3")["seed"] == 3


def test_complete_config_is_overridden_by_group_option(cli, complete_config):
    config = read_printed_config(cli, "-cn", "complete", "tracking=none", "geocoder=labels")
    assert not config["tracking"]["enabled"]
    assert config["geocoder"]["_target_"].endswith(".Labels")


def test_complete_config_with_experiment_raises(cli, complete_config):
    assert "lists every setting" in cli("-cn", "complete", "experiment=mourad2019", status=1).err


def test_mapping_override_without_spaces_is_parsed(cli):
    config = read_printed_config(cli, "task=replab_full", "task.weights={topics:[1,2]}")
    assert config["task"]["weights"] == {"topics": [1, 2]}


def test_overrides_of_one_composer_do_not_reach_the_next(cli):
    defaults = read_printed_config(cli)
    changed = read_printed_config(cli, "report.order=[a]", "report.labels.acc=A", "task.missing=skip", "~stats")
    assert changed["report"]["labels"] == {"acc": "A"}
    assert read_printed_config(cli) == defaults


def test_runtime_cwd_follows_working_directory(cli, tmp_path, monkeypatch):
    for name in ("first", "second"):
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)
        assert read_printed_config(cli, "report.title=${hydra:runtime.cwd}")["report"]["title"] == str(Path.cwd())
