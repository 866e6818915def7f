"""Tokenization, and the selection of location-indicative words."""

import numpy as np
import pytest
from scipy.sparse import csr_matrix

from evalrunner.baselines.models.words import select_indicative_words, tokenize_text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I LOVE #Zagreb, @Ana_1! a@b", ["i", "love", "#zagreb", "@ana_1", "a", "b"]),
        ("see HTTPS://www.Index.hr/a?b=1 or www.b92.net.", ["see", "or", "index.hr", "b92.net"]),
        ("C\u030cas Čas ćas İzmir Straße ＡＢ", ["čas", "čas", "ćas", "izmir", "strasse", "ab"]),
        ("Београд हिन्दी 서울", ["београд", "हिन्दी", "서울"]),
        ("JR東京駅。犬 ไทย", ["jr", "東京", "京駅", "犬", "ไท", "ทย"]),
        ("go🇭🇷🇷🇸❤️", ["go", "🇭🇷", "🇷🇸", "❤"]),
        ("w0 wa w2ubl", ["w0", "wa", "w2ubl"]),
    ],
    ids=["hashtags", "urls", "normalization", "spaced_scripts", "unspaced_scripts", "emoji", "alphanumeric"],
)
def test_tokenize_text_returns_expected_tokens(text, expected):
    assert tokenize_text(text) == expected


def test_select_indicative_words_keeps_ties_at_cutoff():
    counts = csr_matrix([[1.0, 1, 0, 1], [0, 1, 0, 1], [1, 0, 1, 1], [0, 0, 1, 1]])
    assert list(select_indicative_words(counts, np.array([0, 0, 1, 1]), proportion=0.25)) == [1, 2]
