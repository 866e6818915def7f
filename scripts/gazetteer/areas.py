"""Cuts the states into areas along geoBoundaries' polygons, and finds each place's area.

An area is a municipality, a county or a ward, as the source has it for its country. A US county is one, and so is
whatever part of a state no polygon covers. National borders stay those of the states, which are more exact.
"""

import numpy as np
import pandas as pd
import shapely

from evalrunner.geocoding.normalization import normalize_base_name
from scripts.gazetteer.geonames import find_nearest
from scripts.gazetteer.raster import BLANK, Raster, compute_point_cells

MAX_GAP_KM = 4  # simplified polygons leave gaps this wide; a wider one is a polygon that the source lacks
WATER_BUFFER_KM = 35
SEARCH_DISTANCES_KM = (0.5, 1, 2, 4)  # how far outside its simplified polygon a place is looked for
MIN_STATE_AGREEMENT = 0.7  # the proportion of a country's places that Natural Earth puts in their own state
MIN_CODED_PROPORTION = 0.8  # with fewer of its places in a GeoNames county, a country's polygons are its counties


def split_into_areas(
    places: pd.DataFrame,
    states: Raster,
    state_table: pd.DataFrame,
    land: Raster,
    polygons: pd.DataFrame,
    boundary_raster: Raster,
    county_names: pd.Series,
) -> tuple[Raster, pd.DataFrame]:
    """Return a raster of area ids, and the table of areas.

    The ids of `states` are kept, and those of `polygons`, rasterized as `boundary_raster`, follow them.
    """
    first = len(state_table)
    pieces = boundary_raster.split_runs(states.starts).split_runs(land.starts)
    runs = pd.DataFrame({"area": pieces.values + first, "under": states.get_values(pieces.starts), "km2": pieces.km2})
    runs = runs.join(state_table[["country", "state"]].astype("category"), on="under")
    polygons = _assign_country_and_state(polygons.set_axis(polygons.index + first + 1), runs)

    is_in_country = runs.area.map(polygons.country).to_numpy() == runs.country.to_numpy()
    raster = Raster(pieces.starts, np.where(is_in_country, runs.area, BLANK))
    countries = states.remap_values([BLANK, *pd.Index(polygons.country.unique()).get_indexer(state_table.country) + 1])
    raster = raster.fill_gaps(land.get_values(raster.starts) != BLANK, MAX_GAP_KM, countries)
    raster = raster.fill_gaps(land.get_values(raster.starts) == BLANK, WATER_BUFFER_KM, countries)
    raster = Raster(raster.starts, np.where(raster.values == BLANK, states.get_values(raster.starts), raster.values))

    located_places = places.assign(area=raster.get_point_values(places))
    located_places = located_places[located_places.area.map(polygons.country) == located_places.country]
    polygons["state"] = _assign_states(
        polygons, located_places, state_table.state.reindex(states.get_point_values(located_places)).to_numpy()
    )
    polygons["county"] = _assign_counties(polygons, located_places, county_names)
    areas = pd.concat([state_table, polygons.assign(is_polygon=True)]).fillna({"is_polygon": False})
    areas["county_name"] = (
        areas.county[areas.is_polygon.astype(bool)].map(county_names).reindex(areas.index).fillna(areas.name)
    )
    land_km2 = raster.km2 * (land.get_values(raster.starts) != BLANK)
    areas["km2"] = np.bincount(raster.values, land_km2, areas.index.max() + 1)[areas.index]
    areas["km2"] = areas.drawn_km2.fillna(areas.km2)
    return raster.merge_runs(), areas.astype({"is_polygon": bool}).drop(columns="drawn_km2")


def assign_areas(places: pd.DataFrame, raster: Raster, areas: pd.DataFrame) -> pd.DataFrame:
    """Return `places` with the nearby area that best matches each. A place far from its country is dropped."""
    bearings = np.arange(8) * np.pi / 4
    steps = [
        (0, 0),
        *((km * np.cos(bearing), km * np.sin(bearing)) for km in SEARCH_DISTANCES_KM for bearing in bearings),
    ]
    candidates = pd.concat(
        pd.DataFrame({"area": raster.get_values(compute_point_cells(places, *step))}, places.index) for step in steps
    )
    candidates = candidates.rename_axis("place").reset_index().drop_duplicates()
    area, place = (
        areas.reindex(candidates.area).set_axis(candidates.index),
        places.loc[candidates.place].set_axis(candidates.index),
    )
    is_approximate = area.country != "US"  # the Census Bureau's boundaries are exact
    has_same_name = is_approximate & (
        area.name.fillna("").map(normalize_base_name) == place.name.map(normalize_base_name)
    )
    candidates["mismatch"] = (
        4 * ~has_same_name + 2 * (area.state != place.state) + (is_approximate & (area.county != place.admin2))
    )
    candidates = candidates[area.country == place.country].sort_values("mismatch", kind="stable")
    return places.join(candidates.drop_duplicates("place").set_index("place").area, how="inner")


def _assign_country_and_state(polygons: pd.DataFrame, runs: pd.DataFrame) -> pd.DataFrame:
    """Assign each polygon by the majority of its `runs`. A country keeps the data set that covers most of it."""
    polygons = polygons.assign(drawn_km2=runs.groupby("area").km2.sum())
    polygons = polygons.assign(country=_find_modes(runs, "area", "country", "km2").astype(str)).dropna()
    is_in_country = runs[runs.area.map(polygons.country).to_numpy() == runs.country.to_numpy()]
    polygons = polygons.assign(state=_find_modes(is_in_country, "area", "state", "km2").astype(str))
    main_dataset = polygons.country.map(_find_modes(polygons, "country", "dataset", "drawn_km2"))
    polygons = polygons[(polygons.dataset == main_dataset) & (polygons.country != "US")]
    lon, lat = shapely.get_coordinates(shapely.point_on_surface(polygons.polygon.to_numpy())).T
    return polygons.assign(lat=lat, lon=lon).drop(columns=["polygon", "dataset"])


def _assign_states(polygons: pd.DataFrame, places: pd.DataFrame, polygon_states: np.ndarray) -> pd.Series:
    """Return each polygon's state: that of its `places` or, without any, the one at its location.

    If `polygon_states`, the state at each place's location, is inaccurate in a country, the nearest place's is used.
    """
    is_accurate = (places.state == polygon_states).groupby(places.country).mean() >= MIN_STATE_AGREEMENT
    neighbour, _ = find_nearest(polygons, places, "country")
    fallback = neighbour.state.where(polygons.country.map(~is_accurate).fillna(False)).fillna(polygons.state)
    return _find_modes(places, "area", "state").reindex(polygons.index).fillna(fallback)


def _assign_counties(polygons: pd.DataFrame, places: pd.DataFrame, county_names: pd.Series) -> pd.Series:
    """Return each polygon's county: that of its `places`, or else a new one unless polygons subdivide counties."""
    is_coded = places.admin2.notna().groupby(places.country).transform("mean") >= MIN_CODED_PROPORTION
    coded_places = places[is_coded & places.admin2.notna() & (places.area.map(polygons.state) == places.state)]
    county = _find_modes(coded_places, "area", "admin2").reindex(polygons.index)
    polygons_per_county = polygons.country.value_counts() / county_names.index.str[:2].value_counts()
    is_part = polygons.country.map(polygons_per_county) > 2
    county = county.fillna(find_nearest(polygons[is_part], coded_places, "state")[0].admin2)
    return county.fillna(polygons.state + "#" + polygons.index.astype(str))


def _find_modes(rows: pd.DataFrame, by: str, column: str, weight: str | None = None) -> pd.Series:
    """Return the most frequent value of `column` for each value of `by`, weighted by `weight`. The first wins a tie."""
    groups = rows.groupby([by, column], sort=False, observed=True)
    votes = (groups[weight].sum() if weight else groups.size()).sort_values(ascending=False, kind="stable")
    return votes.index.to_frame(index=False).drop_duplicates(by).set_index(by)[column]
