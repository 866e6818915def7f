"""Partitions of the training users into regions: the cells of a k-d grid, and k-means clusters."""

import numpy as np
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from evalrunner.baselines.models.corpus import Coordinates
from evalrunner.geometry.sphere import to_unit_vectors
from evalrunner.utils.arrays import Bools, Floats, Ints


def assign_kd_cells(lat: Floats, lon: Floats, max_cell_size: int) -> Ints:
    """Return each point's cell in a k-d grid.

    A cell is split at the median of its longer side until it has at most `max_cell_size` points, or they all coincide.
    """
    points = np.stack([lat, _unwrap_longitudes(lon)])
    cells = np.empty(len(lat), dtype=np.intp)
    cell_count = 0
    pending = [np.arange(len(lat))]
    while pending:
        indices = pending.pop()
        side_lengths = np.ptp(points[:, indices], axis=1) * [1, np.cos(np.radians(lat[indices].mean()))]
        if len(indices) <= max_cell_size or not side_lengths.any():
            cells[indices] = cell_count
            cell_count += 1
        else:
            is_lower = _split_at_median(points[side_lengths.argmax(), indices])
            pending += [indices[is_lower], indices[~is_lower]]
    return cells


def _unwrap_longitudes(lon: Floats) -> Floats:
    """Return `lon` in degrees east of its widest gap, so that the antimeridian does not split a populated area."""
    sorted_lon = np.sort(lon)
    west_edge = sorted_lon[np.diff(sorted_lon, prepend=sorted_lon[-1] - 360).argmax()]
    return (lon - west_edge) % 360


def _split_at_median(values: Floats) -> Bools:
    """Return the mask of the lower half of `values`. Ties at the median all join the half that balances the sizes."""
    median = np.sort(values)[len(values) // 2]
    return min(values < median, values <= median, key=lambda mask: abs(2 * mask.sum() - len(values)))


def assign_k_means_clusters(lat: Floats, lon: Floats, max_cluster_count: int, seed: int) -> Ints:
    """Return each point's k-means cluster. The distance is the chord, which is continuous at the antimeridian."""
    vectors, inverse, counts = np.unique(to_unit_vectors(lat, lon), axis=0, return_inverse=True, return_counts=True)
    k_means = KMeans(min(max_cluster_count, len(vectors)), n_init=1, random_state=seed)
    with threadpool_limits(1):  # with several threads, the order of floating-point sums is not deterministic
        k_means.fit(vectors, sample_weight=counts)
    return np.unique(k_means.labels_, return_inverse=True)[1][inverse]


def compute_centroids(lat: Floats, lon: Floats, regions: Ints) -> Coordinates:
    """Return the spherical mean of the points of each of `regions`."""
    x, y, z = (np.bincount(regions, component) for component in to_unit_vectors(lat, lon).T)
    return np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x))
