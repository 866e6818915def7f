"""Builds the raster and the sites that the geocoder's two searches use.

A territory is a county or state whose points go to the nearest of its sites, or the part of a city in one county.
"""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from evalrunner.geocoding.gazetteer import CELLS_PER_DEGREE, RASTER_WIDTH
from evalrunner.geometry.sphere import to_unit_vectors
from evalrunner.utils.arrays import Ints
from scripts.gazetteer.cities import NO_CITY
from scripts.gazetteer.divisions import URBAN_DENSITY, compute_radius_km
from scripts.gazetteer.geonames import find_nearest
from scripts.gazetteer.raster import BLANK, KM_PER_DEGREE, Raster, compute_cell_centres, compute_point_cells

KEY_COLUMNS = ["country", "state", "county", "city"]
COUNTY_LINE_BUFFER_KM = 2  # a US town this near a county line is on both sides of it
MIN_FOOTPRINT_POPULATION, MAX_FOOTPRINT_KM = 20_000, 45
POPULATION_EXPONENT = 0.4  # a town's radius grows with this power of its population. Small towns are less dense


def build_territories(
    raster: Raster, areas: pd.DataFrame, places: pd.DataFrame, city_by_area: pd.Series
) -> tuple[Raster, pd.DataFrame, pd.DataFrame]:
    """Return a raster of territories, their table, and their sites. A territory has either a `city` or sites."""
    areas = areas.assign(city=city_by_area, county=areas.county.fillna(""))
    table = areas[KEY_COLUMNS].drop_duplicates().sort_values(KEY_COLUMNS, ignore_index=True)
    table.index += 1
    areas["territory"] = _find_territory_ids(areas, table)
    raster = raster.remap_values(areas.territory.reindex(range(areas.index.max() + 1), fill_value=BLANK))
    places = places.assign(territory=places.area.map(areas.territory), county=places.area.map(areas.county))
    # A place that lies just over the line from its own area keeps its own cell.
    misplaced = places.assign(cell=compute_point_cells(places)).drop_duplicates("cell")
    misplaced = misplaced[raster.get_point_values(misplaced) != misplaced.territory]
    raster = raster.set_values(misplaced.cell.to_numpy(), misplaced.territory.to_numpy())

    sites = _build_sites(raster, table, areas, places)
    cells, covered = _build_footprints(raster, sites, places)
    table = pd.concat([table, covered]).drop_duplicates(ignore_index=True)
    table.index += 1
    return raster.set_values(cells, _find_territory_ids(covered, table)), table, sites


def _find_territory_ids(rows: pd.DataFrame, table: pd.DataFrame) -> Ints:
    return pd.MultiIndex.from_frame(table[KEY_COLUMNS]).get_indexer(pd.MultiIndex.from_frame(rows[KEY_COLUMNS])) + 1


def _build_sites(raster: Raster, table: pd.DataFrame, areas: pd.DataFrame, places: pd.DataFrame) -> pd.DataFrame:
    """Return the places of the territories that are not one city. One with none gets its state's nearest."""
    is_multi_city = table.city == NO_CITY
    open_places = places[places.territory.map(is_multi_city)]
    in_us = open_places[open_places.country == "US"]
    steps = [
        (COUNTY_LINE_BUFFER_KM, 0),
        (-COUNTY_LINE_BUFFER_KM, 0),
        (0, COUNTY_LINE_BUFFER_KM),
        (0, -COUNTY_LINE_BUFFER_KM),
    ]
    across_border = pd.concat(
        in_us.assign(territory=raster.get_values(compute_point_cells(in_us, *step))) for step in steps
    )
    across_border = across_border[across_border.territory.map(table.state[is_multi_city]) == across_border.state]

    empty = table[is_multi_city & ~table.index.isin(open_places.territory)]
    midpoints = raster.starts + raster.lengths // 2
    cell = pd.Series(midpoints).groupby(raster.values).agg(lambda cells: cells.iloc[len(cells) // 2])
    empty = empty.join(cell.rename("cell"), how="inner")
    empty["lat"], empty["lon"] = compute_cell_centres(empty.cell.to_numpy())
    borrowed = find_nearest(empty, open_places, "state")[0].assign(territory=empty.index).dropna(subset="city")

    sites = pd.concat([open_places, across_border, borrowed]).drop_duplicates(["territory", "lat", "lon"])
    sites = sites.assign(county=sites.territory.map(table.county)).astype({"city": int})
    return sites.sort_values("territory", kind="stable", ignore_index=True)


def _build_footprints(raster: Raster, sites: pd.DataFrame, places: pd.DataFrame) -> tuple[Ints, pd.DataFrame]:
    """Return the cells that large cities without borders cover, and the address of each.

    The nearest place would give most of Houston to its small neighbours. So near such a city, a cell goes to the place
    with the least distance weighted by population, and the small places remain as enclaves.
    """
    weights, site_city = np.maximum(sites.population.to_numpy(), 1000) ** POPULATION_EXPONENT, sites.city.to_numpy()
    by_territory = sites.groupby("territory").indices
    vectors = to_unit_vectors(sites.lat.to_numpy(), sites.lon.to_numpy())
    large = sites[places.population[sites.city].to_numpy() >= MIN_FOOTPRINT_POPULATION]
    cells, covered, counts = [], [], []
    for city_row, parts in large.groupby("city"):
        city = places.loc[city_row]
        nearby_cells = _list_cells_within(
            city.lat, city.lon, min(compute_radius_km(city.population, URBAN_DENSITY), MAX_FOOTPRINT_KM)
        )
        nearby_territories, centre = (
            raster.get_values(nearby_cells),
            to_unit_vectors(np.array([city.lat]), np.array([city.lon])),
        )
        for part in parts.drop_duplicates("territory").itertuples():
            part_cells, all_sites = nearby_cells[nearby_territories == part.territory], by_territory[part.territory]
            other_sites = all_sites[site_city[all_sites] != city_row]
            points = to_unit_vectors(*compute_cell_centres(part_cells))
            city_distances = cdist(points, centre)
            other_sites = other_sites[cdist(vectors[other_sites], centre)[:, 0] < 2 * city_distances.max(initial=0)]
            is_covered = np.all(
                city_distances / city.population**POPULATION_EXPONENT
                < cdist(points, vectors[other_sites]) / weights[other_sites],
                axis=1,
            )
            cells.append(part_cells[is_covered])
            covered.append((part.country, part.state, part.county, city_row))
            counts.append(np.count_nonzero(is_covered))
    cells, rows = np.concatenate(cells), np.repeat(np.arange(len(covered)), counts)
    # However small a place is, it has the cell that it lies in.
    first = places.assign(cell=compute_point_cells(places)).drop_duplicates("cell").set_index("cell").city
    table = pd.DataFrame(covered, columns=KEY_COLUMNS)
    owner = first.reindex(cells).to_numpy()
    is_kept = np.isnan(owner) | (owner == table.city.to_numpy()[rows])
    return cells[is_kept], table.iloc[rows[is_kept]]


def _list_cells_within(lat: float, lon: float, km: float) -> Ints:
    cell_km = KM_PER_DEGREE / CELLS_PER_DEGREE
    width_km = cell_km * np.cos(np.radians(lat))
    rows, columns = np.mgrid[-int(km / cell_km) : int(km / cell_km) + 1, -int(km / width_km) : int(km / width_km) + 1]
    is_inside = np.hypot(rows * cell_km, columns * width_km) <= km
    row, column = divmod(int(compute_point_cells(pd.DataFrame({"lat": [lat], "lon": [lon]}))[0]), RASTER_WIDTH)
    return (row + rows[is_inside]) * RASTER_WIDTH + (column + columns[is_inside]) % RASTER_WIDTH
