"""The report sections and findings of geolocation, including Figures 2 and 3 of Mourad et al."""

from collections.abc import Iterable, Iterator
from functools import partial

from evalrunner.data.view_kinds import DISTANCE
from evalrunner.report.document import Figure, Section
from evalrunner.report.figures import curves, maps, systems
from evalrunner.report.links import LinkedRemark
from evalrunner.report.scoreboard import Scoreboard
from evalrunner.report.sections.captions import describe_answered_items
from evalrunner.report.sections.intervals import build_interval_marks
from evalrunner.report.sections.slices import SliceScores
from evalrunner.report.sections.system_selection import SystemSelector
from evalrunner.results.schema import ITEMS_PAGE
from evalrunner.results.tables import ViewMetric, list_records
from evalrunner.tasks.geolocation.config import POPULATION_SLICE
from evalrunner.tasks.geolocation.population import MIN_LARGE_CITY_POPULATION
from evalrunner.tasks.geolocation.tables import ERRORS, MIN_ITEMS_PER_CELL, REGIONS, URBAN_BIAS
from evalrunner.utils.text import join_words

ITEMS_PAGE_CONTENT = "lists and maps each system's largest errors, and lists its confusions between places of any size"
ITEMS_PAGE_HINT = (
    f"This report contains no item ids. An evaluation with report.formats=[html,items] also writes {ITEMS_PAGE}, "
    f"which {ITEMS_PAGE_CONTENT}. It is never uploaded."
)
ITEMS_PAGE_REMARK = (
    f"This report contains no item ids. {ITEMS_PAGE}, in the result directory, {ITEMS_PAGE_CONTENT}. "
    "It is never uploaded."
)
CAPTION_BY_MISSING_POLICY = {
    "worst": "An unanswered item counts as the largest possible error.",
    "skip": "Each system is shown on the items that it answered.",
    "common": "Only the items that all systems answered are included.",
}
MIN_URBAN_BIAS_RATIO = 1.5  # a smaller ratio of errors is not reported as a finding, even if it is significant


def build_sections(scoreboard: Scoreboard, supports_items_page: bool = True) -> list[Section]:
    """Return the section on errors, and the additions to the standard sections on failures and slices.

    `supports_items_page` is whether the task can write items.html, which the section on failures then mentions.
    """
    figures = [*build_granularity_figures(scoreboard, scoreboard.about.views), *_build_distance_figures(scoreboard)]
    hints: list[str] = []
    if "items" in scoreboard.settings.formats:
        hints.append(LinkedRemark.from_text(ITEMS_PAGE_REMARK, ITEMS_PAGE))
    elif supports_items_page:
        hints.append(ITEMS_PAGE_HINT)
    return [
        build_error_section(figures),
        Section("failures", "", hints, figures=list(_build_map_figures(scoreboard))),
        Section("slices", "", figures=list(_build_population_figures(scoreboard))),
    ]


def build_error_section(figures: list[Figure]) -> Section:
    """Return the section that holds `figures` of accuracy by granularity and of error distances."""
    summary = "Accuracy by granularity and the distribution of errors, as in Figures 2 and 3 of Mourad et al."
    return Section("spread", "Granularities and distances", figures=figures, after="views", summary=summary)


def list_findings(scoreboard: Scoreboard) -> Iterator[str]:
    """Yield the findings on urban bias and on gold items without a place."""
    yield from _describe_urban_bias(scoreboard)
    if counts := [f"{count:,} with no {granularity}" for granularity, count in scoreboard.about.unplaced.items()]:
        yield f"Each level leaves out the gold items that have no place at that level: {join_words(counts)}."


def build_granularity_figures(scoreboard: Scoreboard, granularities: Iterable[str]) -> Iterator[Figure]:
    """Yield the figure of each system's accuracy at `granularities`, if any of them has that score."""
    columns = [ViewMetric(granularity, "acc") for granularity in granularities]
    columns = [column for column in columns if scoreboard.scores.get(column)]
    scored_systems = [
        system
        for system in scoreboard.compared_systems
        if any(system in scoreboard.scores[column] for column in columns)
    ]
    if not scored_systems:
        return
    marks = {column.view: build_interval_marks(scoreboard, column, scored_systems) for column in columns}
    sentences = [
        "If two granularities order the systems differently, the ranking depends on the granularity.",
        *scoreboard.describe_metrics(["acc"]),
        *describe_answered_items(scoreboard, columns),
    ]
    draw = partial(systems.draw_accuracy_by_granularity, list(map(scoreboard.format_name, scored_systems)), marks)
    yield Figure("accuracy", "Accuracy by granularity", " ".join(sentences), draw)


def _describe_urban_bias(scoreboard: Scoreboard) -> Iterator[str]:
    table = scoreboard.results.get_table_or_empty(URBAN_BIAS)
    table = table[table["system"].isin(scoreboard.systems)]
    table = table.assign(ratio=(1 + table["km_in_small"]) / (1 + table["km_in_large"]))
    table = table.sort_values("ratio", ascending=False)
    is_biased = (table["p_adjusted"] <= scoreboard.about.alpha) & (table["ratio"] >= MIN_URBAN_BIAS_RATIO)
    if rows := list_records(table[is_biased], "system", "km_in_small", "km_in_large"):
        biased_systems = scoreboard.format_names([system for system, *_ in rows])
        most_biased_system, small_city_km, large_city_km = rows[0]
        yield (
            f"Errors are significantly larger in places of under {MIN_LARGE_CITY_POPULATION:,} people than in larger "
            f"places for {biased_systems}. The geometric mean error of {scoreboard.format_name(most_biased_system)} is "
            f"{small_city_km:,.1f} km against {large_city_km:,.1f} km."
        )


def _build_distance_figures(scoreboard: Scoreboard) -> Iterator[Figure]:
    """Yield the box plot and the CDF of the errors, if any system has distances."""
    quantiles_by_system = dict(list(scoreboard.results.get_table_or_empty(ERRORS).groupby("system")))
    quantiles_by_name = {
        scoreboard.format_name(system): quantiles_by_system[system]
        for system in scoreboard.compared_systems
        if system in quantiles_by_system
    }
    if not quantiles_by_name:
        return
    box_caption = (
        "A box spans the interquartile range, with a line at the median and whiskers at the 5th and 95th percentiles. "
        "Triangles are means."
    )
    cdf_caption = "Higher is better. Where two curves cross, the better system depends on the threshold."
    if scoreboard.get_incomplete_coverage(DISTANCE.name):
        policy = CAPTION_BY_MISSING_POLICY[scoreboard.about.missing]
        box_caption, cdf_caption = f"{box_caption} {policy}", f"{cdf_caption} {policy}"
    draw_boxes = partial(systems.draw_error_boxes, quantiles_by_name)
    yield Figure("errors", "Error distance", box_caption, draw_boxes)
    draw_cdf = partial(curves.draw_error_cdf, quantiles_by_name)
    yield Figure("cdf", "Proportion of items within each distance", cdf_caption, draw_cdf)


def _build_population_figures(scoreboard: Scoreboard) -> Iterator[Figure]:
    """Yield the figure of a distance metric by population band, if there are such scores.

    Accuracy by city would mislead: a small city has a small area, so every system predicts it less often.
    """
    slice_scores = SliceScores(scoreboard, POPULATION_SLICE)
    bands = slice_scores.slice_values
    if not bands or not scoreboard.list_columns(DISTANCE.name):
        return
    column, scores_by_system = slice_scores.get_score_series(DISTANCE.name)
    points_by_name = {
        scoreboard.format_name(system): [
            curves.Point(index, score, f"{scoreboard.format_value(column, score)} at {band}")
            for index, (band, score) in enumerate(zip(bands, scores_by_system[system], strict=True))
        ]
        for system in scoreboard.ranked_systems
        if system in scores_by_system
    }
    if not points_by_name:
        return
    sentences = [
        "A system whose score worsens from left to right is better in more populous places.",
        *scoreboard.describe_metrics([column.metric]),
    ]
    x_title, y_title = "Population of the gold's place", scoreboard.get_column_title(column)
    draw = partial(curves.draw_scores_by_step, points_by_name, bands, x_title, y_title)
    yield Figure("population", "Scores by place population", " ".join(sentences), draw, when=POPULATION_SLICE)


def _build_map_figures(scoreboard: Scoreboard) -> Iterator[Figure]:
    """Yield the map of accuracy by grid cell, if any system has one."""
    regions, selector = scoreboard.results.get_table_or_empty(REGIONS), SystemSelector(scoreboard)
    mapped_systems = set(regions["system"].unique())
    mapped_indices = [index for index, system in enumerate(selector.systems) if system in mapped_systems]
    if not mapped_indices:
        return
    granularities = regions["view"].unique().tolist()
    sentences = [
        "The proportion of the gold items in each cell whose place is predicted correctly, at the level in the title.",
        f"A cell is {regions['degrees'].iloc[0]:g}° wide, and has at least {MIN_ITEMS_PER_CELL} items.",
    ]
    if len(granularities) == 1:
        sentences.append(f"These results have a map for the level {granularities[0]} only.")
    if len(regions[["view", "system"]].drop_duplicates()) < len(granularities) * len(selector.systems):
        sentences.append("Baselines, and systems that name no place at that level, are not mapped.")
    # The PDF shows the first granularity of the main table, and the first system that is mapped at it.
    granularity = next((key.view for key in scoreboard.main_columns if key.view in granularities), granularities[0])
    mapped_systems = set(regions["system"][regions["view"] == granularity])
    system_index = next((index for index in mapped_indices if selector.systems[index] in mapped_systems), 0)
    draw = partial(maps.draw_accuracy_map, regions, selector.systems, selector.names, system_index, granularity)
    yield Figure("map", "Accuracy by region", " ".join(sentences), draw, by_system=True)
