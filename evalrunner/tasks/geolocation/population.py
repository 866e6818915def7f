"""Find the population of each gold item's city, and test whether errors are larger in small cities."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from evalrunner.data.views import View
from evalrunner.geocoding import gazetteer
from evalrunner.geocoding.base import Geocoder
from evalrunner.geocoding.offline import Offline
from evalrunner.inputs.coordinates.points import Points
from evalrunner.stats import adjust_holm
from evalrunner.stats.elementary_tests import run_t_test
from evalrunner.stats.estimates import Ratio
from evalrunner.stats.procedures.covariance import compute_jackknife_moments
from evalrunner.stats.sampling_units import FEW_UNITS
from evalrunner.tasks.geolocation.config import POPULATION_SLICE
from evalrunner.tasks.geolocation.locations import Locations
from evalrunner.utils.arrays import ABSENT, Coded, Floats, Ints, take_or_fill
from evalrunner.utils.parallel import map_parallel

MIN_POPULATION_BY_BAND = {"1M+": 1_000_000, "100k–1M": 100_000, "10k–100k": 10_000, "under 10k": 0}
MIN_LARGE_CITY_POPULATION = 100_000


@dataclass(frozen=True)
class GoldCities:
    """The cities of the gold items in the built-in gazetteer, regardless of the geocoder that the scores use.

    Args:
        codes: Each item's city, from 0. The items that are in no city share one code.
        populations: The population of each code, or 0 if it is unknown.
    """

    codes: Ints
    populations: Ints


def find_gold_cities(gold: Points, locations: Locations, geocoder: Geocoder) -> GoldCities | None:
    """Return the cities of `gold`, or None if it has no points. `locations` is reused if `geocoder` is offline."""
    if not len(gold.distinct):
        return None
    if isinstance(geocoder, Offline):
        gazetteer_codes = locations.get_place_codes("city", locations.gold_rows)
    else:
        places, (rows,) = Offline().locate([gold])
        gazetteer_codes = take_or_fill(places.levels["city"].codes, rows)
    codes, distinct_codes = pd.factorize(np.maximum(gazetteer_codes, ABSENT), sort=True, size_hint=1024)
    populations = take_or_fill(gazetteer.load_gazetteer().populations["city"], distinct_codes, fill_value=0)
    return GoldCities(codes.astype(np.int32), populations)


def build_population_slices(cities: GoldCities) -> dict[str, Coded]:
    """Return the slice by population band under its name, or no slice if all `cities` are in one band."""
    band_names, min_populations = list(MIN_POPULATION_BY_BAND), list(MIN_POPULATION_BY_BAND.values())
    city_bands = np.sum(cities.populations[:, None] < min_populations, axis=1)
    used_bands, codes_by_city = np.unique(city_bands, return_inverse=True)
    if len(used_bands) < 2:
        return {}
    return {
        POPULATION_SLICE: Coded(codes_by_city.astype(np.int8)[cities.codes], [band_names[band] for band in used_bands])
    }


def compute_urban_bias(distance_view: View, cities: GoldCities) -> list[tuple]:
    """Compare each system's errors in large and in small `cities`.

    The mean error is the geometric mean of 1 + km over the answered items, minus 1. A system's errors within a city are
    correlated, so cities are the sampling units. A system is omitted unless both size classes have over `FEW_UNITS`.

    Returns:
        A row per system: its name, its mean errors in large and in small cities, and the p-value of Welch's test
        before and after Holm's correction.
    """
    is_large = cities.populations >= MIN_LARGE_CITY_POPULATION
    rows = []
    sum_errors, errors_by_run = partial(_sum_log_errors, cities=cities), distance_view.predictions
    all_sums = map_parallel(sum_errors, list(errors_by_run.values()), "Summing errors", len(cities.codes))
    sums_by_run = dict(zip(errors_by_run, all_sums, strict=True))
    for system, runs in distance_view.runs_by_system.items():
        sums, counts = np.sum([sums_by_run[run] for run in runs], axis=0)
        size_classes = is_large & (counts > 0), ~is_large & (counts > 0)
        if min(map(np.count_nonzero, size_classes)) <= FEW_UNITS:
            continue
        large_mean, small_mean = (Ratio(sums[mask], counts[mask]) for mask in size_classes)
        variance = sum(compute_jackknife_moments([mean]).variances[0] for mean in (large_mean, small_mean))
        unit_count = min(_compute_effective_city_count(counts[mask]) for mask in size_classes)
        _, p_value = run_t_test(small_mean.value - large_mean.value, variance, int(unit_count)).tolist()
        rows.append((system, np.expm1(large_mean.value), np.expm1(small_mean.value), p_value))
    adjusted_p_values = adjust_holm(np.array([p_value for *_, p_value in rows])).tolist()
    return [(*row, adjusted) for row, adjusted in zip(rows, adjusted_p_values, strict=True)]


def _sum_log_errors(errors_km: Floats, cities: GoldCities) -> Floats:
    """Return two rows by city: the sum of ln(1 + km) over its answered items, and the number of those items."""
    codes, city_count = cities.codes, len(cities.populations)
    if not (is_answered := ~np.isnan(errors_km)).all():
        codes, errors_km = codes[is_answered], errors_km[is_answered]
    sums = np.bincount(codes, np.log1p(errors_km), city_count)
    return np.array([sums, np.bincount(codes, minlength=city_count)], float)


def _compute_effective_city_count(item_counts: Floats) -> float:
    """Return the number of equally large cities that is equivalent to cities with `item_counts` items."""
    return item_counts.sum() ** 2 / (item_counts @ item_counts)
