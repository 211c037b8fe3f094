"""Firings from their slots to their ends, by a fake clock."""

import asyncio
import os
import threading
import time
from dataclasses import replace

import pytest
from conftest import RIDES
from piloting import Pilot, at
from served import mail
from wire import call, fail, query, say

from tallyclaw.agent import lifecycle
from tallyclaw.agent.context import RunLog
from tallyclaw.agent.events import AfterthoughtDue, CallFinished
from tallyclaw.agent.tools import Toolset
from tallyclaw.app import App
from tallyclaw.autopilots.definition import Ask, FileChange, OnChange, ToChannel, ToConsole, UseSkill
from tallyclaw.backups import back_up, restore
from tallyclaw.errors import Conflict, UsageError
from tallyclaw.models.events import TokensUsed
from tallyclaw.scheduler import firings, managing, rounds
from tallyclaw.scheduler.diary import diary_of
from tallyclaw.settings import load_settings
from tallyclaw.shelf import Shelf
from tallyclaw.store.projects import Project
from tallyclaw.teams.events import ChildStarted
from tallyclaw.threads import in_thread, interruptible

TOTAL = query("SELECT sum(fare) AS fare FROM rides"), say("The total fare is 1,234.")
SEND = call("send_mail", to="ann@example.com", text="Hello")
MINUTE, HOUR, DAY = 60, 3600, 86_400
trusted = Toolset("trusted", tools={"send_mail": replace(mail.tools["send_mail"], needs_approval=False)})


@pytest.fixture
def start():
    apps = []

    def start(toolset=mail, **settings):
        apps.append(App(load_settings(**settings), [toolset]))
        return Pilot(apps[-1])

    yield start
    for app in apps:
        app.__exit__()


@pytest.fixture
def pilot(start):
    return start()


@pytest.fixture
def paying(start, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "a-key-for-tests")
    return start(model="anthropic:claude-sonnet-5-5")


def letters_of(pilot):
    return [content for (content,) in pilot.app.store.database.rows("SELECT content FROM letters")]


def with_a_chat_app(pilot):
    pilot.app.store.mail("telegram").memos.set("room", "owner", to="1")


def replies_in(pilot, firing):
    return [each.reply.text.full for each in pilot.app.records.events.of_run(firing.run_id, CallFinished)]


def decide(pilot, *, approve):
    [proposal] = pilot.app.records.approvals.pending()
    lifecycle.settle(RunLog(pilot.app.records, proposal.run_id), proposal.id, approve=approve, feedback="")
    pilot.go()


def test_a_firing_is_a_run_in_a_chat_that_is_listed_only_once_someone_asks_in_it(pilot, rides, wire):
    wire.script(*TOTAL)
    pilot.add(rides)
    pilot.go("2027-01-04 08:59:59")
    assert not pilot.history()
    pilot.go("2027-01-04 09:00")
    [firing], records = pilot.history(), pilot.app.records
    assert (firing.status, firing.scheduled_for, firing.is_unread) == ("completed", at("2027-01-04 09:00"), True)
    assert [line.text for line in diary_of(pilot.app, firing)][-4:] == [
        "result_1: 1 row",
        "Answered: The total fare is 1,234.",
        "Completed.",
        "Delivered to the console.",
    ]
    assert not records.chats.recent(9)
    assert not records.events.of_run(firing.run_id, AfterthoughtDue)
    pilot.app.enqueue("And the tips?", firing.chat_id, [])
    pilot.register.delete("daily")
    pilot.look(after=MINUTE)
    assert [chat.title for chat in records.chats.recent(9)] == ["daily"]


def test_slots_that_come_while_it_is_at_work_are_skipped_in_one_entry(pilot, rides, wire):
    wire.script(*TOTAL)
    autopilot = pilot.add(rides, cron="* * * * *")
    for _ in range(4):
        pilot.look(after=MINUTE)
    with pytest.raises(Conflict, match="still at work"):
        pilot.register.run_now(autopilot.id)
    pilot.work()
    pilot.look(after=MINUTE)
    assert [(each.status, each.slots) for each in pilot.history()] == [("completed", 1), ("skipped", 3), ("running", 1)]


def test_only_a_few_firings_work_at_once_and_none_is_lost(pilot, wire, monkeypatch):
    monkeypatch.setattr("tallyclaw.scheduler.rounds.MOST_AT_WORK", 2)
    wire.script(say("Fine."))
    for name in "abc":
        pilot.add(name=name)
    pilot.look("2027-01-04 09:00")
    assert [pilot.statuses(name) for name in "abc"] == [["running"], ["running"], ["queued"]]
    pilot.go()
    pilot.go()
    assert [pilot.statuses(name) for name in "abc"] == [["completed"]] * 3


def test_failures_back_off_and_then_pause_it_with_a_notice(start, rides, wire):
    pilot = start(autopilots={"pause_after": 3})
    with_a_chat_app(pilot)
    wire.script(fail(400, "No such model."))
    autopilot = pilot.add(rides, cron="* * * * *")
    for _ in range(12):
        pilot.go(after=MINUTE)
    expected = [("failed", 1), ("skipped", 1), ("failed", 1), ("skipped", 3), ("failed", 1)]
    assert [(each.status, each.slots) for each in pilot.history()] == expected
    assert pilot.state().is_paused
    [notice] = letters_of(pilot)
    assert "is paused. It failed 3 times in a row" in notice
    assert "No such model" in notice
    wire.script(*TOTAL)
    pilot.register.resume(autopilot.id)
    pilot.go(after=MINUTE)
    assert (pilot.statuses()[-1], pilot.state().failures) == ("completed", 0)


def test_a_firing_that_cannot_start_fails_and_is_told(pilot, rides):
    project = pilot.app.save_project(Project("Fares"))
    pilot.add(rides, project_id="fares")
    pilot.app.delete_project(project)
    pilot.go("2027-01-04 09:00")
    [firing] = pilot.history()
    assert (firing.status, firing.run_id, firing.is_unread, pilot.state().failures) == ("failed", None, True, 1)
    assert "no project" in firing.news.headline


def test_what_cannot_be_stored_is_refused(pilot, monkeypatch):
    monkeypatch.setattr("tallyclaw.autopilots.register.MOST_AUTOPILOTS", 1)
    for room, cause in (("\udcff", "not valid UTF-8"), ("x" * 10**6, "at most 1,000,000 characters")):
        with pytest.raises(UsageError, match=cause):
            pilot.add(deliveries=[ToChannel(channel="matrix", room=room)])
    pilot.add()
    with pytest.raises(Conflict, match="the most that there may be"):
        pilot.add(name="another")
    assert pilot.register.find("\udcff") is None


def test_a_run_stops_at_its_budget(paying, rides, wire):
    wire.script(*TOTAL)
    paying.add(rides, budget=0.001)
    paying.go("2027-01-04 09:00")
    [firing] = paying.history()
    assert (firing.status, len(wire.requests)) == ("failed", 1)
    assert "the cap is $0.001. Raise the autopilot's budget" in firing.cause
    assert firing.cost > 0.001


def test_its_reviewer_spends_of_the_same_budget(paying, rides, wire):
    wire.script(say("Fine."))
    autopilot = paying.add(rides)
    paying.go(after=DAY)
    price = paying.history()[0].cost
    managing.edit(paying.app, autopilot, autopilot.definition.model_copy(update={"budget": 3.5 * price}))
    wire.script(TOTAL[0], call("review_run", subject="chat"), call("subject_read"))
    paying.go(after=DAY)
    assert "Review the work." in wire.requests[-1]
    assert (paying.statuses()[-1], paying.history()[-1].cost) == ("failed", pytest.approx(4 * price))


def test_what_was_spent_today_is_not_pruned_from_under_the_days_cap(paying, wire, monkeypatch):
    monkeypatch.setattr("tallyclaw.store.autopilots.KEPT_FIRINGS", 1)
    monkeypatch.setattr("tallyclaw.store.autopilots.start_of_today", lambda: paying.now // DAY * DAY)
    wire.script(say("Fine."))
    paying.add(cron="0 * * * *")
    for hours, kept in ((1, 1), (1, 2), (1, 3), (24, 1)):
        paying.go(after=hours * HOUR)
        paying.look(after=MINUTE)
        assert len(paying.app.store.everyones_events(0, TokensUsed)) == kept


def test_a_firing_that_hangs_is_stopped_and_has_failed(start, wire):
    pilot = start(autopilots={"run_minutes": 0.001})
    wire.script(replace(say("Too late."), stalls=HOUR))
    pilot.add()
    pilot.go("2027-01-04 09:00")
    [firing] = pilot.history()
    assert (firing.status, pilot.state().failures) == ("failed", 1)
    assert "took more than autopilots.run_minutes (0.001)" in firing.news.headline


def test_a_fault_in_watching_pauses_it_with_a_notice(pilot, rides, monkeypatch):
    with_a_chat_app(pilot)
    pilot.add(rides, trigger=FileChange())
    monkeypatch.setattr(rounds, "digest_of", lambda _: 1 / 0)
    pilot.look()
    assert ["is paused. ZeroDivisionError" in each for each in letters_of(pilot)] == [True]


def test_a_query_that_a_shutdown_interrupts_is_no_failure(pilot, rides, wire, monkeypatch):
    has_begun, is_cancelled = threading.Event(), threading.Event()

    def interrupted(*_, **__):
        with interruptible(is_cancelled.set):
            has_begun.set()
            is_cancelled.wait()
        raise UsageError("The query was interrupted.")

    async def shut_down():
        looking = asyncio.create_task(in_thread(pilot.look))
        await asyncio.to_thread(has_begun.wait)
        looking.cancel()
        await asyncio.wait([looking])

    wire.script(*TOTAL)
    pilot.add(rides)
    pilot.look("2027-01-04 09:00")
    pilot.work()
    with monkeypatch.context() as patch:
        patch.setattr(firings, "news_of", interrupted)
        asyncio.run(shut_down())
    pilot.look()
    assert pilot.statuses() == ["completed"]


def test_only_the_latest_messages_wait_for_a_chat_app_that_is_down(pilot, wire, monkeypatch):
    monkeypatch.setattr("tallyclaw.store.letters.KEPT_LETTERS", 2)
    wire.script(say("Fine."))
    pilot.add(deliveries=[ToChannel(channel="matrix"), ToChannel(channel="slack")])
    for _ in range(3):
        pilot.go(after=DAY)
    waiting = [firing.run_id for firing in pilot.history() for each in letters_of(pilot) if firing.run_id in each]
    assert waiting == [each.run_id for each in pilot.history()[1:] for _ in range(2)]


def test_a_secret_among_a_skills_values_is_not_stored(pilot):
    pilot.app.store.keep_secret(secret := "a-secret-of-the-owners-0123456789")
    added = pilot.add(work=UseSkill(name="data-profiling", arguments={"key": secret}))
    assert secret not in added.model_dump_json()


def test_a_crash_before_delivery_loses_no_news_and_a_fault_in_it_leaves_no_firing_open(pilot, rides, wire, monkeypatch):
    def crash(*_, **__):
        raise KeyboardInterrupt

    wire.script(*TOTAL, *TOTAL)
    pilot.add(rides, condition=OnChange(), deliveries=[ToConsole(), ToChannel(channel="matrix")])
    with monkeypatch.context() as patch:
        patch.setattr(firings, "deliver", crash)
        with pytest.raises(KeyboardInterrupt):
            pilot.go("2027-01-04 09:00")
    pilot.restart()
    pilot.look()
    assert [(each.status, each.is_unread) for each in pilot.history()] == [("completed", True)]
    monkeypatch.setattr(firings, "news_of", lambda *_, **__: 1 / 0)
    pilot.go(after=DAY)
    assert (pilot.statuses()[-1], pilot.history()[-1].cause) == ("failed", "ZeroDivisionError: division by zero")
    assert "could not be told" in "".join(letters_of(pilot))


@pytest.mark.parametrize("approve", [True, False])
def test_an_outside_effect_is_proposed_even_if_its_tool_is_trusted(start, wire, approve):
    pilot = start(trusted)
    with_a_chat_app(pilot)
    wire.script(SEND, say("Done."))
    pilot.add()
    pilot.go("2027-01-04 09:00")
    pilot.look()
    [proposal], outbox = pilot.app.records.approvals.pending(), pilot.app.settings.home / "outbox"
    assert proposal.arguments == {"to": "ann@example.com", "text": "Hello", "seconds": 0}
    assert proposal.expires_at == pytest.approx(time.time() + HOUR, abs=600)
    assert (pilot.statuses(), outbox.exists()) == (["waiting_approval"], False)
    assert [proposal.id in each for each in letters_of(pilot)] == [True]
    decide(pilot, approve=approve)
    assert (pilot.statuses(), outbox.exists()) == (["completed"], approve)


def test_what_a_chat_lets_through_is_proposed_too(start, wire):
    pilot = start(web={"enabled": True, "allowed_hosts": ["127.0.0.1"]}, sandbox={"ask": "never"})
    calls = {"web_fetch": {"url": f"{wire.url}/api/tags"}, "file_write": {"path": "notes.md", "content": "Hello"}}
    wire.script(*(call(tool, **arguments) for tool, arguments in [*calls.items()] * 2), say("Done."))
    pilot.add()
    pilot.go("2027-01-04 09:00")
    for tool in [*calls] * 2:
        assert [each.tool for each in pilot.app.records.approvals.pending()] == [tool]
        decide(pilot, approve=True)
    assert pilot.statuses() == ["completed"]


def test_the_browser_opens_no_page_unasked(start, wire):
    pilot = start(web={"allowed_hosts": ["127.0.0.1"]}, browser={"enabled": True})
    wire.script(call("browser_open", url=f"{wire.url}/api/tags"))
    pilot.add()
    pilot.go("2027-01-04 09:00")
    assert [each.tool for each in pilot.app.records.approvals.pending()] == ["browser_open"]


def test_a_proposal_expires_with_no_server_and_the_next_slot_fires(start, wire, monkeypatch):
    pilot = start(autopilots={"proposal_hours": 2})
    wire.script(SEND, say("Done."))
    pilot.add(deliveries=[ToChannel(channel="matrix")])
    pilot.go("2027-01-04 09:00")
    [proposal] = pilot.app.records.approvals.pending()
    assert proposal.expires_at == pytest.approx(time.time() + 2 * HOUR, abs=600)
    monkeypatch.setattr(time, "time", lambda: proposal.expires_at)
    with pytest.raises(Conflict, match="already expired"):
        pilot.app.records.approvals.decide(proposal.id, approve=True)
    pilot.go(after=DAY)
    assert [(each.status, each.is_unread) for each in pilot.history()] == [("expired", True), ("completed", False)]
    assert "A proposal expired" in "".join(letters_of(pilot))
    assert not (pilot.app.settings.home / "outbox").exists()


def test_it_waits_on_no_question_and_no_plan(pilot, rides, wire):
    asking, planning = call("ask_user", question="Which?"), call("plan_propose", title="Fares", steps=["Add them up"])
    wire.script(asking, planning, *TOTAL)
    pilot.add(rides)
    pilot.go("2027-01-04 09:00")
    [firing] = pilot.history()
    assert firing.status == "completed"
    asked, planned, _ = replies_in(pilot, firing)
    assert asked.startswith("Nobody is there to ask")
    assert planned.startswith("It is approved")
    assert "ask_user" not in {each["function"]["name"] for each in wire.bodies[0]["tools"]}


def test_a_schedule_is_given_to_a_team_whose_roles_propose_too(start, rides, wire, write):
    pilot = start(trusted)
    with pytest.raises(UsageError, match="nobody"):
        pilot.add(rides, work=Ask(prompt="Total fare?", agent="nobody"))
    write("home/agents/analyst.yaml", "description: Sends mail.\nprompt: Send it.\n")
    wire.script(SEND, say("Done."))
    pilot.add(rides, work=Ask(prompt="Total fare?", team="reviewed"))
    pilot.go("2027-01-04 09:00")
    [firing] = pilot.history()
    assert firing.status == "waiting_approval"
    assert [each.name for each in pilot.app.records.events.of_run(firing.run_id, ChildStarted)] == ["analyst"]


def test_a_file_starts_it_once_it_has_settled(pilot, rides, wire):
    wire.script(say("Fine."))
    pilot.add(rides, trigger=FileChange())
    pilot.go()
    pilot.go(after=MINUTE)
    for line in ("2025-03-01,Bronx,cash,1,", "10,0\n"):
        with rides.open("a") as file:
            file.write(line)
        pilot.go(after=MINUTE)
        assert not pilot.history()
    pilot.look(after=MINUTE)
    # While it is at work.
    rides.write_text(RIDES)
    pilot.look(after=MINUTE)
    for _ in range(4):
        pilot.go(after=MINUTE)
    assert [(each.reason, each.status) for each in pilot.history()] == [("file_change", "completed")] * 2


@pytest.mark.parametrize("source", ["in", "in/*.csv", "a dataset"])
def test_a_change_made_while_no_server_ran_starts_it(pilot, write, tmp_path, wire, source):
    wire.script(say("Fine."))
    write("in/january.csv", RIDES)
    if source == "a dataset":
        Shelf(pilot.app).add_location(str(tmp_path / "in"), "rides", lambda _: None, keeps_password=False)
    autopilot = pilot.add(*[tmp_path / source] * (source != "a dataset"), trigger=FileChange())

    def firings_after_a_restart():
        pilot.restart()
        pilot.go(after=MINUTE)
        pilot.go(after=MINUTE)
        return len(pilot.history("renamed" if pilot.register.find("renamed") else "daily"))

    write("in/~$january.xlsx", "A lock of Excel's")
    assert firings_after_a_restart() == 0
    february = write("in/february.csv", RIDES)
    managing.edit(pilot.app, autopilot, autopilot.definition.model_copy(update={"name": "renamed"}))
    assert firings_after_a_restart() == 1
    february.unlink()
    assert firings_after_a_restart() == 2
    assert firings_after_a_restart() == 2


def test_a_file_that_stops_changing_starts_it_when_it_is_stale(pilot, rides, wire):
    wire.script(*TOTAL * 3)
    autopilot = pilot.add(rides, trigger=FileChange(), stale_after_hours=48)
    os.utime(rides, (pilot.now, pilot.now))
    pilot.register.run_now(autopilot.id)
    for hours in (0, 1, 1, 40, 7, 1, 1):
        pilot.go(after=hours * HOUR)
    assert [each.reason for each in pilot.history()] == ["by_hand", "file_change", "stale"]
    assert [each.kind for each in pilot.history()[-1].news.troubles] == ["stale"]


def test_a_file_that_never_changes_again_is_stale_though_nothing_has_fired(pilot, rides, wire):
    wire.script(*TOTAL)
    pilot.now = time.time()
    pilot.add(rides, trigger=FileChange(), stale_after_hours=48)
    for hours in (1, 46, 2, 1):
        pilot.go(after=hours * HOUR)
    assert [(each.reason, each.news.troubles[0].kind) for each in pilot.history()] == [("stale", "stale")]


def test_old_firings_go_with_their_chats_but_news_outlasts_quiet_ones(pilot, rides, wire, monkeypatch):
    monkeypatch.setattr("tallyclaw.store.autopilots.KEPT_FIRINGS", 2)
    wire.script(*TOTAL * 4)
    pilot.add(rides, condition=OnChange())
    for _ in range(4):
        pilot.go(after=DAY + HOUR)
    pilot.look(after=MINUTE)
    history, rows = pilot.history(), pilot.app.store.database.rows
    assert [each.news.is_told for each in history] == [True, False, False]
    assert {chat for (chat,) in rows("SELECT id FROM chats")} == {each.chat_id for each in history}


def test_deleting_it_withdraws_its_proposal_and_leaves_nothing(pilot, wire):
    wire.script(SEND)
    pilot.add()
    pilot.go("2027-01-04 09:00")
    pilot.register.delete("daily")
    assert not pilot.app.records.approvals.pending()
    pilot.look(after=MINUTE)
    assert not pilot.app.store.database.rows("SELECT 1 FROM chats UNION SELECT 1 FROM runs UNION SELECT 1 FROM firings")
    assert not pilot.app.store.principals_with_autopilots()


def test_a_restored_home_fires_and_approves_nothing_until_it_is_resumed(start, wire, tmp_path, write):
    pilot = start()
    wire.script(SEND, *TOTAL)
    pilot.add(write("home/uploads/a/rides.csv", RIDES))
    pilot.go("2027-01-04 09:00")
    other = start(home=tmp_path / "other")
    restore(other.app.store, back_up(pilot.app.store))
    other.go("2027-01-06 10:00")
    assert (other.statuses(), other.state().pause_reason) == (["cancelled"], "It was restored from a backup.")
    assert not other.app.records.approvals.pending()
    assert not other.app.records.runs.open()
    [source] = other.register.resume("daily").definition.scope
    assert source["location"] == str(tmp_path / "other/uploads/a/rides.csv")
    other.go(after=DAY)
    assert other.statuses() == ["cancelled", "completed"]
