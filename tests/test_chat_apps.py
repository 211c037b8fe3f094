"""A whole server, in a process of its own, against each platform."""

import io
import json
import re
from contextlib import contextmanager

import httpx2
import pdfplumber
import pytest
import servers
from conftest import RIDES
from platforms.discord import DiscordPlatform
from platforms.matrix import Person
from platforms.slack import SlackPlatform
from platforms.telegram import TelegramPlatform, error
from platforms.whatsapp import WhatsAppPlatform
from served import Process, until
from wire import call, query, say

from tallyclaw.app import App
from tallyclaw.autopilots.register import Register
from tallyclaw.settings import load_settings

OWNER = "1001"
FARES = (query("SELECT sum(fare) AS fare FROM rides"), say("The total fare is 1,234."))
RIDES_FILE = ("rides.csv", RIDES.encode())
WORDS = [f"Line {at} of net_rev_2025 has a<b & c 😀 and more." for at in map(chr, range(0x4E00, 0x4E00 + 155))]
CODE = [f"if net_rev_2025 < b & c: print('<{at}>')" for at in map(chr, range(0x5E00, 0x5E00 + 45))]
TABLE = "| Payment | Fare |\n|---|---|\n| card | 1,186.25 |\n| cash | 47.75 |"
LONG = "\n\n".join([*WORDS[:72], "\n".join(["```python", *CODE, "```"]), *WORDS[72:], TABLE])


@contextmanager
def served(platform, *sources, **environment):
    allow = {f"TALLYCLAW_{platform.name.upper()}__ALLOW": json.dumps([OWNER])}
    with Process(*sources, **platform.environment | allow | environment) as server:
        platform.webhook_url = f"{server.url}/webhooks/{platform.name}"
        yield server


def heard(platform, who, words):
    return until(lambda: next((each for each in platform.seen_by(who) if words in each.text), None), 90)


@pytest.mark.slow
@pytest.mark.parametrize("kind", [TelegramPlatform, WhatsAppPlatform, SlackPlatform, DiscordPlatform])
def test_each_platform_gets_a_long_answer_whole_through_rate_limits_and_redelivery(kind, wire):
    assert len(LONG) > 9000 and LONG.index("```") < 4096 < LONG.rindex("```")
    wire.script(
        call("ask_user", question="By what?", options=["Payment", "Borough"]),
        query("SELECT payment, sum(fare) AS fare FROM rides GROUP BY 1"),
        call("chart_make", result="result_1"),
        call("result_save", result="result_1", name="fares"),
        say(LONG),
    )
    with kind() as platform, served(platform) as server:
        platform.say(OWNER, "Fares?", file=RIDES_FILE, twice=True)
        heard(platform, OWNER, "By what?")
        platform.limit_rate(2, 1)
        platform.press(OWNER, "Payment")
        until(lambda: any(each.file and each.file[0] == "fares.csv" for each in platform.seen_by(OWNER)), 90)
        text = re.sub("[\u200b\u2060]", "", "\n".join(each.text for each in platform.seen_by(OWNER)))
        assert [line for line in text.splitlines() if line in WORDS + CODE] == WORDS[:72] + CODE + WORDS[72:]
        assert re.search("card +1,186.25 ✓", text) and "|" not in text
        assert sum(each.is_picture for each in platform.seen_by(OWNER)) == 1
        if kind is not WhatsAppPlatform:
            wire.script(*FARES)
            platform.say(OWNER, "Total fare?", file=RIDES_FILE, group="500")
            assert bool(heard(platform, "500", "1,234 ✓").thread) == (kind is SlackPlatform)
        else:
            unsigned = httpx2.post(platform.webhook_url, json={}, headers={"host": "public.example"})
            assert unsigned.status_code == 403 and "sign" in unsigned.text
        assert len(server.api("GET", "/channel-runs")) == 1 + (kind is not WhatsAppPlatform)
        assert platform.violations == []


@pytest.mark.slow
def test_a_kill_between_the_answer_and_its_delivery_loses_no_reply(wire, rides):
    wire.script(*FARES)
    with TelegramPlatform() as platform:
        platform.failures["sendMessage"] = error(502, "Bad Gateway")
        with served(platform, rides) as server:
            platform.say(OWNER, "verbosity answer")
            platform.say(OWNER, "Total fare?")
            until(lambda: server.api("GET", "/channels")[0]["waiting"] == 2)
        platform.failures.clear()
        with served(platform, rides):
            heard(platform, OWNER, "1,234 ✓")
        assert (len(platform.seen_by(OWNER)), len(wire.requests)) == (2, 2)


@pytest.mark.slow
def test_a_kill_as_the_answer_is_logged_loses_no_reply(wire, rides):
    wire.script(*FARES)
    with TelegramPlatform() as platform:
        with served(platform, rides, KILL_AFTER_KIND="answered") as server:
            platform.say(OWNER, "Total fare?")
            server.process.wait(60)
        with served(platform, rides):
            heard(platform, OWNER, "1,234 ✓")
        assert sum("1,234" in each.text for each in platform.seen_by(OWNER)) == 1


@pytest.mark.slow
def test_fifty_people_ask_at_once_and_none_sees_anothers_data(wire):
    people = [str(2000 + at) for at in range(50)]

    def model(body):
        last = body["messages"][-1]
        if last["role"] != "tool":
            return query("SELECT any_value(secret) AS secret, sum(amount) AS amount FROM mine")
        return say(f"Yours is {re.search(r'word-[0-9]+x', last['content'])[0]}.")

    wire.script(model)
    with TelegramPlatform() as platform, served(platform) as server:
        until(lambda: server.api("GET", "/channels")[0]["account"])
        for person in people:
            platform.say(person, server.api("POST", "/channels/telegram/invitations", {})["code"])
        for person in people:
            platform.say(person, "What is mine?", file=("mine.csv", f"secret,amount\nword-{person}x,1\n".encode()))
        for person in people:
            heard(platform, person, "Yours is")
            assert {*re.findall(r"word-(\d+)x", str(platform.seen_by(person)))} == {person}
        assert all(len({*re.findall(r"word-(\d+)x", request)}) <= 1 for request in wire.requests)
        assert (platform.violations, server.api("GET", "/datasets")["datasets"]) == ([], [])


@pytest.fixture(scope="module")
def homeserver():
    with servers.synapse() as address:
        yield address


@contextmanager
def on_matrix(homeserver, bot, owner, *sources):
    environment = {"TALLYCLAW_MATRIX__HOMESERVER": homeserver, "TALLYCLAW_MATRIX__ALLOW": json.dumps([owner.id])}
    with Process(*sources, MATRIX_ACCESS_TOKEN=bot.token, **environment) as server:
        yield server


def told(person, room, bot, words):
    return until(lambda: next((each for each in person.heard(room, bot) if words in each["body"]), None), 120)


def room_of(person, bot, *others):
    room = person.room_with(bot, *others)
    until(lambda: bot.id in person.members(room))
    return room


@pytest.mark.server
def test_on_matrix_a_table_and_a_sentence_bring_findings_charts_and_a_pdf(homeserver, wire):
    bot, owner = Person(homeserver, "bot"), Person(homeserver, "owner")
    zones = ["Airport", "Harbour", "Centre", "Hills"]
    rows = [f"{zones[at % 4]},{5 + at % 37},{(at % 7 + 9 * (at % 4 == 0)) / 2}" for at in range(600)]
    wire.script(call("report_build", about="big tips"), lambda body: say(body["messages"][-1]["content"]))
    with on_matrix(homeserver, bot, owner):
        room = room_of(owner, bot)
        request = "Where do the big tips come from? Make me a report with charts"
        owner.send_file(room, "taxis.csv", "\n".join(["zone,fare,tip", *rows]).encode(), request)
        report = owner.download(told(owner, room, bot, ".pdf"))
        assert "✓" in told(owner, room, bot, "Airport")["body"]
        pictures = [owner.download(each) for each in owner.heard(room, bot) if each["msgtype"] == "m.image"]
    assert pictures and all(each.startswith(b"\x89PNG") for each in pictures)
    with pdfplumber.open(io.BytesIO(report)) as pdf:
        assert "Airport" in pdf.pages[0].extract_text()


@pytest.mark.server
def test_on_matrix_a_group_gets_a_thread_and_what_came_while_it_was_off_is_answered(homeserver, wire):
    bot, owner, other = (Person(homeserver, name) for name in ("bot", "owner", "other"))
    with on_matrix(homeserver, bot, owner):
        group, private = room_of(owner, bot, other), room_of(owner, bot)
        owner.send(private, {"algorithm": "m.megolm.v1.aes-sha2", "ciphertext": "x"}, "m.room.encrypted")
        told(owner, private, bot, "cannot read encrypted")
    past = owner.room_with(other)
    owner.say(past, f"{bot.id}: long ago")
    owner.invite(past, bot)
    wire.script(call("ask_user", question="Which?", options=["Fare", "Tip"]), *FARES)
    owner.say(group, "Talking among ourselves")
    reply = {"m.relates_to": {"m.in_reply_to": {"event_id": owner.send_file(group, *RIDES_FILE)}}}
    root = owner.say(group, f"{bot.id}: the total?", **reply)
    with on_matrix(homeserver, bot, owner):
        question = told(owner, group, bot, "1. Fare\n2. Tip\nReply with the number.")
        owner.say(group, f"{bot.id} 1", **{"m.relates_to": question["m.relates_to"]})
        assert told(owner, group, bot, "1,234 ✓")["m.relates_to"]["event_id"] == root
        assert bot.id in owner.members(past) and owner.heard(past, bot) == []
    assert wire.bodies[0]["messages"][-1]["content"] == "the total?"


@pytest.mark.server
def test_on_matrix_a_file_that_changes_sends_the_changed_figures_with_no_model(homeserver, wire, rides):
    bot, owner = Person(homeserver, "bot"), Person(homeserver, "owner")
    wire.script(*FARES)
    with on_matrix(homeserver, bot, owner, rides) as server:
        room = room_of(owner, bot)
        owner.say(room, "Total fare?")
        told(owner, room, bot, "1,234 ✓")
        server.api("PATCH", "/settings", {"values": {"guided": "always"}})
        owner.say(room, "Send me this whenever the file changes")
        assert "Goes to: This chat on Matrix" in told(owner, room, bot, "1. Approve")["body"]
        owner.say(room, "1")
        told(owner, room, bot, '"Total fare" is on')
        # The scheduler notes the file at its next look.
        with App(load_settings()) as app:
            until(lambda: Register(app.records).get("Total fare").state.is_prepared)
        rides.write_text(RIDES + "2025-03-03,Bronx,card,1,100.0,5\n")
        news = told(owner, room, bot, "1,334 ✓")["body"]
        assert "from 1,234 to 1,334" in news and "Bronx +100" in news
        [firing] = until(
            lambda: [
                each for each in server.api("GET", "/autopilots/Total fare/firings")["firings"] if each["ended_at"]
            ]
        )
    assert (firing["reason"], firing["status"], firing["cost"]) == ("file_change", "completed", 0)
    assert len(wire.requests) == len(FARES)
    assert sum("1,334" in each["body"] for each in owner.heard(room, bot)) == 1
