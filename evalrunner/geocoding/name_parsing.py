"""Splits the text of a label or a prediction into the names that it states, from the finest to the coarsest."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from evalrunner.data.places import DEFAULT_GRANULARITIES, FULL_PLACE_NAME
from evalrunner.geocoding.name_index import (
    CITY,
    COUNTRY,
    STATE,
    Entry,
    find_countries,
    find_entries,
    find_entries_by_base_name,
    is_within,
    load_name_index,
)
from evalrunner.geocoding.normalization import normalize_name

COLUMN_GRANULARITIES = {FULL_PLACE_NAME: None} | {name: index for index, name in enumerate(DEFAULT_GRANULARITIES)}
SEPARATOR_PATTERN = re.compile(r"[,;\n，、](?![^()]*\))")
MAX_COUNTRY_PART_COUNT = 3  # "Bonaire, Sint Eustatius, and Saba"
MAX_REGION_WORD_COUNT = 3  # "Sydney New South Wales"
# Smaller places have too many common words as names: "North America" is not the town of North in the US.
MIN_UNSEPARATED_POPULATION = 2000

MAX_NAME_WORD_COUNT = 10
# Sentence or JSON punctuation, or an English pronoun, auxiliary, conjunction, negation or hedge.
PROSE_PATTERN = re.compile(
    r"""[{}:=?!] | (?<!\S)(
        i(?=\s+[^\W\d])|i['’]\w+|it|it['’]s|this|that|there|we|you|is|are|was|were|be|could|would|might|looks|seems
        |but|or|because|however|not|cannot|\w+n['’]t|maybe|perhaps|probably|possibly|likely|sorry
    )(?![^\s.])""",
    re.IGNORECASE | re.VERBOSE,
)


class NamePart(NamedTuple):
    """One name in an address, such as "IL" in "Springfield, IL"."""

    name: str
    granularity: int | None  # the granularity that its column states, if any


def parse_names(names: Mapping[str, str]) -> list[NamePart]:
    """Return the parts of `names`, which maps granularities or `FULL_PLACE_NAME` to the text of a cell."""
    parts = []
    for column, granularity in COLUMN_GRANULARITIES.items():
        for index, name in enumerate(_split_cell(names.get(column, "").strip(), granularity)):
            parts.append(NamePart(name, granularity if index == 0 or granularity == COUNTRY else None))
    return parts


def is_prose(name: str) -> bool:
    """Return whether `name` is a sentence or a fragment of one. No name in the index is prose."""
    text = re.sub(r"\(.*?\)", " ", name)
    has_prose_form = len(text.split()) > MAX_NAME_WORD_COUNT or PROSE_PATTERN.search(text)
    return bool(has_prose_form) and not find_entries(name) and not find_entries(re.sub(r"\d{4,}", "", text))


def _split_cell(text: str, granularity: int | None) -> list[str]:
    """Return the names in `text`, a cell of the column for `granularity`. Prose is returned whole, as one name."""
    names = [name.strip() for name in SEPARATOR_PATTERN.split(text) if re.search(r"\w", name)]
    if len(names) > 1 and granularity is not None and find_entries(text):
        return [text]
    if len(names) > 1 and normalize_name(names[-1]) in load_name_index().continent_keys:
        names.pop()
    names = _join_country_name(names)
    if names and granularity in (None, CITY):
        names[:1] = _split_region_suffix(names[0])
    return [text] if any(map(is_prose, names)) else names


def _join_country_name(names: list[str]) -> list[str]:
    """Rejoin the longest suffix of `names` that is one country's name, such as "Korea, Republic of"."""
    for start in range(max(len(names) - MAX_COUNTRY_PART_COUNT, 0), len(names) - 1):
        if find_countries(country := ", ".join(names[start:])):
            # "Brazzaville, Congo" is a city in a country, although "Congo - Brazzaville" is a country's name.
            is_address = _has_city_within(names[start], find_countries(names[-1]) and find_countries(country))
            return names if is_address else [*names[:start], country]
    return names


def _has_city_within(name: str, regions: list[Entry], min_population: int = 0) -> bool:
    """Return whether `name` is the primary name of a city of at least `min_population` in one of `regions`."""
    return any(
        city.granularity == CITY and city.is_primary and city.population >= min_population and is_within(city, region)
        for region in regions
        for city in find_entries(name)
    )


def _split_region_suffix(name: str) -> list[str]:
    """Split "Austin TX" or "Paris (Texas)" in two, if the first name is a city within the state or country."""
    if find_entries(name):
        return [name]
    if parenthesized := re.fullmatch(r"(.+)\((.+)\)", name):
        splits, min_population = [parenthesized.groups()], 0
    elif find_entries_by_base_name(name):
        return [name]
    else:
        words, min_population = name.split(), MIN_UNSEPARATED_POPULATION
        suffix_lengths = range(1, min(len(words), MAX_REGION_WORD_COUNT + 1))
        splits = [(" ".join(words[:-length]), " ".join(words[-length:])) for length in suffix_lengths]
    for city_name, region_name in splits:
        entries = find_entries(region_name) or find_entries_by_base_name(region_name)
        regions = [entry for entry in entries if entry.granularity >= STATE]
        if _has_city_within(city_name, regions, min_population):
            return [city_name.strip(), region_name]
    return [name]
