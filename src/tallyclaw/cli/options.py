"""The arguments and options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from tallyclaw.errors import UsageError

if TYPE_CHECKING:
    from tallyclaw.app import App
    from tallyclaw.data_app import DataApp

Command = Callable[..., None]
_SOURCE = "A file, folder, glob, database URL or named dataset. NAME=SOURCE names its table."

Sources = Annotated[list[str], typer.Argument(metavar="SOURCE", help=_SOURCE, show_default=False)]
OptionalSources = Annotated[list[str] | None, typer.Argument(metavar="SOURCE", help=_SOURCE, show_default=False)]
Name = Annotated[str, typer.Argument(metavar="NAME", show_default=False)]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object, and nothing else.")]
Session = Annotated[str | None, typer.Option(metavar="ID", help="Go on with this chat, or start it under this id.")]
InProject = Annotated[str | None, typer.Option(metavar="NAME", help="Start the chat in this project.")]
Model = Annotated[str | None, typer.Option(metavar="PROVIDER:NAME", help="The model to use.")]
Privacy = Annotated[
    Literal["results", "aggregates", "schema"] | None, typer.Option(help="What a remote model may see.")
]
Yes = Annotated[
    bool, typer.Option("--yes", "-y", help="Approve plans, confined commands and changes to the workspace.")
]
Auto = Annotated[
    bool | None,
    typer.Option("--auto/--no-auto", help="From now on in this chat, approve plans and carry on.", show_default=False),
]
AgentName = Annotated[str | None, typer.Option("--agent", metavar="NAME", help="Give it to this named agent.")]
TeamName = Annotated[str | None, typer.Option("--team", metavar="NAME", help="Give it to this team.")]
Out = Annotated[Path | None, typer.Option(metavar="FILE", help="Save the whole result (.csv, .tsv, .parquet, .xlsx).")]
ChartOut = Annotated[Path | None, typer.Option(metavar="FILE", help="Save a chart of it (.png, .svg, .html, .json).")]


def with_options(name: str, gather: Callable[..., object]) -> Callable[[Command], Command]:
    """Gives a command the parameters of `gather` as options, and its result as `name`. Typer has no such groups."""
    added = [each.replace(kind=each.KEYWORD_ONLY) for each in inspect.signature(gather).parameters.values()]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gathering(**given: Any) -> None:
            gathered = gather(**{each.name: given.pop(each.name) for each in added})
            command(**given, **{name: gathered})

        parameters = [*(each for each in inspect.signature(command).parameters.values() if each.name != name), *added]
        vars(gathering)["__signature__"] = inspect.Signature(parameters)
        gathering.__annotations__ = {each.name: each.annotation for each in parameters}
        return gathering

    return decorate


def pairs_in(typed: list[str] | None) -> dict[str, str]:
    if odd := next((pair for pair in typed or () if "=" not in pair), None):
        raise UsageError(f'--set takes PARAMETER=VALUE, and "{odd[:80]}" has no "=".')
    return {key.strip(): value for key, _, value in (pair.partition("=") for pair in typed or ())}


def open_app(**overrides: object) -> "App":
    from tallyclaw.app import App
    from tallyclaw.settings import load_settings

    return App(load_settings(**overrides))


def open_data() -> "DataApp":
    from tallyclaw.data_app import DataApp
    from tallyclaw.settings import load_settings

    return DataApp(load_settings())
