"""The table of a geolocation paper, from six real systems on Im2GPS and Im2GPS3k."""

import pandas as pd
import pytest

from evalrunner import evaluate
from evalrunner.report.renderers.latex import LatexWriter
from tests.support import get_shared_path
from tests.support.latex import compile_tables, get_page_text, list_digit_sizes
from tests.support.paper_tables import build_suite_report, read_cells

METRICS = [f"acc_{km}km" for km in (1, 25, 200, 750, 2500)]
# As Müller-Budack et al. (2018) computed them for ISNs, at the end of its run files.
ISN_PERCENTAGES = ["16.9", "43.0", "51.9", "66.7", "80.2", "10.5", "28.0", "36.6", "49.7", "66.0"]


@pytest.fixture(scope="module")
def datasets():
    quoted = pd.DataFrame({"system": "Invented", "metric": METRICS, "value": "12.3%", "source": "invented"})
    return {
        name: evaluate(
            get_shared_path(f"{name}/gold.csv"),
            get_shared_path(f"{name}/runs"),
            task="geolocation",
            granularities=[],
            metrics=[*METRICS, "median_km"],
            settings={"systems.quoted": quoted},
        )
        for name in ("im2gps", "im2gps3k")
    }


def test_suite_table_has_published_accuracies(datasets):
    table = build_suite_report(datasets, columns=METRICS, percent=True).tables[0]
    assert read_cells(table)["ISNs_M-fstar-S3"][:10] == ISN_PERCENTAGES
    assert [column.label for column in table.columns[:2]] == ["1 km", "25 km"]


@pytest.mark.parametrize("venue", ["acl", "IEEEtran"])
def test_suite_table_of_12_or_15_columns_is_one_piece_of_at_least_7_pt(datasets, venue):
    settings = {"systems": {"base_M-m": {"group": "Ablations"}}, "underline_second": True}
    column_lists = [METRICS, [*METRICS[:3], "median_km"]]
    documents = [build_suite_report(datasets, columns=columns, **settings) for columns in column_lists]
    assert [len(document.tables[0].columns) for document in documents] == [15, 12]
    pages = compile_tables(venue, [LatexWriter(d.signature).render_table(d.tables[0]) for d in documents])
    assert [get_page_text(page).count("Ablations") for page in pages] == [1, 1]
    assert min(list_digit_sizes(pages)) >= 7
