"""Detects the micro averages that equal accuracy, as all of them do when every item is answered."""

from collections.abc import Sequence

from evalrunner.report.scoreboard import Scoreboard
from evalrunner.results.ranking import TIE_DIGITS
from evalrunner.results.tables import ViewMetric

MICRO_METRICS = ("p_micro", "r_micro", "f1_micro")


def drop_redundant_columns(scoreboard: Scoreboard, keys: Sequence[ViewMetric]) -> list[ViewMetric]:
    """Return `keys` without the micro averages that equal an accuracy column in `keys` for every system.

    A column is kept if `report.columns` selects it, if the systems are sorted or ranked by it, or if it has a
    quoted score.
    """

    def get_rounded_scores(key: ViewMetric) -> dict[str, float]:
        return {system: round(score.value, TIE_DIGITS) for system, score in scoreboard.scores[key].items()}

    def is_redundant(key: ViewMetric) -> bool:
        accuracy_key = ViewMetric(key.view, "acc")
        if key.metric not in MICRO_METRICS or accuracy_key not in keys:
            return False
        return get_rounded_scores(key) == get_rounded_scores(accuracy_key)

    required_keys = [scoreboard.sort_column, scoreboard.rank_column, *scoreboard.quoted_scores]
    if scoreboard.settings.columns:
        required_keys += scoreboard.main_columns
    return [key for key in keys if key in required_keys or not is_redundant(key)]
