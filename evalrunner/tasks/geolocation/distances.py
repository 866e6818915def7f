"""Compute the great-circle distances between predicted points and the gold's."""

from collections.abc import Mapping

import numpy as np

from evalrunner.data.candidates import CandidateErrors
from evalrunner.geometry.sphere import compute_great_circle_km, to_unit_vectors
from evalrunner.inputs.coordinates.points import Complexes, Points
from evalrunner.utils.arrays import Floats
from evalrunner.utils.parallel import map_parallel

CHUNK_SIZE = 2**15  # in items, so that the intermediate arrays fit in the CPU cache


def compute_errors_km(gold: Points, runs: Mapping[str, Points], radius_km: float) -> dict[str, Floats]:
    """Return the error of each item in each of `runs`, with NaN where the run or `gold` has no point."""
    item_count = len(gold.items)
    errors_km = {name: np.empty(item_count) for name in runs}
    # A run with few distinct points is converted once. The appended NaN is the entry for the index ABSENT.
    distinct_vectors = {
        name: _to_vectors(np.concatenate([run.distinct, [np.nan]]))
        for name, run in runs.items()
        if len(run.distinct) <= CHUNK_SIZE
    }

    def compute_chunk(start: int) -> None:
        chunk = slice(start, start + CHUNK_SIZE)
        gold_vectors = _to_vectors(gold.get_points(chunk))
        for name, run in runs.items():
            if name in distinct_vectors:
                run_vectors = distinct_vectors[name].take(run.index[chunk], axis=0)
            else:
                run_vectors = _to_vectors(run.get_points(chunk))
            errors_km[name][chunk] = compute_great_circle_km(run_vectors, gold_vectors, radius_km)

    list(map_parallel(compute_chunk, range(0, item_count, CHUNK_SIZE), "Measuring errors", item_count))
    return errors_km


def compute_candidate_errors(gold: Points, run: Points, first_errors_km: Floats, radius_km: float) -> CandidateErrors:
    """Return the errors of all candidates of `run`, given those of its first candidates in `first_errors_km`."""
    assert run.uncertainty is not None
    if run.later is None:
        return CandidateErrors(run.uncertainty, first_errors_km, np.empty(0))
    gold_by_candidate = Points(run.later.items, gold.index[run.uncertainty.later_items], gold.distinct)
    later_errors_km = compute_errors_km(gold_by_candidate, {"later": run.later}, radius_km)["later"]
    return CandidateErrors(run.uncertainty, first_errors_km, later_errors_km)


def _to_vectors(points: Complexes) -> Floats:
    return to_unit_vectors(points.real, points.imag)
