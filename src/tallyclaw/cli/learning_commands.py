"""The commands that run a learned procedure, and find new ones."""

from typing import Annotated

import typer

from tallyclaw.cli.options import AsJson, ChartOut, OptionalSources, Out, Session, Yes, open_app, pairs_in
from tallyclaw.cli.reading_options import with_reading_options
from tallyclaw.sources.options import ReadOptions

commands = typer.Typer()


@commands.command()
@with_reading_options
def run(
    name: Annotated[str, typer.Argument(metavar="NAME", show_default=False)],
    sources: OptionalSources = None,
    pairs: Annotated[
        list[str] | None, typer.Option("--set", metavar="PARAMETER=VALUE", help="A table, a column or a value.")
    ] = None,
    session: Session = None,
    out: Out = None,
    chart: ChartOut = None,
    yes: Yes = False,
    as_json: AsJson = False,
    *,
    reading: ReadOptions,
) -> None:
    """Run a learned procedure, with no model."""
    from tallyclaw.cli.asking import Conversation, finish
    from tallyclaw.cli.exports import Exports
    from tallyclaw.cli.opening import settled_sources
    from tallyclaw.procedures import question_for

    arguments = pairs_in(pairs)
    with open_app() as app:
        scope = app.scope_of(session, settled_sources(app, sources, reading))
        conversation, exports = Conversation(app, session, approves_workspace=yes), Exports(out, chart, scope)
        outcome = conversation.ask(question_for(app, name, arguments, scope), scope)
        finish(exports.of_outcome(outcome), as_json=as_json)
        conversation.think_over(outcome)


@commands.command()
def mine(as_json: AsJson = False) -> None:
    """Search past runs for steps that recur, and keep them as drafts."""
    from tallyclaw.cli import screen
    from tallyclaw.procedures import mine_past_runs
    from tallyclaw.wording import counted

    with open_app() as app:
        haul = screen.waiting("Searching past runs", mine_past_runs, app)
    drafts = [
        {"name": each.standing.name, "description": each.standing.skill.description, "recurrences": each.recurrences}
        for each in haul.drafts
    ]
    if as_json:
        screen.print_json({"runs": haul.runs, "drafts": drafts, "unproved": haul.unproved})
        return
    for draft in drafts:
        screen.out().print(screen.plain("{name} ({recurrences} runs): {description}".format(**draft)), soft_wrap=True)
    unproved = f" {haul.unproved} more recurred, but did not replay." * bool(haul.unproved)
    screen.note(f"Kept {counted(len(drafts), 'draft')} from {counted(haul.runs, 'run')}.{unproved}")
