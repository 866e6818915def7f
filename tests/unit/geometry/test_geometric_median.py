"""Test the geometric median on exact cases, ties and invalid input."""

import numpy as np
import pytest

from evalrunner.geometry import geometric_median
from evalrunner.geometry.geometric_median import compute_geometric_medians

HOME = (44.81827513, 20.2262884)


def compute_median(*points):
    lat, lon = np.array(points, dtype=float).T
    median_lat, median_lon = compute_geometric_medians(lat, lon, np.zeros(len(points), dtype=int))
    return median_lat.item(), median_lon.item()


def draw_two_towns(rng, count):
    return np.array([(45, 20), (46, 16)])[rng.integers(2, size=count)] + rng.normal(0, 0.02, (count, 2))


def draw_worldwide(rng, count):
    return rng.uniform((-90, -180), (90, 180), (count, 2))


@pytest.mark.parametrize("draw_points", [draw_two_towns, draw_worldwide])
def test_medians_are_independent_of_row_order_and_batch_size(draw_points, monkeypatch):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(100), [1, 2, 3, 4, 7] * 20)
    lat, lon = draw_points(rng, len(groups)).T
    rows = np.r_[np.arange(len(groups)), rng.integers(len(groups), size=40)]  # repeats some points
    expected = compute_geometric_medians(lat[rows], lon[rows], groups[rows])

    monkeypatch.setattr(geometric_median, "BATCH_SIZE", 50)
    rows = rng.permutation(rows)
    np.testing.assert_array_equal(compute_geometric_medians(lat[rows], lon[rows], groups[rows]), expected)


@pytest.mark.parametrize(
    "other_points",
    [
        [],
        [HOME, HOME],
        [HOME, (-33.9, 151.2)],
        [HOME, (45.8, 16.0), (42.4, 19.3), (45.3, 23.0)],
        [(44.9, 19.0), (44.9, 21.0)],  # a triangle whose angle at HOME exceeds 120°
        [(lat, HOME[1]) for lat in (10, 44.8, 44.9, 45)],
        [HOME, (41, -74), (36, 140), (-34, 18)],
    ],
)
def test_median_at_input_point_keeps_exact_coordinates(other_points):
    assert compute_median(*other_points, HOME) == HOME


@pytest.mark.parametrize(("expected", "other"), [((40.7, -74), (51.5, -0.1)), ((0, -90), (0, 90))])
def test_median_of_two_points_is_southern_then_western(expected, other):
    assert compute_median(expected, other) == compute_median(other, expected) == expected


def test_median_of_points_symmetric_about_antimeridian_is_their_center():
    lat, lon = compute_median((1, 179), (-1, 179), (1, -179), (-1, -179))
    assert (lat, abs(lon)) == pytest.approx((0, 180), abs=1e-7)


def test_median_of_points_symmetric_about_pole_is_pole():
    lat, _ = compute_median((-80, 0), (-80, 120), (-80, -120))
    assert lat == pytest.approx(-90, abs=1e-7)


def test_median_sums_weights_of_both_antimeridian_longitudes():
    assert compute_median((5, 180), (5, -180), (6, 170), (3, 171), (5, -170)) in [(5, 180), (5, -180)]


def test_median_sums_weights_of_all_pole_longitudes():
    lat, _ = compute_median((90, 0), (90, 50), (80, 10), (80, 40), (80, -150))
    assert lat == 90


def test_median_of_points_with_zero_mean_vector_is_input_point():
    points = [(0, 0), (0, 120), (0, -120)]
    assert compute_median(*points) in points


def test_medians_of_empty_input_are_empty():
    lat, lon = compute_geometric_medians(np.empty(0), np.empty(0), np.empty(0, int))
    assert len(lat) == len(lon) == 0


@pytest.mark.parametrize(
    ("lat", "group", "message"), [(np.nan, 0, "expected finite coordinates"), (0.0, 1, "found no point for 0")]
)
def test_missing_coordinate_or_empty_group_raises(lat, group, message):
    with pytest.raises(ValueError, match=message):
        compute_geometric_medians(np.array([lat]), np.array([0.0]), np.array([group]))
