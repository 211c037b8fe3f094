import asyncio
import json

import pytest
from wire import call, fail, query, say, together

from tallyclaw.agent import stages
from tallyclaw.agent.events import Compacted
from tallyclaw.agent.tools import Toolset
from tallyclaw.data.events import ResultMade
from tallyclaw.models.messages import Text
from tallyclaw.models.sizes import tokens_in
from tallyclaw.sources.finding import parse_source
from tallyclaw.store.runs import ChatBusy

TOTAL = "SELECT sum(fare) AS fare FROM rides"
ENDLESS = "SELECT max(hash(range)) FROM range(1000000000000)"


def tool_replies(body):
    return [message["content"] for message in body["messages"] if message["role"] == "tool"]


def test_a_wrong_figure_goes_back_once_and_is_corrected(wire, ask, rides):
    wire.script(query(TOTAL), say("The total fare is 1,243."), say("The total fare is 1,234."))
    outcome = ask("Total fare?", rides)
    assert [(figure.text, figure.status) for figure in outcome.figures] == [("1,234", "verified")]
    assert "1,243" in wire.bodies[2]["messages"][-1]["content"]


def test_a_figure_that_stays_wrong_is_marked(wire, ask, rides):
    wire.script(query(TOTAL), say("The total fare is 1,243."))
    assert [figure.status for figure in ask("Total fare?", rides).figures] == ["unverified"]
    assert len(wire.requests) == 3


def test_a_typed_in_table_is_no_evidence_even_when_charted(wire, ask, rides):
    typed = "SELECT * FROM (VALUES ('Queens', 70), ('Bronx', 20)) AS t(borough, fare)"
    wire.script(query(typed), call("chart_make", result="result_1", file_type="svg"), say("Queens has a fare of 70."))
    outcome = ask("Chart the fares", rides)
    assert [figure.status for figure in outcome.figures] == ["unverified"]
    assert outcome.charts[0][0].typed_in
    assert "typed into" in outcome.warnings[0]


def test_a_result_is_queried_by_name_in_a_later_turn_and_saved(wire, ask, rides):
    wire.script(query("SELECT borough, sum(fare) AS fare FROM rides GROUP BY 1"), say("See the table."))
    chat = ask("Fares by borough?", rides).run.chat_id
    wire.script(
        query("SELECT max(fare) AS top_fare FROM result_1"),
        call("result_save", result="result_1", name="../../fares"),
        say("The top fare is 1,168.25."),
    )
    outcome = ask("The largest? Save them.", chat=chat)
    assert [figure.status for figure in outcome.figures] == ["verified"]
    assert outcome.files[0].parent.name == outcome.run.id
    assert "Manhattan,1168.25" in outcome.files[0].read_text("utf-8-sig")


def test_the_result_that_the_answer_cites_comes_last(wire, ask, rides):
    wire.script(query(TOTAL), query("FROM rides LIMIT 2"), say("The total fare is 1,234."))
    assert ask("Total fare?", rides).results[-1].code == TOTAL


def test_the_tools_that_look_at_tables(wire, ask, rides):
    looks = [call(name, table="rides") for name in ("data_describe", "data_preview", "data_profile")]
    wire.script(together(call("data_list"), *looks, call("data_find", value="manhatan")), say("Done."))
    ask("Look around", rides)
    replies = "\n".join(tool_replies(wire.bodies[1]))
    for expected in (
        "rides: 6 rows",
        "fare DECIMAL(18,2)",
        "2025-01-06 | Queens",
        "max 900",
        "borough | Manhattan | 3",
    ):
        assert expected in replies


def test_calls_that_only_read_run_together(wire, ask):
    tools, arrived = Toolset("test"), []

    @tools.add(effect="read")
    async def meet(run, name: str):
        arrived.append(name)
        async with asyncio.timeout(10):
            while len(arrived) < 2:
                await asyncio.sleep(0)
        return stages.ToolOutput(Text.plain("met"))

    wire.script(together(call("meet", name="a"), call("meet", name="b")), say("Done."))
    ask("Meet", toolsets=[tools])
    assert tool_replies(wire.bodies[1]) == ["met", "met"]


def test_a_hook_runs_after_every_stage(wire, ask, rides):
    tools, seen = Toolset("test"), []
    kinds = ["Query", "SystemPrompt", "Skills", "Memory", "ToolChoice", "BeforeTool", "AfterTool", "FinalMessage"]
    for kind in kinds:

        @tools.after(getattr(stages, kind))
        async def note(run, stage):
            seen.append(type(stage).__name__)

    wire.script(query(TOTAL), say("Done."))
    ask("Total?", rides, toolsets=[tools])
    assert list(dict.fromkeys(seen)) == kinds


def test_a_faulty_or_unknown_tool_is_reported_to_the_model(wire, ask):
    tools = Toolset("test")

    @tools.add(effect="read")
    async def broken(run):
        raise KeyError("oops")

    wire.script(together(call("broken"), call("absent"), call("data_query", query="x")), say("Sorry."))
    assert ask("Try", toolsets=[tools]).text == "Sorry."
    replies = " ".join(tool_replies(wire.bodies[1]))
    assert all(words in replies for words in ("KeyError", 'no tool "absent"', "sql: Field required"))


def test_the_step_limit_is_a_setting(wire, ask, rides):
    wire.script(query(TOTAL))
    assert "after 3 steps" in ask("Total?", rides, max_steps=3).cause
    assert len(wire.requests) == 3


def test_a_model_that_keeps_selecting_a_missing_column_is_stopped(wire, ask, rides):
    wire.script(query("SELECT fares FROM rides"))
    assert 'no column "fares". Did you mean "fare"?' in ask("Total?", rides).cause
    assert len(wire.requests) == 3


@pytest.mark.parametrize(
    "slip",
    [
        "Sure, running it now.",
        "Let me query the table.",
        json.dumps({"name": "data_query", "arguments": {"sql": TOTAL}}),
        f'<tool_call>\n{{"name": "data_query", "arguments": {{"sql": "{TOTAL}"}}}}\n</tool_call>',
        f'data_query(sql="{TOTAL}")',
        f"```sql\n{TOTAL}\n```",
    ],
)
def test_a_call_that_is_promised_or_printed_is_recovered(slip, wire, ask, rides):
    wire.script(say(slip), lambda body: say("The total fare is 1,234.") if tool_replies(body) else query(TOTAL))
    assert [figure.status for figure in ask("Total fare?", rides).figures] == ["verified"]


def test_a_model_that_only_ever_promises_is_named(wire, ask, rides):
    wire.script(say("I'll run that query now."))
    assert "neither answers nor calls a tool" in ask("Total?", rides).cause


def test_a_model_that_refuses_tools_is_guided_and_sees_its_error(wire, ask, rides):
    wire.script(
        fail(400, "this model does not support tools"),
        say("SELECT sum(fares) AS sum_fare FROM rides"),
        say("Here you are:\n```sql\nSELECT sum(fare) AS sum_fare FROM rides;\n```"),
    )
    outcome = ask("Total fare?", rides)
    assert (outcome.text, outcome.figures[0].status) == ("The total fare is 1,234.", "verified")
    assert 'Did you mean \\"fare\\"' in wire.requests[2]


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        ("SELECT range AS id, count(*) AS n FROM range(200000) GROUP BY 1", 200_000),
        ("SELECT " + ", ".join(f"fare + {number} AS column_{number}" for number in range(120)) + " FROM rides", 6),
        ("FROM wide", 3),
        ("SELECT repeat('long text ', 100000) AS cell FROM rides LIMIT 1", 1),
    ],
    ids=["groups", "long query", "columns", "cell"],
)
@pytest.mark.slow
def test_a_huge_result_fits_a_small_window_and_says_that_it_is_partial(sql, rows, wire, ask, rides, write):
    lines = [",".join(f"{prefix}{number}" for number in range(500)) for prefix in ("column_", "a", "b", "c")]
    wire.script(query(sql), say("See the table."))
    outcome = ask("Show it", rides, write("wide.csv", "\n".join(lines)), context_window=8192)
    assert max(map(tokens_in, wire.requests)) < 8192
    assert "PARTIAL" in tool_replies(wire.bodies[-1])[0]
    assert outcome.results[-1].row_count == rows


def test_a_long_chat_is_compacted_by_whole_turns(wire, ask, rides):
    def reply(body):
        if "tools" not in body:
            return say("They asked about fares.")
        return say("Very wordy. " * 150) if body["messages"][-1]["role"] == "tool" else query("FROM rides")

    wire.script(reply)
    events = []
    for number in range(6):
        assert ask(f"Question {number}", rides, chat="long", context_window=4096, listener=events.append).text
    last = wire.bodies[-1]["messages"]
    assert any(isinstance(event, Compacted) and event.summary for event in events)
    assert "They asked about fares." in last[1]["content"]
    assert "Question 0" not in json.dumps(last)
    assert sum(len(each.get("tool_calls", ())) for each in last) == len(tool_replies(wire.bodies[-1]))


def test_a_window_smaller_than_believed_is_learned(wire, ask, rides):
    wire.script(say("Wordy. " * 1500))
    for _ in range(2):
        ask("Go on", rides, chat="long")
    wire.script(lambda body: fail(400, "maximum context length") if len(json.dumps(body)) > 16000 else say("Short."))
    assert ask("And now?", chat="long").text == "Short."


def test_stopping_interrupts_the_query_and_keeps_the_chat(wire, app, ask, rides):
    async def stopped():
        task = asyncio.create_task(app.ask("Count", [parse_source(rides)], chat_id="kept"))
        while not wire.requests:
            await asyncio.sleep(0.01)
        await asyncio.sleep(0.5)
        with pytest.raises(ChatBusy):
            await app.ask("Another", chat_id="kept")
        task.cancel()
        await asyncio.wait([task])

    wire.script(query(ENDLESS), say("Hello again."))
    asyncio.run(stopped())
    [run] = app.records.runs.of_chat("kept")
    assert run.status == "cancelled"
    assert not app.records.events.of_run(run.id, ResultMade)
    assert ask("Still there?", chat="kept").text == "Hello again."
    assert tool_replies(wire.bodies[-1]) == ["The run ended before this call did."]
