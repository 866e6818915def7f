"""The tables, findings and figure of a suite."""

from dataclasses import replace

import pytest

from evalrunner import UserError, evaluate
from evalrunner.report.figures import vega
from evalrunner.report.renderers.renderer import Renderer
from tests.support.paper_tables import build_suite_report, evaluate_classifiers, read_cells


@pytest.fixture(scope="module")
def datasets():
    """`first` and `second` swap their order. `partial` lacks the data set `web`."""
    quoted = [("prior", "acc", "95.5%", "prior2019")]
    return {
        "news": evaluate_classifiers({"first": 180, "second": 120, "partial": 60}, quoted=quoted),
        "web": evaluate_classifiers(
            {"first": 140, "second": 170}, labels="uv", quoted=[("prior", "acc", "60%", "other2020")]
        ),
    }


@pytest.fixture(scope="module")
def document(datasets):
    return build_suite_report(datasets, columns=["acc"])


def test_suite_table_has_scores_means_ranks_and_wins(document):
    table = document.tables[0]
    assert (table.id, table.column_groups) == ("suite", [("news", 1), ("web", 1), ("Mean", 1), ("Acc", 2)])
    assert read_cells(table) == {
        "prior‡": ["0.955", "0.60", "0.78", "–", "–"],
        "first": ["0.900", "0.700", "0.800", "1.50", "2"],
        "second": ["0.600", "0.850", "0.725", "1.50", "2"],
        "partial": ["0.300", "–", "–", "–", "0"],
    }
    assert table.rows[0].citations == ["prior2019", "other2020"]
    assert table.intervals
    assert "A dash means" in table.guide


def test_suite_table_letters_name_same_system_in_every_group(document):
    table = document.tables[0]
    assert [row.letter for row in table.rows] == ["", "a", "b", "c"]
    marks = read_cells(table, "marks")
    assert (marks["first"][:3], marks["second"][:3]) == (["b,c", "", "b"], ["c", "a", ""])
    assert [[row.marked_label for row in table.rows if row.cells[index].bold] for index in range(3)] == [
        ["prior‡"],
        ["second"],
        ["first"],
    ]


def test_suite_with_many_columns_has_tables_of_means_and_ranks(datasets):
    tables = build_suite_report(datasets, columns=["f1_macro", "acc"]).tables
    assert [table.id for table in tables] == ["suite", "suite-mean", "suite-ranks", "datasets"]
    assert [column.label for column in tables[0].columns] == ["F1", "Acc"] * 3
    assert tables[1].intervals
    assert read_cells(tables[1])["second"] == ["0.725", "0.725"]


def test_suite_table_caption_names_untested_data_set(datasets):
    untested = evaluate_classifiers({"first": 140, "second": 170}, tests=[])
    guide = build_suite_report(datasets | {"web": untested}).tables[0].guide
    assert "Not tested, and so without marks: web and Mean." in guide


def test_findings_name_reversal_and_better_quoted_score(document):
    text = " ".join(document.findings)
    assert (
        "no system has the best computed score on every data set: it belongs to first on news; second on web." in text
    )
    assert "first is significantly ahead of second on news, and significantly behind it on web." in text
    assert "On news: The quoted score of prior is better than that of the best computed system on Acc." in text


def test_findings_correct_for_all_columns(datasets):
    # Seven discordant items of 200 are significant alone, but not after correcting for six columns.
    close = evaluate_classifiers({"first": 140, "second": 147}, labels="uv")
    document = build_suite_report(datasets | {"web": close})
    assert read_cells(document.tables[0], "marks")["second"][2] == "a"
    assert "No system is significantly ahead of another on one data set" in " ".join(document.findings)


def test_findings_state_constant_winner(datasets):
    other = evaluate_classifiers({"first": 141, "second": 140}, labels="uv")
    text = " ".join(build_suite_report({"news": datasets["news"], "web": other}, columns=["f1_macro"]).findings)
    assert (
        "first has the best score on every data set. The lead is significant over all other systems only on news"
        in text
    )


def test_figure_shows_paired_interval_of_difference_from_best(datasets, document, tmp_path):
    chart = document.figures[0].draw()
    marks = {(mark["series"], mark["row"]): mark for mark in chart["data"]["values"]}
    assert [marks[key]["value"] for key in [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1)]] == [0, -0.3, -0.6, -0.15, 0]
    test = datasets["web"].tests.query("metric == 'acc' and test == 'paired'").iloc[0]
    expected_limits = sorted([-abs(test.low), -abs(test.high)])
    assert [marks[1, 0]["low"], marks[1, 0]["high"]] == pytest.approx(expected_limits, rel=1e-5)
    vega.save_pdfs({"figure.pdf": chart}, tmp_path)
    assert (tmp_path / "figure.pdf").exists()


def test_page_links_only_written_reports_and_lists_failures(datasets):
    web = datasets["web"]
    web = replace(web, config=web.config | {"report": web.config["report"] | {"formats": ["text"]}})
    document = build_suite_report(datasets | {"web": web}, {"mail": "No <gold>."})
    html = Renderer(document.signature).render_html(document, {})
    assert 'href="news/report.html"' in html
    assert "web/report.html" not in html
    assert "Failed: No &lt;gold&gt;." in html
    assert document.findings[0].startswith("mail failed")
    assert "each counts equally in the mean" in html


def test_suite_of_different_tasks_has_banner_and_no_mean(datasets):
    document = build_suite_report({"news": datasets["news"], "topics": evaluate(task="replab_priority", tests=[])})
    assert document.banner.startswith("On topics: Simulated data")
    assert [group for group, _ in document.tables[0].column_groups] == ["news", "topics"]


def test_build_suite_document_accepts_names_of_one_data_set(datasets):
    table = build_suite_report(datasets, order=["partial"], systems={"partial": {"label": "P"}}).tables[0]
    assert [row.label for row in table.rows] == ["prior", "P", "first", "second"]


@pytest.mark.parametrize(
    "settings", [{"order": ["frist"]}, {"systems": {"frist": {}}}, {"sort_by": "frist"}, {"columns": ["frist"]}]
)
def test_build_suite_document_with_unknown_name_raises(datasets, settings):
    with pytest.raises(UserError, match="frist"):
        build_suite_report(datasets, **settings)
