import json
import os
import signal
import subprocess
import sys
import time

import pytest
from typer.main import get_command
from wire import call, fail, query, say

from tallyclaw.cli.program import program
from tallyclaw.cli.sections import SECTIONS

BY_BOROUGH = "SELECT borough, sum(fare) AS fare FROM rides GROUP BY 1 ORDER BY 2 DESC"


def test_ask_shows_steps_then_ticks_table_chart_and_sql(wire, cli, rides, tmp_path):
    wire.script(query(BY_BOROUGH), say("Manhattan leads with 1,168.25. Queens has 99."))
    done = cli("ask", "Fares?", rides, "--out", "fares.csv", "--chart", "fares.svg")
    for expected in ("1,168.25 ✓", "99 ⚠", "99 is unverified", "54.50", "█", BY_BOROUGH, "fares.svg"):
        assert expected in done.stdout
    for expected in ("Using compatible:scripted", "data_query SELECT borough", "result_1: 3 rows", "3,300 tokens"):
        assert expected in done.stderr
    assert "\x1b" not in done.stdout + done.stderr
    assert "Bronx,11.25" in (tmp_path / "fares.csv").read_text("utf-8-sig")


@pytest.mark.slow
def test_ask_as_json_and_a_later_query_of_its_result(wire, cli, rides):
    wire.script(query(BY_BOROUGH), say("Manhattan leads with 1,168.25."))
    answer = json.loads(cli("ask", "Fares?", rides, "--session", "mine", "--json").stdout)
    assert list(answer) == ["session_id", "run_id", "status", "answer", "figures", "results", "files"]
    assert (answer["session_id"], answer["status"]) == ("mine", "completed")
    assert answer["figures"] == [{"text": "1,168.25", "status": "verified", "result_id": answer["results"][-1]["id"]}]
    assert json.loads(cli("sql", "SELECT count(*) FROM result_1", "--session", "mine", "--json").stdout)["rows"] == [
        [3]
    ]


@pytest.mark.slow
def test_with_no_terminal_a_question_ends_the_command_and_is_answered_later(wire, cli):
    wire.script(call("ask_user", question="Which year?"), say("Thanks."))
    assert json.loads(cli("ask", "Total?", "--json").stdout)["status"] == "waiting_approval"
    [pending] = json.loads(cli("approvals", "--json").stdout)["approvals"]
    assert "Thanks." in cli("approvals", "--approve", pending["id"], "--say", "2025").stdout


def test_sql_as_json_holds_a_thousand_rows(cli, rides):
    result = json.loads(cli("sql", "SELECT day, fare FROM rides, range(200) ORDER BY 1", rides, "--json").stdout)
    assert (result["columns"], result["rows"][0], len(result["rows"])) == (["day", "fare"], ["2025-01-06", 30.5], 1000)
    assert (result["truncated"], result["warnings"]) == (True, [])


@pytest.mark.slow
def test_read_and_profile(cli, write):
    path = write("Big Numbers.csv", "n\n" + "".join(f"{number}\n" for number in range(30)))
    [table] = json.loads(cli("read", path, "--all", "--json").stdout)["tables"]
    assert (table["name"], table["columns"], len(table["rows"])) == (
        "big_numbers",
        [{"name": "n", "type": "BIGINT"}],
        30,
    )
    assert "0 to 29; median 14.50" in cli("profile", path).stdout


def test_a_cell_cannot_command_the_terminal(cli, write):
    shown = cli("read", write("a.csv", "note\n[bold]x[/bold] :smile: \x1b[2J" + " and more" * 20)).stdout
    assert "[bold]x[/bold] :smile:" in shown
    assert "\x1b" not in shown


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ask", "Hi", "absent.csv"], "absent.csv: no such file"),
        (["ask", " ", "rides.csv"], "question is empty"),
        (["ask", "Hi", "--model", "gpt"], "PROVIDER:NAME"),
        (["sql", "SELECT fair FROM rides", "rides.csv"], 'no column "fair"'),
        (["sql", "FROM rides", "rides.csv", "--out", "rides.csv"], "never written"),
        (["eval", "rides.csv"], "line 1"),
    ],
)
def test_a_failure_is_one_line(arguments, cause, cli, rides):
    done = cli(*arguments, "--json")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert cause in done.stderr


@pytest.mark.slow
def test_a_failed_run_ends_with_its_cause(wire, cli):
    wire.script(fail(401, "no"))
    done = cli("ask", "Hi", "--json")
    assert (done.returncode, json.loads(done.stdout)["status"]) == (1, "failed")
    assert "refused the API key" in done.stderr.splitlines()[-1]


@pytest.mark.slow
def test_ctrl_c_stops_a_query_and_the_chat_goes_on(wire, tmp_path):
    wire.script(query("SELECT max(hash(range)) FROM range(1000000000000)"), say("Still here."))
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-m", "tallyclaw", "chat"], text=True, **pipes) as chat:
        chat.stdin.write("Count forever\n")
        chat.stdin.flush()
        next(line for line in chat.stderr if "data_query" in line)
        time.sleep(0.3)
        chat.send_signal(signal.SIGINT)
        next(line for line in chat.stderr if "Stopped." in line)
        shown, _ = chat.communicate("Hello?\n", timeout=60)
    assert "Still here." in shown
    assert "Count forever" in wire.requests[-1]


@pytest.mark.slow
def test_chat_commands(wire, cli, rides, tmp_path):
    wire.script(say("Noted."))
    lines = [f"/add {rides}", "/add absent.csv", f"/sql {BY_BOROUGH}", "/save out.csv", "/nonsense", "Hello", "/quit"]
    done = cli("chat", input="\n".join(lines))
    assert all(words in done.stdout for words in ("rides (6 rows)", "1,168.25", "Noted."))
    assert all(words in done.stderr for words in ("no such file", "no command /nonsense"))
    assert (tmp_path / "out.csv").exists()
    assert "> Hello\nNoted." in cli("chat", "--continue").stderr


@pytest.mark.slow
def test_eval_scores_the_last_result(wire, cli, rides, write):
    wire.script(lambda body: say("Done.") if body["messages"][-1]["role"] == "tool" else query(BY_BOROUGH))
    case = {"question": "Which?", "sources": ["rides.csv"], "type": "list[category]"}
    lines = [case | {"answer": ["bronx", "Queens", "Manhattan"]}, case | {"answer": ["Bronx"]}]
    scored = json.loads(cli("eval", write("suite.jsonl", "\n".join(map(json.dumps, lines))), "--json").stdout)
    assert (scored["total"], scored["right"], [each["right"] for each in scored["cases"]]) == (2, 1, [True, False])


@pytest.mark.slow
def test_doctor_tries_the_model(wire, cli):
    wire.script(say("Yes."), fail(401, "no"))
    well, ill = cli("doctor"), cli("doctor")
    assert (well.returncode, ill.returncode) == (0, 1)
    assert "refused the API key" in ill.stdout


def test_completion(cli):
    asked = {"_TALLYCLAW_COMPLETE": "complete_bash", "COMP_WORDS": "tallyclaw pro", "COMP_CWORD": "1"}
    assert cli(env=os.environ | asked).stdout.split() == ["profile", "project"]


def test_help_loads_nothing_heavy(cli):
    loaded = {
        line.split("|")[-1].strip()
        for line in cli("--help", "ask", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr.splitlines()
    }
    assert "typer" in loaded
    assert loaded.isdisjoint({"duckdb", "pydantic", "rich", "sqlglot", "pyarrow", "asyncio"})


def test_the_ready_help_is_what_typer_would_print(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    assert cli("--help").stdout == cli("--help", "ask").stdout


def test_the_help_leads_with_asking_and_lists_each_command_once_and_whole():
    def lines_cut(group):
        room = 72 - max(map(len, group.commands))
        for name, command in group.commands.items():
            yield from [name] * command.get_short_help_str(room).endswith("...")
            yield from lines_cut(command) if hasattr(command, "commands") else ()

    root, listed = get_command(program), [name for names in SECTIONS.values() for name in names]
    assert listed[0] == "ask" and sorted(listed) == sorted(root.commands)
    assert not [*lines_cut(root)]


def test_the_server_starts_with_nothing_heavy():
    heavy = {"numpy", "pyarrow", "pydantic_ai", "httpx2", "markdown_it", "tallyclaw.built_in"}
    script = f"import sys, tallyclaw.server.serving; print(*{heavy} & {{*sys.modules}})"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []


def test_a_query_loads_nothing_of_the_agent(tmp_path):
    (tmp_path / "sales.csv").write_text("amount\n1\n2\n")
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "tallyclaw",
        "sql",
        "SELECT sum(amount) FROM sales",
        "sales.csv",
    ]
    done = subprocess.run(command, cwd=tmp_path, env={"TALLYCLAW_HOME": "home"}, capture_output=True, text=True)
    assert done.stdout.split()[-1] == "3"
    assert "tallyclaw.query.engine" in done.stderr
    assert "tallyclaw.agent" not in done.stderr and "tallyclaw.charts" not in done.stderr
