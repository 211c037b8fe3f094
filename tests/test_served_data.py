import json
import stat
import threading
import zipfile

import pytest
from served import until
from wire import Turn, call, query, say
from workbooks import workbook

MESSY = "Sales export\n\nday;region;amount\n03/04/2025;North;1,50\n05/04/2025;South;2,25\n06/04/2025;South;3,00\n"


def shown(page):
    return [[cell["shown"] for cell in row["cells"]] for row in page["rows"]]


def setting(api, name):
    return next(each for each in api("GET", "/settings")["settings"] if each["name"] == name)


def test_an_upload_shows_how_it_was_read_and_each_guess_can_be_changed(serve, wire):
    api = serve()
    dataset = api.upload("../Q2 sales.csv", MESSY).json()
    path, [table] = f"/datasets/{dataset['id']}", dataset["tables"]
    assert (table["name"], table["doubts"][0]["option"]) == ("q2_sales", "dates")
    assert api("GET", f"{path}/tables/q2_sales/raw")["rows"][0] == {"number": 1, "cells": ["Sales export"]}
    wire.script(say("Hello."))
    api.settled(api.ask("Hello"))
    assert not api("POST", f"{path}/choices", {"table": "q2_sales", "column": "day", "choice": "dmy"})["tables"][0][
        "doubts"
    ]
    assert shown(api("GET", f"{path}/tables/q2_sales/rows", sort=2, descending=True, limit=1)) == [
        ["2025-04-06", "South", "3"]
    ]
    assert api.refusal("PATCH", path, {"reading": {"types": {"nothing": "text"}}})[0] == 400
    api("PATCH", path, {"reading": {"types": {"amount": "text"}}})
    assert (
        api("POST", "/sessions/chat/queries", {"sql": "SELECT amount FROM q2_sales"})["columns"][0]["type"] == "VARCHAR"
    )


def test_uploads_with_one_name_stay_apart_and_a_bad_one_leaves_nothing(serve, tmp_path):
    api = serve()
    first, same, other = (api.upload("a.csv", text).json() for text in ("n\n1\n", "n\n1\n", "n\n2\n"))
    assert (first["id"], other["title"]) == (same["id"], "a_2")
    assert api.upload("bad.xlsx", b"PK\x03\x04 broken").json()["detail"].startswith("bad.xlsx: ")
    for each in (first, other):
        api("DELETE", f"/datasets/{each['id']}")
    assert [*(tmp_path / "home" / "uploads").iterdir(), *(tmp_path / "home" / "datasets").iterdir()] == []


def test_a_sheets_raw_rows_keep_their_numbers(serve, tmp_path):
    api = serve()
    sheets = {"Notes": [["a", "b"], [1, 2]], "Fares": [[], ["Title"], [], ["city", "fare"], ["Oslo", 3.5], ["Bern", 4]]}
    dataset = api.upload("book.xlsx", workbook(tmp_path / "book.xlsx", **sheets).read_bytes()).json()
    rows = api("GET", f"/datasets/{dataset['id']}/tables/book_fares/raw")["rows"]
    assert rows[4] == {"number": 5, "cells": ["Oslo", "3.5"]}


def test_a_profile_gives_small_charts_and_questions(api):
    [dataset] = api("GET", "/datasets")["for_new_chats"]
    columns = {
        each["column"]["name"]: each for each in api("GET", f"/datasets/{dataset}/tables/rides/profile")["columns"]
    }
    assert (sum(columns["tip"]["bins"]), columns["borough"]["common"][0]) == (6, {"label": "Manhattan", "rows": 3})
    assert api("GET", "/suggestions", dataset=dataset)[0] == "What is the total fare by borough?"


def test_a_chat_sees_only_its_own_datasets(api, wire):
    api.upload("secret.csv", "n\n1\n")
    wire.script(say("Hello."))
    api.settled(api.ask("Hello"))
    assert "secret" not in wire.requests[0]
    assert api.refusal("POST", "/sessions/chat/queries", {"sql": "FROM secret"})[0] == 400
    api("PATCH", "/sessions/chat", {"datasets": [each["id"] for each in api("GET", "/datasets")["datasets"]]})
    assert api("POST", "/sessions/chat/queries", {"sql": "FROM secret"})["row_count"] == 1


def test_settings_change_at_once_but_not_under_a_run(api, wire, tmp_path):
    file = tmp_path / "home" / "settings.toml"
    file.write_text("# mine\nretries = 1\n")
    release = threading.Event()
    wire.script(lambda _: release.wait(30) and query("SELECT 1"), say("Done."), query("SELECT 2"))
    run = api.ask("Go")
    until(lambda: wire.requests)
    api("PATCH", "/settings", {"values": {"max_steps": 1, "budget.per_day": 2.5}})
    release.set()
    assert api.settled(run)["status"] == "completed"
    assert "max_steps" in api.settled(api.ask("Again"))["cause"]
    assert "# mine" in file.read_text() and setting(api, "budget.per_day")["origin"] == "file"


@pytest.mark.parametrize(
    "values",
    [
        {"compact_at": 7},
        {"fallback_models": ["nonsense"]},
        {"model": "local"},
        {"token": "x"},
        {"nothing": 1},
        {"google_api_key": "a\nB=c"},
    ],
    ids=str,
)
def test_a_bad_change_changes_nothing(api, values):
    before = api("GET", "/settings")
    assert api.refusal("PATCH", "/settings", {"values": {"privacy": "schema"} | values})[0] == 400
    assert api("GET", "/settings") == before


def test_a_file_edited_by_hand_is_followed_unless_it_is_bad(api, tmp_path):
    file = tmp_path / "home" / "settings.toml"
    file.write_text('privacy = "schema"\nport = 1\n')
    assert (setting(api, "privacy")["value"], api("GET", "/settings")["after_restart"]) == ("schema", ["port"])
    file.write_text('privacy = "everything"\n')
    assert setting(api, "privacy")["value"] == "schema" and "privacy" in api("GET", "/settings")["problem"]


@pytest.mark.parametrize("provider", ["anthropic", "openai", "compatible", "gemini"])
def test_a_key_is_checked_by_listing_models_and_is_not_saved(api, provider):
    assert api("POST", "/models", {"provider": provider, "key": "good-key"})[0] == "big"
    assert "refused" in api.refusal("POST", "/models", {"provider": provider, "key": "bad"})[1]
    assert api.services.app.settings.secrets() == []


def test_spending_and_what_left_the_machine(api, wire):
    wire.script(say("Hello."))
    api.agent("Hello")
    [spent], [sent] = api("GET", "/spending"), api("GET", "/sent")
    assert spent["tokens"] == 1100
    assert api("GET", f"/runs/{sent['run_id']}/sent/{sent['id']}")["body"] == wire.requests[0]


@pytest.mark.slow
def test_a_backup_made_during_a_run_restores_into_another_home(serve, wire, cli, tmp_path, monkeypatch):
    api = serve()
    api.upload("stock.csv", "item,units\nlamp,7\n")
    api("PATCH", "/settings", {"values": {"google_api_key": "a-secret-key", "retries": 2}})
    wire.script(query("FROM stock"), call("result_save", result="result_1"), say("Saved."), Turn("late", stalls=90))
    done, cut, queued = (api.ask(text) for text in ("Stock?", "Slow", "Later"))
    until(lambda: len(wire.requests) == 4)
    backup = json.loads(cli("backup", tmp_path / "copy.zip", "--json").stdout)["path"]
    assert "being answered" in cli("restore", backup).stderr
    with zipfile.ZipFile(backup) as archive:
        assert ".env" not in archive.namelist() and stat.S_IMODE((tmp_path / "copy.zip").stat().st_mode) == 0o600
    api("DELETE", "/sessions/chat")
    api("DELETE", f"/datasets/{api('GET', '/datasets')['datasets'][0]['id']}")

    monkeypatch.setenv("TALLYCLAW_HOME", str(tmp_path / "néw home"))
    other = serve()
    other.upload("replaced.csv", "n\n1\n")
    assert "before-restore" in cli("restore", backup).stdout
    assert other.client.get(f"/api/runs/{done}/files/result_1.csv").text.split() == ["item,units", "lamp,7"]
    assert other("POST", "/sessions/chat/queries", {"sql": "FROM stock"})["row_count"] == 1
    assert (other.settled(cut)["status"], other("GET", f"/runs/{queued}")["status"]) == ("failed", "queued")
    assert setting(other, "retries")["value"] == 2


@pytest.mark.slow
def test_a_damaged_backup_changes_nothing(api, cli, tmp_path):
    api.upload("stock.csv", "n\n1\n")
    cli("backup", tmp_path / "copy.zip")
    whole = (tmp_path / "copy.zip").read_bytes()
    (tmp_path / "copy.zip").write_bytes(whole[:300] + bytes(200) + whole[500:])
    assert "Nothing was changed" in cli("restore", tmp_path / "copy.zip").stderr
    assert len(api("GET", "/datasets")["datasets"]) == 2
