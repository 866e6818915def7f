"""Compiles LaTeX with pdflatex, and reads the resulting PDF."""

import re
import subprocess
from itertools import pairwise
from pathlib import Path

from pdfminer.converter import PDFPageAggregator
from pdfminer.layout import LTChar, LTContainer
from pdfminer.pdfinterp import PDFPageInterpreter, PDFResourceManager
from pdfminer.pdfpage import PDFPage

from tests.support import require, require_program

VENUE_PREAMBLES = {
    # ACL's style is not in TeX Live, so this reproduces its page size, columns and font.
    "acl": r"\documentclass[11pt,twocolumn]{article}\usepackage[a4paper,margin=2.5cm,columnsep=0.6cm]{geometry}"
    r"\usepackage{times}",
    "acmart": r"\documentclass[sigconf,nonacm]{acmart}\usepackage{lmodern}\title{T}\author{A}",
    "IEEEtran": r"\documentclass[conference]{IEEEtran}",
    "llncs": r"\documentclass{llncs}\usepackage{lmodern}",
}
OVERFLOW_PATTERN = re.compile(r"Overfull \\[hv]box \((?!\d\.)[^)]*\).*|Float too large.*")  # by 10 pt or more


def run_pdflatex(source_path):
    """Compile `source_path` in its directory, and return the PDF's path. Fail if any content overflows the page."""
    command = [require_program("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", source_path.name]
    process = subprocess.run(command, cwd=source_path.parent, capture_output=True, text=True, errors="replace")
    assert process.returncode == 0, process.stdout[-2000:]
    assert OVERFLOW_PATTERN.findall(process.stdout) == []
    return source_path.with_suffix(".pdf")


def extract_pdf_text(pdf_path):
    """Return the text of `pdf_path` in content order."""
    return subprocess.check_output([require_program("pdftotext"), "-raw", pdf_path, "-"], text=True)


def compile_report(result_directory):
    """Compile latex/report.tex in `result_directory`, and return the PDF's text."""
    return extract_pdf_text(run_pdflatex(Path(result_directory) / "latex/report.tex"))


def compile_tables(venue, sources):
    """Compile each of `sources` on a new page in the class of `venue`. Return the `LTChar` objects of each page."""
    if venue != "acl":
        class_path = subprocess.run([require_program("kpsewhich"), f"{venue}.cls"], capture_output=True).stdout
        require(class_path, f"{venue}.cls")
    body = "\n".join(f"{source}\n\\clearpage" for source in sources)
    if venue == "acmart":
        body = f"\\maketitle\\clearpage\n{body}"  # acmart switches to two columns at the title
    preamble = VENUE_PREAMBLES[venue] + r"\usepackage[T1]{fontenc}\usepackage{booktabs,graphicx}"
    source_path = Path("paper.tex")
    source_path.write_text(f"{preamble}\n\\begin{{document}}\\pagestyle{{empty}}\n{body}\n\\end{{document}}")
    return list(read_pdf_pages(run_pdflatex(source_path)))


def get_page_text(page):
    """Return the text of a `page` from `compile_tables`. It has no spaces, which TeX does not store as characters."""
    return "".join(character.get_text() for character in page)


def list_digit_sizes(pages):
    """Return the font size, in points, of the digit before each decimal point."""
    return [
        character.size
        for page in pages
        for character, next_character in pairwise(page)
        if character.get_text().isdigit() and next_character.get_text() == "."
    ]


def read_pdf_pages(pdf_path):
    # Unlike `extract_pages`, this skips pdfminer's slow layout analysis.
    resources = PDFResourceManager()
    aggregator = PDFPageAggregator(resources)
    interpreter = PDFPageInterpreter(resources, aggregator)
    with pdf_path.open("rb") as file:
        for page in PDFPage.get_pages(file):
            interpreter.process_page(page)
            yield list(_iterate_characters(aggregator.get_result()))


def _iterate_characters(element):
    if isinstance(element, LTChar):
        yield element
    elif isinstance(element, LTContainer):
        for child in element:
            yield from _iterate_characters(child)
