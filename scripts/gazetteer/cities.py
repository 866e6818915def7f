"""Decides which city each place is part of, and which areas are entirely one city.

A city is a municipality with its districts. The evidence is, in this order: municipal borders, municipal codes,
GeoNames' feature code for a district, and the area that the city's population needs.
"""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from evalrunner.geocoding.normalization import normalize_base_name
from evalrunner.geometry.sphere import EARTH_RADIUS_KM, compute_great_circle_km, to_unit_vectors
from evalrunner.utils.arrays import Bools, Ints
from scripts.gazetteer import divisions
from scripts.gazetteer.divisions import LARGE_CITY_POPULATION, compute_radius_km
from scripts.gazetteer.geonames import DISTRICT

# The countries whose polygons are municipalities, and those where a level of GeoNames' codes is.
MUNICIPAL_BORDERS = """BG BO BR CA CH CL CO CU CZ DK DO DZ ES FI GR GT HN HR
HU IS JP LI LU MK MT MX NI NL NO PH PL PY RO SI SK SV VE""".split()  # noqa: SIM905
MUNICIPAL_CODES = {
    "state": ["PR"],
    "admin2": ["CY", "EE", "KR", "PT", "SE"],
    "admin3": ["AT", "IT"],
    "admin4": ["BE", "DE", "FR"],
}
MAX_MUNICIPALITY_KM2 = 10_000  # a larger municipality is no city far from its places
MAX_DUPLICATE_KM = 5

# People per km². At each density a city's population fills a circle, within which it absorbs these places:
DISTRICT_DENSITY = 500  # those marked as districts
UNKNOWN_KIND_DENSITY = 2000  # those of no known kind
CORE_DENSITY = 15_000  # all that are not the seat of a division

NO_CITY = -1


def assign_cities(places: pd.DataFrame, areas: pd.DataFrame, state_names: pd.Series) -> tuple[pd.DataFrame, pd.Series]:
    """Return `places` with the row of each one's `city`, and for each of `areas` its single city or `NO_CITY`."""
    is_municipal = areas.is_polygon & areas.country.isin(MUNICIPAL_BORDERS)
    places = _sort_by_importance(_add_missing_municipalities(places, areas[is_municipal]))
    places["county"] = places.area.map(areas.county)
    municipality = _find_municipalities(places, is_municipal)
    places["city"] = _attach_districts(places, _find_seats(places, areas, municipality), municipality.isna().to_numpy())
    city_by_area = places.groupby("area").city.first().reindex(areas.index, fill_value=NO_CITY)
    city_by_area = city_by_area.where(is_municipal & (areas.km2 <= MAX_MUNICIPALITY_KM2), NO_CITY)

    def merge_areas(new_cities: pd.Series) -> None:
        city_by_area.update(new_cities)
        places["city"] = _merge_cities(places.city.to_numpy(), places.area.map(city_by_area).to_numpy())

    area, county = areas.index.to_series().astype(str), areas.county.mask(is_municipal)
    merge_areas(divisions.find_single_city_divisions(places, areas, area.where(county.notna()), areas.name))
    merge_areas(divisions.find_single_city_divisions(places, areas, county, areas.county_name))
    merge_areas(
        divisions.find_single_city_divisions(places, areas, areas.state, areas.state.map(state_names), are_states=True)
    )
    merge_areas(divisions.find_city_states(places, areas))
    merge_areas(divisions.find_boroughs(places, areas, county.fillna(area)))
    return places, city_by_area.where(city_by_area == NO_CITY, places.city.to_numpy()[city_by_area])


def _sort_by_importance(places: pd.DataFrame) -> pd.DataFrame:
    """Sort `places` by population and alias count, since a suburb can carry its whole district's population."""
    importance = (places.population + 1) * np.sqrt(1 + places.alternatenames.map(len))
    places = places.assign(importance=importance)
    return places.sort_values("importance", ascending=False, kind="stable", ignore_index=True)


def _add_missing_municipalities(places: pd.DataFrame, municipalities: pd.DataFrame) -> pd.DataFrame:
    """Append to `places` a town, named after its polygon, for each of `municipalities` in which GeoNames has none."""
    is_town = (places.kind != DISTRICT) | _has_area_name(places, municipalities)
    missing = municipalities[
        ~municipalities.index.isin(places.area[is_town]) & (municipalities.km2 <= MAX_MUNICIPALITY_KM2)
    ]
    population = places.groupby("area").population.max().reindex(missing.index, fill_value=0)
    added = missing[["name", "lat", "lon", "country", "state"]].assign(area=missing.index, population=population)
    return pd.concat([places, added.assign(alternatenames=[[]] * len(added))])


def _has_area_name(places: pd.DataFrame, areas: pd.DataFrame) -> pd.Series:
    return places.area.map(areas.name.dropna().map(normalize_base_name)) == places.name.map(normalize_base_name)


def _find_municipalities(places: pd.DataFrame, is_municipal: pd.Series) -> pd.Series:
    """Return the municipality of each of `places`, where borders or codes determine it."""
    municipality = places.area.astype(str).where(places.area.map(is_municipal))
    for column, countries in MUNICIPAL_CODES.items():
        municipality = municipality.fillna(
            (places.country + "." + places[column]).where(places.country.isin(countries))
        )
    return municipality


def _find_seats(places: pd.DataFrame, areas: pd.DataFrame, municipality: pd.Series) -> Ints:
    """Return the row that represents each place's `municipality`: its main town, or a capital or homonym."""
    has_area_name = _has_area_name(places, areas)
    is_capital = places.kind.isin(["PPLC", "PPLA"])
    priority = places.importance * np.select([is_capital, has_area_name, places.kind == DISTRICT], [10, 3, 1e-9], 1)
    seat = municipality.map(priority.groupby(municipality).idxmax())
    return seat.fillna(places.index.to_series()).to_numpy(np.int64)


def _attach_districts(places: pd.DataFrame, city: Ints, is_unassigned: Bools) -> Ints:
    """Return `city` with each unassigned place attached to the city of its state that is nearest in city radii.

    Absolute distance would give Manila's districts to Quezon City.
    """
    vectors = to_unit_vectors(places.lat.to_numpy(), places.lon.to_numpy())
    tree, city = KDTree(vectors), city.copy()
    population, name = places.population.to_numpy(), places.name.to_numpy()
    state, county = places.state.factorize()[0], places.county.factorize()[0]
    is_district, is_seat = (places.kind == DISTRICT).to_numpy(), places.kind.str.match("PPL[AC]").to_numpy(bool)
    has_unknown_kind = places.kind.isna().to_numpy()
    density = np.select(
        [is_district, has_unknown_kind, ~is_seat], [DISTRICT_DENSITY, UNKNOWN_KIND_DENSITY, CORE_DENSITY], np.inf
    )
    has_no_county = places.admin2.isna().to_numpy()
    best_distance = np.full(len(places), np.inf)
    for town in np.flatnonzero(~is_district & (population >= 1000)):
        if city[town] != town:
            continue
        search_km = max(compute_radius_km(population[town], DISTRICT_DENSITY), MAX_DUPLICATE_KM)
        neighbours = np.array(tree.query_ball_point(vectors[town], search_km / EARTH_RADIUS_KM))
        neighbours = neighbours[is_unassigned[neighbours] & (neighbours > town) & (state[neighbours] == state[town])]
        km = compute_great_circle_km(vectors[neighbours], vectors[town])
        is_local = (county[neighbours] == county[town]) | (has_no_county[town] & has_no_county[neighbours])
        is_part = (
            (is_local | (has_unknown_kind[neighbours] & (20 * population[neighbours] <= population[town])))
            & (population[town] >= LARGE_CITY_POPULATION)
            & (3 * population[neighbours] <= population[town])
        )
        is_part &= km <= compute_radius_km(population[town], density[neighbours])
        is_duplicate = (name[neighbours] == name[town]) & (km <= MAX_DUPLICATE_KM)  # GeoNames lists some towns twice
        relative_distance = km / compute_radius_km(population[town], DISTRICT_DENSITY) * np.where(is_local, 1, 2)
        is_section = is_district[neighbours] & (
            (county[neighbours] == county[town]) | (10 * population[neighbours] <= population[town])
        )
        is_attached = (is_section | is_part | is_duplicate) & (relative_distance < best_distance[neighbours])
        city[neighbours[is_attached]], best_distance[neighbours[is_attached]] = town, relative_distance[is_attached]
    return city


def _merge_cities(city: Ints, area_city: Ints) -> Ints:
    """Return `city` with each place, and transitively its districts, moved to its `area_city`."""
    city = np.where(area_city == NO_CITY, city, area_city)
    while not np.array_equal(city[city], city):
        city = city[city]
    return city
