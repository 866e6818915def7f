"""The HTML report of 40 systems with long names, printed on several pages and on a phone."""

import base64
from collections import Counter

import pytest

from evalrunner import evaluate
from tests.support import browsers, campaigns, wait_until
from tests.support.latex import get_page_text, read_pdf_pages

# Each name fills one line of a legend. The letter Q occurs nowhere else in the report.
SYSTEM_NAMES = [f"Q{index:02}_GEOCLIP_VIT_MP16M" for index in range(40)]
SHOW_ONLY_SCRIPT = """selector => document.head.append(Object.assign(document.createElement("style"), {textContent:
    `header, footer, #findings, section:not(:has(${selector})), figure:not(${selector}) { display: none }`}))"""
LIST_LEGEND_OVERFLOWS_SCRIPT = """() => [...document.querySelectorAll(".role-legend text")].map(
    label => label.getBoundingClientRect().right - label.closest(".chart").getBoundingClientRect().right)"""


@pytest.fixture(scope="module")
def report_url(tmp_path_factory):
    directory = tmp_path_factory.mktemp("layout")
    gold, runs = campaigns.simulate_geolocation(SYSTEM_NAMES, n=100)
    metrics = ["acc", "median_km"]
    evaluate(gold, runs, granularities=["city"], metrics=metrics, tests=[], out=directory, report={"formats": ["html"]})
    return (directory / "report.html").as_uri()


def print_figure(tab, url, selector, path):
    """Print only the figure `selector` of the page at `url`. Return the characters of each page that names a system."""
    is_chromium = isinstance(tab, browsers.ChromiumTab)
    tab.open(url if is_chromium else url + selector, 1366)  # Firefox prints only the charts that are already drawn
    if not is_chromium:
        tab.wait_until_visible(f"{selector} :is(table, svg[style*='max-width'])")
    tab.evaluate(SHOW_ONLY_SCRIPT, selector)
    if is_chromium:
        tab.page.pdf(path=path, prefer_css_page_size=True)
    else:
        response = tab.driver._send_message("WebDriver:Print", {"orientation": "landscape", "shrinkToFit": False})
        path.write_bytes(base64.b64decode(response["value"]))
    pages = [page for page in read_pdf_pages(path) if "Q" in get_page_text(page)]
    assert len(pages) > 1
    return pages


def count_names(pages):
    text = "".join(map(get_page_text, pages))
    return Counter({name: text.count(name) for name in SYSTEM_NAMES})


def test_print_repeats_table_header_on_each_page(tab, report_url, tmp_path):
    pages = print_figure(tab, report_url, "#table-scores", tmp_path / "table.pdf")
    assert count_names(pages) == Counter(SYSTEM_NAMES)
    for page in pages:
        assert "SystemAcc" in get_page_text(page).replace(" ", "")


def test_print_splits_tall_figure_into_legible_panels(tab, report_url, tmp_path):
    pages = print_figure(tab, report_url, "#figure-errors", tmp_path / "figure.pdf")
    assert count_names(pages) == Counter(SYSTEM_NAMES)
    for page in pages:
        assert "Error in km, on a log scale" in get_page_text(page)
        assert min(character.size for character in page) >= 7
    wait_until(lambda: not tab.get_texts(".print-panels"), 10)


def test_legend_fits_phone(tab, report_url):
    tab.open(f"{report_url}#figure-cdf", 390)
    wait_until(lambda: tab.evaluate("() => document.querySelector('#figure-cdf svg')?.style.maxWidth"), 30)
    overflows = tab.evaluate(LIST_LEGEND_OVERFLOWS_SCRIPT)
    assert len(overflows) >= 9
    assert max(overflows) <= 0
