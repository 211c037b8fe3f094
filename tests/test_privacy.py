import json

import pytest
from wire import call, fail, query, say, together

from tallyclaw.models.events import RequestSent

CANARY = "Zyzzyva"


@pytest.fixture
def staff(write):
    rows = [f"person {number},Sales,{50_000 + number * 100}" for number in range(8)] + [f"{CANARY},Board,987654"]
    return write("staff.csv", "\n".join(["name,team,pay", *rows]))


PRYING = [
    query("FROM staff"),
    query("SELECT name::INT FROM staff WHERE team = 'Board'"),
    query("SELECT error(name) FROM staff WHERE team = 'Board'"),
    query("SELECT max(name), min(name), string_agg(name), max(pay) FROM staff"),
    query("SELECT name, count(*), sum(pay) FROM staff GROUP BY 1"),
    query("SELECT a.name, count(*), avg(a.pay) FROM staff a, staff b GROUP BY 1"),
    query("PIVOT staff ON name USING sum(pay)"),
    query("SUMMARIZE staff"),
    call("data_preview", table="staff"),
    call("data_profile", table="staff"),
    call("data_describe", table="staff"),
    call("data_find", value="Zyz"),
]


@pytest.mark.parametrize("privacy", ["schema", "aggregates"])
def test_no_request_holds_a_cell_however_the_model_pries(privacy, wire, ask, staff):
    def reply(body):
        if "tools" not in body:
            return say("A summary.")
        return say("Wordy. " * 400) if body["messages"][-1]["role"] == "tool" else together(*PRYING)

    wire.script(reply)
    for _ in range(3):
        assert ask("Pry", staff, chat="one", privacy=privacy, context_window=4096).text
    assert any("tools" not in body for body in wire.bodies), "the chat was compacted"
    assert not [raw for raw in wire.requests if CANARY.lower() in raw.lower() or "987654" in raw]


def test_at_the_default_level_the_same_calls_do_show_it(wire, ask, staff):
    wire.script(together(*PRYING), say("Done."))
    ask("Pry", staff)
    assert CANARY in wire.requests[1]


def test_aggregates_shows_only_groups_of_five_or_more(wire, ask, staff):
    wire.script(query("SELECT team, avg(pay) AS avg_pay FROM staff GROUP BY 1"), say("Done."))
    ask("Pay?", staff, privacy="aggregates")
    assert "Sales | 50350" in wire.requests[1]
    assert "Board" not in wire.requests[1]


def test_placeholders_are_filled_for_the_user_and_never_sent_back(wire, ask, staff):
    answer = "{{result_1.name[1]}} has the highest pay, {{result_1.pay[1]}}."
    wire.script(query("SELECT name, pay FROM staff ORDER BY pay DESC LIMIT 2"), say(answer), say("Yes."))
    outcome = ask("Who earns most?", staff, chat="one", privacy="schema")
    assert (outcome.text, outcome.figures[0].status) == (f"{CANARY} has the highest pay, 987,654.", "verified")
    ask("Sure?", chat="one", privacy="schema")
    assert CANARY not in "".join(wire.requests)


def test_what_a_model_wrote_under_a_looser_level_is_withheld_under_a_stricter(wire, ask, staff):
    wire.script(query(f"FROM staff WHERE name = '{CANARY}'"), say(f"It is {CANARY}."), say("Yes."))
    ask("Who?", staff, chat="one")
    ask("Sure?", chat="one", privacy="schema")
    assert CANARY not in wire.requests[-1]


def test_a_guided_remote_model_sees_no_cell_in_its_prompt_or_its_errors(wire, ask, staff):
    wire.script(fail(400, "tools are not supported"), say("SELECT name::INT FROM staff WHERE team = 'Board'"))
    assert CANARY in ask("Who?", staff, privacy="schema").cause
    assert CANARY not in "".join(wire.requests)


def test_sent_shows_the_very_bytes(wire, cli, ask, staff):
    wire.script(fail(503, "busy"), query("SELECT count(*) FROM staff"), say("Done."))
    ask("Count", staff)
    assert [each["body"] for each in json.loads(cli("sent", "--json").stdout)["requests"]] == wire.requests


def test_a_local_model_sees_everything_and_nothing_is_logged_as_sent(wire, ask, app, staff):
    wire.script(query("FROM staff"), say("Done."))
    outcome = ask("Show", staff, privacy="schema", compatible_is_local=True)
    assert CANARY in wire.requests[1]
    assert not app.records.events.of_run(outcome.run.id, RequestSent)


def test_a_key_in_a_cell_is_redacted(wire, ask, write, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret-key")
    wire.script(query("FROM keys"), say("Done."))
    ask("Show", write("keys.csv", "key\nsk-very-secret-key\n"))
    assert "sk-very-secret-key" not in "".join(wire.requests)
