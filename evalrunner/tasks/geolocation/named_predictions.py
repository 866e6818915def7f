"""Convert a run's place names to points in those places, so that any geocoder can compare them with the gold.

In arrays, a granularity is stored as its index in `DEFAULT_GRANULARITIES`, so a lower value is finer.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from evalrunner.data.places import CONTINENT, DEFAULT_GRANULARITIES, Places
from evalrunner.geocoding import wnut_labels
from evalrunner.geocoding.name_index import CITY, COUNTRY
from evalrunner.geocoding.names import NO_GRANULARITY, NameMatch, match_names
from evalrunner.inputs.cells import quote_cell
from evalrunner.inputs.coordinates.points import Points
from evalrunner.inputs.discovery.sources import Source
from evalrunner.inputs.input_log import InputLog, RankingCaveat
from evalrunner.utils.arrays import ABSENT, NO_PLACE, Coded, Ints, find_distinct_rows, take_or_fill
from evalrunner.utils.errors import UserError

SCORING_NOTE = (
    "scored by place names, with distances measured from city centres. A name that the gazetteer does not have in the "
    "stated state and country is wrong at its granularity, and has no distance. An ambiguous name resolves to the most "
    "populous place."
)


@dataclass(frozen=True)
class NamedRun:
    """A run that predicts place names, resolved in the gazetteer. Every array has one entry per item.

    Args:
        points: A point in the finest place that was resolved.
        stated_granularities: The finest granularity that the prediction names.
        resolved_granularities: The finest granularity that the prediction both names and determines.
        later: The candidates after the first.
    """

    points: Points
    stated_granularities: Ints
    resolved_granularities: Ints
    later: NamedRun | None = None

    @property
    def city_centers(self) -> Points:
        """The points of the predictions that resolve to a city. Other predictions have no error distance."""
        is_city = self.resolved_granularities == CITY
        return Points.from_coordinates(
            self.points.items,
            np.where(is_city, self.points.lat, np.nan),
            np.where(is_city, self.points.lon, np.nan),
            uncertainty=self.points.uncertainty,
            later=self.later.city_centers if self.later else None,
            unscored_places=self.points.places,
            has_city_column="city" in self.points.places,
        )

    def has_granularity(self, granularity: str) -> bool:
        """Return whether any prediction names a place at `granularity` or a finer one."""
        return bool((self.stated_granularities <= _get_required_index(granularity)).any())

    def mask_addresses(self, places: Places, rows: Ints) -> tuple[Places, Ints]:
        """Remove the granularities that the names do not determine from the geocoded addresses.

        A removed place becomes `NO_PLACE`, which is wrong, if the prediction names one, and otherwise `ABSENT`.

        Args:
            places: The table of addresses.
            rows: The row of `places` for each of `points`.

        Returns:
            `places` with the masked addresses appended, and each item's row in that table.
        """
        # Items with the same address and the same two granularities share one masked address.
        radix = NO_GRANULARITY + 1
        keys = (rows.astype(np.int64) * radix + self.stated_granularities) * radix + self.resolved_granularities
        _, first_items, masked_rows = np.unique(keys, return_index=True, return_inverse=True)
        source_rows = rows[first_items]
        stated, resolved = self.stated_granularities[first_items], self.resolved_granularities[first_items]

        def extend_column(granularity: str, column: Coded) -> Coded:
            required = _get_required_index(granularity)
            unresolved_codes = np.where(stated <= required, NO_PLACE, ABSENT)
            codes = np.where(resolved <= required, take_or_fill(column.codes, source_rows), unresolved_codes)
            return Coded(np.concatenate([column.codes, codes.astype(np.int32)]), column.names)

        columns = {granularity: extend_column(granularity, column) for granularity, column in places.levels.items()}
        extended_places = replace(places, levels=columns, country_codes=extend_column("country", places.country_codes))
        return extended_places, masked_rows + len(places.country_codes.codes)


@dataclass(frozen=True)
class _DistinctPredictions:
    """The distinct predictions of a run.

    Args:
        indices: Each item's index into `cells` and `matches`.
        cells: Each distinct prediction, as one cell per column of place names.
        matches: The gazetteer's match for each distinct prediction.
    """

    indices: Ints
    cells: Sequence[tuple[str, ...]]
    matches: Sequence[NameMatch]

    @classmethod
    def from_run(cls, run: Points) -> _DistinctPredictions:
        """Find and match the distinct predictions in `run.places`."""
        indices, cells = find_distinct_rows(list(run.places.values()))
        if list(run.places) == ["city"] and wnut_labels.are_wnut_labels(run.places["city"].names):
            predictions = [_split_wnut_label(label) for (label,) in cells]
        else:
            predictions = [dict(zip(run.places, row, strict=True)) for row in cells]
        return cls(indices, cells, [_match_names_cached(*names.items()) for names in predictions])

    def format_prediction(self, index: int) -> str:
        """Return the distinct prediction `index` as one string."""
        return ", ".join(filter(None, self.cells[index]))


def resolve_place_names(run: Points, source: Source, input_log: InputLog) -> NamedRun:
    """Resolve the names in `run.places`, and note the unknown and ambiguous ones in `input_log`.

    Raises:
        UserError: If no prediction resolves. The message names `source`.
    """
    predictions = _DistinctPredictions.from_run(run)
    if not any(match.entry for match in predictions.matches):
        raise UserError(
            f"{source}: expected coordinates or place names, but no prediction is either. "
            f"One of them is {quote_cell(predictions.format_prediction(-1))}.",
            f"{input_log.run_name} was refused.",
        )
    input_log.note(SCORING_NOTE, input_log.run_name)
    _note_uncertain_matches(predictions, input_log)
    later = _build_named_run(run.later, _DistinctPredictions.from_run(run.later)) if run.later else None
    return _build_named_run(run, predictions, later)


def locate_place(names: Mapping[str, str]) -> complex:
    """Return the point of the place that `names` refers to, as lat + i lon, or NaN if the place is unknown.

    The keys of `names` are granularities, or `FULL_PLACE_NAME`.
    """
    return complex(*_get_coordinates(_match_names_cached(*names.items())))


@lru_cache(maxsize=50_000)
def _match_names_cached(*names: tuple[str, str]) -> NameMatch:
    return match_names(dict(names))


def _get_coordinates(match: NameMatch) -> tuple[float, float]:
    return (match.entry.lat, match.entry.lon) if match.entry else (np.nan, np.nan)


def _split_wnut_label(label: str) -> dict[str, str]:
    """Return the names in `label` by granularity. A few labels have a time zone as their country, which is omitted."""
    names = wnut_labels.split_label(label)
    return {granularity: name for granularity, name in names.items() if granularity != "country" or "/" not in name}


def _build_named_run(run: Points, predictions: _DistinctPredictions, later: NamedRun | None = None) -> NamedRun:
    indices, matches = predictions.indices, predictions.matches
    lat, lon = np.array([_get_coordinates(match) for match in matches]).T
    stated_granularities = np.array([match.stated_granularity for match in matches], np.int8)
    resolved_granularities = np.array([match.resolved_granularity for match in matches], np.int8)
    points = Points.from_coordinates(
        run.items, lat[indices], lon[indices], uncertainty=run.uncertainty, places=run.places
    )
    return NamedRun(points, stated_granularities[indices], resolved_granularities[indices], later)


def _note_uncertain_matches(predictions: _DistinctPredictions, input_log: InputLog) -> None:
    """Note the number of items in each category of uncertain match, and the first category's commonest prediction."""
    matches, item_counts = predictions.matches, np.bincount(predictions.indices)
    masks = {
        "unknown": [match.stated_granularity < match.resolved_granularity for match in matches],
        "ambiguous": [match.is_ambiguous for match in matches],
        "resolved despite an unknown part": [
            bool(match.unknown_names) and match.stated_granularity == match.resolved_granularity for match in matches
        ],
    }
    masks = {category: mask for category, mask in masks.items() if any(mask)}
    if not masks:
        return
    totals = ", ".join(f"{int(item_counts @ mask):,} {category}" for category, mask in masks.items())
    example_index = int(np.argmax(item_counts * next(iter(masks.values()))))
    example = quote_cell(predictions.format_prediction(example_index), 100)
    input_log.note(RankingCaveat(f"of the predicted place names, {totals}."), input_log.run_name, example)


def _get_required_index(granularity: str) -> int:
    """Return the index of the coarsest place that determines `granularity`. A custom granularity requires a city."""
    if granularity in DEFAULT_GRANULARITIES:
        return DEFAULT_GRANULARITIES.index(granularity)
    return COUNTRY if granularity == CONTINENT else CITY
