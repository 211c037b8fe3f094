"""The tools that look at tables and query them."""

from importlib.resources import files
from typing import Literal

from tallyclaw.agent.context import RunContext
from tallyclaw.agent.events import Asked
from tallyclaw.agent.stages import SystemPrompt, ToolChoice, ToolOutput
from tallyclaw.agent.tools import Toolset
from tallyclaw.data.differences import compare
from tallyclaw.data.events import ResultMade
from tallyclaw.data.grid import grid
from tallyclaw.data.outputs import handed_over, new_output
from tallyclaw.data.passages import has_text, search
from tallyclaw.data.previews import brief, preview
from tallyclaw.data.remarks import remarks_on
from tallyclaw.data.schemas import described_table, overview, profiled, written
from tallyclaw.errors import UsageError
from tallyclaw.evidence.record import Evidence
from tallyclaw.evidence.results import Result
from tallyclaw.evidence.saving import save_result
from tallyclaw.models.messages import Text
from tallyclaw.query.finding import find_value
from tallyclaw.query.findings import examine
from tallyclaw.query.tables import Column, Table, suggest
from tallyclaw.quoting import quote_name
from tallyclaw.threads import in_thread

PREVIEW_ROWS = 5
MOST_PROFILED = 40
MOST_MATCHES = 20
MOST_PASSAGES = 5

tools = Toolset("data")
_PROMPTS = ("prompt.md", "prompt_without_values.md")
_LOOK_AGAIN = Text.plain("Call it again to see this.")
_HIDDEN = "The privacy setting hides cell values. Use data_describe, and filter with ILIKE."


@tools.after(SystemPrompt)
async def explain_data(run: RunContext, prompt: SystemPrompt) -> None:
    rules, blind = (files("tallyclaw.data").joinpath(name).read_text("utf-8").strip() for name in _PROMPTS)
    asked = " ".join(event.question for event in run.log.records.events.of_chat(run.chat_id, Asked)[-3:])
    tables = await in_thread(overview, run.service(Evidence).catalog, await run.room(), asked)
    prompt.parts += [Text.plain(rules), Text.cells("", blind), tables]


@tools.after(ToolChoice)
async def list_what_is_useful(run: RunContext, choice: ToolChoice) -> None:
    catalog = run.service(Evidence).catalog
    idle = {
        "document_search": not has_text(catalog),
        "data_diff": len({each.name for each in catalog.by_name.values()}) < 2,
    }
    choice.tools = [tool for tool in choice.tools if not idle.get(tool.name)]


@tools.add(effect="read")
async def data_query(run: RunContext, sql: str) -> ToolOutput:
    """Run one read-only SQL query over the tables and earlier results (result_1, ...)."""
    result = await in_thread(run.service(Evidence).query, sql)
    return await announced(run, result)


@tools.add(effect="read")
async def data_diff(run: RunContext, old: str, new: str, key: list[str] | None = None) -> ToolOutput:
    """The rows added, gone and changed between two versions of a table."""
    evidence = run.service(Evidence)
    found = await in_thread(compare, evidence, evidence.catalog.table(old), evidence.catalog.table(new), key or ())
    return await announced(run, found.result, str(found))


@tools.add(effect="read")
async def document_search(run: RunContext, words: str) -> ToolOutput:
    """Find passages in the documents' text, with their pages."""
    passages = await in_thread(search, run.service(Evidence).catalog, words, MOST_PASSAGES)
    text = "\n\n".join(f"{passage.place}: {passage.text}" for passage in passages) or "No passage has those words."
    return ToolOutput(Text.cells(text, "The privacy setting hides the documents' text."), _LOOK_AGAIN)


@tools.add(effect="read")
async def data_list(run: RunContext, matching: str = "") -> ToolOutput:
    """List the tables, or those with `matching` in their name or a column's."""
    lines = [
        f"{written(table.name)}: {table.size}, {len(table.columns)} columns"
        for table in run.service(Evidence).catalog.tables
        if any(matching.lower() in name.lower() for name in (table.name, *(column.name for column in table.columns)))
    ]
    return ToolOutput(Text.plain("\n".join(lines) or "No table."), _LOOK_AGAIN)


@tools.add(effect="read")
async def data_describe(run: RunContext, table: str, matching: str = "") -> ToolOutput:
    """A table's columns and types, or those with `matching` in their name."""
    catalog = run.service(Evidence).catalog
    found = catalog.table(table)
    text = await in_thread(described_table, catalog, found, _columns(found, matching), await run.room())
    return ToolOutput(text, _LOOK_AGAIN)


@tools.add(effect="read")
async def data_preview(run: RunContext, table: str) -> ToolOutput:
    """A table's first rows."""
    catalog = run.service(Evidence).catalog
    found = catalog.table(table)
    rows = await in_thread(catalog.router.all_rows, f"FROM {quote_name(found.name)} LIMIT {PREVIEW_ROWS}")
    text = grid(
        [column.name for column in found.columns],
        rows,
        found.row_count if found.is_counted else len(rows),
        await run.room(),
    )
    return ToolOutput(Text.cells(text, _HIDDEN), _LOOK_AGAIN)


@tools.add(effect="read")
async def data_profile(run: RunContext, table: str, matching: str = "") -> ToolOutput:
    """A table's blanks, ranges, common values, outliers, duplicates, keys and gaps."""
    catalog = run.service(Evidence).catalog
    found = catalog.table(table)
    columns = _columns(found, matching)
    findings = await in_thread(examine, catalog.engine, found, columns[:MOST_PROFILED])
    lines = [
        *(profiled(each.profile) for each in findings.columns),
        Text.cells("\n".join(remarks_on(found, findings)), ""),
    ]
    more = f"PARTIAL: {len(columns) - MOST_PROFILED} more columns." * (len(columns) > MOST_PROFILED)
    return ToolOutput(Text.join([*lines, more]), _LOOK_AGAIN)


@tools.add(effect="read")
async def data_find(run: RunContext, value: str, table: str | None = None) -> ToolOutput:
    """Find which columns hold a value, and how it is spelled there."""
    catalog = run.service(Evidence).catalog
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
    return ToolOutput(Text.plain(f"Saved {path.name}. The user is shown where."), shown=(handed_over(path),))


async def announced(run: RunContext, result: Result, heading: str = "") -> ToolOutput:
    text = await in_thread(
        preview, result, run.service(Evidence).catalog.router, run.settings.privacy, await run.room()
    )
    made = ResultMade(result_id=result.id, name=result.name, row_count=result.row_count)
    return ToolOutput(Text.join([heading, text]), brief(result), shown=(made,))


def _columns(table: Table, matching: str) -> list[Column]:
    if columns := [column for column in table.columns if matching.lower() in column.name.lower()]:
        return columns
    advice = suggest(matching, [column.name for column in table.columns], noun="columns")
    raise UsageError(f'No column of {table.name} has "{matching}" in its name. {advice}')
