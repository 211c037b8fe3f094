"""The tools that list a form's fields, fill it, and read filled ones back."""

from tallyclaw.agent.context import RunContext
from tallyclaw.agent.stages import ToolOutput
from tallyclaw.agent.tools import Toolset
from tallyclaw.threads import in_thread

tools = Toolset("forms", about="fill forms")


@tools.add(effect="read")
async def form_fields(run: RunContext, form: str = "") -> ToolOutput:
    """List the fields of a PDF form, or of a Word or Excel template. `form` names its file, if there are several."""
    from tallyclaw.forms.chat import list_fields

    return await in_thread(list_fields, run, form)


@tools.add(effect="own")
async def form_fill(
    run: RunContext,
    form: str = "",
    table: str | None = None,
    values: dict[str, str] | None = None,
    columns: dict[str, str] | None = None,
) -> ToolOutput:
    """Fill a copy of a form for each row of a table or result, or one copy from `values` (by field or label).

    With both, `values` go into every copy. Give only values that the user gave. Columns find their fields by name or
    printed label; `columns` gives a field another column, or "" for none.
    """
    from tallyclaw.forms.chat import fill

    is_guided = not (await run.model.traits()).calls_tools
    return await in_thread(fill, run, form, table, values or {}, columns or {}, is_answer=is_guided)


@tools.add(effect="own")
async def form_read(run: RunContext, forms: list[str] | None = None, blank: str = "") -> ToolOutput:
    """Read filled forms into a table: these files, or else all. `blank` is their Word or Excel template."""
    from tallyclaw.data.tools import announced
    from tallyclaw.forms.chat import read_back

    result, shown = await in_thread(read_back, run, forms or (), blank)
    output = await announced(run, result)
    return ToolOutput(output.text, output.brief, shown=(*output.shown, *shown))
