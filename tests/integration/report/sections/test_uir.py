"""The tables of unanimous improvements show the values of the table `uir`."""

import re

from evalrunner import evaluate
from tests.support import campaigns
from tests.support.report_content import build_document, get_section


def evaluate_systems(system_count):
    """Return the rows of the report's UIR table, and the robust pairs of the results."""
    gold, runs = campaigns.simulate_polarity([f"s{index}" for index in range(system_count)])
    results = evaluate(gold, runs, task="replab_polarity", tests=[], settings={"systems.baselines": []})
    (table,) = get_section(build_document(results), "uir").tables
    return table.rows, results.uir.query("uir >= 0.2")


def test_uir_table_has_value_of_each_improvement():
    rows, pairs = evaluate_systems(4)
    actual = {(row.label, *match) for row in rows for match in re.findall(r"(\w+) \((.*?)\)", row.cells[0].text)}
    assert actual == {(pair.system_a, pair.system_b, f"{pair.uir:.2f}") for pair in pairs.itertuples()}


def test_uir_table_of_many_systems_has_range_of_values():
    rows, pairs = evaluate_systems(21)
    expected = pairs.groupby("system_a")["uir"].agg(["size", "min", "max"])
    actual = {row.label: [cell.value for cell in row.cells[1:]] for row in rows if row.cells[0].text}
    assert actual == {system: values.tolist() for system, values in expected.iterrows()}
