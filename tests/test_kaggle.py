"""Kaggle's real client, against a stand-in on loopback. No request goes anywhere else."""

import asyncio
import gzip
import hashlib
import json
import os
import subprocess
import sys
import threading
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import requests
from hypothesis import given
from hypothesis import strategies as st
from kaggle_stand_in import BASIC, BEARER, KEY, TOKEN, TRAIN, USERNAME, StandIn, fault, zipped
from piloting import Pilot
from wire import call, query, say

from tallyclaw import built_in
from tallyclaw.agent.events import CallFinished
from tallyclaw.errors import TallyclawError, UsageError
from tallyclaw.integrations.kaggle.account import signed_in
from tallyclaw.integrations.kaggle.downloads import download
from tallyclaw.integrations.kaggle.references import Competition, Dataset, reference_in
from tallyclaw.integrations.kaggle.unpacking import flat_names
from tallyclaw.settings import load_settings
from tallyclaw.threads import in_thread

TITANIC = Competition("titanic")
GUESS = "id,survived\n4,1\n"
WRITE = call("file_write", path="out/guess.csv", content=GUESS)
SUBMIT = call("kaggle_submit", competition="titanic", file="out/guess.csv", message="A first try")


@pytest.fixture(autouse=True)
def site(wire, monkeypatch):
    send = requests.adapters.HTTPAdapter.send

    def only_to_the_stand_in(self, request, **options):
        assert urlsplit(request.url).hostname == "127.0.0.1"
        return send(self, request, **options)

    site = StandIn()
    monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", only_to_the_stand_in)
    monkeypatch.setenv("TALLYCLAW_KAGGLE__API_URL", site.url)
    monkeypatch.setenv("KAGGLE_API_TOKEN", TOKEN)
    yield site
    site.close()
    assert site.breaches == []


@pytest.fixture
def kaggle():
    with signed_in(load_settings()) as kaggle:
        yield kaggle


@pytest.fixture
def fetch(app):
    def fetch(name, **settings):
        return download(reference_in(name), load_settings(**settings), app.library, lambda _: None)

    return fetch


@pytest.fixture
def at_a_terminal(cli):
    def run(*arguments, typed):
        ours, theirs = os.openpty()
        with open(ours, "wb", buffering=0) as keyboard, open(theirs) as terminal:  # noqa: PTH123
            keyboard.write(typed.encode())
            streams = {"stdin": terminal, "stderr": terminal, "stdout": subprocess.PIPE}
            return cli(*arguments, input=None, capture_output=False, **streams)

    return run


def decide(use, *, approve):
    outcome = asyncio.run(use.app.decide(use.outcome.waiting_on.id, approve=approve))
    return use.app.records.events.of_run(outcome.run.id, CallFinished)[-1].reply.text.full


def test_the_agent_runs_all_eight_operations(use, site):
    listed, details, leaders, found, titanic, iris, _ = use(
        call("kaggle_competitions", entered=True),
        call("kaggle_competition", competition="https://www.kaggle.com/c/titanic/data"),
        call("kaggle_leaderboard", competition="titanic", limit=2),
        call("kaggle_datasets", words="iris"),
        call("kaggle_download", name="titanic"),
        call("kaggle_download", name="uciml/iris"),
        WRITE,
        SUBMIT,
        call("kaggle_submissions", competition="titanic"),
    )
    assert listed.endswith('["titanic", "2030-01-01T00:00:00Z", "Getting Started", "Knowledge", 450, true, "Titanic"]')
    assert '"metric": "Categorization Accuracy"' in details and '"files": [{"name": "train.csv"' in details
    assert leaders.startswith("PARTIAL") and leaders.endswith('[2, "0.98900", "2026-03-04T05:06:07Z", "队 1"]')
    assert '["uciml/iris", 3687' in found
    assert "titanic_train: 3 rows" in titanic and '"ship.png"' in titanic and "iris: 2 rows" in iris
    # The run approves changes to the workspace, as --yes does.
    assert use.outcome.waiting_on.arguments["sha256"] == hashlib.sha256(GUESS.encode()).hexdigest() and not site.uploads
    assert '"complete", "0.77511", null, "A first try"' in decide(use, approve=True)
    assert site.submitted == [("guess.csv", GUESS.encode(), "A first try")]


@pytest.mark.slow
def test_the_commands_run_all_eight_operations(cli, at_a_terminal, site, write):
    def run(*arguments):
        done = cli("kaggle", *arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    listed = run("competitions", "playground", "--limit", 30)
    assert (len(listed["competitions"]), listed["truncated"]) == (30, True)
    assert run("competition", "titanic")["your_rank"] == 7
    assert "0.99000" in cli("kaggle", "leaderboard", "titanic").stdout
    assert run("datasets", "iris", "species")["datasets"][0]["name"] == "uciml/iris"
    assert {"name": "titanic_train", "row_count": 3} in run("download", "titanic")["tables"]
    assert run("download", "uciml/iris")["name"] == "iris"
    submit = "kaggle", "submit", "titanic", write("guess.csv", GUESS), "-m", "By hand", "--json"
    assert "at a terminal" in cli(*submit, input="y\n").stderr
    assert at_a_terminal(*submit, typed="n\n").returncode == 1 and not site.uploads
    assert json.loads(at_a_terminal(*submit, typed="y\n").stdout)["id"] == 9001
    assert site.submitted == [("guess.csv", GUESS.encode(), "By hand")]
    assert run("submissions", "titanic")["submissions"][0]["public_score"] == "0.77511"


def test_a_download_is_approved_and_its_figures_are_checked(use, site):
    assert "is no competition" in use(call("kaggle_download", name="../x"), yes=False)[0]
    total = query("SELECT sum(fare) AS fare FROM titanic_train")
    use(call("kaggle_download", name="titanic"), total, answer="The fares come to 86.75.", yes=False)
    assert not site.calls
    outcome = asyncio.run(use.app.decide(use.outcome.waiting_on.id, approve=True))
    assert [figure.status for figure in outcome.figures] == ["verified"]
    site.bundles["titanic.zip"] = zipped({"train.csv": TRAIN + "4,1,2,0\n", "test.csv": "id\n5\n"})
    assert "titanic_train: 4 rows" in use(call("kaggle_download", name="titanic"))[0]
    assert len(use.app.records.chats.get("chat").scope) == 2


def test_only_the_bytes_that_were_approved_are_sent(use, site):
    use(WRITE, SUBMIT)
    (use.files / "out/guess.csv").write_text(GUESS.replace("4,1", "4,0"))
    assert "changed after it was approved" in decide(use, approve=True)
    use(SUBMIT)
    assert "denied" in decide(use, approve=False) and not site.calls

    def change_it():
        (use.files / "out/guess.csv").write_text("late")

    site.instead["StartSubmissionUpload"] = change_it
    use(WRITE, call("kaggle_submit", competition="titanic", file="out/guess.csv", sha256="0" * 64))
    assert "Submitted" in decide(use, approve=True) and site.submitted == [("guess.csv", GUESS.encode(), "")]


def test_a_saved_result_can_be_submitted_and_no_other_file_of_the_machine(use, site, rides):
    outside, missing, *_ = use(
        call("kaggle_submit", competition="titanic", file=str(rides)),
        call("kaggle_submit", competition="titanic", file="rides.csv"),
        query("SELECT count(*) AS id FROM rides"),
        call("result_save", result="result_1", name="guess"),
        call("kaggle_submit", competition="titanic", file="guess.csv"),
    )
    assert "outside the workspace" in outside and "has no file" in missing
    decide(use, approve=True)
    assert site.submitted[0][1].decode("utf-8-sig").split() == ["id", "6"]


def test_what_may_quote_rows_is_kept_from_a_model_that_sees_none(use, site, wire):
    refused = {
        "ref": 1,
        "status": "ERROR",
        "errorDescription": "Row Braund is missing",
        "description": "Without Braund",
    }
    site.instead = {"ListSubmissions": (200, {"submissions": [refused]}, {}), "GetLeaderboard": fault(400, "Braund?")}
    calls = call("kaggle_submissions", competition="titanic"), call("kaggle_leaderboard", competition="titanic")
    assert all("Braund" in reply for reply in use(*calls, privacy="schema"))
    assert "Braund" not in wire.requests[-1] and "Kaggle refused the request" in wire.requests[-1]


def test_the_tools_are_the_owners_and_need_credentials(ask, wire, monkeypatch):
    assert "kaggle" not in [each.name for each in built_in.toolsets(for_a_guest=True)]
    wire.script(say("Hello."))
    ask("Hi")
    assert "- kaggle: " in wire.requests[-1] and "kaggle_submit" not in wire.requests[-1]
    monkeypatch.delenv("KAGGLE_API_TOKEN")
    ask("Hi")
    assert "kaggle" not in wire.requests[-1]
    with pytest.raises(UsageError, match="set KAGGLE_API_TOKEN"), signed_in(load_settings()):
        pass


def test_without_the_extra_the_error_names_it(use, monkeypatch):
    monkeypatch.setitem(sys.modules, "kagglesdk", None)
    assert 'install "kagglesdk' in use(call("kaggle_competitions"))[0]


@pytest.mark.slow
def test_the_client_is_not_imported_until_it_is_used():
    script = "import sys, tallyclaw.cli.program, tallyclaw.server.serving; print('kagglesdk' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


LEGACY_FILE = json.dumps({"username": USERNAME, "key": KEY})


@pytest.mark.parametrize(
    ("variables", "files", "sent"),
    [
        ({"KAGGLE_USERNAME": USERNAME, "KAGGLE_KEY": KEY}, {}, BASIC),
        ({"KAGGLE_KEY": KEY}, {".kaggle/kaggle.json": json.dumps({"username": USERNAME, "key": "old"})}, BASIC),
        ({}, {".kaggle/kaggle.json": LEGACY_FILE}, BASIC),
        ({}, {".config/kaggle/kaggle.json": LEGACY_FILE}, BASIC),
        ({"KAGGLE_CONFIG_DIR": "work"}, {"work/kaggle.json": LEGACY_FILE, ".kaggle/access_token": "other"}, BASIC),
        ({}, {".kaggle/kaggle.json": "[", ".kaggle/access_token": f"{TOKEN}\n"}, BEARER),
        ({"KAGGLE_API_TOKEN": "mine"}, {"mine": TOKEN, ".kaggle/kaggle.json": LEGACY_FILE}, BEARER),
        ({}, {"home/.env": f"KAGGLE_API_TOKEN={TOKEN}"}, BEARER),
    ],
)
def test_credentials_are_found_where_people_keep_them(variables, files, sent, site, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("KAGGLE_API_TOKEN", "KAGGLE_CONFIG_DIR", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    for name, value in (variables | {"HOME": str(tmp_path)}).items():
        monkeypatch.setenv(name, value)
    for name, content in files.items():
        write(name, content)
    with signed_in(load_settings()) as kaggle:
        kaggle.download(TITANIC, tmp_path / "bundle", 10**6, print)
    assert site.calls == [("DownloadDataFiles", sent)]


@pytest.mark.parametrize(("token", "cause"), [("a-stale-token", "does not accept"), ("two stale\nlines", "Copy it")])
def test_bad_credentials_are_named_and_never_shown(token, cause, write, monkeypatch):
    monkeypatch.delenv("KAGGLE_API_TOKEN")
    file = write("dot-kaggle/access_token", token)
    with pytest.raises(TallyclawError, match=cause) as raised, signed_in(load_settings()) as kaggle:
        kaggle.competitions("", 1)
    assert str(file) in str(raised.value) and "stale" not in str(raised.value)


def test_pages_are_followed_as_far_as_the_limit(kaggle, site):
    for limit, rows, truncated in ((20, 20, True), (44, 44, True), (45, 45, False), (1000, 45, False)):
        found = kaggle.leaderboard(TITANIC, limit)
        assert ([row["team"] for row in found.rows], found.truncated) == ([f"队 {n}" for n in range(rows)], truncated)
    assert kaggle.datasets("nothing", 20).rows == []
    site.instead["ListDatasets"] = 200, {"nextPageToken": "for-ever"}, {}
    assert kaggle.datasets("", 20).rows == []
    for limit in (-1, 0, 1001):
        with pytest.raises(UsageError, match="from 1 to 1,000"):
            kaggle.competitions("", limit)


def test_failures_say_what_to_do(kaggle, site, fetch):
    assert kaggle.details(Competition("playground-1"))["files"] is None
    with pytest.raises(TallyclawError, match=r"accept its rules at \S+/playground-1/rules"):
        fetch("playground-1")
    with pytest.raises(TallyclawError, match="does not know the dataset uciml/rose"):
        fetch("uciml/rose")
    for reply, cause in [
        (fault(429, "Slow down", Retry_After="30"), "Try again in 30 s. Kaggle says: Slow down"),
        ((200, {"code": 403, "message": "Not\nyou"}, {}), "denies access .* Kaggle says: Not you"),
        ((503, b"<html>", {}), r"a fault of its own \(503\). Try again later.$"),
        ((200, b"<html>", {}), "cannot be read"),
        ((200, {"submissions": 3}, {}), "cannot be read"),
    ]:
        site.instead["GetLeaderboard"] = reply
        with pytest.raises(TallyclawError, match=cause):
            kaggle.leaderboard(TITANIC, 1)


@pytest.mark.parametrize(
    ("step", "reply", "cause"),
    [
        ("PUT", (503, b"", {}), "nothing was submitted"),
        ("PUT", (308, b"", {}), "nothing was submitted"),
        ("CreateSubmission", fault(400, "Only from Notebooks."), "Kaggle says: Only from Notebooks"),
        ("CreateSubmission", (504, b"", {}), "did not say whether it took"),
    ],
)
def test_a_submission_that_fails_is_not_sent_again(step, reply, cause, kaggle, site, write):
    site.instead[step] = reply
    with pytest.raises(TallyclawError, match=cause):
        kaggle.submit(TITANIC, write("guess.csv", GUESS), "")
    assert [name for name, _ in site.calls] == ["StartSubmissionUpload", *[step] * (step != "PUT")]


def test_stop_does_not_wait_for_an_upload_and_submits_nothing(kaggle, site, write):
    arrived, released = threading.Event(), threading.Event()

    def hang():
        arrived.set()
        released.wait()

    site.instead["PUT"] = hang

    async def stopped():
        task = asyncio.create_task(in_thread(kaggle.submit, TITANIC, write("guess.csv", GUESS), ""))
        await asyncio.to_thread(arrived.wait)
        task.cancel()
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(stopped())
    released.set()
    assert [name for name, _ in site.calls] == ["StartSubmissionUpload"]


def test_an_archive_stays_in_its_folder_and_takes_no_ones_name(fetch, site, app, rides):
    app.library.name("titanic", app.library.source(str(rides)), None, {}, None)
    site.bundles["titanic.zip"] = zipped(
        {
            **dict.fromkeys(["../../up.csv", "/top.csv", "a/labels.csv", "b/labels.csv", "__MACOSX/x.csv"], TRAIN),
            "old.zip": zipped({"old.csv": TRAIN}),
            "small.csv.gz": gzip.compress(TRAIN.encode()),
            "broken.parquet": "no",
            "metrics.yaml": "metrics: {}",
        }
    )
    fetched = fetch("titanic")
    names = ["a_labels", "b_labels", "old", "small", "top", "up"]
    assert [table.name for table in fetched.tables] == [f"titanic_2_{name}" for name in names]
    assert "metrics.yaml" in fetched.notes[0] and "broken.parquet" in fetched.notes[1]
    assert {path.parent for path in app.settings.home.parent.rglob("*.csv")} == {
        rides.parent,
        Path(fetched.source.location),
    }
    assert app.library.source("titanic").location == str(rides)


def test_a_version_and_a_bare_file_are_datasets_too(fetch, site):
    site.bundles["ada/notes/my%20notes.csv"] = TRAIN.encode()
    found = [fetch(name).tables[0] for name in ("uciml/iris", "uciml/iris/1", "ada/notes")]
    assert [(table.name, table.row_count) for table in found] == [("iris", 2), ("iris_v1", 1), ("notes", 3)]


def test_a_download_that_fails_leaves_the_last_one(fetch, site, app):
    folder, good = Path(fetch("titanic").source.location), site.bundles["titanic.zip"]
    for body, headers, cause in [
        (good[:50], {"Content-Length": len(good)}, "broke off"),
        (good[:-30], {}, "damaged"),
        (bytes(200_001), {}, "kaggle.max_size"),
        (bytes(200_001), {"Content-Length": None}, "kaggle.max_size"),
        (zipped({"train.csv": bytes(200_001)}), {}, "data files are over 200,000 bytes"),
        (zipped({f"{number}.csv": "" for number in range(1001)}), {}, "1,001 data files"),
        (zipped({"ship.png": "PNG"}), {}, "no data file"),
        (zipped({"train.parquet": "no"}), {}, "train.parquet"),
    ]:
        site.instead["GET"] = 200, body, headers
        with pytest.raises(TallyclawError, match=cause) as raised:
            fetch("titanic", kaggle={"max_size": 200_000})
        assert "SIGNED" not in str(raised.value) and (folder / "train.csv").read_text() == TRAIN
    assert not [*app.settings.home.glob(".unfinished-*")] and len(app.library.named_sources()) == 1


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (" Titanic ", TITANIC),
        ("kaggle.com/competitions/titanic?tab=data", TITANIC),
        ("uciml/iris/2", Dataset("uciml", "iris", 2)),
        ("https://www.kaggle.com/datasets/uciml/iris/data", Dataset("uciml", "iris")),
        ("https://www.kaggle.com/datasets/uciml/iris/versions/2", Dataset("uciml", "iris", 2)),
    ],
)
def test_a_name_may_be_the_address_of_a_page(typed, meant):
    assert reference_in(typed) == meant


PATHS = st.lists(st.sampled_from(["a", "A", "..", ".", "/", "\\", "_", "2_", "\n", "é" * 80, ":"])).map("".join)


@given(PATHS)
def test_no_name_leads_out_of_a_folder(typed):
    try:
        parts = [each for each in vars(reference_in(typed)).values() if isinstance(each, str)]
    except UsageError as error:
        assert "is no competition" in str(error)
    else:
        assert all(part.isascii() and not {*part} & {*"./\\:\n"} for part in parts)


@given(st.lists(PATHS.map("{}x.csv".format), max_size=8))
def test_every_member_gets_a_plain_name_of_its_own(paths):
    names = [*flat_names(paths)]
    assert len({name.casefold() for name in names}) == len(paths)
    for name in names:
        assert name.endswith("x.csv") and name[0] != "." and not {*name} & {*"/\\:\n"} and len(name.encode()) < 255


def test_in_a_firing_even_a_search_is_proposed(app, site, wire):
    wire.script(call("kaggle_datasets", words="fares"), say("Done."))
    (pilot := Pilot(app)).add()
    pilot.go("2027-01-04 09:00")
    assert ([each.tool for each in app.records.approvals.pending()], site.calls) == (["kaggle_datasets"], [])
