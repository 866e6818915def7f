"""Detect a column of a run that is a copy of the gold, and not the system's predictions."""

from collections.abc import Sequence

import numpy as np

from evalrunner.inputs import cells
from evalrunner.inputs.alignment.items import Alignment
from evalrunner.inputs.column_names import (
    LOGIT_WORDS,
    MODEL_WORDS,
    PREDICTION_WORDS,
    PROBABILITY_WORDS,
    NameKind,
    Words,
    classify_name,
)
from evalrunner.inputs.inference.candidate import (
    Candidate,
    CandidateComparer,
    Evidence,
    Form,
    build_choice_error,
    describe_candidate,
    format_choice,
)
from evalrunner.inputs.table import InputTable
from evalrunner.utils.errors import UserError

MIN_COPY_AGREEMENT = 0.95  # a copy of the gold can be older than some corrections
FLAG_VALUES = {"1": 1, "true": 1, "yes": 1, "c": 1, "0": 0, "false": 0, "no": 0, "i": 0}


def is_superseded_copy[C: Candidate](
    table: InputTable, candidate: C, contenders: Sequence[C], comparer: CandidateComparer[C]
) -> bool:
    """Return whether `candidate` equals the gold while another of `contenders` can only be a system's output.

    That is a ranking or class probabilities, a `geocoded` point, a column named like `pred_bert`, or the other half of
    a pandas merge's `_x` and `_y`.
    """

    def get_words(other: C) -> Words:
        return table.get_words(next(iter(other.columns.values()))) if other.columns else ()

    def is_output(other: C) -> bool:
        words, candidate_words = get_words(other), get_words(candidate)
        if len(words) > 1 and words[:-1] == candidate_words[:-1] and {words[-1], candidate_words[-1]} == {"x", "y"}:
            return True
        is_neutral = NameKind.NEUTRAL <= candidate.name_kind <= NameKind.CONFIGURED
        is_derived = other.evidence is Evidence.VALID and (other.form is Form.DISTRIBUTION or "geocoded" in words)
        is_named = other.evidence >= Evidence.WEAK and classify_name(words) is NameKind.PREDICTION
        return is_neutral and (is_derived or is_named)

    is_superseded = candidate.form is Form.DIRECT and any(
        is_output(other) for other in contenders if other is not candidate
    )
    return is_superseded and comparer.compute_agreement(candidate) == 1


def _find_output_columns(rows: Alignment) -> list[int]:
    """Return the columns named as a model's probabilities, logits or scores, unless they are only its confidence."""
    table = rows.table
    columns = [
        column
        for column in table.get_unassigned_columns()
        if (words := set(table.get_words(column))) & (PROBABILITY_WORDS | LOGIT_WORDS)
        or ("score" in words and words & (PREDICTION_WORDS | MODEL_WORDS))
        if table.get_name(column) not in rows.items.column_names and column not in table.aliases
    ]
    if len(columns) == 1:
        values, is_invalid = cells.parse_proportions(table.raw.get_column(columns[0]))
        is_log_probability = not (values > 0).any()
        if is_invalid.mean() < 0.5 and (is_log_probability or not ((values < 0) | (values > 1)).any()):
            return []
    return columns


def check_not_gold_copy[C: Candidate](
    rows: Alignment, selected: C, unread: Sequence[C], comparer: CandidateComparer[C], has_class_columns: bool
) -> None:
    """Refuse a near copy of the gold if `unread`, a flag or unreadable scores suggest other predictions (rule 5)."""
    table = rows.table
    outputs = _find_output_columns(rows) if selected.form is Form.DIRECT and not has_class_columns else []
    flags = [c for c in table.get_unassigned_columns() if classify_name(table.get_words(c)) is NameKind.FLAG]
    if not (unread or flags or outputs) or (agreement := comparer.compute_agreement(selected)) < MIN_COPY_AGREEMENT:
        return
    problem = f"{describe_candidate(table, selected)} agrees with the gold on {agreement:.1%} of the items"
    for column in flags:
        flag = cells.encode_column(rows.get_column(column))
        values = np.array([*(FLAG_VALUES.get(cells.normalize_label(name), np.nan) for name in flag.names), np.nan])
        if (
            not np.isnan(values[:-1]).any()
            and flag.names
            and (mean := np.nanmean(values[flag.codes])) < agreement - 0.01
        ):
            raise UserError(
                f"{problem}, but the column {table.format_columns([column])} marks only {mean:.1%} as correct. So it "
                "looks like a copy of the gold, in a file without predictions. Add the system's predictions, or set "
                f"{format_choice(table, selected)}."
            )
    if alternatives := [other for other in unread if comparer.is_alternative(selected, other)]:
        problem += ", so it may be a copy of the gold, with the answers in another column"
        raise build_choice_error(table, problem, [*alternatives, selected])
    if outputs := [column for column in outputs if column not in selected.columns.values()]:
        raise UserError(
            f"{problem}, so it may be a copy of the gold, and {table.format_columns(outputs)} cannot be read as "
            f"answers. Add the system's predictions, or set {format_choice(table, selected)}."
        )
