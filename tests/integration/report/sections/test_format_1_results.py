"""The sections that can be built from a result directory of format 1, which lacks most later tables."""

from evalrunner import load
from tests.support import ROOT
from tests.support.report_content import build_document, build_variants

RESULT_DIRECTORY = ROOT / "tests/integration/storage/format-1"


def test_head_to_head_has_p_values_without_intervals():
    variant, *_ = build_variants(build_document(load(RESULT_DIRECTORY)), "head-to-head").values()
    assert variant.rows
    assert all(interval == "" and p != "" for _, _, _, _, interval, p, *_ in variant.rows)


def test_html_report_has_map():
    output_directory = load(RESULT_DIRECTORY).save("out", formats=["html"])
    assert 'id="figure-map"' in (output_directory / "report.html").read_text()
