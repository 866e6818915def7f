"""Parse a file, a directory or an object into a `RawTable`. A file's format is recognized by its content."""

import hashlib
import io
import re
import zipfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import cast

import pyarrow as pa

from evalrunner.inputs import cells
from evalrunner.inputs.adapters.tables import read_log_table
from evalrunner.inputs.column_names import FILE_COLUMN
from evalrunner.inputs.discovery import sources
from evalrunner.inputs.discovery.sources import InMemory, Source
from evalrunner.inputs.formats.file_content import ZIP_ERRORS, ZIP_SIGNATURE, check_size, decode_text, read_bytes
from evalrunner.inputs.formats.raw_table import RawTable
from evalrunner.inputs.schema import Schema
from evalrunner.utils import paths
from evalrunner.utils.errors import UserError
lazy from evalrunner.inputs.formats import (
    columnar,
    delimited,
    in_memory,
    json_records,
    span_lines,
    uniform_json,
    workbook,
)
lazy from evalrunner.inputs.formats.json_lists import parse_json_with_lists
lazy from evalrunner.inputs.inference.dialect import infer_dialect, infer_sheet

JSON_START_PATTERN = re.compile(
    rb"""\s*(```\w*\s*+|//.*+\s*+){0,50}
    ( \{\s*(["'}]|$)
    | \[\s*([\[\]{]|$|("[^"\n]*"|[-+.\deE]+|null|NaN|true|false)\s*(,|\]\s*(\[|$))) )""",
    re.VERBOSE,
)
CONTROL_CHARACTER_PATTERN = re.compile(rb"[\x00-\x08\x0e-\x1a]")
PICKLE_WARNING = "Unpickling can run any code, so evalrunner never does it."
UNSUPPORTED_FORMATS = {
    rb"\x80[\x02-\x05]": f"a pickle. {PICKLE_WARNING}",
    rb"\xd0\xcf\x11\xe0": "an old .xls workbook, or a workbook with a password.",
    rb"FEA1": "a Feather file of version 1.",
    rb"\x89HDF": "an HDF5 file.",
    rb"SQLite format 3": "an SQLite database or a GeoPackage.",
    rb"MATLAB \d": "a MATLAB file.",
    rb"X\n\x00\x00|RD[AX]\d\n": "an R data file.",
    rb"\x00\x00\x27\x0a": "a shapefile.",
    rb"%PDF-": "a PDF.",
    rb"\x89PNG|\xff\xd8\xff": "an image.",
    rb"(?s).{257}ustar|7z\xbc\xaf|Rar!\x1a": "an archive other than zip.",
    rb"(?i)\s*<(!doctype|html|\?xml)": "HTML or XML.",
    rb"version https://git-lfs": "a Git LFS pointer: `git lfs pull` fetches its data.",
}
SUPPORTED_FORMATS = (
    "The supported formats are CSV and other delimited text, JSON, GeoJSON, xlsx, Parquet, Arrow and .npy."
)


@dataclass(frozen=True, eq=False)
class ParsedTable(InMemory):
    """A source whose `content` is a `RawTable`, with the description and the SHA-256 of what it was built from."""

    description: str
    digest: str

    def __str__(self) -> str:
        return self.description


def parse_source(source: Source, schema: Schema) -> tuple[RawTable, str | None]:
    """Return the table in `source` and, if `source` is on disk, its SHA-256."""
    if isinstance(source, ParsedTable):
        return cast(RawTable, source.content), source.digest
    if isinstance(source, InMemory):
        return in_memory.convert_object(source.content, schema), None
    if source.is_dir():
        return _parse_directory(source, schema)
    data, digest = read_bytes(source)
    return _parse_bytes(data, schema, source), digest


def compute_source_digest(path: Path) -> str:
    """Return the digest that `parse_source` gives for the file or directory `path`, without parsing it."""
    if not path.is_dir():
        return paths.compute_sha256(path)
    return _combine_digests(
        [paths.compute_sha256(file) for file in sources.list_parts(path) or sources.list_data_files(path)]
    )


def _parse_bytes(data: bytes, schema: Schema, path: Path | None) -> RawTable:
    """Parse `data`, the content of the file `path` or, if that is None, of an archive's member."""
    if data.startswith(b"PAR1"):
        return columnar.parse_parquet(data, schema)
    if data.startswith(b"\x93NUMPY"):
        return columnar.parse_npy(data, schema)
    if data.startswith((columnar.ARROW_FILE_SIGNATURE, columnar.ARROW_STREAM_SIGNATURE)):
        return columnar.parse_arrow(data, schema)
    if data.startswith(ZIP_SIGNATURE):
        return _parse_log(data, schema, path, lambda: _parse_zip(data, schema, is_archive_member=path is None))
    for signature, description in UNSUPPORTED_FORMATS.items():
        if re.match(signature, data[:400]):
            raise UserError(f"the file is {description} {SUPPORTED_FORMATS}")
    data, encoding = decode_text(data, schema.settings.format.encoding)
    can_be_log = JSON_START_PATTERN.match(data) or schema.settings.format.adapter
    raw = _parse_log(data, schema, path, lambda: _parse_text(data, schema)) if can_be_log else _parse_text(data, schema)
    return replace(raw, format=replace(raw.format, encoding=encoding))


def _parse_log(data: bytes, schema: Schema, path: Path | None, parse_plain: Callable[[], RawTable]) -> RawTable:
    """Return the table of the log in `data` or, if no adapter reads it, the result of `parse_plain`."""
    raw = read_log_table(data, path, schema) or parse_plain()
    return replace(raw, format=replace(raw.format, adapter=raw.format.adapter or schema.settings.format.adapter))


def _parse_text(data: bytes, schema: Schema) -> RawTable:
    if not data or data.isspace():
        raise UserError("the file is empty.")
    prefix_length = min(len(data), 2000)
    if len(CONTROL_CHARACTER_PATTERN.findall(data, 0, prefix_length)) > max(prefix_length / 40, 1):
        raise UserError(
            f"the file is not text in UTF-8, Windows-1252, or UTF-16 with a byte-order mark. {SUPPORTED_FORMATS}"
        )
    if JSON_START_PATTERN.match(data):
        table = uniform_json.parse_uniform_json(data, schema) or parse_json_with_lists(data, schema)
        return table or json_records.parse_json(data, schema)
    if span_lines.is_span_lines(data, schema):
        return span_lines.parse_span_lines(data)
    return delimited.parse_delimited(data, infer_dialect(data, schema))


def _parse_zip(data: bytes, schema: Schema, is_archive_member: bool) -> RawTable:
    """Parse a workbook, or an archive that contains one data file."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        check_size(sum(member.file_size for member in archive.infolist()))
        names = [member.filename for member in archive.infolist() if not member.is_dir()]
        if "content.xml" in names or any(name.startswith("xl/") for name in names):
            sheets = workbook.read_sheets(data, archive, schema.settings.format.sheet)
            return workbook.convert_sheet(archive, *infer_sheet(sheets, schema))
        if any(name.endswith("/data.pkl") for name in names):
            raise UserError(f"the file is a pickle, as torch.save writes. {PICKLE_WARNING} Save it with numpy.save.")
        names = [name for name in names if _is_data_member(name)]
        if is_archive_member or len(names) != 1:
            listed = ", ".join(cells.quote_cell(name, 200) for name in names[:10]) or "no data"
            raise UserError(f"expected one plain file in the zip archive, but it holds {listed}. Unpack it.")
        return _parse_bytes(archive.read(names[0]), schema, None)
    except (*ZIP_ERRORS, IndexError):
        raise UserError("the file is a damaged or truncated zip archive or workbook.") from None
    except RuntimeError:
        raise UserError("the zip archive has a password. Unpack it.") from None


def _is_data_member(name: str) -> bool:
    parts = PurePosixPath(name).parts
    return sources.is_data_file_name(parts[-1]) and not any(map(sources.IGNORED_FILE_PATTERN.fullmatch, parts))


def _parse_directory(directory: Path, schema: Schema) -> tuple[RawTable, str]:
    """Parse the part files of one table, as Spark writes them, or a file per group, as RepLab has."""
    has_file_per_group = "group" in schema.roles and not sources.list_parts(directory)
    files = sources.list_data_files(directory) if has_file_per_group else sources.list_parts(directory)
    tables, digests = {}, []
    for file in files:
        try:
            data, digest = read_bytes(file)
            digests.append(digest)
            if data.strip() and (table := _parse_bytes(data, schema, file)).row_count:
                tables[file] = table
        except UserError as error:
            raise UserError(f"{file.name}: {error}") from None
    if not tables:
        raise UserError("all files in the directory are empty." if files else "expected a file, found a directory.")
    return _concatenate_tables(tables, has_file_per_group), _combine_digests(digests)


def _combine_digests(digests: Sequence[str]) -> str:
    return hashlib.sha256("".join(digests).encode()).hexdigest()


def _concatenate_tables(tables: Mapping[Path, RawTable], add_file_column: bool) -> RawTable:
    (first_file, first), *_ = tables.items()
    names = list(dict.fromkeys(name for table in tables.values() for name in table.column_names))
    malformed_rows: dict[int, str] = {}
    row_count = 0
    for file, table in tables.items():
        # JSON omits null fields, so only line-based files must have the same columns.
        has_other_columns = table.is_line_based and set(table.column_names) != set(names)
        if has_other_columns or (table.has_header, table.crs) != (first.has_header, first.crs):
            raise UserError(f"the files {first_file.name} and {file.name} have different columns.")
        if len(set(table.column_names)) < len(table.column_names) or table.unusable_columns:
            problem = next(iter(table.unusable_columns.values()), "two columns have the same name.")
            raise UserError(f"{file.name}: {problem}")
        malformed_rows |= {
            row_count + row: f"in {file.name}, {problem}" for row, problem in table.malformed_rows.items()
        }
        row_count += table.row_count

    def build_column(column: int) -> pa.Array:
        if column == len(names):
            stems = ([sources.get_stem(file)] * table.row_count for file, table in tables.items())
            return cells.build_text_column(chain.from_iterable(stems))
        name = names[column]
        pieces = [
            table.get_column(table.column_names.index(name))
            if name in table.column_names
            else pa.nulls(table.row_count)
            for table in tables.values()
        ]
        return cells.concatenate_columns(pieces)

    all_names = [*names, FILE_COLUMN] if add_file_column else names
    return replace(first, column_names=all_names, build_column=build_column, malformed_rows=malformed_rows, _columns={})
