"""Builds reports with the content of the task that produced the results."""

from evalrunner.report import outline
from evalrunner.report.document import Document, Summary, Table
from evalrunner.report.scoreboard import Scoreboard
from evalrunner.report.sections.scores import build_main_table
from evalrunner.task_api.registry import get_stored_task_class


def build_report(scoreboard: Scoreboard, on_figures: outline.FigureListener = lambda figures: None) -> Document:
    """Return the whole report on `scoreboard`. `on_figures` receives the task's figures as soon as they exist."""
    return outline.build_document(scoreboard, get_stored_task_class(scoreboard.about.kind), on_figures)


def build_summary(scoreboard: Scoreboard) -> Summary:
    """Return the short form of the report on `scoreboard`."""
    task_class = get_stored_task_class(scoreboard.about.kind)
    return outline.build_summary(scoreboard, task_class, [build_summary_table(scoreboard)])


def build_summary_table(scoreboard: Scoreboard) -> Table:
    """Return the main table of `scoreboard` or, if no systems are compared, the first."""
    if not scoreboard.about.compares_systems and (tables := build_report(scoreboard).tables):
        return tables[0]
    return build_main_table(scoreboard)
