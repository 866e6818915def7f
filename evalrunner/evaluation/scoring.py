"""Computes the scores, intervals and paired tests of a view or of precomputed scores."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations

import numpy as np

from evalrunner.data.view_kinds import DISTANCE
from evalrunner.data.views import View
from evalrunner.evaluation.estimation import analyze_metrics, batch_blocks, estimate_score, iterate_blocks
from evalrunner.evaluation.plan import Plan
from evalrunner.evaluation.rescoring import build_rescoring_function
from evalrunner.evaluation.table_rows import TableRows
from evalrunner.metrics.classification import coverage
from evalrunner.metrics.metric import Metric
from evalrunner.metrics.tally import Block, Pair, Selection, Tally
from evalrunner.results.schema import Batch, Rows, TableSchema
from evalrunner.results.standard_tables import ANSWERED, DETECTABLE, GROUPS, REPLICATES, SCORES, TESTS
from evalrunner.stats import SIGNIFICANCE_TESTS, Comparisons, PairedAnalysis, PairedSample, Pairs, SignificanceTestInput
from evalrunner.stats.estimates import (
    Estimate,
    GroupMean,
    Macro,
    PlainScore,
    PrecomputedShare,
    Replicated,
    Share,
    list_replicates,
)
from evalrunner.stats.estimates.class_scores import MacroTerms
from evalrunner.stats.procedures.randomization import RandomizationTest
from evalrunner.task_api.task_data import PrecomputedScore
from evalrunner.utils.arrays import Bools, Ints

Tabulate = Callable[[Block], Mapping[TableSchema, Rows]]  # see `Task.tabulate`
NO_INTERVAL = (np.nan, np.nan, "")  # the limits and the method


def score_view(view: View, plan: Plan, tabulate: Tabulate) -> TableRows:
    """Return the rows of the scores and tests that `plan` has for `view`, and those that `tabulate` gives."""
    rows = TableRows()
    metrics = plan.list_metrics(view)
    for blocks in batch_blocks(iterate_blocks(view, None, list(combinations(view.systems, 2)))):
        randomization = _prepare_randomization(metrics, blocks[0], plan)
        for metric, analysis in analyze_metrics(metrics, blocks):
            for index, block in enumerate(blocks):
                if block.systems:
                    rows.extend(SCORES, build_score_rows(metric, block, analysis, index))
                    rows.extend(GROUPS, _build_group_rows(metric, block, analysis.samples[index].estimates))
                    rows.extend(REPLICATES, _build_replicate_rows(metric, block, analysis.samples[index].estimates))
            rescorers = [partial(build_rescoring_function, metric, block.selection) for block in blocks]
            test_input = SignificanceTestInput(analysis, randomization, rescorers, not metric.uses_uncertainty)
            _add_tests(rows, view.name, metric.id, test_input, plan, view.baselines)
            del analysis, test_input  # before the next are built: they can hold a value per item and system
        for block in blocks:
            rows.merge(tabulate(block))
    rows.extend(ANSWERED, _build_answered_rows(view, plan))
    return rows


def compare_within(view: View, metric: Metric, scope: Ints, pairs: Sequence[Pair]) -> Iterator[tuple]:
    """Yield the paired test of `metric` on the items `scope` of `view`, for each of `pairs` that has one.

    A row has the two systems, the item count, the two scores, and the columns of TESTS from `statistic` on.
    """
    for blocks in batch_blocks(iterate_blocks(view, scope, pairs, include_systems=False)):
        ((_, analysis),) = analyze_metrics([metric], blocks)
        sizes = np.repeat([block.selection.reported_size for block in blocks], [len(s.pairs) for s in analysis.samples])
        systems = analysis.pairs.take_sides(np.array(analysis.pairs.systems, object))
        is_tested = ~np.isnan(analysis.comparisons.p)
        columns = [column[is_tested] for column in (*systems, sizes, *analysis.values)]
        columns += _build_test_columns(analysis.comparisons, is_tested)
        yield from zip(*(column.tolist() for column in columns), strict=True)


def score_precomputed(scores: Sequence[PrecomputedScore], plan: Plan) -> TableRows:
    """Return the rows of precomputed `scores`, which have no intervals, and the tests of `plan` that fit them."""
    rows = TableRows()
    rows.extend(SCORES, [(s.view, s.system, s.metric.id, s.value, np.nan, np.nan, s.item_count, "") for s in scores])
    columns: dict[tuple[str, str], dict[str, Estimate]] = defaultdict(dict)
    for score in scores:
        if score.item_count is not None:
            estimate = (
                PrecomputedShare(score.value, score.item_count)
                if score.metric.form is Share
                else PlainScore(score.value)
            )
            columns[score.view, score.metric.id][score.system] = estimate
    for (view, metric), by_system in columns.items():
        analysis = PairedAnalysis([PairedSample(by_system, Pairs.from_names(list(combinations(by_system, 2))))])
        _add_tests(rows, view, metric, SignificanceTestInput(analysis), plan)
    return rows


def build_score_rows(metric: Metric, block: Block, analysis: PairedAnalysis, index: int) -> Iterator[tuple]:
    """Yield the rows of SCORES for `metric` on `block`, whose sample in `analysis` is at `index`."""
    selection = block.selection
    if not len(selection.gold_rows):
        return
    estimates, intervals = analysis.samples[index].estimates, analysis.intervals[index]
    n = len(selection.gold_rows) if metric is coverage else selection.reported_size
    for system in block.systems:
        value = estimates[system].value if system in estimates else np.nan
        low, high, method = intervals.get(system, NO_INTERVAL)
        yield selection.view.name, system, metric.id, value, low, high, n, method


def _prepare_randomization(metrics: Sequence[Metric], block: Block, plan: Plan) -> RandomizationTest | None:
    """Return the randomization test if `plan` has it for any of `metrics`. `block` supplies an example of each."""
    if not (tested := [metric for metric in metrics if "randomization" in plan.list_tests(metric.id)]):
        return None
    tallies = [runs[0] for runs in block.tallies.values()][:1] if len(block.selection.rows) else []
    examples = [metric.estimate(tally) for metric in tested if metric.form is Macro for tally in tallies]
    terms = [example.terms for example in examples if type(example) is Macro and isinstance(example.terms, MacroTerms)]
    return RandomizationTest(plan.resamples, plan.seed, dict.fromkeys(terms))


def _build_group_rows(metric: Metric, block: Block, estimates: Mapping[str, Estimate]) -> Iterator[tuple]:
    for system in block.systems:
        runs = list_replicates(estimates[system]) if system in estimates else []
        if by_run := [run.values for run in runs if isinstance(run, GroupMean)]:
            for group, value in zip(block.selection.groups, np.mean(by_run, axis=0).tolist(), strict=True):
                yield block.selection.view.name, system, group, metric.id, value


def _build_replicate_rows(metric: Metric, block: Block, estimates: Mapping[str, Estimate]) -> Iterator[tuple]:
    view = block.selection.view
    for system in block.systems:
        if isinstance(mean := estimates.get(system), Replicated):
            for run, replicate in zip(view.runs_by_system[system], mean.replicates, strict=True):
                yield view.name, system, run.removeprefix(f"{system}/"), metric.id, replicate.value


def _build_answered_rows(view: View, plan: Plan) -> Iterator[tuple]:
    """Yield each system's scores on the items of `view` that it answered, if unanswered items are penalized."""
    if view.kind != DISTANCE or view.rules.missing != "worst":
        return
    metrics = [metric for metric in plan.list_metrics(view) if metric.penalizes_missing]
    for system, runs in view.runs_by_system.items():
        if not view.incomplete_runs.isdisjoint(runs):
            tallies = [Tally(Selection(view, None, frozenset([run])), run) for run in runs]
            yield from ((view.name, system, metric.id, estimate_score(metric, tallies).value) for metric in metrics)


def _add_tests(
    rows: TableRows,
    view: str,
    metric: str,
    test_input: SignificanceTestInput,
    plan: Plan,
    baselines: Container[str] = (),
) -> None:
    """Add to `rows` the tests of `plan` for `metric` in `view`, and the detectable differences without `baselines`."""
    analysis, pairs = test_input.analysis, test_input.analysis.pairs
    if not len(pairs):
        return
    pair_columns = [*pairs.take_sides(np.array(pairs.systems, object)), np.subtract(*analysis.values)]
    for name in plan.list_tests(metric):
        comparisons = SIGNIFICANCE_TESTS[name].run(test_input)
        if not (is_tested := ~np.isnan(comparisons.p)).any():
            continue
        *columns, methods, standard_error, degrees_of_freedom = _build_test_columns(comparisons, is_tested)
        method = methods[0] if methods.tolist().count(methods[0]) == len(methods) else methods
        columns = [
            *(column[is_tested] for column in pair_columns),
            *columns,
            method,
            standard_error,
            degrees_of_freedom,
        ]
        rows.extend(TESTS, [Batch([view, name, metric, *columns])])
        if name == "paired":
            is_ranked = np.logical_and(*pairs.take_sides([system not in baselines for system in pairs.systems]))
            if (is_counted := is_tested & is_ranked).any():
                detectable = analysis.compute_detectable_differences(plan.alpha)
                rows.extend(DETECTABLE, [Batch([view, metric, detectable[is_counted]])])


def _build_test_columns(comparisons: Comparisons, is_tested: Bools) -> list[np.ndarray]:
    """Return the columns of TESTS from `statistic` on, for the `comparisons` where `is_tested`.

    `p_adjusted` is NaN until the p-values of all pairs are known.
    """
    statistic, p, *others = comparisons if is_tested.all() else (column[is_tested] for column in comparisons)
    return [statistic, p, np.broadcast_to(np.nan, len(p)), *others]
