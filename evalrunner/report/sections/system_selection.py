"""Tables whose content depends on the one or two systems that are selected in the HTML report."""

from collections.abc import Callable, Iterator, Sequence

from evalrunner.report.document import Cell, Column, Row, Table, Variant
from evalrunner.report.scoreboard import Scoreboard


class SystemSelector:
    """The systems that can be selected. A selection is a tuple of indices into `systems`.

    Attributes:
        scoreboard: The scoreboard that includes every run of each team.
        systems: The selectable runs. The first `ranked_system_count` are ranked, and the others are baselines.
        names: The display name of each of `systems`, which includes its team.
    """

    def __init__(self, scoreboard: Scoreboard) -> None:
        self.scoreboard = scoreboard.all_runs_ranking
        self.systems = scoreboard.selectable_runs
        self.ranked_system_count = len(self.scoreboard.ranked_systems)
        self.names = list(map(self._format_name, self.systems))

    def build_tables(
        self,
        table_id: str,
        caption: str,
        row_header: str,
        columns: Sequence[Column],
        tab: str,
        selections: Sequence[tuple[int, ...]],
        build_variant: Callable[..., Variant],
    ) -> Iterator[Table]:
        """Yield a table with one variant per selection, unless no variant has rows.

        The table's own rows, which LaTeX and text print, are those of the first variant that has any.

        Args:
            table_id: The table's id.
            caption: The caption of all variants.
            row_header: The heading above the row labels.
            columns: The columns of all variants.
            tab: The option of the section's menu under which the table is shown, or "" to show it always.
            selections: The selections that have a variant.
            build_variant: Returns the variant of a selection, whose indices are its arguments.
        """
        variants = (build_variant(*selection) for selection in sorted(selections))
        default_variant = next((variant for variant in variants if variant.rows), None)
        if default_variant is None:
            return
        yield Table(
            table_id,
            default_variant.title,
            caption,
            columns,
            _build_rows(default_variant, columns),
            row_header,
            remark=default_variant.remark,
            when=tab,
            variants=lambda: {selection: build_variant(*selection) for selection in selections},
        )

    def _format_name(self, system: str) -> str:
        info = self.scoreboard.about.systems[system]
        return info.label if info.team.lower() in info.label.lower() else f"{info.label} ({info.team})"


def _build_rows(variant: Variant, columns: Sequence[Column]) -> list[Row]:
    """Convert the text rows of `variant`. A label without cells is the subheading of the rows that follow it."""
    rows, subheading = [], ""
    for label, *texts in variant.rows:
        if texts:
            rows.append(Row(label, list(map(_parse_cell, texts, columns, strict=True)), section=subheading))
        else:
            subheading = label
    return rows


def _parse_cell(text: str, column: Column) -> Cell:
    """Return a cell whose sort value is the first number in `text`, such as "1,200", "< 0.001" or "0.1 to 0.3"."""
    if column.prose or not text:
        return Cell(text)
    first_number = text.lstrip("< ").split()[0]
    return Cell(text, float(first_number.replace(",", "")))
