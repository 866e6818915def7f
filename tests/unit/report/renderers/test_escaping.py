"""Escaping of text for LaTeX."""

import pytest

from evalrunner.report.renderers.escaping import LatexEscaper


@pytest.mark.parametrize(
    ("text", "expected"),
    [("50% of a_b", r"50\% of a\_b"), ("a--b", "a-{}-b"), ("a\nb", "a b"), ("λ", r"$\lambda$")],
    ids=["special_characters", "ligature", "control_character", "greek_letter"],
)
def test_supported_text_is_escaped(text, expected):
    assert LatexEscaper()(text) == expected


def test_accented_greek_word_becomes_one_image():
    escape = LatexEscaper()
    escape("Αθήνα")
    assert list(escape.text_images.values()) == ["Αθήνα"]
