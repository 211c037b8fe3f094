"""What the cockpit counts on in a gateway. Each test passes on the simulated one and on both real ones."""

import json
import sys

import pytest
from real_gateway import NEWEST, OLDEST
from watching import simulated_user, watching

from tallyclaw.cockpit.gateway import pages
from tallyclaw.cockpit.gateway.calls import CALLS
from tallyclaw.integrations.openclaw.connection import Connection

PATIENCE = 120
REAL = [pytest.param(version, marks=pytest.mark.server) for version in (OLDEST, NEWEST)]


@pytest.fixture(scope="module", params=["simulated", *REAL])
def user(request, users_gateway):
    if request.param == "simulated":
        with simulated_user() as user:
            yield user
    else:
        yield users_gateway(request.param)


@pytest.fixture(scope="module")
def cockpit(user, tmp_path_factory):
    with watching(tmp_path_factory.mktemp("home"), user.variables, PATIENCE, poll=1) as cockpit:
        cockpit.side()
        yield cockpit


def secret_of(user):
    return next((name, value) for name, value in user.variables.items() if not name.endswith("URL"))


def test_every_section_is_read(cockpit, user):
    link, side = cockpit.link("connected"), cockpit.side()
    assert "operator.admin" in link["scopes"]
    hello = cockpit.api.services.cockpit.link.watch._connection.hello
    assert (hello.auth_mode, link["is_open_to_anyone"]) == (secret_of(user)[0].rpartition("_")[2].lower(), False)
    assert side["unavailable"].keys() <= {"cost"}
    assert "/" in cockpit.row("agents", id="main")["model"]
    assert cockpit.row("health", name="Gateway")["is_well"]
    assert all(line["at"] and line["level"] and not line["text"].startswith('{"0"') for line in side["log"][-3:])
    assert side["log"]
    if user.telegram:
        cockpit.row("health", name="Telegram", is_well=True)


def test_a_conversation_shows_with_its_preview_and_on_the_timeline(cockpit, user):
    key = user.talk("sales", "Up by a tenth.")
    assert cockpit.told("Answered: Up by a tenth.", session=key)["agent"] == "main"
    cockpit.told("Run finished", session=key)
    last = {"role": "assistant", "text": "Up by a tenth."}
    cockpit.until(lambda: cockpit.row("sessions", id=key, status="idle")["preview"][-1:] == [last])


def test_a_run_is_aborted(cockpit, user):
    key = user.start_long_run("long")
    cockpit.told("Run started", session=key)
    running = cockpit.row("sessions", id=key, status="running")
    cockpit.row("agents", id="main", status="running")
    assert cockpit.click(running, "Stop")["status"] == "aborted"
    cockpit.told("Run aborted", session=key)
    cockpit.row("sessions", id=key, actions=[])
    assert len(cockpit.api("GET", "/cockpit/timeline", session=key, q="run aborted")["happenings"]) == 1


def test_a_run_that_fails_asks_for_attention_and_an_aborted_one_does_not(cockpit, user):
    key = user.fail_run("broken", "no such model here")
    assert cockpit.told("Run failed", session=key)["severity"] == "warning"
    cockpit.row("tasks", session=key, status="failed")
    assert [each["session"] for each in cockpit.picture()["attention"] if each["kind"] == "failed"] == [key]


@pytest.mark.parametrize(("label", "outcome"), [("Approve", "Approved"), ("Deny", "Denied")])
def test_an_approval_is_resolved_once(cockpit, user, label, outcome):
    key = user.ask_approval(label.lower(), "echo hi")
    approval = cockpit.row("approvals", session=key)
    assert approval["request"].startswith("echo hi\n# in /")
    assert approval["expires_at"] > approval["created_at"]
    assert "approval" in [each["kind"] for each in cockpit.picture()["attention"]]
    cockpit.row("sessions", id=key, status="waiting")
    cockpit.told("Approval wanted: echo hi", session=key)
    cockpit.click(approval, label)
    cockpit.told(f"{outcome}: echo hi", session=key)
    cockpit.told("Tool called: exec echo hi", session=key)
    cockpit.told("Run finished", session=key)
    cockpit.until(lambda: not cockpit.side()["approvals"])
    otherwise = {"Approve": "deny", "Deny": "allow-once"}[label]
    assert cockpit.write("exec.approval.resolve", id=approval["id"], decision=otherwise).status_code == 409
    assert [each["outcome"] for each in cockpit.audit(limit=4)] == ["failed", "confirmed", "done", "confirmed"]


def test_a_reported_blocker_is_told(cockpit, user):
    key = user.report_blocker("invoices", "Match the invoices", "March is missing.")
    assert cockpit.told("Match the invoices. March is missing.", kind="blocker")["session"] == key
    [concern] = [each for each in cockpit.picture()["attention"] if each["kind"] == "blocked"]
    assert concern["reason"] == "March is missing."


def test_a_node_that_has_gone_is_shown(cockpit, user):
    user.pair_node()
    node = cockpit.row("nodes", name="Tallyclaw", is_connected=False)
    assert node["platform"] == sys.platform


def test_a_schedule_is_run_and_paused(cockpit, user):
    job = cockpit.row("schedules", id=user.add_cron_job("Nightly", "All copied."))
    assert (job["name"], job["when"], job["runs"]) == ("Nightly", "Every day", [])
    cockpit.click(job, "Run now")
    cockpit.told("Schedule finished: Nightly")
    runs = cockpit.until(lambda: [run for run in cockpit.row("schedules", id=job["id"])["runs"] if run["summary"]])
    assert [(run["status"], run["summary"]) for run in runs] == [("completed", "All copied.")]
    cockpit.click(job, "Pause")
    cockpit.row("schedules", id=job["id"], is_enabled=False, next_at=None)


def test_a_task_is_cancelled(cockpit, user):
    cockpit.click(cockpit.row("schedules", id=user.add_cron_job("Endless", None)), "Run now")
    task = cockpit.row("tasks", title="Endless", status="running")
    cockpit.told("Task running: Endless")
    assert cockpit.read("tasks.get", taskId=task["id"]).json()["result"]["task"]["title"] == "Endless"
    assert cockpit.click(task, "Cancel")["cancelled"]
    cockpit.until(lambda: task["id"] not in [each["id"] for each in cockpit.side()["tasks"]])


@pytest.mark.parametrize(
    ("method", "rows", "name", "params"),
    [
        ("sessions.list", "sessions", "key", {}),
        ("cron.list", "jobs", "id", {"includeDisabled": True}),
        ("tasks.list", "tasks", "id", {}),
    ],
)
def test_a_list_is_the_same_row_by_row(cockpit, monkeypatch, method, rows, name, params):
    """The tests above have filled them."""

    def listed():
        watch = cockpit.api.services.cockpit.link.watch
        listing = cockpit.api.client.portal.call(pages.every_page, watch.call, method, rows, name, params)
        return {row[name] for row in listing.rows}

    if len(at_once := listed()) < 2:
        pytest.skip("it was run alone")
    monkeypatch.setattr(pages, "PAGE", 1)
    cockpit.until(lambda: listed() >= at_once)


def test_every_read_on_the_allow_list_runs_with_its_example(cockpit, user):
    for call in CALLS.values():
        if not call.is_write and call.method != "tasks.get":
            response = cockpit.read(call.method, **call.example)
            assert response.status_code == 200, response.text
            assert secret_of(user)[1] not in response.text
    refused = cockpit.read("sessions.list", colour="red")
    assert (refused.status_code, "colour" in refused.json()["detail"]) == (409, True)


def test_the_other_writes_are_understood(cockpit, user):
    key = user.talk("other", "Yes.")
    cockpit.told("Run finished", session=key)
    assert cockpit.write("sessions.patch", key=key, label="Renamed").status_code == 200
    cockpit.row("sessions", id=key, title="Renamed")
    assert cockpit.write("sessions.steer", key=key, message="Sum up.").status_code == 200
    cockpit.told("Asked: Sum up.", session=key)
    assert cockpit.write("tools.invoke", name="session_status", args={}, sessionKey=key).status_code == 200
    assert "not available" in cockpit.write("tools.invoke", name="no_such", sessionKey=key).json()["detail"]
    assert "not found" in cockpit.write("tasks.cancel", taskId="no-such").json()["detail"]
    assert "approval" in cockpit.write("plugin.approval.resolve", id="no-such", decision="deny").json()["detail"]
    assert "config.get" in cockpit.write("config.set", **CALLS["config.set"].example).json()["detail"]
    raw, base = json.dumps({"logging": {"level": "debug"}}), cockpit.read("config.get").json()["result"]["hash"]
    assert cockpit.write("config.patch", raw=raw, baseHash=base).status_code == 200
    cockpit.until(lambda: cockpit.read("config.get").json()["result"]["config"]["logging"].get("level") == "debug")


def test_lost_events_are_noticed(cockpit, user, monkeypatch):
    take, lost = Connection._take, []

    def losing(connection, frame):
        is_the_cockpits = connection is cockpit.api.services.cockpit.link.watch._connection
        if is_the_cockpits and frame.event == "cron" and not lost:
            return lost.append(frame)
        return take(connection, frame)

    monkeypatch.setattr(Connection, "_take", losing)
    unheard = user.add_cron_job("Unheard")
    user.add_cron_job("Heard")
    cockpit.told("Some events were lost")
    cockpit.row("schedules", id=unheard)


def test_a_read_only_server_asks_only_to_read(user, tmp_path):
    with watching(tmp_path / "reader", user.variables, PATIENCE, read_only=True) as reader:
        assert reader.link("connected")["scopes"] == ["operator.read"]
        side = reader.side()
        assert side["unavailable"].keys() - {"cost"} == {"approvals"}
        assert reader.read("health").status_code == 200
        # Past all of our own checks, the gateway refuses too.
        connection = reader.api.services.cockpit.link.watch._connection
        for method, params in {"sessions.abort": {"key": "agent:main:x"}, "exec.approval.list": {}}.items():
            with pytest.raises(Exception, match="missing scope"):
                reader.api.client.portal.call(connection.call, method, params)
    with watching(tmp_path / "reader", user.variables, PATIENCE) as writer:
        assert "operator.admin" in writer.link("connected")["scopes"]


def test_a_wrong_secret_is_told(user, tmp_path):
    with watching(tmp_path / "wrong", user.variables | {secret_of(user)[0]: "not-the-secret"}, PATIENCE) as cockpit:
        assert "Check OPENCLAW_GATEWAY_TOKEN" in cockpit.link("down")["problem"]
        assert cockpit.picture()["gateway"] is None


def test_the_cockpit_recovers_from_a_restart(cockpit, user):
    job = cockpit.row("schedules", id=user.add_cron_job("Lasting"))
    assert cockpit.write("gateway.restart.request", reason="a test").status_code == 200
    down = cockpit.until(lambda: (picture := cockpit.picture())["link"]["state"] == "down" and picture)
    assert down["gateway"]["is_stale"]
    assert job["id"] in [each["id"] for each in down["gateway"]["schedules"]]
    assert down["attention"][0]["kind"] == "gateway"
    cockpit.link("connected")
    cockpit.told("The gateway is stopping")
    cockpit.row("schedules", id=job["id"])
    cockpit.told("Answered: Back again.", session=user.talk("after", "Back again."))
