"""The base class of geocoders."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd

from evalrunner.data.places import Places
from evalrunner.utils.arrays import Coded, Floats, Ints, take_or_fill


class Locatable(Protocol):
    """The attributes of the gold or of a run that a geocoder reads."""

    @property
    def items(self) -> object:
        """The item index. Files that describe the same items share one object."""

    @property
    def distinct(self) -> NDArray[np.complex128]:
        """The file's distinct points, as `lat + 1j * lon`."""

    @property
    def index(self) -> Ints:
        """Each item's index into `distinct`, or `ABSENT`."""

    @property
    def places(self) -> Mapping[str, Coded]:
        """Each item's place name, keyed by granularity or `FULL_PLACE_NAME`. Used if `Geocoder.uses_names`."""


class Geocoder:
    """Maps items to places. A subclass overrides `resolve`, or `locate` if it needs more than coordinates.

    Attributes:
        levels: The granularities, from the finest, or None if they are known only from the result of `resolve`.
        uses_names: Whether places come from the files' name columns, in which case coordinates are optional.
        attribution: The credit that the geocoder's data source requires in a report.
    """

    levels: Sequence[str] | None = None
    uses_names = False
    attribution = ""

    @property
    def signature(self) -> str:
        """The geocoder's name and everything that affects its results, such as a data version. Contains no secret."""
        raise NotImplementedError

    def preload_data(self) -> None:
        """Load local data in advance. It is called in another thread, while the input files are read."""

    def resolve(self, lat: Floats, lon: Floats) -> Places:
        """Return the places of the points `(lat, lon)`, which are distinct, valid and in degrees."""
        raise NotImplementedError

    def locate(self, files: Sequence[Locatable]) -> tuple[Places, list[Ints]]:
        """Geocode `files` together, resolving each distinct point once. The first file is the gold.

        Returns:
            One table of places for all files and, for each file, each item's row in the table. The row is `ABSENT`
            for an item with no point.
        """
        point_indices, points = pd.factorize(np.concatenate([file.distinct for file in files]))
        places = self.resolve(points.real.copy(), points.imag.copy())
        file_ends = np.cumsum([len(file.distinct) for file in files])
        rows_by_file = np.split(places.rows.astype(np.int32, copy=False)[point_indices], file_ends[:-1])
        return places, [take_or_fill(rows, file.index) for rows, file in zip(rows_by_file, files, strict=True)]
