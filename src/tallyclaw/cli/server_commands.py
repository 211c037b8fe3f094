"""The commands that serve the home, and that copy it."""

from pathlib import Path
from typing import Annotated

import typer

from tallyclaw.cli.options import AsJson, OptionalSources, open_app
from tallyclaw.cli.reading_options import with_reading_options
from tallyclaw.sources.options import ReadOptions

commands = typer.Typer()


@commands.command()
@with_reading_options
def serve(
    sources: OptionalSources = None,
    port: Annotated[int | None, typer.Option(metavar="N", min=0, max=65535, help="8765, unless it is set.")] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Open no browser.")] = False,
    api_only: Annotated[bool, typer.Option("--api-only", help="Serve the API without the console.")] = False,
    *,
    reading: ReadOptions,
) -> None:
    """Start the console and the API, as `tallyclaw` alone does."""
    from tallyclaw.server import serving

    with open_app(port=port) as app:
        scope = [app.library.source(each, reading) for each in sources or ()]
        serving.serve(app, scope, opens_browser=not no_browser, with_console=not api_only)


@commands.command()
@with_reading_options
def mcp(sources: OptionalSources = None, *, reading: ReadOptions) -> None:
    """Be an MCP server on standard input and output."""
    import asyncio
    import signal

    from tallyclaw.live_settings import LiveSettings
    from tallyclaw.mcp_server.protocol import serve_on_stdio, server_for
    from tallyclaw.shelf import Shelf
    from tallyclaw.sources.finding import find_files

    with open_app() as app:
        scope = [app.library.source(each, reading) for each in sources or ()]
        for source in scope:
            find_files(source)
        # KeyboardInterrupt would wait for the thread that reads the input.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        asyncio.run(serve_on_stdio(server_for(app, Shelf(app, scope), LiveSettings(app))))


@commands.command()
def token() -> None:
    """Print the token that signs a browser or a program in."""
    from tallyclaw.server.access import token_for

    with open_app() as app:
        print(token_for(app.settings))


@commands.command()
def backup(
    file: Annotated[Path | None, typer.Argument(metavar="FILE", help="By default, in the home's `backups`.")] = None,
    with_keys: Annotated[bool, typer.Option("--with-keys", help="Include .env, the token and passwords.")] = False,
    as_json: AsJson = False,
) -> None:
    """Save chats, results, uploads and settings as one zip file."""
    from tallyclaw.backups import back_up
    from tallyclaw.cli import screen

    with open_app() as app:
        path = back_up(app.store, file and file.expanduser().absolute(), with_keys=with_keys)
    if as_json:
        screen.print_json({"path": str(path)})
    else:
        print(path)


@commands.command()
def restore(file: Annotated[Path, typer.Argument(metavar="FILE", show_default=False)], as_json: AsJson = False) -> None:
    """Put a backup in the home's place.

    What is stored now is backed up first.
    """
    from tallyclaw.backups import restore as restore_from
    from tallyclaw.cli import screen

    with open_app() as app:
        earlier = restore_from(app.store, file.expanduser())
    if as_json:
        screen.print_json({"replaced": earlier and str(earlier)})
    else:
        print(f"Restored {file}." + f" What it replaced is in {earlier}" * bool(earlier))
