"""The tools that look at tables and query them."""

from importlib.resources import files
from typing import Literal

from tallyclaw.agent.context import RunContext
from tallyclaw.agent.stages import SystemPrompt, ToolOutput
from tallyclaw.agent.tools import Toolset
from tallyclaw.data.events import ResultMade
from tallyclaw.data.grid import grid
from tallyclaw.data.outputs import hand_over, new_output
from tallyclaw.data.previews import brief, preview
from tallyclaw.data.schemas import described_table, overview, profiled, written
from tallyclaw.errors import UsageError
from tallyclaw.evidence.record import Evidence
from tallyclaw.evidence.saving import save_result
from tallyclaw.models.messages import Text
from tallyclaw.query.catalog import Catalog
from tallyclaw.query.finding import find_value
from tallyclaw.query.profile import profile_column
from tallyclaw.query.tables import Column, Table, suggest
from tallyclaw.quoting import quote_name
from tallyclaw.threads import in_thread

PREVIEW_ROWS = 5
MOST_PROFILED = 40
MOST_MATCHES = 20

tools = Toolset("data")
_PROMPTS = ("prompt.md", "prompt_without_values.md")
_LOOK_AGAIN = Text.plain("Call it again to see this.")
_HIDDEN = "The privacy setting hides cell values. Use data_describe, and filter with ILIKE."


@tools.after(SystemPrompt)
async def explain_data(run: RunContext, prompt: SystemPrompt) -> None:
    rules, blind = (files("tallyclaw.data").joinpath(name).read_text("utf-8").strip() for name in _PROMPTS)
    tables = await in_thread(overview, run.service(Catalog), await run.room())
    prompt.parts += [Text.plain(rules), Text.cells("", blind), tables]


@tools.add(effect="read")
async def data_query(run: RunContext, sql: str) -> ToolOutput:
    """Run one read-only DuckDB query over the tables and earlier results (result_1, ...)."""
    evidence = run.service(Evidence)
    result = await in_thread(evidence.query, sql)
    run.emit(ResultMade(result_id=result.id, name=result.name, row_count=result.row_count))
    text = await in_thread(preview, result, evidence.catalog.engine, run.settings.privacy, await run.room())
    return ToolOutput(text, brief(result))


@tools.add(effect="read")
async def data_list(run: RunContext, matching: str = "") -> ToolOutput:
    """List the tables, or those with `matching` in their name or a column's."""
    lines = [
        f"{written(table.name)}: {table.row_count:,} rows, {len(table.columns)} columns"
        for table in run.service(Catalog).tables
        if any(matching.lower() in name.lower() for name in (table.name, *(column.name for column in table.columns)))
    ]
    return ToolOutput(Text.plain("\n".join(lines) or "No table."), _LOOK_AGAIN)


@tools.add(effect="read")
async def data_describe(run: RunContext, table: str, matching: str = "") -> ToolOutput:
    """A table's columns and types, or those with `matching` in their name."""
    catalog = run.service(Catalog)
    found = catalog.table(table)
    text = await in_thread(described_table, catalog, found, _columns(found, matching), await run.room())
    return ToolOutput(text, _LOOK_AGAIN)


@tools.add(effect="read")
async def data_preview(run: RunContext, table: str) -> ToolOutput:
    """A table's first rows."""
    catalog = run.service(Catalog)
    found = catalog.table(table)
    rows = await in_thread(catalog.engine.rows, f"FROM {quote_name(found.name)} LIMIT {PREVIEW_ROWS}")
    text = grid([column.name for column in found.columns], rows, found.row_count, await run.room())
    return ToolOutput(Text.cells(text, _HIDDEN), _LOOK_AGAIN)


@tools.add(effect="read")
async def data_profile(run: RunContext, table: str, matching: str = "") -> ToolOutput:
    """Blanks, distinct counts, ranges and common values of a table's columns."""
    catalog = run.service(Catalog)
    found = catalog.table(table)
    columns = _columns(found, matching)
    lines = [profiled(await in_thread(profile_column, catalog.engine, found, each)) for each in columns[:MOST_PROFILED]]
    more = f"PARTIAL: {len(columns) - MOST_PROFILED} more columns." * (len(columns) > MOST_PROFILED)
    return ToolOutput(Text.join([*lines, more]), _LOOK_AGAIN)


@tools.add(effect="read")
async def data_find(run: RunContext, value: str, table: str | None = None) -> ToolOutput:
    """Find which columns hold a value, and how it is spelled there."""
    catalog = run.service(Catalog)
    matches = await in_thread(find_value, catalog.engine, [catalog.table(table)] if table else catalog.tables, value)
    rows = [(match.table, match.column, match.value, match.rows) for match in matches[:MOST_MATCHES]]
    text = grid(("table", "column", "value", "rows"), rows, len(matches), await run.room()) if rows else "Not found."
    return ToolOutput(Text.cells(text, _HIDDEN), _LOOK_AGAIN)


@tools.add(effect="read")
async def result_save(
    run: RunContext, result: str, name: str = "", file_type: Literal["csv", "parquet", "xlsx"] = "csv"
) -> ToolOutput:
    """Save every row of a result as a new file for the user."""
    found = run.service(Evidence).result(result)
    path = new_output(run, name or found.name, f".{file_type}")
    await in_thread(save_result, found, path)
    hand_over(run, path)
    return ToolOutput(Text.plain(f"Saved {path.name}. The user is shown where."))


def _columns(table: Table, matching: str) -> list[Column]:
    if columns := [column for column in table.columns if matching.lower() in column.name.lower()]:
        return columns
    advice = suggest(matching, [column.name for column in table.columns], noun="columns")
    raise UsageError(f'No column of {table.name} has "{matching}" in its name. {advice}')
