"""Tables in the document classes of real venues, compiled with pdflatex."""

import re

import pytest

from evalrunner import evaluate
from evalrunner.report.renderers.escaping import LatexEscaper
from evalrunner.report.renderers.latex import LatexWriter
from evalrunner.report.scoreboard import Scoreboard
from evalrunner.schema.config import ReportConfig
from evalrunner.task_api.documents import build_report
from tests.support import campaigns
from tests.support.latex import VENUE_PREAMBLES, compile_tables, get_page_text, list_digit_sizes

LONG_NAMES = [f"Llama-3.2-{index}B-Vision-Instruct-Turbo_lr3e-4_λ→{index % 3}" for index in range(40)]


def render_tables(results):
    """Return the LaTeX of every table by id, without the cost of converting the figures."""
    report = build_report(Scoreboard(results, ReportConfig(**results.config["report"])))
    writer = LatexWriter(report.signature)
    return {table.id: writer.render_table(table) for table in report.tables}


@pytest.fixture(scope="module")
def demo_results():
    return evaluate(task="wnut")


@pytest.fixture(scope="module")
def demo_tables(demo_results):
    return render_tables(demo_results)


@pytest.fixture(scope="module")
def long_name_tables():
    return render_tables(evaluate(*campaigns.simulate_geolocation(LONG_NAMES, answered=0.99), granularities="city"))


@pytest.mark.parametrize("venue", VENUE_PREAMBLES)
def test_all_tables_fit_page_with_digits_of_at_least_7_pt(venue, demo_tables, long_name_tables):
    sizes = list_digit_sizes(compile_tables(venue, [*demo_tables.values(), *long_name_tables.values()]))
    assert len(sizes) > 2000
    assert min(sizes) >= 7


def test_main_table_has_one_panel_in_two_column_paper(demo_tables):
    (page,) = compile_tables("acl", [demo_tables["scores"]])
    assert get_page_text(page).count("Albatross") == 1


def test_main_table_splits_between_column_groups_in_lncs(demo_tables):
    (page,) = compile_tables("llncs", [demo_tables["scores"]])
    text = get_page_text(page)
    assert text.count("Albatross") == 2
    assert [text.count(group) for group in ("City", "County", "State", "Country", "Distance")] == [1] * 5


@pytest.mark.parametrize(("table_id", "is_full_width"), [("mistakes-city", False), ("scores", True)])
def test_only_wide_table_spans_both_columns(demo_tables, table_id, is_full_width):
    assert ("table*" in demo_tables[table_id]) == is_full_width


def test_greek_letters_and_arrows_compile_as_symbols():
    escape = LatexEscaper()
    (page,) = compile_tables("acl", [escape("λ=1 → αβ ⇒ Ω x² Δ")])
    assert not escape.text_images
    # The PDF's fonts map the capitals omega and delta to the ohm and increment signs.
    assert re.sub(r"\s", "", get_page_text(page)).translate({0x2126: "Ω", 0x2206: "Δ"}) == "λ=1→αβ⇒Ωx2Δ"


def test_html_with_embedded_latex_of_all_tables_is_under_2_5_megabytes(demo_results):
    assert (demo_results.save("out", formats=["html"]) / "report.html").stat().st_size < 2_500_000
