"""Writing a report from a terminal."""

from collections.abc import Sequence
from pathlib import Path

from tallyclaw.app import App
from tallyclaw.cli import screen
from tallyclaw.cli.asking import Conversation, raise_if_failed
from tallyclaw.cli.exports import refuse_a_source
from tallyclaw.cli.opening import opened
from tallyclaw.errors import UsageError
from tallyclaw.evidence.marks import marked
from tallyclaw.evidence.passages import Passage
from tallyclaw.reports.document import Report
from tallyclaw.reports.drafting import of_an_answer
from tallyclaw.reports.overview import overview_of
from tallyclaw.reports.studio import check_report_path
from tallyclaw.reports.tools import ReportDrafted
from tallyclaw.sources.finding import Source

REQUEST = "Make this a report, and have it reviewed."


def write_report(
    app: App,
    given: Sequence[Source],
    question: str | None,
    out: Path | None,
    chat_id: str | None,
    *,
    yes: bool,
    as_json: bool,
) -> None:
    scope = app.scope_of(chat_id, given)
    if out:
        check_report_path(out)
        refuse_a_source(out, scope)
    chat_id, report = _asked(app, scope, question, chat_id, yes=yes) if question else _overview(app, scope, chat_id)
    studio = app.studio(chat_id)
    if out:
        screen.waiting("Saving", studio.export, report, out)
    if as_json:
        figures = (figure for passage in report.passages for figure in passage.figures)
        shown = [{"text": each.text, "status": each.status, "result_id": each.result_id} for each in figures]
        screen.print_json({"report_id": report.report_id, "figures": shown, "session_id": chat_id})
    else:
        show_passages(report.title, report.summary)
    for remark in (each for each in studio.standing(report).open if each.obstructs):
        screen.warn(remark.text)
    screen.note(f"Saved {out}. " * bool(out) + f"Run it again on new data: tallyclaw replay {report.report_id} SOURCE")


def show_passages(*passages: Passage) -> None:
    for passage in passages:
        text = screen.spelled(marked(passage.text, passage.figures)).replace("\xa0", " ")
        screen.out().print(screen.plain(f"{text}\n"), soft_wrap=True)


def _overview(app: App, scope: Sequence[Source], chat_id: str | None) -> tuple[str, Report]:
    catalog = opened(app, scope)
    is_new = not (chat_id and app.records.chats.find(chat_id))
    chat = app.open_chat(chat_id, f"Overview of {', '.join(catalog.names)}", scope)
    try:
        report = screen.waiting("Writing the report", overview_of, app.evidence(catalog, chat.id))
    except BaseException:
        if is_new:
            app.delete_chat(chat.id)
        raise
    return chat.id, app.studio(chat.id).save(report)


def _asked(app: App, scope: Sequence[Source], question: str, chat_id: str | None, *, yes: bool) -> tuple[str, Report]:
    request = f"{app.checked_question(question)}\n\n{REQUEST}"
    outcome = Conversation(app, chat_id, approves_workspace=yes).ask(request, scope)
    studio, drafts = app.studio(outcome.run.chat_id), app.records.events.of_run(outcome.run.id, ReportDrafted)
    if drafts:
        for words in filter(None, [outcome.cause, outcome.request]):
            screen.warn(words)
        return outcome.run.chat_id, studio.report(drafts[-1].report_id)
    raise_if_failed(outcome)
    if outcome.waiting_on:
        raise UsageError(f"There is no report yet, since it waits for you: {outcome.request}")
    shown = [*outcome.charts, *((None, each) for each in outcome.results[-1:])]
    return outcome.run.chat_id, studio.save(
        of_an_answer(question, outcome.text, outcome.figures, shown, studio.evidence())
    )
