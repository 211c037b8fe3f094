"""Seeing a firing through from a terminal. If a server is running, the work is left to it."""

import asyncio
import time

from tallyclaw.agent import lifecycle
from tallyclaw.agent.context import RunLog
from tallyclaw.app import App
from tallyclaw.autopilots.register import Register
from tallyclaw.autopilots.standing import Firing
from tallyclaw.cli import screen
from tallyclaw.cli.deciding import decision_on
from tallyclaw.cli.opening import can_ask
from tallyclaw.cli.steps import Steps
from tallyclaw.scheduler.duty import trying_for_duty
from tallyclaw.scheduler.overview import Listed
from tallyclaw.scheduler.rounds import Rounds
from tallyclaw.shelf import Shelf
from tallyclaw.store.runs import RunStatus

POLL_SECONDS = 0.2


def fire(app: App, found: Listed) -> Firing:
    """Until it has ended, or waits for a proposal that nobody here can decide. One under way is followed instead."""
    register, autopilot_id = found.register, found.autopilot.id
    if (firing := register.open_firing(autopilot_id)) and firing.run_id:
        wind_up(app, firing.run_id)
    if firing := register.open_firing(autopilot_id):
        screen.note("It is under way already.")
    firing = firing or register.run_now(autopilot_id)
    while (firing := _followed(app, found, firing.id)).is_open and can_ask():
        for proposal in register.proposals(firing):
            approve, feedback = decision_on(proposal, found.app)
            lifecycle.settle(RunLog(register.records, proposal.run_id), proposal.id, approve=approve, feedback=feedback)
    return firing


def wind_up(app: App, run_id: str) -> None:
    """If the run was a firing's and has ended, its news goes out now, and not when a server next starts."""
    theirs = app.of(app.store.principal_of_run(run_id))
    with trying_for_duty(app.settings.home) as is_ours:
        if is_ours and (firing := Register(theirs.records).firing_of_run(run_id)):
            Rounds(app, Shelf(app)).follow(theirs, firing.autopilot_id)


def _followed(app: App, found: Listed, firing_id: str) -> Firing:
    with (steps := Steps()).shown():
        while (firing := found.register.firing(firing_id)).status in ("queued", "running"):
            with trying_for_duty(app.settings.home) as is_ours:
                if is_ours:
                    _work_on(app, found, steps)
            time.sleep(POLL_SECONDS)
    return firing


def _work_on(app: App, found: Listed, steps: Steps) -> None:
    rounds, autopilot_id = Rounds(app, Shelf(app)), found.autopilot.id
    rounds.begin(found.app, autopilot_id)
    try:
        if (firing := found.register.open_firing(autopilot_id)) and firing.run_id:
            log = RunLog(found.app.records, firing.run_id, steps)
            try:
                asyncio.run(found.app.take_up(log))
            except KeyboardInterrupt:
                lifecycle.end(log, RunStatus.CANCELLED, lifecycle.STOPPED)
                raise
    finally:
        rounds.follow(found.app, autopilot_id)
