"""Adds to each detectable difference the item count that the difference between the two best systems would need."""

import math

from evalrunner.results.ranking import Ranking
from evalrunner.results.standard_tables import DETECTABLE, PLANNING
from evalrunner.results.tables import ResultTables, ViewMetric, list_records
from evalrunner.stats import compute_required_item_count


def add_required_item_counts(results: ResultTables, ranking: Ranking) -> ResultTables:
    """Return `results` with the columns of `PLANNING` in its table of detectable differences, if it has that table."""
    if DETECTABLE.name not in results.tables:
        return results
    rows = list_records(results.detectable, *DETECTABLE.columns)
    return results.add_table(
        PLANNING, PLANNING.build_frame((*row, *_plan_best_pair(ranking, ViewMetric(*row[:2]))) for row in rows)
    )


def _plan_best_pair(ranking: Ranking, key: ViewMetric) -> tuple[str, str, float, int | None]:
    """Return the two best systems on `key`, their tested difference, and the item count that it would need."""
    about, best_two = ranking.about, list(ranking.rank_systems(key, ranking.ranked_systems))[:2]
    if len(best_two) < 2:
        return "", "", math.nan, None
    first, second = best_two
    test = ranking.significance.find_pair(key, best_two, "system_a", "difference", "standard_error", "method")
    if test is None:
        return first, second, math.nan, None
    system_a, difference, standard_error, method = test
    # Under task.missing=skip or common, scaling the whole test set keeps the proportion of its items that are compared.
    assert about.designs is not None
    item_count = about.designs[key.view].item_count
    required_count = compute_required_item_count(difference, standard_error, item_count, method, about.alpha)
    return first, second, difference if system_a == first else -difference, required_count
