"""Moving what autopilots have to tell into the outbox, in order and once, and noting what became of it."""

import asyncio
import logging
import time
from dataclasses import replace

from tallyclaw.channels.asking import choices_for, request_in
from tallyclaw.channels.office import Office
from tallyclaw.channels.protocol import Place, Refused
from tallyclaw.channels.replies import Reply, files_of, reply_to
from tallyclaw.channels.text import Block, prose
from tallyclaw.errors import StoreError
from tallyclaw.evidence.marks import WARNING
from tallyclaw.outcome import outcome_of
from tallyclaw.scheduler.guests import Withdrawn, check_still_shared
from tallyclaw.scheduler.letters import NewsLetter, Notice, Proposal, letter_in
from tallyclaw.sources.finding import Source
from tallyclaw.store import events
from tallyclaw.store.letters import LetterRow, LetterRows
from tallyclaw.store.runs import RunStatus
from tallyclaw.threads import in_thread
from tallyclaw.wording import counted, duration

LOOK_SECONDS = 0.5
LATE_SECONDS = 3600
"""News that has waited for longer says so."""
_NO_PRIVATE_CHAT = "It waits until you have written to the bot in a private chat."

logger = logging.getLogger(__name__)


class Forwarder:
    def __init__(self, office: Office) -> None:
        self._office = office
        self._mail = office.mail
        self._post = office.post
        self._rows = LetterRows(office.app.store.database)

    async def run(self) -> None:
        while True:
            for row in self._rows.open(self._mail.channel):
                try:
                    await self._move_on(row)
                except StoreError:
                    raise
                except (Refused, Withdrawn) as error:
                    self._rows.mark(row, "failed", str(error))
                except Exception:
                    logger.exception("A letter could not be posted", extra={"facts": {"autopilot": row.autopilot}})
                    self._rows.mark(row, "failed", "Its message could not be made. The server's log has the details.")
            await asyncio.sleep(LOOK_SECONDS)

    async def _move_on(self, row: LetterRow) -> None:
        if row.state == "posted":
            if (failures := self._mail.outbox.failures_once_through(_key_of(row))) is not None:
                cause = self._office.app.redacted(" ".join(dict.fromkeys(failures)))
                self._rows.mark(row, "failed" if failures else "sent", cause)
            return
        letter, places = letter_in(row), self._places(row)
        if isinstance(letter, NewsLetter):
            if places:
                await self._post_news(row, letter)
            elif row.problem != _NO_PRIVATE_CHAT:
                self._rows.mark(row, "waiting", _NO_PRIVATE_CHAT)
            return
        with self._mail.transaction():
            if not places:
                # Only guests use this channel.
                self._rows.remove(row)
            elif isinstance(letter, Proposal):
                self._offer(row, letter, places)
            elif self._rows.mark(row, "posted"):
                self._post_notice(row, letter, places)

    def _places(self, row: LetterRow) -> list[Place]:
        people, channel = self._office.people, self._mail.channel
        if not row.room:
            return [Place(room=room) for room in people.rooms_of_the_owner(channel)]
        if people.is_shut_out(channel, row.room):
            raise Refused("The chat that it goes to is no longer paired with the bot.")
        return [Place(room=row.room, thread=row.thread, is_group=not self._mail.memos.keys_of("room", row.room))]

    async def _post_news(self, row: LetterRow, letter: NewsLetter) -> None:
        reply = await in_thread(self._composed, row, letter)
        parts = await in_thread(self._post.parts, reply.blocks)
        with self._mail.transaction():
            # Someone may have been shut out, or a dataset withdrawn, while it waited or was drawn.
            theirs = self._office.supervisor.app_of(letter.run_id or "")
            if run := theirs.records.runs.find(letter.run_id or ""):
                check_still_shared(self._office.shelf, theirs, map(Source.restored, run.scope))
            if (places := self._places(row)) and self._rows.mark(row, "posted"):
                for place in places:
                    self._post.send(place, key := _key_of(row, place), parts)
                    for at, path in enumerate(reply.files):
                        self._post.attach(place, f"{key} file {at}", path)

    def _composed(self, row: LetterRow, letter: NewsLetter) -> Reply:
        """It draws, so it belongs in a thread."""
        news, cleaned = letter.news, self._office.for_anyone
        # A headline is often one of the lines.
        lines = [news.headline] * (not any(each.startswith(news.headline.rstrip(".")) for each in news.lines))
        blocks: list[Block] = [prose(letter.name, "bold"), prose(cleaned("\n".join([*lines, *news.lines])))]
        if (waited := time.time() - row.at) > LATE_SECONDS:
            blocks.append(prose(f"This is {counted(int(waited // 3600), 'hour')} old. I could not send it sooner."))
        answer = self._answer_in(letter)
        return Reply([*blocks, *answer.blocks], answer.files)

    def _answer_in(self, letter: NewsLetter) -> Reply:
        app = self._office.supervisor.app_of(letter.run_id or "")
        if not (run := app.records.runs.find(letter.run_id or "")) or run.status is not RunStatus.COMPLETED:
            return Reply()
        outcome = outcome_of(app.records, run.id)
        # As the run's own, or a report would be given a second PDF.
        outcome = replace(outcome, files=(*outcome.files, *letter.files))
        return reply_to(app, outcome, files_of(app, run), self._office.adapter.limits)

    def _post_notice(self, row: LetterRow, notice: Notice, places: list[Place]) -> None:
        for place in places:
            self._post.say(place, _key_of(row, place), self._office.for_anyone(notice.text))

    def _offer(self, row: LetterRow, proposal: Proposal, places: list[Place]) -> None:
        store = self._office.app.store
        records = store.of(store.principal_of_approval(proposal.approval_id))
        approval = next((each for each in records.approvals.pending() if each.id == proposal.approval_id), None)
        if not approval:
            self._rows.remove(row)
            return
        if not self._rows.mark(row, "posted"):
            return
        guest = store.members.find(records.principal.id)
        who = f'The autopilot "{proposal.name}"' + (f" of {guest.name or guest.address}" if guest else "")
        warnings = (each.text for each in records.events.of_run(approval.run_id, events.Notice) if each.warning)
        choices, minutes = choices_for(approval), max(round((proposal.expires_at - time.time()) / 60), 1)
        left = duration(minutes)
        blocks = [
            prose(f"{who} waits for you.", "bold"),
            *(prose(f"{WARNING} {each}") for each in warnings),
            *request_in(approval, "May it do this?"),
            prose(f"This expires in {left}."),
        ]
        for place in places:
            self._post.offer(place, _key_of(row, place), blocks, choices)


def _key_of(row: LetterRow, place: Place | None = None) -> str:
    """With no place, how all of its keys begin. The id alone could come again, once a backup has been restored."""
    return f"letter {row.subject} {row.id} {place.room if place else ''}"
