"""What "Copy LaTeX" gives for a table that is longer than a page."""

import re

import pytest

from evalrunner.report.document import Cell, Column, Document, Row, Section, Table, Variant
from evalrunner.report.renderers.renderer import Renderer
from tests.support.latex import compile_tables, get_page_text

ROW_COUNT = 100
LONG_TEXT = "Llanfairpwllgwyngyll, Isle of Anglesey, United Kingdom (53.2213, -4.2092) "
COLUMNS = [Column("Error km"), Column("Gold", prose=True)]


def build_long_tables():
    """Return a table with variants, and one without whose tall rows become adjacent when it is sorted."""
    texts = [(f"id{i}x", f"{i % 5}.5", LONG_TEXT * (3 if i % 5 == 4 else 1)) for i in range(ROW_COUNT)]
    rows = [Row(label, [Cell(error, float(error)), Cell(text)]) for label, error, text in texts]
    variants = {(0,): Variant("Worst items", [("50% & more",), *texts])}
    return [
        Table("selected", "Worst items", "A caption.", COLUMNS, rows, variants=lambda: variants),
        Table("sorted", "All items", "A caption.", COLUMNS, rows),
    ]


@pytest.fixture(scope="module")
def copied_sources(browser, tmp_path_factory):
    document = Document(
        "Title", "", "signature", sections=[Section("s", "S", tables=build_long_tables(), systems=["a"])]
    )
    path = tmp_path_factory.mktemp("page") / "page.html"
    path.write_text(Renderer(document.signature).render_html(document, {}))
    sources = {}
    with browser.new_page() as page:
        page.goto(path.as_uri())
        for table_id in ("selected", "sorted"):
            page.click(f"#table-{table_id} .columns th:nth-child(2) button")
            page.click(f"#table-{table_id} .copy")
            sources[table_id] = page.input_value(f"#table-{table_id} textarea")
    return sources


@pytest.mark.parametrize("venue", ["acl", "llncs"])
@pytest.mark.parametrize("table_id", ["selected", "sorted"])
def test_copy_of_long_table_keeps_every_row_on_a_page(copied_sources, table_id, venue):
    pages = compile_tables(venue, [copied_sources[table_id]])
    text = "".join(get_page_text(character for character in page if character.y0 > 0) for page in pages)
    expected_order = sorted(range(ROW_COUNT), key=lambda index: -(index % 5))
    assert list(map(int, re.findall(r"id(\d+)x", text))) == expected_order
    assert text.count("50%&more") == (text.count("Errorkm") if table_id == "selected" else 0)
