"""The names and codes of countries, from ISO 3166-1, Unicode CLDR and Natural Earth."""

import json
from collections.abc import Iterator

import iso3166
import pandas as pd
from babel import Locale

from evalrunner.geocoding.name_index import COUNTRY_KEY_PREFIX
from evalrunner.geocoding.normalization import normalize_base_name, normalize_country_name, normalize_name
from scripts.gazetteer import geonames
from scripts.gazetteer.sources import LOCALE_NAMES, Sources

LANGUAGES = (
    "ar bg bn ca cs da de el en es fa fi fr he hi hr hu id it ja ko ms nb nl pl pt ro ru sk sr sv sw th tr uk vi zh"
)
NATURAL_EARTH_COLUMNS = ["name", "name_long", "name_sort", "admin", "formal_en", "name_ciawf", "name_en"]
# English names that the maintained lists lack. These rank as a country's own name.
COMMON_NAMES = {
    "GB": ["Britain", "Great Britain"],
    "US": ["America"],
    "KR": ["Korea"],
    "NL": ["Holland"],
    "CN": ["PRC", "Mainland China"],
    "CD": ["DRC", "DR Congo"],
    "SA": ["KSA"],
    "MO": ["Macau"],
}
# These rank as aliases: former names, and short names that two countries share.
ALIASES = {
    "BF": ["Upper Volta"],
    "BJ": ["Dahomey"],
    "BY": ["Byelorussia"],
    "CD": ["Zaire", "Congo"],
    "KH": ["Kampuchea"],
    "KP": ["DPRK", "Korea"],
    "LK": ["Ceylon"],
    "MK": ["Macedonia", "FYROM", "Former Yugoslav Republic of Macedonia"],
    "MM": ["Burma"],
    "TW": ["Republic of China", "Taiwan, China", "Chinese Taipei"],
    "VG": ["Virgin Islands"],
    "VI": ["Virgin Islands"],
    "VU": ["New Hebrides"],
    "ZW": ["Rhodesia", "Southern Rhodesia"],
}
# The full names in ISO 3166-1 that Natural Earth lacks or words differently.
OFFICIAL_NAMES = {
    "AF": "Islamic Republic of Afghanistan",
    "AO": "Republic of Angola",
    "BA": "Republic of Bosnia and Herzegovina",
    "CI": "Republic of Côte d'Ivoire",
    "GY": "Republic of Guyana",
    "HK": "Hong Kong Special Administrative Region of China",
    "MM": "Republic of Myanmar",
    "MO": "Macao Special Administrative Region of China",
    "NP": "Federal Democratic Republic of Nepal",
    "RW": "Rwandese Republic",
    "TR": "Republic of Türkiye",
    "UY": "Eastern Republic of Uruguay",
    "VN": "Socialist Republic of Viet Nam",
}
# The ISO 3166-1 territories in which GeoNames has no populated place, each with a (lat, lon) on its land.
UNPOPULATED_TERRITORIES = {"AQ": (-82.0, 75.0), "BV": (-54.42, 3.36), "HM": (-53.1, 73.52), "UM": (19.29, 166.63)}


def list_country_keys(sources: Sources, admin0: pd.DataFrame, iso_codes: pd.Series) -> Iterator[tuple[str, str, bool]]:
    """Yield `(key, iso_code, is_primary)` for every name of each country in `iso_codes`."""
    countries, locales = geonames.read_countries(), [Locale(language) for language in LANGUAGES.split()]
    cldr = json.loads(sources.read(LOCALE_NAMES, "package/main/en/territories.json"))
    cldr_names = cldr["main"]["en"]["localeDisplayNames"]["territories"]  # with keys such as "SZ-alt-variant"
    for code in iso_codes:
        records = admin0[admin0.iso_a2_eh == code].head(1)
        primary = [countries.name[code], *COMMON_NAMES.get(code, [])]
        if standard := iso3166.countries_by_alpha2.get(code):
            primary += [standard.name, standard.apolitical_name]
        english = [name for key, name in cldr_names.items() if key.split("-")[0] == code]
        english += [*records[NATURAL_EARTH_COLUMNS].to_numpy().ravel(), *ALIASES.get(code, [])]
        english += [OFFICIAL_NAMES[code]] if code in OFFICIAL_NAMES else []
        initials = filter(str.isupper, records.abbrev)  # "U.A.E.", but not "Lat."
        other = [*initials, *(locale.territories.get(code, "") for locale in locales)]
        yield from ((normalize_name(name), code, True) for name in [code, countries.iso3[code], *primary])
        for name in [*primary, *english, *other]:
            yield from ((key, code, False) for key in (normalize_name(name), normalize_base_name(name)))
        for name in filter(None, [*primary, *english]):
            yield COUNTRY_KEY_PREFIX + normalize_country_name(name), code, name in primary
