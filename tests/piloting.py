"""A scheduler and a supervisor that move only when a test says so, by a clock that the test sets."""

import asyncio
from datetime import datetime
from zoneinfo import ZoneInfo

from tallyclaw.agent.context import RunLog
from tallyclaw.autopilots.definition import Ask, Definition, Schedule
from tallyclaw.autopilots.register import Register
from tallyclaw.scheduler import managing
from tallyclaw.scheduler.rounds import Rounds
from tallyclaw.shelf import Shelf
from tallyclaw.sources.finding import parse_source


def at(text, zone="UTC"):
    return datetime.fromisoformat(text).replace(tzinfo=ZoneInfo(zone)).timestamp()


class Pilot:
    def __init__(self, app, now="2027-01-04 08:00"):
        self.now = at(now)
        self.restart(app)

    def restart(self, app=None):
        self.app = app or self.app
        self.register = Register(self.app.records, lambda: self.now)
        self.rounds = Rounds(self.app, Shelf(self.app), lambda: self.now)

    def add(self, *sources, name="daily", cron="0 9 * * *", zone="UTC", **parts):
        scope = [parse_source(each).stored() for each in sources]
        usual = {"trigger": Schedule(cron=cron, zone=zone), "work": Ask(prompt="Total fare?")}
        added = managing.add(self.app, Definition(name=name, scope=scope, **usual | parts))
        return self.register.change(added.id, cursor=self.now)

    def look(self, now=None, after=0):
        """One round, in which no run is worked on."""
        self.now = (at(now) if isinstance(now, str) else now or self.now) + after
        for chore in self.rounds.chores().values():
            chore()

    def work(self):
        for app in map(self.app.of, self.app.store.principals_with_open_runs()):
            for run_id in app.records.runs.in_need_of_a_process():
                asyncio.run(app.take_up(RunLog(app.records, run_id)))

    def go(self, now=None, after=0):
        """A round, the runs that it queued, and the round that winds them up."""
        self.look(now, after)
        self.work()
        self.look()

    def history(self, name="daily"):
        """The oldest first."""
        return self.register.firings(self.register.get(name).id)[::-1]

    def statuses(self, name="daily"):
        return [each.status for each in self.history(name)]

    def state(self, name="daily"):
        return self.register.get(name).state
