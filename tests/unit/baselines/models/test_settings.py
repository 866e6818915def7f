"""The validation of `systems.models`."""

import math

import pytest

from evalrunner.baselines.models.settings import parse_model_specs
from evalrunner.utils.errors import UserError


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "Mine needs settings with a kind"),
        ({"kind": "city_svm"}, "Did you mean 'city_linear_svm'"),
        ({"kind": "grid_language_model", "cell_user": 5}, "Did you mean 'cell_users'"),
        ({"kind": "grid_language_model", "cell_users": 2.5}, "Mine.cell_users must be a positive integer"),
        ({"kind": "cluster_logistic_regression", "clusters": True}, "Mine.clusters must be"),
        ({"kind": "city_naive_bayes", "word_share": 1.5}, "Mine.word_share must be"),
        *(({"kind": "city_linear_svm", "c": c}, "Mine.c must be") for c in (0, None, "1", math.nan, 1e300)),
    ],
)
def test_parse_model_specs_with_invalid_setting_raises(settings, message):
    with pytest.raises(UserError, match=message):
        parse_model_specs({"Mine": settings})
