"""The tools that clean a table. They write new files, and never the user's."""

from typing import Any, Literal

from tallyclaw.agent.context import RunContext
from tallyclaw.agent.stages import ToolOutput
from tallyclaw.agent.tools import Toolset
from tallyclaw.threads import in_thread

tools = Toolset("cleaning", about="clean or reshape a table")


@tools.add(effect="read")
async def clean_propose(run: RunContext, table: str) -> ToolOutput:
    """List the safe steps that would clean a table, and numbered suggestions that are the user's to decide."""
    from tallyclaw.cleaning.chat import propose

    return await in_thread(propose, run, table)


@tools.add(effect="own")
async def clean_apply(
    run: RunContext,
    table: str,
    steps: list[dict[str, Any]] | None = None,
    take: list[int] | None = None,
    recipe: str = "",
    file_type: Literal["csv", "xlsx", "parquet"] | None = None,
) -> ToolOutput:
    """Clean a table into a new file and table, with a log and a recipe. Alone, it takes the safe steps. On a cleaned
    table it adds steps. `take` numbers suggestions; `recipe` replays a recipe file of the chat, or "last". Fill or drop
    only what the user asked for. A step is {"step": KIND, ...}:
    fix {what: safe|spaces|blanks|spellings|units|numbers|dates|outliers, column?} finds the changes itself;
    replace {column, values: {old: new}}; blank {column, values}; case {column, to: upper|lower|title};
    convert {column, to: number|date|text, dates?: dmy|mdy, decimal?: point|comma}; units {column, to: kg};
    fill {column, value or using: previous|mean|median|commonest}; duplicates {columns?, keep?: first|last};
    drop_blanks {columns?}; outliers {column, action: flag|drop}; drop_columns {columns}; rename {column, to};
    split {column, into: [names], separator?}; join {columns, into, separator?};
    long {keep: [columns], names, values}; wide {names, values}."""
    from tallyclaw.cleaning.chat import apply

    return await in_thread(apply, run, table, steps or (), take or (), recipe, file_type)
