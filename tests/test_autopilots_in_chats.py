"""Making autopilots from a chat, and hearing from them in a chat app. Telegram stands for all of those."""

import asyncio
import json
import time
from dataclasses import replace

import pytest
from conftest import RIDES
from platforms.phone import GROUP, GUEST, OWNER
from platforms.telegram import error
from served import until
from wire import call, query, say

from tallyclaw.autopilots.definition import Ask, FileChange, OnThreshold, Replay, Schedule, ToChannel, ToConsole
from tallyclaw.autopilots.register import Register
from tallyclaw.channels.adapters.telegram import Telegram
from tallyclaw.store.letters import LetterRows
from tallyclaw.teams.definitions import Team

pytestmark = pytest.mark.slow

FARES = (query("SELECT sum(fare) AS fare FROM rides"), say("The total fare is 1,234."))
WEEKLY = "Send me this every Monday at 9"
MORE_RIDES = RIDES + "2025-03-03,Bronx,card,1,100.0,5\n"


def echo(body):
    return say(body["messages"][-1]["content"])


@pytest.fixture(autouse=True)
def hurry(monkeypatch):
    monkeypatch.setattr("tallyclaw.scheduler.loop.LOOK_SECONDS", 0.02)
    monkeypatch.setattr("tallyclaw.scheduler.watching.SETTLING_SECONDS", 0)
    monkeypatch.setattr("tallyclaw.autopilots.timetable.local_zone", lambda: "Asia/Tokyo")


@pytest.fixture
def answered(ask, wire, rides):
    wire.script(*FARES)
    return ask("Total fare?", rides, chat="chat")


@pytest.fixture
def decide(app):
    def decide(outcome, approve=True, feedback=""):
        return asyncio.run(app.decide(outcome.waiting_on.id, approve=approve, feedback=feedback))

    return decide


def made(app):
    return [each.definition for each in Register(app.records).all()]


def test_a_model_proposes_it_and_nothing_is_made_until_the_terms_are_agreed_to(answered, ask, wire, app, decide):
    assert "autopilot_add" not in wire.requests[0]
    wire.script(call("autopilot_add", cron="0 9 * * MON"), echo)
    waiting = ask(f"From now on, {WEEKLY}", chat="chat", yes=True)
    assert "autopilot_add" in json.dumps(wire.bodies[-1]["tools"]) and made(app) == []
    for words in ("At 09:00 on Monday (Asia/Tokyo)", 'Replays "Total fare?"', "Reads: rides.csv", "tallyclaw serve"):
        assert words in waiting.request
    done = decide(waiting)
    assert 'The autopilot "Total fare" is on.' in done.text and done.cautions == []
    [definition] = made(app)
    assert definition.trigger == Schedule(cron="0 9 * * MON", zone="Asia/Tokyo")
    assert (definition.work, definition.deliveries) == (Replay(of=answered.run.id), (ToConsole(),))
    assert app.memory().entries("instruction", "preference") == []


def test_with_no_capable_model_code_reads_the_request_and_a_change_to_its_terms(answered, ask, wire, app, decide):
    asked = len(wire.requests)
    second = decide(ask(WEEKLY, chat="chat", guided="always"), approve=False, feedback="Make it Friday at 5pm")
    assert "At 17:00 on Friday" in second.request
    assert decide(second).cautions == []

    alert = ask("Alert me when it goes above 1,300", chat="chat", guided="always")
    assert "It watches fare, which is now 1,234" in alert.request
    decide(alert)
    assert decide(ask(WEEKLY, chat="chat", guided="always"), approve=False).text == "No autopilot was made."
    assert [(each.name, each.trigger, each.work.of) for each in made(app)] == [
        ("Total fare", Schedule(cron="0 17 * * FRI", zone="Asia/Tokyo"), answered.run.id),
        ("Total fare (2)", FileChange(), answered.run.id),
    ]
    assert made(app)[1].condition == OnThreshold(direction="above", value=1300)

    def tell(words):
        outcome = ask(words, chat="chat", guided="always")
        assert outcome.cautions == []
        return outcome

    assert tell("Stop sending me this").text.startswith("Say which")
    assert tell("Pause the autopilot total fare").text == '"Total fare" is paused.'
    assert "Friday (Asia/Tokyo). Paused." in tell("List my autopilots").text
    deleting = tell("Delete the autopilot (2)")
    assert '"Total fare (2)"' in deleting.request
    decide(deleting)
    assert 'no figure "tip"' in tell("Alert me when the tip goes above 5").text
    assert "every other Tuesday" in tell("Send me this every other Tuesday").text
    assert "no time zone" in tell(f"{WEEKLY} Atlantis time").text
    assert (len(made(app)), len(wire.requests)) == (1, asked)


def test_this_is_a_report_if_that_came_last_and_a_question_is_asked_anew(ask, wire, rides, app, decide):
    assert "Ask your question first" in ask(WEEKLY, rides, chat="chat", guided="always").text
    wire.script(call("report_build", file_type="md"), call("autopilot_add", cron="@monthly", name="Board"), echo)
    decide(ask("Make a report, and send it to me every month", chat="chat"))
    waiting = ask("Send me the total tip every day at 8", chat="chat", guided="always")
    assert 'Asks the model "The total tip", for at most $1.00' in waiting.request
    decide(waiting)
    report, question = made(app)
    assert report.work == Replay(of=app.studio("chat").report().report_id)
    assert (question.work, question.scope[0]["location"]) == (Ask(prompt="The total tip"), str(rides))


def test_what_a_model_does_unbidden_waits_or_is_refused(answered, ask, wire, app, decide):
    decide(ask(WEEKLY, chat="chat", guided="always"))
    wire.script(call("autopilot_pause", name="fare"), echo)
    assert ask("And the tips?", chat="chat").waiting_on.arguments == {"name": "Total fare", "resume": False}
    wire.script(query("SELECT sum(tip) FROM rides"), call("autopilot_add", cron="@daily"), echo)
    assert "before it is given" in ask("Send me the tips every day", chat="chat").text
    assert len(made(app)) == 1


def test_a_file_that_changed_before_any_server_ran_still_starts_it(answered, ask, rides, decide, serve):
    decide(ask("Send me this whenever the file changes", chat="chat", guided="always"))
    rides.write_text(MORE_RIDES)
    api = serve()
    [firing] = until(lambda: [each for each in api("GET", "/autopilots/Total fare/firings")["firings"] if each["news"]])
    assert [(each["before"], each["after"]) for each in firing["news"]["moves"]] == [(1234, 1334)]


def test_the_terminal_asks_for_the_confirmation_by_a_command(answered, cli, app, monkeypatch):
    monkeypatch.setenv("TALLYCLAW_GUIDED", "always")
    shown = cli("ask", WEEKLY, "--session", "chat")
    assert "Make this autopilot?\nName: Total fare\nWhen: At 09:00 on Monday" in shown.stdout
    assert f"--approve {app.records.approvals.pending()[0].id}" in shown.stdout + shown.stderr


def test_a_chat_that_is_given_to_a_team_makes_one_too(answered, ask, app, decide):
    team = app.roster().listing(Team)[0][0].name
    app.records.chats.change_modes("chat", {"team": team})
    decide(ask(WEEKLY, chat="chat", guided="always"))
    decide(ask("Send me an overview every day", chat="chat", guided="always"))
    assert [each.work for each in made(app)] == [Ask(prompt="An overview", team=team), Replay(of=answered.run.id)]


def subscribe(phone, wire, who, cron="0 9 * * MON", **where):
    wire.script(*FARES, call("autopilot_add", cron=cron), echo)
    phone.say(who, "Total fare?", **where)
    phone.hears(where.get("group", who), "1,234 ✓")
    phone.say(who, WEEKLY, **where)


def fire(phone, name="Total fare"):
    """Until the firing has ended, or waits."""
    firing = phone.api("POST", f"/autopilots/{name}/run")["id"]

    def latest():
        found = next(
            each for each in phone.api("GET", f"/autopilots/{name}/firings")["firings"] if each["id"] == firing
        )
        return found["status"] not in ("queued", "running") and found

    return until(latest)


def letters(phone, firing):
    """Once they are through."""
    rows = LetterRows(phone.api.services.app.store.database)
    until(lambda: all(each.state in ("sent", "failed") for each in rows.about(firing["id"])))
    return [(each.state, each.problem) for each in rows.about(firing["id"])]


def test_the_owner_gets_what_moved_in_the_chat_that_asked_and_can_pause_it_there(phone, wire, rides):
    phone = phone(rides)
    subscribe(phone, wire, OWNER)
    assert "Goes to: This chat on Telegram" in phone.hears(OWNER, "May I make this autopilot?").text
    phone.press(OWNER, "Approve")
    phone.hears(OWNER, '"Total fare" is on')
    register, asked = Register(phone.api.services.app.records), len(wire.requests)
    until(lambda: register.get("Total fare").state.is_prepared)
    rides.write_text(MORE_RIDES)
    assert letters(phone, fire(phone)) == [("sent", "")]
    news = phone.hears(OWNER, "1,334 ✓").text
    assert "1,234 to 1,334" in news and "Bronx +100" in news and len(wire.requests) == asked

    phone.platform.failures["sendMessage"] = error(403, "Forbidden: bot was blocked by the user")
    [(state, problem)] = letters(phone, fire(phone))
    assert state == "failed" and "blocked" in problem
    phone.platform.failures.clear()
    phone.say(OWNER, "autopilots")
    assert "blocked" in phone.hears(OWNER, "Total fare\nAt 09:00 on Monday").text
    phone.press(OWNER, "Pause Total fare")
    phone.hears(OWNER, '"Total fare" is paused.')
    assert register.get("Total fare").state.is_paused
    phone.say(OWNER, "/autopilots resume total")
    phone.hears(OWNER, '"Total fare" is on', times=2)


def test_a_report_comes_again_with_its_charts_and_one_pdf(phone, wire, write):
    rows = [f"{'ABCD'[at % 4]},{5 + at % 37},{(at % 7 + 9 * (at % 4 == 0)) / 2}" for at in range(600)]
    phone = phone(write("taxis.csv", "\n".join(["zone,fare,tip", *rows])), guided="always")
    phone.say(OWNER, "Make me a report on the tips")
    until(lambda: any(each.file and each.file[0].endswith(".pdf") for each in phone.platform.seen_by(OWNER)))
    phone.say(OWNER, WEEKLY)
    phone.hears(OWNER, "May I make this autopilot?")
    phone.say(OWNER, "yes")
    phone.hears(OWNER, "is on")
    [autopilot], before = phone.api("GET", "/autopilots")["autopilots"], len(phone.platform.seen_by(OWNER))
    assert letters(phone, fire(phone, autopilot["id"])) == [("sent", "")]
    news = phone.platform.seen_by(OWNER)[before:]
    assert "✓" in news[0].text and any(each.is_picture for each in news)
    assert sum(each.file[1].startswith(b"%PDF") for each in news if each.file) == 1


def test_news_waits_for_a_private_chat_and_for_a_channel_that_is_down_and_then_comes_once(phone, wire, rides):
    phone = phone(rides)
    wire.script(*FARES)
    work = Replay(of=phone.api.settled(phone.api.ask("Total fare?"))["id"]).model_dump()
    to = [ToChannel(channel="telegram").model_dump()]
    trigger = {"kind": "schedule", "cron": "0 9 1 1 *", "zone": "UTC"}
    phone.api("POST", "/autopilots", {"name": "Total fare", "trigger": trigger, "work": work, "deliveries": to})
    firing = fire(phone)
    until(lambda: "private chat" in phone.api("GET", "/autopilots/Total fare")["problem"])
    phone.platform.failures["sendMessage"] = error(502, "Bad Gateway")
    phone.say(OWNER, "files")
    until(lambda: phone.health()["waiting"] == 2)

    # Every worker starts again, as after a restart.
    app, line = phone.api.services.app, phone.api.services.channels.line("telegram")
    settings = app.settings
    app.use(settings.model_copy(update={"telegram_bot_token": None}))
    until(lambda: line.state == "off")
    phone.platform.failures.clear()
    app.use(settings)
    assert letters(phone, firing) == [("sent", "")]
    assert sum("1,234 ✓" in each for each in phone.texts(OWNER)) == 1
    assert phone.api("GET", "/autopilots/Total fare")["problem"] == ""


def test_the_owner_decides_a_proposal_by_its_number_until_it_expires(phone, wire, rides, tmp_path, monkeypatch):
    monkeypatch.setattr(Telegram, "limits", replace(Telegram.limits, buttons=0))
    phone = phone(rides, autopilots={"pause_after": 1})
    phone.pair(GUEST)
    phone.say(OWNER, "help")
    phone.hears(OWNER, "/autopilots")
    trigger, work = {"kind": "schedule", "cron": "0 9 1 1 *", "zone": "UTC"}, {"kind": "ask", "prompt": "Mail them"}
    phone.api("POST", "/autopilots", {"name": "Mailing", "trigger": trigger, "work": work})
    wire.script(call("send_mail", to="all@example.org"), say("It is sent."))
    assert fire(phone, "Mailing")["status"] == "waiting_approval"
    offer = phone.hears(OWNER, 'The autopilot "Mailing" waits for you.').text
    assert "send_mail\nto: all@example.org" in offer and "expires in 60 minutes" in offer and "1. Approve" in offer
    [approval] = phone.api("GET", "/approvals")["approvals"]
    phone.say(GUEST, f"/choose {approval['id']} yes")
    phone.hears(GUEST, "not yours to decide")
    phone.say(OWNER, "1")
    phone.hears(OWNER, "Approved.")
    until(lambda: phone.api("GET", "/autopilots/Mailing/firings")["firings"][0]["status"] == "completed")

    wire.script(call("send_mail", to="late@example.org"))
    fire(phone, "Mailing")
    phone.hears(OWNER, "late@example.org")
    phone.api.services.app.store.database.rows("UPDATE approvals SET expires_at = ?", time.time() - 1)
    until(lambda: phone.api("GET", "/autopilots/Mailing/firings")["firings"][0]["status"] == "expired")
    phone.say(OWNER, "1")
    phone.hears(OWNER, "That has expired, so nothing was done.")
    assert (tmp_path / "home/outbox").read_text() == "all@example.org\n"

    rides.unlink()
    fire(phone, "Mailing")
    phone.hears(OWNER, 'The autopilot "Mailing" is paused.')
    assert not any("Mailing" in each for each in phone.texts(GUEST))


def test_a_guests_autopilot_needs_the_owner_and_ends_with_what_was_shared(phone, wire, rides, write):
    phone = phone(rides, write("salaries.csv", "name,salary\nA,91000\n"))
    ids = {each["title"]: each["id"] for each in phone.api("GET", "/datasets")["datasets"]}
    phone.say(OWNER, "help")
    phone.pair(GUEST, shared=[ids["rides.csv"]])
    wire.script(call("autopilot_add", cron="0 9 * * MON", prompt="All of it", name="All"), echo)
    phone.say(GUEST, "Send me all of it every Monday")
    phone.hears(GUEST, "my owner's approval")
    assert "Reads: rides.csv\n" in phone.hears(OWNER, "May I make this autopilot for").text
    phone.say(GUEST, "yes")
    phone.hears(GUEST, "still waits for my owner")
    assert phone.api("GET", "/autopilots")["autopilots"] == []
    phone.press(OWNER, "Approve")
    phone.hears(GUEST, '"All" is on')
    until(lambda: not phone.api.services.app.store.principals_with_open_runs())

    wire.script(query("FROM salaries"), call("autopilot_add", cron="@hourly", prompt="More"), *FARES)
    assert letters(phone, fire(phone, "All")) == [("sent", "")]
    phone.hears(GUEST, "1,234 ✓")
    assert "91000" not in str(wire.requests) and "cannot make another" in wire.requests[-1]

    asked, member = len(wire.requests), f"/members/telegram:user:{GUEST}"
    phone.api("PATCH", member, {"shared": []})
    rides.write_text(MORE_RIDES)
    assert fire(phone, "All")["status"] == "failed"
    phone.hears(OWNER, '"All" is paused. It reads rides.csv, which is no longer shared.')
    phone.hears(GUEST, "no longer shared")
    phone.say(GUEST, "/autopilots resume all")
    phone.hears(GUEST, "Only my owner")

    phone.api("PATCH", member, {"shared": [ids["rides.csv"]], "is_revoked": True})
    assert letters(phone, fire(phone, "All"))[0][0] == "failed" and len(wire.requests) == asked
    phone.api("DELETE", member)
    assert phone.api("GET", "/autopilots")["autopilots"] == []


def test_a_groups_goes_to_the_group_and_follows_a_newer_file_that_is_sent_there(phone, wire):
    phone = phone()
    phone.say(OWNER, "help")
    phone.say(OWNER, file=("rides.csv", RIDES.encode()), group=GROUP)
    phone.hears(GROUP, "I have read")
    subscribe(phone, wire, OWNER, cron="", group=GROUP)
    assert "rides.csv. For new figures, send a newer file" in phone.hears(OWNER, "The group's chat on Telegram").text
    phone.press(OWNER, "Approve")
    phone.hears(GROUP, "is on")
    phone.say(OWNER, file=("rides.csv", MORE_RIDES.encode()), group=GROUP)
    phone.hears(GROUP, 'The autopilot "Total fare" reads this from now on.')
    assert "Bronx +100" in phone.hears(GROUP, "1,334 ✓").text
    assert not any("1,234" in each for each in phone.texts(OWNER))
