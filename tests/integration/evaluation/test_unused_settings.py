"""An explicit setting that can affect no job is refused with the reason. One that the data leaves unused is noted."""

import re
from pathlib import Path

import pytest

import evalrunner
from evalrunner import UserError, evaluate
from evalrunner.config.composer import Composer
from evalrunner.config.overrides import parse_values, split_overrides
from evalrunner.evaluation.unused_settings import check_before_reading
from tests.support import campaigns
from tests.support.config_files import TABLES_ONLY_ARGUMENTS

UNUSED_SETTINGS_YAML = "task: {name: replab_topics, radius_km: 6000}\ngeocoder: labels"
TOPICS_GOLD = "entity_id,tweet_id,topic\nE1,1,a\nE1,2,a\nE1,3,b\n"


@pytest.fixture(scope="module")
def composer():
    return Composer()


@pytest.fixture
def topics_arguments():
    """Return the arguments of a small evaluation of `replab_topics`."""
    Path("gold.csv").write_text(TOPICS_GOLD)
    Path("run.csv").write_text(TOPICS_GOLD.replace("2,a", "2,b"))
    return ["task.gold=gold.csv", "systems.runs=run.csv", *TABLES_ONLY_ARGUMENTS]


@pytest.fixture(scope="module")
def polarity_campaign():
    return campaigns.simulate_polarity("ab", n=80, entities=4)


@pytest.fixture(scope="module")
def polarity_directory(tmp_path_factory, polarity_campaign):
    directory = tmp_path_factory.mktemp("polarity") / "out"
    evaluate(*polarity_campaign, task="replab_polarity", out=directory, report={"formats": []})
    return directory


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("task=replab_topics task.radius_km=6000", "a setting of geolocation"),
        ("task=scores task.missing=skip", "a setting of geolocation and labels"),
        ("task=scores systems.runs=runs", "no use for it"),
        ("task=scores metrics=[acc]", "no use for it"),
        ("task=scores tests=[proportion]", "needs task.n"),
        ("task=scores task.n=100 tests=[paired]", "the proportion test alone"),
        ("task=replab_agreement stats.alpha=0.1", "a task of kind agreement compares no systems"),
        ("task=replab_agreement task.gold=gold", "this task is of kind agreement"),
        ("task=replab_polarity geocoder=labels", "no use for it"),
        ("task=replab_polarity granularities=[city]", "no use for it"),
        ("task=replab_polarity task.self_pairs=false", "no view is of kind clusters"),
        ("task=replab_polarity task.label_set=union", "changes only p_macro, r_macro, f1_macro"),
        ("task=replab_polarity metrics=[acc] task.alpha=0.2", "changes only f_rs"),
        ("task=replab_polarity metrics=[default,median_km]", "'median_km' in metrics has no effect"),
        ("task=replab_polarity tests=[sign:acc]", "doesn't fit acc"),
        ("task=replab_polarity report.km_digits=0", "no metric is in km"),
        ("task=replab_topics systems.baselines=[majority]", "clusters have none"),
        ("task=replab_topics systems=local", "are for geolocation"),
        ("metrics=[acc,citty.f1_macro]", "Did you mean 'city'?"),
        ("metrics=[acc,distance.f1_macro]", "fits none of the views"),
        ("metrics=[acc] tests=[paired:f1_macro]", "not among the metrics"),
        ("metrics=[acc] task.radius_km=6000", "none of the metrics is about distances"),
        ("tests=[macro_t:median_km]", "doesn't fit median_km"),
        ("tests=mourad2019 report.marks=letters", "marks need the test paired"),
        ("stats.resamples=99", "`tests` doesn't list"),
        ("granularities=[] geocoder=nominatim", "scores distances alone"),
        ("granularities=[city] report.columns=[city.acc,state.acc]", "'state.acc' in report.columns"),
        ("report.labels.f1_marco=F", "Did you mean 'f1_macro'?"),
        ("geocoder=google geocoder.file=cities.csv", "means nothing to geocoder=google"),
        ("task.gold=g systems.runs=r task.texts=t", "only the reference models"),
        ("task.gold=g systems.runs=r task.sample=geolocation", "task.sample has no effect: input files are set"),
        ("tracking.experiment=custom", "nothing is logged"),
    ],
)
def test_check_before_reading_unused_override_raises(composer, arguments, reason):
    config = composer.compose(parse_values(split_overrides([*arguments.split(), *TABLES_ONLY_ARGUMENTS])))
    with pytest.raises(UserError, match=re.escape(reason)):
        check_before_reading([config])


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("task.grouped=true", "a setting of labels and agreement, and this task is of kind geolocation"),
        ("task=scores systems.baselines=[Ambr]", "Did you mean 'Amber'?"),
        ("task=scores task.lower_is_better=[acc]", "higher is better for it"),
        ("task=scores report.columns=[acc,mean_km]", "'mean_km' in report.columns has no effect"),
        ("hydra/launcher=joblib", "Add -m"),
        ("--port=1", "is for `evalrunner ui`"),
        ("-m task=replab_topics,scores task.radius_km=1,2", "a setting of geolocation"),
    ],
)
def test_unused_argument_raises_and_writes_nothing(cli, arguments, reason):
    assert reason in cli(*arguments.split(), *TABLES_ONLY_ARGUMENTS, status=1).err
    assert not [path for path in Path().rglob("*") if path.is_file()]


def test_unused_yaml_key_raises(cli, topics_arguments):
    Path("custom.yaml").write_text(UNUSED_SETTINGS_YAML)
    message = cli("-cn", "custom", *topics_arguments, status=1).err
    assert "task.radius_km has no effect" in message
    assert "geocoder has no effect" in message


def test_unused_yaml_key_with_default_value_is_accepted(cli, topics_arguments):
    Path("custom.yaml").write_text("task: {name: replab_topics, radius_km: 6371.009, per_post: false}")
    assert "no effect" not in cli("-cn", "custom", *topics_arguments).err


def test_unused_yaml_key_after_removal_is_accepted(cli, topics_arguments):
    Path("custom.yaml").write_text(UNUSED_SETTINGS_YAML)
    assert "no effect" not in cli("-cn", "custom", "~task.radius_km", "~geocoder", *topics_arguments).err


def test_sweep_applies_setting_to_jobs_that_use_it(cli):
    Path("cities.csv").write_text("city,lat,lon\nParis,48.9,2.4\nTokyo,35.7,139.7\n")
    arguments = ["task=geolocation,replab_topics", "geocoder=offline,cities", "geocoder.file=cities.csv"]
    arguments += ["task.radius_km=1000", "metrics=[mean_km,f_rs]", "granularities=[city]", "tests=[]"]
    cli("-m", *arguments, "systems.baselines=[]", *TABLES_ONLY_ARGUMENTS, "out=out")
    signatures = [evalrunner.load(job).about.signature for job in sorted(Path("out").glob("[0-9]*"))]
    assert ["radius 1000 km" in signature for signature in signatures] == [True, True, False, False]
    assert "geocoder cities" in signatures[1]


def test_significance_test_with_single_system_is_noted():
    gold, runs = campaigns.simulate_geolocation("a", n=40)
    notes = evaluate(gold, runs, granularities=["country"], tests=["randomization:acc", "sign"]).about.notes
    assert "'sign' in tests has no effect: no two systems have a score that it can compare." in notes


def test_seed_without_random_draws_is_noted():
    gold, runs = campaigns.simulate_geolocation("a", n=40)
    notes = evaluate(gold, runs, granularities=[], seed=1).about.notes
    assert any(note.startswith("seed has no effect") for note in notes)


def test_evaluate_setting_of_other_task_raises(polarity_campaign):
    with pytest.raises(UserError, match="a setting of geolocation"):
        evaluate(*polarity_campaign, task="replab_polarity", settings={"task.radius_km": 1})


def test_evaluate_custom_metric_without_view_raises(polarity_campaign):
    distance_metric = evalrunner.metric("Distance", "distance")(lambda tally: 0)
    with pytest.raises(UserError, match="fits none of the views"):
        evaluate(*polarity_campaign, task="replab_polarity", metrics=["acc", distance_metric])


@pytest.mark.parametrize(("kinds", "message"), [(["distanse"], "Did you mean 'distance'"), ([], "the kinds of view")])
def test_custom_metric_without_valid_view_kind_raises(kinds, message):
    with pytest.raises(UserError, match=message):
        evalrunner.metric("Custom", *kinds)


def test_to_latex_label_of_absent_metric_raises(polarity_directory):
    with pytest.raises(UserError, match="no such metric"):
        evalrunner.load(polarity_directory).to_latex(labels={"f1_macro": "F"})


@pytest.mark.parametrize(
    "argument", ["report.columns=[acc,median_km]", "report.numbering=mourad2019", "tracking.uri=sqlite:///x.db"]
)
def test_render_unused_override_raises(cli, polarity_directory, argument):
    assert "has no effect" in cli("render", polarity_directory, argument, status=1).err


def test_ui_unused_override_raises(cli):
    assert "has no effect" in cli("ui", "report.digits=2", status=1).err


def test_log_with_tracking_disabled_raises(cli, polarity_directory):
    assert "can't be off" in cli("log", polarity_directory, "tracking=none", status=1).err
