"""Collecting the rows of result tables."""

import pytest

from evalrunner.evaluation.table_rows import TableRows
from evalrunner.results.schema import TableSchema
from evalrunner.results.standard_tables import REPLICATES, STANDARD_TABLES
from evalrunner.utils.errors import UserError


def test_merge_concatenates_equal_schemas():
    rows = TableRows([{TableSchema("sizes", {"n": int}): [(size,)]} for size in (3, 4)])
    assert rows.build_frames()["sizes"]["n"].tolist() == [3, 4]


def test_extend_with_conflicting_schema_raises():
    with pytest.raises(UserError, match="'scores' has the name of another table"):
        TableRows().extend(TableSchema("scores", {"n": int}), [])


def test_build_frames_keeps_only_standard_tables_when_empty():
    assert list(TableRows([{REPLICATES: []}]).build_frames()) == [schema.name for schema in STANDARD_TABLES]
