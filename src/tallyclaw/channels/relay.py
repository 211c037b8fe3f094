"""Following each run that a chat app asked for, and posting its progress, what it waits for, and its reply."""

import asyncio
import logging
from contextlib import aclosing

from tallyclaw.agent.afterthought import is_due
from tallyclaw.agent.events import Announced, Answered
from tallyclaw.app import App
from tallyclaw.channels.asking import choices_for, request_in
from tallyclaw.channels.files import offer_doubts
from tallyclaw.channels.office import Office
from tallyclaw.channels.progress import Progress
from tallyclaw.channels.protocol import Place
from tallyclaw.channels.replies import Reply, files_of, reply_to
from tallyclaw.channels.text import prose
from tallyclaw.channels.workers import work_through
from tallyclaw.errors import StoreError
from tallyclaw.evidence.marks import WARNING
from tallyclaw.outcome import Outcome, outcome_of
from tallyclaw.query.catalog import Catalog
from tallyclaw.store.approvals import Approval
from tallyclaw.store.events import Notice
from tallyclaw.store.mail import Errand
from tallyclaw.store.runs import OPEN, RunStatus
from tallyclaw.threads import in_thread

_LONGEST_AFTERTHOUGHT = 600
"""In seconds."""

logger = logging.getLogger(__name__)


class Relay:
    def __init__(self, office: Office) -> None:
        self._office = office
        self._mail = office.mail
        self._post = office.post
        self._errands: dict[str, Errand] = {}

    async def run(self) -> None:
        await work_through(self._unanswered, lambda run_id: self._see_through(self._errands[run_id]))

    def _unanswered(self) -> dict[str, Errand]:
        self._errands = {errand.run_id: errand for errand in self._mail.errands.unanswered()}
        return self._errands

    async def _see_through(self, errand: Errand) -> None:
        place = Place.model_validate_json(errand.place)
        try:
            await self._follow(self._office.supervisor.app_of(errand.run_id), errand, place)
        except StoreError:
            raise
        except Exception:
            logger.exception("A reply could not be posted", extra={"facts": {"run": errand.run_id}})
            with self._mail.transaction():
                if self._mail.errands.finish(errand.run_id):
                    text = "I could not pass the answer on. The server's log has the details."
                    self._post.say(place, f"answer {errand.run_id}", text)

    async def _follow(self, app: App, errand: Errand, place: Place) -> None:
        progress, last = Progress(self._office, errand, place), 0
        async with aclosing(self._office.supervisor.follow(errand.run_id)) as changes:
            async for _ in changes:
                run, people = app.records.runs.find(errand.run_id), self._office.people
                if not run or people.is_revoked(errand.asker) or people.is_revoked(app.records.principal.id):
                    self._mail.errands.finish(errand.run_id)
                    return
                # After the status, so that a run which has ended has all its steps.
                entries = app.records.events.entries(run.id, after=last)
                last = entries[-1].id if entries else last
                progress.show(run.status, entries)
                if run.status not in OPEN:
                    await self._reply(app, errand, place)
                    await self._tell_what_was_kept(app, errand.run_id, place)
                    return
                for approval in app.records.approvals.pending(run.id):
                    self._put(approval, app, errand, place)

    async def _tell_what_was_kept(self, app: App, run_id: str, place: Place) -> None:
        for _ in range(_LONGEST_AFTERTHOUGHT):
            if not is_due(app.records, run_id):
                break
            await asyncio.sleep(1)
        said = "".join(each.text for each in app.records.events.of_run(run_id, Answered))
        if news := [each.text for each in app.records.events.of_run(run_id, Announced) if each.text != said]:
            self._post.say(place, f"kept {run_id}", "\n".join(news))

    def _put(self, approval: Approval, app: App, errand: Errand, place: Place) -> None:
        """It goes to whoever asked, or to the owner if it is not theirs to decide."""
        notices = app.records.events.of_run(errand.run_id, Notice)
        warnings = [prose(f"{WARNING} {notice.text}") for notice in notices if notice.warning]
        with self._mail.transaction():
            choices = choices_for(approval)
            if approval.kind == "question":
                self._post.offer(place, approval.id, request_in(approval, ""), choices)
                return
            if app.is_the_owners or not app.needs_the_owner(approval):
                self._post.offer(place, approval.id, [*warnings, *request_in(approval, "May I do this?")], choices)
                return
            self._post.say(place, approval.id, "This needs my owner's approval, so I have asked for it.")
            blocks = [*warnings, *request_in(approval, f"May I do this for {errand.asker_name or errand.asker}?")]
            for room in self._office.people.rooms_of_the_owner(self._mail.channel):
                self._post.offer(Place(room=room), f"{approval.id} {room}", blocks, choices)

    async def _reply(self, app: App, errand: Errand, place: Place) -> None:
        outcome = await in_thread(outcome_of, app.records, errand.run_id)
        catalog = await in_thread(files_of, app, outcome.run)
        reply = await in_thread(self._composed, app, outcome, catalog)
        parts = await in_thread(self._post.parts, reply.blocks)
        with self._mail.transaction():
            if self._mail.errands.finish(errand.run_id):
                self._post.send(place, f"answer {errand.run_id}", parts)
                for at, path in enumerate(reply.files):
                    self._post.attach(place, f"file {errand.run_id} {at}", path)
                offer_doubts(self._post, place, outcome.run.chat_id, catalog)

    def _composed(self, app: App, outcome: Outcome, catalog: Catalog) -> Reply:
        if outcome.run.status is not RunStatus.COMPLETED:
            cause = self._office.for_anyone(outcome.cause)
            return Reply([prose(f"I could not answer. {cause}" if outcome.run.status is RunStatus.FAILED else cause)])
        return reply_to(app, outcome, catalog, self._office.adapter.limits)
