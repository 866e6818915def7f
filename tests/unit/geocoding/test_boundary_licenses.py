"""The licences of the boundary data in the gazetteer."""

import tomllib

import pandas as pd
import pytest

from evalrunner.geocoding.gazetteer import load_gazetteer
from scripts.gazetteer.licenses import read_license_table, select_redistributable
from tests.support import ROOT

AUSTRIA, JAPAN, OMAN = "71698017", "22064153", "60546857"


def test_select_redistributable_drops_share_alike_and_direct_permission():
    polygons = pd.DataFrame({"dataset": [AUSTRIA, JAPAN, OMAN]})
    assert select_redistributable(polygons).dataset.tolist() == [JAPAN]


def test_select_redistributable_raises_on_unrecorded_dataset():
    with pytest.raises(ValueError, match="no licence for the data sets 123"):
        select_redistributable(pd.DataFrame({"dataset": [JAPAN, "123"]}))


def test_notice_and_package_metadata_list_every_included_license():
    included = set(read_license_table().query("is_redistributable").license)
    expression = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["license"]
    assert included <= set(expression.split(" AND "))
    assert included <= set((ROOT / "NOTICE").read_text().split())


def test_notice_lists_every_excluded_dataset():
    excluded = read_license_table().query("not is_redistributable").iso3
    assert set(excluded) <= set((ROOT / "NOTICE").read_text().replace(",", " ").split())


def test_gazetteer_has_no_counties_from_excluded_datasets():
    """GeoNames has too few counties in these countries, so any county there would come from their polygons."""
    gazetteer = load_gazetteer()
    iso_codes = gazetteer.country_codes.decode()[gazetteer.levels["county"].codes >= 0]
    assert {"AZ", "GD", "KG", "OM", "TM", "TV", "UY", "VU"}.isdisjoint(iso_codes)
