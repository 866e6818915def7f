"""Locate the items of the gold, the runs and the training data: their places, and the runs' error distances."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from evalrunner.data.candidates import CandidateClasses, CandidateErrors, PredictionUncertainty
from evalrunner.data.places import Places
from evalrunner.geocoding.base import Geocoder
from evalrunner.geocoding.continents import add_continents
from evalrunner.inputs.coordinates.points import Points
from evalrunner.tasks.geolocation.distances import compute_candidate_errors, compute_errors_km
from evalrunner.tasks.geolocation.named_predictions import NamedRun
from evalrunner.utils.arrays import Floats, Ints, take_or_fill


@dataclass(frozen=True, kw_only=True)
class Locations:
    """The places and errors of all items. A row is an index into `places`, or `ABSENT` for an item with no point.

    Args:
        places: The table of addresses, or None if nothing was geocoded.
        gold_rows: The row of each item in the gold.
        run_rows: The row of each item in each run.
        later_rows: The row of each candidate after the first, for the runs that have any.
        train_rows: The row of each training item, or None if there are none.
        named_runs: The runs that predict place names.
        uncertainties: The uncertainty of each run that provides one.
        errors_km: The error of each item, for the runs that have distances.
        candidate_errors: The errors of all candidates, for the runs that have distances and an uncertainty.
    """

    places: Places | None
    gold_rows: Ints
    run_rows: Mapping[str, Ints]
    later_rows: Mapping[str, Ints]
    train_rows: Ints | None
    named_runs: Mapping[str, NamedRun]
    uncertainties: Mapping[str, PredictionUncertainty]
    errors_km: Mapping[str, Floats]
    candidate_errors: Mapping[str, CandidateErrors]

    def get_place_codes(self, granularity: str, rows: Ints, code_map: Ints | None = None) -> Ints:
        """Return the code of the place at `granularity` for each of `rows`, translated by `code_map` if given."""
        assert self.places is not None
        codes_by_row = self.places.levels[granularity].codes
        if code_map is None:
            return take_or_fill(codes_by_row, rows).astype(np.int32, copy=False)
        # Both orders give the same result. Translating the shorter array is faster.
        if len(codes_by_row) < len(rows):
            return take_or_fill(code_map[codes_by_row], rows)
        return code_map.take(take_or_fill(codes_by_row, rows))

    def build_candidates(self, granularity: str, run: str, gold_codes: Ints) -> CandidateClasses:
        """Return the candidate places of `run` at `granularity`. `gold_codes` are the gold's untranslated codes."""
        first_codes = self.get_place_codes(granularity, self.run_rows[run])
        later_codes = self.get_place_codes(granularity, self.later_rows.get(run, np.empty(0, np.int32)))
        return CandidateClasses(self.uncertainties[run], first_codes, later_codes, gold_codes)


def locate_items(
    gold: Points,
    runs: Mapping[str, Points],
    geocoder: Geocoder | None,
    radius_km: float,
    *,
    train: Points | None = None,
    named_runs: Mapping[str, NamedRun] = {},
    include_continents: bool = False,
) -> Locations:
    """Geocode all files in one call of `geocoder`, and compute the runs' errors.

    Args:
        gold: The gold's points.
        runs: Each run's points, from which its errors are computed.
        geocoder: The geocoder, or None to compute only the errors.
        radius_km: The radius of the earth.
        train: The training data, if the baselines need its places.
        named_runs: The runs that predict place names. Their own points are geocoded instead of those in `runs`.
        include_continents: Whether to add the granularity `continent`.
    """
    first_points = {name: named_runs[name].points if name in named_runs else run for name, run in runs.items()}
    later_named_runs = {name: run.later for name, run in named_runs.items() if run.later}
    later_points = {name: run.later for name, run in runs.items() if run.later}
    later_points |= {name: run.points for name, run in later_named_runs.items()}

    files = [gold, *first_points.values(), *later_points.values(), *([train] if train else [])]
    places, rows_by_file = geocoder.locate(files) if geocoder else (None, [file.index for file in files])
    remaining_rows = iter(rows_by_file)
    gold_rows = next(remaining_rows)
    run_rows = {name: next(remaining_rows) for name in first_points}
    later_rows = {name: next(remaining_rows) for name in later_points}
    train_rows = next(remaining_rows, None)

    if places is not None:
        if include_continents:
            places = add_continents(places)
        for name, named_run in named_runs.items():
            places, run_rows[name] = named_run.mask_addresses(places, run_rows[name])
        for name, named_run in later_named_runs.items():
            places, later_rows[name] = named_run.mask_addresses(places, later_rows[name])

    # A run whose places come from names needs no coordinates. If it has none, it has no distances.
    runs_placed_by_name = runs if geocoder and geocoder.uses_names else named_runs
    measurable_runs = {name: run for name, run in runs.items() if len(run.distinct) or name not in runs_placed_by_name}
    errors_km = compute_errors_km(gold, measurable_runs, radius_km) if measurable_runs and len(gold.distinct) else {}
    uncertainties = {name: run.uncertainty for name, run in runs.items() if run.uncertainty}
    candidate_errors = {
        name: compute_candidate_errors(gold, runs[name], errors_km[name], radius_km)
        for name in errors_km
        if name in uncertainties
    }
    return Locations(
        places=places,
        gold_rows=gold_rows,
        run_rows=run_rows,
        later_rows=later_rows,
        train_rows=train_rows,
        named_runs=named_runs,
        uncertainties=uncertainties,
        errors_km=errors_km,
        candidate_errors=candidate_errors,
    )
