"""Find groups of columns that contain a probability, a logit or a score for each class."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from evalrunner.inputs import cells
from evalrunner.inputs.candidates.class_scores import ClassColumns, Scale
from evalrunner.inputs.candidates.ranking import MAX_PROBABILITY_SUM
from evalrunner.inputs.column_names import (
    CONFIDENCE_WORDS,
    GOLD_WORDS,
    LOGIT_WORDS,
    PREDICTION_WORDS,
    PROBABILITY_WORDS,
    Words,
    split_words,
)
from evalrunner.inputs.labels.label_set import LabelSet
from evalrunner.inputs.table import InputTable

MARKER = r"(?:p|probs?|probas?|probabilit(?:y|ies)|scores?|logits?|log[ _]?probs?|preds?|predictions?)"
MARKED_NAME_PATTERNS = (
    re.compile(rf"(?i)(?:\w+[ _.])??{MARKER}(?:[ _.:]class)?[ _.:(\[]+(?P<label>.+?)[)\]]?"),
    re.compile(rf"(?i)(?P<label>.+?)[ _.]{MARKER}"),
    re.compile(rf"(?i)(?:{MARKER}|class[ _.]?)(?P<label>\d+)"),
)
UNINFORMATIVE_WORDS = {"p", "of", "is", "class", "label"}
NEGATION_WORDS = {"not", "non", "no", "neg", "negative", "false"}
SETTING_SCALES = {"probability": Scale.PROBABILITY, "logits": Scale.LOGIT}


@dataclass(frozen=True)
class ClassColumnGroup:
    """Columns whose names fit one `pattern`, in which `*` stands for the class."""

    pattern: str
    columns: ClassColumns
    has_known_classes: bool  # false if the columns are only numbered, and no list of labels gives their order

    @property
    def setting(self) -> dict[str, str]:
        """The entry of `systems.columns` that chooses these columns."""
        return {"logits" if self.columns.scale is Scale.LOGIT else "probability": self.pattern}


def find_explicit_class_columns(table: InputTable, label_set: LabelSet) -> ClassColumnGroup | None:
    """Return the columns that the setting `probability` or `logits` chooses with a pattern, if one does."""
    for role, scale in SETTING_SCALES.items():
        pattern = table.schema.settings.columns.get(role, "")
        if "*" in pattern and role not in table.roles:
            columns = _group_columns(table, label_set).get(pattern, {})
            columns = columns if columns or pattern == "*" else match_pattern(table, pattern)
            if not (group := _build_group(table, pattern, columns, label_set, scale)):
                raise table.build_missing_column_error(role)
            return group
    return None


def find_class_columns(table: InputTable, label_set: LabelSet) -> Iterator[ClassColumnGroup]:
    """Yield the groups of numeric columns that are named or numbered for the classes in `label_set`."""
    for pattern, columns in _group_columns(table, label_set).items() if len(label_set) else ():
        words = set(split_words(pattern))
        is_logit = bool(words & LOGIT_WORDS) or {"log", "prob"} <= words or {"log", "probs"} <= words
        scale = Scale.LOGIT if is_logit else Scale.PROBABILITY if words & PROBABILITY_WORDS else None
        is_enabled = table.is_enabled("logits" if is_logit else "probability") and words.isdisjoint(GOLD_WORDS)
        if is_enabled and (group := _build_group(table, pattern, columns, label_set, scale)):
            yield group


def find_probability_class(words: Words, label_set: LabelSet) -> int | None:
    """Return the class, of two, whose probability a column named `words` contains. None if that cannot be told.

    It is the class in the name, as in `prob_neg` or `p_not_spam`, and otherwise the positive one.
    """
    remaining = [word for word in words if word not in CONFIDENCE_WORDS | PREDICTION_WORDS | UNINFORMATIVE_WORDS]
    if (code := label_set.find_abbreviated_code(" ".join(remaining))) is not None:
        return code
    is_negated = not NEGATION_WORDS.isdisjoint(remaining)
    named = {label_set.find_code(word) for word in remaining if word.isalpha() and word not in NEGATION_WORDS} - {None}
    code = named.pop() if len(named) == 1 else label_set.find_positive_code()
    return 1 - code if is_negated and code is not None else code


def match_pattern(table: InputTable, pattern: str) -> dict[str, int]:
    """Return the unassigned columns whose names fit `pattern`, by the text that its `*` stands for."""
    expression = re.compile("(.+)".join(map(re.escape, pattern.split("*"))))
    matches = ((expression.fullmatch(table.get_name(column)), column) for column in table.get_unassigned_columns())
    return {match[1]: column for match, column in matches if match}


def _group_columns(table: InputTable, label_set: LabelSet) -> dict[str, dict[str, int]]:
    """Return the unassigned columns that can belong to a class, by pattern and then by label or number."""
    columns = table.get_unassigned_columns()
    if not table.raw.has_header:
        numeric = [column for column in columns if _is_numeric_column(table, column)]
        # A column of integers is a label, unless the table is a matrix.
        numeric = numeric if numeric == columns else [c for c in numeric if not table.get_profile(c).is_integer]
        return {"*": {str(index): column for index, column in enumerate(numeric)}}
    groups: dict[str, dict[str, int]] = defaultdict(dict)
    for column in columns:
        name = table.get_name(column)
        if label_set.has_label(name) or name.isdecimal():
            groups["*"][name] = column
        elif match := next(filter(None, (pattern.fullmatch(name) for pattern in MARKED_NAME_PATTERNS)), None):
            pattern = f"{name[: match.start('label')]}*{name[match.end('label') :]}"
            code = None if label_set.has_label(match["label"]) else label_set.find_abbreviated_code(match["label"])
            groups[pattern][match["label"] if code is None else label_set.names[code]] = column
    return groups


def _build_group(
    table: InputTable, pattern: str, columns: dict[str, int], label_set: LabelSet, scale: Scale | None
) -> ClassColumnGroup | None:
    """Match `columns` to classes by name before position. `scale` is None if only the values can tell it."""
    is_list = not table.raw.has_header or pattern.endswith(".*")
    is_numbered = len(columns) > 1 and set(columns) == set(map(str, range(len(columns))))
    named_count = sum(map(label_set.has_label, columns))
    if len(columns) < (1 if len(label_set) == 2 and pattern != "*" and scale is not Scale.LOGIT else 2):
        return None
    is_named = 2 * named_count >= min(len(columns), len(label_set)) and (
        not is_numbered or named_count == len(label_set)
    )
    if not (is_named or (is_numbered and len(columns) >= len(label_set))):
        return None
    if not all(_is_numeric_column(table, column) for column in columns.values()):
        return None
    if scale is None and (scale := _infer_scale(table, columns, label_set)) is None:
        return None
    labels = sorted(columns, key=lambda label: (not label.isdecimal(), int(label) if label.isdecimal() else 0, label))
    ordered = {label: columns[label] for label in labels}  # so that the order in the file cannot break a tie
    if is_numbered and label_set.is_declared and len(columns) == len(label_set) and (is_list or not is_named):
        ordered, is_named = dict(zip(label_set.names, ordered.values(), strict=True)), True
    return ClassColumnGroup(pattern, ClassColumns(ordered, scale), is_named)


def _is_numeric_column(table: InputTable, column: int) -> bool:
    values = table.raw.get_column(column)
    if not cells.parse_proportions(values[:100])[1].all():  # a cheap test first, which rules out texts
        numbers, is_invalid = cells.parse_proportions(values)
        return bool(np.count_nonzero(is_invalid) < np.count_nonzero(~np.isnan(numbers)))
    return False


def _infer_scale(table: InputTable, columns: dict[str, int], label_set: LabelSet) -> Scale | None:
    """Return PROBABILITY if the rows add up to 1, SCORE for other real numbers, and None for integers."""
    matrix = np.column_stack([cells.parse_proportions(table.raw.get_column(column))[0] for column in columns.values()])
    matrix = matrix[np.isfinite(matrix).all(axis=1)]
    if not len(matrix):
        return None
    sums, min_sum = matrix.sum(axis=1), 2 - MAX_PROBABILITY_SUM if len(columns) > 1 else 0
    has_fractions = bool((matrix % 1).any())
    if matrix.min() >= 0 and np.mean((sums >= min_sum) & (sums <= MAX_PROBABILITY_SUM)) > 0.9:
        return Scale.PROBABILITY if has_fractions or (len(columns) > 1 and table.raw.has_header) else None
    # Integers can be labels, as in `pred_0,pred_1`, and so can one column of a matrix without a header.
    is_matrix = table.raw.has_header or bool((matrix % 1).any(axis=0).all())
    return Scale.SCORE if has_fractions and is_matrix and len(columns) >= len(label_set) else None
