"""How each type of target encodes missing and correct values."""

import numpy as np
import pytest

from evalrunner.data.targets import (
    CategoricalTarget,
    DistributionTarget,
    ImplicitTarget,
    MultiLabelTarget,
    NumericTarget,
)
from evalrunner.utils.arrays import ABSENT, NO_PLACE


@pytest.mark.parametrize(
    "target",
    [
        CategoricalTarget(np.array([0, ABSENT, NO_PLACE])),
        NumericTarget(np.array([-1.0, np.nan, np.nan])),
        MultiLabelTarget(np.array([[0, 0], [ABSENT, ABSENT], [1, ABSENT]])),
        DistributionTarget(np.array([[0.5, 0.5], [np.nan, np.nan], [1, np.nan]])),
        ImplicitTarget(np.array([True, False, False])),
    ],
)
def test_is_included_excludes_missing_gold_values(target):
    assert target.is_included.tolist() == [True, False, False]


def test_categorical_prediction_without_place_is_answered_and_wrong():
    target, predictions = CategoricalTarget(np.array([0, 0, 0])), np.array([0, NO_PLACE, ABSENT])
    assert target.find_answered(predictions).tolist() == [True, True, False]
    assert target.find_correct(target.gold, predictions).tolist() == [True, False, False]


def test_multi_label_prediction_is_correct_only_if_sets_are_equal():
    target = MultiLabelTarget(np.array([[1, 1], [1, 1], [0, 0], [0, 0]]))
    predictions = np.array([[1, 1], [1, 0], [0, 0], [ABSENT, ABSENT]])
    assert target.find_correct(target.gold, predictions).tolist() == [True, False, True, False]


@pytest.mark.parametrize(
    ("gold", "prediction", "expected"),
    [
        ([0.7, 0.3], [0.6, 0.4], True),
        ([0.7, 0.3], [0.4, 0.6], False),
        ([0.5, 0.5], [0.1, 0.9], True),
        ([0.7, 0.3], [0.5, 0.5], False),
        ([0.7, 0.3], [np.nan, np.nan], False),
    ],
)
def test_distribution_prediction_is_correct_if_its_modes_are_gold_modes(gold, prediction, expected):
    target = DistributionTarget(np.array([gold]))
    assert target.find_correct(target.gold, np.array([prediction])).tolist() == [expected]
