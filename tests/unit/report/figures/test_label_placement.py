"""The placement of the labels of a scatter plot."""

import numpy as np

from evalrunner.report.figures.scatter import MARKER_RADIUS, compute_label_positions


def compute_min_distance(points, other_points):
    return np.hypot(*(np.array(points)[:, None] - other_points).T).min()


def test_place_labels_keeps_labels_and_leader_lines_off_markers():
    markers = np.random.default_rng(3).normal(145, 30, (40, 2))
    label_centers, leader_lines = compute_label_positions(markers, [chr(ord("a") + index % 26) for index in range(40)])
    assert len(leader_lines) > 5
    assert compute_min_distance([end for _, end in leader_lines], markers) > MARKER_RADIUS
    assert compute_min_distance(label_centers, markers) > 2 * MARKER_RADIUS
