"""What a release stored opens, whole, in this one. home_maker.py made each of tests/homes/, in another folder."""

import json
import re
import sqlite3
import tarfile
from contextlib import closing
from importlib import import_module
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest
from conftest import RIDES
from platforms.phone import GUEST, OWNER
from served import TOKEN, until
from wire import query, say

import tallyclaw
from tallyclaw.app import App
from tallyclaw.backups import back_up, restore
from tallyclaw.experiments.tracking import Entry, Tracking
from tallyclaw.findings import ledger
from tallyclaw.outcome import outcome_of
from tallyclaw.server.access import token_for
from tallyclaw.settings import load_settings
from tallyclaw.shelf import id_of
from tallyclaw.store import ownership
from tallyclaw.store.database import Database
from tallyclaw.store.events import Event
from tallyclaw.workspace.folders import Workspace

HOMES = sorted(Path(__file__).with_name("homes").glob("*.tar.xz"))
LEADER = "Manhattan has the highest total fare, 1,168.25."
BOROUGHS = [["Manhattan", "1,168.25"], ["Queens", "54.50"], ["Bronx", "11.25"]]


def unpacked(archive, folder):
    with tarfile.open(archive) as kept:
        kept.extractall(folder, filter="data")
    return folder / "home"


@pytest.fixture(params=HOMES, ids=lambda each: each.name.removesuffix(".tar.xz"))
def home(request, tmp_path, monkeypatch):
    home = unpacked(request.param, tmp_path / "ein Büro")
    monkeypatch.setenv("TALLYCLAW_HOME", str(home))
    monkeypatch.setenv("TALLYCLAW_ROUTER__EMBEDDING_MODEL", "none")
    monkeypatch.delenv("TALLYCLAW_MODEL")
    monkeypatch.setattr("tallyclaw.scheduler.loop.LOOK_SECONDS", 0.05)
    return home


@pytest.fixture
def api(home, serve):
    return serve()


def by(key, items):
    return {each[key]: each for each in items}


def turn_in(api, chat, place=0):
    return api("GET", f"/runs/{api('GET', f'/sessions/{chat}')['runs'][place]['id']}")


def shown(page):
    return [[cell["shown"] for cell in row["cells"]] for row in page["rows"]]


def download(api, path, /, **query):
    return api.client.get(f"/api{path}", params=query).raise_for_status()


def test_every_chat_opens_and_an_answer_leads_to_its_rows_its_files_and_what_was_sent(api):
    sessions = api("GET", "/sessions")["sessions"]
    runs = [run for each in sessions for run in api("GET", f"/sessions/{each['id']}")["runs"]]
    assert len(sessions) >= 17 and {run["status"] for run in runs} == {"completed", "waiting_approval"}
    for run in (each for each in runs if each["status"] == "completed"):
        assert api("GET", f"/runs/{run['id']}")["answer"]
        assert "RUN_FINISHED" in download(api, f"/runs/{run['id']}/events").text

    turn = turn_in(api, "fares")
    [figure], run = turn["figures"], f"/runs/{turn['id']}"
    assert (turn["answer"], turn["rating"], turn["charts"]) == (LEADER, 1, ["Total fare by borough"])
    assert (figure["text"], figure["status"], turn["steps"][-1]["kind"]) == ("1,168.25", "verified", "sent_back")
    result = f"/results/{figure['result_id']}"
    assert shown(api("GET", f"{result}/rows")) == BOROUGHS
    assert api("GET", f"{result}/behind", row=figure["row"], column=figure["column"])["page"]["total"] == 3
    assert "Queens,54.5" in download(api, f"{run}/files/result_1.csv").text
    assert "Queens" in download(api, f"{run}/files/total-fare-by-borough.svg").text
    sent = by("run_id", api("GET", "/sent"))[turn["id"]]
    assert "Which borough pays most?" in download(api, f"{run}/sent/{sent['id']}").text
    [pin] = api("GET", "/sessions/fares/board")
    assert (pin["title"], pin["is_stale"]) == ("Total fare by borough", False)
    assert {"reasoning", "compacted"} <= {step["kind"] for step in turn_in(api, "frame")["steps"]}
    [plan] = api("GET", "/sessions/plan/plans")["plans"]
    assert (plan["decision"], [each["state"] for each in plan["steps"]]) == ("approved", ["done"])


@pytest.mark.slow
def test_chats_go_on_with_their_data_and_an_approval_still_waits(api, wire, home):
    def rows(chat, sql):
        return shown(api("GET", f"/results/{api('POST', f'/sessions/{chat}/queries', {'sql': sql})['id']}/rows"))

    datasets = by("title", api("GET", "/datasets")["datasets"])
    visits = api("GET", f"/datasets/{datasets['visits']['id']}")
    assert (visits["kind"], visits["description"]) == ("upload", "Counted at the door.")
    assert 'Read the dates in "seen" day first.' in visits["tables"][0]["notes"]
    assert rows("cleaning", "SELECT sum(visitors) FROM visits_clean") == [["35"]]
    assert rows("frame", "SELECT sum(units) FROM stock") == [["7"]]
    assert rows("kaggle", "SELECT count(*) FROM iris") == [["2"]]
    demo = by("title", api("GET", "/sessions")["sessions"])["A company's staff"]["id"]
    assert rows(demo, "SELECT count(*) > 100 AS is_whole FROM staff") == [["yes"]]
    assert rows("fares", "SELECT sum(takings) AS taken FROM rides") == [["1,246.40"]]

    wire.script(query("SELECT min(total_fare) AS fare FROM result_1"), say("The lowest is 11.25."))
    assert api.settled(api.ask("And the least?", "fares"))["figures"][0]["status"] == "verified"
    assert all(each in wire.requests[0] for each in (LEADER, "Never round a fare.", "fiscal year starts in April"))

    [approval] = api("GET", "/approvals")["approvals"]
    wire.script(say("It is added."))
    api("POST", f"/approvals/{approval['id']}", {"approve": True})
    turn = until(lambda: (turn := turn_in(api, "waiting"))["answer"] and turn)
    assert [(each["tool"], each["text"]) for each in turn["steps"] if each["tool"]] == [("with_vat", "Gross: 60")]


@pytest.mark.slow
def test_a_report_is_as_it_was_published_and_runs_again_with_no_model(api, wire):
    found = api("GET", "/sessions/report/ledger")
    assert (found["hypotheses"][0]["text"], found["readiness"][0]["verdict"]) == ("Manhattan pays most.", "ready")
    assert found["findings"][0]["checks"][0]["verdict"] == "passed"
    report = by("title", api("GET", "/reports"))["Fares"]["report_id"]
    review = api("GET", "/sessions/report/review", subject=report)
    assert (review["is_passed"], review["resolved"][0]["note"]) == (True, "They are all that there are.")
    for picture in review["screenshots"]:
        assert download(api, f"/sessions/report/reviews/{review['review_id']}/{picture}").content[1:4] == b"PNG"
    [receipt] = api("GET", "/artifacts")
    assert receipt["accepted_risks"] == ["Six rides are too few."]
    assert all(each in download(api, f"/artifacts/{report}/file").text for each in ("1,168.25", "Fares were summed."))

    assert api("POST", f"/reports/{report}/replay", {"datasets": []})["status"] == "same"
    april = api.upload("april.csv", RIDES.replace("900.0", "100.0")).json()["id"]
    assert api("POST", f"/reports/{report}/replay", {"datasets": [april]})["status"] == "changed"
    assert "368.25" in download(api, f"/reports/{report}/file", kind="md").text

    autopilots = by("name", api("GET", "/autopilots")["autopilots"])
    assert {name: each["is_paused"] for name, each in autopilots.items()} == {"Fares": True, "Leap day": False}
    assert autopilots["Leap day"]["words"] == "At 09:00 on February 29 (Asia/Tokyo)"
    before = autopilots["Fares"]["last_firing"]
    assert (before["status"], before["receipts"][1]["where"]) == ("completed", "telegram")
    api("POST", "/autopilots/fares/run")
    firing = until(lambda: (last := api("GET", "/autopilots/fares")["last_told"])["id"] != before["id"] and last)
    assert api("GET", f"/runs/{firing['run_id']}")["answer"] == LEADER

    run = api("POST", "/procedures/leader-split/runs", {"datasets": [april], "arguments": {"table": "april"}})
    split = api.settled(run["id"])["results"][-1]
    assert shown(api("GET", f"/results/{split['id']}/rows")) == [["card", "355.75"], ["cash", "12.50"]]
    assert not wire.requests


@pytest.mark.slow
def test_what_was_taught_and_set_up_is_there(api, home):
    [project] = api("GET", "/projects")["projects"]
    assert (project["instructions"], project["datasets"][0]["kind"]) == ("Fares are in dollars.", "upload")
    toolsets = by("name", api("GET", f"/projects/{project['id']}/tools")["toolsets"])
    assert (toolsets["charts"]["tools"][0]["state"], toolsets["custom"]["tools"][0]["name"]) == ("off", "with_vat")
    assert "The depot is in Queens." in by("text", api("GET", "/memory", project=project["id"])["memories"])
    memories = by("text", api("GET", "/memory", words="finance team")["memories"])
    assert memories["I joined the finance team last spring."]["kind"] == "user"
    assert api("GET", "/user-model")["versions"][0]["reason"] == "Begun"

    skill = api("GET", "/skills/house-style")
    assert (skill["body"], skill["version"], skill["uses"]) == ("Write very short sentences.", 2, 1)
    api("POST", "/skills/house-style/versions", {"action": "revert", "version": 1})
    assert api("GET", "/skills/house-style")["body"] == "Write short sentences."
    assert api("GET", "/skill-choices/chat/style")["names"] == ["house-style"]
    roster = api("GET", "/agents")
    assert by("name", roster["agents"])["poet"]["prompt"] == "Rhyme."
    assert by("name", roster["teams"])["choir"]["roles"][0]["name"] == "poet"
    assert [each["name"] for each in turn_in(api, "shops")["children"]] == ["north", "south", "west", "writer"]

    turn, workspace = turn_in(api, "fitting"), "/sessions/fitting/workspace"
    assert [each["text"] for each in turn["todos"]] == ["Guess", "Improve"]
    assert "Median fare: 27.25" in json.dumps(api("GET", f"/cells/{turn['cells'][0]}"))
    [cell] = api("GET", "/sessions/fitting/notebook", path=api("GET", workspace)["notebook"])["cells"]
    assert "log_experiment" in cell["source"]
    api("POST", f"{workspace}/changes/{api('GET', workspace)['changes'][0]['id']}/undo")
    assert download(api, f"{workspace}/file", path="notes.txt").text == "The first note"
    [study] = api("GET", "/research")["research"]
    assert ([each["verdict"] for each in study["tries"]], round(study["final_score"])) == (["baseline", "kept"], 73)

    settings, app = by("name", api("GET", "/settings")["settings"]), api.services.app
    assert (settings["max_steps"]["value"], settings["model"]["value"]) == (33, "compatible:scripted")
    assert "a-made-up-key" in app.settings.secrets() and token_for(app.settings) == TOKEN
    assert ":made-up@" in app.records.passwords.find("postgresql://ada@db.invalid/shop")
    assert [(each["name"], each["address"]) for each in api("GET", "/mcp-servers")] == [("crm", "made-up-crm")]
    routing = api("GET", "/router/calibration")
    assert (routing["shifts"][0]["points"], turn_in(api, "routed")["usage"]["model"]) == (
        {"simple": 0.05},
        "compatible:small",
    )
    assert ("health", "done") in [(each["method"], each["outcome"]) for each in api("GET", "/admin/audit")["entries"]]
    assert "Asked: Guess a fare." in by("title", api("GET", "/cockpit/timeline", q="guess")["happenings"])
    assert "A run is waiting_approval" in by("message", api("GET", "/logs"))


@pytest.mark.slow
def test_a_guest_keeps_their_chat_and_what_was_shared_and_waiting_messages_go_out(home, phone, wire, monkeypatch):
    # An invitation lasts minutes.
    monkeypatch.setattr("tallyclaw.store.members.time", SimpleNamespace(time=lambda: 0))
    # The platform is new, and the home remembers its people and the ids of their messages.
    phone.platform.message(OWNER)
    phone.platform._update_ids = count(9000)
    phone = phone()
    rides = by("title", phone.api("GET", "/datasets")["datasets"])["rides"]["id"]
    assert [(each["role"], each["shared"]) for each in phone.api("GET", "/members")] == [("guest", [rides])]
    assert phone.health()["open_invitations"] == 1
    assert [each["answer"] for each in phone.api("GET", "/channel-runs")] == ["The total fare is 1,234\xa0✓."] * 2

    wire.script(query("SELECT max(rides.fare) AS fare FROM rides, result_1"), say("The highest fare is 900."))
    phone.say(GUEST, "And the highest?")
    phone.hears(GUEST, "900 ✓")
    assert len(phone.texts(GUEST)) == 1 and "Never round a fare." not in wire.requests[0]
    until(lambda: not phone.health()["waiting"])
    assert not phone.health()["failures"] and all(each.is_picture for each in phone.platform.seen_by(OWNER))


@pytest.mark.slow
def test_experiments_are_there_and_new_ones_go_beside_them(api, home):
    [project] = api("GET", "/projects")["projects"]
    tracking = Tracking(Workspace(home, project["id"]))
    tracking.log(Entry(name="mean", params={}, metrics={"error": 248}, artifacts=["notes.txt"]), ())
    experiments = by("name", api("GET", f"/projects/{project['id']}/experiments")["experiments"])
    assert {name: (each["metrics"], each["artifacts"]) for name, each in experiments.items()} == {
        "median": ({"error": 190.5}, ["guess.txt"]),
        "mean": ({"error": 248}, ["notes.txt"]),
    }


def test_its_own_backup_and_one_made_today_restore_into_a_new_home(home, tmp_path):
    [old] = (home / "backups").iterdir()
    with App(load_settings()) as app:
        new = back_up(app.store, tmp_path / "today.zip")
    for backup in (old, new):
        with App(load_settings(home=tmp_path / backup.stem)) as app:
            restore(app.store, backup)
            outcome = outcome_of(app.records, app.records.runs.of_chat("fares")[0].id)
            assert (outcome.text, [each.is_file() for each in outcome.files]) == (LEADER, [True, True])
            [source] = app.scope_of("fares")
            assert all(Path(each).is_relative_to(app.settings.home) for each in (*outcome.files, source.location))
            assert app.sql("SELECT count(*) FROM rides", [source]).rows() == [(6,)]
            assert [each.shared for each in app.store.members.all()] == [(id_of(source),)] * (backup == new)


def test_only_history_and_a_cache_still_name_the_folder_that_it_was_made_in(home):
    with App(load_settings()) as app:
        rows = app.store.database.rows
        stale = {
            name for name in tables_of(rows) for row in rows(f"SELECT * FROM {name}") if "/made-up/" in str([*row])
        }
    assert stale == {"timeline", "fingerprints"}


def kinds_of(base):
    """By the names that they are stored under."""
    kinds = {
        each.kind: each
        for each in base.__subclasses__()
        if each.__module__.startswith("tallyclaw.") and "kind" in vars(each)
    }
    return kinds | {name: kind for each in base.__subclasses__() for name, kind in kinds_of(each).items()}


def test_the_kept_homes_hold_every_kind_of_thing_and_each_still_parses(tmp_path):
    """If this fails for something new, have home_maker.py store it, and add a home. Never change one that is kept."""
    package = Path(tallyclaw.__file__).parent
    for path in package.rglob("*.py"):
        if re.search(r'^    kind = "\w+"$', path.read_text("utf-8"), re.MULTILINE):
            import_module(".".join(path.relative_to(package.parent).with_suffix("").parts))
    kinds = {"events": kinds_of(Event), "ledger": kinds_of(ledger.Entry)}
    held, paths = {"tables": set(), "events": set(), "ledger": set()}, set()
    for archive in HOMES:
        home = unpacked(archive, tmp_path / archive.name)
        paths |= {each.name for each in home.iterdir()}
        with closing(sqlite3.connect(home / "tallyclaw.db")) as stored:
            held["tables"] |= {
                name for name in tables_of(stored.execute) if any(stored.execute(f"SELECT 1 FROM {name}"))
            }
            for table, name, record in stored.execute(RECORDS):
                kinds[table][name].model_validate_json(record)
                held[table].add(name)
    with closing(Database(tmp_path / "new.db")) as new:
        wanted = kinds | {"tables": tables_of(new.rows)}
    assert {what: {*wanted[what]} - held[what] for what in held} == {what: set() for what in held}
    assert ownership._OURS - paths == {"lost+found", ".DS_Store"}


RECORDS = """
    SELECT 'events', kind, payload FROM events UNION ALL SELECT 'ledger', kind, record FROM ledger UNION ALL
    SELECT 'events', json_extract(payload, '$.name'), json_extract(payload, '$.event')
    FROM events WHERE kind = 'of_child'
"""


def tables_of(rows):
    return [name for (name,) in rows("SELECT name FROM sqlite_master WHERE type = 'table'")]
