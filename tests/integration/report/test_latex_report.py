"""The LaTeX report and the other files of a result directory, with difficult names and with many systems."""

import re
import subprocess

import pandas as pd
import pytest

from evalrunner import evaluate, load
from tests.support import campaigns, require_program
from tests.support.campaigns import SPECIAL_CHARACTER_NAMES
from tests.support.latex import compile_report

SLICE_NAME = "</h3>%_"


@pytest.fixture(scope="module")
def result_directory(tmp_path_factory):
    """Save an evaluation with special characters in its system names, slices and title."""
    gold, runs = campaigns.simulate_geolocation(SPECIAL_CHARACTER_NAMES, answered=0.97)
    gold[SLICE_NAME] = [SPECIAL_CHARACTER_NAMES[index % 2] for index in range(len(gold))]
    directory = tmp_path_factory.mktemp("special_characters")
    settings = {"task.slices": [SLICE_NAME], "report.title": "${x} & <b>", "report.formats": ["latex"]}
    evaluate(gold, runs, out=directory, settings=settings)
    return directory


@pytest.fixture(scope="module")
def pdf_text(result_directory):
    return compile_report(result_directory)


@pytest.fixture(scope="module")
def state_directory(result_directory, tmp_path_factory):
    """Render the same results with only the state accuracy in the main table."""
    directory = tmp_path_factory.mktemp("state")
    return load(result_directory).save(directory, formats=["latex", "html"], columns=["state.acc"])


@pytest.mark.parametrize("name", SPECIAL_CHARACTER_NAMES)
def test_special_characters_are_verbatim_in_pdf(pdf_text, name):
    main_table = pdf_text.partition("Table 1")[2].partition("Figure 1")[0]
    assert name.replace("''", "’’").replace(" ", "") in "".join(main_table.split())


@pytest.mark.usefixtures("pdf_text")
def test_pdf_has_no_bitmap_fonts(result_directory):
    command = [require_program("pdffonts"), result_directory / "latex/report.pdf"]
    assert "Type 3" not in subprocess.check_output(command, text=True)


def test_table_file_equals_to_latex(result_directory):
    assert (result_directory / "latex/scores.tex").read_text() == load(result_directory).to_latex()


@pytest.mark.parametrize(
    ("directory_fixture", "expected_granularities"),
    [("result_directory", ["country", "city"]), ("state_directory", ["state"])],
)
def test_pdf_has_only_coarsest_and_finest_main_granularity(request, directory_fixture, expected_granularities):
    directory = request.getfixturevalue(directory_fixture) / "latex"
    assert re.findall(r"input\{worst-(\w+)", (directory / "report.tex").read_text()) == expected_granularities
    figure_ids = {path.stem for path in directory.glob("agreement-*")}
    assert figure_ids == {f"agreement-{granularity}" for granularity in expected_granularities}
    assert len(list(directory.glob("worst-*.tex"))) == 5


def test_html_keeps_figures_that_pdf_omits(state_directory):
    assert '"agreement-county":{"config"' in (state_directory / "report.html").read_text()


def test_explicit_columns_keep_coverage(state_directory):
    main_table = (state_directory / "latex/scores.tex").read_text()
    assert "Coverage" in main_table
    assert "Distance" not in main_table


def test_csv_cells_are_not_spreadsheet_formulas(result_directory):
    for path in result_directory.glob("*.csv"):
        cells = pd.read_csv(path).select_dtypes("str").fillna("").to_numpy().ravel()
        assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)


def test_load_restores_special_characters(result_directory):
    assert set(load(result_directory).scores["system"]) == set(SPECIAL_CHARACTER_NAMES)


@pytest.mark.parametrize(
    ("task", "simulate_campaign"),
    [("wnut", campaigns.simulate_geolocation), ("replab_polarity", campaigns.simulate_polarity)],
)
def test_forty_systems_fit_page_with_short_findings(task, simulate_campaign):
    gold, runs = simulate_campaign([f"team{index // 4}_run{index % 4}" for index in range(40)], answered=0.99)
    evaluate(gold, runs, task=task, out="out", report={"formats": ["latex"]})
    findings = compile_report("out").partition("Findings")[2].partition("Scores\n")[0]
    assert 20 < len(findings.split()) < 330
