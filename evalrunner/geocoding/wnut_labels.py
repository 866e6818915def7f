"""Parses W-NUT's city labels, which have the form `city-state-country`, as in `palm bay-fl009-us`."""

import re
from collections.abc import Sequence

# In a few labels, part of a time zone's name replaces the country.
LABEL_PATTERN = re.compile(r"(.+)-([^-]*)-([a-z]{2}|[a-z]+/[^-]+)")
DETECTION_LABEL_COUNT = 100
# In these countries W-NUT appends the county's code to the state's, as in `fl009`.
STATE_CODE_LENGTHS = {"be": 3, "gb": 3, "gr": 6, "ie": 1, "mw": 1, "ug": 1}
STATE_CODE_LENGTHS |= dict.fromkeys(["at", "bd", "bf", "ch", "cl", "de", "dk", "es", "fi", "fr", "it", "ma"], 2)
STATE_CODE_LENGTHS |= dict.fromkeys(["np", "nz", "ph", "rs", "tw", "us", "za"], 2)
# The countries in which the appended code can have no digit.
ALPHABETIC_COUNTY_CODE_COUNTRIES = ("be", "gb", "es", "it", "tw")


def are_wnut_labels(labels: Sequence[str]) -> bool:
    """Return whether most of the first `DETECTION_LABEL_COUNT` of `labels` have W-NUT's form."""
    first_labels = labels[:DETECTION_LABEL_COUNT]
    match_count = sum(bool(LABEL_PATTERN.fullmatch(label.casefold())) for label in first_labels)
    return match_count > len(first_labels) / 2


def split_label(label: str) -> dict[str, str]:
    """Return the city's name and the GeoNames codes of the state and country in `label`, keyed by granularity.

    A label of any other form is returned whole, as the city. All values are case-folded.
    """
    match = LABEL_PATTERN.fullmatch(label.casefold())
    if match is None:
        return {"city": label.casefold()}
    city, state, country = match.groups()
    if re.search(r"\d", state) or country in ALPHABETIC_COUNTY_CODE_COUNTRIES:
        state = state[: STATE_CODE_LENGTHS.get(country)]
    return {"city": city, "state": state, "country": country}
