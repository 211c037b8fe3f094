"""What came of a run, as words, pictures and files."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, is_zipfile

from tallyclaw.app import App
from tallyclaw.channels import tables
from tallyclaw.channels.markdown import blocks_of
from tallyclaw.channels.protocol import Limits
from tallyclaw.channels.remarks import remarks_on
from tallyclaw.channels.tables import Grid
from tallyclaw.channels.text import Block, prose
from tallyclaw.charts.chart import Chart
from tallyclaw.charts.events import ChartMade
from tallyclaw.charts.saving import save_chart
from tallyclaw.data.events import FileSaved
from tallyclaw.data.outputs import output_in
from tallyclaw.evidence.marks import marked
from tallyclaw.evidence.results import Result
from tallyclaw.evidence.saving import save_result
from tallyclaw.outcome import Outcome
from tallyclaw.query.catalog import Catalog
from tallyclaw.reports.tools import ReportDrafted
from tallyclaw.sources.finding import Source
from tallyclaw.store.events import Event
from tallyclaw.store.runs import Run

SHOWN_ROWS = 15
MOST_CHARTS = 5
"""Of a report, whose file has the rest."""
MOST_FILES = 12
MOST_UNZIPPED, LARGEST_UNZIPPED = 50, 200 * 1024**2

logger = logging.getLogger(__name__)


@dataclass
class Reply:
    blocks: list[Block] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)


def files_of(app: App, run: Run) -> Catalog:
    """Those of its sources that can be opened with no server."""
    return app.library.catalog_of_what_is_left([each for each in map(Source.restored, run.scope) if not each.is_live])


def reply_to(app: App, outcome: Outcome, catalog: Catalog, limits: Limits) -> Reply:
    """It draws, so it belongs in a thread. If that fails, the words still go out."""
    try:
        return Composer(app, outcome, takes_zips=limits.takes_zips).reply(catalog)
    except Exception:
        logger.exception("A reply could not be laid out", extra={"facts": {"run": outcome.run.id}})
        note = "I could not draw this answer's tables and charts. The server's log has the details."
        blocks = [prose(marked(outcome.text, outcome.figures)), prose(note)]
        return Reply(blocks, [path for path in outcome.files if path.is_file()])


class Composer:
    def __init__(self, app: App, outcome: Outcome, *, takes_zips: bool) -> None:
        self._takes_zips = takes_zips
        self._app = app
        self._outcome = outcome
        self._reply = Reply()

    def reply(self, catalog: Catalog) -> Reply:
        outcome, blocks = self._outcome, blocks_of(marked(self._outcome.text, self._outcome.figures))
        for block in blocks:
            if isinstance(block, Grid):
                self._add_table(block)
            else:
                self._reply.blocks.append(block)
        if not any(isinstance(block, Grid) for block in blocks) and (result := self._unspoken_result()):
            self._add_result(result)
        self._reply.blocks += remarks_on(outcome, self._app.records, catalog)
        self._reply.files += self._charts_and_files()
        return self._reply

    def _charts_and_files(self) -> list[Path]:
        """Charts first, and a report last."""
        run, made = self._outcome.run, [path for path in self._outcome.files if path.is_file()]
        if not self._takes_zips:
            made = [file for path in made for file in self._unzipped(path)]
        elif len(made) > MOST_FILES:
            made = [self._zipped(made)]
        for drafted in self._app.records.events.of_run(run.id, ReportDrafted)[-1:]:
            studio = self._app.studio(run.chat_id)
            report, results = studio.report(drafted.report_id), studio.results
            charts = [visual.chart for section in report.sections for visual in section.visuals if visual.chart]
            if not any(path.suffix in (".pdf", ".docx", ".xlsx") for path in made):
                studio.export(report, path := self._new_file(report.title.text, ".pdf"))
                made.append(path)
            return [*(self._drawn(chart, results[chart.result_id]) for chart in charts[:MOST_CHARTS]), *made]
        events: list[Event] = self._app.records.events.of_run(run.id, ChartMade, FileSaved)
        pictured = [
            first.chart
            for first, second in pairwise(events)
            if isinstance(first, ChartMade) and isinstance(second, FileSaved) and second.path.endswith(".png")
        ]
        is_asked_for = any(isinstance(event, ChartMade) for event in events)
        wanted = self._outcome.charts if is_asked_for or not made else ()
        return [*(self._drawn(chart, result) for chart, result in wanted if chart not in pictured), *made]

    def _unspoken_result(self) -> Result | None:
        """The rows that the answer rests on, if neither it nor a file has them."""
        outcome = self._outcome
        is_a_report = self._app.records.events.of_run(outcome.run.id, ReportDrafted)
        if not outcome.results or is_a_report or any(path.suffix != ".png" for path in outcome.files):
            return None
        result = outcome.results[-1]
        cited = sum(figure.result_id == result.id for figure in outcome.figures)
        return result if result.row_count > max(cited, 1) else None

    def _add_table(self, grid: Grid) -> None:
        if grid.is_narrow:
            self._reply.blocks.append(tables.as_text(grid))
            return
        picture, file = self._new_file("table", ".png"), self._new_file("table", ".csv")
        tables.draw(grid, picture, len(grid.rows))
        tables.save(grid, file)
        self._reply.blocks.append(prose(f"The table follows, as a picture and as {file.name}.", "italic"))
        self._reply.files += [picture, file]

    def _add_result(self, result: Result) -> None:
        grid = Grid.of(result, SHOWN_ROWS)
        if grid.is_narrow:
            self._reply.blocks.append(tables.as_text(grid))
        else:
            tables.draw(grid, picture := self._new_file("table", ".png"), result.row_count)
            self._reply.files.append(picture)
        if not grid.is_narrow or result.row_count > SHOWN_ROWS:
            save_result(result, file := self._new_file("table", ".csv"))
            self._reply.blocks.append(prose(f"All {result.row_count:,} rows are in {file.name}.", "italic"))
            self._reply.files.append(file)

    def _drawn(self, chart: Chart, result: Result) -> Path:
        save_chart(chart, result, path := self._new_file(chart.title, ".png"))
        return path

    def _zipped(self, paths: list[Path]) -> Path:
        with ZipFile(archive := self._new_file("files", ".zip"), "w", ZIP_DEFLATED) as zipped:
            for path in paths:
                zipped.write(path, path.name)
        return archive

    def _unzipped(self, path: Path) -> Iterator[Path]:
        """One that holds too much stays as it is, and the platform's refusal of it is passed on."""
        if path.suffix == ".zip" and is_zipfile(path):
            with ZipFile(path) as zipped:
                members = [each for each in zipped.infolist() if not each.is_dir()]
                if len(members) <= MOST_UNZIPPED and sum(each.file_size for each in members) <= LARGEST_UNZIPPED:
                    for member in members:
                        name = Path(member.filename)
                        (file := self._new_file(name.stem, name.suffix)).write_bytes(zipped.read(member))
                        yield file
                    return
        yield path

    def _new_file(self, wanted: str, suffix: str) -> Path:
        return output_in(self._app.settings.home / "outputs" / self._outcome.run.id / "sent", wanted, suffix)
