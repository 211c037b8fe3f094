"""A firing as a document: its news, and then its answer or report."""

from dataclasses import replace
from pathlib import Path

from tallyclaw.app import App
from tallyclaw.autopilots.news import News
from tallyclaw.evidence.passages import Passage
from tallyclaw.outcome import Outcome
from tallyclaw.replays import answer_of
from tallyclaw.reports.document import Report, Section, Visual
from tallyclaw.reports.printing import Paragraph, Printer, Run, clean
from tallyclaw.reports.studio import write_printed
from tallyclaw.scheduler.telling import report_of
from tallyclaw.store.files import written_whole


def write_paper(app: App, name: str, news: News, outcome: Outcome | None, path: Path, at: float) -> None:
    """Whole or not at all. `outcome` is None if the work failed."""
    known = app.studio(outcome.run.chat_id).results if outcome else {}
    written = outcome and report_of(app, outcome.run)
    report = (written or _report_around(app, name, outcome, path.suffix)).model_copy(update={"at": at})
    printed = Printer(report, known).printed((), is_draft=bool(written and written.by_model))
    told = [
        Paragraph([Run(clean(news.headline), is_bold=True)], "caveat" if news.troubles else "body"),
        *(Paragraph([Run(clean(line))], "body" if line.endswith(":") else "bullet") for line in news.lines),
    ]
    printed = replace(printed, summary=replace(printed.summary, blocks=[*told, *printed.summary.blocks]))
    if not known:
        printed = replace(printed, byline=printed.byline.partition(" · ")[0])
    with written_whole(path) as draft:
        write_printed(report, printed, known, draft)


def _report_around(app: App, name: str, outcome: Outcome | None, suffix: str) -> Report:
    sections = []
    if outcome:
        answer = answer_of(app.records, outcome)
        charts = [Visual(kind="chart", result_id=result.id, chart=chart) for chart, result in outcome.charts]
        # In Markdown, a chart brings its table.
        shown = [each.result_id for each in charts if suffix == ".md"]
        tables = [Visual(kind="table", result_id=each) for each in answer.result_ids[-1:] if each not in shown]
        heading, cautions = Passage(text=" ".join(outcome.run.question.split())[:300]), outcome.cautions
        cautions = [*dict.fromkeys([*outcome.warnings, *cautions])]
        sections.append(Section(heading=heading, body=answer, cautions=(*cautions,), visuals=(*charts, *tables)))
    blank = Passage()
    return Report(
        report_id="",
        title=Passage(text=name),
        summary=blank,
        sections=(*sections,),
        method=blank,
        limits=blank,
        quality=blank,
    )
