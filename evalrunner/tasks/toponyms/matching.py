"""Match a run's spans to the gold's, one to one.

The rules are `exact` (equal offsets), `near` (equal texts and close midpoints, as in Gritta et al.) and `text` (equal
texts anywhere in the document). Texts are compared case-insensitively.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

MAX_MIDPOINT_DISTANCE = 10  # in characters, exclusive


class Span(NamedTuple):
    """A toponym's position in a document, and its text."""

    document: str
    start: int
    end: int
    text: str


# For each rule, what two spans must share to match in its first pass. `text` is for offsets that are not comparable.
KEY_BUILDERS: dict[str, Callable[[Span], tuple]] = {
    "exact": lambda span: (span.document, span.start, span.end),
    "near": lambda span: (span.document, span.start, span.end, span.text.lower()),
    "text": lambda span: (span.document, span.text.lower()),
}


def match_spans(gold_spans: Sequence[Span], predicted_spans: Sequence[Span], rule: str) -> dict[int, int]:
    """Return the index in `gold_spans` for the index of each of `predicted_spans` that matches under `rule`.

    Every gold span in turn takes the first unmatched prediction that satisfies `rule`. Under `near`, the spans with
    equal offsets are matched before all others.
    """
    build_key = KEY_BUILDERS[rule]
    indices_by_key: dict[tuple, list[int]] = defaultdict(list)
    for index in reversed(range(len(predicted_spans))):  # each list ends with its first prediction
        indices_by_key[build_key(predicted_spans[index])].append(index)
    matches = {
        indices.pop(): gold_index
        for gold_index, key in enumerate(map(build_key, gold_spans))
        if (indices := indices_by_key.get(key))
    }
    return matches | _match_near_spans(gold_spans, predicted_spans, matches) if rule == "near" else matches


def _match_near_spans(
    gold_spans: Sequence[Span], predicted_spans: Sequence[Span], earlier_matches: dict[int, int]
) -> dict[int, int]:
    """Return the matches by equal texts and close midpoints among the spans that are not in `earlier_matches`."""
    build_key, matched_gold_indices = KEY_BUILDERS["text"], set(earlier_matches.values())
    unmatched_by_key: dict[tuple, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index in reversed(range(len(predicted_spans))):
        if index not in earlier_matches:
            span = predicted_spans[index]
            unmatched_by_key[build_key(span)][span.start + span.end].append(index)  # by twice the midpoint
    positions_by_key = {key: sorted(by_position) for key, by_position in unmatched_by_key.items()}

    matches = {}
    for gold_index, span in enumerate(gold_spans):
        if gold_index in matched_gold_indices or (key := build_key(span)) not in positions_by_key:
            continue
        near_positions = _find_near_positions(positions_by_key[key], span.start + span.end)
        if candidates := [indices for position in near_positions if (indices := unmatched_by_key[key][position])]:
            matches[min(candidates, key=lambda indices: indices[-1]).pop()] = gold_index
    return matches


def _find_near_positions(sorted_positions: list[int], position: int) -> list[int]:
    """Return those of `sorted_positions` whose midpoints are within `MAX_MIDPOINT_DISTANCE` of that of `position`."""
    start = bisect_right(sorted_positions, position - 2 * MAX_MIDPOINT_DISTANCE)
    return sorted_positions[start : bisect_left(sorted_positions, position + 2 * MAX_MIDPOINT_DISTANCE)]
