"""Build a view for each granularity of place, such as city or country."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from evalrunner.baselines.trivial import predict_from_distribution
from evalrunner.data.items import ItemIndex
from evalrunner.data.places import CONTINENT, DEFAULT_GRANULARITIES
from evalrunner.data.rules import Rules
from evalrunner.data.targets import CategoricalTarget
from evalrunner.data.view_kinds import CLASSES, DISTANCE
from evalrunner.data.views import View
from evalrunner.geocoding.base import Geocoder
from evalrunner.inputs.input_log import InputLog, RankingCaveat
from evalrunner.task_api.task import Config
from evalrunner.tasks.geolocation.config import select_granularities
from evalrunner.tasks.geolocation.locations import Locations
from evalrunner.utils.arrays import ABSENT, NO_PLACE, Bools, Ints
from evalrunner.utils.errors import UserError


@dataclass(frozen=True)
class GranularityViewBuilder:
    """Builds the views of places.

    Args:
        locations: The places of all items.
        items: The item index of the views.
        rules: The rules of the views.
        input_log: Receives a note for each granularity, gold item or run that is left out.
        baselines: The names of the baselines to add.
        seed: The seed of the baseline `stratified`.
    """

    locations: Locations
    items: ItemIndex
    rules: Rules
    input_log: InputLog
    baselines: Sequence[str] = ()
    seed: int = 0

    def build_views(self, geocoder: Geocoder | None, config: Config) -> list[View]:
        """Return a view for each of `config.granularities` that can be scored, from the finest to the coarsest."""
        places = self.locations.places
        if geocoder is None or places is None:
            return []
        available = _list_available_granularities(geocoder, list(places.levels))
        check_granularity_names(available, DISTANCE.name, config)
        views = []
        for granularity in select_granularities(config, available):
            if granularity not in places.levels:
                self.input_log.note(
                    f"geocoder={config.geocoder.name} returned no {granularity}, so that granularity is left out."
                )
            elif view := self.build_view(granularity):
                views.append(view)
        return views

    def build_view(self, granularity: str) -> View | None:
        """Return the view of `granularity`, or None if the gold has no such place or no run names one."""
        locations = self.locations
        assert locations.places is not None
        gold_codes = locations.get_place_codes(granularity, locations.gold_rows)
        if not (gold_codes >= 0).any():
            self.input_log.note(f"No gold item has a {granularity}, so that granularity is left out.")
            return None
        self._note_unplaced_items(granularity, gold_codes)
        runs = self._select_runs(granularity)
        if locations.run_rows and not runs:
            return None

        place_column = locations.places.levels[granularity]
        is_gold_place = np.zeros(len(place_column.names), bool)
        is_gold_place[gold_codes[gold_codes >= 0]] = True
        code_map = _build_code_map(is_gold_place, self.rules.label_set)
        target = CategoricalTarget(code_map[gold_codes], place_column.get_names(np.flatnonzero(is_gold_place)))
        predictions = {run: locations.get_place_codes(granularity, locations.run_rows[run], code_map) for run in runs}
        predictions |= self._predict_baselines(granularity, gold_codes, code_map)
        candidates = {
            run: locations.build_candidates(granularity, run, gold_codes)
            for run in runs
            if run in locations.uncertainties
        }
        return View(
            granularity,
            CLASSES,
            self.items,
            target,
            predictions,
            self.rules,
            errors_km=locations.errors_km,
            candidates=candidates,
            baselines=frozenset(self.baselines),
        )

    def _note_unplaced_items(self, granularity: str, gold_codes: Ints) -> None:
        placeholder_count = _count_placeholders(self.items)
        if unplaced_count := np.count_nonzero(gold_codes < 0) - placeholder_count:
            self.input_log.note(
                f"{unplaced_count:,} of {len(gold_codes) - placeholder_count:,} gold items have no {granularity}, "
                "and are left out of that granularity."
            )

    def _select_runs(self, granularity: str) -> list[str]:
        """Return the runs to score at `granularity`, and note those that only name coarser places."""
        runs = []
        for run in self.locations.run_rows:
            named_run = self.locations.named_runs.get(run)
            if named_run is None or named_run.has_granularity(granularity):
                runs.append(run)
            else:
                text = f"no prediction names a {granularity}, so the run is left out of that granularity."
                self.input_log.note(RankingCaveat(text), run)
        return runs

    def _predict_baselines(self, granularity: str, gold_codes: Ints, code_map: Ints) -> dict[str, Ints]:
        """Return the baselines' predictions, from the places of the training data or else of the gold."""
        train_rows = self.locations.train_rows
        train_codes = gold_codes if train_rows is None else self.locations.get_place_codes(granularity, train_rows)
        return {
            name: code_map[predict_from_distribution(name, train_codes, len(gold_codes), self.seed, granularity)]
            for name in self.baselines
        }


def check_granularity_names(granularities: Sequence[str], view_name: str, config: Config) -> None:
    """Raise `UserError` if `view_name`, the name of another view of the task, is one of `granularities`."""
    if view_name in granularities:
        raise UserError(
            f"geocoder={config.geocoder.name} has a granularity '{view_name}', which is the name of another view. "
            "Rename the granularity."
        )


def count_unplaced_items(views: Iterable[View]) -> dict[str, int]:
    """Return the number of gold items without a place, for each of `views` that has any."""
    counts = {
        view.name: int(np.count_nonzero(~view.target.is_included)) - _count_placeholders(view.items) for view in views
    }
    return {name: count for name, count in counts.items() if count}


def _count_placeholders(items: ItemIndex) -> int:
    return 0 if items.is_placeholder is None else int(np.count_nonzero(items.is_placeholder))


def _list_available_granularities(geocoder: Geocoder, returned: Sequence[str]) -> Sequence[str]:
    """Return the granularities that `geocoder` declares, or else infer them from those that it `returned`."""
    if geocoder.levels is not None:
        return geocoder.levels
    return DEFAULT_GRANULARITIES if set(returned) <= {*DEFAULT_GRANULARITIES, CONTINENT} else returned


def _build_code_map(is_gold_place: Bools, label_set: str) -> Ints:
    """Return the array that translates the geocoder's place codes to compact codes, in the smallest sufficient type.

    The gold's places are numbered from 0. All other places share the next code, unless `label_set` is "union", whose
    macro averages distinguish them. `NO_PLACE` and `ABSENT` index the last two entries, and map to themselves.
    """
    place_count, gold_place_count = len(is_gold_place), int(np.count_nonzero(is_gold_place))
    max_code = place_count if label_set == "union" else gold_place_count
    code_map: Ints = np.full(place_count + 2, gold_place_count, np.int16 if max_code < 2**15 else np.int32)
    code_map[[NO_PLACE, ABSENT]] = NO_PLACE, ABSENT
    place_codes = code_map[:place_count]
    place_codes[is_gold_place] = np.arange(gold_place_count)
    if label_set == "union":
        place_codes[~is_gold_place] = np.arange(gold_place_count, place_count)
    return code_map
