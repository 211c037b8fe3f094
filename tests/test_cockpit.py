"""The cockpit: our own side, what asks for attention, and the timeline."""

import asyncio
import json
import time
from contextlib import AsyncExitStack, closing
from unittest.mock import patch

import pytest
from served import TOKEN, Process, until
from wire import call, fail, query, say

from tallyclaw.agent.events import Asked, CallFinished, CallStarted
from tallyclaw.autopilots.definition import Ask, Definition, Schedule
from tallyclaw.autopilots.news import News, Trouble
from tallyclaw.autopilots.register import Register
from tallyclaw.autopilots.standing import Firing
from tallyclaw.cockpit import picture
from tallyclaw.cockpit.attention import attention
from tallyclaw.cockpit.boundary import Boundary
from tallyclaw.cockpit.picture import Happening, LinkState, Search, Side
from tallyclaw.cockpit.simulated.server import simulated
from tallyclaw.cockpit.timeline import Timeline
from tallyclaw.errors import StoreError
from tallyclaw.findings.ledger import Check, Ledger, Readiness
from tallyclaw.models.events import TokensUsed
from tallyclaw.models.messages import Text, ToolCall, ToolReply
from tallyclaw.plans.book import PlanBook
from tallyclaw.plans.plan import Plan, Step
from tallyclaw.store.home import Principal, Store
from tallyclaw.store.runs import Run, RunStatus
from tallyclaw.store.timeline import TimelineRows
from tallyclaw.threads import LoopThread

CANARY = "c4nary0Xq7Zt2Lw9Vb3"
NOW, MINUTE = 1_800_000_000, 60


def titles(api, **filters):
    return [each["title"] for each in reversed(api("GET", "/cockpit/timeline", **filters)["happenings"])]


def concerns(api):
    return api("GET", "/cockpit")["attention"]


def act(api, concern, label):
    [action] = [each for each in concern["actions"] if each["label"] == label]
    return api("POST", action["route"].removeprefix("/api"), action["params"])


def stored_run(records, name, status=RunStatus.COMPLETED, *events):
    records.chats.save(name, name, [])
    records.runs.create(Run(name, name, status, [], {}, "Why?"))
    for event in events:
        records.events.append(name, event)


def heard(title, **more):
    return Happening(**{"at": NOW, "origin": "gateway", "kind": "tool", "title": title} | more)


def timeline_of(store):
    return Timeline(store, Boundary(store.secrets))


def test_a_run_from_its_approval_to_its_deletion(api, wire):
    assert concerns(api) == []
    wire.script(query("FROM rides"), call("send_mail", to="Zoë"), say("It is sent."))
    api.settled(run := api.ask("Mail the rides"))
    [concern] = concerns(api)
    assert (concern["kind"], concern["session"]) == ("approval", "chat")
    assert concern["reason"].startswith('Allow send_mail {"to": "Zoë"')
    assert api("GET", "/cockpit/badge") == {"critical": 0, "warning": 1}

    act(api, concern, "Approve")
    api.settled(run)
    now = api("GET", "/cockpit")
    assert (now["attention"], now["gateway"], now["link"]["state"]) == ([], None, "off")
    [session] = now["ours"]["sessions"]
    assert [each["text"] for each in session["preview"]] == ["Mail the rides", "It is sent."]
    assert [each["status"] for each in now["ours"]["tasks"]] == ["completed"]
    assert now["ours"]["cost"] == {"today": 0, "last_30_days": 0, "tokens": 3300, "is_partial": True}
    assert titles(api) == [
        *("Asked: Mail the rides", "Called data_query: FROM rides", "data_query replied", "Asked to run send_mail"),
        *("Approved send_mail", "Called send_mail", "send_mail replied", "Answered: It is sent.", "The run completed"),
    ]
    assert titles(api, q="ZOË called") == ["Called send_mail"]
    assert titles(api, q="%") == titles(api, session="other") == titles(api, origin="gateway") == []
    assert titles(api, kind=["approval", "message"], severity="info") == ["Approved send_mail", "Answered: It is sent."]
    assert titles(api, after=7) == titles(api, limit=2) == titles(api)[-2:]
    assert [api("GET", "/cockpit/timeline", before=3, limit=n)["has_more"] for n in (1, 2)] == [True, False]
    assert api.refusal("GET", "/cockpit/timeline", kind="tools")[0] == 422

    api("DELETE", "/sessions/chat")
    assert titles(api) == [] == api.services.app.store.database.rows("SELECT * FROM timeline")


def test_a_failure_and_a_blocker_need_you_until_their_chats_go_on(ask, serve, wire):
    wire.script(fail(401, "No such key"))
    ask("Fail", chat="a")
    wire.script(call("blocker_report", obstacle="The VPN is down", needs="A login"), say("I stopped."))
    ask("Fetch", chat="b")
    api = serve()
    blocked, failed = concerns(api)
    assert (blocked["kind"], blocked["reason"]) == ("blocked", "The VPN is down\nIt needs: A login")
    assert (failed["kind"], failed["actions"][0]["page"]) == ("failed", "/chats/a")
    assert "refused the API key" in failed["reason"]
    assert titles(api, q="vpn", severity="warning") == ["Blocked: The VPN is down"]

    wire.script(call("delegate_to_subagent", task="Count."), query("SELECT 1"), say("Counted."), say("Done."))
    api.settled(api.ask("Again", chat="b"))
    assert [each["kind"] for each in concerns(api)] == ["failed"]
    of_the_child = ["Took on a task: Count.", "Called data_query: SELECT 1", "data_query replied"]
    assert titles(api, agent="general") == [*of_the_child, "The task is done: Counted."]


def test_blockers_in_a_ledger_are_told_once(serve):
    api = serve()
    stored_run(records := api.services.records, "chat")
    steps = (Step(id="S1", text="Sum.", state="blocked", obstacles=("Too few rides.",)), Step(id="S2", text="Count."))
    plan = (book := PlanBook(records, "chat")).save(Plan(plan_id="plan", title="Fares", steps=steps, run_id="chat"))
    book.change_step(plan.plan_id, steps[1].but(state="done"))
    for verdict in ("passed", "blocker"):
        checks = (Check(name="leakage", verdict=verdict, detail="tip gives it away."),)
        Ledger(records, "chat").add(Readiness(table="rides", fingerprint="", purpose="modelling", checks=checks))
    assert titles(api, kind="blocker") == [
        "A step is blocked: Sum. Too few rides.",
        "A table is not ready for modelling: rides. tip gives it away.",
    ]
    assert [each["reason"] for each in concerns(api)] == ['The step "Sum." is held back. Too few rides.']
    book.accept_risk(plan.plan_id, "S1", "It will do.")
    assert concerns(api) == []


def test_autopilots_that_are_late_failing_or_paused(serve):
    api = serve(read_only=True)
    register = Register(api.services.records, lambda: time.time() - 7200)
    hourly = Definition(name="Fares", trigger=Schedule(cron="0 * * * *", zone="UTC"), work=Ask(prompt="Total?"))
    autopilot = register.add(hourly)
    assert "no server has run it" in concerns(api)[0]["reason"]
    register.change(autopilot.id, cursor=time.time())
    assert concerns(api) == []

    firing = Firing(id="a", autopilot_id=autopilot.id, scheduled_for=1, reason="by_hand", status="running")
    register.save(register.save(firing).but(status="failed", cause="No model."))
    [concern] = concerns(api)
    assert (concern["kind"], concern["reason"]) == ("schedule", "Its last run failed. No model.")
    news = News(headline="No change", troubles=(Trouble(kind="stale", text="rides.csv is stale."),))
    register.save(firing.but(id="b", status="completed", news=news))
    assert concerns(api)[0]["reason"] == "rides.csv is stale."
    [schedule] = api("GET", "/cockpit")["ours"]["schedules"]
    assert [each["status"] for each in schedule["runs"]] == ["completed", "failed"]
    assert schedule["next_at"] % 3600 == 0
    assert titles(api) == [
        *("An autopilot started: Fares", "An autopilot failed: Fares · No model."),
        *(
            "An autopilot completed: Fares · No change",
            "An autopilot's data has a problem: Fares · rides.csv is stale.",
        ),
    ]

    register.pause(autopilot.id)
    assert concerns(api) == []
    register.pause(autopilot.id, "It failed 5 times.")
    [concern] = concerns(api)
    assert concern["reason"] == "It failed 5 times."
    act(serve(), concern, "Resume")
    assert not register.get(autopilot.id).state.is_paused
    register.delete(autopilot.id)
    assert titles(api) == []


def test_health_cost_and_guests(serve, write):
    write("home/agents/broken.yaml", "tools: [nothing]")
    write("home/agents/critic.yaml", "prompt: Be curt.")
    api = serve(budget={"per_day": 1})
    guest = api.services.app.store.of(Principal("telegram:7", "guest"))
    used = TokensUsed(model="m", input_tokens=10, output_tokens=1, cost=1.5)
    stored_run(
        guest, "theirs", RunStatus.COMPLETED, used, CallStarted(call=ToolCall(id="1", name="t", arguments="pay"))
    )
    reply = ToolReply(call_id="1", name="t", text=Text.cells("Their pay is no number"), failed=True)
    guest.events.append("theirs", CallFinished(reply=reply))
    for days in (3, 40):
        with patch("time.time", return_value=time.time() - days * 86_400):
            guest.events.append("theirs", used)
    now = api("GET", "/cockpit")
    assert [(each["title"], each["severity"]) for each in now["attention"]] == [
        ("Budget", "critical"),
        ("Agents", "warning"),
    ]
    assert now["ours"]["cost"] == {"today": 1.5, "last_30_days": 3, "tokens": 22, "is_partial": False}
    assert [each["name"] for each in now["ours"]["agents"]] == ["Tallyclaw", "critic"]
    assert (titles(api), titles(api, q="pay")) == (["Called t (for a guest)", "t failed (for a guest)"], [])


def test_attention_is_the_worst_first():
    def task(name, status, minutes, **more):
        return picture.TaskNow(id=name, title=name, status=status, started_at=NOW - minutes * MINUTE, **more)

    def session(name, minutes, status="running"):
        return picture.SessionNow(id=name, title=name, status=status, updated_at=NOW - minutes * MINUTE)

    gateway = Side(
        origin="gateway",
        taken_at=NOW - 31,
        sessions=(session("silent", 6), session("talking", 4), session("asking", 20), session("x", 1, "failed")),
        tasks=(
            *(task("long", "running", 31, agent="a"), task("short", "running", 29, agent="a")),
            *(task("orphan", "queued", 1), task("failed", "failed", 5), task("long ago", "failed", 25 * 60)),
            *(task("blocked", "blocked", 1), task("told as silent", "running", 40, session="silent")),
        ),
        approvals=(
            picture.Approval(id="later", request="ls", created_at=NOW - 1, session="asking"),
            picture.Approval(id="expired", request="ls", expires_at=NOW - 1),
        ),
        nodes=(picture.Node(id="gone", name="Phone"), picture.Node(id="here", name="Mac", is_connected=True)),
        health=(picture.HealthCheck(name="Discord", is_well=False, detail="It is stuck."),),
    )
    ours = Side(origin="tallyclaw", approvals=(picture.Approval(id="earlier", request="ls", created_at=NOW - 9),))
    found = attention(ours, gateway, LinkState(state="connected", is_open_to_anyone=True), NOW)
    assert [each.id.partition("/")[2] for each in found] == [
        *("health/Discord", "authentication/link", "approval/earlier", "approval/later", "blocked/blocked"),
        *("failed/failed", "failed/x", "unowned/orphan", "node/gone", "overlong/long", "silent/silent", "stale/link"),
    ]
    assert all(each.reason and each.actions for each in found)

    down = LinkState(state="down", problem="Nothing listens there.")
    first, *others = attention(ours, gateway.model_copy(update={"is_stale": True}), down, NOW + 3600)
    assert (first.kind, first.reason) == ("gateway", "Nothing listens there.")
    assert [each.title for each in others if each.kind == "silent"] == ["silent (as last seen)"]


def test_pruning_spares_chats_and_other_origins(app, monkeypatch):
    monkeypatch.setattr("tallyclaw.store.timeline.MOST_ROWS", 20)
    monkeypatch.setattr("tallyclaw.cockpit.timeline.MOST_ROWS", 20)
    monkeypatch.setattr("tallyclaw.cockpit.timeline._EVENTS_AT_ONCE", 7)
    for number in range(50):
        stored_run(app.records, f"run{number}", RunStatus.COMPLETED, Asked(question=str(number)))
    timeline = timeline_of(app.store)
    for number in range(700):
        timeline.hear(heard(str(number), detail={"text": "x" * 5000}))
    newest, *_ = kept = timeline.find(Search()).happenings
    assert [each.title for each in kept[::-1]] == [*(f"Asked: {n}" for n in range(30, 50)), *map(str, range(680, 700))]
    assert len(newest.detail["text"]) < 2000
    assert len(app.records.chats.recent(99)) == len(app.records.events.since(0, Asked)) == 50


def test_two_servers_store_each_thing_once(app):
    with closing(Store(app.settings.home)) as second:
        one, other = timeline_of(app.store), timeline_of(second)
        stored_run(app.records, "chat", RunStatus.COMPLETED, Asked(question="Why?"))
        take_in = TimelineRows.take_in

        def overtaken(rows, *arguments):
            with patch.object(TimelineRows, "take_in", take_in):
                other.bring_up_to_date()
            take_in(rows, *arguments)

        with patch.object(TimelineRows, "take_in", overtaken):
            one.bring_up_to_date()
        for timeline, names, at in [
            (one, "aab", 0),
            (other, "a", 1),
            (other, "abc", 1),
            (one, "cd", 2),
            (other, "d", 60),
        ]:
            for name in names:
                timeline.hear(heard(name, at=NOW + at))
            timeline.bring_up_to_date()
        assert [each.title for each in one.find(Search()).happenings[::-1]] == ["Asked: Why?", *"aabcdd"]


def test_what_cannot_be_stored_waits_and_what_is_lost_is_counted(app, monkeypatch):
    monkeypatch.setattr("tallyclaw.cockpit.timeline.MOST_WAITING", 2)
    timeline = timeline_of(app.store)
    timeline.hear(heard("Our own turn", session="agent:tallyclaw:turn_1"))
    for name in "abcde":
        timeline.hear(heard(name))
    with patch.object(TimelineRows, "add", side_effect=StoreError("Full.")), pytest.raises(StoreError):
        timeline.bring_up_to_date()
    assert [each.title[:18] for each in timeline.find(Search()).happenings] == ["3 events were lost", "b", "a"]


@pytest.mark.slow
def test_the_commands_need_no_server(cli, app):
    stored_run(app.records, "chat", RunStatus.WAITING_APPROVAL, Asked(question="Why \x1b[2J\x9b?"))
    approval = app.records.approvals.request("chat", "1", "approval", "shell_run", {"command": "ls"})
    app.records.approvals.request("chat", "2", "approval", "shell_run", {"command": "echo 'token=\"'; rm -r ~"})
    shown = cli("cockpit", env={"TALLYCLAW_HOME": str(app.settings.home), "TALLYCLAW_COCKPIT__SIMULATE": "failed"})
    ours, _, gateway = shown.stdout.partition("\nSimulated gateway (failed)\n")
    assert 'Allow shell_run {"command": "ls"}?' in ours and "(failed, gateway" in ours and "Chats" in gateway
    assert ours.count("--approve") == ours.count(f"--approve {approval.id}") == ours.count("Part of it is hidden") == 1
    assert cli("timeline", "why", "--kind", "run").stdout.endswith("Asked: Why \ufffd[2J\ufffd?\n")
    assert "Why \\u001b[2J\\u009b?" in cli("timeline", "--json").stdout


def spill(simulator):
    """A secret in every kind of event and in every list: under a name, inside text, or known."""
    world, named = simulator.world, {"Api_KEY": CANARY, "nested": [{"x-auth-token": CANARY}]}
    words = f"password={CANARY} postgresql://ada:{CANARY}@db/sales {simulator.token} {TOKEN}"
    key = world.session("leaky", label=words)
    world.begin_run(key, words)
    world.use_tool(key, "exec", words, command=words, **named)
    world.ask_approval(key, words)
    world.report_blocker(key, words, words)
    world.task(words, key, status="failed", error=words)
    world.run_job(world.job(words, {"kind": "every", "everyMs": 60_000}, error=words))
    world.node(words, words, minutes_gone=5)
    world.channel("discord", words)
    world.configuration |= named
    world.broken["usage.cost"] = words
    for event in ("agent", "shutdown", "device.pair.requested", "unknown"):
        simulator.push(event, {"reason": words, "stream": [words], **named})
    simulator.lose_an_event()
    world.talk(world.session("last"), "Is that all?", "That is all.")


@pytest.mark.slow
def test_a_canary_is_found_nowhere_with_two_servers_on_one_gateway(wire, tmp_path):
    async def spilling():
        spill(simulator)

    with closing(LoopThread("gateway")) as loop:
        simulator = asyncio.run(loop.run((stack := AsyncExitStack()).enter_async_context(simulated("idle"))))
        gateway = {"OPENCLAW_GATEWAY_URL": simulator.address.url, "OPENCLAW_GATEWAY_TOKEN": simulator.token}
        with Process(**gateway) as one, Process(**gateway) as other:
            until(lambda: all(each.api("GET", "/cockpit")["gateway"] for each in (one, other)))
            asyncio.run(loop.run(spilling()))
            wire.script(call("send_mail", to=simulator.token), say(f"I know {TOKEN}."))
            one.api.settled(run := one.api.ask(f"Use {simulator.token}"))
            kinds = {"health", "approval", "blocked", "failed", "schedule", "node"}
            until(lambda: all({each["kind"] for each in concerns(server.api)} >= kinds for server in (one, other)))
            paths = ["/cockpit", "/cockpit/timeline", "/logs", "/approvals", "/admin/calls/config.get", "/admin/audit"]
            seen = json.dumps([one.api("GET", path) for path in paths])
            act(other.api, next(each for each in concerns(other.api) if each["session"] == "chat"), "Deny")
            one.api.settled(run)

            told = titles(other.api)
            assert told.count("Answered: That is all.") == told.count("Answered: I know [key].") == 1
            assert "Tool called: exec password=[redacted] postgresql://ada:[redacted]@db/sales [key] [key]" in told
            files = {path.name: path.read_bytes() for path in (tmp_path / "home").rglob("*") if path.is_file()}
        asyncio.run(loop.run(stack.aclose()))
    assert b"That is all." in files["tallyclaw.db-wal"] and files["server.jsonl"]
    places = files | {"the API": (seen + str(told)).encode(), "the terminal": (one.errors + other.errors).encode()}
    for secret in (CANARY, simulator.token, TOKEN):
        assert [name for name, content in places.items() if secret.lower().encode() in content.lower()] == []


def test_no_two_types_of_the_api_share_a_name(api):
    """Both would then be named after their modules, which breaks programs that were made from the schema."""
    assert [name for name in api.client.get("/openapi.json").json()["components"]["schemas"] if "__" in name] == []


def test_an_autopilots_proposal_is_answered_from_the_cockpit(api, wire):
    wire.script(call("send_mail", to="Ada"), say("It is sent."))
    yearly = Definition(name="Mail", trigger=Schedule(cron="0 0 1 7 *", zone="UTC"), work=Ask(prompt="Mail Ada."))
    Register(api.services.records).add(yearly)
    act(api, api("GET", "/cockpit")["ours"]["schedules"][0], "Run now")
    [concern] = until(lambda: concerns(api))
    assert concern["title"] == "Mail waits for you"
    assert api("GET", "/cockpit")["ours"]["approvals"][0]["expires_at"] > time.time()
    act(api, concern, "Approve")
    until(lambda: titles(api, kind="schedule", q="completed"))
    assert (concerns(api), titles(api)[0]) == ([], "An autopilot started: Mail")
    assert "Approved send_mail" in titles(api)
