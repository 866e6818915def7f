"""`read_column`, the simplest way for a plug-in to read its gold and runs."""

from dataclasses import dataclass

import pyarrow as pa
from numpy.typing import NDArray

from evalrunner.data.items import Clusters
from evalrunner.data.rules import Rules
from evalrunner.data.view_kinds import ViewKind
from evalrunner.inputs.dataset import NO_SYSTEMS_MESSAGE, load_dataset
from evalrunner.inputs.input_log import InputLog
from evalrunner.inputs.readers.values import ValueReader
from evalrunner.task_api.array_view import ArrayView
from evalrunner.task_api.task import Config
from evalrunner.utils.arrays import Coded
from evalrunner.utils.errors import UserError


@dataclass(frozen=True)
class ColumnData:
    """One column of the gold and of every run, aligned with the gold's items.

    Args:
        ids: The items' ids.
        gold: The gold values: floats or strings.
        runs: Each system's values. A missing one is NaN among floats and None among strings.
        slices: The columns of `task.slices`, to pass to `TaskData`.
        rules: The task's rules.
        clusters: The sampling units of `stats.cluster_by`.
    """

    ids: pa.Array
    gold: NDArray
    runs: dict[str, NDArray]
    slices: dict[str, Coded]
    rules: Rules
    clusters: Clusters | None

    def view(self, name: str, kind: ViewKind, answers: dict[str, NDArray]) -> ArrayView:
        """Build a view of all items.

        Args:
            name: The view's name.
            kind: The view's kind.
            answers: An array for each system, such as its errors. Metrics get it as `tally.answers`.

        Returns:
            The view, with the ids, the rules and the clusters of this column.
        """
        return ArrayView(name, kind, None, answers, self.rules, self.ids, clusters=self.clusters)


def read_column(config: Config, input_log: InputLog, column: str, numeric: bool = True) -> ColumnData:
    """Read one column from `task.gold` and `systems.runs`, in any supported format and any order of rows.

    Args:
        config: The first argument of `Task.read`.
        input_log: The second argument of `Task.read`.
        column: The column's name.
        numeric: Whether to parse the values as floats. Otherwise they are strings.

    Returns:
        The gold's values and each run's, aligned by item.

    Raises:
        UserError: If a file lacks the column or has an invalid value, or if there is no run.

    Example:
        >>> def read(self, config, input_log):
        ...     years = read_column(config, input_log, "year")
        ...     errors = {system: values - years.gold for system, values in years.runs.items()}
    """
    dataset = load_dataset(config, ValueReader(column, numeric), input_log)
    if not dataset.runs:
        raise UserError(NO_SYSTEMS_MESSAGE)
    gold, rules = dataset.gold, config.task.build_rules()
    return ColumnData(gold.items.keys, gold.values, dataset.runs, dataset.slices, rules, dataset.clusters)
