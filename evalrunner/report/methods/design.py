"""The sentences of the methods paragraph on the data, missing predictions and sampling units."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from evalrunner.data.rules import ABSTENTION_CAN_GAIN, ABSTENTION_LOSES
from evalrunner.data.view_kinds import COMBINED
from evalrunner.report.scoreboard import Scoreboard
from evalrunner.results.provenance import ViewDesign
from evalrunner.results.standard_tables import HEAD_TO_HEAD
from evalrunner.utils.text import format_count, join_words

QUOTED_SCORES_SENTENCE = "Quoted scores are copied from their sources, and take no part in intervals, tests or ranks."


def describe_data(scoreboard: Scoreboard) -> Iterator[str]:
    """Yield the version of evalrunner, and the counts of systems, replicates and items."""
    yield from _describe_counts(scoreboard)
    if scoreboard.about.simulated:
        yield "The data and the systems are simulated."
    if scoreboard.hidden_runs and scoreboard.rank_column:
        title = scoreboard.get_column_title(scoreboard.rank_column)
        yield f"Each team is represented by its run with the best {title}."
    yield from _describe_replicates(scoreboard)


def describe_missing_policy(scoreboard: Scoreboard) -> Iterator[str]:
    """Yield how unanswered items were scored, for the views that have any."""
    about, designs = scoreboard.about, _get_designs(scoreboard)
    views_by_policy = defaultdict(list)
    for view, design in designs.items():
        if design.missing_policy and design.has_missing:
            views_by_policy[design.missing_policy].append(view)
    if about.missing and not views_by_policy and any(design.missing_policy for design in designs.values()):
        yield "No item was left unanswered."
    for policy, views in views_by_policy.items():
        applies_to_all_views = all(
            design.missing_policy == policy or about.views[view] == COMBINED.name for view, design in designs.items()
        )
        scope = "" if applies_to_all_views else f" for {join_words(views)}"
        if policy == "skip":
            yield (
                f"Each system is scored{scope} on the items that it answered, "
                "and a pair is compared on those that both answered."
            )
        elif policy == "common":
            exception = " other than the baselines" if len(about.ranked_systems) < len(about.systems) else ""
            count_text = _format_common_item_count(scoreboard, views)
            yield f"Only the items that all systems{exception} answered{count_text} are scored{scope}."
        else:
            yield f"Unanswered items are kept in the test set{scope}{_describe_penalty(scoreboard, views)}."


def describe_sampling_units(scoreboard: Scoreboard) -> Iterator[str]:
    """Yield the metrics that are means over groups, and what the intervals and the paired test take as independent."""
    results, designs = scoreboard.results, _get_designs(scoreboard)
    if group_count := max((design.group_count for design in designs.values()), default=0):
        labels = scoreboard.list_labels(results.groups["metric"].unique())
        clause = f", and scores are means over groups for {join_words(labels)}" if labels else ""
        yield f"The items belong to {format_count(group_count, 'group')}{clause}."
    if results.scores["low"].isna().all() and not scoreboard.primary_test and HEAD_TO_HEAD.name not in results.tables:
        return  # there is no interval and no test
    views_by_unit = defaultdict(list)
    for view, design in designs.items():
        views_by_unit[bool(design.group_count), tuple(design.cluster_counts)].append(view)
    for (is_grouped, cluster_names), views in views_by_unit.items():
        scope = f" for {join_words(views)}" if len(views_by_unit) > 1 else ""
        partitions = []
        for name in cluster_names:
            cluster_count = max(designs[view].cluster_counts[name] for view in views)
            partitions.append(f"by {name} ({format_count(cluster_count, 'cluster')})")
        if partitions:
            yield f"The sampling units{scope} are clusters of items, formed {join_words(partitions)}."
        else:
            yield f"The {'groups' if is_grouped else 'items'} are taken as independent sampling units{scope}."


def _get_designs(scoreboard: Scoreboard) -> Mapping[str, ViewDesign]:
    return scoreboard.about.designs or {}


def _describe_counts(scoreboard: Scoreboard) -> Iterator[str]:
    about = scoreboard.about
    software, systems_text = f"evalrunner {about.version}", _format_system_count(scoreboard)
    if about.published:
        yield f"We compared the given scores of {systems_text} with {software}, without recomputing them."
        if len(stated_counts := scoreboard.results.scores["n"].dropna()):
            yield f"These scores are on {format_count(stated_counts.max(), 'item')}."
        return
    item_counts = {view: design.item_count for view, design in _get_designs(scoreboard).items()}
    max_count = max(item_counts.values())
    action = f"evaluated {systems_text} on" if about.compares_systems else "scored"
    yield f"We {action} {format_count(max_count, 'item')} with {software}."
    if smaller_views := [f"{view} ({count:,})" for view, count in item_counts.items() if count < max_count]:
        yield f"A subset of the items is used for {join_words(smaller_views)}."


def _format_system_count(scoreboard: Scoreboard) -> str:
    """Return the count of compared systems as prose: "22 runs from 9 teams and 1 baseline"."""
    infos = [info for info in scoreboard.about.systems.values() if not info.section]
    baseline_count = sum(info.baseline for info in infos)
    run_count, team_count = len(infos) - baseline_count, len({info.team for info in infos} - {""})
    texts = []
    if run_count and team_count:
        texts.append(f"{format_count(run_count, 'run')} from {format_count(team_count, 'team')}")
    elif run_count:
        texts.append(format_count(run_count, "system"))
    if baseline_count:
        texts.append(format_count(baseline_count, "baseline"))
    return join_words(texts)


def _describe_replicates(scoreboard: Scoreboard) -> Iterator[str]:
    infos, systems_by_run_count = scoreboard.about.systems, defaultdict(list)
    for system, info in infos.items():
        if info.replicates > 1:
            systems_by_run_count[info.replicates].append(system)
    for run_count, systems in systems_by_run_count.items():
        names = "every system" if len(systems) == len(infos) > 1 else scoreboard.all_runs_ranking.format_names(systems)
        yield f"The scores of {names} are means over {run_count} runs."


def _format_common_item_count(scoreboard: Scoreboard, views: list[str]) -> str:
    """Return the number of scored items in the largest of `views`, in parentheses, or "" if it has no scores."""
    designs, scores = _get_designs(scoreboard), scoreboard.results.scores
    view = max(views, key=lambda name: designs[name].item_count)
    item_counts = scores["n"][(scores["view"] == view) & (scores["metric"] != "coverage")]
    if item_counts.empty:
        return ""
    has_several_views = sum(bool(design.missing_policy) for design in designs.values()) > 1
    return f" ({item_counts.max():,} for {view})" if has_several_views else f" ({item_counts.max():,})"


def _describe_penalty(scoreboard: Scoreboard, views: list[str]) -> str:
    """Return the clauses that say what an unanswered item of `views` does to the main metrics under `worst`."""
    infos, clauses = scoreboard.about.metrics, ""
    metrics = [key.metric for key in scoreboard.main_columns if key.view in views]
    if labels := scoreboard.list_labels(metric for metric in metrics if infos[metric].skipping == ABSTENTION_LOSES):
        clauses += f" and get the worst possible score in {join_words(labels)}"
    if labels := scoreboard.list_labels(metric for metric in metrics if infos[metric].skipping == ABSTENTION_CAN_GAIN):
        clauses += f"; in {join_words(labels)}, they can cost less than a wrong prediction"
    return clauses
