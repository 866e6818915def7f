"""The report's sections for a labels task: Figures 1, 3 and 4 and Tables 1 to 5, 13 and 15 of Amigó et al. 2013."""

from collections.abc import Iterator

import pandas as pd

from evalrunner.data.view_kinds import COMBINED
from evalrunner.report.document import Cell, Column, Figure, Row, Section, Table
from evalrunner.report.scoreboard import Scoreboard, build_slug
from evalrunner.report.sections.scatter import build_scatter_figure
from evalrunner.results.tables import ViewMetric, list_records
from evalrunner.tasks.labels.tables import DATASET

ACCURACY_CAPTION = "High accuracy with a low F(R,S) is typical of a system that favours the most frequent label."
R_AND_S_CAPTION = "Higher is better on both axes. Where R and S disagree, the best system depends on their weights."
TRADE_OFF_CAPTIONS = {("acc", "f_rs"): ACCURACY_CAPTION, ("reliability", "sensitivity"): R_AND_S_CAPTION}

MIN_ROBUST_UIR = 0.2
MAX_PAIR_ROW_COUNT = 30  # with more pairs, a UIR table has a row per system
MAX_NAMED_SYSTEM_COUNT = 8  # with more systems, a UIR table refers to them by letters
MAX_ITEMIZED_SYSTEM_COUNT = 20  # with more systems, a row of a UIR table has only its lowest and highest UIR
UIR_CAPTION = (
    "UIR is the proportion of groups in which a system is at least as good as another on every measure, minus the "
    "proportion in which the reverse holds. It does not depend on the weights of the measures. "
    f"Amigó et al. consider an improvement robust if UIR ≥ {MIN_ROBUST_UIR}."
)
ITEMIZED_CAPTION = "The UIR over each improved system is in parentheses."
LETTERS_CAPTION = "Letters refer to the rows."
RANGES_CAPTION = "Letters refer to the rows, and c–f means the rows c to f. uir.csv has the UIR of every pair."

type Improvements = dict[str, dict[str, float]]  # the UIR by system, then by a system that it improves on


def build_sections(scoreboard: Scoreboard) -> list[Section]:
    """Return the sections on trade-offs, unanimous improvements and the data set."""
    return [
        build_trade_off_section(scoreboard),
        _build_uir_section(scoreboard.all_runs_ranking),
        _build_dataset_section(scoreboard),
    ]


def build_trade_off_section(scoreboard: Scoreboard) -> Section:
    """Return the section with a scatter plot for each view and each pair of metrics in `TRADE_OFF_CAPTIONS`."""
    figures = [figure for view in scoreboard.about.views for figure in _build_trade_off_figures(scoreboard, view)]
    summary = "One metric against another"
    return Section("trade-offs", "Trade-offs", figures=figures, after="views", summary=summary, choice="View")


def _build_trade_off_figures(scoreboard: Scoreboard, view: str) -> Iterator[Figure]:
    for (x_metric, y_metric), caption in TRADE_OFF_CAPTIONS.items():
        x_scores = scoreboard.scores.get(ViewMetric(view, x_metric), {})
        y_scores = scoreboard.scores.get(ViewMetric(view, y_metric), {})
        points = {
            system: (x_scores[system].value, y_scores[system].value)
            for system in scoreboard.compared_systems
            if system in x_scores and system in y_scores
        }
        if not points:
            continue
        x_label, y_label = scoreboard.get_metric_label(x_metric), scoreboard.get_metric_label(y_metric)
        figure_id, title = build_slug(view, x_metric, y_metric), f"{x_label} against {y_label}: {view}"
        yield build_scatter_figure(
            scoreboard, figure_id, title, caption, points, (x_label, y_label), (x_metric, y_metric), view
        )


def _build_uir_section(scoreboard: Scoreboard) -> Section:
    tables, remarks = [], []
    for view, pairs in scoreboard.results.uir.groupby("view", sort=False):
        is_robust = pairs["uir"] >= MIN_ROBUST_UIR - 1e-12  # with a tolerance for rounding error
        if is_robust.any():
            robust_pairs = pairs[is_robust].sort_values("uir", ascending=False, kind="stable")
            tables.append(_build_uir_table(scoreboard, view, robust_pairs))
        else:
            remarks.append(f"In {view}, no system improves on another with UIR ≥ {MIN_ROBUST_UIR}.")
    summary = "Which systems are better under any weights of the measures"
    return Section("uir", "Unanimous improvement", remarks, tables, after="best", summary=summary, choice="View")


def _build_uir_table(scoreboard: Scoreboard, view: str, pairs: pd.DataFrame) -> Table:
    """Return the table of `pairs`, which are the rows of `uir` with a robust improvement in `view`."""
    improvements = _group_improvements(scoreboard, pairs)
    columns = [Column(f"Improves, with UIR ≥ {MIN_ROBUST_UIR}", prose=True), Column("Count")]
    if scoreboard.about.views[view] == COMBINED.name and len(pairs) <= MAX_PAIR_ROW_COUNT:
        columns = [Column("Over", prose=True), Column("Improves"), Column("Is improved"), Column("UIR")]
        rows, notes = list(_build_pair_rows(scoreboard, pairs)), []
    elif len(improvements) <= MAX_ITEMIZED_SYSTEM_COUNT:
        rows = list(_build_itemized_rows(scoreboard, improvements))
        notes = [ITEMIZED_CAPTION, LETTERS_CAPTION] if rows[0].letter else [ITEMIZED_CAPTION]
    else:
        columns += [Column("Lowest UIR"), Column("Highest UIR")]
        rows, notes = list(_build_range_rows(scoreboard, improvements)), [RANGES_CAPTION]
    caption = " ".join([UIR_CAPTION, *notes])
    return Table(f"uir-{build_slug(view)}", f"Unanimous improvements: {view}", caption, columns, rows, when=view)


def _build_pair_rows(scoreboard: Scoreboard, pairs: pd.DataFrame) -> Iterator[Row]:
    records = list_records(pairs, "system_a", "system_b", "improves", "improved_by", "uir")
    for system_a, system_b, count_a, count_b, uir in records:
        cells = [_build_count_cell(count_a), _build_count_cell(count_b), _build_uir_cell(uir)]
        yield Row(scoreboard.format_name(system_a), [Cell(scoreboard.format_name(system_b)), *cells])


def _group_improvements(scoreboard: Scoreboard, pairs: pd.DataFrame) -> Improvements:
    """Return the UIR of each system over each system that it improves on in `pairs`, which are of one view.

    Both are in row order. A system that is not compared in that view is omitted.
    """
    uirs = {(system, other): uir for system, other, uir in list_records(pairs, "system_a", "system_b", "uir")}
    all_pairs = scoreboard.results.uir
    compared_systems = set(all_pairs["system_a"][all_pairs["view"].isin(pairs["view"])])
    systems = [system for system in scoreboard.systems if system in compared_systems]
    return {system: {other: uirs[system, other] for other in systems if (system, other) in uirs} for system in systems}


def _build_itemized_rows(scoreboard: Scoreboard, improvements: Improvements) -> Iterator[Row]:
    """Yield a row per system that lists its `improvements`, each with the UIR."""
    entries = list(improvements.items())
    # Letters keep the rows short. Every system then needs a row that defines its letter.
    letters = scoreboard.letters if len(entries) > MAX_NAMED_SYSTEM_COUNT else {}
    if not letters:
        entries = sorted((entry for entry in entries if entry[1]), key=lambda entry: -len(entry[1]))
    for system, uirs in entries:
        texts = [f"{letters.get(other) or scoreboard.format_name(other)} ({uir:.2f})" for other, uir in uirs.items()]
        cells = [Cell(", ".join(texts)), _build_count_cell(len(uirs))]
        yield Row(scoreboard.format_name(system), cells, letters.get(system, ""))


def _build_range_rows(scoreboard: Scoreboard, improvements: Improvements) -> Iterator[Row]:
    """Yield a row per system with the letters of the systems in its `improvements`, and the range of their UIR."""
    for system, uirs in improvements.items():
        limit_cells = [_build_uir_cell(select(uirs.values())) if uirs else Cell() for select in (min, max)]
        cells = [Cell(scoreboard.format_letters(uirs)), _build_count_cell(len(uirs)), *limit_cells]
        yield Row(scoreboard.format_name(system), cells, scoreboard.letters.get(system, ""))


def _build_uir_cell(uir: float) -> Cell:
    return Cell(f"{uir:.2f}", uir)


def _build_count_cell(count: int) -> Cell:
    return Cell(str(count), count)


def _build_dataset_section(scoreboard: Scoreboard) -> Section:
    counts_by_view = scoreboard.results.get_table_or_empty(DATASET).groupby("view", sort=False)
    tables = [_build_dataset_table(view, counts) for view, counts in counts_by_view]
    return Section("dataset", "The data set", tables=tables, summary="Counts of items and labels", choice="View")


def _build_dataset_table(view: str, counts: pd.DataFrame) -> Table:
    """Return the table of `counts`, which are the rows of `DATASET` for `view`, or for all items if it is empty."""
    rows = []
    for heading, row_counts in counts.groupby("row", sort=False):
        digits = 2 if heading.endswith("per cluster") else 0
        rows.append(Row(heading, [Cell(f"{value:,.{digits}f}", value) for value in row_counts["value"]]))
    columns = [Column(heading) for heading in counts["column"].unique()]
    table_id, title = (build_slug("dataset", view), f"Labels: {view}") if view else ("dataset", "Items")
    caption = "Counts in the gold, and in the training data if there is any."
    return Table(table_id, title, caption, columns, rows, head="", when=view)
