"""The sentences of the methods paragraph on intervals, tests and the multiplicity correction."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

import pandas as pd

from evalrunner.report.document import CitedSentence
from evalrunner.report.scoreboard import Scoreboard
from evalrunner.results.standard_tables import HEAD_TO_HEAD
from evalrunner.stats import METHODS, SIGNIFICANCE_TESTS, list_method_ids
from evalrunner.utils.text import join_words

CORRECTION_METHOD = "holm"  # the method behind every `p_adjusted` column
CONFIDENCE_LEVEL_SENTENCE = CitedSentence(
    "Confidence intervals are at the 95% level, with no adjustment for multiplicity."
)


def describe_inference(scoreboard: Scoreboard) -> Iterator[CitedSentence]:
    """Yield the sentences on the confidence level, the methods that were used, and the correction."""
    results = scoreboard.results
    subset_tests = results.get_table_or_empty(HEAD_TO_HEAD)
    test_row_counts = _count_rows(results.tests, "view", "test", "metric", "method")
    if any(table["low"].notna().any() for table in (results.scores, results.tests, subset_tests)):
        yield CONFIDENCE_LEVEL_SENTENCE
    yield from _describe_methods(scoreboard, test_row_counts.keys())
    yield from map(CitedSentence, _describe_test_settings(scoreboard, {test for _, test, _, _ in test_row_counts}))
    if test_row_counts or len(subset_tests):
        yield from _describe_correction(scoreboard, _compute_family_sizes(test_row_counts), not subset_tests.empty)
    if results.correlations["tau"].notna().any():
        yield CitedSentence("The rankings under two metrics are compared by Kendall's τ-b.")


def describe_metric_definitions(scoreboards: Iterable[Scoreboard]) -> Iterator[CitedSentence]:
    """Yield the definitions of those metrics of `scoreboards` that have one in `METHODS`, and were computed here."""
    abouts = (scoreboard.about for scoreboard in scoreboards if not scoreboard.about.published)
    return map(describe_method, list_method_ids(info.method for about in abouts for info in about.metrics.values()))


def describe_methods(scoreboard: Scoreboard) -> Iterator[CitedSentence]:
    """Yield only the sentences on the methods that were used."""
    return _describe_methods(scoreboard, _count_rows(scoreboard.results.tests, "view", "test", "metric", "method"))


def _describe_methods(scoreboard: Scoreboard, test_keys: Collection[tuple[str, ...]]) -> Iterator[CitedSentence]:
    """Yield the sentence of each method that a `method` column names, with the metrics that it was used for.

    `test_keys` are the distinct `(view, test, metric, method)` of the `tests` table.
    """
    results, primary_test = scoreboard.results, scoreboard.primary_test
    primary_uses = [(metric, method) for _, test, metric, method in test_keys if test == primary_test]
    further_uses = [(metric, method) for _, test, metric, method in test_keys if test != primary_test]
    subset_tables = results.slices, results.get_table_or_empty(HEAD_TO_HEAD)
    main_methods = _group_by_method([*_count_rows(results.scores, "metric", "method"), *primary_uses])
    subset_methods = _group_by_method(use for table in subset_tables for use in _count_rows(table, "metric", "method"))
    further_methods = _group_by_method(further_uses)

    if len(main_methods) > 1:
        yield CitedSentence(
            "The method of each interval and test depends on the data; "
            "parentheses give the metrics for which a method was used at least once on the whole test set."
        )
    for method in list_method_ids([*main_methods, *subset_methods]):
        if method in main_methods:
            yield describe_method(method, _format_metrics(scoreboard, main_methods[method]))
        else:
            yield describe_method(method, "only within classes or slices")
    if further_methods and primary_test:
        yield CitedSentence("The following further tests are not used for significance marks.")
    for method in list_method_ids(further_methods):
        if method not in main_methods:
            yield describe_method(method, _format_metrics(scoreboard, further_methods[method]))


def _compute_family_sizes(test_row_counts: Mapping[tuple[str, ...], int]) -> set[int]:
    """Return the distinct numbers of pairs in a family: the rows of `tests` with one view, test and metric."""
    sizes = Counter[tuple[str, ...]]()
    for (view, test, metric, _), row_count in test_row_counts.items():
        sizes[view, test, metric] += row_count
    return set(sizes.values())


def _count_rows(table: pd.DataFrame, *columns: str) -> dict[tuple[str, ...], int]:
    """Return the row count of `table` for each combination of values in `columns`, in order of appearance."""
    sizes = table.groupby(list(columns), sort=False, dropna=False).size()
    return dict(zip(sizes.index, sizes.tolist(), strict=True))


def _group_by_method(uses: Iterable[tuple[str, ...]]) -> dict[str, set[str]]:
    """Return the metrics by method id, from `uses`: pairs of a metric and a cell of a `method` column."""
    metrics_by_method = defaultdict(set)
    for metric, cell in uses:
        for method in list_method_ids([cell]):
            metrics_by_method[method].add(metric)
    return metrics_by_method


def describe_method(method: str, scope: str = "") -> CitedSentence:
    """Return the sentence of `method` with its citations, and then any `scope` in parentheses."""
    entry = METHODS[method]
    return CitedSentence(entry.sentence.removesuffix("."), entry.citations, f" ({scope})." if scope else ".")


def _format_metrics(scoreboard: Scoreboard, metrics: set[str]) -> str:
    """Return "for" and the labels of `metrics` or, if that is shorter, the labels of the scored metrics not in it."""
    all_metrics = scoreboard.about.metrics
    scored_metrics = {key.metric for key, scores in scoreboard.all_runs_ranking.scores.items() if scores}
    scored_labels = scoreboard.list_labels(metric for metric in all_metrics if metric in scored_metrics)
    included_labels = scoreboard.list_labels(metric for metric in all_metrics if metric in metrics)
    excluded_labels = [label for label in scored_labels if label not in included_labels]
    if len(excluded_labels) + 2 < len(included_labels):
        return "for all metrics" + (f" except {join_words(excluded_labels)}" if excluded_labels else "")
    return f"for {join_words(included_labels)}"


def _describe_test_settings(scoreboard: Scoreboard, tests: set[str]) -> Iterator[str]:
    about = scoreboard.about
    if "randomization" in tests:
        resample_count = scoreboard.results.config["stats"]["resamples"]
        yield f"The randomization test uses {resample_count:,} resamples with seed {about.seed}."
    has_clusters = any(design.cluster_counts for design in (about.designs or {}).values())
    names = [METHODS[test].name for test in list_method_ids(tests) if SIGNIFICANCE_TESTS[test].is_from_paper]
    if has_clusters and names:
        yield f"The {join_words(names)} {'ignores' if len(names) == 1 else 'ignore'} the clusters."


def _describe_correction(scoreboard: Scoreboard, family_sizes: set[int], has_subsets: bool) -> Iterator[CitedSentence]:
    """Yield the correction, its families and the significance level. `family_sizes` are counts of pairs."""
    about, max_size = scoreboard.about, max(family_sizes, default=0)
    families = []
    if max_size > 1:
        size = f"{'up to ' if len(family_sizes) > 1 else ''}{max_size:,}"
        noun = "runs" if scoreboard.is_by_team else "systems"
        has_baselines = len(about.ranked_systems) < len(scoreboard.all_runs_ranking.compared_systems)
        baselines = ", baselines included," if has_baselines else ""
        families.append(f"the pairs of {noun}{baselines} under one metric and test ({size} comparisons)")
    if has_subsets:
        families.append("one pair's comparisons within all classes and slices")
    if families:
        yield describe_method(CORRECTION_METHOD)
        yield CitedSentence(f"A family consists of {', or of '.join(families)}.")
    if max_size != 1:
        yield CitedSentence(f"A difference is significant if its adjusted p-value is at most {about.alpha:g}.")
    else:
        yield CitedSentence(
            f"Each metric has one comparison on the whole test set, which is significant at p ≤ {about.alpha:g}."
        )
    if (metric_count := len(scoreboard.tested_columns)) > 1 and len(scoreboard.ranked_systems) > 1:
        yield CitedSentence(
            f"Claims of a significant lead are also Bonferroni-corrected for the {metric_count} main metrics."
        )
