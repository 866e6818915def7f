"""Corrections for the areas whose rank in OpenStreetMap differs from their common granularity."""

import re

from evalrunner.data.places import Place

# A territory with an ISO 3166-1 code is a country, as in the offline geocoder. Nominatim returns its sovereign.
# Columns: the sovereign's code, the territory's code, its English names, and its ISO 3166-2 codes as a subdivision.
_TERRITORIES = [
    ("AU", "CC", ["Cocos (Keeling) Islands"], []),
    ("AU", "CX", ["Christmas Island"], []),
    ("AU", "HM", ["Heard Island and McDonald Islands"], []),
    ("AU", "NF", ["Norfolk Island"], []),
    ("CN", "HK", ["Hong Kong"], ["CN-HK"]),
    ("CN", "MO", ["Macao", "Macau"], ["CN-MO"]),
    ("FI", "AX", ["Åland Islands", "Åland"], ["FI-01"]),
    ("FR", "BL", ["Saint Barthélemy"], ["FR-BL"]),
    ("FR", "GF", ["French Guiana"], ["FR-973", "FR-GF"]),
    ("FR", "GP", ["Guadeloupe"], ["FR-971", "FR-GP"]),
    ("FR", "MF", ["Saint Martin"], ["FR-MF"]),
    ("FR", "MQ", ["Martinique"], ["FR-972", "FR-MQ"]),
    ("FR", "NC", ["New Caledonia"], ["FR-NC"]),
    ("FR", "PF", ["French Polynesia"], ["FR-PF"]),
    ("FR", "PM", ["Saint Pierre and Miquelon"], ["FR-PM"]),
    ("FR", "RE", ["Réunion"], ["FR-974", "FR-RE"]),
    ("FR", "TF", ["French Southern and Antarctic Lands"], ["FR-TF"]),
    ("FR", "WF", ["Wallis and Futuna"], ["FR-WF"]),
    ("FR", "YT", ["Mayotte"], ["FR-976", "FR-YT"]),
    ("NL", "AW", ["Aruba"], ["NL-AW"]),
    ("NL", "BQ", ["Caribbean Netherlands", "Bonaire", "Saba", "Sint Eustatius"], ["NL-BQ1", "NL-BQ2", "NL-BQ3"]),
    ("NL", "CW", ["Curaçao", "Curacao"], ["NL-CW"]),
    ("NL", "SX", ["Sint Maarten"], ["NL-SX"]),
    ("NO", "BV", ["Bouvet Island"], []),
    ("NO", "SJ", ["Svalbard and Jan Mayen", "Svalbard", "Jan Mayen"], ["NO-21", "NO-22"]),
    ("US", "AS", ["American Samoa"], ["US-AS"]),
    ("US", "GU", ["Guam"], ["US-GU"]),
    ("US", "MP", ["Northern Mariana Islands"], ["US-MP"]),
    ("US", "PR", ["Puerto Rico"], ["US-PR"]),
    ("US", "UM", ["United States Minor Outlying Islands"], ["US-UM"]),
    ("US", "VI", ["United States Virgin Islands"], ["US-VI"]),
]
# Keyed by the sovereign's code, and one of the territory's subdivision codes or names.
TERRITORY_BY_ALIAS = {
    (sovereign_code, alias): Place(territory_code, names[0])
    for sovereign_code, territory_code, names, subdivision_codes in _TERRITORIES
    for alias in (*subdivision_codes, *names)
}

# The prefecture also has other cities, and islands 1,000 km away. Its wards have no codes, and are matched by name.
TOKYO_CODE = "JP-13"
TOKYO_WARD_PATTERN = re.compile(
    r"(Adachi|Arakawa|Bunky[oō]|Chiyoda|Ch[uū][oō]|Edogawa|Itabashi|Katsushika|Kita|K[oō]t[oō]|Meguro|Minato|Nakano"
    r"|Nerima|[OŌ]ta|Setagaya|Shibuya|Shinagawa|Shinjuku|Suginami|Sumida|Tait[oō]|Toshima)\b|.+[区區]$"
)

_LONDON_BOROUGHS = (
    "BDG BEN BEX BNE BRY CMD CRY EAL ENF GRE HAV HCK HIL HMF HNS HRW HRY "
    "ISL KEC KTT LBH LEW LND MRT NWM RDB RIC STN SWK TWH WFT WND WSM"
)
# The city that each ISO 3166-2 subdivision is, or is part of. Nominatim may return a ward or district as the city.
CITY_BY_CODE = {f"GB-{borough}": "London" for borough in _LONDON_BOROUGHS.split()} | {
    "AM-ER": "Yerevan",
    "AR-C": "Buenos Aires",
    "AT-9": "Vienna",
    "AZ-BA": "Baku",
    "BE-BRU": "Brussels",
    "BY-HM": "Minsk",
    "CD-KN": "Kinshasa",
    "CN-BJ": "Beijing",
    "CN-SH": "Shanghai",
    "CN-TJ": "Tianjin",
    "CO-DC": "Bogotá",
    "CU-03": "Havana",
    "CZ-10": "Prague",
    "DE-BE": "Berlin",
    "DE-HH": "Hamburg",
    "EG-C": "Cairo",
    "ET-AA": "Addis Ababa",
    "GE-TB": "Tbilisi",
    "HR-21": "Zagreb",
    "HU-BU": "Budapest",
    "ID-JK": "Jakarta",
    "IN-DL": "Delhi",
    "KE-30": "Nairobi",
    "KG-GB": "Bishkek",
    "KH-12": "Phnom Penh",
    "KP-01": "Pyongyang",
    "KR-11": "Seoul",
    "KR-26": "Busan",
    "KR-27": "Daegu",
    "KR-28": "Incheon",
    "KR-29": "Gwangju",
    "KR-30": "Daejeon",
    "KR-31": "Ulsan",
    "KZ-71": "Astana",
    "KZ-75": "Almaty",
    "MN-1": "Ulaanbaatar",
    "MX-CMX": "Mexico City",
    "MY-14": "Kuala Lumpur",
    "PE-LMA": "Lima",
    "RO-B": "Bucharest",
    "RS-00": "Belgrade",
    "RU-MOW": "Moscow",
    "RU-SPE": "Saint Petersburg",
    "RW-01": "Kigali",
    "TH-10": "Bangkok",
    "TR-34": "Istanbul",
    "TW-TPE": "Taipei",
    "UA-30": "Kyiv",
    "US-DC": "Washington",
    "UY-MO": "Montevideo",
    "UZ-TK": "Tashkent",
    "VN-HN": "Hanoi",
    "VN-SG": "Ho Chi Minh City",
}
