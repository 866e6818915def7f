"""Derives corrected p-values, ranks, rank correlations and the concordance of tests from the scores and tests."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from evalrunner.evaluation.plan import Plan
from evalrunner.results.ranking import Ranking
from evalrunner.results.standard_tables import CONCORDANCE, CORRELATIONS, DETECTABLE, RANKING, TESTS
from evalrunner.results.tables import ResultTables, list_records
from evalrunner.stats import MIN_SYSTEMS, SIGNIFICANCE_TESTS, adjust_holm, compute_concordance, compute_tau_b
from evalrunner.utils.arrays import Floats

# By test and metric, for each pair of systems: 1 or -1 where it differs significantly, and otherwise 0.
Decisions = dict[tuple[str, str], Floats]
FAMILY_COLUMNS = ["view", "test", "metric"]


def add_comparisons(results: ResultTables, plan: Plan) -> ResultTables:
    """Return `results` with corrected p-values, and the tables that compare its metrics and the tests of `plan`."""
    about, tests = results.about, adjust_p_values(results.tests)
    single_runs = [system for system in about.ranked_systems if about.systems[system].replicates == 1]
    results = results.add_table(TESTS, tests).add_table(CONCORDANCE, build_concordance(tests, single_runs, plan))
    if DETECTABLE.name in results.tables:
        results = results.add_table(DETECTABLE, summarize_detectable(results.detectable))
    return results.add_table(CORRELATIONS, build_correlations(results.scores, about.ranked_systems))


def adjust_p_values(tests: pd.DataFrame, family: Sequence[str] = FAMILY_COLUMNS) -> pd.DataFrame:
    """Return `tests` with Holm's `p_adjusted`, corrected within the rows that agree in the columns `family`."""
    p, adjusted = tests["p"].to_numpy(), np.empty(len(tests))
    for rows in tests.groupby(list(family), sort=False).indices.values():
        adjusted[rows] = adjust_holm(p[rows])
    return tests.assign(p_adjusted=adjusted)


def build_correlations(scores: pd.DataFrame, ranked_systems: Sequence[str]) -> pd.DataFrame:
    """Return Kendall's tau-b between the `scores` of `ranked_systems` under every two metrics, in any views."""
    if len(ranked_systems) < MIN_SYSTEMS:
        return CORRELATIONS.build_frame()
    column = {system: i for i, system in enumerate(ranked_systems)}
    rankings: dict[tuple[str, str], Floats] = {}
    for view, system, metric, value in list_records(scores, "view", "system", "metric", "value"):
        if system in column:
            rankings.setdefault((view, metric), np.full(len(ranked_systems), np.nan))[column[system]] = value
    tau, p = (matrix.tolist() for matrix in compute_tau_b(np.array(list(rankings.values()))))
    pairs = combinations(enumerate(rankings), 2)
    return CORRELATIONS.build_frame((*a, *b, tau[i][j], p[i][j]) for (i, a), (j, b) in pairs)


def build_concordance(tests: pd.DataFrame, ranked_systems: Sequence[str], plan: Plan) -> pd.DataFrame:
    """Return how often every two of the paper's `tests` in `plan` agree on `ranked_systems`, by uncorrected p."""
    if len(ranked_systems) < 2:
        return CONCORDANCE.build_frame()

    def iterate_rows() -> Iterator[tuple]:
        for view, decisions in _group_decisions_by_view(tests, ranked_systems, plan.alpha).items():
            planned_keys = (key for p in plan.tests for key in decisions if key[0] == p.test and p.applies_to(key[1]))
            keys = list(dict.fromkeys(planned_keys))
            ssa, ssd = compute_concordance(np.array([decisions[key] for key in keys]))
            for i, j in np.ndindex(ssa.shape):
                yield view, ":".join(keys[i]), ":".join(keys[j]), ssa[i, j], ssd[i, j]

    return CONCORDANCE.build_frame(iterate_rows())


def summarize_detectable(detectable: pd.DataFrame) -> pd.DataFrame:
    """Return the median over pairs of systems of the `detectable` differences, for each view and metric."""
    return detectable.groupby(["view", "metric"], sort=False, as_index=False).median()


def add_ranking(results: ResultTables, ranking: Ranking) -> ResultTables:
    """Return `results` with the table RANKING from `ranking`. Without teams, each system is its own team."""
    ranks = ranking.build_rank_rows(ranking.rank_column) if ranking.rank_column else []
    table = RANKING.build_frame(
        (r.rank, results.about.systems[r.system].team or r.system, r.system, r.value, r.best, r.worst) for r in ranks
    )
    return results.add_table(RANKING, table)


def _group_decisions_by_view(tests: pd.DataFrame, ranked_systems: Sequence[str], alpha: float) -> dict[str, Decisions]:
    sides = (tests[side].factorize() for side in ("system_a", "system_b"))
    first, second = (pd.Index(ranked_systems).get_indexer(names)[codes] for codes, names in sides)
    low, high = np.minimum(first, second), np.maximum(first, second)
    pair_indices, pairs = high * (high - 1) // 2 + low, len(ranked_systems) * (len(ranked_systems) - 1) // 2
    decisions = np.where(tests["p"] <= alpha, np.sign(tests["statistic"]) * np.sign(second - first), 0)
    by_view: dict[str, Decisions] = defaultdict(dict)
    for (view, test, metric), rows in tests.groupby(FAMILY_COLUMNS, sort=False).indices.items():
        if SIGNIFICANCE_TESTS[test].is_from_paper and len(ranked_rows := rows[low[rows] >= 0]):
            by_view[view][test, metric] = np.bincount(pair_indices[ranked_rows], decisions[ranked_rows], pairs).astype(
                float
            )
    return by_view
