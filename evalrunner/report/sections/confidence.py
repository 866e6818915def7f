"""The section on calibration and on accuracy by confidence, over the items that each system answered."""

from collections.abc import Iterator, Mapping
from functools import partial

import pandas as pd

from evalrunner.report.document import Cell, Column, Figure, Row, Section, Table
from evalrunner.report.figures import curves
from evalrunner.report.figures.curves import Point
from evalrunner.report.scoreboard import Scoreboard, build_slug
from evalrunner.report.sections.captions import describe_percent_format
from evalrunner.results.tables import ViewMetric, list_records

CALIBRATION_CAPTION = (
    "Predictions are put in ten bins by their probability. Each mark is a bin's mean probability and its accuracy; "
    "a bin can have few items. Below the diagonal, a system is overconfident."
)
CURVE_CAPTION = (
    "Accuracy on each system's most confident predictions; unanswered items are left out. A falling line shows that "
    "confidence predicts correctness."
)
COVERAGE_CAPTION = (
    "Coverage is the proportion of all items that are answered and scored. Systems with different coverage are scored "
    "on different items, so a higher accuracy here need not mean a better system."
)
POINTS_PER_MARKER = 10

type RowsBySystem = Mapping[str, pd.DataFrame]


def build_section(scoreboard: Scoreboard) -> Section:
    """Return the section, which is empty unless some system has probabilities or confidence values."""
    figures = [
        _build_calibration_figure(scoreboard, view, rows_by_system)
        for view, rows_by_system in _group_rows(scoreboard, "calibration")
    ]
    tables = []
    for view, rows_by_system in _group_rows(scoreboard, "confidence"):
        rows_by_name = {
            scoreboard.format_name(system): answered_rows
            for system, rows in rows_by_system.items()
            if len(answered_rows := _select_answered_rows(scoreboard, view, system, rows))
        }
        has_unanswered = any(rows["coverage"].min() < 1 for rows in rows_by_name.values())
        figures.append(_build_accuracy_figure(view, rows_by_name, has_unanswered))
        if has_unanswered:
            tables.append(_build_coverage_table(scoreboard, view, rows_by_name))
    summary = "Whether a system's confidence predicts its accuracy"
    return Section("confidence", "Confidence", tables=tables, figures=figures, summary=summary)


def _group_rows(scoreboard: Scoreboard, table_name: str) -> Iterator[tuple[str, RowsBySystem]]:
    """Yield each view with its rows of the table `table_name` by system, in the report's order."""
    if table_name not in scoreboard.results.tables:
        return
    for view, view_rows in scoreboard.results.tables[table_name].dropna().groupby("view", sort=False):
        rows_by_system = dict(list(view_rows.groupby("system")))
        if systems := [system for system in scoreboard.compared_systems if system in rows_by_system]:
            yield view, {system: rows_by_system[system] for system in systems}


def _select_answered_rows(scoreboard: Scoreboard, view: str, system: str, rows: pd.DataFrame) -> pd.DataFrame:
    """Return `rows` sorted by the column `share`, as a proportion of the answered items.

    In a stored table without the column `coverage`, it is a proportion of all scored items, the unanswered ones last.
    """
    if "coverage" not in rows:
        coverages = scoreboard.scores.get(ViewMetric(view, "coverage"), {})
        coverage = coverages[system].value if system in coverages else 1
        proportions = rows["share"] / coverage if scoreboard.about.missing == "worst" else rows["share"]
        rows = rows.assign(share=proportions, coverage=coverage)[proportions <= 1 + 1e-9]
    return rows.sort_values("share")


def _build_calibration_figure(scoreboard: Scoreboard, view: str, rows_by_system: RowsBySystem) -> Figure:
    lines = {scoreboard.format_name(system): _build_calibration_curve(rows) for system, rows in rows_by_system.items()}
    draw = partial(curves.draw_reliability_diagram, lines)
    return Figure(f"calibration-{build_slug(view)}", f"Calibration: {view}", CALIBRATION_CAPTION, draw, when=view)


def _build_calibration_curve(rows: pd.DataFrame) -> list[Point]:
    points = []
    for probability, accuracy, item_count in list_records(rows.sort_values("probability"), "probability", "acc", "n"):
        tooltip = f"{accuracy:.1%} correct at a probability of {probability:.1%}, in {item_count:,.0f} items"
        points.append(Point(probability, accuracy, tooltip))
    return points


def _build_accuracy_figure(view: str, rows_by_name: RowsBySystem, has_unanswered: bool) -> Figure:
    lines = {
        f"{name} ({_format_coverage(rows)})" if has_unanswered else name: _build_accuracy_curve(rows)
        for name, rows in rows_by_name.items()
    }
    caption = f"{CURVE_CAPTION} Brackets give coverage. {COVERAGE_CAPTION}" if has_unanswered else CURVE_CAPTION
    draw = partial(curves.draw_accuracy_by_confidence, lines)
    return Figure(f"confidence-{build_slug(view)}", f"Accuracy by confidence: {view}", caption, draw, when=view)


def _format_coverage(rows: pd.DataFrame) -> str:
    """Return the coverage in `rows` as a percentage that is never rounded up to 100."""
    coverage = rows["coverage"].iloc[0]
    return f"{min(coverage, 0.999):.1%}" if coverage < 1 else "100%"


def _build_accuracy_curve(rows: pd.DataFrame) -> list[Point]:
    """Return the points of `rows`. Only those with a tooltip are drawn with a marker."""
    records, points = list_records(rows, "share", "acc"), []
    for position, (proportion, accuracy) in enumerate(records, 1):
        has_marker = (len(records) - position) % POINTS_PER_MARKER == 0 or len(records) <= 2 * POINTS_PER_MARKER
        tooltip = f"{accuracy:.1%} correct in the most confident {proportion:.0%} of predictions" if has_marker else ""
        points.append(Point(proportion, accuracy, tooltip))
    return points


def _build_coverage_table(scoreboard: Scoreboard, view: str, rows_by_name: RowsBySystem) -> Table:
    """Return every system's coverage and accuracy, since the figure's legend lists only the first few systems."""
    table_rows = []
    for name, rows in rows_by_name.items():
        half_index = min(rows["share"].searchsorted(0.5), len(rows) - 1)
        values = rows["coverage"].iloc[0], rows["acc"].iloc[-1], rows["acc"].iloc[half_index]
        cells = [Cell(scoreboard.format_in_unit("share", value), float(value)) for value in values]
        table_rows.append(Row(name, cells))
    columns = [
        Column("Coverage"),
        Column("All predictions", "Accuracy on"),
        Column("Most confident half", "Accuracy on"),
    ]
    title, caption = (
        f"Coverage and accuracy: {view}",
        " ".join([COVERAGE_CAPTION, *describe_percent_format(scoreboard)]),
    )
    return Table(f"coverage-{build_slug(view)}", title, caption, columns, table_rows, scoreboard.name_header, when=view)
