"""Detect systematic errors in valid points, such as swapped axes: undoing the error moves them near the gold's."""

from collections.abc import Callable

import numpy as np

from evalrunner.geometry.sphere import compute_great_circle_km, to_unit_vectors
from evalrunner.inputs.coordinates.points import Complexes
from evalrunner.utils.arrays import Floats

type LatLon = tuple[Floats, Floats]

MAX_TESTED_POINTS = 2000
MIN_ERROR_RATIO = 5  # by which a correction must divide the median error
MIN_POINT_COUNT = 5  # fewer points are weak evidence
SWAPPED_AXES = "latitude and longitude look swapped, here or in the gold"
GOLD_IN_RADIANS = "the gold's coordinates look like radians, where degrees are expected"
LOST_SIGNS = "the coordinates seem to have lost their signs (south and west are negative)"
CORRECTIONS: dict[str, Callable[[Floats, Floats], LatLon]] = {
    SWAPPED_AXES: lambda lat, lon: (lon, lat),
    "the sign of the longitudes looks flipped, here or in the gold (west is negative)": lambda lat, lon: (lat, -lon),
    "the sign of the latitudes looks flipped, here or in the gold (south is negative)": lambda lat, lon: (-lat, lon),
    "the signs of the coordinates look flipped, here or in the gold": lambda lat, lon: (-lat, -lon),
    "the coordinates look like radians, where degrees are expected": lambda lat, lon: (
        np.degrees(lat),
        np.degrees(lon),
    ),
    GOLD_IN_RADIANS: lambda lat, lon: (np.radians(lat), np.radians(lon)),
}


def find_distortion(lat: Floats, lon: Floats, gold: Complexes) -> str | None:
    """Return a description of the systematic error that the points seem to have against `gold`, or None."""
    # The same prediction for the same gold point, as for a recurring toponym, counts once.
    pairs = np.unique(np.column_stack([lat + 1j * lon, gold]).view(float)[~np.isnan(gold)], axis=0).view(complex)
    if not len(pairs) or (len(pairs) > 1 and (pairs[:, 0] == pairs[0, 0]).all()):
        return None  # a constant prediction can be near the gold's mirror image by chance
    lat, lon, gold = pairs[:, 0].real, pairs[:, 0].imag, pairs[:, 1]
    evidence, gold_vectors = {}, to_unit_vectors(gold.real, gold.imag)
    vectors = to_unit_vectors(lat, lon)
    for description, correct in CORRECTIONS.items():
        corrected = correct(lat, lon)
        if description == GOLD_IN_RADIANS:
            is_varied = min(len(np.unique(axis)) for axis in (gold.real, gold.imag)) > 2
            is_possible = is_varied and _is_in_radian_range(gold.real, gold.imag) and not _is_in_radian_range(lat, lon)
        else:
            is_possible = bool(np.mean((np.abs(corrected[0]) <= 90) & (np.abs(corrected[1]) <= 180)) > 0.9)
        if is_possible and (len(pairs) > 2 or description == SWAPPED_AXES):
            evidence[description] = _compute_evidence(vectors, to_unit_vectors(*corrected), gold_vectors)
    # A lost sign affects one hemisphere only, so the median of all errors can hide it.
    signed_lat = np.copysign(lat, gold.real) if (lat >= 0).all() else lat
    signed_lon = np.copysign(lon, gold.imag) if (lon >= 0).all() else lon
    if np.count_nonzero(changed := (signed_lat != lat) | (signed_lon != lon)) > 1:
        signed = to_unit_vectors(signed_lat[changed], signed_lon[changed])
        evidence[LOST_SIGNS] = min(_compute_evidence(vectors[changed], signed, gold_vectors[changed], True), 1.001)
    best = max(evidence, key=evidence.__getitem__, default=None)
    return f"{best}: undoing that cuts the errors many times over" if best and evidence[best] > 1 else None


def is_in_radians(lat: Floats, lon: Floats) -> bool:
    """Return whether varied, precise points are all in the range of radians. As degrees, they would lie at sea."""
    if not _is_in_radian_range(lat, lon):
        return False
    precise_values = (axis[np.round(axis, 3) != axis] for axis in (lat, lon))
    return all(len(np.unique(values[:1000])) >= MIN_POINT_COUNT for values in precise_values)


def _is_in_radian_range(lat: Floats, lon: Floats) -> bool:
    return bool(np.abs(lat).max() <= np.pi / 2 and np.abs(lon).max() <= np.pi)


def _compute_evidence(original: Floats, corrected: Floats, gold: Floats, is_strict: bool = False) -> float:
    """Return a number above 1 if the unit vectors `corrected` are nearer to `gold` than `original`, beyond chance."""
    before, after = _compute_errors(original, gold), _compute_errors(corrected, gold)
    # A few random predictions can be near the mirror image by chance, so they must be much nearer.
    min_ratio = 4 * MIN_ERROR_RATIO if is_strict or len(gold) < MIN_POINT_COUNT else MIN_ERROR_RATIO
    median_evidence = np.median(before) / np.median(after) / min_ratio
    # A weak system's median is large either way, but its good predictions improve tenfold. That is not chance
    # if few get worse, and if fewer would improve against a shuffled gold.
    ratio = 2 * MIN_ERROR_RATIO
    improved_count, worsened_count = np.count_nonzero(before > ratio * after), np.count_nonzero(after > ratio * before)
    threshold = MIN_POINT_COUNT + MIN_ERROR_RATIO * worsened_count
    if median_evidence <= 1 and improved_count <= threshold:
        return 0
    shuffled = np.random.default_rng(0).permutation(gold)
    chance_count = np.count_nonzero(_compute_errors(original, shuffled) > ratio * _compute_errors(corrected, shuffled))
    return float(max(median_evidence, improved_count / (threshold + 1.5 * chance_count)))


def _compute_errors(points: Floats, gold: Floats) -> Floats:
    """Return the error of each of `points` in km. It is at least 1, as a ratio of smaller errors means nothing."""
    return np.maximum(compute_great_circle_km(points, gold), 1)
