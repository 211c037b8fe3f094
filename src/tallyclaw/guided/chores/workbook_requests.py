"""What requests for a workbook and for a document share: their wording, and the questions inside them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from tallyclaw.data.previews import named_in
from tallyclaw.evidence.figures.figure import Status
from tallyclaw.guided.reading import CannotAnswer
from tallyclaw.guided.turn import Steps, Turn, call
from tallyclaw.models.messages import Reply, ToolReply
from tallyclaw.query.tables import Table
from tallyclaw.quoting import quote_name
from tallyclaw.store.events import Notice
from tallyclaw.threads import in_thread
from tallyclaw.wording import capitalised

MAKE = r"(?:make|create|build|write|prepare|produce|generate|give|send|want|need|like)(?: me| us)?"
THAT = re.compile(
    r"(?:all )?(?:it|that|this|them|these|those|(?:the|that|this|your)(?: last)? (?:result|answer)s?)", re.I
)
_POLITE = re.compile(
    r"^(?:(?:please|now|also|then|and|ok(?:ay)?|hi|thanks|(?:can|could|would|will) you|i(?:'d| would) like you to"
    r"|i (?:want|need) (?:you )?to|i(?:'d| would)?(?= (?:want|need|like)\b))\b[\s,.!]*|请|帮我)+"
    r"|(?:[\s,]+(?:please|thanks|thank you|for me)|[\s.?!。?!,])+$",
    re.IGNORECASE,
)
_ALL_ROWS = r"(?:all (?:of )?)?(?:the |my |this |that )?(?:whole )?(?:data|rows|table|file|csv|everything)s?"
_WITH_A_CHART = re.compile(
    r",? (?:and|with|including|plus)(?: add| include)?(?: an?)?(?: native)?"
    r"(?: (stacked|bar|column|line|area|scatter|pie))?(?: bar| column)? (?:chart|graph|plot)s?(?: of (?:it|that))?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Answer:
    subject: str
    result: str
    text: str = ""


def bare(request: str) -> str:
    """Without its courtesies."""
    return _POLITE.sub("", " ".join(request.split()))


def without_chart(request: str) -> tuple[str, str | None]:
    """The rest of it, and the kind of chart that it asks for."""
    if not (found := _WITH_A_CHART.search(request)):
        return request, None
    kind = (found[1] or "auto").lower()
    return request.replace(found[0], ""), {"stacked": "stacked_bar", "column": "bar"}.get(kind, kind)


def file_of(table: Table) -> str:
    return PurePath(table.origin).name


def tables_called(subject: str, turn: Turn) -> list[Table]:
    """Those that it asks for whole."""
    tables = [table for table in turn.evidence.catalog.tables if not table.is_text]
    if re.fullmatch(_ALL_ROWS, subject, re.IGNORECASE) or THAT.fullmatch(subject):
        return [table for table in turn.evidence.catalog.best_tables if not table.is_text]
    return [table for table in tables if subject.lower() in (table.name, file_of(table).lower())]


async def said(turn: Turn, reply: ToolReply) -> str:
    """The first paragraph is for the user. The rest is for a model, and the user has it as notices."""
    text = reply.text.full.partition("\n\n")[0].strip()
    figures = await in_thread(turn.evidence.check, text, turn.questions)
    if all(figure.status is not Status.UNVERIFIED for figure in figures):
        return text
    # Its numbers are no result's, so in an answer they would be marked.
    turn.emit(Notice(text=text.replace("`", ""), warning=reply.failed))
    return "I could not do that, and changed nothing." if reply.failed else "The file is ready."


async def saying(text: str) -> Steps:
    yield Reply(text=text)


async def calling(turn: Turn, step: Reply) -> Steps:
    reply = yield step
    yield Reply(text=await said(turn, reply))


async def answering(turn: Turn, subject: str, *then: Callable[[Sequence[Answer]], Reply]) -> Steps:
    """Answers the subject as if it had been asked, and then makes the calls that follow from the answers."""
    from tallyclaw.guided.recipes import recipe_for  # It imports the chores.

    answers, tables = [], tables_called(subject, turn)
    for table in tables:
        reply = yield call("data_query", sql=turn.evidence.translated(f"SELECT * FROM {quote_name(table.name)}"))
        if reply.failed:
            raise CannotAnswer(reply.text.full)
        answers.append(
            Answer((table.title or table.name).removesuffix(PurePath(table.origin).suffix), named_in(reply.text))
        )
    for part in () if tables else _parts(subject):
        steps, result = recipe_for(replace(turn, questions=[part])), ""
        step = await anext(steps)
        while step.calls:
            reply = yield step
            result = named_in(reply.text) if reply.name == "data_query" and not reply.failed else result
            step = await steps.asend(reply)
        if not result:
            raise CannotAnswer("I find no table that answers it.")
        answers.append(Answer(capitalised(part), result, step.text))
    for make in then:
        if (reply := (yield make(answers))).failed:
            break
    yield Reply(text="\n\n".join(filter(None, [*(answer.text for answer in answers), await said(turn, reply)])))


def _parts(subject: str) -> list[str]:
    """ "Sales by month and profit by region" is two questions, and "sales by month and region" is one."""
    parts = re.split(r",? and |[,;] ", subject)
    if len(parts) == 1 or not all(re.search(r"\b(?:by|per)\b", part) for part in parts):
        return [subject]
    measure = re.split(r" (?:by|per) ", parts[0])[0]
    return [f"{measure} {part}" if re.match(r"(?:by|per) ", part) else part for part in parts]
