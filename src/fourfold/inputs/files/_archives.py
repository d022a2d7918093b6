"""Surveys a zipped workbook before it is loaded, as the library holds every cell of a range."""

import re
import zipfile
from dataclasses import dataclass
from typing import IO
from xml.parsers import expat

from fourfold._wording import counted
from fourfold.errors import InputError
from fourfold.inputs.files._bytes import BLOCK, Bytes
from fourfold.inputs.files._table import log

MOST_UNPACKED = 1 << 30  # bytes
MOST_CELLS = 50_000_000  # of a sheet, with the empty ones
MOST_SPARSE_CELLS = 10_000_000  # of all the sheets that are over 99% empty
_CONTENTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c (?:[^>]*? )??r="([A-Z]+)([0-9]+)"[^>]*(?<!/)>')
_TO_CALCULATE = re.compile(rb'fullCalcOnLoad="(1|true)"')
# In place of a formula's result, XlsxWriter stores 0 and openpyxl nothing.
_NO_RESULT = re.compile(rb"</f>(?:<v>0?</v>|<v ?/>|</c>)")


@dataclass
class Extent:
    """How far a sheet's filled cells reach, and how many of them the file stores."""

    rows: int = 0
    columns: int = 0
    stored: int = 0
    without_result: int = 0  # formulas

    @property
    def cells(self) -> int:
        return self.rows * self.columns


def check_archive(file: Bytes) -> None:
    """Refuse a zip file that is no workbook or is too large, and warn of uncalculated formulas."""
    with zipfile.ZipFile(file.path) as archive:
        names = archive.namelist()
        if not _CONTENTS & set(names):
            kind = "a saved tally" if "header.json" in names else "a zip archive"
            raise InputError(f"{file.name} is {kind}, not a table of rows.")
        if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED:
            raise InputError(
                f"{file.name} unpacks to over {MOST_UNPACKED >> 30} GB. Save it as CSV."
            )
        sheets = []
        for name in names:
            if re.fullmatch(r"xl/worksheets/[^/]*\.xml|content\.xml", name):
                with archive.open(name) as xml:
                    sheets += _ods_extents(xml) if name == "content.xml" else [_xlsx_extent(xml)]
        _check_extents(file.name, sheets)
        formulas = sum(sheet.without_result for sheet in sheets)
        if formulas and _TO_CALCULATE.search(archive.read("xl/workbook.xml")):
            log.warning(
                f"{file.name} has {counted(formulas, 'formula')} that no spreadsheet has "
                "calculated. Such a cell is read as 0 or as empty: open the workbook in a "
                "spreadsheet program, recalculate it and save it."
            )


def _check_extents(name: str, sheets: list[Extent]) -> None:
    sparse = [sheet for sheet in sheets if sheet.cells > 100 * sheet.stored]
    if large := [sheet for sheet in sheets if sheet.cells > MOST_CELLS]:
        limit = f"{MOST_CELLS:,} cells"
    elif sum(sheet.cells for sheet in sparse) > MOST_SPARSE_CELLS:
        large, limit = sparse, f"{MOST_SPARSE_CELLS:,} cells where nearly all are empty"
    else:
        return
    sheet = max(large, key=lambda one: one.cells)
    raise InputError(
        f"A sheet of {name} reaches row {sheet.rows:,} and column {_letters(sheet.columns)}. "
        f"The limit is {limit}: delete what lies outside the table."
    )


def _letters(column: int) -> str:
    """Name a column as a spreadsheet does, in base 26 with A as 1."""
    return _letters((column - 1) // 26) + chr(65 + (column - 1) % 26) if column else ""


def _xlsx_extent(xml: IO[bytes]) -> Extent:
    sheet = Extent()
    while block := xml.read(BLOCK):
        sheet.without_result += len(_NO_RESULT.findall(block))
        if cells := _FILLED_CELL.findall(block):
            last = max({letters for letters, _ in cells}, key=lambda x: (len(x), x))
            column = sum((code - 64) * 26**power for power, code in enumerate(last[::-1]))
            sheet.rows, sheet.columns = (
                max(sheet.rows, int(cells[-1][1])),
                max(sheet.columns, column),
            )
            sheet.stored += len(cells)
    return sheet


def _ods_extents(xml: IO[bytes]) -> list[Extent]:
    """Measure each sheet of an ods file, where one element may stand for many rows or cells."""
    sheets: list[Extent] = []
    row = column = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal row, column
        if tag == "table:table":
            sheets.append(Extent())
            row = 0
        elif tag == "table:table-row":
            row, column = row + int(attributes.get("table:number-rows-repeated", 1)), 0
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            column += int(attributes.get("table:number-columns-repeated", 1))
            if any(x.startswith("office:") or x == "table:formula" for x in attributes):
                sheet = sheets[-1]
                sheet.rows, sheet.columns = row, max(sheet.columns, column)
                sheet.stored += 1

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    parser.ParseFile(xml)
    return sheets
