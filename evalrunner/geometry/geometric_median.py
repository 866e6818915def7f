"""The geometric median on the sphere, vectorized over many groups of points.

A site is one of a group's distinct points, and its weight is its number of occurrences in the group. The cost of a
position is the weighted sum of its great-circle distances to the sites.

Each search takes damped Newton steps. The cost is not differentiable at a site, where those steps converge slowly, so a
search also tries the nearest site. Arrays of vectors have the shape (3, n), with one (x, y, z) per column.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from evalrunner.geometry.sphere import to_unit_vectors
from evalrunner.utils.arrays import Floats, Ints

SITE_TOLERANCE = 1e-9  # in radians, or 6 mm: a position this close to a site is at that site
ROUNDING_ERROR = 1e-15  # in radians, of one distance
MIN_CURVATURE = 1e-6  # keeps the Hessian invertible
MAX_STEP_COUNT = 200
MAX_RESTART_COUNT = 32
BATCH_SIZE = 30_000  # in sites, so that a batch fits in the CPU cache
NO_SITE = -1


def compute_geometric_medians(lat: Floats, lon: Floats, groups: Ints) -> tuple[Floats, Floats]:
    """Return each group's position with the least sum of great-circle distances to its points.

    A median that is one of the points keeps its coordinates exactly. For two points, every position on the arc between
    them is a median. The result is then the southern point, or else the western one, as the midpoint can be at sea.

    Args:
        lat: Each point's latitude in degrees.
        lon: Each point's longitude in degrees.
        groups: Each point's group code, from 0.

    Returns:
        The medians' latitudes and longitudes, by group code.

    Raises:
        ValueError: If a coordinate is not finite, or `groups` skips a code.
    """
    if not len(groups):
        return np.empty(0), np.empty(0)
    lat, lon, weights, sizes = _find_sites(lat, lon, groups)
    sites = _Sites(np.ascontiguousarray(to_unit_vectors(lat, lon).T), weights, _compute_starts(sizes), sizes)

    # By the triangle inequality, a site with at least half of its group's weight is a median.
    heaviest_sites = _find_segment_minima(-weights, sizes)
    median_lat, median_lon = lat[heaviest_sites], lon[heaviest_sites]
    unsolved_groups = np.flatnonzero(2 * weights[heaviest_sites] < np.add.reduceat(weights, sites.starts))

    for batch in _split_into_batches(sizes[unsolved_groups]):
        batch_groups = unsolved_groups[batch]
        (x, y, z), median_sites = _find_global_minima(sites, batch_groups)
        is_site = median_sites != NO_SITE
        median_lat[batch_groups] = np.where(is_site, lat[median_sites], np.degrees(np.arctan2(z, np.hypot(x, y))))
        median_lon[batch_groups] = np.where(is_site, lon[median_sites], np.degrees(np.arctan2(y, x)))
    return median_lat, median_lon


@dataclass(frozen=True)
class _Sites:
    """The sites of all groups, sorted by group.

    Args:
        vectors: Each site's unit vector.
        weights: Each site's weight.
        starts: The index of each group's first site.
        sizes: Each group's number of sites.
    """

    vectors: Floats
    weights: Floats
    starts: Ints
    sizes: Ints

    def list_indices(self, groups: Ints) -> Ints:
        """Return the indices of all sites of `groups`, concatenated."""
        return np.repeat(self.starts[groups], self.sizes[groups]) + _enumerate_within_segments(self.sizes[groups])

    def evaluate_positions(self, groups: Ints, positions: Floats, damping: Floats) -> tuple[Floats, Ints, Floats]:
        """Return the cost, the nearest site and the next step for `positions`, which has one for each of `groups`."""
        indices, sizes = self.list_indices(groups), self.sizes[groups]
        vectors, weights, starts = self.vectors.take(indices, axis=1), self.weights[indices], _compute_starts(sizes)

        def sum_by_group(values: Floats) -> Floats:
            return np.add.reduceat(values, starts)

        # The suffixes e and n mark the components along east and north in the tangent plane of a position.
        lon = np.arctan2(positions[1], positions[0])
        east = np.stack([-np.sin(lon), np.cos(lon), np.zeros_like(lon)])
        north = np.cross(positions, east, axis=0)
        site_e, site_n, cos = (_project(vectors, axes, sizes) for axes in (east, north, positions))
        sin = np.sqrt(site_e * site_e + site_n * site_n)
        distances = np.arctan2(sin, cos)

        # The negative gradient is the weighted sum of the unit directions to the sites.
        inverse_sin = np.divide(1, sin, out=np.zeros_like(sin), where=sin > SITE_TOLERANCE)
        site_e, site_n = site_e * inverse_sin, site_n * inverse_sin
        descent = sum_by_group(weights * site_e), sum_by_group(weights * site_n)

        # The Hessian omits the negative curvature that sites in the opposite hemisphere contribute.
        curvature = weights * np.maximum(cos, 0) * inverse_sin
        ridge = damping * sum_by_group(curvature) + MIN_CURVATURE
        hessian = (
            sum_by_group(curvature * site_n * site_n) + ridge,
            -sum_by_group(curvature * site_e * site_n),
            sum_by_group(curvature * site_e * site_e) + ridge,
        )

        coincident_weights = sum_by_group(np.where(distances <= SITE_TOLERANCE, weights, 0))
        step_e, step_n = _compute_steps(descent, hessian, coincident_weights)
        nearest_sites = indices[_find_segment_minima(distances, sizes)]
        return sum_by_group(weights * distances), nearest_sites, east * step_e + north * step_n


def _compute_steps(
    descent: tuple[Floats, Floats], hessian: tuple[Floats, Floats, Floats], coincident_weights: Floats
) -> Floats:
    """Return the east and north components of the next step from each position.

    Args:
        descent: The east and north components of the negative gradient, without the sites at the position.
        hessian: The entries (ee, en, nn) of the symmetric Hessian.
        coincident_weights: The weight of the sites at each position, or 0 if it is not at a site.
    """
    (descent_e, descent_n), (ee, en, nn) = descent, hessian
    determinant = ee * nn - en * en
    newton_steps = np.stack([nn * descent_e - en * descent_n, ee * descent_n - en * descent_e]) / determinant

    # At a site, the steepest descent has the direction of `descent`, and the site's weight reduces its slope.
    slope = np.maximum(np.hypot(descent_e, descent_n), ROUNDING_ERROR)
    unit_e, unit_n = descent_e / slope, descent_n / slope
    curvature = ee * unit_e * unit_e + 2 * en * unit_e * unit_n + nn * unit_n * unit_n + MIN_CURVATURE
    subgradient_steps = np.stack([unit_e, unit_n]) * np.maximum(slope - coincident_weights, 0) / curvature

    return np.where(coincident_weights > 0, subgradient_steps, newton_steps)


def _find_global_minima(sites: _Sites, groups: Ints) -> tuple[Floats, Ints]:
    """Return the best position for each of `groups`, and its site or `NO_SITE`.

    A search starts at each group's mean. If the cost can have several local minima, further ones start at its sites.
    """
    indices, sizes = sites.list_indices(groups), sites.sizes[groups]
    vectors, starts = sites.vectors[:, indices], _compute_starts(sizes)
    sums = np.add.reduceat(vectors * sites.weights[indices], starts, axis=1)
    means = _normalize(np.where(np.linalg.norm(sums, axis=0) > SITE_TOLERANCE, sums, vectors[:, starts]))

    # The cost is convex if all sites are within 45° of one center.
    is_convex = np.minimum.reduceat(_project(vectors, means, sizes), starts) > np.sqrt(0.5)
    search_counts = 1 + np.where(is_convex, 0, np.minimum(sizes, MAX_RESTART_COUNT))
    search_groups = np.repeat(np.arange(len(groups)), search_counts)  # indices into `groups`
    restarts = _enumerate_within_segments(search_counts)
    restart_sites = starts[search_groups] + restarts * sizes[search_groups] // search_counts[search_groups]
    origins = np.where(restarts == 0, means[:, search_groups], vectors[:, restart_sites])

    minima = [
        _find_local_minima(sites, groups[search_groups[batch]], origins[:, batch])
        for batch in _split_into_batches(sizes[search_groups])
    ]
    positions, position_sites, costs = (np.concatenate(parts, axis=-1) for parts in zip(*minima, strict=True))
    best_searches = _find_segment_minima(costs, search_counts)
    return positions[:, best_searches], position_sites[best_searches]


def _find_local_minima(sites: _Sites, groups: Ints, positions: Floats) -> tuple[Floats, Ints, Floats]:
    """Move `positions` to local minima, in place. Return them, their sites or `NO_SITE`, and their costs."""
    damping = np.full(len(groups), 0.01)
    costs, nearest_sites, steps = sites.evaluate_positions(groups, positions, damping)
    current_sites, tried_sites = np.full(len(groups), NO_SITE), np.full(len(groups), NO_SITE)
    cost_tolerance = ROUNDING_ERROR * (costs + sites.sizes[groups])

    def try_move(searches: Ints, targets: Floats, min_gain: Floats) -> Ints:
        """Move the `searches` whose cost at `targets` is lower by more than `min_gain`, and return their indices."""
        new_costs, new_nearest_sites, new_steps = sites.evaluate_positions(groups[searches], targets, damping[searches])
        is_better = costs[searches] - new_costs > min_gain
        moved = searches[is_better]
        positions[:, moved], steps[:, moved] = targets[:, is_better], new_steps[:, is_better]
        costs[moved], nearest_sites[moved] = new_costs[is_better], new_nearest_sites[is_better]
        return moved

    active = np.arange(len(groups))
    for _ in range(MAX_STEP_COUNT):
        # Try the nearest site. The minimum gain is negative, so that a site is preferred at equal cost.
        untried = active[nearest_sites[active] != tried_sites[active]]
        tried_sites[untried] = nearest_sites[untried]
        moved = try_move(untried, sites.vectors[:, tried_sites[untried]], -cost_tolerance[untried])
        current_sites[moved] = tried_sites[moved]

        active = active[np.linalg.norm(steps[:, active], axis=0) > SITE_TOLERANCE / 10]
        if not len(active):
            break

        # Try the step. A move replaces it, so only a rejected step stays shortened for the next iteration.
        damping[active] = np.maximum(damping[active] / 10, 1e-12)
        targets = _normalize(positions[:, active] + steps[:, active])
        steps[:, active] /= 4
        moved = try_move(active, targets, cost_tolerance[active])
        current_sites[moved] = NO_SITE
    return positions, current_sites, costs


def _find_sites(lat: Floats, lon: Floats, groups: Ints) -> tuple[Floats, Floats, Floats, Ints]:
    """Return the sites' latitudes, longitudes and weights, sorted by group and latitude, and the count per group."""
    order = np.argsort(lat + 1j * lon)  # complex numbers sort by both parts, faster than with `np.lexsort`
    order = order[np.argsort(groups[order], kind="stable")]
    lat, lon, groups = lat[order] + 0.0, lon[order] + 0.0, groups[order]  # adding 0 converts -0.0 to 0.0
    differs_from_previous = (np.diff(groups) != 0) | (np.diff(lat) != 0) | (np.diff(lon) != 0)
    starts = np.flatnonzero(np.r_[True, differs_from_previous])
    sizes = np.bincount(groups[starts])
    if not sizes.all():
        raise ValueError(f"groups: expected every code up to {len(sizes) - 1}, found no point for {sizes.argmin()}.")
    if not np.isfinite(lat + lon).all():
        raise ValueError("lat and lon: expected finite coordinates, found NaN or infinity.")
    return lat[starts], lon[starts], np.diff(starts, append=len(groups)).astype(float), sizes


def _split_into_batches(sizes: Ints) -> list[slice]:
    """Return consecutive slices of `sizes` that each sum to about `BATCH_SIZE`."""
    starts = np.unique(np.cumsum(sizes) // BATCH_SIZE, return_index=True)[1]
    return [slice(start, stop) for start, stop in pairwise([*starts, len(sizes)])]


def _compute_starts(sizes: Ints) -> Ints:
    """Return the first index of each of the consecutive segments that have `sizes`."""
    return np.cumsum(sizes) - sizes


def _find_segment_minima(values: Floats, sizes: Ints) -> Ints:
    """Return the index of the first minimum of `values` in each of the consecutive segments that have `sizes`."""
    starts = _compute_starts(sizes)
    minima = np.flatnonzero(values == np.repeat(np.minimum.reduceat(values, starts), sizes))
    return minima[np.searchsorted(minima, starts)]


def _enumerate_within_segments(sizes: Ints) -> Ints:
    """Return the concatenation of `range(size)` for each of `sizes`."""
    return np.arange(sizes.sum()) - np.repeat(_compute_starts(sizes), sizes)


def _project(vectors: Floats, axes: Floats, sizes: Ints) -> Floats:
    """Return the dot product of each of `vectors` with its segment's entry in `axes`."""
    return (vectors * np.repeat(axes, sizes, axis=1)).sum(axis=0)


def _normalize(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=0)
