"""The section on one selected system's worst and best classes, places or groups, and its most frequent confusions."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from evalrunner.data.view_kinds import MULTILABEL
from evalrunner.report.document import Column, Section, Table, Variant
from evalrunner.report.scoreboard import Scoreboard, build_slug
from evalrunner.report.sections.captions import describe_class_table_caveats, describe_percent_format
from evalrunner.report.sections.formatting import format_item_count
from evalrunner.report.sections.score_matrices import GroupScores, find_indices, list_scored_systems, pivot_by_system
from evalrunner.report.sections.system_selection import SystemSelector
from evalrunner.results.ranking import TIE_DIGITS
from evalrunner.results.standard_tables import CLASS_SCORES, CONFUSIONS, UNANSWERED
from evalrunner.utils.arrays import Floats, Ints

MAX_UNTRUNCATED_ROW_COUNT = 20  # with more classes or groups, only the extremes are listed
EXTREME_ROW_COUNT = 6
MAX_CONFUSION_COUNT = 10
OTHERS_NOTE = (
    "Others is the median {measure} of the other systems, without baselines. "
    "If it is as poor, the {noun} is hard for most."
)


def build_section(scoreboard: Scoreboard) -> Section:
    """Return the section with the tables of each view's groups, and then of each view's classes."""
    selector, results = SystemSelector(scoreboard), scoreboard.results
    tables: list[Table] = []
    for view, rows in results.groups.groupby("view", sort=False):
        tables += _GroupTableBuilder(selector, view, rows).build_tables()
    class_scores = dict(list(results.get_table_or_empty(CLASS_SCORES).groupby("view", sort=False)))
    views = list(class_scores)
    if scoreboard.about.geocoder:
        views.reverse()  # the coarsest granularity first, where nearly all items are in a place large enough to list
    for view in views:
        tables += _ClassTableBuilder(selector, view, class_scores[view]).build_tables()
    summary = "The worst and best places, classes or groups of a selected system"
    return Section("failures", "Where a system fails", tables=tables, summary=summary, systems=selector.names)


class _Confusions(NamedTuple):
    """One system's pairs of a gold class and a wrong prediction, by descending item count."""

    gold_indices: Ints
    prediction_indices: Ints
    item_counts: Floats


class _ClassTableBuilder:
    """Builds the tables of one `view` from `rows` of the `CLASS_SCORES` table. Matrices are by system and class."""

    def __init__(self, selector: SystemSelector, view: str, rows: pd.DataFrame) -> None:
        self.selector, self.scoreboard, self.view = selector, selector.scoreboard, view
        self.class_names = rows["class"].unique().tolist()
        self.prediction_names = [*self.class_names, UNANSWERED]
        self.gold_counts, predicted_counts, precisions, self.recalls = pivot_by_system(
            rows, selector.systems, "class", self.class_names, ["n", "answers", "p", "r"]
        )
        self.precisions = np.where(predicted_counts > 0, precisions, np.nan)
        self.is_geographic = bool(self.scoreboard.about.geocoder)
        self.has_confusions = self.scoreboard.about.views.get(view) != MULTILABEL.name
        self.noun = view if self.is_geographic else "class" if self.has_confusions else "label"

    def build_tables(self) -> Iterator[Table]:
        """Yield the table of the worst and best classes, and the table of confusions."""
        noun, slug = self.noun, build_slug(self.view)
        selections = [(system_index,) for system_index in list_scored_systems(self.gold_counts)]
        caveats = list(describe_class_table_caveats(self.scoreboard, self.selector.systems))

        sentences = [
            f"Recall is the proportion of a {noun}'s gold items that are predicted correctly, "
            f"and precision the proportion of the predictions of that {noun} that are correct.",
            "Ties in recall are sorted by size.",
            *([f"A wrong prediction is named only if it is a listed {noun}."] if self.has_confusions else []),
            OTHERS_NOTE.format(measure="recall", noun=noun),
        ]
        caption = " ".join(sentences + caveats)
        errors_heading = "Wrong" if self.has_confusions else "Missed"
        columns = [Column(label) for label in ("Items", errors_heading, "Recall", "Others", "Precision")]
        if self.has_confusions:
            columns.append(Column("Most frequent listed error", prose=True))
        yield from self.selector.build_tables(
            f"worst-{slug}", caption, noun.capitalize(), columns, self.view, selections, self._build_extremes_variant
        )
        if not self.has_confusions:
            return

        caption = " ".join([f"Rate is the proportion of the gold {noun}'s items with this prediction.", *caveats])
        columns = [Column("Predicted", prose=True), Column("Items"), Column("Rate")]
        yield from self.selector.build_tables(
            f"mistakes-{slug}", caption, "Gold", columns, self.view, selections, self._build_confusions_variant
        )

    def _build_extremes_variant(self, system_index: int) -> Variant:
        gold_counts, recalls = self.gold_counts[system_index], self.recalls[system_index].round(TIE_DIGITS)
        error_counts = self._count_errors(system_index).round(6)
        scored_indices = np.flatnonzero(~np.isnan(gold_counts))
        indices_by_heading = _select_extremes(scored_indices, recalls, gold_counts)
        if len(scored_indices) > MAX_UNTRUNCATED_ROW_COUNT:
            order = np.argsort(-error_counts[scored_indices], kind="stable")
            indices_by_heading["Most errors"] = scored_indices[order[:EXTREME_ROW_COUNT]]

        def format_rows(class_indices: Ints) -> Iterator[tuple[str, ...]]:
            medians = _compute_median_of_others(self.selector, self.recalls[:, class_indices], system_index)
            for index, median in zip(class_indices.tolist(), medians, strict=True):
                proportions = recalls[index], median, self.precisions[system_index, index]
                yield (
                    self.class_names[index],
                    format_item_count(gold_counts[index]),
                    format_item_count(error_counts[index]),
                    *(self.scoreboard.format_in_unit("share", value) for value in proportions),
                    *([self._format_most_frequent_error(system_index, index)] if self.has_confusions else []),
                )

        scope = "" if self.is_geographic or len(self.scoreboard.about.views) == 1 else f" of {self.view}"
        title = f"Worst and best by {self.noun}{scope}: {self.selector.names[system_index]}"
        return _assemble_variant(title, indices_by_heading, format_rows, len(scored_indices))

    def _format_most_frequent_error(self, system_index: int, class_index: int) -> str:
        gold_indices, prediction_indices, item_counts = self._confusions[system_index]
        matches = np.flatnonzero(gold_indices == class_index)
        if not len(matches):
            return ""
        return f"{self.prediction_names[prediction_indices[matches[0]]]} ({format_item_count(item_counts[matches[0]])})"

    def _build_confusions_variant(self, system_index: int) -> Variant:
        confusions = self._confusions[system_index]
        most_frequent = (column[:MAX_CONFUSION_COUNT].tolist() for column in confusions)
        rows = [
            (
                self.class_names[gold_index],
                self.prediction_names[prediction_index],
                format_item_count(item_count),
                self.scoreboard.format_in_unit("share", item_count / self.gold_counts[system_index, gold_index]),
            )
            for gold_index, prediction_index, item_count in zip(*most_frequent, strict=True)
        ]
        # Rounding removes the floating-point error of counts that are derived from recall.
        error_count = round(float(np.nansum(self._count_errors(system_index))), 6)
        scope_of_errors = f" on the gold items of a listed {self.noun}" if self.is_geographic else ""
        if unlisted_count := round(error_count - confusions.item_counts.sum(), 3):
            remark = (
                f"Of {format_item_count(error_count)} errors{scope_of_errors}, this excludes "
                f"{format_item_count(unlisted_count)} whose prediction is not a listed {self.noun}. "
                "They can include more frequent confusions."
            )
        else:
            remark = "" if rows else f"There are no errors{scope_of_errors}."
        scope = f", {self.view}" if len(self.scoreboard.about.views) > 1 else ""
        title = "Most frequent confusions"
        if self.is_geographic:
            title += " between places with five or more gold items"
        elif unlisted_count:
            title += " between the gold's classes"
        return Variant(f"{title}{scope}: {self.selector.names[system_index]}", rows, remark)

    def _count_errors(self, system_index: int) -> Floats:
        return self.gold_counts[system_index] * (1 - self.recalls[system_index])

    @cached_property
    def _confusions(self) -> list[_Confusions]:
        """Each system's confusions among the listed classes."""
        table = self.scoreboard.results.get_table_or_empty(CONFUSIONS)
        table = table[table["view"] == self.view]
        system_indices = find_indices(table["system"], self.selector.systems)
        gold_indices = find_indices(table["gold"], self.class_names)
        prediction_indices = find_indices(table["answer"], self.prediction_names)
        item_counts = table["n"].to_numpy()

        is_listed = (gold_indices >= 0) & (prediction_indices >= 0)
        error_rows = np.flatnonzero(is_listed & (gold_indices != prediction_indices))
        error_rows = error_rows[np.lexsort((-item_counts[error_rows], system_indices[error_rows]))]
        starts = np.searchsorted(system_indices[error_rows], range(len(self.selector.systems)))
        _, *rows_by_system = np.split(error_rows, starts)  # the first part has the systems that are not selectable
        return [_Confusions(gold_indices[rows], prediction_indices[rows], item_counts[rows]) for rows in rows_by_system]


class _GroupTableBuilder:
    """Builds the table of the worst and best groups of one `view` from `rows` of the `groups` table."""

    def __init__(self, selector: SystemSelector, view: str, rows: pd.DataFrame) -> None:
        self.selector, self.scoreboard, self.view = selector, selector.scoreboard, view
        self.groups = GroupScores(selector, view, rows)

    def build_tables(self) -> Iterator[Table]:
        scoreboard, groups = self.scoreboard, self.groups
        metrics = [key.metric for key in groups.keys]
        if not metrics:
            return
        sort_column, *other_columns = map(scoreboard.build_column, self.groups.keys)
        columns = [*groups.size_columns, sort_column, Column("Others", arrow=sort_column.arrow), *other_columns]
        sentences = [
            f"Groups are sorted by {scoreboard.get_metric_label(metrics[0])}.",
            OTHERS_NOTE.format(measure="score", noun="group"),
            *scoreboard.describe_metrics(metrics),
            *describe_percent_format(scoreboard),
        ]
        table_id = f"worst-groups-{build_slug(self.view)}"
        selections = [(system_index,) for system_index in list_scored_systems(groups.matrices[0])]
        yield from self.selector.build_tables(
            table_id, " ".join(sentences), "Group", columns, self.view, selections, self._build_variant
        )

    def _build_variant(self, system_index: int) -> Variant:
        scoreboard, groups = self.scoreboard, self.groups
        sort_key, sort_matrix = groups.keys[0], groups.matrices[0]
        sign = 1 if scoreboard.about.get_metric_info(sort_key).higher_is_better else -1
        signed_scores = sign * sort_matrix[system_index].round(TIE_DIGITS)
        scored_indices = np.flatnonzero(~np.isnan(signed_scores))
        sizes = np.array([groups.sizes.get(name, 0) for name in groups.names])
        indices_by_heading = _select_extremes(scored_indices, signed_scores, sizes)

        def format_rows(group_indices: Ints) -> Iterator[tuple[str, ...]]:
            medians = _compute_median_of_others(self.selector, sort_matrix[:, group_indices], system_index)
            for index, median in zip(group_indices.tolist(), medians, strict=True):
                sort_score, *other_scores = (
                    scoreboard.format_value(key, matrix[system_index, index])
                    for key, matrix in zip(groups.keys, groups.matrices, strict=True)
                )
                median_score = scoreboard.format_value(sort_key, median)
                yield groups.names[index], *groups.format_size_cells(index), sort_score, median_score, *other_scores

        title = f"Worst and best groups by {scoreboard.get_column_title(sort_key)}: {self.selector.names[system_index]}"
        return _assemble_variant(title, indices_by_heading, format_rows, len(scored_indices))


def _select_extremes(indices: Ints, scores: Floats, sizes: Ints | Floats) -> dict[str, Ints]:
    """Return by subheading the `indices` with the lowest and the highest `scores` or, if they are few, all of them.

    Ties are sorted by descending `sizes`, since the score of a larger class or group is more reliable.
    """
    ascending = indices[np.lexsort((-sizes[indices], scores[indices]))]
    if len(indices) <= MAX_UNTRUNCATED_ROW_COUNT:
        return {"": ascending}
    worst, remaining = ascending[:EXTREME_ROW_COUNT], ascending[EXTREME_ROW_COUNT:]
    descending = remaining[np.lexsort((-sizes[remaining], -scores[remaining]))]
    return {"Worst": worst, "Best": descending[:EXTREME_ROW_COUNT]}


def _assemble_variant(
    title: str,
    indices_by_heading: Mapping[str, Ints],
    format_rows: Callable[[Ints], Iterator[tuple[str, ...]]],
    total_count: int,
) -> Variant:
    """Return the rows of `indices_by_heading` under their subheadings, and how many of `total_count` they show."""
    rows: list[tuple[str, ...]] = []
    for heading, indices in indices_by_heading.items():
        if heading:
            rows.append((heading,))
        rows += format_rows(indices)
    if total_count <= MAX_UNTRUNCATED_ROW_COUNT:
        return Variant(title, rows)
    shown_count = len({index for indices in indices_by_heading.values() for index in indices.tolist()})
    return Variant(title, rows, f"{shown_count} of {total_count:,} are shown.")


def _compute_median_of_others(selector: SystemSelector, matrix: Floats, system_index: int) -> list[float]:
    """Return each column's median in `matrix` over the ranked systems other than `system_index`, ignoring NaN."""
    other_indices = [index for index in range(selector.ranked_system_count) if index != system_index]
    if not other_indices:
        return [np.nan] * matrix.shape[1]
    # `np.nanmedian` would warn about a column that is all NaN. Sorting puts NaN last.
    values = np.sort(matrix[other_indices], axis=0)
    last_rows, columns = np.count_nonzero(~np.isnan(values), axis=0) - 1, np.arange(matrix.shape[1])
    return ((values[last_rows // 2, columns] + values[(last_rows + 1) // 2, columns]) / 2).tolist()
