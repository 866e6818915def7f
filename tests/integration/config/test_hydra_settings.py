"""The supported settings under `hydra` work, and the others are refused."""

from pathlib import Path

import pytest

from tests.support import read_scores
from tests.support.config_files import SCORES_ARGUMENTS


@pytest.fixture
def config_with_directories():
    Path("custom.yaml").write_text(
        "hydra:\n  run: {dir: 'single/${task.name}'}\n  sweep: {dir: 'sweeps/${now:%H-%M-%S.%f}'}"
    )


def test_run_dir_is_default_of_out(cli, config_with_directories):
    cli("-cn", "custom", *SCORES_ARGUMENTS)
    cli("-cn", "custom", *SCORES_ARGUMENTS, "out=explicit")
    assert read_scores("single/scores") == read_scores("explicit")
    assert not Path("reports").exists()


def test_sweep_dir_is_resolved_once_for_all_jobs(cli, config_with_directories):
    cli("-cn", "custom", *SCORES_ARGUMENTS, "-m", "task.n=10,20")
    assert len(list(Path("sweeps").glob("*/summary.csv"))) == 1
    assert not Path("reports").exists()


def test_fixed_values_are_accepted(cli):
    arguments = ["hydra.job.chdir=False", "hydra.output_subdir=null", "hydra/job_logging=disabled"]
    cli(*SCORES_ARGUMENTS, *arguments, "out=out")
    assert [path.name for path in Path().iterdir()] == ["out"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hydra: {sweeper: {_target_: optuna.Sweeper, n_trials: 5}}", "no score for a sweeper"),
        ("hydra: {job: {chdir: true}}", "paths stay relative"),
        ("hydra: {sweep: {subdir: x}}", "named for its index"),
        ("hydra: {searchpath: ['file://.']}", "--config-dir"),
        ("defaults: [{override hydra/job_logging: stdout}]", "hydra/job_logging=stdout is not supported"),
        ("{out: a, hydra: {run: {dir: b}}}", "Keep one"),
    ],
)
def test_unsupported_yaml_setting_raises(cli, text, message):
    Path("custom.yaml").write_text(text)
    assert message in cli(*SCORES_ARGUMENTS, "-cn", "custom", status=1).err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("hydra.sweeper=optuna -m", "not supported"),
        ("hydra/sweeper=optuna -m", "hydra/sweeper/optuna"),
        ("hydra.sweeper.max_batch_size=2 -m", "not supported"),
        ("hydra.verbose=true", "not supported"),
        ("--info", "not supported"),
        ("--cfg hydra", "not supported"),
    ],
)
def test_unsupported_argument_raises(cli, arguments, message):
    assert message in cli(*SCORES_ARGUMENTS, *arguments.split(), status=1).err
