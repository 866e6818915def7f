"""The geocoder that takes places from the files' name columns."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence

import numpy as np

from evalrunner.data.places import DEFAULT_GRANULARITIES, FULL_PLACE_NAME, Address, Place, Places
from evalrunner.geocoding import wnut_labels
from evalrunner.geocoding.base import Geocoder, Locatable
from evalrunner.geocoding.gazetteer import GAZETTEER_FILE, DataFile
from evalrunner.geocoding.name_index import CITY, COUNTRY, STATE, load_name_index
from evalrunner.geocoding.names import match_names
from evalrunner.geocoding.normalization import normalize_name
from evalrunner.utils.arrays import ABSENT, Coded, Ints, find_distinct_rows
from evalrunner.utils.errors import UserError

# The granularities that distinguish places of the same name. A county does not, as a city may span several.
QUALIFIER_GRANULARITIES = ("state", "country")

# Takes an item's labels, and the granularities to ignore as qualifiers.
type AddressParser = Callable[[Sequence[str], Collection[str]], Address]
type AddressKey = tuple[tuple[str, ...], tuple[str, ...]]  # the two arguments of an `AddressParser`


class Labels(Geocoder):
    """Takes each item's places from its labels: columns named for the granularities, or W-NUT's city labels.

    Different names of one place are equal, and an unknown label is a class of its own. Coordinates are not needed.

    Example:
        >>> import evalrunner, pandas as pd
        >>> gold = pd.DataFrame({"id": [1, 2], "country": ["Germany", "France"]})
        >>> run = pd.DataFrame({"id": [1, 2], "country": ["DE", "Spain"]})
        >>> results = evalrunner.evaluate(gold, {"run": run}, geocoder="labels", granularities=["country"])
        >>> results.scores.query("metric == 'acc'").value.tolist()
        [0.5]
    """

    levels = DEFAULT_GRANULARITIES
    uses_names = True
    attribution = "Place names from GeoNames (CC BY 4.0)."

    @property
    def signature(self) -> str:
        """The geocoder's name and the gazetteer's version."""
        return f"labels {DataFile(GAZETTEER_FILE).version}"

    def locate(self, files: Sequence[Locatable]) -> tuple[Places, list[Ints]]:
        """Return the places that the labels of `files` name, and each item's row, as `Geocoder.locate` does.

        Raises:
            UserError: If no granularity has a column in all of `files`.
        """
        columns_by_file = [_split_full_names(file.places) for file in files]
        gold, gold_columns = files[0], columns_by_file[0]
        shared_granularities = _find_shared_granularities(columns_by_file)
        blank_markers = _mark_blank_qualifiers(gold_columns, shared_granularities)

        row_by_key: dict[AddressKey, int] = {}
        rows_by_file: list[Ints] = []
        for file, columns in zip(files, columns_by_file, strict=True):
            label_columns = [columns[granularity] for granularity in shared_granularities]
            # A qualifier that the gold leaves blank for an item is ignored in the runs too.
            key_indices, keys = _find_address_keys(label_columns, blank_markers if file.items is gold.items else [])
            rows = [row_by_key.setdefault(key, len(row_by_key)) if any(key[0]) else ABSENT for key in keys]
            rows_by_file.append(np.array(rows)[key_indices])

        empty_address_row = len(row_by_key)
        for file_rows, file in zip(rows_by_file, files, strict=True):
            # An item with a point and no label is incorrect, not missing.
            file_rows[(file_rows == ABSENT) & (file.index != ABSENT)] = empty_address_row

        parse_address, granularities = build_address_parser(gold_columns, shared_granularities)
        addresses = [parse_address(*key) for key in row_by_key]
        return Places.from_addresses([*addresses, {}], granularities), rows_by_file


def build_address_parser(
    gold_columns: Mapping[str, Coded], granularities: Sequence[str]
) -> tuple[AddressParser, Sequence[str]]:
    """Return a parser for rows with one label for each of `granularities`, and the granularities of its addresses.

    `gold_columns` determines whether the labels are parsed as W-NUT's.
    """
    if list(granularities) == ["city"] and wnut_labels.are_wnut_labels(gold_columns["city"].names):
        return lambda labels, _: _parse_wnut_label(labels[0]), ("city", "state", "country")

    def parse_labels(labels: Sequence[str], ignored_qualifiers: Collection[str]) -> Address:
        return _parse_address(dict(zip(granularities, labels, strict=True)), ignored_qualifiers)

    return parse_labels, granularities


def _find_shared_granularities(columns_by_file: Sequence[Mapping[str, Coded]]) -> list[str]:
    granularities = [name for name in DEFAULT_GRANULARITIES if all(name in columns for columns in columns_by_file)]
    if not granularities:
        raise UserError(
            "geocoder=labels: the gold and the runs have no column of places in common. Expected one of "
            f"{', '.join(DEFAULT_GRANULARITIES)} in every file."
        )
    return granularities


def _mark_blank_qualifiers(gold_columns: Mapping[str, Coded], granularities: Sequence[str]) -> list[Coded]:
    """Return a column for each qualifier in `granularities`, which holds its name where the gold's label is blank."""
    return [
        Coded(np.where(gold_columns[granularity].codes == ABSENT, 0, ABSENT), [granularity])
        for granularity in granularities
        if granularity in QUALIFIER_GRANULARITIES
    ]


def _find_address_keys(label_columns: list[Coded], blank_markers: list[Coded]) -> tuple[Ints, list[AddressKey]]:
    """Return each item's index into the distinct keys, and those keys."""
    key_indices, rows = find_distinct_rows(label_columns + blank_markers)
    return key_indices, [(row[: len(label_columns)], row[len(label_columns) :]) for row in rows]


def _parse_wnut_label(label: str) -> Address:
    names = wnut_labels.split_label(label)
    address = {"city": Place(label.casefold(), names["city"])}
    if country := names.get("country"):
        address["country"] = Place(country.upper(), country.upper())
    if state := names.get("state"):
        address["state"] = Place(f"{state}-{country}", state)
    return address


def _parse_address(names: Mapping[str, str], ignored_qualifiers: Collection[str]) -> Address:
    address = {}
    for granularity, name in names.items():
        if not name:
            continue
        coarser_granularities = DEFAULT_GRANULARITIES[DEFAULT_GRANULARITIES.index(granularity) + 1 :]
        qualifiers = [
            (qualifier, names.get(qualifier, ""))
            for qualifier in QUALIFIER_GRANULARITIES
            if qualifier in coarser_granularities and qualifier not in ignored_qualifiers
        ]
        address[granularity] = Place(_compute_identity(granularity, name, qualifiers), name)
    # The finer names can refine the country: "San Juan, Puerto Rico, USA" is in PR, and "Lubumbashi, Congo" in CD.
    if "country" in address and (entry := match_names(names).entry):
        address["country"] = Place(load_name_index().iso_codes[entry.codes[COUNTRY]], names["country"])
    return address


def _compute_identity(granularity: str, name: str, qualifiers: Sequence[tuple[str, str]]) -> str:
    """Return the id of the entry for `name` or, if it has none, its normalised text joined to its qualifier's identity.

    `qualifiers` has the `(granularity, name)` of each coarser column, from the finest.
    """
    match = match_names({granularity: name, **dict(qualifiers)})
    # "Paris 1" and "Paris 2" are user-defined classes, as are "-12" and "12".
    has_digit = bool(re.search(r"\d", name))
    is_resolved = match.resolved_granularity == DEFAULT_GRANULARITIES.index(granularity) or name in match.resolved_names
    is_uncertain = bool(match.unknown_names) and match.is_ambiguous  # an unknown state may select another candidate
    if match.entry and is_resolved and not is_uncertain and (granularity == "state" or not has_digit):
        return f"#{match.entry.id}"
    key = name.upper() if has_digit else normalize_name(name).upper() or name
    for index, (outer_granularity, outer_name) in enumerate(qualifiers):
        if outer_name:
            return f"{key}\x1f{_compute_identity(outer_granularity, outer_name, qualifiers[index + 1 :])}"
    return key


def _split_full_names(columns: Mapping[str, Coded]) -> Mapping[str, Coded]:
    """Return `columns` with labels such as "Duluth, MN, USA" split into city, state and country columns."""
    if FULL_PLACE_NAME not in columns:
        return columns
    full_names = columns[FULL_PLACE_NAME]
    split_names = [_split_full_name(full_name) for full_name in full_names.names]
    split_columns = {}
    for granularity in ("city", *QUALIFIER_GRANULARITIES):
        names = [parts.get(granularity, "") for parts in split_names]
        has_name = np.array([*map(bool, names), False])[full_names.codes]  # ABSENT selects the appended False
        split_columns[granularity] = Coded(np.where(has_name, full_names.codes, ABSENT), names)
    return split_columns


def _split_full_name(full_name: str) -> dict[str, str]:
    """Return the city, state and country that `full_name` determines. An unresolved name is a city, unsplit."""
    match, index = match_names({FULL_PLACE_NAME: full_name}), load_name_index()
    if match.entry is None:
        return {"city": full_name.strip()}
    names = {"country": index.iso_codes[match.entry.codes[COUNTRY]]}
    if match.resolved_granularity <= STATE and match.entry.codes[STATE] >= 0:
        names["state"] = index.state_names[match.entry.codes[STATE]]
    if match.stated_granularity == CITY:
        names["city"] = (match.resolved_names if match.resolved_granularity == CITY else match.unknown_names)[0]
    return names
