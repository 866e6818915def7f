"""Places, and the table of places that a geocoder returns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from evalrunner.utils.arrays import NO_PLACE, Coded, Ints

DEFAULT_GRANULARITIES = ("city", "county", "state", "country")  # from the finest
CONTINENT = "continent"  # a granularity that is available on request with any geocoder that returns countries
FULL_PLACE_NAME = "place"  # in place of a granularity: a name with its enclosing places, as in "Duluth, MN, USA"


@dataclass(frozen=True)
class Place:
    """A place at one granularity.

    Args:
        identity: Two places are equal only if this is. For a country, use its upper-case ISO 3166-1 code.
        name: The name to print. Different places can share it.

    Example:
        >>> Place("US/IL/Springfield", "Springfield") == Place("US/MA/Springfield", "Springfield")
        False
    """

    identity: str
    name: str


Address = Mapping[str, Place]  # one point's places by granularity, without the granularities at which it has none


@dataclass(frozen=True)
class Places:
    """The result of geocoding some points: a table of distinct addresses, and each point's row in it.

    Build one with `from_addresses`.

    Args:
        rows: Each point's row in the table.
        levels: For each granularity, the code of each row's place, or `NO_PLACE`. Two codes can have the same name.
        country_codes: The identity of each row's country.
        populations: For some granularities, the population of each code, with 0 for unknown.

    Example:
        >>> Places.from_addresses([{"city": Place("FI/Espoo", "Espoo")}]).levels["city"].names
        ['Espoo']
    """

    rows: Ints
    levels: Mapping[str, Coded]
    country_codes: Coded
    populations: Mapping[str, Ints] = field(default_factory=dict)

    @classmethod
    def from_addresses(cls, addresses: Iterable[Address], levels: Iterable[str] | None = None) -> Places:
        """Build the table from one address per point.

        Args:
            addresses: For each point, a mapping from granularity to `Place`. Omit a granularity with no place.
            levels: The granularities, from the finest. By default they are city, county, state and country, followed
                by any others in `addresses`.

        Returns:
            The table, with one row per address.

        Example:
            >>> places = Places.from_addresses([{"country": Place("FI", "Finland")}, {}], levels=["country"])
            >>> places.levels["country"].decode().tolist()
            ['Finland', None]
        """
        table = list(addresses)
        if levels is None:
            levels = [*DEFAULT_GRANULARITIES, *(level for address in table for level in address)]
        encoded = {level: _encode_places(table, level) for level in dict.fromkeys(levels)}
        country_codes, country_names = encoded.get("country") or _encode_places(table, "country")
        return cls(
            rows=np.arange(len(table), dtype=np.int32),
            levels={level: Coded(codes, list(names.values())) for level, (codes, names) in encoded.items()},
            country_codes=Coded(country_codes, list(country_names)),
        )


def _encode_places(addresses: list[Address], granularity: str) -> tuple[Ints, dict[str, str]]:
    """Return each address's code at `granularity`, and the places' names by identity, sorted in the codes' order."""
    places = [address.get(granularity) for address in addresses]
    names = dict(sorted({place.identity: place.name for place in places if place}.items()))
    code_by_identity = {identity: code for code, identity in enumerate(names)}
    return np.array([code_by_identity[place.identity] if place else NO_PLACE for place in places], np.int32), names
