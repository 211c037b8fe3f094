"""A workbook that is being changed, with the values of its formulas, which openpyxl would drop."""

import re
import warnings
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import Any, Self
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
from openpyxl.cell.cell import Cell
from openpyxl.workbook import Workbook
from openpyxl.workbook.properties import CalcProperties
from openpyxl.worksheet.worksheet import Worksheet

from tallyclaw.store.files import written_whole
from tallyclaw.wording import counted, listed
from tallyclaw.workbooks.areas import cells_of, every_cell, sheet_of
from tallyclaw.workbooks.calculation import as_value, recalculate
from tallyclaw.workbooks.copies import opened, put
from tallyclaw.workbooks.functions import Fault, Value

_FORMULA_CELL = re.compile(rb'<c r="(\w+)"([^>]*)>(<f[^>]*/>|<f[^>]*>[^<]*</f>)<v(?: ?/>|></v>)')


@dataclass
class Draft:
    book: Workbook
    values: dict[Cell, Value] = field(default_factory=dict)
    """Of the formulas whose value is known."""
    changed: set[Cell] = field(default_factory=set)
    cautions: list[str] = field(default_factory=list)
    """For the user. They hold no cell value."""
    _old_faults: set[Cell] = field(default_factory=set)
    _is_calculated: bool = False

    @classmethod
    def of(cls, path: Path) -> Self:
        draft = cls(opened(path))
        sheets = {sheet_of(cell) for cell in every_cell(draft.book) if cell.data_type == "f"}
        with warnings.catch_warnings(action="ignore"):
            stored = openpyxl.load_workbook(BytesIO(path.read_bytes()), read_only=True, data_only=True)
            for sheet in sheets:
                draft.values |= _stored_values(sheet, stored[sheet.title], draft.book)
        with ZipFile(path) as archive:
            if b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml"):
                # Some libraries write 0 for a formula, and leave it to the spreadsheet.
                draft.values = {cell: value for cell, value in draft.values.items() if value != 0}
        draft._old_faults = {cell for cell, value in draft.values.items() if isinstance(value, Fault)}
        return draft

    def value_of(self, cell: Any) -> Value:
        """As a formula would read it. That of a formula is as of the last recalculation."""
        return self.values.get(cell) if cell.data_type == "f" else as_value(cell.value, cell.data_type, self.book)

    def put(self, cell: Any, value: Any) -> None:
        put(cell, value)
        self.values.pop(cell, None)
        self.changed.add(cell)

    def put_formula(self, cell: Any, formula: str) -> None:
        """One of our own, or one that the guard has admitted."""
        self.put(cell, None)
        cell.value, cell.quotePrefix = formula, False

    def recalculate(self) -> None:
        if self.changed or not self._is_calculated:
            recalculate(self.book, self.values, self.changed)
        self.changed, self._is_calculated = set(), True

    def save(self, path: Path) -> None:
        self.recalculate()
        formulas = [cell for cell in every_cell(self.book) if cell.data_type == "f"]
        faults = [cell for cell in formulas if isinstance(self.values.get(cell), Fault)]
        if faults := [cell for cell in faults if cell not in self._old_faults]:
            self.cautions.append(f"These formulas give an error: {_places(faults)}.")
        if unknown := [cell for cell in formulas if cell not in self.values]:
            self.cautions.append(
                f"{counted(len(unknown), 'formula')} will be computed only when a spreadsheet opens the file, "
                f"so a preview shows no value in {_places(unknown)}."
            )
        self.book.calculation = self.book.calculation or CalcProperties()
        self.book.calculation.fullCalcOnLoad = True
        self.book.save(plain := BytesIO())
        sheets = {sheet.path.lstrip("/"): sheet for sheet in self.book.worksheets}
        with written_whole(path) as draft, ZipFile(plain) as parts, ZipFile(draft, "w", ZIP_DEFLATED) as archive:
            for name in parts.namelist():
                part = parts.read(name)
                archive.writestr(name, self._with_values(part, sheets[name]) if name in sheets else part)

    def _with_values(self, xml: bytes, sheet: Worksheet) -> bytes:
        def filled(found: re.Match[bytes]) -> bytes:
            if (value := self.values.get(sheet[found[1].decode()])) is None:
                return found[0]
            kind = {Fault: b"e", bool: b"b", str: b"str"}.get(type(value), b"n")
            text = f"{value + 0:.17g}" if isinstance(value, float | bool) else escape(str(value))
            others = re.sub(rb' t="\w+"', b"", found[2])
            return b'<c r="%b"%b t="%b">%b<v>%b</v>' % (found[1], others, kind, found[3], text.encode())

        return _FORMULA_CELL.sub(filled, xml)


def _stored_values(sheet: Worksheet, stored: Any, book: Workbook) -> dict[Cell, Value]:
    stored.reset_dimensions()  # Some programs state them wrongly.
    cells, values = cells_of(sheet), {}
    for each in (
        each for row in stored.iter_rows() for each in row if each.value is not None or each.data_type == "str"
    ):
        if (cell := cells.get((each.row, each.column))) and cell.data_type == "f":
            values[cell] = "" if each.value is None else as_value(each.value, each.data_type, book)
    return values


def _places(cells: list[Cell]) -> str:
    return listed(f"`{cell.parent.title}!{cell.coordinate}`" for cell in cells)
