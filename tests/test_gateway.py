"""The link to a gateway, and the simulated one. What a real one must do too is in test_gateway_contract.py."""

import asyncio
import json
import logging
from itertools import islice
from typing import get_args
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from watching import simulated_user, watching

from tallyclaw.cockpit.gateway import happenings, pages, rows, shapes, snapshot, watch
from tallyclaw.cockpit.gateway.calls import CALLS
from tallyclaw.cockpit.simulated import methods
from tallyclaw.cockpit.simulated.scenarios import SCENARIOS
from tallyclaw.cockpit.simulated.server import Simulator
from tallyclaw.integrations.openclaw.connection import Declined
from tallyclaw.integrations.openclaw.device import Device
from tallyclaw.integrations.openclaw.gateway import growing_waits
from tallyclaw.settings import CockpitSettings
from tallyclaw.store.timeline import TimelineRows

CANARY = "c4nary0fThe9ateway77"


@pytest.fixture
def user():
    with simulated_user() as user:
        yield user


@pytest.fixture
def cockpit(user, tmp_path):
    with watching(tmp_path / "home", user.variables) as cockpit:
        cockpit.side()
        yield cockpit


def concerns(cockpit):
    return {each["kind"] for each in cockpit.picture()["attention"] if each["origin"] != "tallyclaw"}


def test_each_scenario_asks_for_its_own_attention(tmp_path, monkeypatch):
    wanted = {
        "idle": set(),
        "busy": set(),
        "failed": {"failed", "blocked", "schedule"},
        "approvals": {"approval"},
        "degraded": {"health", "authentication", "node", "silent", "unowned"},
        "discord": set(),
        "pages": set(),
    }
    failed = SCENARIOS["failed"]
    monkeypatch.setitem(SCENARIOS, "failed", lambda world: (0 for _ in failed(world)))
    sides = {}
    with watching(tmp_path / "home", {}) as cockpit:
        assert (cockpit.link("off")["url"], cockpit.picture()["gateway"]) == ("", None)
        assert [each["name"] for each in cockpit.api("GET", "/admin/scenarios")] == [*wanted]
        for name, kinds in wanted.items():
            cockpit.api("PATCH", "/settings", {"values": {"cockpit.simulate": name}})
            sides[name] = cockpit.side()
            assert cockpit.link("connected")["scenario"] == name
            cockpit.until(lambda kinds=kinds: concerns(cockpit) == kinds)
        assert cockpit.read("health").json()["is_simulated"]
        timeline = cockpit.api("GET", "/cockpit/timeline")["happenings"]
        assert {(each["origin"], each["title"][:11]) for each in timeline} == {("simulated", "Simulated: ")}
        cockpit.api("PATCH", "/settings", {"values": {"cockpit.simulate": None}})
        assert cockpit.picture()["gateway"] is None
    assert len({each["id"] for each in sides["pages"]["sessions"]}) == 450
    assert len(sides["approvals"]["approvals"]) == 12
    assert [(each["channel"], each["status"]) for each in sides["discord"]["sessions"]] == [("discord", "running")]
    assert sum(each["status"] == "running" for each in sides["busy"]["agents"]) == 3


def test_the_setting_knows_every_scenario_and_the_simulator_every_call():
    assert get_args(get_args(CockpitSettings.model_fields["simulate"].annotation)[0]) == (*SCENARIOS,)
    assert {*methods.names()} == {*CALLS, "sessions.subscribe"}


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_scenario_plays_on_in_bounded_memory_whatever_is_aborted(name):
    world = Simulator().world
    for step, _ in enumerate(islice(SCENARIOS[name](world), 1_500)):
        if step % 7 == 0:
            world.abort([*world.sessions][step % len(world.sessions)])
    assert len(world.tasks) <= 210
    assert len(world.approvals) <= 12


def test_the_simulator_checks_the_devices_signature(user, tmp_path, monkeypatch):
    proof = Device.proof
    monkeypatch.setattr(Device, "proof", lambda *given: proof(*given[:-1], "another nonce"))
    with watching(tmp_path / "home", user.variables) as cockpit:
        assert "signature invalid" in cockpit.link("down")["problem"]


@pytest.mark.parametrize(
    ("url", "words"), [("ws://claw.invalid:18789", "SSH tunnel"), (f"wss://me:{CANARY}@claw.invalid", "may hold no")]
)
def test_an_unsafe_address_is_never_tried(tmp_path, monkeypatch, url, words):
    tried = []
    monkeypatch.setattr(watch.Watch, "_follow", lambda *given: tried.append(given))
    with watching(tmp_path / "home", {"OPENCLAW_GATEWAY_URL": url}) as cockpit:
        assert words in cockpit.link("down")["problem"]
        assert CANARY not in json.dumps([cockpit.picture(), cockpit.told("down")])
    assert not tried


def test_an_address_with_credentials_is_not_saved(api, tmp_path):
    change = {"values": {"openclaw_gateway_url": f"wss://me:{CANARY}@claw.invalid"}}
    assert "may hold no" in str(api.refusal("PATCH", "/settings", change))
    assert not (tmp_path / "home" / ".env").exists()


def test_a_gateway_that_is_not_up_yet_is_waited_for(user, tmp_path, monkeypatch):
    monkeypatch.setattr(watch, "FIRST_WAIT", 0.01)
    user.do(user.simulator.restart, 600)
    with watching(tmp_path / "home", user.variables) as cockpit:
        assert "not ready" in cockpit.link("down")["problem"]
        user.do(user.simulator.restart, 0.1)
        cockpit.side()
        cockpit.told("Connected")
        assert len(cockpit.api("GET", "/cockpit/timeline", q="down")["happenings"]) == 1


def test_waits_double_up_to_a_limit():
    assert [*islice(growing_waits(1, 6), 5)] == pytest.approx([1, 2, 4, 6, 6], rel=0.2)


def test_after_a_gap_the_side_is_stale_until_it_is_read_again(cockpit, user, monkeypatch):
    reply, held = user.simulator._reply, []
    monkeypatch.setattr(user.simulator, "_reply", lambda *given: held.append(given))
    user.do(user.world.node, "Unannounced", "linux")
    user.do(user.simulator.lose_an_event)
    cockpit.until(lambda: cockpit.picture()["gateway"]["is_stale"])
    assert "stale" in concerns(cockpit)
    monkeypatch.setattr(user.simulator, "_reply", reply)
    user.do(lambda: [reply(*each) for each in held])
    assert "Unannounced" in [each["name"] for each in cockpit.side()["nodes"]]


def test_a_side_goes_stale_with_age(cockpit, monkeypatch):
    monkeypatch.setattr(snapshot, "STALE_SECONDS", 0)
    assert cockpit.picture()["gateway"]["is_stale"]


def test_a_section_that_cannot_be_read_is_unavailable_and_the_rest_is_shown(cockpit, user):
    user.world.broken["tasks.list"] = "the ledger is locked"
    user.world.nodes.append({"nodeId": ["not", "a", "name"]})
    user.do(user.simulator.lose_an_event)
    unavailable = cockpit.until(lambda: len(found := cockpit.side()["unavailable"]) == 2 and found)
    assert "the ledger is locked" in unavailable["tasks"]
    assert "does not know" in unavailable["nodes"]
    assert cockpit.side()["sessions"]
    blind_spots = {each["title"]: each["reason"] for each in cockpit.picture()["attention"]}
    assert blind_spots == {f"Cannot read its {name}": reason for name, reason in unavailable.items()}


def test_what_a_restarting_gateway_declines_stays_in_view(cockpit, user, monkeypatch):
    answer = methods.answer

    def restarting(world, method, *more):
        if method == "sessions.list":
            raise methods.Refusal("unavailable during gateway restart", "UNAVAILABLE", retryable=True)
        return answer(world, method, *more)

    monkeypatch.setattr(methods, "answer", restarting)
    user.do(user.world.node, "Late", "linux")
    user.do(user.simulator.lose_an_event)
    side = cockpit.until(lambda: len((side := cockpit.picture()["gateway"])["nodes"]) == 2 and side)
    assert (side["is_stale"], side["unavailable"], len(side["sessions"])) == (True, {}, 1)


def test_a_task_that_ends_blocked_is_a_blocker(cockpit, user):
    user.do(lambda: user.world.task("Send the report", status="completed", terminalOutcome="blocked"))
    cockpit.told("Blocked: Send the report", kind="blocker")
    assert concerns(cockpit) == {"blocked"}


def test_a_command_that_cannot_be_shown_whole_can_only_be_denied(cockpit, user):
    approval = cockpit.row("approvals", session=user.ask_approval("long", "echo " + "a " * 5_000 + "; reboot"))
    assert [each["label"] for each in approval["actions"]] == ["Deny"]


def test_half_an_emoji_and_deep_nesting_do_not_break_the_link(cockpit, user):
    key, nested = user.start_long_run("odd"), json.loads("[" * 300 + "]" * 300)
    user.do(lambda: user.world.use_tool(key, "deep", "", tree=nested))
    user.do(user.world.answer, key, "Cut \ud83d")
    cockpit.told("Answered: Cut ?")
    cockpit.told("Tool called: deep")
    cockpit.until(lambda: cockpit.row("sessions", id=key)["preview"][-1:] == [{"role": "assistant", "text": "Cut ?"}])
    assert len(cockpit.api("GET", "/cockpit/timeline", kind="link")["happenings"]) == 1


@pytest.mark.parametrize("rest", ['"seq": "next"}', '"payload": ' + "[" * 50_000, '"pay'], ids=["odd", "deep", "cut"])
def test_an_event_that_cannot_be_read_is_lost_and_the_link_stays(cockpit, user, rest):
    [client] = user.simulator._clients
    user.do(client.socket.send, '{"type": "event", "event": "agent", ' + rest)
    user.talk("next", "Still here")
    cockpit.told("Still here")
    told = [each["title"][:9] for each in cockpit.api("GET", "/cockpit/timeline", kind="link")["happenings"]]
    assert told == ["Some even", "Connected"]


def test_the_timelines_writer_outlasts_any_fault(cockpit, user, monkeypatch, caplog):
    monkeypatch.setattr("tallyclaw.cockpit.cockpit.RETRY_SECONDS", 0.01)
    with patch.object(TimelineRows, "add", side_effect=OverflowError("Unforeseen")):
        user.talk("next", "Still here")
        cockpit.until(lambda: "Unforeseen" in caplog.text)
    database = cockpit.api.services.app.store.database
    cockpit.until(lambda: database.row("SELECT 1 FROM timeline WHERE title = 'Answered: Still here'"))


def test_no_secret_in_any_event_list_or_call_is_stored_shown_or_logged(cockpit, user, caplog):
    caplog.set_level(logging.DEBUG)
    world, token = user.world, user.simulator.token
    # The token is put where each text is cut.
    text = f"API_KEY={CANARY} " + "x" * 150 + f" {token} " + "x" * 50 + f" {token}"

    def leak():
        key = world.session("leaky", label=text)
        world.begin_run(key, text)
        world.use_tool(key, "exec", text, command=text, env={"Db-PassWord": CANARY})
        world.ask_approval(key, text)
        world.task(text, key, status="failed", error=text)
        world.run_job(world.job(text, {"kind": "cron", "expr": text}, error=text))
        world.node(text, text, 5)
        world.channel("slack", text)
        world.report_blocker(key, text, text)
        world.fail(key, text)
        world.broken["models.list"] = text
        world.lose_an_event()

    user.do(leak)
    cockpit.told("Blocked")
    cockpit.row("health", name="Slack")
    base, raw = cockpit.read("config.get").json()["result"]["hash"], json.dumps({"bot": {"apiKey": CANARY}})
    replies = [cockpit.write("config.patch", raw=raw, baseHash=base), cockpit.confirm(token, {"secret": CANARY})]
    replies += [cockpit.read(name, **call.example) for name, call in CALLS.items()]
    replies += [cockpit.read("chat.history", sessionKey="agent:main:leaky")]
    replies += map(
        cockpit.api.client.get, ["/api/cockpit", "/api/cockpit/timeline", "/api/admin/audit", "/api/settings"]
    )
    home = cockpit.api.services.app.settings.home
    files = [path.read_bytes().decode("latin-1") for path in home.rglob("*") if path.is_file() and path.name != ".env"]
    logged = [each.getMessage() for each in caplog.records if not each.name.startswith("http")]
    assert replies[-4].text.count("[redacted]") > 10
    for place in [*(each.text for each in replies), *files, *logged]:
        assert CANARY not in place
        assert token[:8] not in place


def listed(replies):
    replies = iter(replies)

    async def ask(method, params):
        if isinstance(reply := next(replies), Exception):
            raise reply
        return {"rows": [{"id": each} for each in reply[0]], **reply[1]}

    listing = asyncio.run(pages.every_page(ask, "list", "rows", "id", {}))
    return "".join(row["id"] for row in listing.rows), listing.is_whole


def test_paging_outlasts_moving_rows_lost_cursors_and_endless_lists(monkeypatch):
    more, cursor = {"hasMore": True, "nextOffset": 2}, {"nextCursor": "c"}
    assert listed([("ab", more), ("bc", {})]) == ("abc", True)
    assert listed([("ab", cursor), Declined("expired"), ("xa", cursor), ("b", {})]) == ("xab", True)
    assert listed([("ab", more)] * 2) == ("ab", False)
    with pytest.raises(Declined, match="expired"):
        listed([("ab", cursor), Declined("expired")] * 3)
    monkeypatch.setattr(pages, "MOST_ROWS", 3)
    assert listed([("ab", more), ("cd", {})]) == ("abc", False)


WORDS = st.sampled_from(["", "tool", "lifecycle", "start", "result", "end", "error", "user", "finished", "agent:"])
KEYS = "stream data phase name args isError aborted message role content text request command job action sessionKey"
FIELDS = st.recursive(
    WORDS | st.none() | st.booleans() | st.floats(),
    lambda inner: st.lists(inner, max_size=2) | st.fixed_dictionaries(dict.fromkeys(KEYS.split()[:3], inner)),
    max_leaves=4,
)
PAYLOADS = st.fixed_dictionaries(dict.fromkeys(KEYS.split(), FIELDS))


@settings(max_examples=25)
@given(PAYLOADS, PAYLOADS, st.sampled_from(["tool", "lifecycle"]), WORDS)
def test_no_event_however_odd_raises(outer, inner, stream, word):
    inner |= {"phase": word, "role": word}
    for payload in (outer, outer | {"stream": stream, "data": inner, "message": inner, "request": inner}, word):
        for event in happenings._TELLERS:
            told = happenings.told_by(event, payload)
            assert told is None or all(isinstance(each, str) for each in told[1:6])


@pytest.mark.parametrize(
    ("schedule", "words"),
    [
        ({"kind": "every", "everyMs": 5_400_000}, "Every 90 minutes"),
        ({"kind": "cron", "expr": "0 9 * * 1", "tz": "Asia/Tokyo"}, "At 09:00 on Monday (Asia/Tokyo)"),
        ({"kind": "cron", "expr": "*/5 * * * * *", "tz": None}, "*/5 * * * * * (the gateway's time)"),
        ({"kind": "at", "at": "2030-01-01T00:00:00Z"}, "Once, at 2030-01-01T00:00:00Z"),
    ],
)
def test_a_schedule_is_said_in_words(schedule, words):
    assert rows.schedule(shapes.JobRow.model_validate({"id": "j", "schedule": schedule}), []).when == words
