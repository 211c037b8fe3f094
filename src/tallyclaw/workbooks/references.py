"""Every place in a workbook that holds a formula or a reference, so that a change reaches them all."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from openpyxl.cell.cell import Cell
from openpyxl.descriptors.serialisable import Serialisable
from openpyxl.workbook import Workbook
from openpyxl.worksheet.formula import ArrayFormula
from openpyxl.worksheet.worksheet import Worksheet

from tallyclaw.workbooks.areas import cells_of
from tallyclaw.workbooks.formulas import Token, rewritten


@dataclass(frozen=True)
class Holder:
    """Something that holds a formula in one of its attributes."""

    owner: Any
    attribute: str
    sheet: Worksheet | None
    """The one that a reference without a sheet means."""
    name: str
    """For a message."""
    cell: Cell | None = None

    @property
    def formulas(self) -> list[str]:
        held = getattr(self.owner, self.attribute)
        return [held] if isinstance(held, str) else [*(held or ())]

    def rewrite(self, change: Callable[["Holder", Token], Token]) -> None:
        new = [rewritten(each, lambda token: change(self, token)) for each in self.formulas]
        if new != self.formulas:
            setattr(self.owner, self.attribute, new[0] if isinstance(getattr(self.owner, self.attribute), str) else new)


def holders(book: Workbook) -> Iterator[Holder]:
    for name, defined in book.defined_names.items():
        yield Holder(defined, "attr_text", None, f'the name "{name}"')
    for sheet in book.worksheets:
        yield from _of_cells(sheet)
        yield from _of_rules(sheet)
    drawn_on: Any
    for drawn_on in (*book.worksheets, *book.chartsheets):
        for chart in drawn_on._charts:
            for part in _with_a_reference([chart.title, *chart._charts]):
                yield Holder(part, "f", drawn_on, f'a chart on "{drawn_on.title}"')


def points_at(token: Token, home: Worksheet | None, sheet: Worksheet) -> bool:
    return token.sheet.lower() == sheet.title.lower() if token.prefix else home is sheet


def pivots_on(sheet: Any) -> bool:
    """Whether a pivot table lies on the sheet, or reads it."""
    sources = [pivot.cache.cacheSource.worksheetSource for each in sheet.parent.worksheets for pivot in each._pivots]
    return bool(sheet._pivots) or any(
        each.sheet == sheet.title or each.name in (*sheet.tables, *sheet.parent.defined_names)
        for each in filter(None, sources)
    )


def _of_cells(sheet: Worksheet) -> Iterator[Holder]:
    for cell in cells_of(sheet).values():
        if cell.data_type == "f":
            name = f"the formula in {sheet.title}!{cell.coordinate}"
            if isinstance(cell.value, ArrayFormula):
                yield Holder(cell.value, "text", sheet, name, cell)
            elif isinstance(cell.value, str):
                yield Holder(cell, "value", sheet, name, cell)
        if cell.hyperlink and not cell.hyperlink.target:
            yield Holder(cell.hyperlink, "location", sheet, f"the link in {sheet.title}!{cell.coordinate}")


def _of_rules(sheet: Any) -> Iterator[Holder]:
    for name, defined in sheet.defined_names.items():
        yield Holder(defined, "attr_text", sheet, f'the name "{name}"')
    for rule in (rule for formats in sheet.conditional_formatting for rule in formats.rules):
        yield Holder(rule, "formula", sheet, name := f'a conditional format on "{sheet.title}"')
        for scale in filter(None, (rule.colorScale, rule.dataBar, rule.iconSet)):
            yield from (Holder(each, "val", sheet, name) for each in scale.cfvo if isinstance(each.val, str))
    for rule in sheet.data_validations.dataValidation:
        for attribute in ("formula1", "formula2"):
            yield Holder(rule, attribute, sheet, f'a validation rule on "{sheet.title}"')
    for table in sheet.tables.values():
        for column in table.tableColumns:
            for formula in filter(None, (column.calculatedColumnFormula, column.totalsRowFormula)):
                yield Holder(formula, "attr_text", sheet, f'the table "{table.displayName}"')


def _with_a_reference(parts: Any) -> Iterator[Serialisable]:
    found, seen = [*parts], set()
    while found:
        part = found.pop()
        if isinstance(part, list | tuple):
            found += part
        elif isinstance(part, Serialisable) and id(part) not in seen:
            seen.add(id(part))
            found += vars(part).values()
            if isinstance(getattr(part, "f", None), str):
                yield part
