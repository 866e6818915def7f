"""Formats the works that a methods paragraph cites, as plain text and as BibTeX."""

from collections.abc import Iterable, Sequence

from evalrunner.report.document import CitedSentence
from evalrunner.report.renderers.escaping import LatexEscaper
from evalrunner.stats import REFERENCES
from evalrunner.utils.text import join_words

VERBATIM_FIELDS = ("pages", "doi", "url")  # BibTeX styles format these themselves


def list_citations(paragraph: Sequence[CitedSentence]) -> list[str]:
    """Return the distinct BibTeX keys that `paragraph` cites, sorted."""
    return sorted({key for sentence in paragraph for key in sentence.citations})


def format_paragraph(paragraph: Sequence[CitedSentence]) -> str:
    """Return `paragraph` as plain text with author-year citations."""
    sentences = []
    for text, citations, suffix in paragraph:
        citation_text = f" [{'; '.join(map(_format_citation, citations))}]" if citations else ""
        sentences.append(text + citation_text + suffix)
    return " ".join(sentences)


def format_reference(key: str) -> str:
    """Return the entry `key` of `REFERENCES` as a line of a reference list."""
    fields = REFERENCES[key].fields
    source = next((fields[name] for name in ("journal", "booktitle", "publisher") if name in fields), "")
    volume = fields.get("volume", "") + (f"({fields['number']})" if "number" in fields else "")
    details = ", ".join(filter(None, [source, volume, fields.get("pages", "").replace("--", "–")]))
    line = f"{fields['author']} ({fields['year']}). {fields['title']}."
    return f"{line} {details}." if details else line


def format_bibtex(keys: Iterable[str]) -> str:
    """Return the entries `keys` of `REFERENCES` as a BibTeX file."""
    escape, entries = LatexEscaper(), []
    for key in keys:
        reference = REFERENCES[key]
        lines = [f"@{reference.entry_type}{{{key},"]
        for name, value in reference.fields.items():
            text = value if name in VERBATIM_FIELDS else escape(value)
            if name == "title":
                text = f"{{{text}}}"  # a second pair of braces preserves the capitals of proper names
            lines.append(f"  {name} = {{{text}}},")
        entries.append("\n".join([*lines, "}\n"]))
    return "\n".join(entries)


def _format_citation(key: str) -> str:
    fields = REFERENCES[key].fields
    surnames = [author.partition(",")[0] for author in fields["author"].split(" and ")]
    authors = join_words(surnames) if len(surnames) <= 2 else f"{surnames[0]} et al."
    return f"{authors}, {fields['year']}"
