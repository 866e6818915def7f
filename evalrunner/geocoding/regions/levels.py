"""Parses `geocoder.levels`, and derives each feature's region at those levels from its properties."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from evalrunner.data.places import Address, Place
from evalrunner.geocoding.regions.reader import Layer
from evalrunner.utils.console import logger
from evalrunner.utils.errors import UserError, format_suggestion

# The names that a level cannot have, and what each is reserved for.
RESERVED_NAMES = {
    "distance": "the view of distances",
    "all": "selecting every level in granularities",
    **dict.fromkeys(["doc_id", "system", "lat", "lon", "country_code", "error_dist"], "a column of items.parquet"),
}
LEVEL_NAME_PATTERN = re.compile(r"[^\W\d_]\w*")


@dataclass(frozen=True)
class Level:
    """A user-defined granularity: its regions are the features of `layer`, identified by `property_names`."""

    name: str
    layer: Layer
    property_names: Sequence[str]


def parse_levels(selectors: Mapping[str, str] | None, layers: Sequence[Layer]) -> list[Level]:
    """Return the levels that `selectors`, the value of `geocoder.levels`, defines on `layers`.

    A selector is `PROPERTY` or `FIRST+SECOND`, with an optional `layer.` prefix.

    Raises:
        UserError: If there is no selector, a level's name is invalid, or a selector does not match exactly one layer.
    """
    choices = [f"{layer.name}.{name}" if len(layers) > 1 else name for layer in layers for name in layer.property_names]
    if not choices:
        raise UserError("found no features with properties to name the regions. A shapefile stores them in its .dbf.")
    if not selectors:
        raise UserError(
            "geocoder.levels is not set. Name the property that identifies the regions, as in "
            f"geocoder.levels.zone=CODE. The properties are: {', '.join(choices)}."
        )
    return [_parse_level(name, str(selector), layers, choices) for name, selector in selectors.items()]


def build_feature_address(properties: Mapping[str, object], levels: Sequence[Level]) -> Address:
    """Return the regions of the feature with `properties`, omitting each level whose first property has no value."""
    address = {}
    for level in levels:
        values = [_format_value(properties.get(name), name) for name in level.property_names]
        if values[0]:
            address[level.name] = Place("\x1f".join(values), ", ".join(filter(None, values)))
    return address


def warn_of_duplicate_values(addresses: Sequence[Address], levels: Sequence[Level]) -> None:
    """Warn of each of `levels` at which features may share a value by accident.

    Features with the same value form one region. That is correct for a code, but not for a name such as Washington.
    """
    for index, level in enumerate(levels):
        if regions := _find_suspect_regions(addresses, level, levels[:index], levels[index + 1 :]):
            logger.warning(
                f"Features with the same {'+'.join(level.property_names)} count as one {level.name}. Duplicate values: "
                f"{len(regions):,}, such as '{min(region.name for region in regions)}'. If these are different "
                "regions, name a unique property in geocoder.levels, or join two, as in NAME+STATE."
            )


def _find_suspect_regions(
    addresses: Sequence[Address], level: Level, finer_levels: Sequence[Level], coarser_levels: Sequence[Level]
) -> set[Place]:
    """Return the regions of `level` that consist of several features, or that lie in several coarser regions.

    Features that have a region at a finer level do not count as the former, since a region is meant to span those.
    """
    addresses = [address for address in addresses if level.name in address]
    regions = _find_duplicates(
        address[level.name] for address in addresses if not any(finer.name in address for finer in finer_levels)
    )
    for coarser in coarser_levels:
        pairs = {(address[level.name], address[coarser.name]) for address in addresses if coarser.name in address}
        regions |= _find_duplicates(region for region, _ in pairs)
    return regions


def _find_duplicates(regions: Iterable[Place]) -> set[Place]:
    return {region for region, count in Counter(regions).items() if count > 1}


def _parse_level(name: str, selector: str, layers: Sequence[Layer], choices: Sequence[str]) -> Level:
    _check_level_name(name)
    matches = [Level(name, layer, names) for layer in layers if (names := _match_selector(selector, layer))]
    if not matches:
        raise UserError(f"found no property '{selector}' for the level {name}.{format_suggestion(selector, choices)}")
    if len(matches) > 1:
        qualified_selectors = " or ".join(f"{level.layer.name}.{selector}" for level in matches)
        raise UserError(f"several layers have '{selector}'. For the level {name}, write {qualified_selectors}.")
    return matches[0]


def _check_level_name(name: str) -> None:
    if purpose := RESERVED_NAMES.get(name.casefold()):
        raise UserError(f"the name '{name}' in geocoder.levels is reserved for {purpose}. Rename the level.")
    if not LEVEL_NAME_PATTERN.fullmatch(name):
        raise UserError(f"a name in geocoder.levels must be a letter followed by letters, digits or _, not '{name}'.")


def _match_selector(selector: str, layer: Layer) -> list[str]:
    """Return the properties of `layer` that `selector` names, or [] if it does not match.

    The literal reading is tried first, because a property's name can contain a dot or a plus sign.
    """
    for unqualified_selector in (selector, selector.removeprefix(f"{layer.name}.")):
        for names in ([unqualified_selector], unqualified_selector.split("+")):
            if set(names) <= set(layer.property_names):
                return names
    return []


def _format_value(value: object, property_name: str) -> str:
    """Return `value` as text, so that 7, 7.0 and "7" are equal. A null or NaN becomes the empty string."""
    if isinstance(value, list | dict):
        raise UserError(f"the property '{property_name}' holds a list or an object. Expected a name or a code.")
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()
