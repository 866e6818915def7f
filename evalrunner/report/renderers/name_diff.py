"""Finds the words that distinguish long, similar system names, such as those of one model's runs."""

import re
from collections.abc import Sequence

from evalrunner.report.document import split_at_names

MAX_SHORT_NAME_LENGTH = 16  # a name up to this length is always highlighted as a whole
TOKEN_PATTERN = re.compile(r"[^\W_]+|[\W_]")  # a word or a single separator


def mark_distinctive_tokens(name: str, sentences: Sequence[str]) -> list[tuple[str, bool]]:
    """Split `name` into `(token, is_distinctive)` pairs.

    A token is distinctive if the most similar other name in `sentences` lacks it. If `name` is short, or no other
    name has more than half of its characters, it is returned as one distinctive token.
    """
    tokens = TOKEN_PATTERN.findall(name)
    all_names = {segment for sentence in sentences for segment, is_name in split_at_names(sentence) if is_name}
    overlaps = (set(tokens).intersection(TOKEN_PATTERN.findall(other)) for other in sorted(all_names - {name}))
    shared_tokens = max(overlaps, key=lambda overlap: sum(map(len, overlap)), default=set())
    shared_length = sum(len(token) for token in tokens if token in shared_tokens)
    if len(name) > MAX_SHORT_NAME_LENGTH and len(name) / 2 < shared_length < len(name):
        return [(token, token not in shared_tokens) for token in tokens]
    return [(name, True)]
