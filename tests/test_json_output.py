"""Each command that takes `--json` prints just the keys that docs/scripts.md lists."""

import json
import re
import shlex
from contextlib import closing
from pathlib import Path

import pytest
from kaggle_stand_in import TOKEN, StandIn
from manual import json_keys
from reportlab.pdfgen.canvas import Canvas
from surface import REFUSAL, every_command
from typer.testing import CliRunner
from wire import call, python, query, say

from tallyclaw.cli.program import program
from tallyclaw.integrations.codex.account import Account

KEYS = json_keys()
TOTAL = query("SELECT sum(fare) AS fare FROM rides")
ANSWER = say("The fare is 1,234.")
SKILL = "---\nname: fares\ndescription: Sums fares.\n---\nSum\u200b them.\n"


def keys_of(value, above=""):
    if isinstance(value, list):
        return {key for each in value for key in keys_of(each, above)}
    if isinstance(value, dict):
        return {key for name, each in value.items() for key in (above + name, *keys_of(each, f"{above}{name}."))}
    return set()


@pytest.fixture
def run(rides, tmp_path, monkeypatch):
    """Runs a command of the manual's table with more arguments. Every list that the table opens must have an item."""
    monkeypatch.chdir(tmp_path)

    def run(command, more="", typed=""):
        arguments = [*command.split(), *shlex.split(more), *["--json"] * (command in KEYS)]
        done = CliRunner().invoke(program, arguments, input=typed, catch_exceptions=False)
        assert done.exit_code in (0, 3), done.output
        if command not in KEYS:
            return None
        printed, listed = json.loads(done.stdout.splitlines()[-1]), {*KEYS[command]}
        opened = {key.rpartition(".")[0] for key in listed}
        keys = {key for key in keys_of(printed) if key.rpartition(".")[0] in opened}
        assert not listed - keys, f"`{command}` no longer prints these. {REFUSAL}"
        assert not keys - listed, f"`{command}` also prints these. Add them to docs/scripts.md."
        return printed

    return run


def test_the_manual_and_these_tests_have_every_command_that_prints_json():
    have_it = {name for name, command in every_command() if any("--json" in each.opts for each in command.params)}
    assert {f"tallyclaw {each.partition(' --')[0]}" for each in KEYS} == have_it
    assert {*KEYS} <= {*re.findall(r'\brun\("(.+?)"', Path(__file__).read_text("utf-8"))}


@pytest.mark.slow
def test_tables_and_files(run, write):
    write("notes.md", "# Notes\n\nFares rose.\n")
    write("old.csv", "id,total\n1,50\n2,100\n")
    write("new.csv", "id,total\n1,50\n2,150\n")
    run("sql", '"FROM rides" rides.csv')
    run("read", "rides.csv")
    run("profile", "rides.csv")
    run("diff", "old.csv new.csv")
    run("search", "fares notes.md")
    run("clean", "rides.csv --out clean.csv")
    run("validate --query", '"SELECT borough, avg(tip) FROM rides GROUP BY 1" rides.csv')
    run("validate --for", "querying rides.csv")
    run("catalog add", "rides rides.csv")
    run("catalog")
    run("catalog show", "rides")
    form = Canvas("form.pdf")
    form.acroForm.textfield(name="total")
    form.showPage()
    form.save()
    run("fields", "form.pdf")
    run("fill", "form.pdf old.csv --out filled")
    run("collect", "filled")


@pytest.mark.slow
def test_answers_and_reports(run, wire, write, rides, monkeypatch):
    monkeypatch.setattr("tallyclaw.reports.studio.look_at", lambda *_: ([], []))
    wire.script(TOTAL, ANSWER)
    asked = run("ask", "Fares? rides.csv")["run_id"]
    run("sent", asked)
    run("replay", f"{asked} {write('later.csv', rides.read_text().replace('900.0', '90.0')).name}")
    question = call("ask_user", question="All of them?", options=["Yes", "No"])
    for decide in (lambda it: run("approvals --approve", f"{it} --say Yes"), lambda it: run("approvals --deny", it)):
        wire.script(question, TOTAL, ANSWER)
        CliRunner().invoke(program, ["ask", "Fares?", "rides.csv"])
        run("cockpit")
        decide(run("approvals")["approvals"][0]["id"])
    run("timeline")
    report = run("report", write("fares.csv", "fare\n12\n30\n").name + " --out report.md")["report_id"]
    run("review", report)
    run("publish", f"{report} --out report.html")
    run("receipt", "report.html")
    run("reports")
    case = {"id": "a", "question": "Fares?", "sources": ["rides.csv"], "type": "number", "answer": 1234}
    wire.script(TOTAL, ANSWER)
    run("eval", write("suite.jsonl", json.dumps(case)).name)


@pytest.mark.slow
def test_autopilots(run, wire):
    wire.script(TOTAL, ANSWER)
    run("autopilot add", 'weekly --cron "0 9 * * MON" --ask Fares? rides.csv')
    run("autopilot edit", "weekly --tz UTC")
    run("autopilot pause", "weekly")
    run("autopilot resume", "weekly")
    run("autopilot run", "weekly")
    run("autopilot runs", "weekly")
    run("autopilot logs", "weekly")
    run("autopilot show", "weekly")
    run("autopilot list")
    run("autopilot")


@pytest.mark.slow
def test_what_a_home_keeps(run, wire, write, monkeypatch):
    async def account_of(_):
        return Account()

    monkeypatch.setattr("tallyclaw.cli.codex_view.account_of", account_of)
    monkeypatch.setenv("TALLYCLAW_ROUTER__EMBEDDING_MODEL", "none")
    run("memory add", '"Fares are in dollars."')
    run("memory")
    run("memory search", "fares")
    run("memory me")
    run("skills import", write("SKILL.md", SKILL).name)
    write("home/skills/tips/SKILL.md", "---\nname: tips\ndescription: Sums tips.\n---\nSum them.\n")
    run("skills")
    run("skills show", "tips")
    run("skills export", "tips --out pack.zip")
    run("skills mine")
    run("openclaw sync-skills")
    run("agents")
    run("tools")
    run("mcp-servers")
    run("route", "Fares?")
    run("calibrate")
    run("runtime")
    run("codex")
    wire.script(say("Ready."))
    run("doctor")
    run("restore", shlex.quote(run("backup")["path"]))


@pytest.mark.slow
def test_a_learned_procedure(run, wire, monkeypatch):
    monkeypatch.setenv("TALLYCLAW_SKILLS__LEARN", "true")
    wire.script(
        call("data_describe", table="rides"),
        query("SELECT borough, sum(fare) AS fare FROM rides GROUP BY 1 ORDER BY 2 DESC"),
        query("SELECT payment, sum(fare) AS fare FROM rides WHERE borough = 'Manhattan' GROUP BY 1 ORDER BY 2 DESC"),
        say("Manhattan has the highest fare, 1,168.25. There, card has a fare of 1,155.75."),
        say(json.dumps({"name": "Leader split", "description": "Splits the leading group.", "confidence": 5})),
    )
    run("ask", '"Which borough has the highest fare, and how does it split by payment?" rides.csv')
    run("skills run", "leader-split rides.csv")


@pytest.mark.slow
def test_projects_and_research(run, wire, write, monkeypatch):
    monkeypatch.setenv("TALLYCLAW_SANDBOX__TIMEOUT", "120")
    run("project add", "Fares rides.csv")
    run("project")
    wire.script(python("import tallyclaw_data; tallyclaw_data.log_experiment('mean', {}, {'error': 1})"), TOTAL, ANSWER)
    run("ask", "Fares? --project Fares")
    run("experiments", "--project Fares")
    write("line.csv", "x,y\n" + "".join(f"{x},{2 * x + x % 3}\n" for x in range(60)))
    wire.script(say("The median.\n```python\ndef predict(X, y, rows):\n    return [y.median()] * len(rows)\n```"))
    run("research start", "y line.csv --tries 1")
    run("research resume", "--tries 1")
    run("research show")
    run("research list")
    run("research")


@pytest.mark.slow
def test_kaggle(run, write, monkeypatch):
    with closing(StandIn()) as site:
        monkeypatch.setenv("TALLYCLAW_KAGGLE__API_URL", site.url)
        monkeypatch.setenv("KAGGLE_API_TOKEN", TOKEN)
        monkeypatch.setattr("tallyclaw.cli.kaggle_view.can_ask", lambda: True)
        run("kaggle competitions")
        run("kaggle competition", "titanic")
        run("kaggle leaderboard", "titanic")
        run("kaggle datasets", "iris")
        run("kaggle download", "titanic")
        write("guess.csv", "id,survived\n4,1\n")
        run("kaggle submit", "titanic guess.csv", typed="y\n")
        run("kaggle submissions", "titanic")
