"""How each column of text becomes a typed one.

A plan rests on examples. The cells that do not fit it come back as more examples, so the whole column decides.
"""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from tallyclaw.quoting import quote_text
from tallyclaw.sources.options import DateOrder, DecimalMark, Doubt
from tallyclaw.sources.values.dates import Moment, parsed_sql, spelled_moment, time_format
from tallyclaw.sources.values.kinds import NARROW_DIGITS, NARROWED, WIDE_DIGITS, is_placeholder
from tallyclaw.sources.values.numbers import Number, spelled_number

WHITESPACE = " \t\r\n\xa0\u3000\u2009\u202f"
_INFINITY = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)


@dataclass(frozen=True)
class Habits:
    """How a file writes numbers and dates, as far as is known."""

    decimal: DecimalMark | None = None
    dates: DateOrder | None = None


@dataclass(frozen=True)
class Plan:
    type: str
    value: str
    """SQL for a cell's value."""
    fits: str | None = None
    """SQL that is NULL where a cell breaks the plan. None if every cell fits."""
    placeholders: frozenset[str] = frozenset()
    """Cells that mean "no value"."""
    remarks: tuple[str, ...] = ()
    """Each has `{}` where the columns that it is true of will be named."""
    doubt: Doubt | None = None
    shows: Habits = field(default_factory=Habits)
    """What this column proves about its file."""


@dataclass(frozen=True)
class Examples:
    """Some of a column's distinct cells."""

    name: str
    cell: str
    """SQL for the raw cell."""
    raw: Sequence[str]
    decimal: DecimalMark | None = None
    """Known for certain, as for the numbers that a workbook stores as numbers."""
    type: str | None = None
    """Set if the column is not text at all."""

    @cached_property
    def placeholders(self) -> frozenset[str]:
        return frozenset(cell for cell in self.raw if not (text := cell.strip(WHITESPACE)) or is_placeholder(text))

    @cached_property
    def texts(self) -> list[str]:
        return [cell.strip(WHITESPACE).translate(NARROWED) for cell in self.raw if cell not in self.placeholders]

    @cached_property
    def tidied(self) -> str:
        """SQL for the cell as `texts` has it. Each step costs time on every row, so only those needed are taken."""
        cell = self.cell
        if any(each != each.strip(WHITESPACE) for each in self.raw):
            cell = f"trim({cell}, {quote_text(WHITESPACE)})"
        if any(each != each.translate(NARROWED) for each in self.raw):
            cell = f"translate({cell}, {quote_text(WIDE_DIGITS)}, {quote_text(NARROW_DIGITS)})"
        return cell

    @cached_property
    def numbers(self) -> dict[str, Number]:
        return {text: number for text in self.texts if (number := spelled_number(text))}

    @cached_property
    def infinities(self) -> list[str]:
        return [text for text in self.texts if _INFINITY.fullmatch(text)]

    @cached_property
    def moments(self) -> dict[str, Moment]:
        found = ((text, spelled_moment(text)) for text in self.texts if text not in self.numbers)
        return {text: moment for text, moment in found if moment}

    def is_named(self, words: str) -> bool:
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self.name)
        return re.search(rf"(?<![^\W_])(?:{words})(?![^\W_])", spaced, re.IGNORECASE) is not None

    def typed(self, kind: str, value: str, remarks: Collection[str] = ()) -> Plan:
        marks = sorted({text for cell in self.placeholders if (text := cell.strip(WHITESPACE))})
        shown = ", ".join(f'"{mark}"' for mark in marks[:6])
        blanks = [f"Read {shown} as blank in {{}}."] if marks else []
        return Plan(kind, value, value, self.placeholders, (*remarks, *blanks))

    def as_text(self, *remarks: str) -> Plan:
        cell = self.cell
        value = f"nullif(trim({cell}, {quote_text(WHITESPACE)}), '')"
        # Trimming is slow, and few cells need it.
        if all(each.strip(" ") == each.strip(WHITESPACE) for each in self.raw):
            value = f"CASE WHEN {cell} < '!' OR suffix({cell}, ' ') THEN {value} ELSE {cell} END"
        is_composed = all(unicodedata.is_normalized("NFC", each) for each in self.raw)
        return Plan("VARCHAR", value if is_composed else f"nfc_normalize({value})", remarks=remarks)

    def in_doubt(self, doubt: Doubt, one_way: str, other_way: str) -> Plan:
        """Any cell that reads in only one of the ways settles the doubt, so it must come back as an example."""
        fits = f"CASE WHEN ({one_way}) IS NOT NULL THEN {other_way} END"
        return replace(self.as_text(), fits=fits, placeholders=self.placeholders, doubt=doubt)


def plan_of_nothing(column: Examples) -> Plan:
    """For a column in which no value has been seen yet."""
    return replace(column.as_text(), fits="NULL", placeholders=column.placeholders)


def plan_of_times(column: Examples) -> Plan | None:
    formats = [time_format(text) for text in column.texts]
    if not all(formats):
        return None
    return column.typed("TIME", parsed_sql(column.tidied, sorted({*filter(None, formats)}), "TIME"))


def plan_of_truths(column: Examples) -> Plan | None:
    if any(text.lower() not in ("true", "false") for text in column.texts):
        return None
    return column.typed("BOOLEAN", f"CASE lower({column.tidied}) WHEN 'true' THEN true WHEN 'false' THEN false END")
