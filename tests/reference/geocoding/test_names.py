"""The resolution of country names, against ISO 3166-1."""

import json
from pathlib import Path

import pytest

from tests.support import require
from tests.support.geocoding import match_iso_code

ISO_CODES_FILE = Path("/usr/share/iso-codes/json/iso_3166-1.json")  # Debian's iso-codes, which the build does not use


@pytest.mark.parametrize("column", ["country", "place"])
def test_match_names_resolves_every_iso_3166_name_and_code(column):
    require(ISO_CODES_FILE.exists(), "the iso-codes package")
    countries = json.loads(ISO_CODES_FILE.read_bytes())["3166-1"]
    fields = "name", "official_name", "common_name", "alpha_2", "alpha_3"
    expected = {country[field]: country["alpha_2"] for country in countries for field in fields if field in country}
    assert len(countries) == 249
    assert {name: match_iso_code({column: name}) for name in expected} == expected
