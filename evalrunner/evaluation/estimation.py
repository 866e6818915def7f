"""Partitions a view into blocks of systems that share their items, and estimates each metric on those."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from evalrunner.data.views import View
from evalrunner.metrics.classification import coverage
from evalrunner.metrics.metric import Metric
from evalrunner.metrics.tally import Block, Pair, Selection, Tally
from evalrunner.stats import PairedAnalysis, PairedSample, Pairs, SamplingUnits
from evalrunner.stats.estimates import Estimate, Replicated
from evalrunner.utils.arrays import Ints

# The limits of one batch: enough blocks to amortize the procedures' overhead, and few enough to need little memory.
MAX_BATCH_PREDICTION_COUNT = 2**19
MAX_BATCH_BLOCK_COUNT = 64


def iterate_blocks(
    view: View, scope: Ints | None, pairs: Sequence[Pair], include_systems: bool = True
) -> Iterator[Block]:
    """Yield the systems and `pairs` of `view`, grouped by the runs that must have answered an item for it to count.

    `scope` holds the indices of the items, or is None for all. Without `include_systems`, only pairs are yielded.
    """
    systems_by_required, pairs_by_required = defaultdict(list), defaultdict(list)
    required_by_system = {system: view.get_required_runs(system) for system in view.systems}
    for system in view.systems if include_systems else ():
        systems_by_required[required_by_system[system]].append(system)
    for a, b in pairs:
        pairs_by_required[required_by_system[a] | required_by_system[b]].append((a, b))
    for required in dict.fromkeys([*systems_by_required, *pairs_by_required]):
        selection = Selection(view, scope, required)
        systems, block_pairs = systems_by_required[required], pairs_by_required[required]
        involved = dict.fromkeys([*systems, *chain.from_iterable(block_pairs)])
        tallies = {system: [Tally(selection, run) for run in view.runs_by_system[system]] for system in involved}
        yield Block(selection, systems, block_pairs, tallies)


def batch_blocks(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    """Yield `blocks` in batches, so that small ones are analysed together."""
    batch, prediction_count = [], 0
    for block in blocks:
        batch.append(block)
        prediction_count += len(block.selection.gold_rows) * len(block.tallies)
        if prediction_count >= MAX_BATCH_PREDICTION_COUNT or len(batch) == MAX_BATCH_BLOCK_COUNT:
            yield batch
            batch, prediction_count = [], 0
    if batch:
        yield batch


def analyze_metrics(metrics: Sequence[Metric], blocks: Sequence[Block]) -> Iterator[tuple[Metric, PairedAnalysis]]:
    """Yield each of `metrics` with its analysis, which has a sample for each of `blocks`."""
    view, pairs = blocks[0].selection.view, [Pairs.from_names(block.pairs) for block in blocks]
    first_proportions = None  # micro P, R and F1 often equal accuracy, and then reuse its intervals and tests
    for metric in metrics:
        samples = [_build_sample(metric, block, block_pairs) for block, block_pairs in zip(blocks, pairs, strict=True)]
        analysis = PairedAnalysis(samples, metric.get_bounds(view), is_heavy_tailed=metric.unit == "km")
        if first_proportions and analysis.has_same_proportions(first_proportions):
            analysis = first_proportions
        elif first_proportions is None and analysis.has_same_proportions(analysis):
            first_proportions = analysis
        yield metric, analysis
        del samples, analysis  # before the next are built: they can hold a value per item and system


def estimate_score(metric: Metric, tallies: Sequence[Tally]) -> Estimate:
    """Return the estimate of `metric` from the `tallies` of one system's run, or of its replicates."""
    return metric.estimate(tallies[0]) if len(tallies) == 1 else Replicated(list(map(metric.estimate, tallies)))


def _build_sample(metric: Metric, block: Block, pairs: Pairs) -> PairedSample:
    """Return the estimates of `metric` on `block` that are defined, with the `pairs` to compare."""
    selection, partitions = block.selection, [SamplingUnits()]
    tallies = block.tallies if len(selection.gold_rows) else {}
    estimates = {s: e for s, runs in tallies.items() if not math.isnan((e := estimate_score(metric, runs)).value)}
    if selection.view.items.clusters is not None and selection.view.items.groups is None:
        # Coverage is over the whole gold, whatever is skipped.
        items = replace(selection, required_runs=frozenset()) if metric is coverage else selection
        partitions = [SamplingUnits(clusters) for clusters in items.clusters]
    return PairedSample(estimates, pairs, partitions)
