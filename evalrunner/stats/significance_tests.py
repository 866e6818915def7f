"""The significance tests by id. Each compares all pairs of systems, and gives NaN for those that it does not fit."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from evalrunner.stats.analysis import PairedAnalysis, select_conservative
from evalrunner.stats.elementary_tests import (
    compute_ranks,
    round_off_noise,
    run_paired_t_test,
    run_proportion_test,
    run_sign_test,
    run_wilcoxon_test,
)
from evalrunner.stats.estimates import (
    CurveArea,
    Estimate,
    GroupMean,
    Macro,
    PrecomputedShare,
    Quantile,
    Ratio,
    Replicated,
    Share,
)
from evalrunner.stats.outcomes import Comparisons, concatenate_outcomes
from evalrunner.stats.procedures.randomization import RandomizationTest, Rescorer
from evalrunner.stats.samples import PairedSample
from evalrunner.utils.arrays import Bools, Floats

CHUNK_SIZE = 2**15  # values that are tested at once, so that they fit the processor's cache
PER_CLASS_FORMS = (Macro, GroupMean)
# From the two systems' values, with a row for each pair, and a mask of the values that count. The others are 0.
PerClassTest = Callable[[Floats, Floats, Bools | None], Floats]


@dataclass(frozen=True)
class SignificanceTestInput:
    """One metric's estimates, and the settings of the tests.

    Args:
        analysis: The estimates and the pairs to compare.
        randomization: The randomization test, or None if it is not run.
        rescorers: For each sample, a function that scores swapped predictions.
        can_rescore: False if the metric needs more than the predictions, so that swapping them is meaningless.
    """

    analysis: PairedAnalysis
    randomization: RandomizationTest | None = None
    rescorers: Sequence[Rescorer] = ()
    can_rescore: bool = True

    @cached_property
    def class_values(self) -> tuple[Floats, Bools]:
        """A row for each estimate with the values of its classes or groups, 0 where undefined, and where defined."""
        samples = self.analysis.samples
        rows = [row for sample in samples for row in _iterate_class_values(list(sample.estimates.values()))]
        values = np.full((len(rows), max(map(len, rows))), np.nan)
        for padded, row in zip(values, rows, strict=True):
            padded[: len(row)] = row
        has_value = ~np.isnan(values)
        values[~has_value] = 0
        return values, has_value


@dataclass(frozen=True)
class SignificanceTest:
    """A test that can be named in the setting `tests`.

    Args:
        label: Its label in Figure 5 of Mourad et al.
        run: Compares all pairs.
        forms: The forms of estimate that it can compare.
        is_from_paper: Whether it is one of Mourad et al.'s, which ignore clusters and are compared in Figure 5.
    """

    label: str
    run: Callable[[SignificanceTestInput], Comparisons]
    forms: tuple[type[Estimate], ...] = (Estimate,)
    is_from_paper: bool = True

    def may_fit(self, form: type[Estimate]) -> bool:
        """Return whether a metric that declares `form` may give an estimate that this test can compare."""
        return any(issubclass(form, supported) or issubclass(supported, form) for supported in self.forms)


def _build_comparisons(method: str, outcomes: Floats) -> Comparisons:
    """Return the comparisons by `method`, which gives no interval, from two rows of `outcomes`: statistic and p."""
    return Comparisons.from_count(outcomes.shape[1], method)._replace(statistic=outcomes[0], p=outcomes[1])


def _iterate_class_values(estimates: Sequence[Estimate]) -> Iterator[Floats]:
    """Yield the values of each of one sample's `estimates` for the same classes or groups, with NaN where missing."""
    label_sets = [e.counts.labels for e in estimates if isinstance(e, Macro) and e.counts.union]
    labels = np.unique(np.concatenate(label_sets)) if label_sets else None
    for estimate in estimates:
        if isinstance(estimate, Macro) and labels is not None:
            values = np.full(len(labels), np.nan)
            values[np.searchsorted(labels, estimate.counts.labels)] = estimate.values
            yield values
        else:
            yield estimate.values if isinstance(estimate, PER_CLASS_FORMS) else np.empty(0)


def _run_micro_sign_test(data: SignificanceTestInput) -> Comparisons:
    return _build_comparisons("sign", run_sign_test(*data.analysis.discordant_counts))


def _run_proportion_test(data: SignificanceTestInput) -> Comparisons:
    sums = [e.sums if isinstance(e, Share | PrecomputedShare) else (np.nan, np.nan) for e in data.analysis.estimates]
    first, second = data.analysis.pairs.take_sides(np.array(sums, float))
    return _build_comparisons("proportion", run_proportion_test(*first.T, *second.T))


def _build_per_class_test(label: str, method: str, test: PerClassTest) -> SignificanceTest:
    """Return the test `method`, shown as `label`, that applies `test` to the scores of the classes or groups."""

    def run_test(data: SignificanceTestInput) -> Comparisons:
        estimates, pairs = data.analysis.estimates, data.analysis.pairs
        fits = np.logical_and(*pairs.take_sides([isinstance(estimate, PER_CLASS_FORMS) for estimate in estimates]))
        if not fits.any():
            return Comparisons.from_count(len(pairs))
        (values, has_value), are_groups = data.class_values, any(isinstance(e, GroupMean) for e in estimates)
        parts, has_gaps = [], not has_value.all()
        for chunk in pairs.iterate_chunks(1 + CHUNK_SIZE // values.shape[1]):
            (a, b), is_counted = chunk.take_sides(values), None
            if has_gaps and are_groups:  # a group counts if both systems have a score there
                is_counted = np.logical_and(*chunk.take_sides(has_value))
                a, b = a * is_counted, b * is_counted
            elif has_gaps:  # a class that only one system predicts scores 0 for the other
                is_counted = np.logical_or(*chunk.take_sides(has_value))
            parts.append(test(a, b, is_counted))
        outcomes = np.hstack(parts)
        if are_groups:  # a few groups can have identical differences, which leaves a t-test no variance
            fits &= np.abs(outcomes[0]) < 1e9
        return _build_comparisons(method, np.where(fits, outcomes, np.nan))

    return SignificanceTest(label, run_test, PER_CLASS_FORMS)


def _run_macro_sign_test(a: Floats, b: Floats, is_counted: Bools | None) -> Floats:
    differences = round_off_noise(a - b)
    return run_sign_test(np.count_nonzero(differences > 0, axis=1), np.count_nonzero(differences < 0, axis=1))


def _run_macro_t_test(a: Floats, b: Floats, is_counted: Bools | None) -> Floats:
    return run_paired_t_test(round_off_noise(a - b), is_counted)


def _run_macro_wilcoxon_test(a: Floats, b: Floats, is_counted: Bools | None) -> Floats:
    return run_wilcoxon_test(round_off_noise(a - b), is_counted)


def _run_macro_rank_t_test(a: Floats, b: Floats, is_counted: Bools | None) -> Floats:
    differences = np.zeros(a.shape)
    for row in range(len(a)):
        columns = slice(None) if is_counted is None else is_counted[row]
        ranks = compute_ranks(round_off_noise(np.append(a[row, columns], b[row, columns])))
        differences[row, columns] = np.subtract(*ranks.reshape(2, -1))
    return run_paired_t_test(differences, is_counted)


def _run_randomization_test(data: SignificanceTestInput) -> Comparisons:
    if not data.randomization:
        return Comparisons.from_count(len(data.analysis.pairs))
    by_sample = zip(data.analysis.samples, data.rescorers, strict=True)
    return concatenate_outcomes([_randomize_sample(sample, rescore, data) for sample, rescore in by_sample])


def _randomize_sample(sample: PairedSample, rescore: Rescorer, data: SignificanceTestInput) -> Comparisons:
    """Return the randomization test of the pairs of `sample` whose systems have one run each."""
    estimates = {
        system: estimate
        for system, estimate in sample.estimates.items()
        if not isinstance(estimate, Replicated)
        and (isinstance(estimate, Ratio | Quantile | CurveArea) or data.can_rescore)
    }
    assert data.randomization
    is_tested, pairs = sample.pairs.restrict_to(list(estimates))
    by_partition = []
    for units in sample.partitions:
        outcomes = np.full((2, len(sample.pairs)), np.nan)
        if len(pairs):
            differences = np.subtract(*pairs.take_sides([estimate.value for estimate in estimates.values()]))
            p = data.randomization.compute_p_values(list(estimates.values()), pairs, units, rescore)
            outcomes[:, is_tested] = differences, p
        by_partition.append(_build_comparisons("randomization", outcomes))
    return reduce(select_conservative, by_partition)


SIGNIFICANCE_TESTS = {
    "sign": SignificanceTest("s", _run_micro_sign_test, (Share,)),
    "proportion": SignificanceTest("p", _run_proportion_test, (Share,)),
    "macro_sign": _build_per_class_test("S", "macro_sign", _run_macro_sign_test),
    "macro_t": _build_per_class_test("T", "macro_t", _run_macro_t_test),
    "macro_wilcoxon": _build_per_class_test("T′", "macro_wilcoxon", _run_macro_wilcoxon_test),
    "macro_rank_t": _build_per_class_test("Tr", "macro_rank_t", _run_macro_rank_t_test),
    "paired": SignificanceTest("paired", lambda data: data.analysis.comparisons, is_from_paper=False),
    "randomization": SignificanceTest("randomization", _run_randomization_test, is_from_paper=False),
}
