"""The reports of the built-in experiments, against the findings and numbering of the papers that they follow."""

import re

import numpy as np
import pytest
from scipy import stats

from evalrunner import evaluate
from tests.support.report_content import build_document, get_section, list_findings
from tests.support.simulated_systems import Geolocator, simulate_geolocators


@pytest.fixture(scope="module")
def published_results():
    return evaluate(experiment="mourad2019_published")


@pytest.fixture(scope="module")
def replab_results():
    return evaluate(experiment="replab2013", task="replab_polarity", tests=[])


def test_published_scores_give_findings_of_mourad_section_5_1(published_results):
    text = " ".join(list_findings(published_results))
    assert "6 of 6 comparisons (100%) in W-NUT" in text
    assert "3 of 6 comparisons (50%) in LOCAL" in text
    assert "In LOCAL, the baseline MC scores better than LSVM and RM16 on country Acc." in text
    assert text.count("In LOCAL") == 1


def test_published_scores_have_layout_of_mourad_table_2(published_results):
    latex = published_results.to_latex()
    assert latex.index("W-NUT, n = 10,000") < latex.index("CSIRO.1") < latex.index("LOCAL")
    assert "n 10000" not in latex
    assert "as Table 2 of Mourad et al." in latex


def test_caption_explains_relabelled_published_column(published_results):
    assert "Acc@161 here is Acc@161 or place." in published_results.to_latex()


def test_caption_defines_accuracy_of_mourad():
    gold, runs = simulate_geolocators(np.random.default_rng(0), 50, [Geolocator(0.5, 0.5, 1, 1)] * 2)
    latex = evaluate(gold, runs, experiment="mourad2019", tests=[]).to_latex()
    assert r"Acc@161\textsubscript{or place}" in latex
    assert "in the gold's place, or within 161 km" in latex


def test_replab_language_correlation_matches_scipy(replab_results):
    rows = replab_results.slices.query("slice == 'language' and metric == 'acc'")
    rows = rows[rows["system"].isin(replab_results.about.ranked_systems)]
    expected = stats.pearsonr(*rows.pivot_table("value", "level", "system").to_numpy()).statistic
    remarks = get_section(build_document(replab_results), "slices").remarks
    assert f"By language, Pearson's r between Acc on EN and on ES is {expected:.2f}, over 6 systems." in remarks


def test_replab_titles_have_numbers_of_paper(replab_results):
    document = build_document(replab_results)
    titles = " ".join(element.title for element in [*document.tables, *document.figures])
    assert re.findall(r"as (\w+ \d+) of Amigó", titles) == ["Table 9", "Table 1", "Table 3", "Figure 1", "Figure 2"]
