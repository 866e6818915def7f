"""The result tables of geolocation: error quantiles, accuracy by region, and urban bias."""

from collections.abc import Iterator

import numpy as np

from evalrunner.data.view_kinds import DISTANCE
from evalrunner.metrics.tally import Block
from evalrunner.results.schema import TableSchema, declare_columns
from evalrunner.utils.arrays import Floats

ERRORS = TableSchema("errors", declare_columns("system", floats="share km mean_km"))
REGIONS = TableSchema(
    "regions", declare_columns("view system", floats="south west degrees") | {"n": int, "acc": float, "place": str}
)
URBAN_BIAS = TableSchema("urban_bias", declare_columns("system", floats="km_in_large km_in_small p p_adjusted"))

QUANTILE_PROBABILITIES = np.arange(201) / 200  # enough to draw a box plot and a CDF
MIN_ITEMS_PER_CELL = 5  # with fewer, the accuracy is unreliable, and the cell could disclose where a person lives


def compute_error_quantiles(block: Block) -> Iterator[tuple]:
    """Yield the rows of `ERRORS` for the systems of `block`, if it has distances. Replicates are pooled."""
    if block.selection.view.kind != DISTANCE or not len(block.selection.rows):
        return
    for system in block.systems:
        errors_km = np.concatenate([tally.errors for tally in block.tallies[system]])
        mean_km, quantiles_km = float(errors_km.mean()), _compute_quantiles(errors_km)
        for probability, quantile_km in zip(QUANTILE_PROBABILITIES.tolist(), quantiles_km.tolist(), strict=True):
            yield system, probability, quantile_km, mean_km


def _compute_quantiles(values: Floats) -> Floats:
    """Return the quantiles of `values` at `QUANTILE_PROBABILITIES`, by linear interpolation."""
    sorted_values, ranks = np.sort(values), QUANTILE_PROBABILITIES * (len(values) - 1)
    lower, upper = sorted_values[np.floor(ranks).astype(int)], sorted_values[np.ceil(ranks).astype(int)]
    return lower + (upper - lower) * (ranks % 1)
