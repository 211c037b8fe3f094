"""The tools that run Python and work on notebooks."""

import builtins
from collections.abc import Callable, Iterator
from typing import Any

from tallyclaw.agent.context import RunContext
from tallyclaw.agent.stages import ToolOutput
from tallyclaw.agent.tools import Effect, Toolset
from tallyclaw.data.events import ResultMade
from tallyclaw.data.outputs import handed_over, new_output
from tallyclaw.data.previews import brief
from tallyclaw.errors import Conflict, UsageError
from tallyclaw.evidence.results import Result
from tallyclaw.models.messages import Text
from tallyclaw.models.sizes import ends_of
from tallyclaw.notebooks.cells import Cell, CellRan, NotebookChosen
from tallyclaw.notebooks.document import SUFFIX, Kind, Notebook
from tallyclaw.notebooks.lab import Lab, Ran, editing, open_notebook
from tallyclaw.notebooks.outputs import as_text, picture_in
from tallyclaw.store.events import Event, Notice
from tallyclaw.threads import in_thread
from tallyclaw.wording import counted
from tallyclaw.workspace.desk import Desk, runs_code
from tallyclaw.workspace.reporting import changes_files, copies_for_the_user, described

python = Toolset("python")
tools = Toolset("notebooks", "read, edit and run notebooks")

COLUMNS_NAMED = 12
TYPED_IN = "The chart's numbers were not read from a table, so they are unverified."
_HIDDEN = "The privacy setting hides what it printed. {{result_N}} shows the user a whole result."


@python.add(effect=runs_code)
async def python_run(run: RunContext, code: str, seconds: float | None = None) -> ToolOutput:
    """Run a Jupyter cell, for what SQL cannot do. Variables last. No network. It has pandas, scipy, statsmodels,
    sklearn and matplotlib. `import tallyclaw_data`: .table(name) and .sql(query) give DataFrames. Label what you print.
    """
    lab = run.service(Lab)
    return await in_thread(
        _run_and_tell, run, await run.room(), lambda: [lab.run_new(open_notebook(lab.desk), code, seconds)]
    )


async def _runs_cells(run: RunContext, arguments: dict[str, Any]) -> Effect:
    """An approval must show the code, and a cell's number does not."""
    if (effect := await runs_code(run, arguments)) == "outside":
        raise UsageError("Nothing confines code here, so the user must see each cell first. Pass it to python_run.")
    return effect


@tools.add(effect=_runs_cells)
async def cell_run(run: RunContext, number: int | None = None, seconds: float | None = None) -> ToolOutput:
    """Run a cell of the open notebook. With no number, restart Python and run them all, until one fails."""
    lab = run.service(Lab)

    def cells() -> Iterator[Ran]:
        path = open_notebook(lab.desk)
        notebook = Notebook.read(lab.desk.workspace.files, path)
        if number is None:
            lab.kernels.end(run.chat_id)
        for each in filter(notebook.is_code, range(1, len(notebook.cells) + 1)) if number is None else [number]:
            yield (ran := lab.run_cell(path, each, seconds))
            if ran.cell.failed:
                return

    return await in_thread(_run_and_tell, run, await run.room(), lambda: [*cells()])


@tools.add(effect="own")
async def notebook_create(run: RunContext, path: str) -> ToolOutput:
    """Make an empty notebook and open it. python_run adds its cells to the open notebook."""
    desk, path = run.service(Desk), path.removesuffix(SUFFIX) + SUFFIX

    def create() -> None:
        if desk.workspace.files.exists(path):
            raise Conflict(f'"{path}" exists already. Open it, or choose another name.')
        with editing(desk, path, "notebook_create"):
            pass

    await in_thread(create)
    return ToolOutput(Text.plain("It is open."), shown=(NotebookChosen(path=desk.workspace.files.name_of(path)),))


@tools.add(effect="own")
async def notebook_open(run: RunContext, path: str) -> ToolOutput:
    """Open a notebook of the workspace. None of its cells is run."""
    files = run.service(Desk).workspace.files
    notebook = await in_thread(Notebook.read, files, path)
    return ToolOutput(
        Text.plain(f"It has {len(notebook.cells)} cells."), shown=(NotebookChosen(path=files.name_of(path)),)
    )


@tools.add(effect="own")
async def notebook_close(run: RunContext) -> ToolOutput:
    """Close the open notebook, and end Python with its variables."""
    await in_thread(run.service(Lab).kernels.end, run.chat_id)
    return ToolOutput(Text.plain("It is closed."), shown=(NotebookChosen(path=None),))


@tools.add(effect="read")
async def notebook_read(run: RunContext, first: int = 1, count: int = 20) -> ToolOutput:
    """The open notebook's cells, numbered, with their outputs."""
    desk = run.service(Desk)
    notebook = await in_thread(Notebook.read, desk.workspace.files, path := open_notebook(desk))
    numbers = range(max(first, 1), len(notebook.cells) + 1)[: max(count, 1)]
    room = await run.room() // max(len(numbers) * 2, 1)
    cells = [_listed(notebook, number, room) for number in numbers]
    heading = (
        f"{path}: {'PARTIAL: ' * (len(numbers) < len(notebook.cells))}{len(numbers)} of {len(notebook.cells)} cells."
    )
    return ToolOutput(Text.cells("\n".join([heading, *cells])), Text.plain("Call it again to see this."))


@tools.add(effect="own")
async def cell_insert(run: RunContext, source: str, kind: Kind = "code", at: int | None = None) -> ToolOutput:
    """Add a cell to the open notebook without running it: as number `at`, or at the end."""
    return await _edit(run, "cell_insert", lambda notebook: notebook.insert(source, kind, at))


@tools.add(effect=changes_files)
async def cell_edit(run: RunContext, number: int, source: str) -> ToolOutput:
    """Replace a cell's source."""
    return await _edit(run, "cell_edit", lambda notebook: notebook.edit(number, source))


@tools.add(effect="own")
async def cell_move(run: RunContext, number: int, to: int) -> ToolOutput:
    """Move a cell, so that it is number `to`."""
    return await _edit(run, "cell_move", lambda notebook: notebook.move(number, to))


@tools.add(effect=changes_files)
async def cell_delete(run: RunContext, number: int) -> ToolOutput:
    """Delete a cell."""
    return await _edit(run, "cell_delete", lambda notebook: notebook.delete(number))


async def _edit(run: RunContext, cause: str, change: Callable[[Notebook], object]) -> ToolOutput:
    def edit() -> int:
        with editing(desk := run.service(Desk), open_notebook(desk), cause) as notebook:
            change(notebook)
        return len(notebook.cells)

    return ToolOutput(Text.plain(f"Done. The notebook has {await in_thread(edit)} cells."))


def _listed(notebook: Notebook, number: int, room: int) -> str:
    output = ends_of(as_text(notebook.outputs(number)), room)
    kind = "code" if notebook.is_code(number) else "markdown"
    return f"[{number}] {kind}\n{ends_of(notebook.source(number), room)}" + f"\n-> {output}" * bool(output)


def _run_and_tell(run: RunContext, room: int, work: Callable[[], list[Ran]]) -> ToolOutput:
    cells = work()
    results = [result for ran in cells for result in ran.results]
    return ToolOutput(
        Text.join([_told(ran, room * 3 // 4 // len(cells)) for ran in cells] or ["The notebook has no code."]),
        Text.join(map(brief, results)) if results else None,
        failed=any(ran.cell.failed for ran in cells),
        shown=tuple(event for ran in cells for event in _shown(run, ran)),
    )


def _told(ran: Ran, room: int) -> Text:
    cell = ran.cell
    output = ends_of(as_text(cell.outputs), room) or "It showed nothing." * (not cell.cause)
    kept = map(_kept, ran.results)
    warnings = dict.fromkeys(f"WARNING: {text}" for each in ran.results for text in each.warnings if text not in output)
    parts: list[Text | str] = [
        cell.note,
        cell.cause,
        Text.cells(output, _without_values(cell)),
        *kept,
        Text.cells("\n".join(warnings), ""),
    ]
    return Text.join([*parts, TYPED_IN * cell.draws_typed_data, described(ran.touched)])


def _kept(result: Result) -> Text:
    size, names = counted(result.row_count, "row"), [column.name for column in result.columns]
    listed = ", ".join([*names[:COLUMNS_NAMED], *["..."] * (len(names) > COLUMNS_NAMED)])
    return Text.cells(f"Kept as {result.name}: {size} of {listed}.", f"Kept as {result.name}: {size}.")


def _without_values(cell: Cell) -> str:
    """Code can make up an error's name, so only Python's own are told."""
    names = [each["ename"] for each in cell.outputs if each["output_type"] == "error"]
    return "".join(f"It raised {name if name in vars(builtins) else 'an error'}. " for name in names[:1]) + _HIDDEN


def _shown(run: RunContext, ran: Ran) -> Iterator[Event]:
    yield CellRan(cell_id=ran.cell.id)
    yield from (ResultMade(result_id=each.id, name=each.name, row_count=each.row_count) for each in ran.results)
    for kind, picture in filter(None, map(picture_in, ran.cell.outputs)):
        (path := new_output(run, "figure", f".{kind}")).write_bytes(picture)
        yield handed_over(path)
    yield from copies_for_the_user(run, ran.touched)
    yield from [Notice(text=TYPED_IN, warning=True)] * ran.cell.draws_typed_data
