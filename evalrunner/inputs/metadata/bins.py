"""Sort the values of a numeric slice, and bin them if they are many."""

import re
from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalrunner.inputs import cells
from evalrunner.inputs.input_log import InputLog
from evalrunner.schema.fields import Yaml
from evalrunner.utils.arrays import ABSENT, Coded, Floats, take_or_fill
from evalrunner.utils.errors import UserError, check_known_names

MAX_SLICE_VALUES = 500
MAX_UNBINNED_VALUES = 12  # as many as fit in a report's table
DEFAULT_BIN_COUNT = 5
NO_BINS = "none"
ZERO_PADDED_PATTERN = r"^0\d"  # postal codes are names, not numbers
THOUSANDS_PATTERN = r"[+-]?[1-9]\d{0,2},\d{3}"


def parse_numeric_slice(column: Coded) -> Floats | None:
    """Return the number for each name of `column`, with NaN for a null marker, or None if any is a word."""
    names = pa.array(column.names, cells.TEXT)
    numbers, is_text = cells.parse_numbers(names)
    if is_text.any() or np.isnan(numbers).all() or pc.match_substring_regex(names, ZERO_PADDED_PATTERN).true_count:
        return None
    return numbers


def bin_slices(slices: Mapping[str, Coded], bins: Mapping[str, Yaml], input_log: InputLog) -> dict[str, Coded]:
    """Return `slices` with the numeric ones sorted or binned. `bins` is the setting `task.bins`."""
    check_known_names("slice in task.bins", map(str, bins), slices)
    return {name: _bin_slice(name, column, bins.get(name), input_log) for name, column in slices.items()}


def check_value_count(name: str, value_count: int) -> None:
    """Raise `UserError` if the slice `name` has more than MAX_SLICE_VALUES values."""
    if value_count > MAX_SLICE_VALUES:
        raise UserError(f"task.slices: '{name}' has {value_count:,} values, past the limit of {MAX_SLICE_VALUES}.")


def _bin_slice(name: str, column: Coded, bins: Yaml, input_log: InputLog) -> Coded:
    if (numbers := parse_numeric_slice(column)) is None:
        if bins not in (None, NO_BINS):
            raise UserError(f"task.bins: the slice '{name}' doesn't hold only numbers.")
        return column
    comma_cells = [cell for cell in column.names if "," in cell]
    if comma_cells and all(re.fullmatch(THOUSANDS_PATTERN, cell) for cell in comma_cells):
        raise UserError(
            f"task.slices: can't tell whether the commas of '{name}' mark thousands or decimals, as in "
            f"{cells.quote_cell(comma_cells[0])}. Write its numbers with no commas."
        )
    distinct, values = np.unique(numbers[~np.isnan(numbers)]), take_or_fill(numbers, column.codes, np.nan)
    if bins == NO_BINS or (bins is None and len(distinct) <= MAX_UNBINNED_VALUES):
        check_value_count(name, len(distinct))
        edges, names = distinct[1:], list(map(_format_number, distinct))
    else:
        edges = _compute_edges(name, DEFAULT_BIN_COUNT if bins is None else bins, values[np.isfinite(values)])
        bounds = list(map(_format_number, edges))
        inner = (f"{low} to < {high}" for low, high in pairwise(bounds))
        names = [f"< {bounds[0]}", *inner, f"≥ {bounds[-1]}"] if bounds else ["all"]
        if bins is None:
            input_log.note(f"The slice '{name}' is numeric, so it is cut into bins. task.bins chooses others, or none.")
    codes = np.searchsorted(edges, values, side="right")
    return Coded(np.where(np.isnan(values), ABSENT, codes).astype(np.int16), names)


def _compute_edges(name: str, bins: Yaml, values: Floats) -> Floats:
    """Return the lower edge of each bin but the first. `bins` is a list of those, or the number of bins."""
    if isinstance(bins, list):
        edges = cells.parse_numbers(cells.build_text_column(bins))[0]
        if 0 < len(edges) < MAX_SLICE_VALUES and np.isfinite(edges).all() and (np.diff(edges) > 0).all():
            return edges
    elif str(bins).isdecimal() and 2 <= int(bins) <= MAX_SLICE_VALUES:
        return _compute_rounded_quantiles(np.sort(values), int(bins))
    raise UserError(
        f"task.bins.{name} takes a number of bins from 2 to {MAX_SLICE_VALUES}, rising edges such as [18,30,65], "
        f"or `{NO_BINS}`, and not {bins}."
    )


def _compute_rounded_quantiles(sorted_values: Floats, bin_count: int) -> Floats:
    """Return edges with few digits, for non-empty bins of about equal size."""
    count = len(sorted_values)
    tolerance, edges = count // (10 * bin_count), list[float]()
    for index in range(1, bin_count):
        # A value that many items share, as 0 often is, stays in one bin.
        minimum = sorted_values[np.searchsorted(sorted_values, edges[-1]) if edges else 0]
        rank = max(index * count // bin_count, int(np.searchsorted(sorted_values, minimum, "right")))
        if rank == count:
            break
        low, high = sorted_values[max(rank - tolerance - 1, 0)], sorted_values[min(rank + tolerance, count - 1)]
        rounded = (float(f"{sorted_values[rank]:.{digits}g}") for digits in range(1, 18))
        edges.append(next((edge for edge in rounded if max(low, minimum) < edge <= high), sorted_values[rank]))
    return np.array(edges)


def _format_number(number: float) -> str:
    return np.format_float_positional(number, trim="-")
