"""Converts texts to sparse word counts, and selects the location-indicative words."""

import math
import re
import unicodedata
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_matrix
from scipy.special import xlogy
from sklearn.feature_extraction.text import CountVectorizer

from evalrunner.utils.arrays import Floats, Ints
from evalrunner.utils.errors import UserError

# \w does not match combining marks, so alone it would split Hindi or Tamil words.
_COMBINING_MARKS = "".join(c for c in map(chr, range(0x300, 0x10000)) if unicodedata.category(c).startswith("M"))
_FLAG = "[\U0001f1e6-\U0001f1ff]{2}"
_EMOJI = "[\u2600-\u27bf\U0001f300-\U0001faff]"
_TOKEN_PATTERN = re.compile(rf"(?:(?<!\w)[#@])?\w[\w{_COMBINING_MARKS}]*|{_FLAG}|{_EMOJI}")
_URL_PATTERN = re.compile(r"(?:https?://(?:www\.)?|\bwww\.)([\w.-]*\w)[!-~]*")  # the group is the host
# The scripts without spaces between words: Thai, Lao, Burmese, Khmer, kana and Han.
_UNSPACED_SCRIPT_PATTERN = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\U00020000-\U0003ffff]+"
)


def tokenize_text(text: str) -> list[str]:
    """Return the words, hashtags, mentions, emoji and URL hosts of `text`, and the bigrams of unspaced scripts."""
    # Case folding turns the Turkish İ into i and a combining dot. Other accents are kept, because they are regional.
    text = unicodedata.normalize("NFKC", text).casefold().replace("i\u0307", "i")
    hosts = _URL_PATTERN.findall(text)
    text = _URL_PATTERN.sub(" ", text)
    bigrams = [
        span[start : start + 2]
        for span in _UNSPACED_SCRIPT_PATTERN.findall(text)
        for start in range(max(len(span) - 1, 1))
    ]
    return _TOKEN_PATTERN.findall(_UNSPACED_SCRIPT_PATTERN.sub(" ", text)) + hosts + bigrams


def count_words(train_texts: Sequence[str], test_texts: Sequence[str]) -> tuple[csr_matrix, csr_matrix]:
    """Return the word counts of `train_texts` and of `test_texts`, over the vocabulary of `train_texts`."""
    if not any(map(tokenize_text, train_texts)):
        raise UserError("The training texts have no words, so the models of systems.models can't be trained.")
    vectorizer = CountVectorizer(analyzer=tokenize_text, dtype=np.float64)
    return vectorizer.fit_transform(train_texts), vectorizer.transform(test_texts)


def sum_by_class(counts: csr_matrix, classes: Ints) -> csr_matrix:
    """Return the sum of each class's rows of `counts`, of shape (classes, words)."""
    class_indicators = csr_matrix((np.ones(len(classes)), (classes, np.arange(len(classes)))))
    return class_indicators @ counts


def compute_information_gain_ratio(counts: csr_matrix, classes: Ints) -> Floats:
    """Return, for each word, the mutual information of its presence and `classes` over the entropy of its presence."""
    user_count, word_count = counts.shape
    presence = sum_by_class(counts.sign(), classes).tocoo()  # the number of users of each word in each class
    entropies = _compute_scaled_entropy(np.bincount(presence.col, presence.data, word_count), user_count)
    # A class in which no user has the word contributes 0, so the stored entries suffice.
    class_entropies = _compute_scaled_entropy(presence.data, np.bincount(classes)[presence.row])
    gains = entropies - np.bincount(presence.col, class_entropies, word_count)
    return np.divide(gains, entropies, out=np.zeros(word_count), where=entropies > 0)


def _compute_scaled_entropy(positive_counts: Floats | Ints, totals: Ints | int) -> Floats:
    """Return the binary entropy of `positive_counts / totals`, multiplied by `totals`."""
    negative_counts = totals - positive_counts
    return xlogy(totals, totals) - xlogy(positive_counts, positive_counts) - xlogy(negative_counts, negative_counts)


def select_indicative_words(counts: csr_matrix, classes: Ints, proportion: float) -> Ints:
    """Return the columns of the top `proportion` of words by information gain ratio, including ties at the cutoff."""
    ratios = compute_information_gain_ratio(counts, classes).round(9)  # floating-point error must not break a tie
    cutoff = np.sort(ratios)[-math.ceil(proportion * len(ratios))]
    return np.flatnonzero(ratios >= cutoff)
