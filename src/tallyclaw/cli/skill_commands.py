"""The commands that list skills and manage them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from tallyclaw.cli.options import AsJson, Name, open_app
from tallyclaw.errors import UsageError

if TYPE_CHECKING:
    from tallyclaw.skills.cabinet import Cabinet

commands = typer.Typer()
skills = typer.Typer(rich_markup_mode=None)
commands.add_typer(skills, name="skills")


@skills.callback(invoke_without_command=True)
def list_skills(context: typer.Context, as_json: AsJson = False) -> None:
    """List and manage skills."""
    if context.invoked_subcommand is None:
        from tallyclaw.cli.skill_view import show_skills

        with open_app() as app:
            show_skills(app.cabinet(), as_json=as_json)


@skills.command()
def show(name: Name, as_json: AsJson = False) -> None:
    """Print a skill, with how it stands and its versions."""
    from tallyclaw.cli.skill_view import show_skill

    with open_app() as app:
        show_skill(app.cabinet(), name, as_json=as_json)


@skills.command()
def install(name: Name) -> None:
    """Copy one of the library's to your folder, to edit."""
    with _changing(name) as cabinet:
        cabinet.install(name)


@skills.command()
def promote(name: Name, yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False) -> None:
    """Read a draft whole, and put it to use."""
    from tallyclaw.cli.pack_view import show_whole

    with _changing(name) as cabinet:
        if (draft := cabinet.get(name)).is_draft:
            show_whole(draft.skill)
            if not yes:
                typer.confirm(f"Let models follow {name}, and run its code confined?", abort=True, err=True)
            if cabinet.get(name).skill.files != draft.skill.files:
                raise UsageError(f'"{name}" has changed since it was shown. Read it again.')
        cabinet.promote(name)


@skills.command()
def pin(name: Name, off: Annotated[bool, typer.Option("--off", help="Unpin it.")] = False) -> None:
    """Keep a skill from decaying."""
    with _changing(name) as cabinet:
        cabinet.pin(name, not off)


@skills.command()
def boost(name: Name) -> None:
    """Raise a skill's score."""
    with _changing(name) as cabinet:
        cabinet.boost(name)


@skills.command()
def delete(name: Name) -> None:
    """Delete a skill. It can be restored."""
    from tallyclaw.cli import screen

    with open_app() as app:
        folder = app.cabinet().delete(name)
    screen.note(f"Deleted {name}. Its folder is now {folder}")


@skills.command()
def restore(name: Name) -> None:
    """Bring a deleted skill back."""
    with _changing(name) as cabinet:
        cabinet.restore(name)


@skills.command()
def diff(
    name: Name,
    old: Annotated[int | None, typer.Argument(metavar="OLD", help="The version before NEW, if none is given.")] = None,
    new: Annotated[int | None, typer.Argument(metavar="NEW", help="The newest, if none is given.")] = None,
) -> None:
    """Compare two versions of a skill."""
    from tallyclaw.cli.skill_view import show_diff

    with open_app() as app:
        show_diff(app.cabinet(), name, old, new)


@skills.command()
def revert(name: Name, version: Annotated[int, typer.Argument(metavar="VERSION", show_default=False)]) -> None:
    """Go back to an earlier version, as a new one."""
    with _changing(name) as cabinet:
        cabinet.revert(name, version)


@skills.command()
def choose(
    names: Annotated[str, typer.Argument(metavar="A,B", help='Or "all", or "none".', show_default=False)],
    session: Annotated[str | None, typer.Option(metavar="ID", help="For this chat.")] = None,
    project: Annotated[str | None, typer.Option(metavar="NAME", help="For every chat of this project.")] = None,
) -> None:
    """Choose the skills that a chat or a project may use."""
    from tallyclaw.cli import screen

    if bool(session) == bool(project):
        raise UsageError("Give either --session or --project.")
    chosen = None if names == "all" else [] if names == "none" else [*filter(None, map(str.strip, names.split(",")))]
    with open_app() as app:
        app.cabinet().choose("chat" if session else "project", session or project or "", chosen)
    screen.note(f"{session or project} may use {'every skill' if chosen is None else ', '.join(chosen) or 'no skill'}.")


@contextmanager
def _changing(name: str) -> Iterator["Cabinet"]:
    """Says how the skill stands afterwards."""
    from tallyclaw.cli import screen
    from tallyclaw.cli.skill_view import summary_of

    with open_app() as app:
        yield (cabinet := app.cabinet())
        screen.note(summary_of(cabinet.get(name)))
