"""The Admin page's calls: the allow-list, confirmations, the audit trail, and read-only mode."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from watching import ANOTHER_TAB, TAB, simulated_user, watching

from tallyclaw.cockpit.gateway import confirmations
from tallyclaw.cockpit.gateway.calls import CALLS
from tallyclaw.cockpit.gateway.confirmations import Confirmations
from tallyclaw.cockpit.simulated import methods
from tallyclaw.errors import UsageError
from tallyclaw.integrations.openclaw.connection import Declined
from tallyclaw.store import audit
from tallyclaw.store.audit import Audit, AuditEntry

JSON = st.recursive(
    st.none() | st.booleans() | st.integers(0, 1) | st.sampled_from(["", "1", "true"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=3,
)


@pytest.fixture(scope="module")
def user():
    with simulated_user() as user:
        yield user


@pytest.fixture(scope="module")
def cockpit(user, tmp_path_factory):
    with watching(tmp_path_factory.mktemp("home"), user.variables) as cockpit:
        cockpit.side()
        yield cockpit


@pytest.fixture
def job(user):
    return {"id": user.add_cron_job("A job"), "mode": "force"}


def runs_of(user, job):
    return sum(run["jobId"] == job["id"] for run in user.world.job_runs)


def refusal(cockpit, response):
    """Its cause, which the audit trail has too."""
    assert 400 <= response.status_code < 500
    last = cockpit.audit(limit=1)[0]
    assert (last["outcome"], last["reason"]) == ("refused", response.json()["detail"])
    return last["reason"]


def test_a_confirmation_is_good_once(cockpit, user, job):
    yes = cockpit.confirm("cron.run", job).json()["confirmation"]
    assert cockpit.send("cron.run", dict(reversed(job.items())), yes).status_code == 200
    assert "has been used" in refusal(cockpit, cockpit.send("cron.run", job, yes))
    assert runs_of(user, job) == 1
    entries = cockpit.audit(search=job["id"])
    assert [(each["outcome"], each["params"]) for each in entries] == [
        (o, job) for o in ("refused", "done", "confirmed")
    ]
    assert not any(secret in json.dumps(entries) for secret in (yes, TAB))
    assert cockpit.told("Admin call: cron.run")["detail"] == job


@pytest.mark.parametrize(("seconds", "runs"), [(299, 1), (300, 0), (-60, 0)])
def test_a_confirmation_is_good_for_five_minutes(cockpit, user, job, monkeypatch, seconds, runs):
    now = [1000]
    monkeypatch.setattr(cockpit.api.services.admin, "confirmations", Confirmations(lambda: now[0]))
    yes = cockpit.confirm("cron.run", job).json()
    now[0] += seconds
    response = cockpit.send("cron.run", job, yes["confirmation"])
    assert (yes["expires_at"], runs_of(user, job)) == (1300, runs)
    assert runs or "has expired" in refusal(cockpit, response)


@pytest.mark.parametrize(
    ("method", "change", "tab", "words"),
    [
        ("cron.run", {"mode": "due"}, TAB, "other parameters"),
        ("cron.update", {}, TAB, "another call"),
        ("cron.run", {}, ANOTHER_TAB, "another browser"),
        ("cron.run", {}, "", "another browser"),
    ],
)
def test_a_confirmation_is_for_that_call_in_that_browser(cockpit, user, job, method, change, tab, words):
    yes = cockpit.confirm("cron.run", job).json()["confirmation"]
    assert words in refusal(cockpit, cockpit.send(method, job | change, yes, tab))
    assert "has been used" in refusal(cockpit, cockpit.send("cron.run", job, yes))
    assert runs_of(user, job) == 0


def test_a_yes_to_a_simulated_gateway_is_none_to_a_real_one(user, job, tmp_path):
    with watching(tmp_path / "other", user.variables) as cockpit:

        def choose(scenario):
            cockpit.api("PATCH", "/settings", {"values": {"cockpit.simulate": scenario}})
            assert cockpit.link("connected")["scenario"] == scenario

        choose("idle")
        yes = cockpit.confirm("cron.run", job).json()["confirmation"]
        choose(None)
        assert "another gateway" in refusal(cockpit, cockpit.send("cron.run", job, yes))
        assert [each["is_simulated"] for each in cockpit.audit()] == [False, True]
    assert runs_of(user, job) == 0


@given(JSON, JSON)
def test_only_the_same_json_is_the_same_parameters(confirmed, sent):
    def typed(value):
        if isinstance(value, dict):
            return {key: typed(each) for key, each in value.items()}
        return [*map(typed, value)] if isinstance(value, list) else (type(value), value)

    given = Confirmations()
    yes = given.give(TAB, "gateway", "m", {"p": confirmed}).confirmation
    try:
        given.spend(yes, TAB, "gateway", "m", {"p": sent})
    except UsageError:
        assert typed(confirmed) != typed(sent)
    else:
        assert typed(confirmed) == typed(sent)


def test_only_so_many_confirmations_are_remembered(monkeypatch):
    monkeypatch.setattr(confirmations, "MOST_REMEMBERED", 2)
    given = Confirmations()
    first, second, _ = (given.give(TAB, "gateway", "m", {}).confirmation for _ in range(3))
    given.spend(second, TAB, "gateway", "m", {})
    with pytest.raises(UsageError, match="no such confirmation"):
        given.spend(first, TAB, "gateway", "m", {})


def test_no_write_runs_without_a_confirmation(cockpit, job):
    for call in filter(lambda call: call.is_write, CALLS.values()):
        assert "needs your confirmation" in refusal(cockpit, cockpit.send(call.method, call.example, ""))
        assert "needs a POST" in refusal(cockpit, cockpit.read(call.method, **call.example))
    assert "no such confirmation" in refusal(cockpit, cockpit.send("cron.run", job, "made-up"))
    assert "X-Tallyclaw-Tab" in refusal(cockpit, cockpit.confirm("cron.run", job, tab="short"))


@pytest.mark.parametrize("method", ["sessions.delete", "Health", "health ", "connect"])
def test_what_is_not_on_the_allow_list_is_refused(cockpit, method):
    for ask in (cockpit.read, lambda name: cockpit.confirm(name, {}), lambda name: cockpit.send(name, {}, "")):
        assert "not on the allow-list" in refusal(cockpit, ask(method))


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ("[1]", "a JSON object"),
        ("{oops", "a JSON object"),
        ("[" * 5_000, "a JSON object"),
        ('{"a":' * 33 + "1" + "}" * 33, "nested more than 32"),
        ('{"a": NaN}', "JSON cannot carry"),
        ('{"a": "\\ud800"}', "JSON cannot carry"),
    ],
    ids=range(6),
)
def test_bad_parameters_are_refused(cockpit, written, words):
    assert words in refusal(cockpit, cockpit.api.client.get("/api/admin/calls/health", params={"params": written}))


def test_a_configuration_that_is_too_large_or_was_redacted_is_refused(cockpit):
    assert "larger than" in refusal(cockpit, cockpit.confirm("config.set", {"raw": "x" * 1024**2}))
    assert len(json.dumps(cockpit.audit(limit=1))) < 5_000
    for hidden in ("[redacted]", "[key]"):
        assert "place of a secret" in refusal(
            cockpit, cockpit.confirm("config.set", {"raw": f'{{"token": "{hidden}"}}'})
        )


def test_a_write_whose_answer_is_lost_is_not_sent_again(user, job, tmp_path, monkeypatch):
    with watching(tmp_path / "other", user.variables) as cockpit:
        cockpit.side()
        reply = user.simulator._reply

        def hanging_up(client, request):
            if request["method"] != "cron.run":
                return reply(client, request)
            user.world.run_job(job["id"])
            raise ValueError

        monkeypatch.setattr(user.simulator, "_reply", hanging_up)
        assert "may or may not" in cockpit.write("cron.run", **job).json()["detail"]
        cockpit.side()
        assert (cockpit.audit()[0]["outcome"], runs_of(user, job)) == ("sent", 1)
        cockpit.told("Admin call unanswered")


def test_read_only_mode_writes_at_no_layer(user, job, tmp_path, monkeypatch):
    user.ask_approval("waiting", "echo hi")
    answer, asked = methods.answer, set()
    with watching(tmp_path / "reader", user.variables, read_only=True) as reader:
        side = reader.side()
        monkeypatch.setattr(methods, "answer", lambda *given: asked.add(given[1]) or answer(*given))
        assert "read-only" in side["unavailable"]["approvals"]
        assert side["schedules"]
        assert not any(row["actions"] for section in ("sessions", "schedules") for row in side[section])
        unavailable = {each["method"] for each in reader.api("GET", "/admin/calls") if each["unavailable"]}
        assert unavailable == {name for name, call in CALLS.items() if call.is_write or "approval" in name}
        assert {reader.confirm("cron.run", job).status_code, reader.send("cron.run", job, "").status_code} <= {404, 405}
        assert "read-only" in refusal(reader, reader.read("cron.run", **job))
        with pytest.raises(Declined, match="read-only"):
            reader.api.client.portal.call(reader.api.services.cockpit.link.watch.call, "cron.run", job)
        assert reader.read("status").status_code == 200
    assert ("status" in asked, "cron.run" in asked) == (True, False)


def test_with_no_gateway_every_call_says_so(api):
    assert {each["unavailable"] for each in api("GET", "/admin/calls")} == {"No gateway is connected."}
    assert api.refusal("GET", "/admin/calls/health") == (409, "No gateway is connected.")


def test_the_audit_trail_is_paged_and_filtered(api):
    for number in range(5):
        api.refusal("GET", f"/admin/calls/m{number % 2}", params=json.dumps({"city": f"Zürich {number}"}))
    first = api("GET", "/admin/audit", method="m0", outcome="refused", limit=2)
    rest = api("GET", "/admin/audit", method="m0", before=first["next_before"], limit=2)
    assert [each["params"]["city"][-1] for each in first["entries"] + rest["entries"]] == ["4", "2", "0"]
    assert rest["next_before"] is None
    assert len(api("GET", "/admin/audit", search="ZÜRICH 3")["entries"]) == 1
    assert api("GET", "/admin/audit", outcome="done")["entries"] == []


def test_no_flood_pushes_a_write_out_of_the_audit_trail(app, monkeypatch):
    monkeypatch.setattr(audit, "MOST_ENTRIES", 3)
    trail = Audit(app.store.database)
    for number in range(4):
        trail.add(AuditEntry(method=f"write {number}", outcome="done", is_write=True))
    for number in range(9):
        trail.add(AuditEntry(method=f"other {number}", outcome=("done", "refused")[number % 2], is_write=number % 2))
    kept = [each.method for each in trail.find(limit=99)]
    assert kept == ["other 8", "other 7", "other 6", "write 3", "write 2", "write 1"]
