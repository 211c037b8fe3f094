"""SQL that reads a column of text as numbers, dates or measures. The readers write it, from a cell of each shape."""

from dataclasses import dataclass, replace

from tallyclaw.cleaning.sheet import Field, Sheet
from tallyclaw.sources.options import DateOrder, DecimalMark
from tallyclaw.sources.values.date_plans import plan_of_dates
from tallyclaw.sources.values.number_plans import plan_of_numbers
from tallyclaw.sources.values.plans import Examples, Habits

MOST_SHAPES = 1_000
_MARKS: tuple[DecimalMark, ...] = ("point", "comma")
_ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy")


@dataclass(frozen=True)
class Parser:
    sql: str
    """Over `spelled`. NULL for a cell that it cannot read."""
    habits: Habits
    """The way that it tries first."""
    is_guess: bool = False
    """Some cell reads in two ways, and neither the user nor the other cells have settled which."""


def tally(sheet: Sheet, field: Field) -> None:
    """Makes the table `spelled` of a column's distinct cells. Parsers run over that, since most cells repeat."""
    sheet.run(f"""
        CREATE OR REPLACE TABLE spelled AS
        SELECT {field.sql}::VARCHAR AS cell, count(*) AS uses FROM cells WHERE {field.sql} IS NOT NULL GROUP BY 1
    """)


def examples_in(sheet: Sheet, name: str, cell: str = "cell") -> Examples:
    """Of a column of `spelled`: the extremes of each shape, which tell a day from a month."""
    shapes = sheet.run(f"""
        SELECT min({cell}), max({cell}), arg_max({cell}, (substr({cell}, 4), {cell})) FROM spelled
        WHERE length({cell}) < 80 GROUP BY translate({cell}, '23456789', '11111111')
        ORDER BY sum(uses) DESC, 1 LIMIT {MOST_SHAPES}
    """)
    return Examples(name, cell, [*dict.fromkeys(text for texts in shapes for text in texts)])


def number_parser(column: Examples, given: DecimalMark | None) -> Parser | None:
    """A cell that only the other mark can read is read with that."""
    proved = [mark for mark in _MARKS if any({*each.readings} == {mark} for each in column.numbers.values())]
    first = given or (proved[0] if proved else "point")
    ways = []
    for mark in dict.fromkeys([first, *proved]):
        fitting = _only(column, [text for text, each in column.numbers.items() if mark in each.readings])
        plan = plan_of_numbers(fitting, Habits(decimal=mark), is_forced=True)
        ways += [plan.value] if plan and plan.type != "VARCHAR" else []
    is_guess = not given and len(proved) != 1 and any(each.is_ambiguous for each in column.numbers.values())
    habits = Habits(decimal=first if given or proved else None)
    return Parser(f"coalesce({', '.join(ways)})", habits, is_guess) if ways else None


def date_parser(column: Examples, given: DateOrder | None) -> Parser | None:
    """A cell that only the other order can read is read in that."""
    days = [{order: read[1] for order in _ORDERS if (read := each.reading(order))} for each in column.moments.values()]
    proved = [order for order in _ORDERS if any({*each} == {order} for each in days)]
    first = given or (proved[0] if proved else "dmy")
    plans = [plan_of_dates(column, Habits(dates=order), is_forced=True) for order in dict.fromkeys([first, *proved])]
    ways = [plan.value for plan in plans if plan and plan.type != "VARCHAR"]
    is_guess = not given and len(proved) != 1 and any(len({*each.values()}) > 1 for each in days)
    habits = Habits(dates=first if given or len(proved) == 1 else None)
    return Parser(f"coalesce({', '.join(ways)})", habits, is_guess) if ways else None


def parse(sheet: Sheet, parser: Parser) -> tuple[int, list[str]]:
    """Makes the table `parsed`. Returns how many cells could not be read, and the commonest of them."""
    found = sheet.run(f"""
        CREATE OR REPLACE TABLE parsed AS SELECT cell, uses, {parser.sql} AS value FROM spelled;
        SELECT cell, sum(uses) OVER () FROM parsed WHERE value IS NULL ORDER BY uses DESC, cell LIMIT 20
    """)
    return (found[0][1] if found else 0), [text for text, _ in found]


def _only(column: Examples, texts: list[str]) -> Examples:
    """With the cells as they were written, so that the plan still knows how to tidy them."""
    kept, raw = {*texts}, [cell for cell in column.raw if cell not in column.placeholders]
    return replace(column, raw=[cell for cell, text in zip(raw, column.texts, strict=True) if text in kept])
