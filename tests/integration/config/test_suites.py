"""The setting `datasets`: its syntax, its precedence and its errors."""

from contextlib import chdir
from pathlib import Path

import pytest

from evalrunner import UserError
from evalrunner.cli.settings import parse_overrides
from evalrunner.config.composer import Composer
from evalrunner.config.suites import compose_suite_or_config
from evalrunner.suite.checks import check_suites
from tests.support.suites import write_suite


def compose_suite(*arguments, config_name="suite.yaml", config_dirs=()):
    return compose_suite_or_config(Composer(config_dirs, config_name), parse_overrides(arguments), None)


@pytest.fixture(scope="module")
def composer(tmp_path_factory):
    """Return a composer that has already composed the default suite, which Hydra is slow to do."""
    with chdir(tmp_path_factory.mktemp("suite")):
        write_suite()
        composer = Composer([], "suite.yaml")
        composer.load_composition({})
    return composer


def test_compose_suite_prefers_dataset_override_then_entry_then_shared_override():
    entries = {name: {"task.missing": "common"} for name in "ab"} | {"c": {}}
    write_suite(datasets=entries)
    suite = compose_suite("task.missing=skip", "datasets.a.task.missing=worst")
    assert [config.task.missing for config in suite.datasets.values()] == ["worst", "common", "skip"]


def test_compose_suite_applies_group_choices_and_helper_keys_of_entries():
    entries = {"a": {"root": "x", "geocoder": "labels"}, "b": {"task": {"name": "ordinal", "gold": "${other}/g.csv"}}}
    write_suite(task={"name": "geolocation", "gold": "${root}/gold.csv"}, root="unused", datasets=entries)
    first, second = compose_suite("other=y").datasets.values()
    assert (first.task.gold, first.geocoder.name, first.task.kind) == ("x/gold.csv", "labels", "geolocation")
    assert (second.task.gold, second.geocoder.name, second.task.kind) == ("y/g.csv", "offline", "labels")


def test_compose_suite_adds_and_removes_datasets():
    write_suite()
    suite = compose_suite("~datasets.news", "datasets.wiki.task.gold=w.csv", "~datasets.blogs.systems.runs")
    inputs = {name: (config.task.gold, config.systems.runs) for name, config in suite.datasets.items()}
    assert inputs == {"blogs": ("blogs/gold.csv", None), "wiki": ("w.csv", None)}
    assert compose_suite("~datasets").task.gold is None


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("task.gold=g.csv", "task.gold has no effect: every data set has a value of its own"),
        ("datasets.news.out=x", "out cannot differ between data sets"),
        ("datasets.news.tracking=none", "tracking cannot differ"),
        ("datasets.news.report.digits=2", "report.digits cannot differ"),
        ("datasets.news.hydra/launcher=joblib", "hydra/launcher cannot differ"),
        ("datasets.news.datasets.x.seed=1", "cannot be nested"),
        ("report.title=${task.gold}", "`report` cannot differ"),
        ("datasets.Mean.task.gold=g.csv", "cannot be named 'Mean'"),
        ("datasets.latex.task.gold=g.csv", "cannot be named 'latex'"),
        ("datasets.News.task.gold=g.csv", "'news' and 'News' are the same directory"),
        ("datasets={../x: {seed: 1}}", "expected a name of up to 100"),
        ("datasets=[news]", "expected a mapping from names to settings"),
        ("datasets={}", "expected a mapping from names to settings"),
        ("datasets.news=null", "datasets.news: expected a mapping"),
        ("datasets.news.task.glod=g.csv", "Data set 'news': Unknown setting 'task.glod'. Did you mean 'task.gold'"),
        ("datasets.nwes.task.missing=skip", "no data set 'nwes'.* Did you mean 'news'"),
        ("~datasets.nwes", "no data set 'nwes'. Did you mean 'news'"),
        ("datasets.wiki={task.gold: null}", "Data set 'wiki' names no input"),
        ("datasets.news.stats.resamples=5", "Data set 'news': stats.resamples has no effect"),
        ("task.radius_km=1", "task.radius_km has no effect"),
        ("task.train=${datasets.news}", "no interpolation can refer to it"),
    ],
)
def test_invalid_suite_raises(composer, argument, message):
    with pytest.raises(UserError, match=message):
        check_suites([compose_suite_or_config(composer, parse_overrides([argument]), None)])


def test_check_suites_accepts_setting_that_affects_one_dataset():
    write_suite()
    suite = compose_suite("datasets.news.task=geolocation", "task.radius_km=1", "metrics=[acc,median_km]")
    check_suites([suite])
    assert suite.datasets["news"].task.radius_km == 1


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("system,dataset,acc\nx,nwes,50%\n", "'nwes', which is not a data set of the suite. Did you mean 'news'"),
        ("system,acc\nx,50%\n", "expected a column `dataset`"),
    ],
)
def test_check_suites_rejects_quoted_rows_without_one_dataset(table, message):
    write_suite(systems={"quoted": "quoted.csv"})
    Path("quoted.csv").write_text(table)
    with pytest.raises(UserError, match=message):
        check_suites([compose_suite()])


def test_datasets_stays_helper_key_if_interpolation_refers_to_it():
    write_suite(task={"gold": "${datasets.${name}.gold}"}, name="a", datasets={"a": {"gold": "a.csv"}})
    assert compose_suite().task.gold == "a.csv"
    assert compose_suite("datasets.a.gold=b.csv").task.gold == "b.csv"


def test_datasets_stays_config_group_if_interpolation_refers_to_it():
    Path("mine/datasets").mkdir(parents=True)
    Path("mine/config.yaml").write_text("defaults: [{datasets: a}, _self_]\ntask:\n  gold: ${datasets.gold}\n")
    for name in "ab":
        Path(f"mine/datasets/{name}.yaml").write_text(f"gold: {name}.csv\n")
    assert compose_suite("datasets=b", config_name=None, config_dirs=["mine"]).task.gold == "b.csv"
