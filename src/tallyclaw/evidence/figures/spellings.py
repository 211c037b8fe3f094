"""The ways in which prose names a cell that labels a row."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time
from typing import Any

from tallyclaw.evidence.figures import vocabulary
from tallyclaw.evidence.figures.words import fold, spaced

LONGEST_LABEL = 200
_MONTHS = [names.split() for names in vocabulary.MONTHS]
_WEEKDAYS = [names.split() for names in vocabulary.WEEKDAYS]


def spellings(cell: Any, column: str) -> Iterator[str]:
    if cell is None:
        yield from ("unknown", "missing", "blank", "null", "unspecified", "unbekannt", "inconnu", "未知")
    elif isinstance(cell, date):
        yield from _of_date(cell)
    elif isinstance(cell, str):
        yield from _of_text(cell[:LONGEST_LABEL])
    elif isinstance(cell, int | float) and cell == cell // 1:
        yield from _of_number(int(cell), spaced(column))
    else:
        yield str(cell)


def _of_text(text: str) -> Iterator[str]:
    yield text
    yield spaced(text)
    yield text.replace("&", " and ")
    if re.fullmatch(r"[a-zA-Z]{5,}ed", text):
        yield text[:-2]
    if re.fullmatch(r"\d{4}-\d\d(-\d\d)?", text):
        with suppress(ValueError):
            yield from _of_date(date.fromisoformat(f"{text}-01"[:10]))
    if quarter := re.fullmatch(r"(\d{4})\W?(Q\d)", text):
        yield from (f"{quarter[2]} {quarter[1]}", quarter[2], quarter[1])
    if quarter := re.fullmatch(r"(?:\d{4}\W?)?Q([1-4])", text):
        yield from _of_quarter(int(quarter[1]))
    if band := re.fullmatch(r"(\d+)\s?[-–]\s?(\d+)", text):
        yield f"{band[1]} to {band[2]}"
    folded = fold(text)
    for month, names in enumerate(_MONTHS, 1):
        if folded in names:
            yield from (*names, f"{month}月")
    for names in (*_WEEKDAYS, *map(list, _SEXES)):
        if folded in names:
            yield from names


def _of_date(day: date) -> Iterator[str]:
    year, quarter = day.year, f"Q{(day.month + 2) // 3}"
    if isinstance(day, datetime) and day.time() != time.min:
        yield from (f"{day:%Y-%m-%d %H:%M:%S}", f"{day:%Y-%m-%d %H:%M}")
    yield from (f"{day:%Y-%m-%d}", f"{day:%Y-%m}", f"{day:%d.%m.%Y}", str(year), quarter, f"{quarter} {year}")
    yield from (
        f"{year}年{day.month}月",
        f"{day.month}月",
        f"{day.month}月{day.day}日",
        f"{year}年{day.month}月{day.day}日",
    )
    for month in _MONTHS[day.month - 1]:
        for form in (month, f"{month} {day.day}", f"{day.day} {month}"):
            yield from (form, f"{form} {year}")


def _of_number(number: int, column: str) -> Iterator[str]:
    """Only what is more than its digits: those are figures until the words beside them say otherwise."""
    if re.search(r"month|monat|mois|月", column) and 1 <= number <= 12:
        yield from (*_MONTHS[number - 1], f"{number}月")
    elif re.search(r"\b(iso)?dow\b|weekday|day ?of ?week", column) and 0 <= number <= 7:
        yield from _WEEKDAYS[number % 7]
    elif re.search(r"\b(hour|hr)\b", column) and 0 <= number <= 23:
        clock = f"{number % 12 or 12}", "am" if number < 12 else "pm"
        yield from (f"{number}:00", f"{number} uhr", f"{number}点", " ".join(clock), ":00 ".join(clock))
    elif re.search(r"quarter|qtr", column) and 1 <= number <= 4:
        yield from _of_quarter(number)
    elif 1900 <= number <= 2100:
        yield f"{number}年"


def _of_quarter(number: int) -> Iterator[str]:
    ordinal = ("first", "second", "third", "fourth")[number - 1]
    yield from (f"Q{number}", f"{ordinal} quarter", f"第{'一二三四'[number - 1]}季度")


_SEXES = (
    ("female", "women", "woman", "frauen", "femmes", "女性"),
    ("male", "men", "man", "manner", "hommes", "男性"),
)
