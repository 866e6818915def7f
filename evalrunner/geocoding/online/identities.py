"""Builds places from the names that a service returns, with identities that distinguish places of the same name."""

from evalrunner.data.places import Address, Place

# The version of the rules that convert a response to places. Increment it when they change, because scores change too.
RULES_VERSION = 2
# Countries that are a single city, and therefore also a single state.
CITY_STATE_CODES = {"GI", "HK", "MC", "MO", "SG", "VA"}


def build_address(
    *,
    country: str,
    country_code: str,
    state: str,
    county: str,
    city: str,
    state_code: str = "",
    city_qualifier: str = "",
) -> Address:
    """Return the place at each granularity that has a name or a code. Pass "" for an absent part.

    A place's identity is its code or, if it has none, its name within its state and country.

    Args:
        country: The country's name.
        country_code: The country's ISO 3166-1 code, in either case.
        state: The state's name.
        county: The name of the point's county.
        city: The city's name.
        state_code: The state's ISO 3166-2 code.
        city_qualifier: Distinguishes cities of the same name within a state. It must be equal for all points of a city,
            which `county` need not be, because a city can span counties.
    """
    country_identity = country_code.upper() or country
    if country_identity in CITY_STATE_CODES:
        state, state_code = country, country_identity
        city, city_qualifier = country or country_identity, ""
    state_identity = f"{country_identity}|{state_code or state}"
    places = {
        "country": Place(country_identity, country or country_identity),
        "state": Place(state_identity, state or state_code),
        "county": Place(f"{state_identity}|{county}", county),
        "city": Place(f"{state_identity}|{city_qualifier}|{city}", city),
    }
    return {granularity: place for granularity, place in places.items() if place.name}
