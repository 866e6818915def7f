"""The table of the number of items in each group."""

import numpy as np

from evalrunner.metrics.tally import Selection
from evalrunner.results.standard_tables import GROUP_SIZES
from evalrunner.results.tables import ResultTables
from evalrunner.task_api.task_data import TaskData


def add_group_sizes(results: ResultTables, data: TaskData) -> ResultTables:
    """Return `results` with the table GROUP_SIZES, if any reported view of `data` has groups."""
    rows = []
    for view in data.list_views(results.about.views):
        if (groups := view.items.groups) is not None:
            sizes = np.bincount(groups.codes[Selection(view).rows])
            rows += [(view.name, groups.names[code], sizes[code]) for code in np.flatnonzero(sizes).tolist()]
    return results.add_table(GROUP_SIZES, GROUP_SIZES.build_frame(rows)) if rows else results
