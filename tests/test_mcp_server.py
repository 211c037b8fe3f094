import asyncio
import base64
import json
import os
import re
import subprocess
import sys
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

import httpx2
import pytest
from conftest import RIDES
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import Implementation
from served import TOKEN, Process, mail
from wire import call, say

from tallyclaw.agent.context import RunLog
from tallyclaw.agent.events import CallStarted
from tallyclaw.agent.lifecycle import stop
from tallyclaw.agent.stages import BeforeTool
from tallyclaw.agent.tools import Toolset
from tallyclaw.app import App
from tallyclaw.live_settings import LiveSettings
from tallyclaw.mcp_server import chats
from tallyclaw.mcp_server.protocol import server_for
from tallyclaw.mcp_server.tools import TOOLSETS
from tallyclaw.memory.findings import example_of
from tallyclaw.memory.old_turns import searchable_runs
from tallyclaw.models.events import RequestSent
from tallyclaw.procedures import mine_past_runs
from tallyclaw.server.turns import turn_of
from tallyclaw.settings import load_settings
from tallyclaw.shelf import Shelf
from tallyclaw.sources.finding import parse_source
from tallyclaw.store.runs import Run, RunStatus

pytestmark = pytest.mark.slow

FARES = "SELECT borough, sum(fare) AS total_fare FROM rides GROUP BY 1 ORDER BY 2 DESC"
DRAFT = "The total fare in Queens is 54.50."
ENDLESS = "SELECT count(*) FROM rides, range(100000000000) AS a(n) WHERE hash(n) + passengers = 7"
CELLS = re.compile(r"Queens|Manhattan|Bronx|54\.5|168\.25|900\.0")


class Said:
    """A tool's result."""

    def __init__(self, result):
        self.text, self.failed = result.content[0].text, result.is_error
        self.pictures = [base64.b64decode(each.data) for each in result.content[1:]]
        self.ids = dict(re.findall(r"(\w+): (\w+)[,\]]", self.text.splitlines()[-1]))


class Assistant:
    def __init__(self, client):
        self.client = client

    async def __call__(self, tool, **arguments):
        return Said(await self.client.call_tool(tool, arguments))


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def connect(wire):
    """Each connection opens the home anew, as `tallyclaw mcp` does."""
    with ExitStack() as stack:

        @asynccontextmanager
        async def connect(*sources, toolsets=(), **settings):
            app = stack.enter_context(App(load_settings(**settings), toolsets))
            server = server_for(app, Shelf(app, [*map(parse_source, sources)]), LiveSettings(app))
            async with Client(server, client_info=Implementation(name="Helper", version="1")) as client:
                assistant = Assistant(client)
                assistant.server = server
                yield assistant

        yield connect


async def at_work(app):
    """The run whose call has begun."""
    async with asyncio.timeout(60):
        while not (
            runs := [each for each in app.records.runs.open() if app.records.events.of_run(each.id, CallStarted)]
        ):
            await asyncio.sleep(0.01)
    return runs[0]


async def answer_about_taxis(client):
    use = Assistant(client)
    tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    assert tools["data_query"].input_schema["required"] == ["sql"]
    assert "pickup_borough VARCHAR" in (await use("data_describe", table="taxis")).text
    found = await use("data_query", sql="SELECT avg(tip) AS avg_tip FROM taxis WHERE pickup_borough = 'Queens'")
    checked = await use("figures_check", draft="The average tip in Queens is $3.04.", question="What does Queens tip?")
    assert "3.040061" in found.text
    assert f"3.04 is verified, by result_1 ({found.ids['result_1']})" in checked.text
    return checked.ids


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_official_client_answers_a_question_over_stdio(mode, shared_data, cli, wire):
    arguments = ["-m", "tallyclaw", "mcp", str(shared_data / "nyc-taxi" / "taxis.csv")]

    async def converse():
        server = StdioServerParameters(command=sys.executable, args=arguments, env={**os.environ})
        async with Client(server, mode=mode) as client:
            assert (client.protocol_version < "2026") == (mode == "legacy")
            return await answer_about_taxis(client)

    again = cli("replay", asyncio.run(converse())["run"], "--json")
    assert (json.loads(again.stdout)["status"], wire.requests) == ("same", [])


@pytest.mark.anyio
async def test_the_official_client_answers_a_question_over_http_and_can_cancel(shared_data, app, wire):
    with Process(shared_data / "nyc-taxi" / "taxis.csv") as server:
        chat_ids = set()
        for mode in ("auto", "legacy", "legacy"):
            async with (
                httpx2.AsyncClient(headers={"authorization": f"Bearer {TOKEN}"}, timeout=60) as http,
                Client(streamable_http_client(f"{server.url}/mcp", http_client=http), mode=mode) as client,
            ):
                ids = await answer_about_taxis(client)
                slow = asyncio.create_task(Assistant(client)("data_query", sql=ENDLESS.replace("rides", "taxis")))
                run = await at_work(app)
                slow.cancel()
                assert not (await Assistant(client)("data_list")).failed
            chat_ids.add(ids["chat"])
            assert app.records.runs.get(run.id).status is RunStatus.CANCELLED
            assert server.api("GET", f"/runs/{ids['run']}")["marked_answer"].endswith("$3.04\xa0✓.")
        assert chat_ids == {each["id"] for each in server.api("GET", "/sessions")["sessions"]}
        assert (len(chat_ids), wire.requests) == (3, [])


def test_standard_output_has_only_the_protocol(cli, rides):
    hello = {"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": {"name": "old", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "chart_make", "arguments": {"result": "result_1"}}},
    ]
    command = [sys.executable, "-m", "tallyclaw", "mcp", rides]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        print("no JSON", *(json.dumps({"jsonrpc": "2.0"} | each) for each in messages), sep="\n", file=process.stdin)
        process.stdin.flush()
        replies = {}
        while 2 not in replies:
            replies[reply["id"]] = (reply := json.loads(process.stdout.readline()))
        assert (process.communicate(timeout=60)[0], process.returncode) == ("", 0)
    assert replies[1]["result"]["protocolVersion"] == "2024-11-05"
    assert 'There is no result "result_1"' in replies[2]["result"]["content"][0]["text"]
    missing = cli("mcp", "missing.csv")
    assert (missing.returncode, missing.stdout) == (1, "") and "no such file" in missing.stderr


def test_the_server_starts_without_it():
    code = "import sys, tallyclaw.server.serving, tallyclaw.cli.program; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "tallyclaw.server.mcp_endpoint" in modules
    assert not {"mcp", "tallyclaw.mcp_server"} & {*modules}


def test_http_is_behind_the_guard_and_absent_when_read_only(serve, rides):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "old", "version": "1"}}
    body = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}

    def status(api, **headers):
        return api.client.post("/mcp", json=body, headers={"accept": "*/*"} | headers).status_code

    api = serve(rides)
    assert [status(api), status(api, authorization=""), status(api, origin="http://other.example")] == [200, 401, 403]
    assert status(serve(rides, read_only=True)) == 404


@pytest.mark.anyio
async def test_a_checked_draft_is_an_answer_in_a_chat_and_replays_on_new_data(connect, app, rides, write, wire):
    april = write("more/april.csv", RIDES.replace("30.5", "40.5"))
    write("more/people.csv", "name,age\nAda,36\n")
    async with connect(rides, april.parent) as use:
        found = await use("data_query", sql=FARES)
        checked = await use("figures_check", draft=f"{DRAFT} In the Bronx it is 54.50 ✓.", question="Fares by borough?")
        assert f"- 54.50 is verified, by result_1 ({found.ids['result_1']})." in checked.text
        assert "Queens is 54.50\xa0✓. In the Bronx it is 54.50\xa0⚠ ." in checked.text
        assert "Status: same." in (await use("replay_run", run_or_report=checked.ids["run"])).text
        for stand_in in ("april", "rides=april"):
            again = await use("replay_run", run_or_report=checked.ids["run"], tables=[stand_in])
            assert "Status: changed.\n- total_fare for Queens was 54.50, and is now 64.50." in again.text

    [chat] = app.records.chats.recent(10)
    asked, answered, *_ = (turn_of(app.records, each.id) for each in app.records.runs.of_chat(chat.id))
    assert (chat.title, asked.question, answered.question) == (
        "Helper (MCP)",
        "Helper calls data_query",
        "Fares by borough?",
    )
    assert [(step.tool, step.result_id) for step in asked.steps] == [("data_query", found.ids["result_1"])]
    assert [figure.status for figure in answered.figures] == ["verified", "unverified"]
    [sent] = app.records.events.of_run(checked.ids["run"], RequestSent)
    assert json.loads(app.records.files.path(sent.body).read_bytes())["content"][0]["text"] == checked.text
    assert wire.requests == []


@pytest.mark.anyio
async def test_it_is_told_once_how_a_file_was_read(connect, write):
    async with connect(write("sales.csv", "region;amount\nNorth;1.200,50\nSouth;300,25\nTotal;1.500,75\n")) as use:
        first, second = [await use("data_query", sql="SELECT sum(amount) FROM sales") for _ in range(2)]
        notes = re.findall(r"^Note: sales: (.*)", first.text, re.MULTILINE)
        assert "1500.75" in first.text and "total" in " ".join(notes).lower() and "Note:" not in second.text
        overview = await use("data_overview")
        assert all(note in overview.text for note in notes)


@pytest.mark.anyio
async def test_a_chart_comes_as_a_picture_and_a_report_as_a_file(connect, app, rides):
    async with connect(rides) as use:
        await use("data_query", sql=FARES)
        chart = await use("chart_make", result="result_1")
        assert chart.pictures[0].startswith(b"\x89PNG") and turn_of(app.records, chart.ids["run"]).charts
        section = {"heading": "Manhattan leads", "claim": "It leads", "results": ["result_1"], "visual": "table"}
        await use("report_outline", title="Fares", reader="Me", question="Where?", requests=[], sections=[section])
        words = {"method": "Sums by borough.", "limits": "Few rides.", "data_quality": "Nothing is missing."}
        report = await use("report_write", summary=DRAFT, sections=[{"text": DRAFT}], **words)
        assert "passes. The user can have it reviewed." in report.text
        saved = await use("report_export", file_type="md")
        assert "54.50" in Path(re.search("Saved as (.*)", saved.text)[1]).read_text()
        assert "Status: same." in (await use("replay_run", run_or_report=report.ids["report"])).text


@pytest.mark.anyio
@pytest.mark.parametrize("privacy", ["schema", "aggregates"])
async def test_a_stricter_privacy_level_hands_over_no_cell_no_picture_and_no_verdict(privacy, connect, app, rides):
    async with connect(rides, privacy=privacy) as use:
        replies = [
            await use("data_overview"),
            await use("data_preview", table="rides"),
            await use("data_query", sql=FARES),
            await use("data_query", sql="SELECT borough::INT FROM rides"),
            await use("data_query", sql="PIVOT (SELECT payment, borough, fare FROM rides) ON borough USING sum(fare)"),
            await use("chart_make", result="result_2"),
            await use("report_build", file_type="md"),
            await use("report_read"),
            checked := await use(
                "figures_check", draft="{{result_1.borough[1]}}: {{result_1.total_fare[1]}} in fares."
            ),
            await use("replay_run", run_or_report=checked.ids["run"]),
        ]
        assert [at for at, each in enumerate(replies) if each.failed] == [3]
        assert not [each.text for each in replies if CELLS.search(each.text) or each.pictures]
        assert turn_of(app.records, checked.ids["run"]).marked_answer == "Manhattan: 1,168.25\xa0✓ in fares."

        right, wrong = [await use("figures_check", draft=DRAFT.replace("54.50", guess)) for guess in ("54.50", "61.50")]
        assert right.text.splitlines()[:-1] == wrong.text.replace("61.50", "54.50").splitlines()[:-1]

        await use("data_query", sql="SELECT avg(fare) AS avg_fare FROM rides")
        of_an_aggregate = await use("figures_check", draft="The average fare is 205.67.")
        assert ("205.67 is verified" in of_an_aggregate.text) == (privacy == "aggregates")


@pytest.mark.anyio
async def test_a_change_of_privacy_holds_from_the_next_call(connect, app, rides):
    async with connect(rides) as use:
        assert CELLS.search((await use("data_query", sql=FARES)).text)
        (app.settings.home / ".env").write_text("TALLYCLAW_PRIVACY=schema\n")
        assert not CELLS.search((await use("data_query", sql="FROM result_1")).text)


@pytest.mark.anyio
async def test_it_reaches_no_file_chat_or_run_beyond_its_sources(connect, app, rides, write, wire):
    salaries = write("salaries.csv", "name,pay\nAda,71.25\n")
    wire.script(call("data_query", sql="SELECT pay FROM salaries"), say("The pay is 71.25."))
    owners = (await app.ask("Pay?", [parse_source(salaries)], chat_id="mine")).run
    async with connect(rides, salaries) as use:
        wider = (await use("data_query", sql="FROM salaries")).ids
        report = await use("report_build", file_type="html")
    exported = re.search("Saved as (.*)", report.text)[1]
    async with connect(rides) as use:
        await use("data_query", sql=FARES)
        own = (await use("figures_check", draft=DRAFT)).ids["run"]
        replies = [
            await use("data_query", sql=f"FROM '{salaries}'"),
            await use("data_describe", table=str(salaries)),
            await use("chart_make", result=wider["result_1"]),
            await use("replay_run", run_or_report=own, tables=[f"rides={salaries}"]),
            await use("python_run", code="1"),
            *[await use("data_query", sql="FROM result_1", chat=each) for each in ("mine", wider["chat"])],
            *[await use("replay_run", run_or_report=each) for each in (owners.id, report.ids["report"], exported)],
        ]
    assert all(each.failed and "71.25" not in each.text for each in replies)


@pytest.mark.anyio
async def test_with_no_source_it_has_the_named_datasets(connect, app, rides):
    async with connect() as use:
        assert "No table" in (await use("data_overview")).text
        app.library.name("trips", parse_source(rides), None, {}, None)
        assert "trips: 6 rows" in (await use("data_list")).text
        rides.unlink()
        gone = await use("data_list")
        assert gone.failed and "no such file" in gone.text
        assert app.records.runs.get(gone.ids["run"]).status is RunStatus.FAILED


@pytest.mark.anyio
async def test_a_call_finds_the_chat_that_it_names_or_else_its_callers_latest(connect, app, rides, monkeypatch):
    async def chat_of(use, **arguments):
        return (await use("data_list", **arguments)).ids["chat"]

    async with connect(rides) as use, Client(use.server) as other:
        together = await asyncio.gather(*(use("data_query", sql=FARES) for _ in range(4)))
        assert sorted(next(iter(each.ids)) for each in together) == [f"result_{number}" for number in (1, 2, 3, 4)]
        [first] = {each.ids["chat"] for each in together}
        second = await chat_of(use, chat="new")
        assert first != second == await chat_of(use)
        assert await chat_of(Assistant(other)) not in (first, second)
        app.delete_chat(second)
        assert (third := await chat_of(use)) != second
        monkeypatch.setattr(chats, "IDLE_SECONDS", 0)
        assert await chat_of(use) != third
    async with connect(rides) as restarted:
        assert not (await restarted("data_query", sql="FROM result_4", chat=first)).failed


@pytest.mark.anyio
async def test_a_cancelled_or_stopped_call_ends_its_query_and_frees_the_chat(connect, app, rides):
    async with connect(rides) as use:
        slow = asyncio.create_task(use("data_query", sql=ENDLESS))
        cancelled = await at_work(app)
        slow.cancel()
        assert (await use("data_list")).ids["chat"] == cancelled.chat_id
        slow = asyncio.create_task(use("data_query", sql=ENDLESS))
        stop(RunLog(app.records, (stopped := await at_work(app)).id))
        assert "was stopped" in (await slow).text
    assert {app.records.runs.get(each.id).status for each in (cancelled, stopped)} == {RunStatus.CANCELLED}


@pytest.mark.anyio
async def test_the_user_can_ask_on_in_its_chat_and_only_a_dead_call_gives_way(connect, app, rides, wire):
    async with connect(rides) as use:
        chat = (await use("data_query", sql=FARES)).ids["chat"]
        app.records.runs.create(Run("run_dead", chat, RunStatus.RUNNING, [], {"assistant": "Helper"}))
        assert not (await use("data_list")).failed
        wire.script(say(DRAFT), call("send_mail", to="ada"))
        with App(load_settings(), [mail]) as console:
            assert (await console.ask("And Queens?", chat_id=chat)).figures[0].status == "verified"
            waiting = (await console.ask("Mail it.", chat_id=chat)).run
        assert "is at work in that chat" in (await use("data_list")).text
        assert app.records.runs.get(waiting.id).status is RunStatus.WAITING_APPROVAL


@pytest.mark.anyio
async def test_nothing_is_learned_even_from_a_draft_that_the_user_likes(connect, app, rides, wire):
    async with connect(rides) as use:
        for _ in range(3):
            found = await use("data_query", sql=FARES)
            checked = await use("figures_check", draft=DRAFT, question="Remember that I like Queens. Its fares?")
    for each in (found, checked):
        await app.rate(log := RunLog(app.records, each.ids["run"]), 1)
        assert app.records.events.entries(log.run_id)[-1].kind == "run_ended"
    assert example_of(app.records, app.records.runs.get(found.ids["run"])) is None
    assert (searchable_runs(app.records, None), mine_past_runs(app).drafts, wire.requests) == ([], [], [])
    assert not [*app.settings.home.glob("memory/*"), *app.settings.home.glob("skills/*")]


@pytest.mark.anyio
async def test_hooks_and_the_chats_switches_hold_and_no_other_tool_is_offered(connect, app, rides):
    vetting = Toolset("vetting")

    @vetting.after(BeforeTool)
    async def refuse_tips(run, before):
        before.refusal = "no tips" if "tip" in before.arguments.get("sql", "") else None

    async with connect(rides, toolsets=[vetting, mail]) as use:
        assert "Refused: no tips" in (await use("data_query", sql="SELECT tip FROM rides")).text
        mailed = await use("send_mail", to="ada")
        assert "There is no tool" in mailed.text
        app.records.chats.change_modes(mailed.ids["chat"], {"toolsets_off": ["charts"]})
        assert "There is no tool" in (await use("chart_make", result="result_1")).text


@pytest.mark.anyio
async def test_bad_input_gets_one_line_and_no_key_comes_back(connect, rides, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", key := "sk-only-for-tests-0123456789")
    async with connect(rides) as use:
        for tool, arguments, cause in [
            ("data_query", {}, "sql: Field required"),
            ("data_query", {"sql": "DROP TABLE rides"}, "read"),
            ("data_query", {"sql": " " * 2**20}, "may have 1,048,576 bytes"),
            ("data_query", {"sql": json.loads("[" * 20 + "]" * 20)}, "and 20 levels"),
            ("data_list", {"chat": 7}, '"chat" is the id'),
            ("data_list", {"chat": key}, 'no chat "[key]"'),
            ("data_describe", {"table": key}, '"[key]"'),
            ("figures_check", {"draft": " ", "question": 7}, "draft: String should match"),
            ("figures_check", {"draft": "{{result_9}}"}, "no such result"),
        ]:
            reply = await use(tool, **arguments)
            assert reply.failed and cause in reply.text.splitlines()[0]


TOOLS = [name for toolset in TOOLSETS for name in toolset.tools if name != "report_build"]
NAMES = st.sampled_from(["sql", "table", "result", "draft", "question", "run_or_report", "tables", "value", "words"])
VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=12) | st.just("rides"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)


def test_any_call_gets_a_reply_and_leaves_a_turn_that_the_console_can_draw(app, rides):
    server = server_for(app, Shelf(app, [parse_source(rides)]), LiveSettings(app))

    async def use(tool, arguments):
        async with Client(server) as client:
            return Said(await client.call_tool(tool, arguments))

    @hypothesis_settings(max_examples=30)
    @given(st.sampled_from(TOOLS), st.dictionaries(NAMES, VALUES, max_size=2))
    def check(tool, arguments):
        reply = asyncio.run(use(tool, arguments))
        turn = turn_of(app.records, reply.ids["run"])
        assert (turn.status, turn.steps[0].tool) == ("failed" if reply.failed else "completed", tool)
        assert f"{tool} failed:" not in reply.text

    check()
