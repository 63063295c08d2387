"""Find the table in a spreadsheet's workbook."""

import re
import zipfile
from collections import defaultdict
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
    load_workbook,
)

from rnln_jax.errors import InputError
from rnln_jax.files.layout import Layout, count_named, filled, find_header, is_number, name_key
from rnln_jax.files.limits import check_size
from rnln_jax.messages import some

SIGNATURES = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"

_FORMULA = re.compile(rb'<c r="([A-Z]+)(\d+)"([^>]*)><f\b(?:[^>]*/>|[^<]*</f>)(?:<v>([^<]*))?')


def _text(value: Any) -> str:
    whole = isinstance(value, float) and value.is_integer() and abs(value) < 1e18
    return str(int(value) if whole else value)


def _rows(book: CalamineWorkbook, name: str, most: int | None = None) -> list[list[str]]:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    rows = [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False, nrows=most)]
    for (top, left), (bottom, right) in merged:
        for row in rows[top + 1 : bottom + 1]:
            if left == right < len(row):  # a cell that is merged down belongs to each row
                row[left] = rows[top][left]
    return rows


def _choose_sheet(path: Path, book: CalamineWorkbook, layout: Layout) -> tuple[str, list[str]]:
    """The sheet that was asked for, or else the one with the named columns and with numbers."""
    if layout.sheet is not None:
        for name in book.sheet_names:
            if name_key(name) == name_key(layout.sheet):
                return name, []
        raise InputError(
            f"{path} has no sheet {layout.sheet!r}, only {some(book.sheet_names, 20)}."
        )
    shown = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
    ]
    if len(shown) == 1:
        return shown[0], []

    def merit(rows: list[list[str]]) -> tuple[int, bool, int]:
        if not rows:
            return 0, False, 0
        at = find_header(rows, layout)
        numbers = any(is_number(cell) for row in rows[at + 1 :] for cell in row)
        width = min(filled(rows[at]), 2)
        return count_named(rows[at], layout) * (width > 1), numbers and width > 1, width

    merits = {name: merit(_rows(book, name, 200)[layout.skip :]) for name in shown}
    best = [name for name in shown if merits[name] == max(merits.values())]
    if len(best) != 1:
        raise InputError(
            f"{path} could have its table in any of the sheets "
            f"{some(best or book.sheet_names, 20)}. Choose one with --sheet=NAME."
        )
    rivals = sum(merits[name][1] for name in shown) > 1
    return best[0], [f"The table was read from the sheet {best[0]!r}."] * rivals


def _uncalculated(archive: zipfile.ZipFile, sheet: str) -> dict[int, list[int]]:
    """The rows of the formulas that have no stored value, by column."""
    if "xl/workbook.xml" not in archive.namelist():
        return {}
    book = archive.read("xl/workbook.xml")
    entry = next(e for e in ElementTree.fromstring(book).iter() if e.get("name") == sheet)
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    part = next(e.attrib["Target"] for e in links if e.get("Id") in entry.attrib.values())
    formulas = _FORMULA.findall(archive.read(part[1:] if part[0] == "/" else f"xl/{part}"))
    # Some writers store 0 for every formula, and ask the spreadsheet to calculate them.
    zeros = b'fullCalcOnLoad="1"' in book and all(value == b"0" for *_, value in formulas)
    found = defaultdict(list)
    for letters, row, kind, value in formulas:
        if zeros or not (value or b't="str"' in kind):
            column = sum(26**power * (letter - 64) for power, letter in enumerate(letters[::-1]))
            found[column - 1].append(int(row))
    return found


def read_sheet(path: Path, layout: Layout) -> tuple[pd.DataFrame, list[str], dict[int, list[int]]]:
    """The cells by their row, notes, and the formulas without values."""
    with path.open("rb") as file:
        archive = zipfile.ZipFile(file) if zipfile.is_zipfile(file) else None
        check_size(path, 0, 0, sum(part.file_size for part in archive.infolist()) if archive else 0)
        file.seek(0)
        try:
            book = load_workbook(file)
            sheet, notes = _choose_sheet(path, book, layout)
            rows = _rows(book, sheet)
        except CalamineError as error:
            raise InputError(
                f"{path} is not a workbook, or is damaged or locked by a password. "
                "If it is a zip archive, unpack it."
            ) from error
        unstored = _uncalculated(archive, sheet) if archive else {}
    if not rows[layout.skip :]:
        raise InputError(f"The sheet {sheet!r} of {path} is empty.")
    grid = pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1, name="row"), dtype="str")
    return grid.iloc[layout.skip :], notes, unstored
