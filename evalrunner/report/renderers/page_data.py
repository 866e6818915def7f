"""Serializes the data that the scripts of an HTML page read: charts, table variants and LaTeX sources."""

import json
from collections.abc import Mapping

from evalrunner.report.document import Chart, Document, Table
from evalrunner.report.renderers.latex import LatexWriter


def serialize_page_data(report: Document, charts: Mapping[str, Chart], latex: LatexWriter) -> str:
    """Return the tables of `report` and `charts` as JSON. "<" is escaped, so no text can close the script element."""
    tables = {table.id: _build_table_data(table, latex) for table in report.tables}
    text = json.dumps({"tables": tables, "charts": charts}, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    return text.replace("<", r"\u003c")


def _build_table_data(table: Table, latex: LatexWriter) -> dict[str, object]:
    if table.variants is None:
        return latex.build_sortable_source(table)
    variants = table.variants()
    variants_by_key = {",".join(map(str, system_indices)): variant for system_indices, variant in variants.items()}
    return latex.build_variant_template(table, variants.values()) | {"variants": variants_by_key}
