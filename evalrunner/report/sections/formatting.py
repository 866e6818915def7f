"""Formatting of p-values, intervals, counts and heat maps that several sections share."""

import math
from collections.abc import Sequence

from numpy.typing import NDArray

from evalrunner.report.document import Cell, Column, Row, Table
from evalrunner.report.scoreboard import Scoreboard

MIN_PRINTED_P_VALUE = 0.001


def format_p_value(p: float) -> str:
    """Return `p` with three decimals, or as an upper bound if it is below `MIN_PRINTED_P_VALUE`."""
    return f"< {MIN_PRINTED_P_VALUE}" if p < MIN_PRINTED_P_VALUE else f"{p:.3f}"


def format_interval(scoreboard: Scoreboard, unit: str, low: float, high: float) -> str:
    """Return "`low` to `high`" in the number format of `unit`, or "" if the interval is undefined."""
    if math.isnan(low):
        return ""
    return f"{scoreboard.format_in_unit(unit, low)} to {scoreboard.format_in_unit(unit, high)}"


def format_item_count(count: float) -> str:
    """Return `count` as an integer or, if it is a fractional mean over replicates, with one decimal."""
    return f"{count:,.0f}" if count == int(count) else f"{count:,.1f}"


def build_heat_map_table(
    title: str, caption: str, row_labels: Sequence[str], column_labels: Sequence[str], cell_texts: NDArray
) -> Table:
    """Return the table that replaces a heat map in the text report."""
    rows = [Row(label, list(map(Cell, texts))) for label, texts in zip(row_labels, cell_texts.tolist(), strict=True)]
    return Table("", title, caption, list(map(Column, column_labels)), rows, head="")
