"""The tool that writes a document."""

import re
from contextlib import suppress
from typing import Literal

from tallyclaw.agent.context import RunContext
from tallyclaw.agent.events import Asked
from tallyclaw.agent.stages import ToolOutput
from tallyclaw.agent.tools import Toolset
from tallyclaw.charts.events import ChartMade
from tallyclaw.data.files import file_named, given_files
from tallyclaw.data.outputs import handed_over, new_output
from tallyclaw.errors import UsageError
from tallyclaw.evidence.figures.figure import Figure
from tallyclaw.evidence.record import Evidence
from tallyclaw.models.messages import Text
from tallyclaw.store.events import Notice
from tallyclaw.threads import in_thread
from tallyclaw.wording import listed

tools = Toolset("documents", about="write a document")

MOST_OBJECTIONS = 12
_TEXTS = (".md", ".markdown", ".txt")
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_MARKED = "Some figures are marked as unverified. Query what is missing, correct or drop them, and write it again."


@tools.add(effect="own")
async def document_write(
    run: RunContext,
    file_type: Literal["pdf", "docx", "html", "md", "txt"],
    markdown: str = "",
    file: str = "",
    name: str = "",
) -> ToolOutput:
    """Write a document from your `markdown`, or from a Markdown `file` of the user's; with neither, the last answer.

    In `markdown`, {{result_1}} is that result's table and ![](result_1) its chart. Its figures are checked.
    """
    if markdown and file:
        raise UsageError("Give `markdown` or `file`, not both.")
    return await in_thread(_write, run, f".{file_type}", markdown, file, name)


def _write(run: RunContext, suffix: str, markdown: str, file: str, name: str) -> ToolOutput:
    from tallyclaw.documents.answers import KINDS, last_answer
    from tallyclaw.documents.writing import read_markdown, write_document

    unverified: list[Figure] = []
    if file:
        source = file_named(run, file, _TEXTS)
        if source not in given_files(run):
            raise UsageError(f"{source.name} is not the user's own, so give its text as `markdown`, to be checked.")
        markdown, name = read_markdown(source), name or source.stem
    else:
        markdown = markdown or last_answer(run.log.records.events.of_chat(run.chat_id, *KINDS))
        # Before placeholders are filled, since a model that may see no value is told the file's name.
        name = name or "".join(re.findall(r"\A\s*# (.+)", markdown))
        markdown, unverified = _composed(run, markdown)
    path = new_output(run, name or "document", suffix)
    cautions = write_document(markdown, path, lambda address: _picture(run, address))
    told = [
        *cautions,
        *[f"{path.name} marks as unverified: {listed(each.text for each in unverified)}."] * bool(unverified),
    ]
    objections = (Text.cells(f"- {each.text}: {each.reason}.", "") for each in unverified[:MOST_OBJECTIONS])
    saved = f"The document is saved as `{path.name}`.\n"
    return ToolOutput(
        Text.join([saved, Text.cells(" ".join(cautions), ""), _MARKED * bool(unverified), *objections]),
        shown=(handed_over(path), *(Notice(text=text, warning=True) for text in told)),
    )


def _composed(run: RunContext, markdown: str) -> tuple[str, list[Figure]]:
    from tallyclaw.documents.composing import compose

    events = run.log.records.events
    questions = run.log.records.approvals.words_in(run.chat_id)
    questions += [event.question for event in events.of_chat(run.chat_id, Asked)]
    charts = [event.chart for event in events.of_chat(run.chat_id, ChartMade)]
    return compose(markdown, run.service(Evidence), charts, questions)


def _picture(run: RunContext, address: str) -> bytes | None:
    with suppress(UsageError):
        if address and "//" not in address:
            return file_named(run, address, _PICTURES).read_bytes()
    return None
