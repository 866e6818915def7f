"""The methods paragraph against the result tables, and through real pdflatex and bibtex."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from evalrunner import evaluate, load, metric
from evalrunner.report.methods.bibliography import format_bibtex, format_reference
from evalrunner.stats import METHODS, REFERENCES
from tests.support import campaigns, require_program
from tests.support.report_content import build_document, get_section

PREAMBLE_BY_STYLE = {"plain": "", "plainnat": r"\usepackage{natbib}"}


def build_paragraph(results):
    return get_section(build_document(results), "methods").remarks[0]


def list_stated_methods(paragraph):
    return {method for method, entry in METHODS.items() if entry.sentence.removesuffix(".") in paragraph}


def compile_paper(body, style, bibliography):
    """Return the text of a document with `body`, and fail on any error or undefined citation."""
    Path("paper.tex").write_text(
        r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{lmodern,graphicx}\hyphenpenalty=10000 "
        rf"{PREAMBLE_BY_STYLE[style]}\begin{{document}}\sloppy\pagestyle{{empty}}{body}"
        rf"\bibliographystyle{{{style}}}\bibliography{{{bibliography}}}\end{{document}}"
    )
    pdflatex = [require_program("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", "paper"]
    for command in (pdflatex, [require_program("bibtex"), "paper"], pdflatex, pdflatex):
        process = subprocess.run(command, capture_output=True, text=True, errors="replace")
        assert process.returncode == 0 and "Warning--" not in process.stdout, process.stdout[-2000:]
    assert not re.search("Citation.*undefined", process.stdout)
    return subprocess.check_output([require_program("pdftotext"), "-raw", "paper.pdf", "-"], text=True)


def simulate_labels(accuracies):
    """Return a gold of 300 items in three classes, and a run for each system in `accuracies`."""
    gold, runs = np.arange(300) % 3, {}
    for seed, (name, accuracy) in enumerate(accuracies.items()):
        runs[name] = np.where(np.random.default_rng(seed).random(300) < accuracy, gold, (gold + 1) % 3)
    return gold, runs


@pytest.fixture(scope="module")
def special_names_directory(tmp_path_factory):
    """Results whose system, cluster and metric names have characters that are special in LaTeX and HTML."""
    gold, runs = campaigns.simulate_geolocation(range(6), answered=0.9)
    gold[r"a_%\input{x}"] = np.arange(len(gold)) // 5
    systems = {
        campaigns.SPECIAL_CHARACTER_NAMES[0]: [runs[0], runs[1]],
        "東京</textarea>": [runs[2], runs[3]],
        "single": runs[4],
    }
    settings = {"stats.cluster_by": r"a_%\input{x}", "report.labels": {"mean_km": "$km^2$ & co"}}
    settings |= {"report.formats": ["latex", "html"], "metrics": ["acc", "f1_macro", "mean_km"]}
    output_directory = tmp_path_factory.mktemp("methods")
    evaluate(gold, systems, granularities="country", settings=settings, out=output_directory)
    return output_directory


@pytest.mark.parametrize("style", PREAMBLE_BY_STYLE)
def test_methods_tex_compiles_and_keeps_user_text(special_names_directory, style):
    Path("latex").symlink_to(special_names_directory / "latex")
    text = compile_paper(r"\newcommand{\evalrunnerfolder}{latex/}\input{latex/methods}", style, "latex/methods")
    for expected in (
        campaigns.SPECIAL_CHARACTER_NAMES[0],
        "東京</textarea>",
        r"by a_%\input{x} (60 clusters)",
        "$km^2$ & co",
    ):
        assert expected.replace(" ", "") in "".join(text.split())
    assert "Scandinavian Journal of Statistics" in " ".join(text.split())
    assert ("Holm, 1979]" in " ".join(text.split())) == (style == "plainnat")


def test_methods_bib_has_exactly_cited_keys(special_names_directory):
    latex, bibtex = ((special_names_directory / f"latex/methods.{suffix}").read_text() for suffix in ("tex", "bib"))
    cited = {key for keys in re.findall(r"~\\citep\{(.*?)\}", latex) for key in keys.split(",")}
    assert cited and cited == set(re.findall(r"(?m)^@\w+\{(.*),", bibtex))


def test_to_latex_returns_methods_tex(special_names_directory):
    expected = (special_names_directory / "latex/methods.tex").read_text()
    assert load(special_names_directory).to_latex("methods") == expected


def test_every_reference_compiles():
    Path("all.bib").write_text(format_bibtex(REFERENCES))
    text = compile_paper(r"\nocite{*}", "plain", "all")
    assert f"[{len(REFERENCES)}]" in text


def test_format_reference_includes_title():
    assert all(reference.fields["title"] in format_reference(key) for key, reference in REFERENCES.items())


def test_page_copies_methods_files(special_names_directory, browser):
    page = browser.new_page(permissions=["clipboard-read", "clipboard-write"])
    page.goto(f"{(special_names_directory / 'report.html').as_uri()}#methods")
    for language, suffix in (("LaTeX", "tex"), ("BibTeX", "bib")):
        page.locator("#methods").get_by_text(f"Copy {language}").click()
        expected = (special_names_directory / f"latex/methods.{suffix}").read_text()
        assert page.evaluate("navigator.clipboard.readText()") == expected


@pytest.mark.parametrize(
    "task", ["wnut", "classification", "ordinal", "clustering", "replab_full", "replab_agreement", "toponyms", "scores"]
)
def test_paragraph_states_exactly_recorded_methods(task):
    evaluate(task=task, out="out", report={"formats": []})
    tables = [pd.read_csv(path) for path in Path("out").glob("*.csv")]
    cells = {cell for table in tables if "method" in table for cell in table["method"].dropna()}
    expected = {method for cell in cells for method in cell.split("+")}
    paragraph = build_paragraph(load("out"))
    assert list_stated_methods(paragraph) == expected | ({"holm"} if len(pd.read_csv("out/tests.csv")) else set())
    assert "simulated" in paragraph
    assert ("great-circle" in paragraph) == ("geocoder (" in paragraph) == (task in ("wnut", "toponyms"))


def test_paragraph_follows_alpha_and_test_settings():
    gold, runs = simulate_labels(dict.fromkeys("abc", 0.8))
    settings = {"stats.alpha": 0.01, "stats.resamples": 500, "tests": ["randomization"], "metrics": ["acc"]}
    paragraph = build_paragraph(evaluate(gold, runs, task="classification", settings=settings))
    for expected in ("3 systems on 300 items", "at most 0.01", "500 resamples", "(3 comparisons)", "No item was left"):
        assert expected in paragraph
    assert "McNemar" not in paragraph and "Macro" not in paragraph


def test_paragraph_without_tests_mentions_only_intervals():
    gold, runs = simulate_labels(dict.fromkeys("abc", 0.8))
    paragraph = build_paragraph(evaluate(gold, runs, task="classification", tests=[]))
    assert not re.search("significant|Holm|Bonferroni", paragraph)
    assert "95%" in paragraph


@pytest.mark.parametrize(
    ("missing", "expected"),
    [("worst", "kept in the test set"), ("skip", "that both answered"), ("common", "all systems answered (210)")],
)
def test_paragraph_states_missing_policy(missing, expected):
    gold, runs = campaigns.simulate_geolocation("ab")
    runs = {"a": runs["a"][:250], "b": runs["b"][40:]}
    paragraph = build_paragraph(evaluate(gold, runs, granularities=[], settings={"task.missing": missing}))
    assert expected in paragraph
    assert "on 300 items" in paragraph
    assert "geocoder" not in paragraph
    assert ("20,021 km" in paragraph) == (missing == "worst")


@pytest.mark.parametrize("release_fixture", ["released", "released_0_2_0"])
def test_render_of_released_results_claims_no_method(release_fixture, request, cli):
    arguments = campaigns.write_campaign(Path("data"), *campaigns.simulate_geolocation("ab", n=60))
    run_release = request.getfixturevalue(release_fixture)
    run_release(*arguments, "granularities=[]", "metrics=[mean_km]", "report.formats=[]", "tracking=none", "out=old")
    cli("render", "old", "report.formats=[latex,text]", "out=copy")
    assert not list(Path("copy/latex").glob("methods.*"))
    assert "did not record" in build_paragraph(load("copy"))
    assert not list_stated_methods(" ".join(Path("copy/report.txt").read_text().split()))


def test_paragraph_covers_tests_that_ran_only_within_classes():
    """A metric that returns a plain number has no interval or test, but recall is still compared in each class."""

    @metric("Plain", "classes")
    def plain(tally):
        return float(tally.right.mean())

    results = evaluate(*simulate_labels({"a": 0.8, "b": 0.7}), task="classification", metrics=[plain])
    paragraph = build_paragraph(results)
    assert results.tests.empty
    assert list_stated_methods(paragraph) == {*results.head_to_head["method"], "holm"}
    assert "(only within classes or slices)." in paragraph
    assert "sampling units" in paragraph
