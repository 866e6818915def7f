"""The section on classes or places: each system's F1 per class, and the first system's confusion matrix."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from evalrunner.data.view_kinds import MULTILABEL
from evalrunner.report.document import Cell, Column, Row, Section, Table
from evalrunner.report.scoreboard import Scoreboard, build_slug
from evalrunner.report.sections.captions import UNTESTED_BOLD_NOTE, describe_class_table_caveats, has_skipped_items
from evalrunner.report.sections.formatting import format_item_count
from evalrunner.results.standard_tables import CLASS_SCORES, CONFUSIONS, OTHER, UNANSWERED
from evalrunner.results.tables import list_records

MAX_CLASS_COUNT = 15  # with more classes, only the largest are shown, and there is no confusion matrix
MAX_SYSTEM_COUNT = 10


def build_section(scoreboard: Scoreboard) -> Section:
    """Return the section with the per-class tables of each view."""
    scores = scoreboard.results.get_table_or_empty(CLASS_SCORES)
    scores = scores[scores["system"].isin(scoreboard.ranked_systems)]
    tables: list[Table] = []
    for view, view_scores in scores.groupby("view", sort=False):
        tables += _ClassTableBuilder(scoreboard, view, view_scores).build_tables()
    title = "By label" if MULTILABEL.name in scoreboard.about.views.values() else "By class or place"
    return Section("classes", title, tables=tables, summary="Each system's scores on the largest ones")


class _ClassTableBuilder:
    """Builds the tables of one `view` from `scores`, its rows of the `CLASS_SCORES` table."""

    def __init__(self, scoreboard: Scoreboard, view: str, scores: pd.DataFrame) -> None:
        self.scoreboard, self.view, self.scores = scoreboard, view, scores
        scored_systems = set(scores["system"].unique())
        self.systems = [system for system in scoreboard.ranked_systems if system in scored_systems]
        # The first system's rows determine which classes are shown, and their item counts.
        class_rows = scores[scores["system"] == self.systems[0]]
        self.is_truncated = len(class_rows) > MAX_CLASS_COUNT
        self.class_rows = class_rows.nlargest(MAX_CLASS_COUNT, "n") if self.is_truncated else class_rows
        self.is_geographic = bool(scoreboard.about.geocoder)
        self.is_multilabel = scoreboard.about.views.get(view) == MULTILABEL.name
        self.noun = "place" if self.is_geographic else "label" if self.is_multilabel else "class"

    def build_tables(self) -> Iterator[Table]:
        if len(self.systems) > 1 or self.is_multilabel:
            yield self._build_f1_table()
        # The `failures` section lists the confusions of places, and of classes that are too many for a matrix.
        if not (self.is_truncated or self.is_geographic or self.is_multilabel):
            yield self._build_confusion_matrix()

    def _build_f1_table(self) -> Table:
        scoreboard, systems = self.scoreboard, self.systems[:MAX_SYSTEM_COUNT]
        is_shown = self.scores["class"].isin(self.class_rows["class"]) & self.scores["system"].isin(systems)
        records = list_records(self.scores[is_shown], "class", "system", "f1")
        f1_scores = {(class_name, system): f1 for class_name, system, f1 in records}
        rows = []
        for class_name, item_count in list_records(self.class_rows, "class", "n"):
            values = [f1_scores.get((class_name, system)) for system in systems]
            best_text = scoreboard.format_in_unit("share", max(value for value in values if value is not None))
            cells = [Cell() if value is None else self._build_proportion_cell(value) for value in values]
            cells = [replace(cell, bold=cell.text == best_text and bool(cell.value)) for cell in cells]
            rows.append(Row(class_name, [_build_count_cell(item_count), *cells]))
        notes = [UNTESTED_BOLD_NOTE]
        if len(self.systems) > len(systems):
            notes.append(
                f"Only the first {len(systems)} of {len(self.systems)} {scoreboard.name_header.lower()}s are shown."
            )
        if has_skipped_items(scoreboard, [self.view]):
            notes.append("The column Items counts those that the first system answered.")
        columns = [Column("Items"), *(Column(scoreboard.format_name(system)) for system in systems)]
        return self._build_table("classes", f"F1 of each {self.noun}", notes, columns, rows)

    def _build_confusion_matrix(self) -> Table:
        counts = self._count_confusions(self.systems[0])
        extra_labels = [label for label in (OTHER, UNANSWERED) if any(label in row for row in counts.values())]
        predictions = [*counts, *extra_labels]
        rows = []
        for class_name, item_count, *scores in list_records(self.class_rows, "class", "n", "p", "r", "f1"):
            cells = [_build_count_cell(item_count), *map(self._build_proportion_cell, scores)]
            cells += [
                _build_count_cell(counts[class_name].get(prediction, 0), bold=prediction == class_name)
                for prediction in predictions
            ]
            rows.append(Row(class_name, cells))
        columns = [Column(label, "Gold class") for label in ("Items", "P", "R", "F1")]
        columns += [Column(prediction, "Predicted") for prediction in predictions]
        notes = ["Each row counts the predictions for one gold class. Correct ones are bold."]
        if OTHER in predictions:
            notes.append(f"{OTHER} is any prediction that has no row.")
        title = f"Confusions of {self.scoreboard.format_name(self.systems[0])}"
        return self._build_table("confusions", title, notes, columns, rows)

    def _count_confusions(self, system: str) -> dict[str, dict[str, float]]:
        """Return the item counts of `system` by gold class and prediction."""
        counts: dict[str, dict[str, float]] = {class_name: {} for class_name in self.class_rows["class"]}
        rows = self.scoreboard.results.get_table_or_empty(CONFUSIONS)
        rows = rows[(rows["view"] == self.view) & (rows["system"] == system) & rows["gold"].isin(list(counts))]
        for gold, prediction, item_count in list_records(rows, "gold", "answer", "n"):
            counts[gold][prediction] = item_count
        return counts

    def _build_table(
        self, id_prefix: str, title: str, notes: list[str], columns: list[Column], rows: list[Row]
    ) -> Table:
        scoreboard, sentences = self.scoreboard, list(notes)
        if len(scoreboard.about.views) > 1:
            title += f": {self.view}"
        if self.is_truncated:
            file_name = scoreboard.results.get_file_name("classes")
            sentences.append(f"Only the {MAX_CLASS_COUNT} largest are shown; {file_name} has more.")
        sentences.append(f"F1 is the harmonic mean of a {self.noun}'s precision (P) and recall (R).")
        sentences += describe_class_table_caveats(scoreboard, self.systems)
        return Table(
            f"{id_prefix}-{build_slug(self.view)}",
            title,
            " ".join(sentences),
            columns,
            rows,
            head=self.noun.capitalize(),
            when=self.view,
            in_pdf=not self.is_geographic,
        )

    def _build_proportion_cell(self, value: float) -> Cell:
        return Cell(self.scoreboard.format_in_unit("share", value), value)


def _build_count_cell(item_count: float, bold: bool = False) -> Cell:
    return Cell(format_item_count(item_count), item_count, bold)
