"""Finds the counties, states and countries that are a city or its boroughs, from population densities.

Each `find_` function takes the places, sorted by importance, and the areas. It returns the city of some areas.
"""

import numpy as np
import pandas as pd

from evalrunner.geocoding.normalization import normalize_base_name
from evalrunner.geometry.sphere import compute_great_circle_km, to_unit_vectors
from evalrunner.utils.arrays import Floats
from scripts.gazetteer.geonames import DISTRICT, read_countries

LARGE_CITY_POPULATION = 100_000
# People per km²
MIN_CITY_DENSITY = 100  # an exclave beyond the circle that a city fills at this density is not part of it
URBAN_DENSITY = 1000  # a city fills a division if its population alone gives the division this density
MIN_BOROUGH_DENSITY, TYPICAL_BOROUGH_DENSITY = 2200, 15_000
MAX_CITY_DENSITY = 25_000  # a city that would give its division a higher density extends beyond it
BOROUGH_POPULATION_PROPORTION = 0.97  # the boroughs' figures are often older than the city's, and sum to less
MAX_BOROUGH_KM2 = 70  # a division this small in such a city is built up, whatever GeoNames lists in it


def compute_radius_km(population: Floats, density: Floats | float) -> Floats:
    """Return the radius of the circle that `population` fills at `density`."""
    return np.sqrt(population / (density * np.pi))


def find_single_city_divisions(
    places: pd.DataFrame, areas: pd.DataFrame, division: pd.Series, names: pd.Series, are_states: bool = False
) -> pd.Series:
    """Find the values of `division` that one city fills, as Denver fills its county and Berlin its state.

    The division's other towns must be small relative to the city. If its entry in `names` is the city's name, they may
    be as large as boroughs, unless `are_states` and they are county seats.
    """
    towns = _list_towns(places, division)
    first, names = _find_filling_towns(towns, areas, division), names.groupby(division).first()
    others = towns.drop(first.index).dropna(subset="kind")
    inside = places.assign(division=places.area.map(division))
    districts_of_other_cities = inside[inside.city.map(inside.division) != inside.division]
    other_population = (
        pd.concat([others[others.kind != DISTRICT], districts_of_other_cities]).groupby("division").population.sum()
    )
    seats = others[others.kind.isin(["PPLA2", "PPLA3"])].groupby("division").population.sum()
    cities = {}
    for town in first.itertuples():
        has_seats = are_states and seats.get(town.division, 0) > 0.15 * town.population
        has_boroughs = _has_name(town, str(names.get(town.division))) and not has_seats
        if other_population.get(town.division, 0) <= town.population * (1 if has_boroughs else 0.1):
            cities[town.division] = town.Index
    city = division.map(cities).dropna().astype(int)
    km = compute_great_circle_km(_to_vectors(areas.loc[city.index]), _to_vectors(places.loc[city]))
    return city[~(km > compute_radius_km(places.population[city].to_numpy(), MIN_CITY_DENSITY))]


def find_city_states(places: pd.DataFrame, areas: pd.DataFrame) -> pd.Series:
    """Find the countries that a city of the same name fills, such as Hong Kong, whose "states" are its districts."""
    names, first = read_countries().name, _find_filling_towns(_list_towns(places, areas.country), areas, areas.country)
    cities = {town.country: town.Index for town in first.itertuples() if _has_name(town, names[town.country])}
    return areas.country.map(cities).dropna().astype(int)


def find_boroughs(places: pd.DataFrame, areas: pd.DataFrame, division: pd.Series) -> pd.Series:
    """Find the parts of each city that is too large for the `division` at its centre, such as New York or Tokyo.

    The city absorbs the nearest built-up divisions of its state until their populations sum to its own. GeoNames
    gives most such cities no county. One with a county absorbs others only if they consist of its districts.
    """
    towns, km2 = _list_towns(places, division), areas.km2.groupby(division).sum()
    centroids = areas[["lat", "lon"]].groupby(division).mean()
    density = towns.population / towns.division.map(km2)
    is_crowded = (towns.population >= LARGE_CITY_POPULATION) & (
        density >= MAX_CITY_DENSITY * np.where(towns.admin2.isna(), 1, 4)
    )
    cities = {}
    for town in towns[is_crowded].itertuples():
        others = places[(places.state == town.state) & (places.index != town.Index)]
        others = others.assign(division=others.area.map(division))
        parts = pd.concat([others, areas[areas.state == town.state].assign(division=division)]).dropna(subset="lat")
        parts = parts.drop_duplicates("division").set_index("division").assign(km2=km2)
        has_districts = (others.city == town.Index).groupby(others.division).mean().reindex(parts.index) >= 0.5
        # A borough is listed beside its neighbourhoods, and a county of suburbs as many towns.
        by_division = others.groupby("division").population
        largest, total = (
            population_counts.reindex(parts.index, fill_value=0)
            for population_counts in (by_division.max(), by_division.sum())
        )
        is_listed, is_small = largest >= MIN_BOROUGH_DENSITY * parts.km2, parts.km2 < MAX_BOROUGH_KM2
        km = compute_great_circle_km(_to_vectors(centroids.loc[parts.index]), _to_vectors(places.loc[[town.Index]])[0])
        is_built_up = is_small | has_districts | (km < compute_radius_km(town.population, MAX_CITY_DENSITY))
        parts["people"] = np.select([is_listed, is_built_up], [largest, TYPICAL_BOROUGH_DENSITY * parts.km2], total)
        parts = parts[pd.isna(town.admin2) | (parts.county == town.county) | has_districts]
        parts = parts[
            (parts.people >= MIN_BOROUGH_DENSITY * parts.km2) & (TYPICAL_BOROUGH_DENSITY * parts.km2 < town.population)
        ]
        cities |= dict.fromkeys([town.division, *_select_nearest_parts(town, parts)], town.Index)
    return division.map(cities).dropna().astype(int)


def _select_nearest_parts(town: pd.Series, parts: pd.DataFrame) -> pd.Index:
    """Select `parts` for `town` greedily, nearest to their centroid, as its listed centre is often eccentric."""
    population_counts, vectors = parts.people.to_numpy(), _to_vectors(parts)
    is_selected, centroid = parts.index == town.division, to_unit_vectors(np.array([town.lat]), np.array([town.lon]))[0]
    while not is_selected.all():
        km = np.where(is_selected, np.inf, compute_great_circle_km(vectors, centroid / np.linalg.norm(centroid)))
        closest = km.argmin()
        is_full = (
            population_counts[is_selected].sum() + population_counts[closest] / 2
            > BOROUGH_POPULATION_PROPORTION * town.population
        )
        if is_full or km[closest] > compute_radius_km(town.population, MIN_BOROUGH_DENSITY):
            break
        is_selected[closest] = True
        centroid = (population_counts[is_selected] + 1) @ vectors[is_selected]
    return parts.index[is_selected]


def _list_towns(places: pd.DataFrame, division: pd.Series) -> pd.DataFrame:
    """Return the `places` that are not part of another place, with their `division`."""
    towns = places[places.city == places.index]
    return towns.assign(division=towns.area.map(division)).dropna(subset="division")


def _find_filling_towns(towns: pd.DataFrame, areas: pd.DataFrame, division: pd.Series) -> pd.DataFrame:
    """Return each division's most important town, if its population suffices to fill the division."""
    first, km2 = towns.drop_duplicates("division"), areas.km2.groupby(division).sum()
    return first[first.population >= np.maximum(LARGE_CITY_POPULATION / 2, URBAN_DENSITY * first.division.map(km2))]


def _has_name(town: pd.Series, name: str) -> bool:
    return normalize_base_name(name) in {*map(normalize_base_name, [town.name, *town.alternatenames])} - {""}


def _to_vectors(points: pd.DataFrame) -> Floats:
    return to_unit_vectors(points.lat.to_numpy(), points.lon.to_numpy())
