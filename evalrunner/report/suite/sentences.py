"""Combines the sentences of several data sets."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from evalrunner.utils.text import join_words

COMMON_OPENINGS = ("We ", "The ", "There ", "No item ", "Items ")


def attribute_sentences(sentences_by_dataset: Mapping[str, Iterable[str]]) -> Iterator[str]:
    """Yield each distinct sentence once, after the names of its data sets unless it applies to all.

    Example:
        >>> list(attribute_sentences({"news": ["Shared.", "Own."], "web": ["Shared."]}))
        ['Shared.', 'On news: Own.']
    """
    names_by_sentence: dict[str, dict[str, None]] = defaultdict(dict)
    for name, sentences in sentences_by_dataset.items():
        for sentence in sentences:
            names_by_sentence[sentence][name] = None
    for sentence, names in names_by_sentence.items():
        yield sentence if len(names) == len(sentences_by_dataset) else _prefix_names(list(names), sentence)


def _prefix_names(names: list[str], sentence: str) -> str:
    """Return `sentence` after `names`. A colon keeps its first word as it is, unless that is known to be no name."""
    if sentence.startswith(COMMON_OPENINGS):
        return f"On {join_words(names)}, {sentence[0].lower()}{sentence[1:]}"
    return f"On {join_words(names)}: {sentence}"
