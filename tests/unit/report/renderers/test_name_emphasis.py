"""The emphasis on the words that distinguish the system names in a finding."""

from evalrunner.report.document import Sentence
from evalrunner.report.renderers.name_diff import mark_distinctive_tokens


def test_only_distinguishing_words_are_emphasized():
    expected = {"Llama-3.2-11B-Vision-Instruct": ["11B"], "Llama-3.2-90B-Vision-Instruct": ["90B"], "o3": ["o3"]}
    sentences = [Sentence.from_marked("\0{}\0 leads \0{}\0 and \0{}\0.".format(*expected))]
    for name, expected_words in expected.items():
        assert [
            word for word, is_emphasized in mark_distinctive_tokens(name, sentences) if is_emphasized
        ] == expected_words
