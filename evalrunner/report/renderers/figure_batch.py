"""Draws the figures of a report, and converts them to PDF while the rest of the report is built and rendered."""

from collections.abc import Collection, Iterable
from pathlib import Path

from evalrunner.report.document import Chart, Figure
from evalrunner.report.figures import vega
from evalrunner.utils.console import logger


class FigureBatch:
    """The figures of one report in `formats`. Converting them takes about as long as writing everything else."""

    def __init__(self, formats: Collection[str]) -> None:
        self._formats = formats
        self._charts: dict[str, Chart] = {}
        self._added_ids: set[str] = set()
        self._conversions: list[vega.PdfConversion] = []

    def add_figures(self, figures: Iterable[Figure]) -> None:
        """Draw those of `figures` that have a PDF file and were not added before, and start converting them."""
        if "html" not in self._formats and "latex" not in self._formats:
            return
        new_figures = [figure for figure in figures if figure.in_pdf and figure.id not in self._added_ids]
        self._added_ids.update(figure.id for figure in new_figures)
        charts = draw_figures(new_figures)
        self._charts |= charts
        if "latex" in self._formats and charts:
            self._conversions.append(vega.start_conversion({f"{name}.pdf": chart for name, chart in charts.items()}))

    def get_charts(self, figures: Iterable[Figure]) -> dict[str, Chart]:
        """Return the charts of those of `figures` that have been drawn, by id."""
        return {figure.id: self._charts[figure.id] for figure in figures if figure.id in self._charts}

    def write_pdfs(self, directory: Path) -> None:
        """Wait for the conversions, and write their files to `directory`."""
        vega.write_pdfs(self._conversions, directory)


def draw_figures(figures: Iterable[Figure]) -> dict[str, Chart]:
    """Return the charts of `figures` by id. A figure that raises is omitted with a warning."""
    charts = {}
    for figure in figures:
        try:
            charts[figure.id] = figure.draw()
        except Exception as error:  # a failed figure must not prevent the scores from being written
            warn_of_failed_figure(figure, error)
    return charts


def warn_of_failed_figure(figure: Figure, error: Exception) -> None:
    """Log that `figure.draw` raised `error`."""
    logger.warning("The figure '%s' could not be drawn, and is omitted: %r", figure.title, error)
