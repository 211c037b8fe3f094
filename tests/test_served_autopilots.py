"""Autopilots by API and from the command line, by the real clock."""

import json
import time
from contextlib import ExitStack

import pytest
from served import Process, until
from wire import call, query, say

from tallyclaw.autopilots.register import Register
from tallyclaw.cli.autopilot_options import Terms
from tallyclaw.cli.autopilot_terms import definition_from, sources_to_keep, without
from tallyclaw.errors import UsageError
from tallyclaw.scheduler.duty import is_anyone_on_duty
from tallyclaw.sources.options import ReadOptions

TOTAL = query("SELECT sum(fare) AS fare FROM rides"), say("The total fare is 1,234.")
YEARLY = {"kind": "schedule", "cron": "0 9 29 2 *", "zone": "Asia/Tokyo"}
FARES = {"name": "Fares", "trigger": YEARLY, "work": {"kind": "ask", "prompt": "Total fare?"}}


@pytest.fixture(autouse=True)
def quick_looks(monkeypatch):
    monkeypatch.setattr("tallyclaw.scheduler.loop.LOOK_SECONDS", 0.05)


def last_firing(api, status):
    return until(lambda: (last := api("GET", "/autopilots/fares")["last_firing"]) and last["status"] == status and last)


def test_the_life_of_an_autopilot_by_api(api, wire):
    wire.script(call("send_mail", to="ann@example.com"), *TOTAL)
    preview = api("GET", "/autopilots/-/preview", cron=YEARLY["cron"], zone=YEARLY["zone"])
    made = api("POST", "/autopilots", FARES)
    assert (made["words"], made["next_at"]) == ("At 09:00 on February 29 (Asia/Tokyo)", preview["next"][0])
    assert [each["title"] for each in made["datasets"]] == ["rides.csv"]
    route = f"/autopilots/{made['id']}"
    edited = api("PUT", route, FARES | {"budget": 2})
    assert (edited["budget"], edited["datasets"]) == (2, made["datasets"])
    assert api("POST", f"{route}/pause")["next_at"] is None

    api("POST", f"{route}/run")
    last_firing(api, "waiting_approval")
    assert api.refusal("POST", f"{route}/run")[0] == 409
    assert api("GET", "/autopilots/-/counts") == {"unread": 0, "waiting": 1}
    [proposal] = api("GET", "/autopilots")["autopilots"][0]["proposals"]
    assert proposal["arguments"]["to"] == "ann@example.com"
    api("POST", f"/approvals/{proposal['id']}", {"approve": True})
    firing = last_firing(api, "completed")
    assert api("GET", f"{route}/firings") == {"firings": [firing], "has_more": False}
    assert api("GET", f"/sessions/{firing['chat_id']}")["title"] == "Fares"
    log = [each["text"] for each in api("GET", f"{route}/firings/{firing['id']}/log")["lines"]]
    assert any(each.startswith("Proposed, and approved: send_mail") for each in log)
    assert api("GET", "/autopilots/-/counts") == {"unread": 1, "waiting": 0}
    api("POST", f"{route}/read")
    assert api("POST", f"{route}/resume")["unread"] == 0

    for change, status, cause in [
        ({}, 409, 'There is an autopilot "Fares" already.'),
        ({"name": " "}, 400, "1 to 80 printable characters"),
        ({"name": "b", "trigger": YEARLY | {"cron": "daily"}}, 400, "has 1 field."),
        ({"name": "b", "work": {"kind": "ask", "prompt": " "}}, 400, "The question is empty."),
        ({"name": "b", "deliveries": [{"kind": "channel", "channel": "fax"}]}, 400, 'no chat app "fax"'),
        ({"name": "b", "datasets": ["nothing"]}, 404, "no dataset"),
        ({"name": "b", "trigger": {"kind": "file_change"}, "datasets": []}, 400, "no file to watch"),
        ({"name": "b", "budget": -1}, 422, "budget"),
    ]:
        refusal = api.refusal("POST", "/autopilots", FARES | change)
        assert (refusal[0], cause in refusal[1]) == (status, True), refusal
    api("DELETE", route)
    assert api.refusal("GET", route)[0] == 404


def test_what_can_be_replayed_is_listed_and_a_firings_report_is_not(api, wire):
    wire.script(say("Hello."), *TOTAL)
    api.settled(api.ask("Hello"))
    api.settled(api.ask("Total fare?"))
    made = api("POST", "/sessions/chat/reports", {})
    report, answer = listed = api("GET", "/replayable")
    assert (report["id"], answer["title"]) == (made["report_id"], "Total fare?")
    assert api("GET", "/replayable", search=" FARE?") == [answer]
    assert api("GET", f"/replayable/{answer['id']}")["figures"] == [{"label": "fare", "value": 1234}]
    assert api.refusal("GET", "/replayable/pyproject.toml")[0] == 404

    work = {"kind": "replay", "of": report["id"]}
    api("POST", "/autopilots", FARES | {"work": work, "condition": {"kind": "on_change"}})
    api("POST", "/autopilots/fares/run")
    quiet = last_firing(api, "completed")
    assert api("GET", "/autopilots/fares/firings", told=True)["firings"] == []
    assert api("GET", "/autopilots/fares")["last_told"] is None
    assert (api("GET", "/reports"), api("GET", "/replayable")) == ([made], listed)
    [replayed] = api("GET", "/reports", session_id=quiet["chat_id"])
    assert api("GET", f"/reports/{replayed['report_id']}") == replayed


def test_a_read_only_server_fires_nothing(serve, app):
    api = serve(read_only=True)
    assert api("GET", "/autopilots")["autopilots"] == []
    assert not is_anyone_on_duty(app.settings.home)


@pytest.mark.slow
def test_two_servers_on_one_home_fire_a_slot_once_and_either_takes_over(app, rides, wire):
    wire.script(*TOTAL, *TOTAL)
    register = Register(app.records)
    with ExitStack() as stack:
        first = stack.enter_context(Process(rides))
        until(lambda: is_anyone_on_duty(app.settings.home))
        second = stack.enter_context(Process(rides))
        made = second.api("POST", "/autopilots", FARES)
        # As if it had been made before the last leap day.
        register.change(made["id"], cursor=made["next_at"] - 5 * 365 * 86_400)
        firing = last_firing(second.api, "completed")
        assert firing["scheduled_for"] < time.time()
        first.process.kill()
        register.change(made["id"], cursor=firing["scheduled_for"] - 1)
        until(lambda: register.get("fares").state.cursor == firing["scheduled_for"])
        assert (register.firings(made["id"]), len(wire.requests)) == ([register.firing(firing["id"])], 2)
        by_hand = second.api("POST", "/autopilots/fares/run")
        until(lambda: register.firing(by_hand["id"]).status == "completed")


@pytest.mark.slow
def test_a_server_that_is_killed_in_a_firing_leaves_it_to_the_next(app, rides, wire):
    wire.script(*TOTAL)
    with Process(rides, KILL_AFTER_KIND="result_made") as doomed:
        doomed.api("POST", "/autopilots", FARES)
        doomed.api("POST", "/autopilots/fares/run")
        doomed.process.wait()
    with Process(rides) as server:
        firing = last_firing(server.api, "completed")
        assert server.api("GET", "/autopilots/fares/firings")["firings"] == [firing]
    assert len(wire.requests) == 2


@pytest.mark.slow
def test_the_commands_need_no_server(cli, rides, wire, tmp_path):
    def told(*arguments):
        done = cli("autopilot", *arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    wire.script(call("file_write", path="notes.md", content="Hello"), *TOTAL)
    added = cli("autopilot", "add", "fares", "--cron", "0 9 * * MON", "--tz", "Asia/Tokyo", "--ask", "Fares?", rides)
    assert "At 09:00 on Monday (Asia/Tokyo)" in added.stdout
    assert "No server is running" in added.stderr
    edited = told("edit", "fares", "--cron", "0 8 * * *", "--folder", "out", "--format", "md")
    assert (edited["words"], edited["sources"]) == ("At 08:00 every day (Asia/Tokyo)", [str(rides)])
    [proposal] = told("run", "fares")["proposals"]
    assert "1,234" in cli("approvals", "--approve", proposal["id"]).stdout
    [firing] = told("runs", "fares")["runs"]
    assert (firing["status"], firing["scheduled_for"][-6:]) == ("completed", "+09:00")
    assert "1,234" in next((tmp_path / "out").iterdir()).read_text()


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"ask": "?"}, "Say when it fires"),
        ({"watch": True}, "Say what it does"),
        ({"watch": True, "cron": "@daily"}, "Give --cron or --watch, not both."),
        ({"watch": True, "zone": "UTC"}, "--zone goes only with --cron."),
        ({"watch": True, "replay": "run_1", "agent": "analyst"}, "--agent goes only with --ask."),
        ({"watch": True, "ask": "?", "above": 0, "on_change": True}, "Give --on-change or --above, not both."),
        ({"watch": True, "ask": "?", "figure": "fare"}, "--figure goes only with --above or --below."),
        ({"watch": True, "ask": "?", "stale_after": 0}, "Its stale after hours is wrong."),
        ({"watch": True, "ask": "?", "to": ["matirx"]}, 'There is no chat app "matirx".'),
    ],
)
def test_options_that_do_not_go_together(given, cause):
    with pytest.raises(UsageError, match=cause):
        definition_from(Terms(**given), "fares", [])


def test_an_edit_changes_only_what_is_given():
    terms = Terms(watch=True, ask="?", agent="analyst", to=["matrix:!a:b.org"], below=5, figure="stock", budget=2)
    old = definition_from(terms, "stock", [])
    assert definition_from(Terms(), "stock", [], old) == old
    new = definition_from(Terms(ask="Stock?", below=0), "stock", [], without(old, {"budget"}))
    assert (new.work.prompt, new.work.agent, new.budget) == ("Stock?", "analyst", None)
    assert (new.condition.figure, new.condition.value, new.deliveries[0].room) == ("stock", 0, "!a:b.org")


def test_a_databases_password_is_kept_only_on_request(app):
    typed = ["postgresql://ann:a-long-password@127.0.0.1/shop"]
    with pytest.raises(UsageError, match="--keep-password"), sources_to_keep(app, typed, ReadOptions(), Terms()):
        pass
    with sources_to_keep(app, typed, ReadOptions(), Terms(keep_password=True)) as [source]:
        assert not app.records.passwords.find(source.location)
    assert app.records.passwords.find(source.location) == typed[0]
