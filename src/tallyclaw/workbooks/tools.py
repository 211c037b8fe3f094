"""The tools that write or edit a workbook."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from tallyclaw.agent.context import RunContext
from tallyclaw.agent.stages import BeforeTool, ToolOutput
from tallyclaw.agent.tools import Effect, Toolset
from tallyclaw.data.files import file_named, given_files, made_files
from tallyclaw.data.outputs import handed_over, new_output
from tallyclaw.errors import UsageError
from tallyclaw.evidence.lineage import typed_in_columns
from tallyclaw.evidence.record import Evidence
from tallyclaw.models.messages import Text
from tallyclaw.sources.finding import table_name
from tallyclaw.store.events import Notice
from tallyclaw.threads import in_thread
from tallyclaw.workbooks.edits import Edit, NewSheet

tools = Toolset("workbooks", about="write or edit a workbook")

SUFFIXES = (".xlsx", ".xlsm")
_NOT_EDITABLE = (".xls", ".xlsb", ".ods")
_A_COPY = re.compile(r"-edited(-\d+)?$")
_LONGEST_STEM = 50


@tools.add(effect="own")
async def workbook_write(
    run: RunContext, sheets: Annotated[list[NewSheet], Field(min_length=1, max_length=50)], name: str = ""
) -> ToolOutput:
    """Write a formatted Excel workbook, with a sheet for each result. Totals and `formulas` are live formulas."""
    from tallyclaw.workbooks.writing import write_workbook

    evidence = run.service(Evidence)
    filled = [(sheet, evidence.result(sheet.result)) for sheet in sheets]
    path = new_output(run, name or sheets[0].name or "workbook", ".xlsx")
    cautions = await in_thread(write_workbook, filled, path)
    for _, result in filled:
        if await in_thread(typed_in_columns, result, evidence.results()):
            cautions.append(f"Some numbers of {result.name} were typed into its query, so they are unverified.")
    return _delivered(path, f"The workbook is saved as `{path.name}`.", cautions)


@tools.add(effect="read")
async def workbook_inspect(run: RunContext, file: str = "", sheet: str = "", cells: str = "") -> ToolOutput:
    """A workbook's sheets, with the addresses and formulas of their first and last rows, or of `cells` (A1:F20)."""
    from tallyclaw.workbooks.inspecting import outline

    text = await in_thread(lambda: outline(_workbook(run, file), sheet, cells))
    return ToolOutput(text, Text.plain("Call it again to see this."))


@tools.after(BeforeTool)
async def warn_of_losses(run: RunContext, call: BeforeTool) -> None:
    """They become an argument, so that they are part of what the user is asked to approve."""
    if call.tool != "workbook_edit":
        return
    from tallyclaw.workbooks.copies import losses

    path = await in_thread(_workbook, run, call.arguments["file"])
    # A copy has already lost all that it will.
    lost = [] if path in made_files(run) and _A_COPY.search(path.stem) else await in_thread(losses, path)
    call.arguments |= {"file": path.name, "losses": lost}
    warning = f"An edited copy of {path.name} cannot keep everything. {' '.join(lost)} The original stays as it is."
    if lost and all(each.text != warning for each in run.log.events(Notice)):
        run.emit(Notice(text=warning, warning=True))


async def _waits_if_it_loses(_: RunContext, arguments: dict[str, Any]) -> Effect:
    return "workspace" if arguments["losses"] else "own"


@tools.add(effect=_waits_if_it_loses)
async def workbook_edit(
    run: RunContext,
    edits: Annotated[list[Edit], Field(min_length=1, max_length=500)],
    file: str = "",
    losses: SkipJsonSchema[Sequence[str]] = (),
) -> ToolOutput:
    """Edit a copy of a workbook, keeping its styles and formulas. By default, the latest one with its edits so far.

    The user is first asked about anything that the copy would lose.
    """
    from tallyclaw.workbooks.editing import edit_workbook

    original = await in_thread(_workbook, run, file)
    path = new_output(run, f"{_stem(original)}-edited", original.suffix.lower())
    done, cautions = await in_thread(edit_workbook, original, edits, run.service(Evidence).result, path)
    saved = f"The edited copy is `{path.name}`, and the original is unchanged."
    return _delivered(path, " ".join([*done, saved, *losses]), cautions)


def _workbook(run: RunContext, name: str) -> Path:
    given = [each for each in given_files(run) if each.suffix.lower() in (*SUFFIXES, *_NOT_EDITABLE)]
    made = [each for each in made_files(run) if each.suffix in SUFFIXES]
    if name or not (given or made):
        path = file_named(run, name, (*SUFFIXES, *_NOT_EDITABLE) if given else SUFFIXES)
    elif given:
        # A file that was sent again, or saved again, is newer than the copies of it.
        copies = [each for each in made if _A_COPY.search(each.stem) and _stem(each) == _stem(given[-1])]
        path = max([given[-1], *copies[-1:]], key=lambda each: each.stat().st_mtime)
    else:
        path = made[-1]
    if path.suffix.lower() in _NOT_EDITABLE:
        raise UsageError(f"{path.name} can be read, but not edited. Save it as .xlsx first.")
    return path


def _stem(path: Path) -> str:
    return table_name(_A_COPY.sub("", path.stem))[:_LONGEST_STEM].strip("_")


def _delivered(path: Path, text: str, cautions: Sequence[str]) -> ToolOutput:
    notices = (Notice(text=caution.replace("`", ""), warning=True) for caution in cautions)
    told = f"\n\nThe user has been told: {' '.join(cautions)}" * bool(cautions)
    return ToolOutput(Text.plain(text + told), shown=(handed_over(path), *notices))
