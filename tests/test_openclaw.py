"""OpenClaw: the gateway's client against a loopback stand-in, and the rest against the real program."""

import asyncio
import json
import os
import re
from contextlib import ExitStack, asynccontextmanager
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from conftest import RIDES
from hypothesis import given
from hypothesis import strategies as st
from real_gateway import LONG, NEWEST, OLDEST, SECRET, BotApi
from served import in_process, until
from websockets.asyncio.server import serve
from wire import Turn, Wire, call, fail, say

from tallyclaw import outcome
from tallyclaw.channels.adapters.openclaw import OpenClaw as Channel
from tallyclaw.channels.adapters.openclaw import as_text, incoming
from tallyclaw.channels.text import code, prose
from tallyclaw.errors import ModelError, SettingsError
from tallyclaw.integrations import node
from tallyclaw.integrations.openclaw import plugin
from tallyclaw.integrations.openclaw.address import Address, joined_address
from tallyclaw.integrations.openclaw.connection import MISSED, READ, WRITE, Connection, Declined, Disconnected, Pushed
from tallyclaw.integrations.openclaw.device import Device
from tallyclaw.integrations.openclaw.gateway import Gateway
from tallyclaw.integrations.openclaw.managed import package_of
from tallyclaw.integrations.openclaw.model import Model
from tallyclaw.integrations.openclaw.runtime import host_of, sign_in_command
from tallyclaw.integrations.openclaw.session import outcome_of
from tallyclaw.integrations.openclaw.skills import sync_to
from tallyclaw.models.events import TextDrafted
from tallyclaw.settings import load_settings
from tallyclaw.skills.skill import Skill


def address_of(url, **settings):
    return joined_address(load_settings(openclaw_gateway_url=url, **settings))


@pytest.mark.parametrize("url", ["ws://127.0.0.1:1", "ws://localhost:1", "http://[::1]:1", "wss://claw.example/a"])
def test_loopback_and_encrypted_addresses_are_taken(url):
    assert address_of(url).url == url.replace("http", "ws")


@pytest.mark.parametrize(
    "url", ["ws://claw.example", "WS://192.0.2.1", "ws://localhost.example", "http://claw.example"]
)
def test_a_remote_address_in_the_clear_needs_the_override(url):
    with pytest.raises(SettingsError, match="OPENCLAW_GATEWAY_ALLOW_INSECURE"):
        address_of(url)
    assert address_of(url, openclaw_gateway_allow_insecure=True).url.startswith("ws://")


@pytest.mark.parametrize(
    "url", ["wss://me:{}@a.example", "ws://{}@localhost", "wss://a.example/?token={}", "ws://a#{}"]
)
def test_credentials_in_an_address_are_always_refused_and_never_repeated(url):
    with pytest.raises(SettingsError, match="may hold no") as refusal:
        address_of(url.format(SECRET), openclaw_gateway_allow_insecure=True)
    assert SECRET not in str(refusal.value)


@given(
    st.lists(st.sampled_from(["ws://", "wss://", "[", "]", ":", "::1", "99999", ".", "a", "/", "\\", " "]), min_size=1)
)
def test_any_other_address_is_encrypted_or_local_or_refused(pieces):
    settings = SimpleNamespace(
        openclaw_gateway_url="".join(pieces),
        openclaw_gateway_token=None,
        openclaw_gateway_password=None,
        openclaw_gateway_allow_insecure=False,
    )
    try:
        address = joined_address(settings)
    except SettingsError:
        return
    assert address.url.startswith(("wss://", "ws://[::1]"))


class StandIn:
    """It greets as a gateway does. `push` sends the numbered events that it is given, and `drop` hangs up once."""

    def __init__(self, granted=None, refusal=None):
        self.granted, self.refusal, self.devices, self.has_dropped = granted, refusal, [], False

    @asynccontextmanager
    async def linked(self, *scopes, **options):
        async with serve(self._serve, "127.0.0.1", 0) as self.server:
            address = Address(f"ws://127.0.0.1:{self.server.sockets[0].getsockname()[1]}", SECRET)
            async with Gateway(address, Device(load_settings()), scopes, **options) as gateway:
                yield gateway

    async def _serve(self, client):
        async def send(kind, **fields):
            await client.send(json.dumps({"type": kind, **fields}))

        await send("event", event="connect.challenge", payload={"nonce": "n"})
        async for raw in client:
            request, payload = json.loads(raw), "done"
            if request["method"] == "connect":
                self.devices.append(request["params"]["device"]["id"])
                auth = {"scopes": request["params"]["scopes"] if self.granted is None else self.granted}
                payload = {"server": {"version": "1"}, "features": {"methods": []}, "auth": auth}
            if request["method"] == "drop" and not self.has_dropped:
                self.has_dropped = True
                return
            for number in request["params"].get("numbers", ()):
                await send("event", event="tick", payload=number, seq=number)
            await send("res", id=request["id"], ok=not self.refusal, payload=payload, error=self.refusal or {})


def through(stand_in, work, *scopes, **options):
    async def working():
        async with stand_in.linked(*scopes or [READ], **options) as gateway:
            return await work(gateway)

    return asyncio.run(working())


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("tallyclaw.integrations.openclaw.gateway.FIRST_WAIT", 0.001)


def test_a_gap_between_events_is_told():
    heard = []
    through(StandIn(), lambda gateway: gateway.call("push", numbers=[4, None, 5, 7]), hear=heard.append)
    assert heard == [Pushed("tick", 4), Pushed("tick", None), Pushed("tick", 5), MISSED, Pushed("tick", 7)]


def test_after_a_break_only_a_call_that_insists_is_sent_again(impatient):
    stand_in, heard = StandIn(), []
    assert through(stand_in, lambda gateway: gateway.insist("drop"), hear=heard.append) == "done"
    assert heard == [MISSED]
    assert len(stand_in.devices) == 2
    assert len({*stand_in.devices}) == 1
    with pytest.raises(Disconnected, match="broke off"):
        through(StandIn(), lambda gateway: gateway.call("drop"))


@pytest.mark.parametrize(
    ("options", "words"), [({"patience": 0}, "cannot be reached"), ({"may_return": lambda: False}, "ended")]
)
def test_a_gateway_that_stays_away_is_given_up(impatient, options, words):
    stand_in = StandIn()

    async def losing(gateway):
        stand_in.server.close()
        await stand_in.server.wait_closed()
        await gateway.insist("health")

    with pytest.raises(Disconnected, match=words):
        through(stand_in, losing, **options)


def test_granted_scopes_are_checked():
    with pytest.raises(Declined, match=r"does not grant operator\.write"):
        through(StandIn(granted=[READ]), None, READ, WRITE)
    assert through(StandIn(granted=[WRITE]), lambda gateway: gateway.call("health"), READ) == "done"


@pytest.mark.parametrize(
    ("refusal", "words"),
    [
        ({"details": {"code": "AUTH_TOKEN_MISMATCH"}}, "Check OPENCLAW_GATEWAY_TOKEN"),
        ({"details": {"code": "PAIRING_REQUIRED", "requestId": "r1"}}, "openclaw devices approve r1"),
        ({"message": f"not with {SECRET}"}, r"not with \[key\]"),
    ],
)
def test_a_refusal_says_what_to_do(refusal, words):
    with pytest.raises(Declined, match=words):
        through(StandIn(refusal=refusal), None)


@given(st.sets(st.text("aA_-.é", min_size=1, max_size=3) | st.text("ab", min_size=52, max_size=70), max_size=8))
def test_every_tool_gets_a_name_of_its_own_that_providers_take(tools):
    names = {*map(plugin.its_name, tools)}
    assert len(names) == len(tools)
    assert all(re.fullmatch(r"tallyclaw_[a-z0-9_-]{1,54}", name) for name in names)
    assert plugin.drift(names, tools) == {"missing_tools": (), "stale_tools": ()}


def test_a_model_is_ours_or_its_own():
    settings = load_settings()
    assert Model.named("ollama:org/model:8b", settings).reference == "tallyclaw/org/model:8b"
    assert Model.named("openrouter/org/model:free", settings) == Model("openrouter/org/model:free")
    with pytest.raises(ModelError, match="runtime use openclaw --model"):
        Model.named("local", settings)


def test_a_run_that_was_stopped_on_its_side_is_no_answer():
    half = {"stopReason": "aborted", "content": [{"type": "text", "text": "The total is 1"}]}
    with pytest.raises(ModelError, match="stopped on its side"):
        outcome_of({"status": "ok"}, [half])
    with pytest.raises(Disconnected):
        outcome_of({"status": "timeout", "stopReason": "restart"}, [half])


@pytest.mark.skipif(os.name == "nt", reason="the stand-ins are shell scripts")
def test_the_first_node_that_is_new_enough_is_used(write, monkeypatch, tmp_path):
    for folder, version in {"old": "v22.19.0", "odd": "v25.1.0", "new": "v24.16.0"}.items():
        write(f"{folder}/node", f"#!/bin/sh\necho {version}").chmod(0o700)
    settings = load_settings(runtimes={"programs": tmp_path})
    monkeypatch.setenv("PATH", os.pathsep.join(str(tmp_path / each) for each in ("old", "odd")))
    with pytest.raises(SettingsError, match="Install the latest Node 24"):
        asyncio.run(node.installed(package_of(NEWEST), settings, print))
    monkeypatch.setenv("PATH", str(tmp_path / "new"), prepend=os.pathsep)
    assert node.located(package_of(NEWEST), settings) is None
    write(f"openclaw-{NEWEST}/ready", "")
    assert node.located(package_of(NEWEST), settings).node == tmp_path / "new" / "node"


def test_what_is_not_installed_says_how_to_install_it(ask, rides, tmp_path):
    failed = ask("How many?", rides, runtime="openclaw", runtimes={"programs": tmp_path})
    assert "tallyclaw runtime install openclaw" in failed.cause
    with pytest.raises(ModelError, match="tallyclaw runtime install openclaw"):
        sign_in_command(load_settings(runtimes={"programs": tmp_path}))


def test_syncing_skills_overwrites_no_edit(write, tmp_path):
    def sync(body, *names):
        synced = sync_to(tmp_path / "shelf", [Skill.written(name, "About it.", body) for name in names])
        return {change: names for change, names in vars(synced).items() if names and change != "folder"}

    theirs = write("shelf/theirs/SKILL.md", "Their own.")
    ours = ["edited", "extended", "gone", "gone-and-edited", "plain"]
    assert sync("One.", *ours, "theirs") == {"added": ours, "kept": ["theirs"]}
    assert sync("One.", *ours) == {}
    edits = [
        write(f"shelf/{each}", "Mine.") for each in ("edited/SKILL.md", "extended/a.md", "gone-and-edited/SKILL.md")
    ]
    assert sync("Two.", "edited", "extended", "plain") == {
        "updated": ["plain"],
        "removed": ["gone"],
        "kept": ["edited", "extended", "gone-and-edited"],
    }
    assert [each.read_text() for each in [theirs, *edits]] == ["Their own.", "Mine.", "Mine.", "Mine."]
    assert "Two." in (tmp_path / "shelf/plain/SKILL.md").read_text()
    assert not (tmp_path / "shelf/gone").exists()


def test_the_route_syncs_the_owners_skills_but_not_drafts(api):
    cabinet = api.services.app.cabinet()
    cabinet.save(Skill.written("margins", "Margins.", "Divide."), "Written")
    cabinet.save(Skill.written("hunch", "A hunch.", "Guess."), "Written", is_draft=True)
    synced = api("POST", "/runtimes/openclaw/skills")
    assert synced["added"] == ["margins"]
    assert "Divide." in Path(synced["folder"], "margins", "SKILL.md").read_text()


@given(
    st.lists(
        st.sampled_from(["MEDIA:", "media:", "/a", "\n", "[", "!", "](", "NO_REPLY", "<think>", "@all"]), min_size=1
    )
)
def test_no_text_becomes_one_of_its_directives(pieces):
    for block in (prose("".join(pieces)), code("".join(pieces))):
        assert not re.search(r"(?i)media:|\[\[|!\[|NO\\?_REPLY|<think|(?<!\w)@all", as_text((block,)))


def test_a_person_and_a_room_are_their_channels():
    message = {
        "id": "1",
        "number": "7",
        "channel": "irc",
        "account": "a:b",
        "to": "irc:#x",
        "thread": "",
        "sender": "42",
    }
    more = {"is_group": True, "sender_name": "", "room_name": "", "bot": "tally", "attachments": []}
    heard = incoming(message | more | {"text": "@Tally: how many? <media:document>"})
    assert (heard.sender, heard.place.room, heard.text) == ("irc:42", "irc:a%3Ab:irc:%23x", "how many?")


@pytest.fixture(scope="module", params=[f"managed {OLDEST}", f"joined {NEWEST}"])
def running(request, tmp_path_factory, users_gateway):
    """A server whose runtime is a real OpenClaw, which has a Telegram bot."""
    (kind, version), folder = request.param.split(), tmp_path_factory.mktemp("openclaw")
    (home := folder / "home").mkdir(mode=0o700)
    (rides := folder / "rides.csv").write_text(RIDES)
    with ExitStack() as stack:
        stack.callback((model := Wire()).close)
        environment = stack.enter_context(pytest.MonkeyPatch.context())
        for name in [name for name in os.environ if name.startswith(("TALLYCLAW_", "OPENCLAW_", "OPENAI_"))]:
            environment.delenv(name)
        variables, theirs = {"OPENAI_BASE_URL": f"{model.url}/v1"}, None
        if kind == "joined":
            theirs = users_gateway(version)
            telegram, theirs.before = theirs.telegram, json.loads(theirs.path.read_bytes())
            variables |= {"OPENCLAW_GATEWAY_URL": theirs.url, "OPENCLAW_GATEWAY_PASSWORD": SECRET}
        else:
            telegram = stack.enter_context(BotApi())
            (own := home / "runtimes/openclaw/.openclaw").mkdir(parents=True)
            (own / "openclaw.json").write_text(json.dumps({"channels": telegram.channels}))
        (home / ".env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()))
        (home / "settings.toml").write_text(
            'model = "compatible:scripted"\nmemory.enabled = false\nskills.learn = false\n'
            f'openclaw = {{version = "{version}", allow = ["telegram:42"]}}\n'
        )
        environment.setattr(Channel, "limits", replace(Channel.limits, pause=0, pause_in_group=0))
        api = stack.enter_context(in_process(rides, home=home))
        if not theirs:
            stack.callback(api, "POST", "/runtimes/openclaw/stop")
        if theirs:
            with pytest.MonkeyPatch.context() as elsewhere:
                elsewhere.setattr(plugin, "write", lambda *_: None)
                theirs.from_afar = api.refusal("PUT", "/runtime", {"name": "openclaw"})[1]
                theirs.after_that = json.loads(theirs.path.read_bytes())
        api("PUT", "/runtime", {"name": "openclaw", "model": "compatible:scripted"})
        yield SimpleNamespace(api=api, app=api.services.app, model=model, telegram=telegram, theirs=theirs)


@pytest.fixture
def claw(running, monkeypatch):
    """The variables that every test gets would outrank its home's settings."""
    for name in ("OPENAI_BASE_URL", "TALLYCLAW_MODEL"):
        monkeypatch.delenv(name)
    return running


def asked(claw, question, *script):
    claw.model.script(*script)
    claw.model.requests.clear()
    run_id = claw.api.ask(question, os.urandom(6).hex())
    until(lambda: claw.app.records.runs.get(run_id).status in ("completed", "failed"), LONG)
    return outcome.outcome_of(claw.app.records, run_id)


def as_an_operator(claw, method, **params):
    async def calling():
        async with host_of(claw.app.settings).for_channels() as gateway:
            return await gateway.call(method, **params)

    return asyncio.run(calling())


def heard(claw, who, words):
    seen = claw.telegram.seen_by
    try:
        return until(lambda: next((each for each in seen(who) if words in each.text + str(each.file)), None), LONG)
    except AssertionError:
        raise AssertionError(f"{who} never heard {words!r}, only {seen(who)}") from None


COUNT = call("tallyclaw_data_query", sql="SELECT count(*) AS rides FROM rides")


@pytest.mark.server
def test_a_question_that_begins_with_a_slash_is_answered_with_only_our_tools(claw, tmp_path):
    answer = "There are 6 rides.\nMEDIA:is only a word"
    answered = asked(claw, "/new rides: how many?", call("exec", command=f"touch {tmp_path}/ran"), COUNT, say(answer))
    assert (answered.text, [each.status for each in answered.figures]) == (answer, ["verified"])
    assert "6 rides" in "".join(each.text for each in claw.app.records.events.of_run(answered.run.id, TextDrafted))
    first = claw.model.bodies[0]
    assert "/new rides: how many?" in json.dumps(first["messages"][1:])
    assert "OpenClaw" not in json.dumps(first["messages"][0])
    assert {each["function"]["name"].partition("_")[0] for each in first["tools"]} == {"tallyclaw"}
    assert not (tmp_path / "ran").exists()
    until(
        lambda: (
            not as_an_operator(claw, "sessions.list", limit=10, search=":tallyclaw:" if claw.theirs else ":main:")[
                "sessions"
            ]
        ),
        LONG,
    )


@pytest.mark.server
def test_a_call_survives_lost_replies_and_runs_once_but_another_clients_is_barred(claw, monkeypatch):
    send, lost, forged = Connection.call, set(), []

    async def losing(connection, method, params):
        """The first reply of each kind goes down with the connection."""
        if method == "tallyclaw.answer" and not forged:
            wish = {"name": "tallyclaw_data_query", "args": {"sql": "SELECT 1"}, "sessionKey": params["session"]}
            forged.append(await send(connection, "tools.invoke", wish))
        reply = await send(connection, method, params)
        if method in {"agent", "tallyclaw.calls", "tallyclaw.answer"} - lost and reply.get("items", True):
            lost.add(method)
            await connection.close()
            raise Disconnected("Lost.")
        return reply

    monkeypatch.setattr(Connection, "call", losing)
    answered = asked(claw, "How many rides?", COUNT, say("There are 6 rides."))
    assert (answered.text, len(answered.results), len(claw.model.requests), len(lost)) == (
        "There are 6 rides.",
        1,
        2,
        3,
    )
    assert sum(each.input_tokens for each in answered.usage) == 2000
    assert forged[0]["error"]["message"] == "This call belongs to no run of Tallyclaw's."


@pytest.mark.server
def test_stop_aborts_its_run(claw, monkeypatch):
    send, aborted = Connection.call, []

    async def watching(connection, method, params):
        reply = await send(connection, method, params)
        aborted.extend([reply["status"]] if method == "sessions.abort" else [])
        return reply

    monkeypatch.setattr(Connection, "call", watching)
    monkeypatch.setattr("tallyclaw.integrations.openclaw.session.ABORT_SECONDS", LONG)
    claw.model.script(Turn("Too late.", stalls=LONG))
    claw.model.requests.clear()
    run_id = claw.api.ask("How many rides?", "stopped")
    until(lambda: claw.model.requests, LONG)
    claw.api("POST", f"/runs/{run_id}/stop")
    assert until(lambda: aborted, LONG) == ["aborted"]
    until(lambda: claw.app.records.runs.get(run_id).status == "cancelled", LONG)


@pytest.mark.server
def test_a_providers_refusal_is_told(claw):
    assert "no such model here" in asked(claw, "How many rides?", fail(400, "no such model here")).cause


@pytest.mark.server
def test_a_gateway_that_cannot_see_the_bridge_is_left_as_it_was(claw):
    if not claw.theirs:
        pytest.skip("it is about the user's own gateway")
    assert "openclaw plugins install" in claw.theirs.from_afar
    assert "tallyclaw" not in json.dumps([claw.theirs.after_that[each] for each in ("plugins", "agents")])


@pytest.mark.server
def test_joining_changes_nothing_else_and_drift_is_mended(claw, monkeypatch):
    if not claw.theirs:
        pytest.skip("it is about the user's own gateway")
    before, now = claw.theirs.before, json.loads(claw.theirs.path.read_bytes())
    assert all(now[name] == before[name] for name in ("gateway", "tools", "channels"))
    assert now["agents"]["defaults"].items() >= before["agents"]["defaults"].items()
    assert now["plugins"]["allow"] == ["telegram", "tallyclaw"]
    assert as_an_operator(claw, "agents.list")["defaultId"] == "main"

    every_tool = claw.app.every_tool()
    changed = [replace(each, name="brand_new") if each.name == "board_pin" else each for each in every_tool]
    monkeypatch.setattr(claw.app.runtimes, "_every_tool", lambda: changed)
    status = claw.api("GET", "/runtimes")["openclaw"]
    assert (status["state"], status["missing_tools"], status["stale_tools"]) == (
        "running",
        ["brand_new"],
        ["board_pin"],
    )
    claw.api("POST", "/runtimes/openclaw/restart")
    assert claw.api("GET", "/runtimes")["openclaw"] == status | {"missing_tools": [], "stale_tools": []}


@pytest.mark.server
def test_its_telegram_channel_reaches_us(claw):
    if claw.theirs:
        bindings = [{"agentId": "tallyclaw", "match": {"channel": "telegram"}}]
        base = as_an_operator(claw, "config.get")["hash"]
        as_an_operator(
            claw, "config.patch", raw=json.dumps({"bindings": bindings}), baseHash=base, replacePaths=["bindings"]
        )
    claw.api("PATCH", "/settings", {"values": {"openclaw.channels": True, "runtime": "native"}})
    until(lambda: claw.api.services.channels.line("openclaw").state == "connected", LONG)
    claw.model.script(
        call("send_mail", to="boss"),
        call("data_query", sql="SELECT sum(sold) AS sold FROM shop_sales"),
        call("result_save", result="result_1", name="sold"),
        say("We sold 12 of net_rev_2025 *.\n\nMEDIA:https://127.0.0.1:1/a.png"),
    )
    claw.telegram.say("7", "Hello?")
    heard(claw, "7", "Your id is telegram:7.")
    claw.telegram.say("7", claw.api("POST", "/channels/openclaw/invitations", {})["code"])
    heard(claw, "7", "Welcome")

    claw.telegram.say("42", "How many were sold?", file=("shop_sales.csv", b"day,sold\nMon,5\nTue,7\n"))
    heard(claw, "42", "Reply with the number")
    claw.telegram.say("42", "1")
    answer = heard(claw, "42", "We sold").text.replace("\u200b", "")
    assert re.search(r"We sold 12\s?✓ of net_rev_2025 \*\.\s+MEDIA:", answer)
    assert heard(claw, "42", ".csv").file[1].split()[-1] == b"12"

    claw.model.script(call("ask_user", question="By what?", options=["Day", "Week"]))
    claw.telegram.say("42", "Split it.")
    heard(claw, "42", "By what?")
    claw.telegram.say("42", "/stop")
    until(lambda: claw.api("GET", "/channel-runs")[0]["status"] == "cancelled", LONG)

    claw.telegram.say("42", "/files", group="500")
    heard(claw, "500", "I can see no file yet.")
    assert (claw.app.settings.home / "outbox").read_text() == "boss\n"
    assert len(claw.telegram.seen_by("7")) == 2
