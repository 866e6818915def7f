"""The section on the agreement between significance tests, as in Figure 5 of Mourad et al."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from evalrunner.report.document import Figure, Section
from evalrunner.report.figures import heat_maps
from evalrunner.report.scoreboard import Scoreboard, build_slug
from evalrunner.report.sections.captions import has_replicates
from evalrunner.report.sections.formatting import build_heat_map_table
from evalrunner.results.standard_tables import CONCORDANCE

CAPTION = (
    "Percent of system pairs at uncorrected p ≤ {alpha:g} that a test separates (diagonal), on which two tests agree "
    "(SSA, above), or contradict (SSD, below). Each label is a test and a metric. "
    "The tests are sign (s), proportion (p), macro sign (S), macro t (T), Wilcoxon (T′) and t on ranks (Tr)."
)


def build_section(scoreboard: Scoreboard) -> Section:
    """Return the section with one heat map for each view in the `CONCORDANCE` table."""
    rows_by_view = scoreboard.results.tables[CONCORDANCE.name].groupby("view", sort=False)
    figures = [_build_heat_map(scoreboard, view, rows) for view, rows in rows_by_view]
    remarks = list(_describe_limitations(scoreboard)) if figures else []
    summary = "Whether the significance tests agree, as in Figure 5 of Mourad et al."
    return Section("agreement", "Agreement between tests", remarks, figures=figures, summary=summary)


def _build_heat_map(scoreboard: Scoreboard, view: str, rows: pd.DataFrame) -> Figure:
    """Return the matrix of `rows`, with disagreement (SSD) below the diagonal and agreement (SSA) elsewhere."""
    test_metrics = [name.split(":", 1) for name in rows["a"].unique()]
    labels = [f"{scoreboard.about.tests[test]}-{scoreboard.get_metric_label(metric)}" for test, metric in test_metrics]
    agreement, disagreement = (rows[column].to_numpy().reshape(len(labels), -1) for column in ("ssa", "ssd"))
    proportions = np.where(np.tri(len(labels), k=-1), disagreement, agreement)
    cell_texts = np.vectorize(_format_percentage)(100 * proportions)
    title, caption = f"Agreement between tests: {view}", CAPTION.format(alpha=scoreboard.about.alpha)
    return Figure(
        f"agreement-{build_slug(view)}",
        title,
        caption,
        partial(heat_maps.draw_concordance_heat_map, labels, cell_texts, proportions),
        as_table=build_heat_map_table(title, caption, labels, labels, cell_texts),
        when=view,
        meanings=scoreboard.describe_metrics([metric for _, metric in test_metrics]),
    )


def _format_percentage(percentage: float) -> str:
    """Return `percentage` with one decimal if it is positive and rounds to less than 10, or else with none."""
    return f"{percentage:.1f}" if 0 < percentage < 9.95 else f"{percentage:.0f}"


def _describe_limitations(scoreboard: Scoreboard) -> Iterator[str]:
    about = scoreboard.about
    if about.unit not in ("item", "group"):
        yield (
            "These tests, from Mourad et al., take every item to be independent, so their p-values can be too small "
            f"here. The marks and intervals count items with the same {about.unit} as one unit."
        )
    if has_replicates(scoreboard, about.systems):
        yield "The paper's tests compare single runs, so systems with replicates are left out."
