"""Parse Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from xml.etree import ElementTree

lazy import python_calamine

from evalrunner.inputs.cells import build_text_column, convert_to_text
from evalrunner.inputs.file_format import FileFormat
from evalrunner.inputs.formats.raw_table import RawTable
from evalrunner.inputs.formats.rows import PREVIEW_ROW_COUNT, Rows, TableStart
from evalrunner.utils.errors import UserError

# A cell with a formula: its column letters, its row number, its other attributes, and its cached result, if any.
FORMULA_PATTERN = re.compile(rb'<c r="([A-Z]+)(\d+)"([^>]*)>\s*<f\b(?:[^>]*/>|[^>]*>[^<]*</f>)\s*(?:<v>([^<]*)</v>)?')
FILLED_CELL_PATTERN = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)>')
DIMENSION_PATTERN = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
SAFE_CELL_COUNT = 5_000_000  # a range of this size fits in any machine's memory


@dataclass(frozen=True)
class Worksheet:
    """The used range of one sheet."""

    name: str
    rows: list[list]
    origin: tuple[int, int]  # the row index and column index of the range's first cell

    @cached_property
    def preview(self) -> Rows:
        """The first rows, as text."""
        return [[convert_to_text(value) or "" for value in row] for row in self.rows[:PREVIEW_ROW_COUNT]]


def read_sheets(data: bytes, archive: zipfile.ZipFile, sheet_name: str | None) -> list[Worksheet]:
    """Return the sheet `sheet_name` or, if that is None, the visible sheets. Empty sheets are left out."""
    try:
        book = python_calamine.load_workbook(io.BytesIO(data))
        if sheet_name is not None and sheet_name not in book.sheet_names:
            raise UserError(f"the workbook has no sheet '{sheet_name}'. Its sheets are {', '.join(book.sheet_names)}.")
        visible = python_calamine.SheetVisibleEnum.Visible
        names = (
            [sheet_name] if sheet_name else [sheet.name for sheet in book.sheets_metadata if sheet.visible == visible]
        )
        sheets = []
        for name in names:
            _check_used_range(archive, name)
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            if rows := sheet.to_python():
                sheets.append(Worksheet(name, rows, sheet.start or (0, 0)))
    except (python_calamine.CalamineError, NotImplementedError, ValueError) as error:
        raise UserError(f"the workbook is damaged ({error}).") from None
    if not sheets:
        raise UserError("the workbook is empty.")
    return sheets


def convert_sheet(archive: zipfile.ZipFile, sheet: Worksheet, start: TableStart) -> RawTable:
    """Convert the table at `start` in `sheet`, which is part of the workbook `archive`."""
    rows, (top, left) = sheet.rows[start.first_data_row :], sheet.origin
    # Finding formulas decompresses the sheet again, and one without a result is read as an empty cell or as 0.
    can_have_formulas = not start.has_header or any("" in row or 0 in row for row in rows)
    uncomputed = list(_find_uncomputed_formulas(archive, sheet.name)) if can_have_formulas else []
    unusable_columns = {
        column - left: f"the formulas, as in cell {cell}, were never computed, so the file has no values for them. "
        "Open and save it in a spreadsheet program, or write the values themselves."
        for cell, row, column in reversed(uncomputed)  # reversed, so that a column's first such cell is named
        if row >= top + start.first_data_row
    }
    for column, problem in unusable_columns.items():
        if not start.has_header or column < 0:
            raise UserError(problem)
    return RawTable(
        start.column_names,
        lambda column: build_text_column(row[column] for row in rows),
        start.has_header,
        unusable_columns=unusable_columns,
        is_line_based=True,
        format=FileFormat(header=start.has_header, skip_rows=start.skip_rows, sheet=sheet.name),
    )


def _find_uncomputed_formulas(archive: zipfile.ZipFile, sheet_name: str) -> Iterator[tuple[str, int, int]]:
    """Yield the cell reference, row index and column index of each formula that has no cached result."""
    if (member := _find_sheet_member(archive, sheet_name)) is None:
        return
    book, content = archive.read("xl/workbook.xml"), archive.read(member)
    formulas = FORMULA_PATTERN.findall(content) if b"</f>" in content else []
    # A library that writes formulas stores no results, or 0 for all, and requests a recalculation on opening.
    needs_recalculation = b'fullCalcOnLoad="1"' in book and all(result in (b"", b"0") for *_, result in formulas)
    for letters, row_number, attributes, result in formulas:
        if needs_recalculation or not (result or b't="str"' in attributes):
            yield (letters + row_number).decode(), int(row_number) - 1, _parse_column_number(letters) - 1


def _check_used_range(archive: zipfile.ZipFile, sheet_name: str) -> None:
    """Refuse a sparse sheet with a distant cell. Calamine allocates the whole range, and aborts if that fails."""
    if (member := _find_sheet_member(archive, sheet_name)) is None:
        return
    max_cell_count = max(SAFE_CELL_COUNT, member.file_size)  # a filled cell takes many bytes
    with archive.open(member) as stream:
        dimension = DIMENSION_PATTERN.search(stream.read(2000))
    if dimension and _parse_column_number(dimension[1]) * int(dimension[2]) <= max_cell_count:
        return
    filled = [
        (_parse_column_number(letters), int(row), (letters + row).decode())
        for letters, row in FILLED_CELL_PATTERN.findall(archive.read(member))
    ]
    if filled and max(column for column, *_ in filled) * max(row for _, row, _ in filled) > max_cell_count:
        *_, farthest = max(filled, key=lambda cell: cell[0] * cell[1])
        raise UserError(f"the sheet {sheet_name} is nearly empty, but reaches to cell {farthest}. Delete that cell.")


def _find_sheet_member(archive: zipfile.ZipFile, sheet_name: str) -> zipfile.ZipInfo | None:
    """Return the archive member that contains the sheet, or None for an OpenDocument or binary workbook."""
    try:
        book, links = map(ElementTree.fromstring, map(archive.read, ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")))
        entry = next(node for node in book.iterfind(".//{*}sheet") if node.get("name") == sheet_name)
        link_id = next(value for key, value in entry.items() if key.endswith("}id"))
        target = next(node.attrib["Target"] for node in links if node.get("Id") == link_id)
        return archive.getinfo(target[1:] if target.startswith("/") else f"xl/{target}")
    except KeyError, StopIteration, ElementTree.ParseError:
        return None


def _parse_column_number(letters: bytes) -> int:
    """Convert column letters to a number: A is 1."""
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))
