"""The browser's tools. A host is approved once in each chat, and whatever submits a form, every time."""

from dataclasses import asdict
from typing import Annotated, Any

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from tallyclaw.agent.context import RunContext
from tallyclaw.agent.stages import BeforeTool, ToolOutput
from tallyclaw.agent.tools import Effect, Toolset
from tallyclaw.integrations.browser.browsers import Browsers
from tallyclaw.integrations.browser.session import Session
from tallyclaw.integrations.browser.steps import is_approved, step, tables
from tallyclaw.models.messages import Text
from tallyclaw.network.tools import guard_of

tools = Toolset(
    "browser",
    "open web pages, click, type, and take their tables",
    is_available=lambda given: given.browser.enabled,
    reaches_out=True,
)
Target = Annotated[str, Field(min_length=1, max_length=1000, description="A ref such as e12, or a CSS selector.")]
Typed = Annotated[str, Field(max_length=10_000)]
FilledIn = SkipJsonSchema[str]


async def _reaches(run: RunContext, arguments: dict[str, Any]) -> Effect:
    return "own" if is_approved(run)(guard_of(run).checked(arguments["url"])) else "outside"


@tools.add(effect=_reaches)
async def browser_open(run: RunContext, url: str) -> ToolOutput:
    """Open a page, and get its outline. A data file that is downloaded, by any step, becomes a table."""
    address = str(guard_of(run).checked(url))
    await run.service(Browsers).start(run)
    return await step(run, lambda session: session.watch("open", url=address))


@tools.add(effect=_reaches)
async def browser_allow(_run: RunContext, url: str) -> ToolOutput:
    """Let pages reach the host of this URL, which a page needs. Then open the page again."""
    return ToolOutput(Text.plain("Pages in this chat may now reach it."))


@tools.add(effect="own", stays_here=True)
async def browser_read(run: RunContext, start: int = 0) -> ToolOutput:
    """Get the page's outline as it is now, from character `start`."""
    return await step(run, None, start=start)


@tools.add(effect="own")
async def browser_click(run: RunContext, target: Target) -> ToolOutput:
    """Click something."""
    return await step(run, lambda session: session.call("browser_click", target=target))


@tools.add(effect="own")
async def browser_type(run: RunContext, target: Target, text: Typed, enter: bool = False) -> ToolOutput:
    """Fill a field in, and with `enter` press Enter."""
    return await step(
        run, lambda session: session.call("browser_type", target=target, text=text, submit=enter), types=text
    )


@tools.add(effect="own")
async def browser_select(run: RunContext, target: Target, options: list[Typed]) -> ToolOutput:
    """Choose in a drop-down list."""
    return await step(run, lambda session: session.call("browser_select_option", target=target, values=options))


@tools.add(effect="own", stays_here=True)
async def browser_tables(run: RunContext, name: Annotated[str, Field(pattern=r"^[^\W_][\w -]{0,39}$")]) -> ToolOutput:
    """Make the tables that the page shows tables of this chat, under this name. Query them for any figure."""
    return await tables(run, name)


@tools.add(effect="outside")
async def browser_submit(
    run: RunContext, number: int, method: FilledIn = "", url: FilledIn = "", sends: FilledIn = ""
) -> ToolOutput:
    """Send a form or a request that was held back, once the user has approved it."""

    async def release(session: Session) -> None:
        session.has_given_input = True
        await session.watch("release", number=number)

    return await step(run, release)


@tools.after(BeforeTool)
async def show_what_would_be_sent(run: RunContext, before: BeforeTool) -> None:
    """The user approves the request itself, as the browser made it, and not the model's word for it."""

    async def held(session: Session) -> dict[int, dict[str, Any]]:
        return {each.number: asdict(each) for each in session.held}

    if before.tool == browser_submit.__name__:
        if request := (await run.service(Browsers).use(run, held)).get(before.arguments["number"]):
            guard_of(run).checked(request["url"])
            before.arguments = request
        else:
            before.refusal = "nothing is held back under that number. Fill the form in, and send it again."
