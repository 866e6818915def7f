"""`Composer.compose`: the default sampling unit, and the origins of explicit settings."""

import pytest

from evalrunner.config.composer import Composer
from evalrunner.schema.config import Origin


@pytest.fixture(scope="module")
def composer():
    return Composer()


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ({}, "auto"),
        ({"task": "wnut"}, "auto"),
        ({"experiment": "mourad2019"}, "none"),
        ({"experiment": "replab2013"}, "none"),
        ({"experiment": "mourad2019", "stats.cluster_by": "auto"}, "auto"),
    ],
)
def test_compose_cluster_by_default_depends_on_experiment_only(composer, overrides, expected):
    assert composer.compose(overrides).stats.cluster_by == expected


@pytest.mark.parametrize(
    ("overrides", "expected_keys"),
    [
        ({"metrics": "acc"}, ["metrics", "metrics:acc"]),
        ({"report.labels.acc": "A"}, ["report.labels", "report.labels:acc"]),
        ({"report": {"digits": 2}}, ["report.digits"]),
        ({"tests": [], "report.title": None, "~seed": None}, []),
    ],
)
def test_compose_origins_list_explicit_keys_and_entries(composer, overrides, expected_keys):
    assert composer.compose(overrides).origins == dict.fromkeys(expected_keys, Origin.OVERRIDE)
