"""The section of items.html that lists each run's confusions. Unlike the report, it names places of any size."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from evalrunner.data.places import DEFAULT_GRANULARITIES
from evalrunner.report.document import Column, Section, Table, Variant
from evalrunner.report.items_file import PLACE_ID_SUFFIX, ItemsFile
from evalrunner.report.scoreboard import build_slug
from evalrunner.report.sections.captions import describe_answered_items, describe_percent_format
from evalrunner.report.sections.system_selection import SystemSelector
from evalrunner.results.standard_tables import UNANSWERED
from evalrunner.results.tables import ViewMetric
from evalrunner.utils.arrays import ABSENT, NO_PLACE, Ints
from evalrunner.utils.text import format_count

MAX_TABLE_ROW_COUNT = 5_000  # for one run and granularity
MAX_PAGE_ROW_COUNT = 100_000  # shared equally by the runs and granularities. A row takes about 150 bytes
ENCLOSING_GRANULARITIES = ("state", "country")  # which follow the name of a finer place


class _Confusions(NamedTuple):
    """A run's listed pairs of a gold place and a wrong prediction, and the totals over listed and unlisted pairs."""

    rows: list[tuple[int, int, int, float]]  # each is `(gold_id, predicted_id, item_count, rate)`
    pair_count: int
    error_count: int


def build_confusions_section(
    selector: SystemSelector, items_file: ItemsFile, runs: Sequence[str], names: Sequence[str]
) -> Section:
    """Return the section with a table for each scored granularity. `runs` and their `names` are in menu order."""
    views = selector.scoreboard.about.views
    granularities = [view for view in views if view + PLACE_ID_SUFFIX in items_file.column_names]
    max_row_count = min(MAX_TABLE_ROW_COUNT, MAX_PAGE_ROW_COUNT // max(len(runs) * len(granularities), 1))
    tables = [
        table
        for granularity in granularities
        for table in _TableBuilder(selector, items_file, granularity, max_row_count).build_tables(runs, names)
    ]
    absent = "This system names no place at this level."
    return Section("confusions", "Confusions", tables=tables, systems=names, absent=absent)


class _TableBuilder:
    """Builds the table of one `granularity`, with up to `max_row_count` rows for each run in `items_file`."""

    def __init__(self, selector: SystemSelector, items_file: ItemsFile, granularity: str, max_row_count: int) -> None:
        self.selector, self.scoreboard, self.items_file = selector, selector.scoreboard, items_file
        self.granularity, self.max_row_count = granularity, max_row_count
        self.id_column = granularity + PLACE_ID_SUFFIX
        self.name_columns = [granularity]
        if granularity in DEFAULT_GRANULARITIES:
            coarser_granularities = DEFAULT_GRANULARITIES[DEFAULT_GRANULARITIES.index(granularity) + 1 :]
            self.name_columns += [name for name in ENCLOSING_GRANULARITIES if name in coarser_granularities]

    def build_tables(self, runs: Sequence[str], names: Sequence[str]) -> Iterator[Table]:
        """Yield the table, unless none of `runs` has an error."""
        scoreboard, granularity = self.scoreboard, self.granularity
        confusions_by_run, place_names = self._read_confusions(list(filter(self._is_scored, runs)))

        def build_variant(run_index: int) -> Variant:
            confusions = confusions_by_run[runs[run_index]]
            rows = [
                (
                    place_names[gold_id],
                    place_names[predicted_id],
                    f"{count:,}",
                    scoreboard.format_in_unit("share", rate),
                )
                for gold_id, predicted_id, count, rate in confusions.rows
            ]
            return Variant(f"Confusions, {granularity}: {names[run_index]}", rows, _describe_totals(confusions))

        sentences = [
            f"Rate is the proportion of the gold {granularity}'s items with this prediction.",
            "Different places with the same name are numbered.",
            *describe_answered_items(scoreboard, [ViewMetric(granularity, "acc")]),
            *describe_percent_format(scoreboard),
        ]
        columns = [Column("Predicted", prose=True), Column("Items"), Column("Rate")]
        selections = [(index,) for index, run in enumerate(runs) if run in confusions_by_run]
        table_id = f"confusions-{build_slug(granularity)}"
        yield from self.selector.build_tables(
            table_id, " ".join(sentences), "Gold", columns, granularity, selections, build_variant
        )

    def _is_scored(self, run: str) -> bool:
        """Return whether `run`, or the system of which it is a replicate, has scores at this granularity."""
        system = run if run in self.scoreboard.about.systems else run.partition("/")[0]
        return any(key.view == self.granularity and system in scores for key, scores in self.scoreboard.scores.items())

    def _read_confusions(self, runs: Sequence[str]) -> tuple[dict[str, _Confusions], dict[int, str]]:
        """Return the confusions of each of `runs`, and a distinct name for each place id in them."""
        columns, missing_policy = [self.id_column, *self.name_columns], self.scoreboard.about.missing
        gold = self.items_file.read_gold(columns)
        gold_ids = self._get_place_ids(gold)
        is_included = gold_ids >= 0
        if missing_policy == "common":
            for run in runs:
                is_included &= self._get_place_ids(self.items_file.read_run(run, [self.id_column])) != ABSENT

        confusions_by_run, predicted_names = {}, dict[int, str]()
        for run in runs:
            items = self.items_file.read_run(run, columns)
            predicted_ids = self._get_place_ids(items)
            is_counted = is_included & (predicted_ids != ABSENT) if missing_policy == "skip" else is_included
            confusions = _count_confusions(gold_ids[is_counted], predicted_ids[is_counted], self.max_row_count)
            confusions_by_run[run] = confusions
            predicted_names |= self._read_names(items, [row[1] for row in confusions.rows])
        listed_ids = [place_id for value in confusions_by_run.values() for row in value.rows for place_id in row[:2]]
        place_names = _number_duplicates(predicted_names | self._read_names(gold, listed_ids))
        return confusions_by_run, place_names | {ABSENT: UNANSWERED, NO_PLACE: f"(no {self.granularity})"}

    def _get_place_ids(self, items: pa.Table) -> Ints:
        return np.asarray(items[self.id_column].fill_null(ABSENT).to_numpy())

    def _read_names(self, items: pa.Table, place_ids: Sequence[int]) -> dict[int, str]:
        """Return the full name of each of `place_ids` that occurs in `items`."""
        item_ids = self._get_place_ids(items)
        indices = np.flatnonzero(np.isin(item_ids, place_ids) & (item_ids >= 0))
        found_ids, first_indices = np.unique(item_ids[indices], return_index=True)
        rows = items.take(indices[first_indices]).select(self.name_columns).to_pylist()
        full_names = [", ".join(dict.fromkeys(filter(None, row.values()))) for row in rows]
        return dict(zip(found_ids.tolist(), full_names, strict=True))


def _count_confusions(gold_ids: Ints, predicted_ids: Ints, max_row_count: int) -> _Confusions:
    """Return the `max_row_count` most frequent pairs of unequal `gold_ids` and `predicted_ids`, by descending count."""
    is_wrong = gold_ids != predicted_ids
    lowest_id = min(ABSENT, NO_PLACE)
    width = int(predicted_ids.max(initial=0)) - lowest_id + 1
    keys = gold_ids[is_wrong].astype(np.int64) * width + (predicted_ids[is_wrong] - lowest_id)
    keys, counts = np.unique(keys, return_counts=True)
    order = np.argsort(-counts, kind="stable")[:max_row_count]
    listed_gold_ids, offsets = np.divmod(keys[order], width)
    rates = counts[order] / np.bincount(gold_ids)[listed_gold_ids]
    columns = (column.tolist() for column in (listed_gold_ids, offsets + lowest_id, counts[order], rates))
    return _Confusions(list(zip(*columns, strict=True)), len(keys), int(counts.sum()))


def _number_duplicates(names: Mapping[int, str]) -> dict[int, str]:
    """Append " (2)", " (3)" and so on to the repetitions of a value of `names`, in the order of their keys."""
    occurrences, distinct_names = Counter[str](), {}
    for place_id, name in sorted(names.items()):
        occurrences[name] += 1
        distinct_names[place_id] = f"{name} ({occurrences[name]})" if occurrences[name] > 1 else name
    return distinct_names


def _describe_totals(confusions: _Confusions) -> str:
    """Return the numbers of errors and of pairs in `confusions`, and how many of them are listed."""
    if not confusions.error_count:
        return "There are no errors here."
    totals = f"{format_count(confusions.error_count, 'error')} in {format_count(confusions.pair_count, 'confusion')}"
    if len(confusions.rows) == confusions.pair_count:
        return f"The complete list: {totals}."
    listed_error_count = sum(row[2] for row in confusions.rows)
    return (
        f"Of {totals}, the {len(confusions.rows):,} most frequent confusions are listed, with "
        f"{format_count(listed_error_count, 'error')}. items.parquet has all items."
    )
