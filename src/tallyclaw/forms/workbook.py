"""A workbook as a template: {{placeholders}}, named cells, and the empty cell beside a label."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from openpyxl.cell.cell import MergedCell

from tallyclaw.forms.fields import Field, NoFields, Option, Value
from tallyclaw.forms.placeholders import PLACEHOLDER, read_back, text_for
from tallyclaw.forms.values import value_of
from tallyclaw.workbooks.copies import losses, opened, put

MAX_CELLS = 200_000
_LONGEST_LABEL = 80
_LARGEST_LABEL = 13
"""In points. Larger text is a heading."""
_LEADS_IN = (":", "：")

Place = tuple[str, str]
"""A sheet's title, and a cell's address."""


@dataclass(frozen=True)
class _Blank:
    field: Field
    label_at: Place | None = None


class WorkbookForm:
    def __init__(self, path: Path) -> None:
        self.path = path
        book = opened(path)
        if sum(len(_cells(sheet)) for sheet in book.worksheets) > MAX_CELLS:
            raise NoFields(path, f"it has more than the {MAX_CELLS:,} cells that a template may have")
        texts = {_place(cell): _text(cell) for sheet in book.worksheets for cell in _cells(sheet) if _text(cell)}
        self._templates = {place: text for place, text in texts.items() if PLACEHOLDER.search(text)}
        named, labelled = dict(_named(book)), dict(_labelled(book))
        for place in named.keys() & labelled.keys():
            field = replace(named[place].field, labels=labelled[place].field.labels)
            named[place] = _Blank(field, labelled[place].label_at)
        self._blanks = {place: each for place, each in (labelled | named).items() if place not in self._templates}
        self._labels = {each.label_at: texts[each.label_at] for each in self._blanks.values() if each.label_at}
        names = dict.fromkeys(name for text in self._templates.values() for name in PLACEHOLDER.findall(text))
        self.fields: Sequence[Field] = [
            *(Field(name, name) for name in names),
            *(each.field for each in self._blanks.values()),
        ]
        if not self.fields:
            raise NoFields(path, "it has no {{placeholders}}, named cells, or labels with an empty cell beside them")
        self.is_blank_template = bool(names) or not any(field.preset for field in self.fields)
        self.warnings: Sequence[str] = losses(path)

    def write(self, values: Mapping[str, Value], target: Path) -> dict[str, str]:
        book = opened(self.path)
        for (title, address), template in self._templates.items():
            alone = PLACEHOLDER.fullmatch(template.strip())
            text = PLACEHOLDER.sub(lambda found: text_for(found, values), template)
            _put(book[title][address], values.get(alone[1], Value("")) if alone else Value(text))
        for (title, address), blank in self._blanks.items():
            if blank.field.key in values:
                _put(book[title][address], values[blank.field.key])
        book.save(target)
        return {}

    def read(self, copy: Path) -> dict[str, str | None] | None:
        book = opened(copy)

        def text_at(place: Place) -> str:
            return _shown(book[place[0]][place[1]])

        if not {title for title, _ in (*self._templates, *self._blanks)} <= {*book.sheetnames}:
            return None
        held = read_back((template, text_at(place)) for place, template in self._templates.items())
        if held is None or any(text_at(place) != label.strip() for place, label in self._labels.items()):
            return None
        return held | {blank.field.key: text_at(place) for place, blank in self._blanks.items()}


def _put(cell: Any, value: Value) -> None:
    keeps_type = value.typed is not None and not isinstance(value.typed, tuple) and cell.number_format != "@"
    put(cell, value.typed if keeps_type else value.text or None)
    if keeps_type and cell.number_format == "General" and (percent := re.search(r"(?:[.,](\d+))? ?%$", value.text)):
        cell.number_format = f"0.{'0' * len(percent[1])}%" if percent[1] else "0%"


def _named(book: Any) -> Iterator[tuple[Place, _Blank]]:
    for name, defined in (each for holder in (book, *book.worksheets) for each in holder.defined_names.items()):
        target = re.fullmatch(r"'?(.+?)'?!(\$?[A-Z]+\$?\d+(?::\$?[A-Z]+\$?\d+)?)", defined.value or "")
        title = target[1].replace("''", "'") if target else ""
        if not target or title not in book.sheetnames or defined.hidden or name.startswith("_xl"):
            continue
        sheet, area = book[title], target[2].replace("$", "")
        cell = sheet[area.partition(":")[0]]
        if (":" not in area or area in map(str, sheet.merged_cells.ranges)) and _is_writable(cell):
            yield _place(cell), _Blank(_field(cell, name, ()))


def _labelled(book: Any) -> Iterator[tuple[Place, _Blank]]:
    for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
        ends = {(area.min_row, area.min_col): area.max_col for area in sheet.merged_cells.ranges}
        for label in _cells(sheet):
            text = _text(label).strip()
            if not re.search(r"[^\W\d_]", text) or len(text) > _LONGEST_LABEL or PLACEHOLDER.search(text):
                continue
            cell = sheet.cell(label.row, ends.get((label.row, label.column), label.column) + 1)
            if _is_writable(cell) and _asks_for(label, cell):
                name = f"{sheet.title}!" * (len(book.worksheets) > 1) + cell.coordinate
                yield _place(cell), _Blank(_field(cell, name, (text,)), _place(label))


def _asks_for(label: Any, cell: Any) -> bool:
    """A label with a colon does, whatever stands beside it. Others need an empty cell, and must be no heading."""
    if _text(label).strip().endswith(_LEADS_IN):
        return not _text(cell).strip().endswith(_LEADS_IN)
    follows_text = label.column > 1 and any(map(str.isalpha, _text(label.offset(column=-1))))
    return cell.value is None and not follows_text and (label.font.sz or 0) <= _LARGEST_LABEL


def _field(cell: Any, name: str, labels: tuple[str, ...]) -> Field:
    rules = (rule for rule in cell.parent.data_validations.dataValidation if cell.coordinate in rule.sqref)
    listed = next((rule.formula1 or "" for rule in rules if rule.type == "list"), "")
    choices = [each.strip() for each in listed.strip('"').split(",")] if listed.startswith('"') else []
    options = tuple(Option(each, each) for each in choices)
    return Field("!".join(_place(cell)), name, "choice" if options else "text", labels, options, preset=_shown(cell))


def _cells(sheet: Any) -> list[Any]:
    """Only those that exist. `iter_rows` would make one for every place up to the last that has a format."""
    return [cell for _, cell in sorted(sheet._cells.items())]


def _is_writable(cell: Any) -> bool:
    return not isinstance(cell, MergedCell) and cell.data_type != "f"


def _place(cell: Any) -> Place:
    return cell.parent.title, cell.coordinate


def _text(cell: Any) -> str:
    return str(cell.value) if cell.data_type == "s" and cell.value is not None else ""


def _shown(cell: Any) -> str:
    return value_of(_text(cell) or cell.value).text
