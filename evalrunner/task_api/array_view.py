"""The view that plug-ins build from plain arrays. `evalrunner.plugin` exports it as `View`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evalrunner.data.items import Clusters, ItemIndex
from evalrunner.data.rules import Rules
from evalrunner.data.targets import (
    CategoricalTarget,
    DistributionTarget,
    ImplicitTarget,
    MultiLabelTarget,
    NumericTarget,
    RankedTarget,
    Target,
)
from evalrunner.data.view_kinds import CLASSES, CLUSTERS, ORDINAL, ViewKind
from evalrunner.data.views import View
from evalrunner.utils.arrays import Coded, Floats
from evalrunner.utils.errors import UserError


@dataclass(frozen=True, eq=False)
class ArrayView:
    """One thing to score: the gold and each system's predictions, as arrays whose first axis is the item.

    The type and the shape of `gold` determine how it and the predictions are encoded:

    | `gold` | Each item has | A missing value is |
    |---|---|---|
    | Integers, (items,) | The code of a class, a cluster or an ordinal level | `ABSENT` |
    | Floats, (items,) | A number | NaN |
    | Integers or booleans, (items, labels) | A set of labels, as indicators | A row of `ABSENT` |
    | Floats, (items, labels) | A probability distribution | A row of NaN |
    | None | No gold value, because the predictions are errors | NaN |

    Args:
        name: The view's name in result tables.
        kind: Determines which metrics apply.
        gold: The gold values. An item whose gold value is missing is not scored.
        answers: Each system's predictions.
        rules: The result of the task's `build_rules`.
        ids: The items' ids, for `tally.ids`.
        labels: The name of each code or column of `gold`.
        groups: Each item's group. Metrics are computed per group and then averaged. A group's items must be adjacent.
        clusters: The items that depend on each other, which intervals and paired tests use as sampling units.
        errors: For a view of places, each system's error distances in km.
        baselines: The systems that are baselines.

    Example:
        >>> from evalrunner import plugin
        >>> gold, predicted = np.array([0, 1, 1]), np.array([0, 1, plugin.ABSENT])
        >>> view = plugin.View(
        ...     "stance", plugin.ViewKind("stance"), gold, {"mine": predicted}, plugin.Rules(), labels=["con", "pro"]
        ... )
    """

    name: str
    kind: ViewKind
    gold: NDArray | None
    answers: Mapping[str, NDArray]
    rules: Rules
    ids: pa.Array | None = None
    labels: Sequence[str] = ()
    groups: Coded | None = None
    clusters: Clusters | None = None
    errors: Mapping[str, Floats] | None = None
    baselines: frozenset[str] = frozenset()

    def _build_target(self) -> Target:
        if self.gold is None:
            return ImplicitTarget.from_item_count(max(map(len, self.answers.values()), default=0))
        is_float = self.gold.dtype.kind == "f"
        if self.gold.ndim == 2:
            return (DistributionTarget if is_float else MultiLabelTarget)(self.gold, self.labels)
        if is_float:
            return NumericTarget(self.gold)
        return (RankedTarget if self.kind == ORDINAL else CategoricalTarget)(self.gold, self.labels)


def to_typed_view(view: View | ArrayView) -> View:
    """Return `view` with a typed target, or raise `UserError` if its arrays contradict each other or its kind."""
    if isinstance(view, View):
        return view
    target = view._build_target()
    if view.kind in (CLASSES, ORDINAL, CLUSTERS) and not isinstance(target, CategoricalTarget):
        raise UserError(
            f"View '{view.name}': a view of kind {view.kind.name} expects one integer code per item in `gold`, "
            f"got {'None' if view.gold is None else f'{view.gold.dtype} of shape {view.gold.shape}'}."
        )
    expected_shape = target.gold.shape
    for system, predictions in view.answers.items():
        if np.shape(predictions)[: len(expected_shape)] != expected_shape:
            raise UserError(
                f"View '{view.name}': expected answers of shape {expected_shape} for '{system}', "
                f"got {np.shape(predictions)}."
            )
    items = ItemIndex(view.ids, view.groups, view.clusters)
    return View(view.name, view.kind, items, target, view.answers, view.rules, view.errors, baselines=view.baselines)
