"""Great-circle distances on a spherical earth."""

import numpy as np

from evalrunner.utils.arrays import Floats

EARTH_RADIUS_KM = 6371.009


def to_unit_vectors(lat: Floats, lon: Floats) -> Floats:
    """Convert `lat` and `lon`, in degrees, to unit vectors with (x, y, z) on the last axis."""
    lat_radians, lon_radians = np.radians(lat), np.radians(lon)
    cos_lat = np.cos(lat_radians)
    return np.stack([cos_lat * np.cos(lon_radians), cos_lat * np.sin(lon_radians), np.sin(lat_radians)], axis=-1)


def compute_great_circle_km(a: Floats, b: Floats, radius_km: float = EARTH_RADIUS_KM) -> Floats:
    """Return the distances between the unit vectors `a` and `b` on a sphere of radius `radius_km`.

    The angle is 2 atan2(|a - b|, |a + b|), which is accurate both for nearby and for antipodal points.
    """
    return 2 * radius_km * np.arctan2(_compute_norms(a - b), _compute_norms(a + b))


def _compute_norms(vectors: Floats) -> Floats:
    return np.sqrt(np.einsum("...i,...i", vectors, vectors))
