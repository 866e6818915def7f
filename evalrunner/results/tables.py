"""An evaluation's result tables. With their provenance, they suffice to render every report again."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

lazy import pandas as pd

from evalrunner.results.provenance import Provenance
from evalrunner.results.schema import TableSchema
from evalrunner.results.standard_tables import SCORES
from evalrunner.schema.fields import Yaml

MAX_CSV_ROWS = 500_000  # a longer table is stored as Parquet. The tests grow with the square of the systems

# A lazily evaluated alias, because `@dataclass` evaluates annotations and would import pandas.
type TablesByName = Mapping[str, pd.DataFrame]


def list_records(frame: pd.DataFrame, *names: str) -> list[tuple]:
    """Return the columns `names` of `frame` as rows of Python values."""
    return list(zip(*(frame[name].tolist() for name in names), strict=True))


class ViewMetric(NamedTuple):
    """One metric in one view: a column of a table of scores."""

    view: str
    metric: str

    def matches_name(self, name: str) -> bool:
        """Return whether `name`, from a setting, is this column's `metric` or `view.metric`."""
        return name in (self.metric, f"{self.view}.{self.metric}")


@dataclass(frozen=True, eq=False, repr=False)
class ResultTables:
    """An evaluation's tables, each of which is also an attribute, as in `results.scores`.

    Args:
        about: The provenance: the signature, the notes and the inputs' digests.
        config: The settings, as plain data.
        tables: The tables by name.
        exports: Functions that write the files with a row per item, by file name. Loaded results have none.
        notes_with_examples: The notes with examples from the data. They are for the console, and are never stored.
        file_summaries: How each input was read, also for the console only.
    """

    about: Provenance
    config: dict[str, Yaml]
    tables: TablesByName
    exports: Mapping[str, Callable[[Path], None]] = field(default_factory=dict)
    notes_with_examples: Sequence[str] = ()
    file_summaries: Sequence[str] = ()

    def __getattr__(self, name: str) -> pd.DataFrame:
        tables = vars(self).get("tables", {})  # unset while `copy` or `pickle` restores the object
        if name.startswith("_"):  # IPython probes for its display methods
            raise AttributeError(name)
        if name not in tables:
            raise AttributeError(f"These results have no table '{name}', only {', '.join(tables)}.")
        return tables[name]

    def __dir__(self) -> Iterable[str]:
        return [*super().__dir__(), *self.tables]

    def get_table_or_empty(self, schema: TableSchema) -> pd.DataFrame:
        """Return the table of `schema`, or an empty one if the results have none."""
        return self.tables[schema.name] if schema.name in self.tables else schema.build_frame()

    def get_file_name(self, table: str) -> str:
        """Return the name of the file of `table` in a result directory."""
        is_long = len(self.tables[table]) > MAX_CSV_ROWS and table != SCORES.name
        return f"{table}.parquet" if is_long else f"{table}.csv"

    def add_table(self, schema: TableSchema, frame: pd.DataFrame) -> ResultTables:
        """Return a copy with `frame` as the table of `schema`."""
        return replace(self, tables={**self.tables, schema.name: frame})
