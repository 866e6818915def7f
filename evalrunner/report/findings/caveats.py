"""Findings that qualify the others: which runs and metrics are ranked, and what can change the ranking."""

from collections.abc import Iterator

from evalrunner.data.rules import ABSTENTION_CAN_GAIN, ABSTENTION_LOSES
from evalrunner.report.scoreboard import Scoreboard
from evalrunner.utils.text import join_words

MAX_CAVEAT_COUNT = 5
MAX_LISTED_COVERAGE_COUNT = 3
DESCRIPTION_BY_MISSING_POLICY = {
    "skip": "Each system is scored on the items it answered, so skipping hard items can improve its scores and rank.",
    "common": "Only the items that all systems answered are scored.",
}


def describe_scope(scoreboard: Scoreboard) -> Iterator[str]:
    """Yield which runs and metrics the findings leave out."""
    about, key = scoreboard.about, scoreboard.rank_column
    if len(scoreboard.compared_systems) < len(scoreboard.systems):
        yield f"The leads below are among the systems of {scoreboard.get_table_name('')}."
    if scoreboard.hidden_runs and key:
        yield (
            f"On every metric, a team is represented by its run with the best {scoreboard.get_column_title(key)}. "
            f"The section “All runs” has all {len(about.ranked_systems)} runs."
        )
    if scoreboard.is_official and key:
        unscored_systems = [system for system in scoreboard.ranked_systems if system not in scoreboard.scores[key]]
        if unscored_systems:
            names = scoreboard.format_names(unscored_systems)
            yield f"There is no {scoreboard.get_column_title(key)}, and so no rank, for {names}."
    if undirected_metrics := [metric for metric, info in about.metrics.items() if info.higher_is_better is None]:
        yield (
            f"The findings leave out {join_words(undirected_metrics)}: it is unknown whether higher or lower is "
            "better. List each such metric in task.higher_is_better or task.lower_is_better."
        )


def describe_ranking_caveats(scoreboard: Scoreboard) -> Iterator[str]:
    """Yield the notes that were recorded as a `RankingCaveat`."""
    caveats = scoreboard.about.ranking_caveats
    for caveat in caveats[:MAX_CAVEAT_COUNT]:
        yield f"This may change the ranking: {caveat}"
    if len(caveats) > MAX_CAVEAT_COUNT:
        yield f"The section “Notes” has all {len(caveats)} notes that may change the ranking."


def describe_missing_predictions(scoreboard: Scoreboard) -> Iterator[str]:
    """Yield which systems leave items unanswered, and how `task.missing` scores those items."""
    about, coverages = scoreboard.about, _find_incomplete_coverages(scoreboard)
    if not coverages:
        return

    def format_coverage(system: str) -> str:
        coverage, view = coverages[system]
        scope = "" if about.views_share_answers or len(about.views) == 1 else f" in {view}"
        return f"{scoreboard.format_name(system)} ({min(coverage, 0.999):.1%} answered{scope})"

    systems = sorted(coverages, key=coverages.__getitem__)
    if len(systems) <= MAX_LISTED_COVERAGE_COUNT:
        systems_text = join_words(list(map(format_coverage, systems)))
    else:
        coverage_range = f"from {format_coverage(systems[0])} to {format_coverage(systems[-1])}"
        systems_text = f"{len(systems)} {scoreboard.name_header.lower()}s, {coverage_range}"
    yield " ".join([f"Items are left unanswered by {systems_text}.", *_describe_missing_policy(scoreboard)])


def _find_incomplete_coverages(scoreboard: Scoreboard) -> dict[str, tuple[float, str]]:
    """Return `(coverage, view)` for each system with unanswered items.

    The view is the last one if all views score the same predictions, and otherwise the one with the lowest coverage.
    """
    coverages: dict[str, tuple[float, str]] = {}
    for view in scoreboard.about.views:
        for system, coverage in scoreboard.get_incomplete_coverage(view).items():
            if scoreboard.about.views_share_answers or system not in coverages or coverage < coverages[system][0]:
                coverages[system] = coverage, view
    return coverages


def _describe_missing_policy(scoreboard: Scoreboard) -> Iterator[str]:
    policy = scoreboard.about.missing
    if policy in DESCRIPTION_BY_MISSING_POLICY:
        yield DESCRIPTION_BY_MISSING_POLICY[policy]
    elif policy:
        if labels := _list_main_metric_labels(scoreboard, ABSTENTION_LOSES):
            yield f"Such items get the worst possible score in {join_words(labels)}."
        if labels := _list_main_metric_labels(scoreboard, ABSTENTION_CAN_GAIN):
            yield f"In {join_words(labels)}, a missing prediction can score better than a wrong one."


def _list_main_metric_labels(scoreboard: Scoreboard, abstention_effect: str) -> list[str]:
    metrics, infos = (key.metric for key in scoreboard.main_columns), scoreboard.about.metrics
    return scoreboard.list_labels(metric for metric in metrics if infos[metric].skipping == abstention_effect)
