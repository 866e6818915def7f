"""Item ids and points appear only in items.html and items.parquet, which are never uploaded."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

from evalrunner import evaluate, load
from evalrunner.storage import redacted_copy
from tests.support import campaigns

ID_PREFIX = "secret-"
ITEMS_LINK = 'href="items.html"'


def add_id_prefix(frame):
    return frame.assign(id=ID_PREFIX + frame["id"])


@pytest.fixture(scope="module")
def campaign():
    gold, runs = campaigns.simulate_geolocation("ab", answered=0.9)
    return add_id_prefix(gold), {name: add_id_prefix(run) for name, run in runs.items()}


@pytest.fixture(scope="module")
def output_directory(campaign, tmp_path_factory):
    directory = tmp_path_factory.mktemp("items")
    evaluate(*campaign, tests="paired", out=directory, report={"formats": ["html", "items"]})
    return directory


def test_continents_have_class_scores_but_no_view(output_directory):
    results = load(output_directory)
    assert {"Europe", "Asia"} < set(results.classes.query("view == 'continent'")["class"])
    assert "continent" not in set(results.scores["view"])


def test_redacted_copy_contains_no_ids(output_directory):
    redacted_copy.write_redacted_copy(output_directory, Path("copy"))
    assert [path.name for path in Path("copy").iterdir() if ID_PREFIX.encode() in path.read_bytes()] == []


def test_report_links_to_items_page(output_directory):
    assert ITEMS_LINK in (output_directory / "report.html").read_text()


def test_render_in_place_keeps_link_to_items_page(cli, output_directory):
    shutil.copytree(output_directory, "results")
    cli("render", "results", "report.title=Again")
    assert ITEMS_LINK in Path("results/report.html").read_text()


def test_redacted_copy_has_no_link_to_items_page(output_directory):
    redacted_copy.write_redacted_copy(output_directory, Path("copy"))
    assert ITEMS_LINK not in Path("copy/report.html").read_text()
    assert ITEMS_LINK in (output_directory / "report.html").read_text()


def test_report_without_items_page_names_the_setting(cli, output_directory):
    cli("render", output_directory, "out=rendered")
    page = Path("rendered/report.html").read_text()
    assert ITEMS_LINK not in page
    assert "report.formats=[html,items]" in page


def test_items_page_lists_largest_errors_with_ids_and_points(campaign, output_directory):
    gold_latitudes = campaign[0].set_index("id")["lat"]
    page_data = json.loads(re.search(r'id="data">(.*?)</script>', (output_directory / "items.html").read_text())[1])
    items = pd.read_parquet(output_directory / "items.parquet").dropna(subset="error_dist")
    variants = page_data["tables"]["items"]["variants"].values()
    assert len(variants) == 2
    for title, rows, _ in variants:
        expected = items[items["system"] == title[-1]].nlargest(100, "error_dist")
        assert [row[:2] for row in rows] == [[item.doc_id, f"{item.error_dist:.1f}"] for item in expected.itertuples()]
        item_id, _, gold_text, _ = rows[0]
        assert f"{gold_latitudes[item_id]:.4f}" in gold_text
