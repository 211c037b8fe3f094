"""The commands about the MCP servers whose tools we use."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from tallyclaw.cli.options import AsJson, Name, open_app
from tallyclaw.errors import NotFound, UsageError

servers = typer.Typer(rich_markup_mode=None)
commands = typer.Typer()
commands.add_typer(servers, name="mcp-servers")


@servers.callback(invoke_without_command=True)
def list_servers(context: typer.Context, as_json: AsJson = False) -> None:
    """List the MCP servers that the agent uses, or change them."""
    if context.invoked_subcommand is None:
        from tallyclaw.cli.mcp_client_view import show_servers

        with open_app() as app:
            show_servers(entries := app.mcp.all(), as_json=as_json)
        if not (entries or as_json):
            typer.echo("There is none. Add one with `tallyclaw mcp-servers add`.", err=True)


@servers.command()
def add(
    name: Name,
    target: Annotated[
        list[str],
        typer.Argument(
            metavar="URL | -- COMMAND...", show_default=False, help="Its address, or the command that starts it."
        ),
    ],
    env: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="For a command.")] = None,
    header: Annotated[list[str] | None, typer.Option(metavar="'NAME: VALUE'", help="For a URL.")] = None,
    about: Annotated[str, typer.Option(metavar="TEXT", help="What it is for, as the model is told.")] = "",
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="To start, and for each call.")] = 60,
) -> None:
    """Add a server, or replace the one of that name."""
    from tallyclaw.addresses import is_address
    from tallyclaw.cli.mcp_client_view import connect
    from tallyclaw.integrations.mcp.definitions import checked_name, definition_of

    command, *arguments = target
    if is_address(command) and not (arguments or env):
        place = {"url": command, "headers": _pairs(header, ":", "--header")}
    elif not (is_address(command) or header):
        place = {"command": command, "args": arguments, "env": _pairs(env, "=", "--env"), "cwd": str(Path.cwd())}
    else:
        raise UsageError("Give a URL, with --header, or a command and its arguments, with --env.")
    definitions = {checked_name(name): definition_of(name, {**place, "about": about, "timeout": timeout})}
    with open_app() as app:
        connect(app.mcp, app.mcp.add(definitions), definitions)


@servers.command("import")
def import_servers(file: Annotated[Path, typer.Argument(metavar="FILE", help="- is standard input.")]) -> None:
    """Add the servers of an mcpServers JSON file."""
    from tallyclaw.cli.mcp_client_view import connect
    from tallyclaw.integrations.mcp.definitions import definitions_in

    try:
        content = sys.stdin.buffer.read() if str(file) == "-" else file.expanduser().read_bytes()
        found = definitions_in(content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8"))
    except (OSError, UnicodeDecodeError) as error:
        raise UsageError(f"Cannot read {file}: {getattr(error, 'strerror', 'it is not UTF-8')}.") from error
    # A relative path in it is meant from its own folder.
    folder = file.expanduser().absolute().parent
    definitions = {
        name: each.model_copy(update={"cwd": each.cwd or str(folder)}) if each.command else each
        for name, each in found.items()
    }
    with open_app() as app:
        connect(app.mcp, app.mcp.add(definitions), definitions)


@servers.command()
def refresh(name: Name) -> None:
    """Start a server, and list its tools again."""
    from tallyclaw.cli.mcp_client_view import connect

    with open_app() as app:
        connect(app.mcp, app.mcp.refresh(name), [name])


@servers.command()
def trust(
    name: Name,
    tools: Annotated[list[str] | None, typer.Argument(metavar="[TOOL...]", help="All, if none is named.")] = None,
    revoke: Annotated[bool, typer.Option("--revoke", help="Ask for approval again.")] = False,
) -> None:
    """Let a server's tools run without approval, until they change."""
    from tallyclaw.cli.mcp_client_view import show_servers

    with open_app() as app:
        known = {tool.name: tool.fingerprint for tool in app.mcp.get(name).tools}
        if unknown := [each for each in tools or () if each not in known]:
            raise NotFound(f'"{name}" has no tool "{unknown[0]}". It has: {", ".join(known) or "none"}.')
        app.mcp.trust(name, [known[each] for each in tools or known], is_trusted=not revoke)
        show_servers({name: app.mcp.get(name)})


@servers.command()
def remove(name: Name) -> None:
    """Forget a server, with its keys."""
    with open_app() as app:
        app.mcp.remove(name)


def _pairs(given: list[str] | None, between: str, option: str) -> dict[str, str]:
    parts = [each.partition(between) for each in given or ()]
    if not all(name.strip() and mark for name, mark, _ in parts):
        raise UsageError(f'{option} takes a name, "{between}" and a value.')
    return {name.strip(): value.strip() for name, _, value in parts}
