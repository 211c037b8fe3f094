"""The options that describe an autopilot, which `add` and `edit` share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import typer


@dataclass(frozen=True)
class Terms:
    cron: Annotated[str | None, typer.Option(metavar="EXPR", help='When it fires, such as "0 9 * * MON".')] = None
    zone: Annotated[
        str | None,
        typer.Option("--zone", "--tz", metavar="NAME", help="Such as Asia/Tokyo. By default, this machine's."),
    ] = None
    watch: Annotated[bool, typer.Option("--watch", help="Fire when one of its files changes.")] = False
    ask: Annotated[str | None, typer.Option(metavar="TEXT", help="The question to ask.")] = None
    agent: Annotated[str | None, typer.Option(metavar="NAME", help="Give the question to this named agent.")] = None
    team: Annotated[str | None, typer.Option(metavar="NAME", help="Give the question to this team.")] = None
    skill: Annotated[str | None, typer.Option(metavar="NAME", help="The skill to run.")] = None
    pairs: Annotated[list[str] | None, typer.Option("--set", metavar="PARAMETER=VALUE", help="For the skill.")] = None
    replay: Annotated[str | None, typer.Option(metavar="ID", help="An answer or a report, with no model.")] = None
    project: Annotated[str | None, typer.Option(metavar="NAME", help="Work in this project.")] = None
    to: Annotated[
        list[str] | None, typer.Option(metavar="WHERE", help="console, or a chat app as APP or APP:ROOM. Repeat it.")
    ] = None
    folder: Annotated[Path | None, typer.Option(metavar="PATH", help="Write a file there each time.")] = None
    file_format: Annotated[
        Literal["html", "pdf", "docx", "xlsx", "md"] | None,
        typer.Option("--format", help="That file's. By default, html."),
    ] = None
    keep_password: Annotated[
        bool, typer.Option("--keep-password", help="Keep the password in a database's address, for the server.")
    ] = False
    always: Annotated[bool, typer.Option("--always", help="Tell each time, which is the default.")] = False
    on_change: Annotated[bool, typer.Option("--on-change", help="Tell only when a figure has changed.")] = False
    above: Annotated[float | None, typer.Option(metavar="N", help="Tell when a figure rises above this.")] = None
    below: Annotated[float | None, typer.Option(metavar="N", help="Tell when a figure falls below this.")] = None
    figure: Annotated[str | None, typer.Option(metavar="WORDS", help="Of that figure's label.")] = None
    budget: Annotated[float | None, typer.Option(metavar="USD", min=0, help="For one run.")] = None
    stale_after: Annotated[
        float | None, typer.Option(metavar="HOURS", help="Report a source that has not changed for this long.")
    ] = None
