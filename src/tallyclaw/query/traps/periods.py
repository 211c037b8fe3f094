"""A part of a period, set beside whole ones."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import pairwise
from statistics import median

from sqlglot import exp
from sqlglot.optimizer.scope import Scope

from tallyclaw.query.traps.probe import Probe, Trap, aggregates_in, group_keys

_MONTHS = {"year": 12, "quarter": 3, "month": 1}
_UNITS = ("week", "month", "quarter", "year")
_FORMATS = {"%Y": "year", "%y": "year", "%m": "month", "%b": "month", "%B": "month", "%W": "week", "%V": "week"}


def partial_periods(probe: Probe, scope: Scope) -> Iterator[Trap]:
    calls = list(aggregates_in(scope, exp.Sum, exp.Count, exp.CountIf))
    keys = group_keys(scope)
    conditions = [
        test
        for call in calls
        for test in (call.parent if isinstance(call.parent, exp.Filter) else call).find_all(exp.EQ)
    ]
    found = [
        (unit, part)
        for each in [*keys, *conditions]
        for part in [each.this if each in conditions else each]
        if (unit := _unit_of(part))
    ]
    if not calls or not found:
        return
    unit, part = min(found, key=lambda each: _UNITS.index(each[0]))
    column = next(
        (
            each
            for each in part.find_all(exp.Column)
            if (field := probe.field(each, scope)) and field.column.is_temporal
        ),
        None,
    )
    if column is None:
        return
    # A fiscal year or a week from Sunday is a plain one of shifted days.
    shifted = column.parent if isinstance(column.parent, exp.Add | exp.Sub) else column
    dates = [exp.cast(each.copy(), "DATE") for each in (shifted, column)]
    rows = probe.rows_behind(scope, *dates).distinct()
    if not any(part is key for key in keys):
        rows = rows.where(exp.or_(*(test.copy() for test in conditions if _unit_of(test.this))))
    days = {day: real for day, real in probe.run(rows) if isinstance(day, date)}
    for edge, day in _partial_edges(sorted(days), unit):
        yield Trap(
            f"The {edge} {unit} is incomplete, so it is a partial period beside whole ones.",
            f"Its rows {'start' if edge == 'first' else 'end'} on {days[day]}. Compare the same days of each {unit}.",
        )


def _unit_of(node: exp.Expr) -> str | None:
    for each in node.walk():
        if isinstance(each, exp.TimeToStr):
            codes = re.findall(r"%-?\w", each.args["format"].name)
            is_coarse = codes and all(code in _FORMATS or code == "%G" for code in codes)
            return min((_FORMATS.get(code, "year") for code in codes), key=_UNITS.index) if is_coarse else None
        if isinstance(each, exp.DateTrunc | exp.TimestampTrunc | exp.Extract):
            unit = (each.this if isinstance(each, exp.Extract) else each.args["unit"]).name.lower()
            return unit if unit in _UNITS else None
        if isinstance(each, exp.Year | exp.Quarter | exp.Month | exp.Week):
            return each.key
        if isinstance(each, exp.Anonymous) and each.name.lower() in ("date_part", "monthname"):
            unit = each.expressions[0].name.lower() if each.name.lower() == "date_part" else "month"
            return unit if unit in _UNITS else None
    return None


def _partial_edges(days: Sequence[date], unit: str) -> Iterator[tuple[str, date]]:
    """Monthly figures leave 30 days out and weekdays two, so the others say how much of a period is usual."""
    periods = list(_by_period(days, unit))
    if len(periods) < 2:
        return
    gaps = sorted((b - a).days for _, own in periods for a, b in pairwise(own)) or [366]
    (start, end), _ = periods[-1]
    # As long a silence as falls within periods is chance, unless it is far longer than most.
    slack = max(min(gaps[-1], 3 * gaps[len(gaps) * 9 // 10]) - 1, (end - start).days / 10)
    heads = [(own[0] - start).days for (start, _), own in periods]
    tails = [(end - own[-1]).days for (_, end), own in periods]
    if heads[0] - median(heads[1:]) > slack:
        yield "first", days[0]
    if tails[-1] - median(tails[:-1]) > slack:
        yield "last", days[-1]


def _by_period(days: Sequence[date], unit: str) -> Iterator[tuple[tuple[date, date], Sequence[date]]]:
    """Each period's bounds, and its days. `days` are sorted."""
    first = 0
    while first < len(days):
        start, end = _bounds(days[first], unit)
        after = bisect_right(days, end)
        yield (start, end), days[first:after]
        first = after


def _bounds(day: date, unit: str) -> tuple[date, date]:
    if unit == "week":
        monday = date.fromordinal(day.toordinal() - day.weekday())
        return monday, min(monday, date.max - timedelta(6)) + timedelta(6)
    first = (day.month - 1) // _MONTHS[unit] * _MONTHS[unit] + 1
    after = first + _MONTHS[unit]
    return date(day.year, first, 1), date(day.year, 12, 31) if after > 12 else date(day.year, after, 1) - timedelta(1)
