"""The override `~key` resets a setting to its default, or deletes an entry of a mapping."""

from pathlib import Path

import pytest

from tests.support.config_files import read_printed_config


@pytest.fixture
def user_config():
    Path("custom.yaml").write_text(
        "experiment: mourad2019\ntask: {missing: skip}\nsystems: {runs: {a: a.csv, b: b.csv}}\nseed: 4"
    )


def test_removal_restores_defaults(cli, user_config):
    config = read_printed_config(cli, "-cn", "custom", "~task.missing", "~seed=4")
    assert (config["task"]["missing"], config["seed"]) == ("worst", 0)


def test_removal_disables_optional_groups(cli, user_config):
    config = read_printed_config(cli, "-cn", "custom", "~experiment", "~tests", "~tracking")
    assert (config["report"]["columns"], config["tests"], config["tracking"]["enabled"]) == (None, [], False)


def test_removal_deletes_entry_of_user_file(cli, user_config):
    assert read_printed_config(cli, "-cn", "custom", "~systems.runs.a")["systems"]["runs"] == {"b": "b.csv"}


def test_removal_deletes_entry_of_built_in_option(cli):
    config = read_printed_config(cli, "systems=local", "~systems.models.RL12")
    assert list(config["systems"]["models"]) == ["HN14", "RM16", "LSVM"]


def test_removal_of_unset_key_raises(cli):
    assert "nothing to remove" in cli("~task.glod", status=1).err


def test_removal_with_different_value_raises(cli, user_config):
    assert "expected the value 5, got 4" in cli("-cn", "custom", "~seed=5", status=1).err
