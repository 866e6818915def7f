"""Text helpers for messages and reports."""

import re
from collections.abc import Sequence

BIBTEX_KEY_PATTERN = re.compile(r"[A-Za-z0-9][A-Za-z0-9_:./+-]*")  # these are safe within \cite{}
SUBSCRIPT_PATTERN = re.compile(r"(.*)_\{(.*)\}")
SUBSCRIPT_EXPANSIONS = {"M": "macro", "μ": "micro"}


def split_subscript(label: str) -> tuple[str, str]:
    """Return the base and the subscript of `label`: ("F1", "M") for "F1_{M}", and ("Acc", "") for "Acc"."""
    match = SUBSCRIPT_PATTERN.fullmatch(label)
    return (match[1], match[2]) if match else (label, "")


def expand_subscript(label: str, subscript: str = "") -> str:
    """Return `label` with its subscript, or `subscript`, as a word: "F1 macro" for "F1_{M}"."""
    if not subscript:
        label, subscript = split_subscript(label)
    return f"{label} {SUBSCRIPT_EXPANSIONS.get(subscript, subscript)}".strip()


def join_truncated(names: Sequence[str], max_count: int = 4) -> str:
    """Return `names` as a list in prose of at most `max_count` entries: "a, b, c and 5 more"."""
    return join_words(
        names if len(names) <= max_count else [*names[: max_count - 1], f"{len(names) - max_count + 1} more"]
    )


def join_words(words: Sequence[str]) -> str:
    """Return all of `words` as a list in prose: "a, b and c"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def format_count(count: int, noun: str) -> str:
    """Return `count` with `noun`, in the regular plural if need be: "1,200 items"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def replace_surrogates(text: str) -> str:
    """Return `text` with U+FFFD in place of the undecodable bytes that a file name can contain."""
    return text.encode(errors="surrogateescape").decode(errors="replace")
