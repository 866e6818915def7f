"""Caption sentences that several sections share, and the conditions under which they apply."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from evalrunner.data.view_kinds import COMBINED
from evalrunner.report.scoreboard import Scoreboard
from evalrunner.results.tables import ViewMetric
from evalrunner.utils.text import join_words

UNTESTED_BOLD_NOTE = "Bold is best; these differences are not tested."


def has_skipped_items(scoreboard: Scoreboard, views: Iterable[str]) -> bool:
    """Return whether `task.missing=skip` excludes some system's unanswered items from any of `views`."""
    return scoreboard.about.missing == "skip" and any(map(scoreboard.get_incomplete_coverage, views))


def has_replicates(scoreboard: Scoreboard, systems: Iterable[str]) -> bool:
    """Return whether any of `systems` has more than one run."""
    return any(scoreboard.about.systems[system].replicates > 1 for system in systems)


def describe_percent_format(scoreboard: Scoreboard) -> Iterator[str]:
    """Yield a note if `report.percent` is set."""
    if scoreboard.settings.percent:
        yield "Proportions are in percent."


def describe_replicate_means(scoreboard: Scoreboard, systems: Iterable[str]) -> Iterator[str]:
    """Yield a note if any of `systems` has replicates."""
    if has_replicates(scoreboard, systems):
        yield "Replicates of a system are averaged."


def describe_answered_items(scoreboard: Scoreboard, keys: Sequence[ViewMetric]) -> Iterator[str]:
    """Yield which items the columns `keys` are scored on, if `task.missing` excludes any."""
    about = scoreboard.about
    if about.missing not in ("skip", "common") or not any(scoreboard.get_incomplete_coverage(key.view) for key in keys):
        return
    subject = "each system" if about.missing == "skip" else "all"
    views = dict.fromkeys(key.view for key in keys if about.views[key.view] != COMBINED.name)
    # A view that cannot have unanswered items, such as that of spans, is scored on all items under any policy.
    if complete_views := [view for view in views if not scoreboard.get_incomplete_coverage(view)]:
        yield (
            f"Scores for {join_words(complete_views)} are on all items. "
            f"The others are on the items that {subject} answered."
        )
    else:
        yield f"Scores are on the items that {subject} answered."


def describe_paired_items(scoreboard: Scoreboard, keys: Sequence[ViewMetric]) -> Iterator[str]:
    """Yield which items the tests of the columns `keys` use, if that differs between pairs."""
    if has_skipped_items(scoreboard, [key.view for key in keys]):
        yield "A pair is tested on the items that both answered."


def describe_test(scoreboards: Sequence[Scoreboard]) -> str:
    """Return the distinct tests behind the significance marks of `scoreboards`, each with its correction."""
    descriptions = []
    for scoreboard in scoreboards:
        if scoreboard.primary_test:
            about = scoreboard.about
            unit = "" if about.unit == "item" else f" by {about.unit}"
            family = " over all pairs of runs" if scoreboard.hidden_runs else ""
            descriptions.append(f"{scoreboard.primary_test} test{unit}, Holm-corrected p ≤ {about.alpha:g}{family}")
    return "; or ".join(dict.fromkeys(descriptions))


def describe_omitted_columns(columns_by_scoreboard: Mapping[Scoreboard, Sequence[ViewMetric]]) -> Iterator[str]:
    """Yield which entries of `report.columns` and which quoted scores a main table lacks, given its columns."""
    names = next(iter(columns_by_scoreboard)).settings.columns or ()
    keys = [key for scoreboard_keys in columns_by_scoreboard.values() for key in scoreboard_keys]
    if absent_names := [name for name in names if not any(key.matches_name(name) for key in keys)]:
        yield f"Left out, as not computed here: {join_words(absent_names)}."
    titles = [
        scoreboard.get_column_title(key) if key.view in about.views and key.metric in about.metrics else key.metric
        for scoreboard, scoreboard_keys in columns_by_scoreboard.items()
        for about in [scoreboard.about]
        for key in scoreboard.quoted_scores
        if key not in scoreboard_keys
    ]
    if titles:
        yield f"The quoted scores of {join_words(list(dict.fromkeys(titles)))} are not shown here, but in quoted.csv."


def describe_class_table_caveats(scoreboard: Scoreboard, systems: Sequence[str]) -> Iterator[str]:
    """Yield the notes that apply to any table of the per-class scores or confusions of `systems`."""
    about = scoreboard.about
    if about.geocoder:
        yield "A place needs five gold items to be listed."
    if about.unit == "group":
        yield "The groups' items are pooled here, while the other scores are means over groups."
    if has_skipped_items(scoreboard, about.views):
        yield "Only the items that a system answered count."
    yield from describe_replicate_means(scoreboard, systems)
    yield from describe_percent_format(scoreboard)
