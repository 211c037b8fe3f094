import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import pytest
from wire import call, query, say

from tallyclaw.agent.events import Asked
from tallyclaw.errors import SettingsError, StoreError, UsageError
from tallyclaw.settings import load_settings
from tallyclaw.store.database import Database
from tallyclaw.store.files import written_whole
from tallyclaw.store.home import DATABASE_FILE, OWNER, Principal, Store
from tallyclaw.store.runs import Run, RunStatus


def contents(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


def test_nothing_in_the_home_is_open_to_others(wire, ask, rides, tmp_path):
    wire.script(query("FROM rides"), call("result_save", result="result_1"), say("Done."))
    ask("Show", rides)
    home = tmp_path / "home"
    assert [path for path in (home, *home.rglob("*")) if stat.S_IMODE(path.stat().st_mode) & 0o077] == []


def test_a_newer_home_is_refused_untouched(tmp_path):
    Store(home := tmp_path / "home").close()
    with closing(sqlite3.connect(home / DATABASE_FILE)) as connection:
        connection.execute("PRAGMA user_version = 999")
    before = contents(home)
    with pytest.raises(StoreError, match="newer Tallyclaw"):
        Store(home)
    assert contents(home) == before


def test_migrations_run_in_order_and_a_failed_one_leaves_no_trace(tmp_path):
    first, second = "CREATE TABLE a (x);\nINSERT INTO a VALUES (1)", "ALTER TABLE a ADD y DEFAULT 2"
    Database(path := tmp_path / "test.db", [first]).close()
    with pytest.raises(StoreError):
        Database(path, [first, f"{second};\nnot sql"])
    with closing(Database(path, [first, second])) as database:
        assert (database.version, tuple(database.row("SELECT * FROM a"))) == (2, (1, 2))


def test_a_principal_sees_nothing_of_another(tmp_path):
    with closing(Store(tmp_path / "home")) as store:
        owner, guest = store.of(OWNER), store.of(Principal("telegram:1", "guest"))
        chat = owner.chats.save(None, "Mine", [])
        owner.runs.create(Run("run_1", chat.id, RunStatus.RUNNING, [], {}))
        owner.events.append("run_1", Asked(question="Secret"))
        owner.results.add(chat.id, "file", {})
        approval = owner.approvals.request("run_1", "call_1", "approval", "send", {})
        assert not guest.events.append("run_1", Asked(question="Intruding"))
        assert not any([guest.chats.find(chat.id), guest.runs.latest(), guest.approvals.pending()])
        assert not any([guest.events.of_run("run_1", Asked), guest.results.of_chat(chat.id)])
        with pytest.raises(UsageError):
            guest.approvals.decide(approval.id, approve=True)
        with pytest.raises(UsageError):
            guest.chats.save(chat.id, "Taken", [])


def test_a_run_that_a_dead_process_left_makes_way(wire, app, ask):
    app.records.runs.create(Run("run_dead", app.records.chats.save("one", "", []).id, RunStatus.RUNNING, [], {}))
    wire.script(say("Hello."))
    assert ask("Hi", chat="one").text == "Hello."
    assert app.records.runs.get("run_dead").status == "failed"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_named_and_the_old_file_stays(write):
    target = write("kept.csv", "old")
    with pytest.raises(StoreError, match="is full"), written_whole(target) as draft:
        draft.symlink_to("/dev/full")
        draft.write_text("new")
    assert (target.read_text(), [path.name for path in target.parent.iterdir()]) == ("old", ["kept.csv"])


def test_a_full_database_is_named(tmp_path):
    with closing(Database(tmp_path / "test.db", ["CREATE TABLE a (x)"])) as database:
        database.rows("PRAGMA max_page_count = 2")
        with pytest.raises(StoreError, match="is full"):
            database.rows("INSERT INTO a VALUES (zeroblob(100000))")


def test_the_environment_beats_the_env_file_which_beats_the_settings_file(write, monkeypatch):
    write("home/settings.toml", "max_steps = 7\nretries = 7\n[query]\ntimeout = 7\nmax_rows = 7\n")
    write("home/.env", "TALLYCLAW_RETRIES=8\nTALLYCLAW_QUERY__TIMEOUT=8\n")
    monkeypatch.setenv("TALLYCLAW_QUERY__TIMEOUT", "9")
    settings = load_settings()
    assert (settings.max_steps, settings.retries, settings.query.timeout, settings.query.max_rows) == (7, 8, 9, 7)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("privcy = 'schema'", "privcy"), ("privacy = 'none'", "privacy"), ("privacy =", "not valid TOML")],
)
def test_a_bad_setting_is_named(text, cause, write):
    write("home/settings.toml", text)
    with pytest.raises(SettingsError, match=cause):
        load_settings()
