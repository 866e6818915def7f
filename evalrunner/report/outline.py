"""Assembles a report from the standard sections and those of the task."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Protocol

from evalrunner.data.places import CONTINENT
from evalrunner.data.view_kinds import CLASSES
from evalrunner.report import methods
from evalrunner.report.document import Document, Figure, MethodsParagraph, Section, Sentence, Summary, Table
from evalrunner.report.findings import build_findings, list_caveats
from evalrunner.report.methods.bibliography import format_bibtex, list_citations
from evalrunner.report.numbering import add_paper_numbers
from evalrunner.report.reference.findings import list_leading_findings
from evalrunner.report.reference.model import ReferenceComparison, is_one_comparison
from evalrunner.report.reference.section import build_section as build_reference_section
from evalrunner.report.scoreboard import Scoreboard, get_banner
from evalrunner.report.sections import (
    certainty,
    classes,
    concordance,
    confidence,
    correlations,
    failures,
    head_to_head,
    intervals,
    scores,
    slices,
)
from evalrunner.report.summary import add_comparison, explain_quoted_rows
from evalrunner.report.summary_data import build_signature_fields, build_summary_data
from evalrunner.utils.text import format_count

RANKING_SECTIONS = ("best", "correlation", "agreement")  # they add nothing to one system's comparison with a reference

type FigureListener = Callable[[list[Figure]], None]


class ReportExtension(Protocol):
    """The hooks by which a task class extends a report. `Task` documents them."""

    @property
    def slice_guides(self) -> Mapping[str, str]: ...

    def sections(self, scoreboard: Scoreboard) -> Iterable[Section]: ...

    def findings(self, scoreboard: Scoreboard) -> Iterable[str]: ...

    def describe_scoring(self, scoreboard: Scoreboard) -> Iterable[str]: ...


def build_document(
    scoreboard: Scoreboard, task: ReportExtension, on_figures: FigureListener = lambda figures: None
) -> Document:
    """Return the report on `scoreboard`, including the sections and findings of `task`.

    `on_figures` receives the figures of `task` before the other sections are built.
    """
    about = scoreboard.about
    task_sections = list(task.sections(scoreboard))
    on_figures([figure for part in task_sections for figure in _limit_pdf_granularities(part, scoreboard).figures])
    comparison = ReferenceComparison.from_scoreboard(scoreboard)
    standard_sections = _build_standard_sections(scoreboard, task) if about.compares_systems else []
    sections = [
        *([build_reference_section(comparison)] if comparison else []),
        *_merge_sections(standard_sections, task_sections),
        methods.build_section(scoreboard, task.describe_scoring),
        # The notes report what was excluded or inferred, so they have no summary and are never collapsed.
        Section("notes", "Notes", scoreboard.displays.explain_names(about.notes)),
    ]
    sections = [_limit_pdf_granularities(section, scoreboard) for section in sections if not section.is_empty]
    if scoreboard.settings.numbering:
        sections = [add_paper_numbers(section, scoreboard) for section in sections]
    main_tables = [table for section in sections if section.id != "reference" for table in section.tables]
    return Document(
        title=_format_title(scoreboard),
        subtitle=_format_subtitle(scoreboard),
        signature=about.signature,
        banner=get_banner(about),
        findings=[*list_leading_findings(comparison), *list_findings(scoreboard, task)],
        sections=sections,
        credits=about.credits,
        methods=extract_methods_paragraph(sections),
        build_summary=lambda: build_summary(scoreboard, task, main_tables[:1]),
    )


def build_summary(scoreboard: Scoreboard, task: ReportExtension, main_tables: Iterable[Table]) -> Summary:
    """Return the short form of the report on `scoreboard`, with `main_tables` and the findings of `task`."""
    about, comparison = scoreboard.about, ReferenceComparison.from_scoreboard(scoreboard)
    signature, scores = build_signature_fields(about), scoreboard.results.scores
    summary = Summary(
        title=_format_title(scoreboard),
        subtitle=_format_subtitle(scoreboard),
        signature=about.signature,
        banner=get_banner(about),
        tables=list(map(explain_quoted_rows, main_tables)),
        list_findings=lambda: list_caveats(scoreboard) if comparison else list_findings(scoreboard, task),
        build_data=lambda: build_summary_data(
            scoreboard, {"": about}, signature, scoreboard.main_columns, scores, comparison
        ),
    )
    return add_comparison(summary, comparison)


def list_findings(scoreboard: Scoreboard, task: ReportExtension) -> list[Sentence]:
    """Return the standard findings on `scoreboard`, without those on a reference, followed by those of `task`."""
    scoreboard = scoreboard.mark_names()
    standard_findings = build_findings(scoreboard) if scoreboard.about.compares_systems else []
    return [Sentence.from_marked(text) for text in [*standard_findings, *task.findings(scoreboard)]]


def _build_standard_sections(scoreboard: Scoreboard, task: ReportExtension) -> list[Section]:
    main_table = scores.build_main_table(scoreboard)
    sections = [
        Section("scores", "Scores", tables=[main_table], figures=list(intervals.build_interval_figures(scoreboard))),
        failures.build_section(scoreboard),
        head_to_head.build_section(scoreboard),
        certainty.build_section(scoreboard),
        scores.build_all_runs_section(scoreboard),
        scores.build_view_section(scoreboard),
        scores.build_best_section(scoreboard),
        confidence.build_section(scoreboard),
        classes.build_section(scoreboard),
        slices.build_section(scoreboard, task.slice_guides),
        correlations.build_section(scoreboard.all_runs_ranking),
        concordance.build_section(scoreboard),
    ]
    omitted_ids = RANKING_SECTIONS if is_one_comparison(scoreboard) else ()
    return [section for section in sections if section.id not in omitted_ids]


def _merge_sections(standard_sections: Iterable[Section], task_sections: Iterable[Section]) -> list[Section]:
    """Append each of `task_sections` to the section with the same id, or insert it as `Section.after` says."""
    sections = list(standard_sections)
    for section in task_sections:
        ids = [existing.id for existing in sections]
        if section.id in ids:
            index = ids.index(section.id)
            sections[index] = replace(
                sections[index],
                remarks=[*sections[index].remarks, *section.remarks],
                tables=[*sections[index].tables, *section.tables],
                figures=[*sections[index].figures, *section.figures],
            )
        elif section.after in ids:
            sections.insert(ids.index(section.after) + 1, section)
        else:
            sections.append(section)
    return sections


def _limit_pdf_granularities(section: Section, scoreboard: Scoreboard) -> Section:
    """Keep only the main table's finest and coarsest granularity in the PDF, which has no menu to hide the rest."""
    about = scoreboard.about
    if not about.geocoder:
        return section
    granularities = [view for view, kind in about.views.items() if kind == CLASSES.name]
    main_granularities = [key.view for key in scoreboard.main_columns if key.view in granularities] or granularities
    excluded = {*granularities, CONTINENT}.difference(main_granularities[:1], main_granularities[-1:])
    return replace(
        section,
        tables=[replace(table, in_pdf=False) if table.when in excluded else table for table in section.tables],
        figures=[replace(figure, in_pdf=False) if figure.when in excluded else figure for figure in section.figures],
    )


def extract_methods_paragraph(sections: Iterable[Section]) -> MethodsParagraph | None:
    """Return the methods paragraph in `sections` with its BibTeX entries, or None if they have none."""
    for section in sections:
        if section.paragraph:
            return MethodsParagraph(section.paragraph, format_bibtex(list_citations(section.paragraph)))
    return None


def _format_title(scoreboard: Scoreboard) -> str:
    return scoreboard.settings.title or f"Evaluation of {scoreboard.about.task}"


def _format_subtitle(scoreboard: Scoreboard) -> str:
    """Return the nonzero counts of the evaluation, as in "3 systems, 1 baseline, 500 items"."""
    about = scoreboard.about
    baseline_count = sum(info.baseline for info in about.systems.values())
    system_count = len(about.systems) - baseline_count if about.compares_systems else 0
    counts = {
        "team": len({info.team for info in about.systems.values() if info.team}),
        "run" if scoreboard.is_by_team else "system": system_count,
        "baseline": baseline_count,
        "item": scoreboard.item_count,
    }
    return ", ".join(format_count(count, noun) for noun, count in counts.items() if count)
