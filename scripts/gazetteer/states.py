"""Divides the earth into states, and the US into counties.

Time zones follow national borders closely, and Natural Earth has the states, though coarser and older
than GeoNames. So neither is trusted for a name. They cut the land into pieces, and each piece joins the
state that most of its places are in.
"""

import numpy as np
import pandas as pd

from evalrunner.utils.arrays import Bools, Ints
from scripts.gazetteer.geonames import find_nearest
from scripts.gazetteer.raster import BLANK, Raster, compute_point_cells

WATER_BUFFER_KM = 25
EMPTY_LAND_BUFFER_KM = 500
MIN_ZONE_PROPORTION = 0.02  # a country with a smaller proportion of a zone's places is there in error


def split_into_states(
    places: pd.DataFrame, counties: pd.DataFrame, zone_names: pd.Index, zones: Raster, land: Raster
) -> tuple[Raster, pd.DataFrame]:
    """Return a raster of ids, and the country, the state and any county of each id.

    `land` has the ids of the US `counties` first, which are kept, and then those of the other countries' states.
    """
    zone_countries = _list_zone_countries(places, zone_names)
    places = places.assign(zone=zones.get_point_values(places), polygon=land.get_point_values(places))
    # A border town whose coordinates fall abroad must not determine a state there.
    places = places[_is_in_zone(zone_countries, places.zone, places.country)]
    in_us, others = places[places.country == "US"], places[places.country != "US"]
    states = others[["country", "state"]].drop_duplicates().sort_values("state")
    table = pd.concat([counties.drop(columns="polygon").assign(country="US"), states], ignore_index=True)
    table.index += 1
    others = others.assign(number=pd.Index(states.state).get_indexer(others.state) + len(counties) + 1)
    on_us_land = in_us[in_us.polygon.between(1, len(counties))]
    in_us = in_us.assign(number=find_nearest(in_us, on_us_land, "state")[0].polygon)
    located_places = pd.concat([in_us, others])

    pieces = zones.split_runs(land.starts)
    raster = Raster(
        pieces.starts,
        _assign_runs(pieces.values, land.get_values(pieces.starts), others, len(counties), zone_countries),
    )
    # What is left is slivers along borders and land without places, and then the water beside all land.
    seeds = compute_point_cells(located_places), located_places.number.to_numpy()
    raster = raster.fill_gaps(land.get_values(raster.starts) != BLANK, EMPTY_LAND_BUFFER_KM, zones, seeds)
    return raster.fill_gaps(land.get_values(raster.starts) == BLANK, WATER_BUFFER_KM, zones, seeds).merge_runs(), table


def _list_zone_countries(places: pd.DataFrame, zone_names: pd.Index) -> pd.MultiIndex:
    """Return the pairs of a time zone and a country in it. A zone can have several: Asia/Bangkok covers Hanoi."""
    zone = zone_names.get_indexer(places.timezone) + 1
    proportion = places.country.groupby(zone).value_counts(normalize=True)
    return proportion.index[proportion >= MIN_ZONE_PROPORTION]


def _is_in_zone(zone_countries: pd.MultiIndex, zone: pd.Series, country: pd.Series) -> Bools:
    is_unknown_zone = ~zone.isin(zone_countries.get_level_values(0)).to_numpy()
    return (pd.MultiIndex.from_arrays([zone, country]).isin(zone_countries) | is_unknown_zone) & (zone != BLANK)


def _assign_runs(
    zone: Ints, polygon: Ints, places: pd.DataFrame, county_count: int, zone_countries: pd.MultiIndex
) -> Ints:
    """Return each run's id: the majority of the `places` in its piece or else, within `zone`, its `polygon`."""
    non_us_places = places[places.polygon > county_count]

    def find_majorities(by: list[str]) -> pd.DataFrame:
        votes = non_us_places.groupby([*by, "number", "country"]).size().reset_index(name="votes")
        return votes.sort_values("votes", kind="stable").drop_duplicates(by, keep="last").set_index(by)

    numbers = np.arange(1, county_count + 1)
    counties = pd.DataFrame({"number": numbers, "country": "US"}, index=numbers)
    runs = pd.DataFrame({"zone": zone, "polygon": polygon})
    by_piece = runs.join(find_majorities(["zone", "polygon"]), on=["zone", "polygon"])
    by_polygon = runs.join(pd.concat([counties, find_majorities(["polygon"])]), on="polygon")
    in_zone = by_polygon.number.where(_is_in_zone(zone_countries, runs.zone, by_polygon.country))
    return by_piece.number.fillna(in_zone).fillna(BLANK).to_numpy(np.int64)
