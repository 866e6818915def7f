"""The default geocoder, which uses only the bundled gazetteer."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalrunner.data.places import DEFAULT_GRANULARITIES, Places
from evalrunner.geocoding.base import Geocoder, Locatable
from evalrunner.geocoding.gazetteer import SpatialIndex, compute_cell_indices, load_gazetteer, load_spatial_index
from evalrunner.utils.arrays import Floats, Ints, take_or_fill
from evalrunner.utils.parallel import map_parallel

MAX_CITY_DISTANCE_KM = 50
# Above this many items in all files, the spatial index is released: scoring needs the memory, and a reload is cheap.
MAX_ITEM_COUNT_TO_KEEP_INDEX = 2_000_000
CHUNK_SIZE = 1 << 16  # points per chunk, which bounds the temporary arrays


class Offline(Geocoder):
    """Resolves points to a city, county, state and country from the bundled gazetteer, with no network access.

    A point gets the city whose limits contain it or, where limits are unknown, the nearest city in its county within
    50 km. docs/reference/geocoders.md has the rules and the error rates.

    Example:
        >>> import numpy as np
        >>> places = Offline().resolve(np.array([40.748]), np.array([-74.034]))
        >>> city = places.levels["city"]
        >>> city.names[city.codes[places.rows[0]]]
        'Hoboken'
    """

    levels = DEFAULT_GRANULARITIES
    attribution = (
        "Places from GeoNames (CC BY 4.0). Borders from geoBoundaries (licensed per country: see evalrunner's NOTICE), "
        "© OpenStreetMap contributors (ODbL), Natural Earth and the US Census Bureau."
    )

    @property
    def signature(self) -> str:
        """The geocoder's name and the gazetteer's version."""
        return f"offline {load_gazetteer().version}"

    def preload_data(self) -> None:
        """Load the gazetteer and its spatial index."""
        load_spatial_index()
        load_gazetteer()

    def locate(self, files: Sequence[Locatable]) -> tuple[Places, list[Ints]]:
        """Geocode each of `files` separately, which is faster than deduplicating points across them.

        The rows are comparable because `resolve` always returns the same table.
        """
        places_by_file = [self.resolve(file.distinct.real, file.distinct.imag) for file in files]
        if sum(len(file.index) for file in files) > MAX_ITEM_COUNT_TO_KEEP_INDEX:
            load_spatial_index.cache_clear()
        rows_by_file = [
            take_or_fill(places.rows, file.index) for places, file in zip(places_by_file, files, strict=True)
        ]
        return places_by_file[0], rows_by_file

    def resolve(self, lat: Floats, lon: Floats) -> Places:
        """Return the places of some points.

        Args:
            lat: Latitudes in degrees, of shape `(point_count,)`.
            lon: Longitudes in degrees, of the same shape.

        Returns:
            The gazetteer's table of addresses, with each point's row and the populations of cities and countries.

        Raises:
            ValueError: If a coordinate is NaN or out of range.
        """
        gazetteer, spatial_index = load_gazetteer(), load_spatial_index()
        lat, lon = np.asarray(lat, dtype=np.float64), np.asarray(lon, dtype=np.float64)
        # An invalid point would map to an arbitrary cell, and silently get that cell's address.
        if not (np.abs(lat).max(initial=0) <= 90 and np.abs(lon).max(initial=0) <= 180):
            raise ValueError("Latitudes must be within ±90 and longitudes within ±180.")
        rows = np.empty(len(lat), dtype=np.int32)
        cell_indices = compute_cell_indices(lat, lon)
        order = np.argsort(cell_indices)  # spatial locality speeds up both searches

        def resolve_chunk(start: int) -> None:
            points = order[start : start + CHUNK_SIZE]
            rows[points] = _find_address_rows(spatial_index, lat[points], lon[points], cell_indices[points])

        list(map_parallel(resolve_chunk, range(0, len(lat), CHUNK_SIZE), "Geocoding", len(lat)))
        return Places(rows, dict(gazetteer.levels), gazetteer.country_codes, gazetteer.populations)

    def cities(self, min_population: int) -> pd.DataFrame:
        """Return the gazetteer's cities, in descending order of population.

        Args:
            min_population: The smallest population to include.

        Returns:
            The columns `name`, `country_code`, `lat`, `lon` and `population`. The index is the city's code in the
            result of `resolve`.

        Example:
            >>> "Tokyo" in set(Offline().cities(min_population=5_000_000).name)
            True
        """
        gazetteer = load_gazetteer()
        populations = gazetteer.populations["city"]
        selected = slice(int(np.count_nonzero(populations >= min_population)))  # cities are stored in that order
        iso_codes = np.array(list(gazetteer.country_codes.names))
        return pd.DataFrame(
            {
                "name": pd.array(list(gazetteer.levels["city"].names[selected]), dtype="str"),
                "country_code": iso_codes[gazetteer.read_integers("city_country")[selected]],
                "lat": gazetteer.read_degrees("city_lat")[selected],
                "lon": gazetteer.read_degrees("city_lon")[selected],
                "population": populations[selected].astype(np.int64),
            }
        )


def _find_address_rows(spatial_index: SpatialIndex, lat: Floats, lon: Floats, cell_indices: NDArray[np.uint32]) -> Ints:
    """Return each point's address row: that of the nearest site within range, or else that of its territory."""
    territories = spatial_index.find_territories(cell_indices)
    rows = spatial_index.territory_rows[territories]
    points = np.flatnonzero(spatial_index.has_sites[territories])
    sites, distances_km = spatial_index.site_tree.find_nearest(lat[points], lon[points], territories[points])
    rows[points] = np.where(distances_km <= MAX_CITY_DISTANCE_KM, spatial_index.site_rows[sites], rows[points])
    return rows
