"""The geocoder that assigns each point to the nearest city of a user's list."""

from dataclasses import replace

from scipy.spatial import KDTree

from evalrunner.data.places import DEFAULT_GRANULARITIES, Place, Places
from evalrunner.geocoding.base import Geocoder
from evalrunner.geocoding.labels import build_address_parser
from evalrunner.geometry.sphere import to_unit_vectors
from evalrunner.inputs.discovery.sources import resolve_source
from evalrunner.inputs.input_log import InputLog
from evalrunner.inputs.readers.point_gold import read_city_list
from evalrunner.utils.arrays import Floats


class Cities(Geocoder):
    r"""Assigns each point to the nearest city of a list, by great-circle distance and with no distance limit.

    Args:
        file: The path of a table with one row per city: its name, latitude and longitude, and optionally its county,
            state and country. W-NUT's city list, which has no header, is also accepted.

    Raises:
        UserError: If `file` is unset, does not exist or is not such a table.

    Example:
        >>> import numpy as np, pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as directory:
        ...     path = pathlib.Path(directory, "cities.csv")
        ...     _ = path.write_text("city,lat,lon\nOslo,59.91,10.75\nBergen,60.39,5.32\n")
        ...     places = Cities(str(path)).resolve(np.array([60.0]), np.array([6.0]))
        >>> places.levels["city"].decode()[places.rows].tolist()
        ['Bergen']
    """

    levels = DEFAULT_GRANULARITIES

    def __init__(self, file: str | None) -> None:
        path, input_log = resolve_source(file, "geocoder.file"), InputLog()
        cities = read_city_list(path, input_log)
        self._file_digest = input_log.digests[str(path)]
        self._tree = KDTree(to_unit_vectors(cities.lat, cities.lon))

        parse_address, granularities = build_address_parser(cities.places, list(cities.places))
        name_columns = [column.decode("") for column in cities.places.values()]
        addresses = [dict(parse_address(names, ())) for names in zip(*name_columns, strict=True)]
        for address, lat, lon in zip(addresses, cities.lat, cities.lon, strict=True):
            # The coordinates are part of the identity, because two cities in the list can have the same name.
            address["city"] = Place(f"{address['city'].identity} {lat} {lon}", address["city"].name)
        self._places = Places.from_addresses(addresses, granularities)

    @property
    def signature(self) -> str:
        """The geocoder's name and the digest of the city list."""
        return f"cities sha256:{self._file_digest[:12]}"

    def resolve(self, lat: Floats, lon: Floats) -> Places:
        """Return the address of the city nearest to each point `(lat, lon)`, in degrees."""
        _, city_indices = self._tree.query(to_unit_vectors(lat, lon), workers=-1)
        return replace(self._places, rows=city_indices)
