"""A plan for each column of a table, where what one column proves settles the others."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from tallyclaw.sources.options import ReadOptions
from tallyclaw.sources.values.date_plans import plan_of_dates
from tallyclaw.sources.values.number_plans import plan_of_numbered_days, plan_of_numbers
from tallyclaw.sources.values.plans import Examples, Habits, Plan, plan_of_nothing, plan_of_times, plan_of_truths
from tallyclaw.wording import listed, quoted

T = TypeVar("T")


def plan_columns(columns: Sequence[Examples], options: ReadOptions, separator: str = "") -> list[Plan]:
    given = Habits(options.decimal, options.dates)
    types = {name.lower(): kind for name, kind in options.types}

    def planned(column: Examples, habits: Habits) -> Plan:
        return _plan(column, habits, types.get(column.name.lower()), separator)

    plans = [planned(column, given) for column in columns]
    shown = habits_in(plan.shows for plan in plans)
    known = Habits(given.decimal or shown.decimal, given.dates or shown.dates)
    return [
        plan if known == given or plan.shows != Habits() else planned(column, known)
        for column, plan in zip(columns, plans, strict=True)
    ]


def habits_in(shown: Iterable[Habits]) -> Habits:
    habits = list(shown)
    return Habits(_agreed(each.decimal for each in habits), _agreed(each.dates for each in habits))


def _agreed(values: Iterable[T | None]) -> T | None:
    known = set(values) - {None}
    return known.pop() if len(known) == 1 else None


def _plan(column: Examples, habits: Habits, wanted: str | None, separator: str) -> Plan:
    if column.type:
        return Plan(column.type, column.cell)
    if wanted == "text":
        return column.as_text()
    if not column.texts:
        return plan_of_nothing(column)
    if wanted:
        return _forced(column, habits, wanted, separator)
    return (
        plan_of_numbers(column, habits, separator=separator)
        or plan_of_dates(column, habits)
        or plan_of_times(column)
        or plan_of_truths(column)
        or _as_text(column)
    )


def _forced(column: Examples, habits: Habits, wanted: str, separator: str) -> Plan:
    if wanted == "number":
        plan = plan_of_numbers(column, habits, separator=separator, is_forced=True)
    else:
        plan = plan_of_dates(column, habits, is_forced=True) or (
            plan_of_numbered_days(column) if column.numbers else None
        )
    return plan or column.as_text(f"Kept {{}} as text: no cell of it is a {wanted}.")


def _as_text(column: Examples) -> Plan:
    """Says why, where most of the column would have been numbers or dates."""
    for noun, fitting in (("number", column.numbers), ("date", column.moments)):
        odd = [text for text in column.texts if text not in fitting]
        if len(fitting) > len(odd) and not all(text.isdigit() for text in odd):
            examples = listed(map(quoted, odd), 2)
            return column.as_text(f"Kept {{}} as text, because of {examples}; --type COLUMN={noun} makes those blank.")
    return column.as_text()
