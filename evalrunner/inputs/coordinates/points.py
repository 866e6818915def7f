"""Define `Points`, the content of a geolocation file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from evalrunner.data.candidates import PredictionUncertainty
from evalrunner.data.items import Clusters
from evalrunner.inputs.alignment.items import Items
from evalrunner.inputs.cells import quote_cell
from evalrunner.utils.arrays import ABSENT, Coded, Floats, Ints

REPETITION_SAMPLE_SIZE = 20_000

type Complexes = NDArray[np.complex128]  # points, as lat + i lon


@dataclass(frozen=True)
class Points:
    """A point for each item. Systems often predict few distinct points, so each of those is stored once."""

    items: Items
    index: Ints  # into `distinct`, or ABSENT for an item with no point
    distinct: Complexes
    places: Mapping[str, Coded] = field(default_factory=dict)  # the place names that are to be scored, by granularity
    unscored_places: Mapping[str, Coded] = field(default_factory=dict)  # those that accompany the points
    has_city_column: bool = False
    slices: Mapping[str, Coded] = field(default_factory=dict)
    texts: pa.Array | None = None
    clusters: Clusters | None = None
    uncertainty: PredictionUncertainty | None = None
    later: Points | None = None  # the candidates after the first, each as a separate item

    @classmethod
    def from_coordinates(cls, items: Items, lat: Floats, lon: Floats, **other_fields: Any) -> Points:
        """Build the points from a latitude and a longitude for each of `items`."""
        return cls(items, *factorize_points(lat, lon), **other_fields)

    @property
    def lat(self) -> Floats:
        """Each item's latitude, or NaN."""
        return self.get_points(slice(None)).real.copy()

    @property
    def lon(self) -> Floats:
        """Each item's longitude, or NaN."""
        return self.get_points(slice(None)).imag.copy()

    @property
    def city_labels(self) -> Coded | None:
        """The file's column of cities, whether or not it is scored."""
        return self.places.get("city") or self.unscored_places.get("city")

    def describe_item(self, item: int) -> str:
        """Name `item` for a message, with its point and its place names."""
        (point,) = self.get_points(np.array([item]))
        values = [] if np.isnan(point) else [f"lat={point.real:.10g}", f"lon={point.imag:.10g}"]
        values += [f"{role}={quote_cell(names.decode('')[item])}" for role, names in self.places.items()]
        return f"{self.items.describe_item(item)}: {', '.join(values)}"

    def get_points(self, items: Ints | slice) -> Complexes:
        """Return the points of `items`, with NaN for an item that has none."""
        index = self.index[items]
        points = self.distinct[index] if len(self.distinct) else np.empty(len(index), complex)
        points[index == ABSENT] = complex(np.nan, np.nan)
        return points


def factorize_points(lat: Floats, lon: Floats, require_unique: bool = False) -> tuple[Ints, Complexes]:
    """Return each point's index, and the distinct points. If few repeat, only `require_unique` merges them."""
    points = np.empty(len(lat), complex)
    points.real, points.imag = lat, lon
    if not require_unique and len(points) > REPETITION_SAMPLE_SIZE and not np.isnan(lat).any():
        sample = points[:: 1 + len(points) // REPETITION_SAMPLE_SIZE]
        if len(pd.unique(sample)) > 0.9 * len(sample):
            return np.arange(len(points), dtype=np.int32), points
    index, distinct = pd.factorize(points, size_hint=1024)
    return index.astype(np.int32), distinct
