"""Slice the items by the place of their gold point, as in `task.slices=[continent]`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from evalrunner.data.places import CONTINENT, Places
from evalrunner.geocoding.continents import add_continents
from evalrunner.geocoding.offline import Offline
from evalrunner.inputs.coordinates.points import Points
from evalrunner.tasks.geolocation.locations import Locations
from evalrunner.utils.arrays import ABSENT, Coded, Ints, take_or_fill
from evalrunner.utils.errors import UserError

GEOCODED_PREFIX = "geocoded_"  # selects the geocoder's places even if the gold has a column for that granularity
PLACE_SLICE_NAMES = [prefix + granularity for granularity in ("country", CONTINENT) for prefix in ("", GEOCODED_PREFIX)]


def build_place_slices(names: Sequence[str], gold: Points, locations: Locations) -> dict[str, Coded]:
    """Return the slices `names`, whose values are the gold's places in alphabetical order.

    If `locations` has no places, `gold` is geocoded with the offline geocoder.

    Raises:
        UserError: If no gold item has a place at the granularity of a slice.
    """
    if not names:
        return {}
    places, gold_rows = locations.places, locations.gold_rows
    if places is None:
        places, (gold_rows,) = Offline().locate([gold])
    return {name: _build_slice(name, places, gold_rows) for name in names}


def _build_slice(name: str, places: Places, gold_rows: Ints) -> Coded:
    granularity = name.removeprefix(GEOCODED_PREFIX)
    if granularity == CONTINENT:
        places = add_continents(places)
    column = places.levels.get(granularity)
    if column is None or not ((place_codes := take_or_fill(column.codes, gold_rows)) >= 0).any():
        raise UserError(
            f"task.slices: the gold has no column '{name}', and the geocoder returned no {granularity} for its items."
        )
    place_codes = np.maximum(place_codes, ABSENT)
    used_codes = np.flatnonzero(np.bincount(place_codes + 1)[1:])
    code_map = np.full(len(column.names), ABSENT, np.int16)
    code_map[used_codes], slice_values = pd.factorize(np.array(column.get_names(used_codes)), sort=True)
    return Coded(take_or_fill(code_map, place_codes), slice_values.tolist())
