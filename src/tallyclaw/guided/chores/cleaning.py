"""The recipe for cleaning."""

import re
from collections.abc import Sequence

from tallyclaw.evidence.figures.figure import Status
from tallyclaw.evidence.figures.words import spaced
from tallyclaw.guided.chores.cleaning_columns import Columns
from tallyclaw.guided.chores.cleaning_request import Request, may_be_ours, request_in
from tallyclaw.guided.turn import Steps, Turn, call
from tallyclaw.models.messages import Reply
from tallyclaw.query.catalog import Catalog
from tallyclaw.query.tables import Table
from tallyclaw.threads import in_thread

MOST_TABLES_TRIED = 8
TURNS_BACK = 10
_HOW_TO_ASK = (
    'I understand requests such as "clean this file", "remove the duplicates", "fix the spellings in COLUMN", '
    '"fill the blanks in COLUMN with VALUE", "remove the outliers in COLUMN" and "split COLUMN into A and B".'
)


def recipe(turn: Turn) -> Steps | None:
    *earlier, question = (each.partition("\n\n")[0] for each in turn.questions[-TURNS_BACK:])
    if not (found := _understood(question, turn.evidence.catalog)):
        return None
    if found[1].only_takes:
        # "Take 2" is about the table of the request that brought the suggestions.
        before = (_understood(each, turn.evidence.catalog) for each in reversed(earlier))
        found = next((each for each in before if each and not each[1].only_takes), None)
    return _clean(turn, question, found[0]) if found else None


def _understood(question: str, catalog: Catalog) -> tuple[Table, Request] | None:
    tables = _likeliest(question, catalog.tables)[:MOST_TABLES_TRIED] if may_be_ours(question) else []
    read = [(table, request) for table in tables if (request := request_in(question, Columns(table, None)))]
    return min(read, key=lambda each: len(each[1].not_understood), default=None)


def _likeliest(question: str, tables: Sequence[Table]) -> list[Table]:
    """The one that is named, or else the first of the latest file. If that has been cleaned, the work goes on there."""
    by_name, said = {table.name: table for table in tables}, spaced(question)
    given = [
        table
        for table in tables
        if not (table.is_text or table.origin.endswith("recipe.json"))
        and not (table.name.endswith("_clean") and table.name.removesuffix("_clean") in by_name)
    ]
    files = [*dict.fromkeys(table.origin for table in given)]

    def is_named(table: Table) -> bool:
        return any(re.search(rf"\b{re.escape(spaced(name))}\b", said) for name in {table.name, table.label} - {""})

    given.sort(key=lambda table: (not is_named(table), -files.index(table.origin), -bool(table.alias)))
    return [by_name.get(f"{table.name}_clean", table) for table in given]


async def _clean(turn: Turn, question: str, table: Table) -> Steps:
    request = await in_thread(request_in, question, Columns(table, turn.evidence.catalog.engine))
    request = request or Request(not_understood=[question])
    left = " or ".join(f'"{clause}"' for clause in request.not_understood)
    if request.is_empty:
        names = ", ".join(f"`{column.name}`" for column in table.columns[:40])
        yield Reply(
            text=f"I changed nothing, because I did not understand {left}. {_HOW_TO_ASK} The columns are {names}."
        )
        return
    arguments = request.arguments
    if request.only_proposes or request.takes_all:
        reply = yield call("clean_propose", table=table.name)
        arguments = arguments | {"take": [*map(int, re.findall(r"^(\d+)\. ", reply.text.full, re.MULTILINE))]}
    if not request.only_proposes:
        reply = yield call("clean_apply", table=table.name, **arguments)
    text = await in_thread(
        lambda: "\n".join(_without_stray_figures(turn, line) for line in reply.text.full.split("\n"))
    )
    yield Reply(text=text + f"\n\nI did not do {left}. Ask for that by itself, or in other words." * bool(left))


def _without_stray_figures(turn: Turn, line: str) -> str:
    """A cell that is quoted as an example is no result's. The log has it."""
    figures = turn.evidence.check(line, turn.questions) if re.search(r"`[^`]*\d", line) else []
    if all(figure.status is not Status.UNVERIFIED for figure in figures):
        return line

    def worded(cell: re.Match[str]) -> str:
        if re.fullmatch(r"\D*|.*[A-Za-z]{2}.*", cell[0]):
            return cell[0]
        return "the value that you gave" if line.startswith("- Fill") else "`…`"

    return re.sub(r"`[^`]*`", worded, line)
