"""Takes a firing's news where it is to go. Doing so twice does no harm, so after a crash it is simply done again."""

import logging
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path

from tallyclaw.app import App
from tallyclaw.autopilots.definition import Definition, ToChannel, ToFolder
from tallyclaw.autopilots.news import DeliveryReceipt, News
from tallyclaw.autopilots.standing import Firing
from tallyclaw.errors import TallyclawError
from tallyclaw.outcome import Outcome, outcome_of
from tallyclaw.scheduler.folders import checked_folder, file_name
from tallyclaw.scheduler.letters import Letters, NewsLetter
from tallyclaw.scheduler.papers import write_paper
from tallyclaw.scheduler.telling import cause_of, report_of, zone_of
from tallyclaw.store.files import explained_write, private_folder
from tallyclaw.store.runs import RunStatus
from tallyclaw.threads import checkpoint

logger = logging.getLogger(__name__)


def deliver(app: App, definition: Definition, news: News, firing: Firing) -> tuple[DeliveryReceipt, ...]:
    """It blocks. If one place cannot be reached, the others still are, and the console gets the news too."""
    parcel, receipts = _Parcel(app, definition, news, firing), []
    for to in definition.deliveries:
        where = to.channel if isinstance(to, ToChannel) else to.path if isinstance(to, ToFolder) else ""
        try:
            if isinstance(to, ToChannel):
                parcel.post(to)
            elif isinstance(to, ToFolder):
                where = str(parcel.file(to))
            receipts.append(DeliveryReceipt(kind=to.kind, where=where))
        except Exception as error:
            checkpoint()
            if not isinstance(error, TallyclawError):
                logger.exception("A delivery failed", extra={"facts": {"firing": firing.id}})
            receipts += [
                DeliveryReceipt(kind=to.kind, where=where, failure=cause_of(app, error)),
                DeliveryReceipt(kind="console"),
            ]
    return (*dict.fromkeys(receipts),)


@dataclass(frozen=True)
class _Parcel:
    app: App
    definition: Definition
    news: News
    firing: Firing

    @cached_property
    def outcome(self) -> Outcome | None:
        """None unless there is an answer."""
        run = self.app.records.runs.find(self.firing.run_id) if self.firing.run_id else None
        return outcome_of(self.app.records, run.id) if run and run.status is RunStatus.COMPLETED else None

    def file(self, to: ToFolder) -> Path:
        folder = checked_folder(self.app, to)
        with explained_write(folder):
            folder.mkdir(exist_ok=True)
        return self._written(folder, to.format)

    def post(self, to: ToChannel) -> None:
        """A report that was replayed goes along as a PDF. One that a model wrote is among its run's files."""
        outcome, files = self.outcome, []
        if outcome and not outcome.files and report_of(self.app, outcome.run):
            files.append(self._written(private_folder(self.app.settings.home / "outputs" / outcome.run.id), "pdf"))
        letter = NewsLetter(name=self.definition.name, news=self.news, run_id=self.firing.run_id, files=(*files,))
        Letters(self.app.store).post_news(self.firing.autopilot_id, self.firing.id, to, letter)

    def _written(self, folder: Path, file_format: str) -> Path:
        name, at = self.definition.name, datetime.fromtimestamp(self.firing.scheduled_for, zone_of(self.definition))
        if not (path := folder / file_name(name, self.firing.id, at, file_format)).is_file():
            write_paper(self.app, name, self.news, self.outcome, path, self.firing.scheduled_for)
        return path
