"""The result of `Task.read`."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from evalrunner.data.views import View
from evalrunner.metrics.metric import Metric
from evalrunner.results.provenance import SystemInfo
from evalrunner.results.schema import Rows, TableSchema
from evalrunner.task_api.array_view import ArrayView
from evalrunner.utils.arrays import Coded


@dataclass(frozen=True)
class PrecomputedScore:
    """A score that was computed elsewhere. `item_count` is None if the number of its items is unknown."""

    view: str
    system: str
    metric: Metric
    value: float
    item_count: int | None


@dataclass(kw_only=True)
class TaskData[V: View | ArrayView = View]:
    """Everything that a task passes to the evaluation. Only `views` is usually needed.

    Args:
        views: The views to score.
        unscored_views: Further classifications of the items, which only appear in the tables of classes.
        precomputed_scores: Scores to report without items.
        systems: The systems that are baselines, or whose label differs from their name.
        signature: The settings that change the scores, as phrases for the signature under each table. By default they
            are the task's settings that are a number, a word or a boolean.
        slices: Each item's value of each slice, by the slice's name.
        tables: The rows of the task's own tables.
        exports: Functions that write a further file to a path, by the file's name in the result directory.
        geocoder: The signature of the geocoder that was used.
        unplaced: The number of gold items without a place, by view.
        credits: The attributions that the data's licences require in a report.
        headlines: The metrics of the main table, by view, where they differ from those of the view's kind.
        heading: The heading above the compared systems, if other systems are printed beside them.
        is_seeded: Whether `seed` affected any predictions.

    Example:
        >>> from evalrunner import plugin
        >>> sizes = plugin.TableSchema("sizes", {"split": str, "n": int})
        >>> data = plugin.TaskData(views=[...], tables={sizes: [("test", 500)]})
    """

    views: Sequence[V] = ()
    unscored_views: Sequence[V] = ()
    precomputed_scores: Sequence[PrecomputedScore] = ()
    systems: Mapping[str, SystemInfo] = field(default_factory=dict)
    signature: Sequence[str] | None = None
    slices: Mapping[str, Coded] = field(default_factory=dict)
    tables: Mapping[TableSchema, Rows] = field(default_factory=dict)
    exports: Mapping[str, Callable[[Path], None]] = field(default_factory=dict)
    geocoder: str = ""
    unplaced: Mapping[str, int] = field(default_factory=dict)
    credits: Sequence[str] = ()
    headlines: Mapping[str, Sequence[str]] = field(default_factory=dict)
    heading: str = ""
    is_seeded: bool = False

    def list_views(self, scored_names: Container[str]) -> list[V]:
        """Return the views whose names are in `scored_names`, followed by `unscored_views`."""
        return [*(view for view in self.views if view.name in scored_names), *self.unscored_views]
