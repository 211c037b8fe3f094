"""A replay as a run. It asks no model, and leaves the log that an answer would, so every surface can show it."""

from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO

from tallyclaw.agent.context import RunLog
from tallyclaw.agent.events import Answered, Asked, Replied
from tallyclaw.autopilots.original import OwnCopy
from tallyclaw.autopilots.supply import no_table
from tallyclaw.charts.choice import plan_chart
from tallyclaw.charts.events import ChartMade
from tallyclaw.data.events import FiguresChecked, ResultMade
from tallyclaw.errors import SourceError, TallyclawError, UsageError
from tallyclaw.evidence.passages import Passage
from tallyclaw.evidence.record import Evidence
from tallyclaw.models.messages import Reply
from tallyclaw.notebooks.lab import Lab
from tallyclaw.notebooks.pool import Kernels
from tallyclaw.query.library import Library
from tallyclaw.quoting import quote_markdown
from tallyclaw.replay.running import Replayed, replay
from tallyclaw.reports.refreshing import refreshed
from tallyclaw.reports.studio import Studio
from tallyclaw.reports.tools import ReportDrafted
from tallyclaw.store.events import Event, Notice
from tallyclaw.wording import listed
from tallyclaw.workspace.desk import Desk


def replay_as_run(
    log: RunLog, autopilot_id: str, library: Library, desk: Desk, kernels: Kernels, studio: Studio
) -> None:
    """It blocks. What it found is logged in one transaction, so a run that was cut off simply begins again."""
    records = log.records
    if log.events(Answered):
        return
    if not log.events(Asked):
        log.emit(Asked(question=records.runs.get(log.run_id).question))
    if not (original := records.autopilots.get(autopilot_id).original):
        raise UsageError("The autopilot no longer replays anything.")
    copy = OwnCopy.model_validate_json(original)
    notices = list[Event]()
    cleaned = copy.cleaned(library, desk.settings.home, log.run_id, notices.append)
    catalog = copy.catalog(library, cleaned)
    if lost := copy.needs(copy.sources).keys() - catalog.by_name.keys():
        others = f"Its sources now have {listed(catalog.names, 10)}."
        raise SourceError(" ".join([no_table(lost), *catalog.warnings, others]))
    if cleaned:
        records.chats.change(desk.chat_id, scope=[each.stored() for each in (*cleaned, *copy.sources)])
    records.chats.set_packages(desk.chat_id, copy.packages)
    for path, content in copy.files.items():
        desk.workspace.files.write(path, BytesIO(content))
    evidence = Evidence(catalog, records, desk.chat_id)
    try:
        replayed = replay(copy.recipe, evidence, Lab(desk, kernels, evidence, log.emit))
    finally:
        kernels.end(desk.chat_id)
    if replayed.faults:
        raise TallyclawError(" ".join(replayed.faults))
    events = [*notices, *_shown(copy, replayed)]
    report = copy.report and refreshed(copy.report, copy.recipe, replayed, evidence).renamed()
    answer = _as_markdown(report.summary if report else replayed.passages[0])
    with records.transaction():
        if report:
            events.append(ReportDrafted(report_id=studio.save(report).report_id, version=1))
        events += [FiguresChecked(figures=answer.figures), Replied(reply=Reply(text=answer.text))]
        for event in (*events, Answered(text=answer.text)):
            log.emit(event)


def _shown(copy: OwnCopy, replayed: Replayed) -> Iterator[Event]:
    """The result that the answer rests on comes last. Of a report, that is its tiles."""
    last = (copy.report.summary if copy.report else copy.recipe.passages[0]).result_ids[-1:]
    if copy.report and copy.report.tiles:
        last = (copy.report.tiles.result_id,)
    for old in sorted(replayed.results, key=lambda each: each in last):
        result = replayed.results[old]
        yield ResultMade(result_id=result.id, name=result.name, row_count=result.row_count)
    leading = [each.chart for each in copy.report.visuals if each.chart][:1] if copy.report else []
    for chart in (*copy.charts, *leading):
        result = replayed.results[chart.result_id]
        try:
            plan_chart(result, kind=chart.kind, x=chart.x, y=chart.y, series=chart.series)
        except UsageError as error:
            yield Notice(text=f"A chart is left out. {error}", warning=True)
        else:
            yield ChartMade(chart=replace(chart, result_id=result.id))
    yield from (Notice(text=doubt, warning=True) for each in replayed.passages for doubt in each.doubts)


def _as_markdown(passage: Passage) -> Passage:
    """What code wrote is literal, and holds cells."""
    if passage.by_model:
        return passage

    def moved(at: int) -> int:
        return len(quote_markdown(passage.text[:at], also="#"))

    figures = (
        replace(each, start=moved(each.start), end=moved(each.end), mark_at=moved(each.mark_at))
        for each in passage.figures
    )
    return Passage(text=quote_markdown(passage.text, also="#"), figures=(*figures,), by_model=True)
