"""A result's columns with their values, and the part that each can play in a chart."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum, auto
from functools import cached_property
from typing import Any

from tallyclaw.charts.wording import SUMMARY_WORDS, printable, unit_of, words_of
from tallyclaw.errors import UsageError
from tallyclaw.evidence.cells import show_cell
from tallyclaw.evidence.results import Result
from tallyclaw.query.tables import Column

Number = int | float | Decimal

_PERIODS = frozenset(
    {"year", "yr", "quarter", "month", "week", "weekday", "day", "dow", "hour", "decade"}
    | {"jahr", "monat", "année", "mois", "año", "mes", "年", "年份", "年度", "月", "月份"}
)
_IDENTIFIERS = frozenset({"id", "code", "key", "no", "number", "postcode", "rank", "zip", "zipcode"})
_COUNTS = frozenset({"cnt", "count", "distinct", "n", "num", "number", "orders", "qty", "quantity", "units"})
_ISO_DATE = re.compile(r"\d{4}-\d\d(-\d\d([ T]\d\d:\d\d(:\d\d)?)?)?")
_WRITTEN_PERIOD = re.compile(r"(19|20)\d\d([- ]?[QHW]\d\d?)?")
_SHARED_AXIS_RATIO = 8


class Role(Enum):
    MEASURE = auto()
    DATE = auto()
    PERIOD = auto()
    """A step in time that is no date: 2024, hour 17, 2024-Q3."""
    IDENTIFIER = auto()
    LABEL = auto()


@dataclass(frozen=True)
class Field:
    column: Column
    values: list[Any]
    """NaN and infinity have no place on an axis, so they are None."""

    @property
    def name(self) -> str:
        return self.column.name

    @cached_property
    def present(self) -> list[Any]:
        return [value for value in self.values if value is not None]

    @cached_property
    def role(self) -> Role:
        if self.column.is_temporal or (self.column.is_text and self.present and all(map(_moment, self.present))):
            return Role.DATE
        if self.column.is_text and self.present and all(map(_WRITTEN_PERIOD.fullmatch, self.present)):
            return Role.PERIOD
        if not self.column.is_numeric:
            return Role.LABEL
        words = [word.lower() for word in words_of(self.name)] or [""]
        if not self.is_whole or SUMMARY_WORDS.intersection(words[:-1]) - {"of"}:
            return Role.MEASURE
        if words[-1] in _PERIODS or (len(words) == 2 and words[0] in _PERIODS and words[1] in ("num", "number")):
            return Role.PERIOD
        return Role.IDENTIFIER if words[-1] in _IDENTIFIERS and len(words) < 4 else Role.MEASURE

    @property
    def is_time(self) -> bool:
        return self.role in (Role.DATE, Role.PERIOD)

    @cached_property
    def is_whole(self) -> bool:
        return self.column.is_numeric and all(value == int(value) for value in self.present)

    @cached_property
    def is_sorted(self) -> bool:
        return self.present in (ascending := sorted(self.present), ascending[::-1])

    @cached_property
    def moments(self) -> list[datetime | None]:
        return [_moment(value) for value in self.values]

    @cached_property
    def labels(self) -> list[str]:
        """Each value as it is written on a chart. Values that differ never share a label."""
        label_of: dict[str, str] = {}
        taken: set[str] = set()
        for value in self.values:
            if repr(value) not in label_of:
                label = self._spell(value)
                while label in taken:
                    label += "'"
                taken.add(label)
                label_of[repr(value)] = label
        return [label_of[repr(value)] for value in self.values]

    @cached_property
    def distinct(self) -> int:
        return len(set(self.labels))

    @cached_property
    def date_format(self) -> str:
        """As coarse as the dates allow: the first days of months stand for months."""
        moments = [moment for moment in self.moments if moment]
        if any(moment.second for moment in moments):
            return "%Y-%m-%d %H:%M:%S"
        if any(moment.time() != time.min for moment in moments):
            return "%Y-%m-%d %H:%M"
        if any(moment.day != 1 for moment in moments):
            return "%Y-%m-%d"
        return "%b %Y" if any(moment.month != 1 for moment in moments) else "%Y"

    def can_share_axis_with(self, other: "Field") -> bool:
        if (unit_of(self.name), self._is_count) != (unit_of(other.name), other._is_count):
            return False
        small, large = sorted(max(map(abs, field.present), default=0) for field in (self, other))
        return bool(large <= small * _SHARED_AXIS_RATIO)

    @property
    def _is_count(self) -> bool:
        return self.is_whole and not _COUNTS.isdisjoint(word.lower() for word in words_of(self.name))

    def _spell(self, value: Any) -> str:
        if self.role is Role.DATE and (moment := _moment(value)):
            return moment.strftime(self.date_format)
        if self.role in (Role.PERIOD, Role.IDENTIFIER) and isinstance(value, Number):
            return str(int(value))
        return printable(show_cell(value, self.name)) or "(blank)"


def find_column(result: Result, name: str) -> Column:
    """By its exact name, else in any case, as SQL would."""
    matches = [column for column in result.columns if column.name.casefold() == name.casefold()]
    if not matches:
        raise refusal(result, f'There is no column "{name}"')
    return next((column for column in matches if column.name == name), matches[0])


def refusal(result: Result, reason: str) -> UsageError:
    columns = ", ".join(column.name for column in result.columns)
    return UsageError(printable(f"{reason}. The columns of {result.name} are: {columns}."))


def read_field(result: Result, name: str, limit: int | None = None) -> Field:
    import pyarrow.parquet

    column = find_column(result, name)
    with pyarrow.parquet.ParquetFile(result.path) as file:
        cells = file.read(columns=[column.name]).column(column.name)[:limit].to_pylist()
    return Field(column, [None if isinstance(cell, float) and not math.isfinite(cell) else cell for cell in cells])


def identify_rows(*fields: Field) -> bool:
    """No two rows agree on all of these."""
    return len(set(zip(*(field.labels for field in fields), strict=True))) == len(fields[0].values)


def _moment(value: Any) -> datetime | None:
    """The time on the clock, as the result's table shows it, whatever the zone."""
    if isinstance(value, datetime):
        return value.replace(tzinfo=None)
    if isinstance(value, date):
        return datetime.combine(value, time.min)
    if isinstance(value, str) and _ISO_DATE.fullmatch(value):
        with suppress(ValueError):
            return datetime.fromisoformat(f"{value}-01" if len(value) == len("2024-01") else value)
    return None
