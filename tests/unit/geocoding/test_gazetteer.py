"""The gazetteer's nearest-neighbour search, and the files that its build writes."""

import numpy as np
from sklearn.metrics.pairwise import haversine_distances

from evalrunner.geocoding.gazetteer import GAZETTEER_FILE, NAMES_FILE, GroupedTree
from tests.support import ROOT

OUTLINES_FILE = ROOT / "evalrunner" / "report" / "outlines.npz"


def read_outlines():
    """Return the `(lon, lat)` vertices of the report's map, in which NaN separates lines."""
    with np.load(OUTLINES_FILE) as file:
        return file["lonlat"]


def test_grouped_tree_matches_brute_force_across_antimeridian():
    rng = np.random.default_rng(0)
    points = rng.uniform((60, 178), (62, 182), (400, 2))
    points[:, 1] = (points[:, 1] + 180) % 360 - 180
    sites, queries = np.split(points, [100])
    site_groups, query_groups = np.split(rng.integers(3, size=400) * 3000, [100])

    indices, distances_km = GroupedTree(*sites.T, site_groups).find_nearest(*queries.T, query_groups)

    expected_km = 6371.009 * haversine_distances(np.radians(queries), np.radians(sites))
    expected_km[query_groups[:, None] != site_groups] = np.inf
    np.testing.assert_array_equal(indices, expected_km.argmin(axis=1))
    np.testing.assert_allclose(distances_km, expected_km.min(axis=1), rtol=1e-4)


def test_data_files_are_within_size_limit():
    assert GAZETTEER_FILE.stat().st_size + NAMES_FILE.stat().st_size < 25_000_000


def test_outlines_are_stored_compactly():
    assert OUTLINES_FILE.stat().st_size < 250_000
    assert read_outlines().dtype == np.float32


def test_outlines_include_cape_agulhas():
    offsets = read_outlines() - (20.0, -34.83)
    assert np.nanmin(np.hypot(*offsets.T)) < 0.2


def test_outlines_do_not_wrap_across_antimeridian():
    assert np.nanmax(np.abs(np.diff(read_outlines()[:, 0]))) < 30
