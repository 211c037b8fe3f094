"""A firing from its row to its run, and from the run's end to its news. After a crash, each step is simply redone."""

import logging
from dataclasses import replace

from tallyclaw.agent import lifecycle
from tallyclaw.agent.context import RunLog
from tallyclaw.agent.events import RunEnded
from tallyclaw.app import App
from tallyclaw.autopilots.news import DeliveryReceipt, News, Trouble
from tallyclaw.autopilots.register import Clock, Register
from tallyclaw.autopilots.standing import Autopilot, Firing
from tallyclaw.errors import StoreError
from tallyclaw.models.events import TokensUsed
from tallyclaw.scheduler.delivering import deliver
from tallyclaw.scheduler.letters import Letters
from tallyclaw.scheduler.telling import cause_of, news_of
from tallyclaw.scheduler.work import job_for
from tallyclaw.store.runs import OPEN, Run, RunStatus
from tallyclaw.threads import checkpoint
from tallyclaw.wishes import Unattended

EXPIRED = "Nobody decided on its proposal in time, so that call was not made, and it gave no answer."
CHAT_DELETED = "Its chat was deleted."

logger = logging.getLogger(__name__)


class Firings:
    """Of one autopilot. Whoever calls these is on duty, and calls one at a time."""

    def __init__(self, app: App, autopilot_id: str, clock: Clock) -> None:
        self._app, self._records, self._clock = app, app.records, clock
        self._register = Register(app.records, clock)
        self._id = autopilot_id

    def begin(self, firing: Firing) -> None:
        """Queues its run, for a supervisor to take up like any other."""
        app, records, definition = self._app, self._records, self._register.get(self._id).definition
        settings = app.settings
        usual = min(each for each in (settings.autopilots.budget, settings.budget.per_run) if each is not None)
        budget = usual if definition.budget is None else definition.budget
        terms = Unattended(self._id, budget, settings.autopilots.proposal_hours * 3600)
        job = job_for(app, self._id, definition, records.autopilots.get(self._id).original)
        with records.transaction():
            self._register.firing(firing.id)
            wishes = replace(job.wishes, autopilot=terms)
            run = app.enqueue(job.question, firing.id, job.scope, None, job.project, wishes)
            records.chats.unlist(run.chat_id, definition.name)
            self._register.save(
                firing.but(status="running", run_id=run.id, chat_id=run.chat_id, started_at=self._clock())
            )

    def refuse(self, firing: Firing, cause: str) -> None:
        self._wind_up(self._register.save(firing.but(status="running", started_at=self._clock(), cause=cause)), None)

    def follow(self, firing: Firing) -> None:
        run = self._records.runs.find(firing.run_id) if firing.run_id else None
        if run and run.status is RunStatus.WAITING_APPROVAL:
            self._see_to_proposals(firing, run)
            run = self._records.runs.get(run.id)
        if not run or run.status not in OPEN:
            self._wind_up(self._register.firing(firing.id), run)

    def pause(self, reason: str, key: str) -> None:
        with self._records.transaction():
            name = self._register.pause(self._id, reason).name
            Letters(self._app.store).post_notice(self._id, key, f'The autopilot "{name}" is paused. {reason}')
        logger.warning("An autopilot is paused", extra={"facts": {"autopilot": self._id}})

    def _see_to_proposals(self, firing: Firing, run: Run) -> None:
        name, letters = self._register.get(self._id).name, Letters(self._app.store)
        with self._records.transaction():
            if not (pending := self._records.approvals.pending(run.id)):
                log = RunLog(self._records, run.id)
                lifecycle.end(log, RunStatus.CANCELLED, EXPIRED, expected=(RunStatus.WAITING_APPROVAL,))
            elif new := [each for each in pending if each.id not in firing.proposed]:
                for approval in new:
                    letters.post_proposal(self._id, name, approval.id, approval.expires_at or 0)
                self._register.save(firing.but(proposed=(*firing.proposed, *(each.id for each in new))))

    def _wind_up(self, firing: Firing, run: Run | None) -> None:
        autopilot, ended = self._register.get(self._id), self._as_it_ended(firing, run)
        if ended.status == "expired":
            ended = self._as_a_mishap(autopilot, ended, News(headline="A proposal expired", lines=(EXPIRED,)))
        elif ended.status != "cancelled":
            ended = self._told(autopilot, ended)
        with self._records.transaction():
            self._register.save(ended)
            is_paused = self._count(ended)
            self._records.autopilots.set_unread(ended.id, is_paused or any(_is_unread(each) for each in ended.receipts))
            self._records.autopilots.prune(self._id)
        logger.info("A firing is %s", ended.status, extra={"facts": {"autopilot": self._id, "run": ended.run_id}})

    def _as_it_ended(self, firing: Firing, run: Run | None) -> Firing:
        firing = firing.but(ended_at=self._clock())
        if not run:
            if firing.chat_id:
                return firing.but(status="cancelled", cause=CHAT_DELETED, chat_id=None)
            return firing.but(status="failed")
        cause = "".join(each.cause for each in self._records.events.of_run(run.id, RunEnded))
        cost = sum(each.cost or 0 for each in self._records.events.of_run_and_its_asides(run.id, TokensUsed))
        return firing.but(status="expired" if cause == EXPIRED else run.status.value, cause=cause, cost=cost)

    def _told(self, autopilot: Autopilot, ended: Firing) -> Firing:
        """The news is stored before it is delivered, so that a crash neither loses a change nor tells it twice."""
        app, rows, definition = self._app, self._records.autopilots, autopilot.definition
        try:
            if not (news := ended.news):
                seen = rows.get(self._id).seen
                cause = "" if ended.run_id else ended.cause
                news, now_seen = news_of(app, definition, seen, ended.run_id, now=self._clock(), cause=cause)
                # A query that was interrupted looks like data that cannot be read.
                checkpoint()
                with self._records.transaction():
                    self._register.save(ended.but(status="running", news=news))
                    # An edit meanwhile has set what the next firing is compared with.
                    if (kept := rows.get(self._id)).seen == seen:
                        rows.keep(self._id, kept.original, now_seen)
        except StoreError:
            raise
        # Left open, the firing would have every later slot skipped.
        except Exception as error:
            checkpoint()
            logger.exception("Cannot tell what a firing found", extra={"facts": {"autopilot": self._id}})
            cause = cause_of(app, error)
            trouble = Trouble(kind="failed", text=cause)
            news = News(headline="What it found could not be told", troubles=(trouble,), lines=(cause,))
            return self._as_a_mishap(autopilot, ended.but(status="failed", cause=cause), news)
        return ended.but(news=news, receipts=deliver(app, definition, news, ended) if news.is_told else ())

    def _as_a_mishap(self, autopilot: Autopilot, ended: Firing, news: News) -> Firing:
        """It goes wherever its news does, since silence there means that nothing has changed."""
        receipts = *deliver(self._app, autopilot.definition, news, ended), DeliveryReceipt(kind="console")
        return ended.but(news=news, receipts=(*dict.fromkeys(receipts),))

    def _count(self, ended: Firing) -> bool:
        """Whether this failure pauses the autopilot."""
        if ended.status == "completed":
            self._register.change(self._id, failures=0)
        if ended.status != "failed":
            return False
        failures = self._register.get(self._id).state.failures + 1
        state = self._register.change(self._id, failures=failures, failed_at=self._clock()).state
        if state.is_paused or failures < self._app.settings.autopilots.pause_after:
            return False
        self.pause(f"It failed {f'{failures} times in a row' if failures > 1 else 'once'}: {ended.cause}", ended.id)
        return True


def _is_unread(receipt: DeliveryReceipt) -> bool:
    return receipt.kind == "console"
