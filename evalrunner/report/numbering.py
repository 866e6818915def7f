"""Implements `report.numbering`: titles cite the table or figure of a paper that has the same layout."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from evalrunner.report.document import Figure, Section, Table
from evalrunner.report.scoreboard import Scoreboard, build_slug
from evalrunner.schema.config import NUMBERING_VIEWS


@dataclass(frozen=True)
class Paper:
    """A paper whose tables and figures a report can reproduce.

    Args:
        authors: The authors, as cited in a title.
        numbers: The paper's number, such as "Table 2", by the id of a table or figure.
    """

    authors: str
    numbers: Mapping[str, str]


PAPERS = {
    "mourad2019": Paper(
        "Mourad et al.",
        {
            "scores": "Table 2",
            "accuracy": "Figure 2",
            "errors": "Figure 3",
            "correlation-across": "Figure 4a",
            "correlation-city": "Figure 4b",
            "correlation-country": "Figure 4c",
            "agreement-city": "Figure 5",
            "agreement-country": "Figure 5",
        },
    ),
    "replab2013": Paper(
        "Amigó et al.",
        {
            "dataset": "Table 1",
            "dataset-filtering": "Table 2",
            "dataset-polarity": "Table 3",
            "dataset-topics": "Table 4",
            "dataset-priority": "Table 5",
            "scores-polarity": "Table 9",
            "scores-filtering": "Table 10",
            "scores-priority": "Table 11",
            "scores-topics": "Table 12",
            "uir-topics": "Table 13",
            "scores-full": "Table 14",
            "uir-full": "Table 15",
            "polarity-acc-f-rs": "Figure 1",
            "slice-language-polarity": "Figure 2",
            "filtering-acc-f-rs": "Figure 3",
            "topics-reliability-sensitivity": "Figure 4",
        },
    ),
}
ANNOTATOR_AGREEMENT_TABLES = "Tables 6 and 7"  # of Amigó et al.


def add_paper_numbers(section: Section, scoreboard: Scoreboard) -> Section:
    """Return `section` with the numbers of the paper `report.numbering` in its table and figure titles.

    The number is a suffix, because a LaTeX document that includes the table prefixes its own number.
    """
    name = str(scoreboard.settings.numbering)
    paper = PAPERS[name]
    if NUMBERING_VIEWS[name].isdisjoint(scoreboard.about.views):
        return section
    numbers = _select_numbers(paper, scoreboard)

    def add_number[Element: (Table, Figure)](element: Element) -> Element:
        if element.id not in numbers:
            return element
        return replace(element, title=f"{element.title} (as {numbers[element.id]} of {paper.authors})")

    return replace(
        section, tables=list(map(add_number, section.tables)), figures=list(map(add_number, section.figures))
    )


def _select_numbers(paper: Paper, scoreboard: Scoreboard) -> dict[str, str]:
    """Return `paper.numbers`, with the number that the main table has in this evaluation."""
    numbers, views = dict(paper.numbers), list(scoreboard.about.views)
    if not scoreboard.about.compares_systems:
        numbers["scores"] = ANNOTATOR_AGREEMENT_TABLES
    elif len(views) == 1 and (view_table_number := numbers.get(f"scores-{build_slug(views[0])}")):
        numbers["scores"] = view_table_number
    return numbers
