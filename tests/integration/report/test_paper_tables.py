"""Quoted rows, `report.systems`, bold and underline, and the order of columns, in a single evaluation."""

from dataclasses import replace

import pytest

from evalrunner import UserError, evaluate
from evalrunner.report.renderers.renderer import Renderer, draw_charts
from tests.support.latex import compile_report
from tests.support.paper_tables import evaluate_classifiers, read_cells
from tests.support.report_content import build_document, list_findings

CORRECT_COUNTS = {"mine": 169, "ablated": 120, "weak": 80}  # accuracies of 0.845, 0.6 and 0.4
QUOTED_SCORES = [
    ("mine", "acc", "85%", "own2020"),
    ("rival", "acc", "70.25%", "rival_2019"),
    ("rival", "f1_macro", "90.0%", "rival_2019"),
    ("old", "acc", "30.0%", ""),
]


@pytest.fixture(scope="module")
def results():
    return evaluate_classifiers(CORRECT_COUNTS, quoted=QUOTED_SCORES)


@pytest.fixture(scope="module")
def demo_results():
    return evaluate(task="wnut", granularities=["city", "country"], tests=[])


def build_main_table(results, **settings):
    return build_document(results, **settings).tables[0]


@pytest.mark.parametrize(
    ("percent", "expected"), [(True, ["85", "70.25", "30.0", "84.5"]), (False, ["0.85", "0.7025", "0.300", "0.845"])]
)
def test_main_table_keeps_quoted_digits(results, percent, expected):
    cells = read_cells(build_main_table(results, percent=percent))
    assert [cells[label][0] for label in ("mine‡", "rival‡", "old‡", "mine")] == expected
    assert cells["old‡"][1] == "–"


def test_main_table_gives_quoted_rows_no_letters_marks_or_intervals(results):
    table = build_main_table(results)
    assert [row.letter for row in table.rows] == ["", "", "", "a", "b", "c"]
    assert not any(cell.marks or cell.interval for row in table.rows[:3] for cell in row.cells)
    assert read_cells(table, "marks")["mine"] == ["b,c", "b,c"]


def test_main_table_bolds_best_and_underlines_second_among_all_rows(results):
    table = build_main_table(results, underline_second=True)
    bold, underlined = read_cells(table, "bold"), read_cells(table, "is_underlined")
    assert [[label for label in bold if bold[label][i]] for i in (0, 1)] == [["mine‡", "mine"], ["rival‡"]]
    assert [[label for label in bold if underlined[label][i]] for i in (0, 1)] == [["rival‡"], ["mine"]]


@pytest.mark.parametrize(
    ("value", "digits", "expected"),
    [("84.4%", 3, ["mine"]), ("84.6%", 3, ["q‡"]), ("84%", 3, ["q‡", "mine"]), ("84.12%", 1, ["q‡", "mine"])],
)
def test_main_table_compares_at_coarser_precision(value, digits, expected):
    results = evaluate_classifiers({"mine": 169}, quoted=[("q", "acc", value, "")], metrics=["acc"])
    assert [row.marked_label for row in build_main_table(results, digits=digits).rows if row.cells[0].bold] == expected


def test_main_table_marks_best_computed_score_below_quoted_one(results):
    marks = read_cells(build_main_table(results, marks="best"), "marks")
    assert (marks["mine"], marks["ablated"]) == (["", "†"], ["", ""])


def test_main_table_caption_names_omitted_scores(results):
    guide = build_main_table(results, columns=["acc", "mcc"]).guide
    assert "not computed here: mcc." in guide
    assert "The quoted scores of F1 macro are not shown here" in guide


def test_findings_qualify_lead_by_quoted_scores(results):
    text = " ".join(list_findings(results))
    assert "mine leads among the computed systems on Acc and F1 macro." in text
    assert "The quoted score of rival is better than that of the best computed system on F1 macro." in text
    assert "The quoted score of mine is equal, at the digits given, to that of the best computed system on Acc." in text


def test_main_table_orders_groups_by_first_mention(results):
    systems = {"rival": {"group": "Prior"}, "weak": {"group": "Ablations"}, "ablated": {"group": "Ablations"}}
    table = build_main_table(results, systems=systems, order=["weak", "old"])
    assert [(row.section.strip(), row.marked_label, row.letter) for row in table.rows] == [
        ("", "old‡", ""),
        ("", "mine‡", ""),
        ("Prior", "rival‡", ""),
        ("", "mine", "a"),
        ("Ablations", "weak", "b"),
        ("Ablations", "ablated", "c"),
    ]
    assert read_cells(table, "marks")["ablated"] == ["b", "b"]


def test_report_prints_labels_and_citations_as_text_in_all_formats(results, tmp_path):
    systems = {"ablated": {"label": "<b>50% & co", "cite": "a_b:1", "group": "<i>#1"}}
    directory = results.save(tmp_path / "out", systems=systems, underline_second=True)
    html, text = ((directory / name).read_text() for name in ("report.html", "report.txt"))
    assert "<span>&lt;b&gt;50% &amp; co <cite>[a_b:1]</cite>" in html
    assert "<u>0.7025</u>" in html
    assert "rival‡ [rival_2019]" in text
    assert "_0.7025" in text
    assert r"\cite{rival_2019}" in (directory / "latex/scores.tex").read_text()
    pdf_text = compile_report(directory)
    assert all(part in pdf_text for part in ("<b>50% & co [a_b:1]", "<i>#1", "[rival_2019]"))


def test_report_replaces_every_name_by_its_label(demo_results):
    names = demo_results.about.ranked_systems
    document = build_document(demo_results, systems={name: {"label": f"S{i}"} for i, name in enumerate(names)})
    *sections, notes = document.sections
    document = replace(document, sections=sections)
    content = Renderer(document.signature).render_html(document, {}) + str(draw_charts(document))
    assert [name for name in names if name in content] == []
    assert notes.remarks[-1] == f"In these notes, Godwit is S{names.index('Godwit')}."


@pytest.mark.parametrize(
    ("entry", "message"),
    [({"cite": r"a}\input{b"}, "weak.cite: expected one BibTeX key"), ({"label": "mine"}, "also that of 'mine'")],
)
def test_to_latex_with_invalid_system_entry_raises(results, entry, message):
    with pytest.raises(UserError, match=message):
        results.to_latex(systems={"weak": entry})


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        (["median_km", "country.acc", "city.acc"], ["Distance Median km", "Country Acc", "City Acc"]),
        (["mean_km", "f1_macro", "acc"], ["Distance Mean km", "City F1", "City Acc", "Country F1", "Country Acc"]),
    ],
)
def test_main_table_follows_order_of_columns(demo_results, columns, expected):
    headers = build_main_table(demo_results, columns=columns).columns
    assert [f"{header.group} {header.label}" for header in headers if header.label != "Coverage"] == expected
