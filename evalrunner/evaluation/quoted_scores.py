"""Matches quoted scores to the columns of an evaluation, and converts percentages to proportions."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from decimal import Decimal

import pandas as pd

from evalrunner.evaluation.plan import Plan
from evalrunner.inputs.cells import normalize_label
from evalrunner.inputs.input_log import InputLog
from evalrunner.inputs.readers.quoted_scores import SETTING, QuotedScore
from evalrunner.metrics.metric import BOUNDS_BY_UNIT, Metric
from evalrunner.results.tables import ViewMetric, list_records
from evalrunner.task_api.task_data import TaskData
from evalrunner.utils.errors import UserError, check_known_names, format_suggestion
from evalrunner.utils.text import BIBTEX_KEY_PATTERN, expand_subscript, join_truncated

# The decimal places from which a number of at most 1 is taken to be a proportion, and not a small percentage.
MIN_PROPORTION_DECIMALS, MIN_PROPORTION_DECIMALS_BESIDE_PERCENTAGES = 2, 3

type Paper = tuple[str, str]  # a quoted system and its source, whose proportions all have one scale


def build_quoted_rows(
    quoted: Sequence[QuotedScore],
    dataset: str | None,
    data: TaskData,
    plan: Plan,
    scores: pd.DataFrame,
    input_log: InputLog,
) -> list[tuple]:
    """Return the rows of the table QUOTED.

    Args:
        quoted: All scores of `systems.quoted`.
        dataset: `systems.quoted_dataset`, which selects among `quoted`.
        data: The task's data, for its metrics.
        plan: The evaluation's plan, for its metrics.
        scores: The computed scores. Each quoted score must belong to one of their columns.
        input_log: Gets a note on how numbers without a percent sign were read.
    """
    if not quoted:
        return []
    columns = _list_columns(data, plan, scores)
    selected = {score: _resolve_column(score, columns) for score in _select_dataset(quoted, dataset)}
    if not selected:
        input_log.note(f"{SETTING} has no scores on the data set '{dataset}'.")
    # The scale is inferred from all data sets, so that every job of a suite reads a system alike.
    proportions = [score for score in quoted if any(columns[key].unit == "share" for key in _match(score, columns))]
    percentage_papers = _find_percentage_papers(proportions)
    _note_scales([score for score in proportions if score in selected], percentage_papers, input_log)

    rows: dict[tuple[str, str, str], tuple] = {}
    for score, key in selected.items():
        is_percentage = score.has_percent_sign or (
            columns[key].unit == "share" and _get_paper(score) in percentage_papers
        )
        number = _convert_number(score, columns[key], is_percentage)
        row = (float(number), _count_decimals(number), _validate_source(score))
        if rows.setdefault((key.view, score.system, key.metric), row) != row:
            raise UserError(
                f"{SETTING}: {score.describe()} occurs twice, with different values or sources. "
                "Give the systems different names."
            )
    return [(*key, *row) for key, row in rows.items()]


def _list_columns(data: TaskData, plan: Plan, scores: pd.DataFrame) -> dict[ViewMetric, Metric]:
    """Return the metric of each column of `scores`."""
    metrics = {ViewMetric(view.name, metric.id): metric for view in data.views for metric in plan.list_metrics(view)}
    metrics |= {ViewMetric(score.view, score.metric.id): score.metric for score in data.precomputed_scores}
    return {key: metrics[key] for key in map(ViewMetric._make, dict.fromkeys(list_records(scores, "view", "metric")))}


def _select_dataset(quoted: Sequence[QuotedScore], dataset: str | None) -> list[QuotedScore]:
    """Return the scores of `dataset`. A table without the column `dataset` applies as a whole."""
    names = list(dict.fromkeys(score.dataset for score in quoted))
    if dataset is None and len(names) > 1:
        raise UserError(
            f"{SETTING} has scores on the data sets {join_truncated(names)}. "
            f"Choose this evaluation's, as in systems.quoted_dataset={names[0]}."
        )
    return [score for score in quoted if dataset is None or score.dataset in ("", dataset)]


def _match(score: QuotedScore, columns: Mapping[ViewMetric, Metric]) -> list[ViewMetric]:
    """Return the `columns` that `score` names by a metric's id or label, with or without the view."""
    name, view = normalize_label(score.metric), normalize_label(score.view)
    keys = []
    for key, metric in columns.items():
        label = expand_subscript(metric.label)
        names = (metric.id, f"{key.view}.{metric.id}", label, f"{key.view} {label}")
        if view in ("", normalize_label(key.view)) and name in map(normalize_label, names):
            keys.append(key)
    return keys


def _resolve_column(score: QuotedScore, columns: Mapping[ViewMetric, Metric]) -> ViewMetric:
    """Return the one of `columns` that `score` names, or raise `UserError`."""
    keys = _match(score, columns)
    if len(keys) > 1:
        choices = ", ".join(".".join(key) for key in keys)
        raise UserError(f"{SETTING}: {score.describe()} matches several columns. Write one of: {choices}.")
    if not keys:
        if score.view and all(normalize_label(key.view) != normalize_label(score.view) for key in columns):
            check_known_names(f"view in {SETTING}", [score.view], (key.view for key in columns))
        names = [key.metric for key in columns if score.view in ("", key.view)]
        raise UserError(
            f"{SETTING}: {score.describe()} is not among this evaluation's metrics."
            f"{format_suggestion(score.metric, names)} Correct or remove it, or add it to `metrics`."
        )
    return keys[0]


def _get_paper(score: QuotedScore) -> Paper:
    return score.system, score.source


def _count_decimals(number: Decimal) -> int:
    return max(-int(number.as_tuple().exponent), 0)


def _find_percentage_papers(proportions: Sequence[QuotedScore]) -> set[Paper]:
    """Return the papers whose `proportions` without a percent sign are percentages, because one exceeds 1.

    Raises:
        UserError: If a number of at most 1 could be either a proportion or a percentage.
    """
    scores_by_paper = defaultdict(list)
    for score in proportions:
        if not score.has_percent_sign and score.number:  # 0 is the same in both scales
            scores_by_paper[_get_paper(score)].append(score)
    has_percentages = any(score.has_percent_sign or score.number > 1 for score in proportions)
    min_decimals = MIN_PROPORTION_DECIMALS_BESIDE_PERCENTAGES if has_percentages else MIN_PROPORTION_DECIMALS
    papers = set()
    for paper, paper_scores in scores_by_paper.items():
        most_precise = max(
            (s for s in paper_scores if s.number <= 1), key=lambda s: _count_decimals(s.number), default=None
        )
        decimals = _count_decimals(most_precise.number) if most_precise else 0
        if percentages := [score.number for score in paper_scores if score.number > 1]:
            papers.add(paper)
            is_ambiguous = decimals > max(map(_count_decimals, percentages))
        else:
            is_ambiguous = decimals < min_decimals
        if is_ambiguous and most_precise:
            number = most_precise.number
            raise UserError(
                f"{SETTING}: {most_precise.describe()} is {number}, which could be a proportion or a percentage. "
                f"Write {number.scaleb(2):f}% or {number}%."
            )
    return papers


def _note_scales(proportions: Sequence[QuotedScore], percentage_papers: set[Paper], input_log: InputLog) -> None:
    """Note in `input_log` how each system's `proportions` without a percent sign were read."""
    unsigned = [score for score in proportions if not score.has_percent_sign]
    for scale, is_percentage in (("percentages", True), ("proportions from 0 to 1", False)):
        systems = [score.system for score in unsigned if (_get_paper(score) in percentage_papers) == is_percentage]
        if systems:
            input_log.note(
                f"The quoted scores of {join_truncated(list(dict.fromkeys(systems)), 8)} were read as {scale}."
            )


def _convert_number(score: QuotedScore, metric: Metric, is_percentage: bool) -> Decimal:
    """Return the number of `score` in the unit of `metric`, or raise `UserError` if it is outside its range."""
    if is_percentage and metric.unit not in ("share", "correlation"):
        raise UserError(f"{SETTING}: {score.describe()} has a percent sign, but {metric.id} is not a proportion.")
    number = score.number.scaleb(-2) if is_percentage else score.number
    low, high = BOUNDS_BY_UNIT.get(metric.unit, (-float("inf"), float("inf")))
    if not low <= float(number) <= high:
        factor, sign = (100, "%") if is_percentage else (1, "")
        expected = f"at least {low}" if high == float("inf") else f"from {low * factor} to {high * factor}{sign}"
        raise UserError(f"{SETTING}: {score.describe()}: expected a value {expected}, found {score.number}{sign}.")
    return number


def _validate_source(score: QuotedScore) -> str:
    if score.source and not BIBTEX_KEY_PATTERN.fullmatch(score.source):
        raise UserError(
            f"{SETTING}: the source of {score.describe()}: expected a BibTeX key such as hays2008, "
            f"found {score.source!r}."
        )
    return score.source
