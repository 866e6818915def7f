"""The conversion of a plug-in's arrays to a view with a typed target."""

import numpy as np
import pytest

from evalrunner.data import targets
from evalrunner.data.rules import Rules
from evalrunner.data.view_kinds import CLASSES, DISTANCE, ORDINAL, ViewKind
from evalrunner.task_api.array_view import ArrayView, to_typed_view
from evalrunner.utils.errors import UserError

CUSTOM = ViewKind("custom")


@pytest.mark.parametrize(
    ("kind", "gold", "expected_type"),
    [
        (CLASSES, np.array([0, 1]), targets.CategoricalTarget),
        (ORDINAL, np.array([0, 1]), targets.RankedTarget),
        (CUSTOM, np.array([0.5, 1.5]), targets.NumericTarget),
        (CUSTOM, np.eye(2, dtype=bool), targets.MultiLabelTarget),
        (CUSTOM, np.eye(2), targets.DistributionTarget),
        (DISTANCE, None, targets.ImplicitTarget),
    ],
)
def test_to_typed_view_infers_target_type(kind, gold, expected_type):
    predictions = {"a": np.zeros(2) if gold is None else gold}
    view = to_typed_view(ArrayView("v", kind, gold, predictions, Rules()))
    assert type(view.target) is expected_type and view.item_count == 2


def test_to_typed_view_with_float_classes_raises():
    with pytest.raises(UserError, match=r"kind classes expects one integer code per item in `gold`, got float64"):
        to_typed_view(ArrayView("v", CLASSES, np.array([0.0, 1.0]), {}, Rules()))


def test_to_typed_view_with_short_predictions_raises():
    with pytest.raises(UserError, match=r"expected answers of shape \(2,\) for 'a', got \(1,\)"):
        to_typed_view(ArrayView("v", CLASSES, np.array([0, 1]), {"a": np.array([0])}, Rules()))
