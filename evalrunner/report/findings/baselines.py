"""Findings on the systems that are not more accurate than a baseline."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from evalrunner.report.scoreboard import Scoreboard
from evalrunner.results.tables import ViewMetric


def compare_with_baselines(scoreboard: Scoreboard) -> Iterator[str]:
    """Compare each system's accuracy with that of the most accurate constant baseline, by the test if there is one."""
    baselines = [system for system, info in scoreboard.about.systems.items() if info.constant and not info.section]
    keys = [
        key
        for key in _list_accuracy_columns(scoreboard)
        if scoreboard.rank_systems(key, baselines) and scoreboard.rank_systems(key, scoreboard.ranked_systems)
    ]
    tested_keys = [key for key in keys if key in scoreboard.wins]
    keys_by_baseline = defaultdict(list)
    for key in tested_keys or keys:
        keys_by_baseline[scoreboard.find_best(key, baselines)[0]].append(key)
    for baseline, baseline_keys in keys_by_baseline.items():
        yield _describe_comparison(scoreboard, baseline, baseline_keys, is_tested=bool(tested_keys))


def compare_other_tables(scoreboard: Scoreboard) -> Iterator[str]:
    """Yield the systems of `task.other_tables` that are less accurate than the best baseline of their table."""
    for section, systems in scoreboard.systems_by_section.items():
        baselines = [system for system in systems if scoreboard.about.systems[system].baseline]
        if not section or not baselines:
            continue
        for key in _list_accuracy_columns(scoreboard):
            if not (best_baselines := scoreboard.find_best(key, baselines)):
                continue
            baseline, ranks = best_baselines[0], scoreboard.rank_systems(key, systems)
            worse_systems = [system for system in ranks if ranks[system] > ranks[baseline] and system not in baselines]
            if worse_systems:
                yield (
                    f"In {section}, {_format_baseline(scoreboard, baseline)} scores better than "
                    f"{scoreboard.format_names(worse_systems)} on {scoreboard.get_column_title(key)}."
                )


def _list_accuracy_columns(scoreboard: Scoreboard) -> list[ViewMetric]:
    return [key for key in scoreboard.scores if key.metric == "acc"]


def _describe_comparison(scoreboard: Scoreboard, baseline: str, keys: Sequence[ViewMetric], is_tested: bool) -> str:
    """Return which systems are not better than `baseline` in the columns `keys`, or that all are better."""
    comparison = f"{'significantly ' if is_tested else ''}better than {_format_baseline(scoreboard, baseline)}"
    keys_by_names = defaultdict(list)
    for key in keys:
        if systems := _list_systems_not_better(scoreboard, key, baseline):
            keys_by_names[scoreboard.format_names(systems)].append(key)
    if not keys_by_names:
        return f"Every {scoreboard.name_header.lower()} is {comparison} on {scoreboard.join_titles(keys)}."
    cases = [f"{names} on {scoreboard.join_titles(case_keys)}" for names, case_keys in keys_by_names.items()]
    return f"Not {comparison}: {'; '.join(cases)}."


def _list_systems_not_better(scoreboard: Scoreboard, key: ViewMetric, baseline: str) -> list[str]:
    ranks = scoreboard.rank_systems(key, [*scoreboard.ranked_systems, baseline])
    if key in scoreboard.wins:
        return [system for system in ranks if system != baseline and baseline not in scoreboard.wins[key][system]]
    return [system for system in ranks if system != baseline and ranks[system] >= ranks[baseline]]


def _format_baseline(scoreboard: Scoreboard, baseline: str) -> str:
    return "the majority baseline" if baseline == "majority" else f"the baseline {scoreboard.format_name(baseline)}"
