"""Sanitizes, measures and wraps plain text, for terminals and chart labels."""

import re
import unicodedata

CONTROL_CHARACTER_PATTERN = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
WORD_PATTERN = re.compile(r"[^ _/,+-]+[ _/,+-]*|[ _/,+-]+")  # a word with its trailing separators


def replace_control_characters(text: str) -> str:
    """Replace each control character of `text` with a space. It could move a cursor or end a LaTeX paragraph."""
    return CONTROL_CHARACTER_PATTERN.sub(" ", text)


def measure_display_width(text: str) -> int:
    """Return the number of terminal columns that `text` occupies."""
    if text.isascii():
        return len(text)
    return sum(map(_measure_character_width, text))


def wrap_text(text: str, width: int) -> list[str]:
    """Split `text` into lines of at most `width` columns, after a separator such as a space or hyphen if possible."""
    lines = [""]
    for word in WORD_PATTERN.findall(text):
        tokens = [word] if measure_display_width(word) <= width else list(word)
        for token in tokens:
            if lines[-1] and measure_display_width(lines[-1] + token.rstrip()) > width:
                lines.append("")
            lines[-1] += token
    return lines


def _measure_character_width(character: str) -> int:
    if unicodedata.combining(character):
        return 0
    return 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1
