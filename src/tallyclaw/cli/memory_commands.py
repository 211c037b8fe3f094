"""The commands about memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from tallyclaw.cli.options import AsJson, open_app

if TYPE_CHECKING:
    from tallyclaw.app import App
    from tallyclaw.memory.recollection import Recollection

memory = typer.Typer(rich_markup_mode=None)
commands = typer.Typer()
commands.add_typer(memory, name="memory")

InProject = Annotated[str | None, typer.Option("--project", metavar="NAME", help="That project's memory.")]
Words = Annotated[str, typer.Argument(metavar="TEXT", show_default=False)]
Sort = Literal["preference", "persona", "instruction", "user", "knowledge", "dataset"]


@memory.callback(invoke_without_command=True)
def list_memory(context: typer.Context, project: InProject = None, as_json: AsJson = False) -> None:
    """List what is remembered, or change it."""
    if context.invoked_subcommand is None:
        from tallyclaw.cli.memory_view import show_memory

        with _opened(context, project) as (app, held):
            show_memory(app, held, as_json=as_json)


@memory.command()
def add(
    context: typer.Context,
    text: Words,
    kind: Annotated[Sort | None, typer.Option(help="Told from its wording, if not given.")] = None,
    project: InProject = None,
) -> None:
    """Remember something."""
    from tallyclaw.cli import screen
    from tallyclaw.memory.entries import Kind
    from tallyclaw.memory.statements import kind_of

    with _opened(context, project) as (_, held):
        entry = held.add(Kind(kind) if kind else kind_of(text), text)
        screen.note(f"Remembered as {entry.kind}: {entry.id}")


@memory.command()
def edit(
    context: typer.Context,
    entry_id: Annotated[str, typer.Argument(metavar="ID", show_default=False)],
    text: Words,
    project: InProject = None,
) -> None:
    """Reword a memory."""
    from tallyclaw.cli import screen

    with _opened(context, project) as (_, held):
        screen.note(f"It is now {held.edit(entry_id, text).id}")


@memory.command()
def delete(
    context: typer.Context,
    ids: Annotated[list[str], typer.Argument(metavar="ID...", show_default=False)],
    project: InProject = None,
) -> None:
    """Forget memories."""
    with _opened(context, project) as (_, held):
        held.forget([*map(held.entry, ids)])


@memory.command()
def clear(
    context: typer.Context,
    project: InProject = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
) -> None:
    """Forget everything. The chats stay, but are no longer searched."""
    with _opened(context, project) as (_, held):
        if not yes:
            typer.confirm(f"Forget all that is in {held.store.place(held.project_id)}?", abort=True, err=True)
        held.clear()


@memory.command()
def search(context: typer.Context, text: Words, project: InProject = None, as_json: AsJson = False) -> None:
    """Search memory and old chats."""
    from tallyclaw.cli.memory_view import show_hits

    with _opened(context, project) as (app, held):
        show_hits(app, held, text, as_json=as_json)


@memory.command()
def archive(session: Annotated[str, typer.Argument(metavar="ID", show_default=False)]) -> None:
    """Take a chat's messages out of its next requests. Memory still finds them."""
    from tallyclaw.cli import screen
    from tallyclaw.memory.archiving import archive_chat
    from tallyclaw.wording import counted

    with open_app() as app:
        screen.note(f"Archived {counted(archive_chat(app.records, session), 'turn')}.")


@memory.command()
def me(
    revert: Annotated[int | None, typer.Option(metavar="VERSION", help="Go back to this version.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show the model of you, with its versions."""
    from tallyclaw.cli.memory_view import show_portraits

    with open_app() as app:
        if revert is not None:
            app.memory().portraits.revert(revert)
        show_portraits(app.memory(), as_json=as_json)


@contextmanager
def _opened(context: typer.Context, project: str | None) -> Iterator[tuple["App", "Recollection"]]:
    """--project may also stand before the subcommand."""
    project = project or (context.parent.params.get("project") if context.parent else None)
    with open_app() as app:
        yield app, app.memory(app.records.projects.get(project).id if project else None)
