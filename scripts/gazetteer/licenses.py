"""Selects geoBoundaries' data sets by the licence recorded for each in boundary_licenses.csv."""

import pandas as pd

from evalrunner.geocoding.gazetteer import GAZETTEER_FILE

LICENSE_TABLE = GAZETTEER_FILE.with_name("boundary_licenses.csv")
# SPDX ids of the licences that permit adaptation and commercial use in an ODbL database. CC BY-SA does not: it
# requires adaptations to carry CC BY-SA. A permission granted to geoBoundaries alone does not either.
REDISTRIBUTABLE_LICENSES = frozenset(
    {
        "ODbL-1.0",
        "CC0-1.0",
        "LicenseRef-Public-Domain",
        "CC-BY-2.5",
        "CC-BY-3.0",
        "CC-BY-3.0-IGO",
        "CC-BY-4.0",
        "DL-DE-BY-2.0",
        "etalab-2.0",
        "OGL-UK-3.0",
        "LicenseRef-KOGL-Type-1",
        "LicenseRef-Singapore-ODL-1.0",
        "LicenseRef-swisstopo-OGD",
    }
)


def read_license_table() -> pd.DataFrame:
    """Return the table with `iso3` and `is_redistributable` columns, indexed by the number in each `boundary_id`."""
    table = pd.read_csv(LICENSE_TABLE)
    iso3, _, dataset = zip(*table.boundary_id.str.split("-"), strict=True)
    return table.assign(iso3=iso3, is_redistributable=table.license.isin(REDISTRIBUTABLE_LICENSES)).set_axis(dataset)


def select_redistributable(polygons: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `polygons` whose `dataset` is redistributable. Raises `ValueError` if one has no record."""
    table = read_license_table()
    if unrecorded := sorted(set(polygons.dataset) - set(table.index)):
        raise ValueError(f"{LICENSE_TABLE.name} has no licence for the data sets {', '.join(unrecorded)}.")
    return polygons[polygons.dataset.map(table.is_redistributable)]
