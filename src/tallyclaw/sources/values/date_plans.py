"""A column of dates: whether the day or the month comes first."""

from dataclasses import replace

from tallyclaw.sources.options import DateOrder, Doubt
from tallyclaw.sources.values.dates import Moment, moment_sql, moment_type
from tallyclaw.sources.values.plans import Examples, Habits, Plan
from tallyclaw.wording import quoted

_FIRST: dict[DateOrder, str] = {"dmy": "day", "mdy": "month", "ymd": "year"}


def plan_of_dates(column: Examples, habits: Habits, *, is_forced: bool = False) -> Plan | None:
    moments = column.moments
    if not moments or not (is_forced or len(moments) == len(set(column.texts))):
        return None
    orders = [order for order in _FIRST if all(moment.reading(order) for moment in moments.values())]
    if habits.dates and (habits.dates in orders or is_forced):
        return _plan(column, habits.dates)
    if not orders:
        return _plan(column, "dmy") if is_forced else _mixed(column)
    # A year of two digits is taken to come last, wherever it can.
    orders = [order for order in orders if order != "ymd"] or orders
    example = next((text for text, moment in moments.items() if _days(moment, orders) > 1), None)
    if len(orders) == 1:
        return replace(_plan(column, orders[0]), shows=Habits(dates=orders[0]))
    if all(moment.is_dotted or None in moment.readings for moment in moments.values()):
        return _plan(column, "dmy")
    day_first, month_first = _plan(column, "dmy"), _plan(column, "mdy")
    if example is None:
        return replace(day_first, fits=f"CASE WHEN {day_first.value} = {month_first.value} THEN true END")
    days = [(order, moments[example].readings[order][1]) for order in orders]
    choices = tuple((order, f"{day.day} {day:%B %Y}") for order, day in days)
    question = f'the dates in "{column.name}" could be day-first or month-first ({example})'
    return column.in_doubt(Doubt(column.name, "dates", question, choices), day_first.value, month_first.value)


def _days(moment: Moment, orders: list[DateOrder]) -> int:
    return len({reading[1] for order in orders if (reading := moment.reading(order))})


def _mixed(column: Examples) -> Plan:
    one, other = (
        next(text for text, each in column.moments.items() if not each.reading(way)) for way in ("mdy", "dmy")
    )
    return column.as_text(
        f"Kept {{}} as text: it mixes day-first and month-first dates ({quoted(one)}, {quoted(other)})."
    )


def _plan(column: Examples, order: DateOrder) -> Plan:
    moments = [moment for moment in column.moments.values() if moment.reading(order)]
    if not moments:
        return column.as_text()
    said = {
        f"Read the dates in {{}} {_FIRST[order]} first.": any(None not in each.readings for each in moments),
        "Read two-digit years in {} as 1969 to 2068.": any(each.has_short_year for each in moments),
        "The times in {} have zones; days are counted in UTC, or in the time_zone of metrics.yaml.": any(
            each.has_zone for each in moments
        ),
    }
    remarks = [remark for remark, holds in said.items() if holds]
    return column.typed(moment_type(moments), moment_sql(column.tidied, moments, order), remarks)
