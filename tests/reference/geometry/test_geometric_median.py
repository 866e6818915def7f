"""Compare the geometric medians of simulated points with a grid search that SciPy refines."""

from functools import partial

import numpy as np
import pytest
from scipy.optimize import minimize

from evalrunner.geometry.geometric_median import compute_geometric_medians


def sum_distances_km(center_lat, center_lon, lat, lon):
    """Sum the distances from each center to all points by the haversine formula, which the package does not use."""
    center_lat, center_lon = np.radians(center_lat)[..., None], np.radians(center_lon)[..., None]
    lat, lon = np.radians(lat), np.radians(lon)
    haversine = np.sin((lat - center_lat) / 2) ** 2
    haversine = haversine + np.cos(center_lat) * np.cos(lat) * np.sin((lon - center_lon) / 2) ** 2
    return 2 * 6371 * np.arcsin(np.sqrt(haversine.clip(0, 1))).sum(axis=-1)


def search_minimum_km(lat, lon):
    """Return the least sum over a world grid, the points and their pairwise means, refined by Nelder-Mead."""
    grid_lat, grid_lon = np.mgrid[-88:90:4, -180:180:4]
    start_lat = np.r_[grid_lat.ravel(), np.add.outer(lat, lat).ravel() / 2]
    start_lon = np.r_[grid_lon.ravel(), np.add.outer(lon, lon).ravel() / 2]
    best = sum_distances_km(start_lat, start_lon, lat, lon).argmin()
    simplex = np.array([start_lat[best], start_lon[best]]) + np.ptp(lat) / 20 * np.array([[0, 0], [1, 0], [0, 1]])
    options = {"initial_simplex": simplex, "xatol": 1e-8, "fatol": 1e-8}
    result = minimize(
        lambda point: sum_distances_km(*point, lat, lon), simplex[0], method="Nelder-Mead", options=options
    )
    return result.fun


def draw_around_centers(centers, scale_degrees, rng, count):
    points = np.array(centers)[rng.integers(len(centers), size=count)] + rng.normal(0, scale_degrees, (count, 2))
    return points[:, 0].clip(-90, 90), (points[:, 1] + 180) % 360 - 180


DISTRIBUTIONS = {
    "street": partial(draw_around_centers, [(45, 20)], 0.001),
    "country": partial(draw_around_centers, [(45, 20)], 2),
    "two_towns": partial(draw_around_centers, [(45, 20), (46, 16)], 0.02),
    "antimeridian": partial(draw_around_centers, [(-17, 180)], 1),
    "continents": partial(draw_around_centers, [(51, 0), (41, -74), (-34, 151), (36, 140), (-23, -47)], 1),
    "pole": lambda rng, count: (rng.uniform(88, 90, count), rng.uniform(-180, 180, count)),
    "globe": lambda rng, count: (np.degrees(np.arcsin(rng.uniform(-1, 1, count))), rng.uniform(-180, 180, count)),
}


@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
def test_geometric_medians_cost_at_most_grid_search_minimum(distribution):
    rng, group_sizes = np.random.default_rng(0), [3, 4, 5, 6, 9] * 2 + [45]
    lat, lon = DISTRIBUTIONS[distribution](rng, sum(group_sizes))
    groups = np.repeat(np.arange(len(group_sizes)), group_sizes)
    rows = np.r_[np.arange(len(lat)), rng.integers(len(lat), size=len(lat) // 8)]  # repeats some points
    lat, lon, groups = lat[rows], lon[rows], groups[rows]

    for group, median in enumerate(zip(*compute_geometric_medians(lat, lon, groups), strict=True)):
        points = lat[groups == group], lon[groups == group]
        assert sum_distances_km(*median, *points) <= search_minimum_km(*points) + 1e-6
