"""Reads items.parquet one run at a time, to bound memory."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
lazy import pyarrow.parquet as pq

GOLD_NAME = "gold"  # the gold's name in the column `system`
PLACE_ID_SUFFIX = "_place_id"  # after a granularity. The id is null without a prediction, and negative without a place


class ItemsFile:
    """The file at `path`. Each row group belongs to the gold or to one run, and all have the gold's order of items.

    Attributes:
        runs: The names of the runs.
        column_names: The names of the columns.
    """

    def __init__(self, path: Path) -> None:
        self._file = pq.ParquetFile(path, read_dictionary=["system"])
        self._row_groups: dict[str, list[int]] = {}
        for index in range(self._file.num_row_groups):
            system = self._file.read_row_group(index, ["system"])["system"][0].as_py()
            self._row_groups.setdefault(system, []).append(index)
        self.runs = [name for name in self._row_groups if name != GOLD_NAME]
        self.column_names: list[str] = self._file.schema_arrow.names

    def read_run(self, run: str, columns: Sequence[str]) -> pa.Table:
        """Return `columns` for all items of `run`."""
        return self._file.read_row_groups(self._row_groups[run], list(columns))

    def read_gold(self, columns: Sequence[str]) -> pa.Table:
        """Return `columns` for all items of the gold."""
        return self.read_run(GOLD_NAME, columns)
