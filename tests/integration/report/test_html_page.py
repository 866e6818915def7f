"""The HTML report in Chromium and Firefox, at laptop and phone widths, as a file and in MLflow's iframe."""

import re
from contextlib import chdir, nullcontext
from types import SimpleNamespace

import pytest

from evalrunner import evaluate
from tests.support import EVALRUNNER, browsers, campaigns, find_free_port, run_server, wait_until
from tests.support.campaigns import SPECIAL_CHARACTER_NAMES
from tests.support.latex import compile_tables, extract_pdf_text, get_page_text
from tests.support.mlflow_store import open_local_store, search_runs

MARKUP = "<img src=x onerror=alert(1)>"
SYSTEM_NAMES = [*SPECIAL_CHARACTER_NAMES, MARKUP, "constructor", "Llama-3.2-90B-Vision-Instruct-Turbo_lr3e-4_seed17"]
SLICE_NAME = "</script>'\"%_"
METRIC_LABEL = "<i>'\"\\"
TITLE = "${x} & <b>"
LAPTOP_WIDTH, PHONE_WIDTH = 1366, 390

NAME_HEADER = "#table-scores .columns th:first-child button"
ACCURACY_HEADER = "#table-scores .columns th:nth-child(2) button"
MEAN_ERROR_HEADER = "#table-scores .columns th:nth-last-child(2) button"

# MLflow's layout has no room for its iframe on a phone, so the iframe is replaced by a copy of the given width.
REPLACE_IFRAME_SCRIPT = """width => {
    const iframe = document.querySelector("iframe"), copy = iframe.cloneNode();
    copy.style.cssText = `position: fixed; inset: 0; z-index: 9999; border: 0; width: ${width}px; height: 700px`;
    iframe.replaceWith(copy);
}"""
SCROLL_TABLE_SCRIPT = """async scrollLeft => {
    const container = document.querySelector("#table-scores .scroll");
    container.style.maxHeight = "200px";
    container.scrollTo(scrollLeft, 150);
    await new Promise(resolve => requestAnimationFrame(() => requestAnimationFrame(resolve)));
    const getBounds = element => element.getBoundingClientRect();
    const [rowHeader, ...cells] = container.querySelector("tbody tr").cells, viewport = getBounds(container);
    const opaqueCells = cells.filter(cell => getComputedStyle(cell).color !== "rgba(0, 0, 0, 0)");
    return {
        partlyCoveredCount: opaqueCells.filter(cell => getBounds(cell).left < getBounds(rowHeader).right - 4).length,
        visibleCount: opaqueCells.filter(cell => getBounds(cell).right <= viewport.right + 1).length,
        isScrolled: container.scrollLeft > 0 && container.scrollTop > 0,
        rowHeaderOffset: Math.abs(getBounds(rowHeader).left - viewport.left),
        columnHeaderOffset: Math.abs(getBounds(container.querySelector("thead")).top - viewport.top),
    };
}"""
# Presses the right arrow key until a tooltip repeats. Returns the child element count of each tooltip, by its text.
COLLECT_TOOLTIPS_SCRIPT = """figure => {
    const chart = document.querySelector(figure + " .chart"), tooltip = document.querySelector("#tooltip");
    const childCounts = new Map();
    while (!childCounts.has(tooltip.textContent)) {
        childCounts.set(tooltip.textContent, tooltip.children.length);
        chart.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowRight"}));
    }
    return [...childCounts];
}"""
FIND_CLIPPED_LABELS_SCRIPT = """figure => [...document.querySelectorAll(figure + " svg text")].filter(label => {
    const [inner, outer] = [label.getBoundingClientRect(), label.closest("svg").getBoundingClientRect()];
    const overflow = Math.max(
        outer.left - inner.left, inner.right - outer.right, outer.top - inner.top, inner.bottom - outer.bottom);
    return inner.width && overflow > 3;
}).map(label => label.textContent)"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """Evaluate with markup in every kind of user text, save the results, and log them to a local MLflow store."""
    gold, runs = campaigns.simulate_geolocation(SYSTEM_NAMES, answered=0.97)
    gold[SLICE_NAME] = [(MARKUP, "']+x+['")[index % 2] for index in range(len(gold))]
    gold["id"] = gold["id"].replace("u1", MARKUP)
    settings = {
        "task.slices": [SLICE_NAME],
        "report.title": TITLE,
        "report.labels": {"acc_161km": METRIC_LABEL},
        "report.formats": ["html", "items"],
    }
    with chdir(directory := tmp_path_factory.mktemp("page")):
        results = evaluate(
            gold, runs, granularities=["city", "country"], tracking="local", out="out", settings=settings
        )
    return SimpleNamespace(
        directory=directory,
        url=(directory / "out/report.html").as_uri(),
        items_url=(directory / "out/items.html").as_uri(),
        results=results,
        scores=results.table(),
        latex=results.to_latex(),
    )


@pytest.fixture(scope="module")
def mlflow_url(report):
    """Start the MLflow UI, and yield the URL of the report in it."""
    port = find_free_port()
    with chdir(report.directory):
        (run,) = search_runs(open_local_store(), "evaluation")
    command = [*EVALRUNNER, "ui", "--port", str(port)]
    with run_server(command, f"http://127.0.0.1:{port}/health", cwd=report.directory):
        run_path = f"experiments/{run.info.experiment_id}/runs/{run.info.run_id}"
        yield f"http://127.0.0.1:{port}/#/{run_path}/artifacts/report.html"


@pytest.fixture(
    scope="class",
    params=[(host, width) for host in ("file", "mlflow") for width in (LAPTOP_WIDTH, PHONE_WIDTH)],
    ids="{0[0]}-{0[1]}".format,
)
def initial_state(request, tab, report):
    """Load the report in `tab` for a class of tests, and record its state before any of them changes it."""
    host, width = request.param
    if host == "file":
        tab.open(report.url, width)
    else:
        if not tab.is_visible("iframe"):  # MLflow's UI loads slowly, so both widths share it
            tab.open(request.getfixturevalue("mlflow_url"), LAPTOP_WIDTH)
            tab.wait_until_visible("iframe")
        tab.evaluate(REPLACE_IFRAME_SCRIPT, width)
    with tab.switch_to_iframe() if host == "mlflow" else nullcontext():
        tab.wait_until_visible("#figure-intervals svg")
        tab.wait_for_width(width)
        yield SimpleNamespace(
            ranked_names=get_row_names(tab),
            latex=copy_latex(tab, "scores"),
            shows_failures=tab.is_visible("#table-worst-continent"),
        )
        assert not tab.script_errors


@pytest.fixture(scope="class")
def selected_system(tab, initial_state):
    """Open the section `failures` by its link, and select the third system and the country granularity in it."""
    tab.click("nav a[href='#failures']")
    tab.wait_until_visible("#figure-map svg")
    tab.press_keys("#failures select.system", "ArrowDown", "ArrowDown")
    tab.press_keys("#failures select.filter", "ArrowDown")
    return initial_state.ranked_names[2]


def get_row_names(tab):
    return tab.get_texts("#table-scores tr[data-row] th span")


def get_tooltip(tab):
    return tab.get_texts("#tooltip")[0]


def copy_latex(tab, table_id):
    tab.press_keys(f"#table-{table_id} .copy", "Enter")
    return tab.evaluate("selector => document.querySelector(selector).value", f"#table-{table_id} textarea")


def sort_main_table(tab, header_selector):
    """Click `header_selector` as a new sort column, whichever column the table was sorted by."""
    tab.press_keys(NAME_HEADER, "Enter")
    tab.click(header_selector)


def remove_whitespace(text):
    return "".join(text.split())


def inspect_charts(tab, url):
    """Open `url`, draw every chart, and step through its tooltips with the keyboard."""
    tab.open(url, LAPTOP_WIDTH)
    charts = SimpleNamespace(labels=set(), clipped_labels=[], tooltip_child_counts={})
    for figure_id in tab.evaluate("() => [...document.querySelectorAll('.has-chart')].map(figure => figure.id)"):
        figure = f"#{figure_id}"
        tab.evaluate("hash => { location.hash = hash }", figure)
        tab.wait_until_visible(f"{figure} svg")
        charts.labels.update(tab.get_texts(f"{figure} svg text"))
        charts.clipped_labels += tab.evaluate(FIND_CLIPPED_LABELS_SCRIPT, figure)
        tab.press_keys(f"{figure} .chart", "ArrowRight")
        assert tab.is_visible("#tooltip"), figure
        charts.tooltip_child_counts.update(tab.evaluate(COLLECT_TOOLTIPS_SCRIPT, figure))
    return charts


@pytest.mark.usefixtures("initial_state")
class TestControls:
    def test_copy_of_unsorted_table_equals_exported_latex(self, report, initial_state):
        assert initial_state.latex == report.latex

    def test_sort_by_error_puts_lowest_first_then_reverses(self, tab, report):
        expected_names = report.scores["distance", "mean_km"].sort_values().index.tolist()
        sort_main_table(tab, MEAN_ERROR_HEADER)
        assert get_row_names(tab) == expected_names
        tab.press_keys(MEAN_ERROR_HEADER, "Enter")
        assert get_row_names(tab) == expected_names[::-1]

    def test_sort_by_accuracy_puts_highest_first(self, tab, report):
        accuracies = report.scores["city", "acc"]
        tab.press_keys(ACCURACY_HEADER, "Enter")
        assert [accuracies[name] for name in get_row_names(tab)] == sorted(accuracies, reverse=True)

    def test_copy_of_sorted_table_reorders_lines(self, tab, report):
        sort_main_table(tab, MEAN_ERROR_HEADER)
        latex = copy_latex(tab, "scores")
        offsets = [latex.index(f"{km:.1f}") for km in sorted(report.scores["distance", "mean_km"])]
        assert offsets == sorted(offsets)
        assert sorted(latex.split("\n")) == sorted(report.latex.split("\n"))

    def test_metric_menu_updates_chart_and_keyboard_tooltip(self, tab, report, initial_state):
        best_name = initial_state.ranked_names[0]
        tab.press_keys("#figure-intervals select", "ArrowDown")
        wait_until(lambda: "city F1 macro" in tab.get_texts("#figure-intervals svg text"), 10)
        tab.press_keys("#figure-intervals .chart", "ArrowRight")
        expected_score = report.scores["city", "f1_macro"][best_name]
        assert get_tooltip(tab).startswith(f"{best_name}: city F1 macro {expected_score:.3f} (")

    def test_section_is_initially_collapsed(self, initial_state):
        assert not initial_state.shows_failures

    def test_filter_menu_shows_only_selected_granularity(self, tab, selected_system):
        assert tab.is_visible("#table-worst-country")
        assert not tab.is_visible("#table-worst-continent")

    def test_system_menu_updates_table_and_its_copy(self, tab, report, selected_system):
        classes = report.results.classes.query("view == 'country' and system == @selected_system")
        expected = classes.sort_values(["r", "n"], ascending=[True, False], kind="stable")
        expected_rows = [
            (name, str(n), f"{recall:.3f}") for name, n, recall in expected[["class", "n", "r"]].to_numpy()
        ]
        assert [(row[0], row[1], row[3]) for row in tab.get_rows("worst-country")] == expected_rows
        assert re.findall(r"(?m)^\{(.*)\} & \d", copy_latex(tab, "worst-country")) == expected["class"].tolist()

    def test_system_menu_updates_map_and_its_tooltip(self, tab, report, selected_system):
        wait_until(lambda: selected_system in tab.get_texts("#figure-map .role-title-text"), 10)
        tab.hover_last_element("#figure-map .mark-rect.role-mark path")
        wait_until(lambda: " correct, of " in get_tooltip(tab), 10)
        assert tab.get_texts("#figure-map .role-title-subtitle") == ["Level: country"]
        regions = report.results.regions.query("system == @selected_system and view == 'country'")
        expected = [(f"{region.acc:.1%} correct, of {region.n}", region.place) for region in regions.itertuples()]
        assert re.fullmatch(r"(.*) items at .*\. Most frequent country: (.*)", get_tooltip(tab)).groups() in expected

    def test_menu_selections_apply_to_other_sections(self, tab, report, initial_state, selected_system):
        pair = initial_state.ranked_names[0], selected_system
        tab.press_keys("#head-to-head summary", "Enter")
        wait_until(lambda: tab.get_texts("#table-head-to-head h3") == ["{} (A) against {} (B)".format(*pair)], 10)
        assert tab.get_rows("head-to-head")[0][1:3] == [f"{report.scores['city', 'acc'][name]:.3f}" for name in pair]
        assert tab.is_visible("#table-head-to-head-country")
        assert tab.evaluate("() => document.documentElement.scrollWidth <= innerWidth")

    def test_theme_switch_recolors_page_and_charts(self, tab):
        text_color_script = "() => getComputedStyle(document.querySelector('#figure-intervals text')).fill"
        light_text_color = tab.evaluate(text_color_script)
        tab.press_keys("#theme", "Enter")
        assert tab.evaluate("() => getComputedStyle(document.body).backgroundColor") == "rgb(20, 24, 31)"
        assert tab.evaluate(text_color_script) != light_text_color


@pytest.fixture(scope="class")
def scroll_states(tab, report):
    """Measure the main table on a phone, at several horizontal scroll offsets."""
    tab.open(report.url, PHONE_WIDTH)
    return [tab.evaluate(SCROLL_TABLE_SCRIPT, scroll_left) for scroll_left in (20, 95, 230, 2000)]


class TestScrolledTable:
    def test_partly_covered_numbers_are_hidden(self, scroll_states):
        for state in scroll_states:
            assert state["partlyCoveredCount"] == 0
            assert state["visibleCount"] > 0

    def test_headers_are_sticky(self, scroll_states):
        for state in scroll_states:
            assert state["isScrolled"]
            assert state["rowHeaderOffset"] < 1
            assert state["columnHeaderOffset"] < 3


@pytest.mark.usefixtures("charts")
class EscapingTests:
    """The tests of both pages. A subclass defines the fixture `charts`, which leaves its page open."""

    def test_user_markup_creates_no_elements(self, tab, charts):
        assert set(charts.tooltip_child_counts.values()) == {0}
        assert tab.get_texts("img, main script, h1 b") == []
        assert not tab.script_errors

    def test_chart_labels_are_not_clipped(self, charts):
        assert charts.clipped_labels == []

    def test_system_menu_has_verbatim_names(self, tab):
        assert sorted(tab.get_texts("section:is(#failures, #items) select.system option")) == sorted(SYSTEM_NAMES)


class TestReportEscaping(EscapingTests):
    @pytest.fixture(scope="class")
    @classmethod
    def charts(cls, tab, report):
        return inspect_charts(tab, report.url)

    def test_title_is_verbatim(self, tab):
        assert tab.get_texts("title")[0] == TITLE

    def test_main_table_has_verbatim_names(self, tab):
        assert sorted(get_row_names(tab)) == sorted(SYSTEM_NAMES)

    def test_findings_have_verbatim_names(self, tab):
        names = set(tab.get_texts("#findings .name"))
        assert names
        assert names <= set(SYSTEM_NAMES)

    def test_chart_labels_are_verbatim(self, charts):
        assert set(map(remove_whitespace, SYSTEM_NAMES)) <= set(map(remove_whitespace, charts.labels))
        assert METRIC_LABEL in charts.labels
        assert any(f", {MARKUP}" in label for label in charts.labels)

    def test_tooltips_have_verbatim_names(self, charts):
        for name in SYSTEM_NAMES:
            assert any(tooltip.startswith(f"{name}: ") for tooltip in charts.tooltip_child_counts)


class TestItemsPageEscaping(EscapingTests):
    @pytest.fixture(scope="class")
    @classmethod
    def charts(cls, tab, report):
        return inspect_charts(tab, report.items_url)

    def test_map_tooltips_describe_errors(self, charts):
        assert any(" km from " in tooltip for tooltip in charts.tooltip_child_counts)


@pytest.fixture(scope="module")
def printed_page(browser, report):
    """Load the report in Chromium with a dark color scheme, print it, and record what happens."""
    pdf_path, request_urls, console_messages = report.directory / "page.pdf", [], []
    with browser.new_page() as page:
        page.on("request", lambda request: request_urls.append(request.url))
        page.on("console", lambda message: console_messages.append(message.text))
        page.emulate_media(color_scheme="dark")
        page.goto(report.url)
        theme_switch_state = page.locator("#theme").get_attribute("aria-pressed")
        page.pdf(path=pdf_path, prefer_css_page_size=True)
        expanded_count = page.locator("details[open]").count()
    return SimpleNamespace(
        request_urls=request_urls,
        console_messages=console_messages,
        theme_switch_state=theme_switch_state,
        expanded_count=expanded_count,
        text=extract_pdf_text(pdf_path),
    )


def test_page_makes_no_network_request(printed_page):
    assert [url for url in printed_page.request_urls if not url.startswith(("file:", "data:"))] == []
    assert printed_page.console_messages == []  # a request that the page's policy blocks is logged there


def test_theme_follows_system_color_scheme(printed_page):
    assert printed_page.theme_switch_state == "true"


@pytest.mark.parametrize("chart_label", ["Proportion correct", "Error in km, on a log scale", "s-Acc"])
def test_print_includes_charts_of_collapsed_sections(printed_page, chart_label):
    assert chart_label in printed_page.text


def test_sections_collapse_again_after_print(printed_page):
    assert printed_page.expanded_count == 0


def test_copy_of_table_variant_compiles(browser, report):
    tab = browsers.ChromiumTab(browser)
    tab.open(f"{report.url}#head-to-head", LAPTOP_WIDTH)
    tab.page.select_option("#head-to-head select.second-system", label=SPECIAL_CHARACTER_NAMES[0])
    tab.page.select_option("#head-to-head select.filter", label=SLICE_NAME)
    table_ids = tab.evaluate(
        "() => [...document.querySelectorAll('#head-to-head figure:not([hidden])')].map(figure => figure.dataset.id)"
    )
    assert len(table_ids) == 2
    pages = compile_tables("llncs", [copy_latex(tab, table_id) for table_id in table_ids])
    for table_id, page in zip(table_ids, pages, strict=True):
        text = get_page_text(page).replace("−", "-").replace("’", "'")
        assert remove_whitespace(SPECIAL_CHARACTER_NAMES[0]) in text
        assert all(remove_whitespace(cell) in text for row in tab.get_rows(table_id) for cell in row[1:])
