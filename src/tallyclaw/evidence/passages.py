"""Text whose figures are bound to results. A model's is bound by the figure check, and code binds its own."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_HALF_UP, Context, Decimal
from string import Formatter
from typing import Any, Self

from pydantic import BaseModel

from tallyclaw.evidence.cells import show_cell
from tallyclaw.evidence.figures.figure import Binding, Figure, Format, Status
from tallyclaw.evidence.results import Result

BLANK = "(blank)"
LONGEST_LABEL = 80
_PERCENTAGE, _AS_A_CELL = Format(1, 0, ".", ","), Format(2, 0, ".", ",")


@dataclass(frozen=True)
class Label:
    """Words that are a cell, such as the name of whichever row comes first."""

    start: int
    end: int
    result_id: str
    column: str
    row: int


class Passage(BaseModel, frozen=True, defer_build=True):
    text: str = ""
    figures: tuple[Figure, ...] = ()
    labels: tuple[Label, ...] = ()
    result_ids: tuple[str, ...] = ()
    """All that it may speak of."""
    by_model: bool = False
    """A model's text is Markdown. Ours is literal, with a blank line between paragraphs."""
    doubts: tuple[str, ...] = ()
    """Wording that new data may have made false."""

    @property
    def unverified(self) -> list[Figure]:
        return [figure for figure in self.figures if figure.status is Status.UNVERIFIED]

    def moved(self, by: int) -> Self:
        """With its figures and labels where they would stand after so many more characters."""
        figures = tuple(replace(f, start=f.start + by, end=f.end + by, mark_at=f.mark_at + by) for f in self.figures)
        labels = tuple(replace(each, start=each.start + by, end=each.end + by) for each in self.labels)
        return self.model_copy(update={"figures": figures, "labels": labels})

    @classmethod
    def joined(cls, parts: Sequence["Passage"], separator: str = " ") -> Self:
        """Of passages that code wrote."""
        text, figures, labels = "", list[Figure](), list[Label]()
        for part in filter(lambda each: each.text, parts):
            part = part.moved(len(text := text + separator * bool(text)))
            figures += part.figures
            labels += part.labels
            text += part.text
        ids = dict.fromkeys(each for part in parts for each in part.result_ids)
        return cls(text=text, figures=(*figures,), labels=(*labels,), result_ids=(*ids,))


@dataclass(frozen=True)
class Cell:
    """By its place, so the query's order says what it is: the first row of a ranking is always the highest."""

    result: Result
    column: int
    row: int = 0
    """-1 is the last, however many there are."""
    is_share: bool = False
    """It is a number of percent."""
    is_label: bool = False

    @property
    def value(self) -> Any:
        return self.result.rows(None if self.row < 0 else self.row + 1)[self.row][self.column]


def composed(template: str, /, **slots: Cell | str) -> Passage:
    return Passage.joined([*_pieces(template, slots)], "")


def _pieces(template: str, slots: dict[str, Cell | str]) -> Iterator[Passage]:
    for words, name, *_ in Formatter().parse(template):
        yield Passage(text=words)
        if name is not None:
            yield _of_cell(slot) if isinstance(slot := slots[name], Cell) else Passage(text=slot)


def _of_cell(cell: Cell) -> Passage:
    column, value, ids = cell.result.columns[cell.column], cell.value, (cell.result.id,)
    if cell.is_label or not column.is_numeric or as_number(value) is None:
        text = as_label(value, column.name)
        return Passage(text=text, labels=(Label(0, len(text), ids[0], column.name, cell.row),), result_ids=ids)
    style = _PERCENTAGE if cell.is_share else _AS_A_CELL
    digits, unit = spelled_by_code(value, style), "%" * cell.is_share
    binding = Binding(style, column.name, cell.row)
    figure = Figure(digits, 0, len(digits), len(digits + unit), Status.VERIFIED, ids[0], "", binding)
    return Passage(text=digits + unit, figures=(figure,), result_ids=ids)


def as_label(value: Any, column: str) -> str:
    return " ".join(show_cell(value, column).split())[:LONGEST_LABEL] or BLANK


def as_number(value: Any) -> Decimal | None:
    if isinstance(value, str):
        return (
            Decimal(digits) if (digits := value.replace(",", "")).lstrip("-").replace(".", "", 1).isdecimal() else None
        )
    if isinstance(value, float):
        return Decimal(f"{value:.15g}") if math.isfinite(value) else None
    return Decimal(value) if isinstance(value, int | Decimal) and not isinstance(value, bool) else None


def spelled_by_code(value: Any, style: Format) -> str:
    """A share that is nearly none or nearly all gets the places that show it is not quite."""
    if style != _PERCENTAGE:
        return show_cell(value)
    number = as_number(value) or Decimal(0)
    rounded = (spelled(number, replace(style, places=places)) for places in range(1, 8))
    return next((each for each in rounded if each.rstrip("0") not in ("0.", "100.")), f"{number:.0f}")


def spelled(value: Decimal, style: Format) -> str:
    rounded = value.scaleb(style.shift).quantize(Decimal(1).scaleb(-style.places), ROUND_HALF_UP, Context(prec=400))
    return f"{rounded:,f}".translate({ord(","): style.group_mark, ord("."): style.decimal_mark})
