"""Scores, tables and the page are still written when a figure or the script bundle fails."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from evalrunner.report.figures import curves, systems
from evalrunner.report.figures.text_images import draw_text_image
from evalrunner.report.figures.vega import save_pdfs
from tests.support import EVALRUNNER, campaigns, read_scores
from tests.support.latex import run_pdflatex


def write_inputs(directory):
    """Write a small campaign to `directory`, and return the arguments that evaluate it into `out`."""
    gold, runs = campaigns.simulate_geolocation("ab", n=12)
    return [
        *campaigns.write_campaign(directory, gold, runs),
        "granularities=[city,country]",
        "tracking=none",
        "out=out",
    ]


@pytest.fixture(scope="module")
def memory_limited_run(tmp_path_factory):
    """Evaluate under `ulimit -v`. The cache is empty, so the script bundle fails as well as the PDFs."""
    if sys.platform != "linux":
        pytest.skip("needs Linux's limit on virtual memory")
    directory = tmp_path_factory.mktemp("memory_limit")
    command = ["sh", "-c", 'ulimit -v 8000000 && exec "$@"', "sh", *EVALRUNNER, *write_inputs(directory)]
    environment = os.environ | {"EVALRUNNER_CACHE": str(directory / "cache")}
    process = subprocess.run(command, cwd=directory, env=environment, capture_output=True, text=True, check=True)
    return SimpleNamespace(stderr=process.stderr, result_directory=directory / "out")


def test_memory_limit_warns_without_traceback(memory_limited_run):
    assert "ulimit -v" in memory_limited_run.stderr
    assert "The page has no figures" in memory_limited_run.stderr
    assert "Traceback" not in memory_limited_run.stderr


def test_memory_limit_writes_scores_without_pdfs(memory_limited_run):
    assert read_scores(memory_limited_run.result_directory)
    assert list(memory_limited_run.result_directory.glob("latex/*.pdf")) == []


def test_memory_limit_writes_page_with_tables_and_placeholders(memory_limited_run, browser):
    page, script_errors = browser.new_page(), []
    page.on("pageerror", lambda error: script_errors.append(error))
    page.goto((memory_limited_run.result_directory / "report.html").as_uri())
    assert page.locator("#table-scores table").is_visible()
    assert "could not be drawn" in page.locator("#figure-errors").text_content()
    assert script_errors == []


def test_render_without_memory_limit_adds_figures(memory_limited_run, cli):
    shutil.copytree(memory_limited_run.result_directory, "out")
    cli("render", "out")
    assert Path("out/latex/errors.pdf").exists()
    assert "could not be drawn" not in Path("out/report.html").read_text()


def test_failed_figures_leave_other_figures_and_compilable_latex(tmp_path, cli, monkeypatch, raise_figure_errors):
    raise_figure_errors.undo()
    monkeypatch.setattr(systems, "draw_error_boxes", lambda *arguments: 1 / 0)
    monkeypatch.setattr(curves, "draw_error_cdf", lambda *arguments: {"mark": "no such mark"})
    stderr = cli(*write_inputs(tmp_path)).err
    assert "'Error distance' could not be drawn" in stderr
    assert "could not write cdf.pdf" in stderr
    pdf_names = {path.name for path in Path("out/latex").glob("*.pdf")}
    assert "accuracy.pdf" in pdf_names
    assert pdf_names.isdisjoint({"errors.pdf", "cdf.pdf"})
    run_pdflatex(Path("out/latex/report.tex"))


def test_save_pdfs_warns_of_missing_glyph_and_writes_file(caplog):
    save_pdfs({"text.pdf": draw_text_image("\U0010fffd")}, Path())
    assert "No installed font has '\U0010fffd'" in caplog.text
    assert Path("text.pdf").read_bytes().startswith(b"%PDF")
