"""The recipes that write a workbook, or edit a copy of the user's."""

import re
from collections.abc import Sequence

from tallyclaw.evidence.figures.words import fold
from tallyclaw.guided import english
from tallyclaw.guided.chores import cleaning
from tallyclaw.guided.chores.workbook_edits import Edit, Names, read_edits
from tallyclaw.guided.chores.workbook_requests import (
    MAKE,
    THAT,
    Answer,
    answering,
    bare,
    calling,
    file_of,
    saying,
    without_chart,
)
from tallyclaw.guided.reading import quoted
from tallyclaw.guided.turn import Steps, Turn, call
from tallyclaw.models.messages import Reply

LONGEST_REQUEST = 2_000

_WORKBOOK = (
    r"(?:an? )?(?:[\w-]+,? ){0,2}?(?:(?:excel|xlsx)(?: workbook| file| spreadsheet| sheet)?|workbook|spreadsheet)"
)
_WRITES = (
    re.compile(rf"{MAKE} {_WORKBOOK}(?: (?:of|with|showing|for|from|out of|that shows) (?P<subject>.+))?", re.I),
    re.compile(rf"(?:put|turn|convert|write) (?P<subject>.+?) (?:in|into|to) {_WORKBOOK}", re.I),
)
_ASKS_FOR_AN_EDIT = re.compile(
    r"(?:add(?! up)|insert|edit|change(?! in)|update|sort|colou?r|highlight|format|merge|freeze|hide|move)\b"
    r".*\b(?:workbook|spreadsheet|sheet|cell)s?\b|(?:add|insert) an? (?:\w+ )?column\b(?! chart| graph| plot)",
    re.IGNORECASE,
)
_WHAT_IT_CAN = (
    "With this model I can set a cell, add, rename or delete a column or a sheet, and add a summary: "
    "`add a column total = price * quantity`, `set B2 to 5`, `add a summary sheet of revenue by region`."
)


def recipe(turn: Turn) -> Steps | None:
    request = turn.questions[-1]
    if len(request) > LONGEST_REQUEST:
        return None
    return _write(turn, *wanted) if (wanted := _to_write(request)) else _edit(turn, request)


def _to_write(request: str) -> tuple[str, str | None] | None:
    """The subject of a new workbook, and the kind of its charts."""
    text, chart = without_chart(bare(request))
    found = next(filter(None, (pattern.fullmatch(text) for pattern in _WRITES)), None)
    is_a_cell = found and re.search(r"(?i)\bin(?:to)? (?:cell )?[a-z]{1,2}\d+\b", text)
    return (
        (found["subject"] or "it", chart) if found and not is_a_cell and not english.REPORT.search(fold(text)) else None
    )


def _write(turn: Turn, subject: str, chart: str | None) -> Steps:
    def written(answers: Sequence[Answer]) -> Reply:
        drawn = {"chart": chart} if chart else {}
        return call(
            "workbook_write", sheets=[{"result": each.result, "name": each.subject} | drawn for each in answers]
        )

    if THAT.fullmatch(subject) and turn.questions[:-1] and (results := turn.evidence.results()):
        return calling(turn, written([Answer("Result", results[-1].name)]))
    return answering(turn, subject, written)


def _edit(turn: Turn, request: str) -> Steps | None:
    tables = [table for table in turn.evidence.catalog.tables if not table.is_text]
    files = [*dict.fromkeys(name for name in map(file_of, tables) if re.search(r"(?i)\.xls[xm]$", name))]
    has_one = bool(files) or any(map(_to_write, turn.questions[:-1]))
    names = Names(
        [column.name for table in tables for column in table.columns], [each.label for each in tables if each.label]
    )
    named = [name for name in files if name.lower() in request.lower()]
    for name in named:
        request = re.sub(re.escape(name), "the workbook", request, flags=re.IGNORECASE)
    edits, unread = read_edits(request, names)
    if unread or not edits:
        if not (has_one and (edits or _ASKS_FOR_AN_EDIT.match(bare(request)))):
            return None
        words = quoted((unread or [request])[0][:200])
        return cleaning.recipe(turn) or saying(f"I did not understand {words}, so I changed nothing. {_WHAT_IT_CAN}")
    edited = call("workbook_edit", edits=edits, **({"file": named[0]} if named and files[1:] else {}))
    if has_one or not tables:
        return calling(turn, edited)
    return cleaning.recipe(turn) or (_from_a_table(turn, edited) if len(tables) == 1 and _computes(edits) else None)


def _computes(edits: Sequence[Edit]) -> bool:
    return any(edit["do"] == "add_summary" or "formula" in edit for edit in edits)


def _from_a_table(turn: Turn, edited: Reply) -> Steps:
    """A CSV holds no formula, so it becomes a workbook first."""

    def written(answers: Sequence[Answer]) -> Reply:
        return call("workbook_write", sheets=[{"result": each.result, "name": each.subject} for each in answers])

    return answering(turn, "the table", written, lambda _: edited)
