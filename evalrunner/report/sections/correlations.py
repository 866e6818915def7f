"""The section on the rank correlation between metrics, as in Figure 4 of Mourad et al."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations

import numpy as np

from evalrunner.data.view_kinds import DISTANCE
from evalrunner.report.document import Figure, Section
from evalrunner.report.figures import heat_maps
from evalrunner.report.scoreboard import Scoreboard, build_slug
from evalrunner.report.sections.formatting import build_heat_map_table
from evalrunner.results.ranking import compute_ranks
from evalrunner.results.tables import ViewMetric, list_records
from evalrunner.stats import MIN_SYSTEMS
from evalrunner.utils.text import join_words

CAPTION = (
    "Kendall's τ-b between the systems' values under two metrics. Full agreement is 1, but between a score and an "
    "error, where lower is better, it is −1. {marking} have p > {alpha:g}."
)


def build_section(scoreboard: Scoreboard) -> Section:
    """Return the section with heat maps of Kendall's tau, across the views and within each."""
    if len(scoreboard.ranked_systems) < MIN_SYSTEMS:
        remarks, figures = ["Rank correlation needs at least three systems that are not baselines."], []
    else:
        remarks, figures = list(_describe_scope(scoreboard)), list(_HeatMapBuilder(scoreboard).build_figures())
    summary = "Whether the metrics agree on the ranking, as in Figure 4 of Mourad et al."
    return Section("correlation", "Rank correlation", remarks, figures=figures, summary=summary, choice="Compare")


def _describe_scope(scoreboard: Scoreboard) -> Iterator[str]:
    """Yield which runs are included, and which columns have no correlation or no interpretable sign."""
    if any(system.team for system in scoreboard.about.systems.values()):
        yield f"Correlations are over all {len(scoreboard.ranked_systems)} runs, not only each team's best."
    keys = [key for view in scoreboard.about.views for key in scoreboard.list_columns(view)]
    if undefined_keys := [key for key in keys if not _is_correlation_defined(scoreboard, key)]:
        titles = scoreboard.join_titles(undefined_keys)
        yield f"There is no value for {titles}: all systems tie, or fewer than three have a score."
    if undirected_keys := [key for key in keys if not scoreboard.has_direction(key)]:
        yield (
            f"For {scoreboard.join_titles(undirected_keys)}, it is unknown whether higher or lower is better, "
            "so the sign of τ does not tell agreement from disagreement."
        )


def _is_correlation_defined(scoreboard: Scoreboard, key: ViewMetric) -> bool:
    """Return whether at least `MIN_SYSTEMS` systems have a score in the column `key`, and not all are tied."""
    scores = scoreboard.scores[key]
    values = {system: scores[system].value for system in scoreboard.ranked_systems if system in scores}
    ranks = compute_ranks(values, higher_is_better=True)
    return len(ranks) >= MIN_SYSTEMS and max(ranks.values()) > 1


class _HeatMapBuilder:
    """Builds heat maps from the `correlations` table."""

    def __init__(self, scoreboard: Scoreboard) -> None:
        self.scoreboard = scoreboard
        records = list_records(scoreboard.results.correlations, "view_a", "metric_a", "view_b", "metric_b", "tau", "p")
        self.tau_and_p_by_pair = {
            frozenset([ViewMetric(view_a, metric_a), ViewMetric(view_b, metric_b)]): (tau, p)
            for view_a, metric_a, view_b, metric_b, tau, p in records
        }
        self.keys_by_view = {
            view: [
                key
                for key in scoreboard.list_columns(view)
                if key.metric != "coverage" and _is_correlation_defined(scoreboard, key)
            ]
            for view in scoreboard.about.views
        }

    def build_figures(self) -> Iterator[Figure]:
        """Yield the heat map across the label views, and then one per view, with the headline distance metrics."""
        scoreboard, keys_by_view = self.scoreboard, self.keys_by_view
        label_views, distance_keys = [], []
        for view, keys in keys_by_view.items():
            if scoreboard.about.views[view] == DISTANCE.name:
                distance_keys += [key for key in scoreboard.list_headline_columns(view) if key in keys]
            elif keys:
                label_views.append(view)
        if len(label_views) == 2:
            yield from self._compare_two_views(*label_views)
        elif len(label_views) > 2:
            yield from self._compare_view_pairs(label_views)
        for view, keys in keys_by_view.items():
            yield from self._compare_within_view(view, keys + distance_keys if view in label_views else keys)

    def _compare_two_views(self, row_view: str, column_view: str) -> Iterator[Figure]:
        """Yield the heat map of each metric of `row_view` against each metric of `column_view`."""
        row_keys, column_keys = self.keys_by_view[row_view], self.keys_by_view[column_view]
        yield from self._build_heat_map(
            view="",
            scope=f"across {join_words([row_view, column_view])}",
            row_labels=list(map(self.scoreboard.get_column_title, row_keys)),
            column_labels=list(map(self.scoreboard.get_column_title, column_keys)),
            get_cell_keys=lambda row, column: (row_keys[row], column_keys[column]),
        )

    def _compare_view_pairs(self, views: Sequence[str]) -> Iterator[Figure]:
        """Yield the heat map with a row for each pair of `views`, and a column for each metric that a pair shares."""
        shared_metrics = [
            ((view_a, view_b), key.metric)
            for view_a, view_b in combinations(views, 2)
            for key in self.keys_by_view[view_a]
            if ViewMetric(view_b, key.metric) in self.keys_by_view[view_b]
        ]
        view_pairs = list(dict.fromkeys(view_pair for view_pair, _ in shared_metrics))
        metrics = list(dict.fromkeys(metric for _, metric in shared_metrics))
        yield from self._build_heat_map(
            view="",
            scope="across views",
            row_labels=[" – ".join(view_pair) for view_pair in view_pairs],
            column_labels=list(map(self.scoreboard.get_metric_label, metrics)),
            get_cell_keys=lambda row, column: [ViewMetric(view, metrics[column]) for view in view_pairs[row]],
        )

    def _compare_within_view(self, view: str, keys: Sequence[ViewMetric]) -> Iterator[Figure]:
        """Yield the strict lower triangle of the correlation matrix of `keys`."""
        labels = [self.scoreboard.get_metric_label(key.metric) for key in keys]
        yield from self._build_heat_map(
            view=view,
            scope=f"within {view}",
            row_labels=labels[1:],
            column_labels=labels[:-1],
            get_cell_keys=lambda row, column: (keys[row + 1], keys[column]) if column <= row else (),
        )

    def _build_heat_map(
        self,
        view: str,
        scope: str,
        row_labels: list[str],
        column_labels: list[str],
        get_cell_keys: Callable[[int, int], Sequence[ViewMetric]],
    ) -> Iterator[Figure]:
        """Yield one heat map, unless all its cells are empty.

        Args:
            view: The view, or "" for a heat map across views.
            scope: The end of the title, such as "within city".
            row_labels: The label of each row.
            column_labels: The label of each column.
            get_cell_keys: Returns the two score columns to correlate at a row and a column index, or none.
        """
        taus, p_values = np.full((2, len(row_labels), len(column_labels)), np.nan)
        for index in np.ndindex(taus.shape):
            pair = frozenset(get_cell_keys(*index))
            taus[index], p_values[index] = self.tau_and_p_by_pair.get(pair, (np.nan, np.nan))
        if np.isnan(taus).all():
            return
        title, alpha = f"Rank correlation {scope}", self.scoreboard.about.alpha
        is_nonsignificant = p_values > alpha
        cell_texts = np.where(np.isnan(taus), "", np.vectorize("{:z.2f}".format)(taus))
        table_texts = np.where(is_nonsignificant, np.strings.mod("(%s)", cell_texts), cell_texts)
        table_caption = CAPTION.format(marking="Values in brackets", alpha=alpha)
        metrics = [key.metric for index in np.argwhere(~np.isnan(taus)).tolist() for key in get_cell_keys(*index)]
        yield Figure(
            f"correlation-{build_slug(view or 'across')}",
            title,
            CAPTION.format(marking="Pale cells", alpha=alpha),
            partial(
                heat_maps.draw_correlation_heat_map, row_labels, column_labels, cell_texts, taus, is_nonsignificant
            ),
            as_table=build_heat_map_table(title, table_caption, row_labels, column_labels, table_texts),
            when=view or scope,
            meanings=self.scoreboard.describe_metrics(metrics),
        )
