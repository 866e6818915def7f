"""Cells of benchmarks/calibration for the mean over data sets, with bounds that allow for their fewer experiments."""

import pytest

from benchmarks.calibration import suites
from benchmarks.calibration.measuring import measure_design

DESIGNS = {f"{design.family}, {design.size}": design for design in suites.DESIGNS}


@pytest.mark.parametrize(("name", "min_power"), [("Mean: clusters, 12 and 60 authors", 0.3)])
def test_measure_design_finds_valid_and_powerful_test_of_mean(name, min_power):
    cells = measure_design(DESIGNS[name], 100)
    assert cells[["coverage", "difference_coverage"]].min(axis=None) >= 0.89
    assert cells["false_positive_rate"].max() <= 0.1 and cells["contradiction_count"].sum() == 0
    assert cells["power"].median() >= min_power
