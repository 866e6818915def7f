"""Assigns points to the features of one layer, and resolves shared borders and overlaps."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import shapely

from evalrunner.data.places import Address, Place
from evalrunner.geocoding.regions.levels import Level, build_feature_address, warn_of_duplicate_values
from evalrunner.geocoding.regions.polygons import Hits, PolygonIndex, Shapes, extract_polygons
from evalrunner.utils.arrays import ABSENT, Floats, Ints, take_or_fill
from evalrunner.utils.console import logger
from evalrunner.utils.errors import UserError


class LevelAssignment(NamedTuple):
    """The assignment of some points to features at one level."""

    level_name: str
    feature_indices: Ints  # for each point: its feature, or ABSENT
    regions: Sequence[Place | None]  # for each feature: its region at this level


class LayerIndex:
    """The usable features of one layer, indexed for point queries.

    Args:
        levels: The levels that are defined on the layer, from the finest.
        prefers_smallest: Whether a point that several features cover goes to the smallest. Otherwise a shared border
            goes to the feature whose values sort first, and an overlap raises `UserError`.

    Attributes:
        digest: The SHA-256 of the levels' names, and of the features' values, shapes and coordinate system.
    """

    def __init__(self, levels: Sequence[Level], prefers_smallest: bool) -> None:
        self._level_names = [level.name for level in levels]
        self._prefers_smallest = prefers_smallest

        features = levels[0].layer.read_features()
        shapes = np.array(features.shapes, dtype=object)
        addresses = [build_feature_address(properties, levels) for properties in features.properties]
        usable_indices = _find_usable_features(shapes, addresses, levels)
        # Sorting makes the result independent of the order of features in the file.
        usable_indices.sort(key=lambda index: self._get_identities(addresses[index]))
        shapes = shapes[usable_indices]
        self._addresses = [addresses[index] for index in usable_indices]
        warn_of_duplicate_values(self._addresses, levels)

        feature_names = [f"'{next(iter(address.values())).name}'" for address in self._addresses]
        self._polygons = PolygonIndex(shapes, feature_names, features.crs)
        self._features_by_rank = (
            np.argsort(shapely.area(self._polygons.shapes), kind="stable")
            if prefers_smallest
            else np.arange(len(shapes))
        )
        self.digest = self._compute_digest(shapes, features.crs)

    def assign_points(self, lat: Floats, lon: Floats) -> Iterator[LevelAssignment]:
        """Yield the assignment of the points `(lat, lon)` at each level."""
        hits = self._polygons.find_hits(lat, lon)
        feature_ranks = np.argsort(self._features_by_rank)
        no_rank = len(feature_ranks)
        for level_name in self._level_names:
            regions = [address.get(level_name) for address in self._addresses]
            region_codes = pd.factorize(pd.Series(regions))[0]
            if not self._prefers_smallest:
                self._check_overlaps(level_name, hits, region_codes)
            has_region = region_codes[hits.feature_indices] >= 0
            best_ranks = np.full(len(lat), no_rank)
            np.minimum.at(best_ranks, hits.point_indices[has_region], feature_ranks[hits.feature_indices[has_region]])
            best_features = take_or_fill(self._features_by_rank, np.where(best_ranks < no_rank, best_ranks, ABSENT))
            yield LevelAssignment(level_name, best_features, regions)

    def _get_identities(self, address: Address) -> list[str]:
        return [address[name].identity if name in address else "" for name in self._level_names]

    def _compute_digest(self, shapes: Shapes, crs: str | None) -> bytes:
        description = repr([self._level_names, list(map(self._get_identities, self._addresses)), crs])
        return hashlib.sha256(description.encode() + b"".join(shapely.to_wkb(shapes, byte_order=1))).digest()

    def _check_overlaps(self, level_name: str, hits: Hits, region_codes: Ints) -> None:
        """Raise `UserError` if a point is in the interior of two regions. `region_codes` has each feature's region."""
        points, features = hits.point_indices[hits.is_interior], hits.feature_indices[hits.is_interior]
        pairs = pd.DataFrame({"point": points, "feature": features, "region": region_codes[features]})
        pairs = pairs[pairs.region >= 0].drop_duplicates(["point", "region"])
        conflicts = pairs[pairs.duplicated("point", keep=False)]
        if conflicts.empty:
            return
        example_features = conflicts.feature[conflicts.point == conflicts.point.iloc[0]]
        first_name, second_name, *_ = (self._addresses[feature][level_name].name for feature in example_features)
        raise UserError(
            f"regions overlap at the level {level_name}, such as '{first_name}' and '{second_name}'. "
            f"Points inside more than one: {conflicts.point.nunique():,}. "
            "If these are regions of different levels, use a separate property for each level. Otherwise, "
            "geocoder.options.overlaps=smallest assigns such a point to the smallest region."
        )


def _find_usable_features(shapes: Shapes, addresses: Sequence[Address], levels: Sequence[Level]) -> list[int]:
    """Return the indices of the features that have a polygon and a region at some level, and warn of the others."""
    _, shape_indices = extract_polygons(shapes)
    usable_indices = [index for index in np.unique(shape_indices).tolist() if addresses[index]]
    for level in levels:
        if not any(level.name in addresses[index] for index in usable_indices):
            raise UserError(f"no feature has both a polygon and a value of {level.property_names[0]}.")
    if ignored_count := len(shapes) - len(usable_indices):
        logger.warning(
            f"{ignored_count:,} of {len(shapes):,} features have no polygon or no value at any level, and are ignored."
        )
    return usable_indices
