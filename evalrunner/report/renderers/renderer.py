"""Renders a document in each output format, and writes the files.

The formats' modules are imported lazily, after the first figures have gone to the converter.
"""

import json
import textwrap
from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from pathlib import Path

lazy import jinja2

from evalrunner.report.document import Chart, Document, Summary, Table, split_at_names
from evalrunner.report.figures import text_images, vega
from evalrunner.report.plain_text import replace_control_characters
from evalrunner.report.renderers.figure_batch import FigureBatch, draw_figures
from evalrunner.report.scoreboard import Scoreboard
from evalrunner.schema.config import ReportConfig
lazy from evalrunner.report.items_page import build_items_document
lazy from evalrunner.report.renderers.latex import LatexWriter
lazy from evalrunner.report.renderers.markdown import escape_markdown, format_markdown_table
lazy from evalrunner.report.renderers.name_diff import mark_distinctive_tokens
lazy from evalrunner.report.renderers.page_data import serialize_page_data
lazy from evalrunner.report.renderers.table_layout import compute_decimal_padding, estimate_table_width, split_table
lazy from evalrunner.report.renderers.templates import create_environment
lazy from evalrunner.report.renderers.text_grid import format_grid

REPORT_FILES = {  # by format
    "html": "report.html",
    "latex": "latex/",
    "text": "report.txt",
    "markdown": "summary.md",
    "json": "summary.json",
}


def prepare_rendering(settings: ReportConfig) -> None:
    """Start the PDF converter in the background if `settings.formats` needs it, because it loads slowly."""
    if "latex" in settings.formats:
        vega.start_converter()


def write_reports(
    report: Document,
    formats: list[str],
    directory: Path,
    concurrent_work: Callable[[], None] = lambda: None,
    figures: FigureBatch | None = None,
) -> None:
    """Write `report` to `directory` in each of `formats`, which are keys of `REPORT_FILES`.

    `concurrent_work` is called once, while another process converts the figures to PDF. `figures` may have been
    given some of them already.
    """
    renderer, latex_directory = Renderer(report.signature), directory / REPORT_FILES["latex"]
    figures = figures or FigureBatch(formats)
    figures.add_figures(report.figures)
    if "latex" in formats:
        _write_latex_files(report, renderer.latex, latex_directory)
    if "html" in formats:
        page = renderer.render_html(report, figures.get_charts(report.figures))
        write_text_file(directory / REPORT_FILES["html"], page)
    if "text" in formats:
        write_text_file(directory / REPORT_FILES["text"], renderer.render_text(report))
    if report.build_summary and ("markdown" in formats or "json" in formats):
        _write_summary_files(report.build_summary(), formats, directory)
    concurrent_work()
    if "latex" in formats:
        figures.write_pdfs(latex_directory)
        renderer.save_text_images(latex_directory)


def write_items_page(scoreboard: Scoreboard, items_directory: Path, path: Path) -> None:
    """Write the HTML page of the per-item files in `items_directory` to `path`."""
    document = build_items_document(scoreboard, items_directory)
    write_text_file(path, Renderer(document.signature).render_html(document, draw_charts(document)))


def render_markdown(summary: Summary) -> str:
    """Return `summary` as Markdown."""
    environment = create_environment("markdown")
    environment.filters |= {"escape_markdown": escape_markdown, "format_markdown_table": format_markdown_table}
    findings = [*summary.comparison_findings, *summary.list_findings()]
    return environment.get_template("summary.md").render(summary=summary, findings=findings)


def render_json(summary: Summary) -> str:
    """Return `summary` as a JSON document."""
    return json.dumps(summary.build_data(), indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def render_console_text(summary: Summary, width: int) -> str:
    """Return `summary` without its general findings, for a console of `width` columns. The gate's outcome is last."""

    def wrap_sentences(text: str) -> str:
        return textwrap.fill(replace_control_characters(text), max(width, 1), break_on_hyphens=False)

    tables = [Renderer("").render_text_table(table, width) + wrap_sentences(table.remark) for table in summary.tables]
    findings = map(wrap_sentences, summary.comparison_findings)
    title = replace_control_characters(summary.tables[0].title)
    comparison = [f"{title}\n{table}" for table in tables[:-1]]
    paragraphs = [summary.banner, *comparison, "\n".join(findings), f"{tables[-1].rstrip()}\n{summary.signature}"]
    return "\n\n".join(paragraph.rstrip() for paragraph in [*paragraphs, wrap_sentences(summary.gate)] if paragraph)


def write_text_file(path: Path, text: str) -> None:
    """Write `text` to `path` as UTF-8 with LF line endings on every platform."""
    path.write_text(text, encoding="utf-8", newline="\n")


def draw_charts(report: Document) -> dict[str, Chart]:
    """Return the charts of `report.figures` by figure id. A figure that raises is omitted with a warning."""
    return draw_figures(report.figures)


def _write_summary_files(summary: Summary, formats: Collection[str], directory: Path) -> None:
    for report_format, render_summary in (("markdown", render_markdown), ("json", render_json)):
        if report_format in formats:
            write_text_file(directory / REPORT_FILES[report_format], render_summary(summary))


def _write_latex_files(report: Document, writer: LatexWriter, directory: Path) -> None:
    directory.mkdir()
    for file_name, source in writer.render_methods(report.methods).items():
        write_text_file(directory / file_name, source)
    for table in report.tables:
        write_text_file(directory / f"{table.id}.tex", writer.render_table(table))
    write_text_file(directory / "report.tex", writer.render_report(report))


class Renderer:
    """Renders documents and tables as strings.

    Args:
        signature: The version and settings of the evaluation, which are printed with the tables.

    Attributes:
        latex: The writer for LaTeX. The HTML page uses it too, for its "Copy LaTeX" buttons.
    """

    def __init__(self, signature: str) -> None:
        self.signature = signature
        self.latex = LatexWriter(signature)

    def render_html(self, report: Document, charts: Mapping[str, Chart]) -> str:
        """Return `report` as a self-contained page.

        `charts` is the result of `draw_charts(report)`. The figures that have no PDF are drawn here.
        """
        html_only_figures = (figure for section in report.sections for figure in section.figures if not figure.in_pdf)
        charts = {**charts, **draw_figures(html_only_figures)}
        vega_bundle = vega.load_script_bundle() if charts else ""
        if not vega_bundle:
            charts = {}
        return self._html_environment.get_template("report.html").render(
            report=report,
            signature=self.signature,
            charts=charts,
            page_data=serialize_page_data(report, charts, self.latex),
            methods_files=self.latex.render_methods(report.methods),
            vega_bundle=vega_bundle,
        )

    def render_notebook(self, summary: Summary) -> str:
        """Return an HTML fragment without scripts that shows `summary`."""
        template = self._html_environment.get_template("notebook.html")
        return template.render(summary=summary, findings=[*summary.comparison_findings, *summary.list_findings()])

    def render_text(self, report: Document) -> str:
        """Return `report` as plain text."""
        return self._text_environment.get_template("report.txt").render(report=report, signature=self.signature)

    def render_text_table(self, table: Table, width: int) -> str:
        """Return `table` without marks and intervals, for a console of `width` columns."""
        template = self._text_environment.get_template("table.txt")
        return template.render(table=table, max_width=width, show_annotations=False)

    def save_text_images(self, directory: Path) -> None:
        """Write the text images that the LaTeX rendered so far refers to, as PDF files in `directory`."""
        images = self.latex.escape.text_images
        vega.save_pdfs({name: text_images.draw_text_image(text) for name, text in images.items()}, directory)

    @cached_property
    def _html_environment(self) -> jinja2.Environment:
        environment = create_environment("html", autoescape=True)
        environment.filters |= {
            "compute_decimal_padding": compute_decimal_padding,
            "estimate_table_width": estimate_table_width,
            "mark_distinctive_tokens": mark_distinctive_tokens,
            "split_at_names": split_at_names,
        }
        return environment

    @cached_property
    def _text_environment(self) -> jinja2.Environment:
        environment = create_environment("text")
        environment.filters |= {
            "format_grid": format_grid,
            "replace_control_characters": replace_control_characters,
            "split_table": split_table,
        }
        return environment
