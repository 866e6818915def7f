"""The k-d grid of the training users."""

import numpy as np

from evalrunner.baselines.models.regions import assign_kd_cells


def test_assign_kd_cells_gives_equal_sizes():
    lat, lon = np.random.default_rng(0).uniform(0, 9, (2, 80))
    assert list(np.bincount(assign_kd_cells(lat, lon, max_cell_size=10))) == [10] * 8


def test_assign_kd_cells_keeps_coincident_points_together():
    cells = assign_kd_cells(np.array([1.0, 1, 1, 1, 2]), np.zeros(5), max_cell_size=2)
    assert list(cells) in ([0, 0, 0, 0, 1], [1, 1, 1, 1, 0])


def test_assign_kd_cells_spans_antimeridian():
    cells = assign_kd_cells(np.array([0.0, 0, 5, 5]), np.array([179.9, -179.9, 179.9, -179.9]), max_cell_size=2)
    assert cells[0] == cells[1] != cells[2] == cells[3]
