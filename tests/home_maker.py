"""Fills a home by using the product, and keeps it as tests/homes/NAME.tar.xz, which test_kept_homes.py opens.

    python run.py tool python tests/home_maker.py NAME

It needs the extra `mlflow` and a sandbox. All of its data and its secrets are made up.
"""

import getpass
import io
import json
import os
import re
import shutil
import socket
import sqlite3
import subprocess
import sys
import tarfile
import zipfile
from contextlib import ExitStack, closing
from pathlib import Path

import kaggle_stand_in
import pyarrow
import pyarrow.parquet
from conftest import RIDES
from platforms.phone import GUEST, OWNER, Phone
from platforms.telegram import TelegramPlatform
from scenes import agents, research
from served import TOKEN, Process, until
from watching import TAB
from wire import Wire, call, python, query, say

import tallyclaw
from tallyclaw.agent.events import Compacted
from tallyclaw.app import App
from tallyclaw.integrations.mcp.register import Entry, Register
from tallyclaw.integrations.mcp.tools import ToolDefined
from tallyclaw.memory.old_turns import make_unsearchable
from tallyclaw.models.events import ReasoningDrafted
from tallyclaw.runtimes.places import bridge_token
from tallyclaw.settings import load_settings
from tallyclaw.store.events import Progress

HOMES = Path(__file__).resolve().with_name("homes")
HOME = Path("/tmp/made-up/home")
"""A home stores paths, so it is made at one that says nothing of the machine."""

BY_BOROUGH = "SELECT borough, sum(fare) AS total_fare FROM rides GROUP BY 1 ORDER BY total_fare DESC"
SPLIT = "SELECT payment, sum(fare) AS total_fare FROM rides WHERE borough = 'Manhattan' GROUP BY 1 ORDER BY 2 DESC"
LEADER = "Manhattan has the highest total fare, 1,168.25."
TOTAL = query("SELECT sum(fare) AS fare FROM rides"), say("The total fare is 1,234.")
VISITS = "seen,shop,visitors\n01/02/2025,North ,10\n03/04/2025,north,20\n03/04/2025,north,20\n05/06/2025,South,5\n"
FIT = """\
import tallyclaw_data
fares = tallyclaw_data.table("rides").fare
open("guess.txt", "w").write("the median")
tallyclaw_data.log_experiment("median", {"guess": "median"}, {"error": 190.5}, ["guess.txt"])
print("Median fare:", fares.median())
"""
EDITED = {
    "settings.toml": 'model = "compatible:scripted"\nmax_steps = 33\n',
    "token": TOKEN,
    "metrics.yaml": "metrics:\n  takings: fare + tip\n",
    "memory/AGENTS.md": "# Instructions\n\n- Never round a fare.\n",
    "tools/with_vat.py": 'def with_vat(net: float) -> str:\n    """Add VAT."""\n    return f"Gross: {net * 1.2:g}"\n',
}


class Maker:
    def __init__(self, api, wire, phone):
        self.api, self.wire, self.phone = api, wire, phone
        self.rides = self.upload("rides.csv", RIDES)

    def upload(self, name, content):
        return self.api.upload(name, content).json()["id"]

    def set(self, values):
        self.api("PATCH", "/settings", {"values": values})

    def ask(self, chat, question, *turns, ends="completed", **more):
        self.wire.script(*turns)
        return self.ended(self.api.ask(question, chat, **{"datasets": [self.rides]} | more), ends)

    def ended(self, run, status="completed"):
        turn = self.api.settled(run)
        failed = [step["text"] for step in turn["steps"] if step["state"] == "failed"]
        assert (turn["status"], failed) == (status, []), (turn["question"], turn["status"], turn["cause"], failed)
        until(lambda: self.api("GET", f"/runs/{run}")["is_thought_over"])
        return turn

    def approve(self, turn, ends="completed"):
        self.api("POST", f"/approvals/{turn['approval']['id']}", {"approve": True})
        until(lambda: self.api("GET", f"/runs/{turn['id']}")["approval"] != turn["approval"])
        return self.ended(turn["id"], ends)

    def answers(self):
        chart, table = call("chart_make", result="result_1", file_type="svg"), call("result_save", result="result_1")
        turns = query(BY_BOROUGH), chart, table, say("Manhattan has 77."), say(LEADER)
        self.first = self.ask("fares", "Which borough pays most?", *turns)["id"]
        self.api("PATCH", f"/runs/{self.first}", {"rating": 1})
        self.ask(
            "fares", "And the takings?", query("SELECT sum(takings) AS taken FROM rides"), say("They are 1,246.40.")
        )
        self.api("POST", "/sessions/fares/board", {"run_id": self.first})
        subprocess.run([sys.executable, "-m", "tallyclaw", "backup"], check=True, capture_output=True)

    def datasets(self):
        visits = self.upload("visits.csv", VISITS)
        [table] = self.api("GET", f"/datasets/{visits}")["tables"]
        choice = {"table": "visits", "column": "seen", "choice": table["doubts"][0]["choices"][0][0]}
        self.api("POST", f"/datasets/{visits}/choices", choice)
        self.api("PATCH", f"/datasets/{visits}", {"description": "Counted at the door."})
        count = query("SELECT sum(visitors) AS visitors FROM visits_clean"), say("There were 35 visitors.")
        self.ask("cleaning", "Clean the visits.", call("clean_apply", table="visits"), *count, datasets=[visits])
        fetch = call("kaggle_download", name="uciml/iris"), say("They are here.")
        self.approve(self.ask("kaggle", "Fetch the irises.", *fetch, ends="waiting_approval"))
        self.wire.script(say("I cannot tell."))
        demo = self.api("POST", "/demos/staff")["chat_id"]
        for run in self.api("GET", f"/sessions/{demo}")["runs"]:
            self.ended(run["id"])

    def report(self):
        section = {"heading": "Manhattan pays most", "claim": "It pays most", "results": ["result_1"]}
        outline = {"title": "Fares", "reader": "Ada", "question": "Who pays most?", "requests": []}
        prose = {"method": "Fares were summed.", "limits": "There are few rides.", "data_quality": "None is missing."}
        self.ask(
            "report",
            "Write a report on the fares.",
            query(BY_BOROUGH),
            call("hypothesis_add", text="Manhattan pays most."),
            call("finding_record", claim=LEADER, results=["result_1"]),
            call("finding_validate", finding="F1"),
            call("readiness_check", table="rides", purpose="querying"),
            call("report_outline", **outline, sections=[section | {"visual": "table"}]),
            call("report_write", summary=LEADER, sections=[{"text": LEADER, "caveat": "Rides are few."}], **prose),
            say("The report is written."),
        )
        [draft] = self.api("GET", "/reports")
        remark = {"severity": "blocker", "text": "Six rides are too few."}
        self.wire.script(call("subject_read"), call("review_submit", remarks=[remark]), say("Done."))
        review = self.api("POST", "/sessions/report/review", subject=draft["report_id"])
        for each in (each for each in review["open"] if each["obstructs"]):
            resolution = {"remark": each["id"], "note": "They are all that there are."}
            self.api("POST", "/sessions/report/review/resolutions", resolution, subject=draft["report_id"])
        self.api("POST", f"/reports/{draft['report_id']}/publication")

    def project(self):
        wanted = {"name": "Taxis", "instructions": "Fares are in dollars.", "datasets": [self.rides]}
        project = self.api("POST", "/projects", wanted)["id"]
        self.api("POST", "/memory", {"text": "The depot is in Queens."}, project=project)
        self.api("PATCH", f"/projects/{project}/tools", {"toolset": "charts", "tool": "chart_make", "is_on": False})
        turn = self.ask(
            "fitting",
            "Guess a fare.",
            call("todo_write", done=["Guess"], doing=[], to_do=["Improve"]),
            call("notebook_create", path="guesses"),
            python(FIT),
            call("blocker_report", obstacle="There is no distance.", needs="A table of distances"),
            say("The median fare is 27.25."),
            project=project,
        )
        assert turn["cells"]
        for text in ("The first note", "The second note"):
            path = "/api/sessions/fitting/workspace/file"
            self.api.client.put(path, params={"path": "notes.txt"}, content=text).raise_for_status()

    def study(self):
        houses = self.upload("houses.csv", research.houses(60))
        self.wire.script(research.LINE)
        self.ended(self.api("POST", "/research", {"target": "price", "datasets": [houses], "tries": 1})["run_id"])

    def plan(self):
        steps = call("plan_propose", title="Sum up", steps=["Sum the fares"]), TOTAL[0], call("plan_update", step="S1")
        turn = self.ask("plan", "Plan the sum.", *steps, TOTAL[1], modes={"plan": True}, ends="waiting_approval")
        self.approve(turn)

    def memory(self):
        self.set({"memory.user_model": True})
        self.ask("memory", "Remember that our fiscal year starts in April.", say("I will."))
        self.ask("memory", "I joined the finance team last spring.", say("Welcome."), say("S1 user"))
        self.ask("memory", "Explain a median in plain words.", say("It is the middle one."))

    def skills(self):
        skill = {"name": "house-style", "description": "How we write.", "body": "Write short sentences."}
        self.api("POST", "/skills", skill)
        text = (HOME / "skills/house-style/SKILL.md").read_text().replace("short", "very short")
        self.api("PATCH", "/skills/house-style", {"version": 1, "files": {"SKILL.md": text}})
        self.ask("style", "Use house-style.", call("skill_load", name="house-style"), say("I do."))
        self.api("PUT", "/skill-choices/chat/style", {"names": ["house-style"]})
        self.set({"skills.learn": True})
        grade = json.dumps({"name": "Leader split", "description": "Splits the leading group.", "confidence": 5})
        turns = call("data_describe", table="rides"), query(BY_BOROUGH), query(SPLIT)
        answer = say(f"{LEADER} There, card has a total fare of 1,155.75.")
        self.ask("teaching", "Which borough has the highest fare, split by payment?", *turns, answer, say(grade))
        self.set({"skills.learn": False})

    def team(self):
        self.api("PUT", "/agents/poet", {"name": "poet", "description": "Writes verse.", "prompt": "Rhyme."})
        self.api("PUT", "/teams/choir", {"name": "choir", "pattern": "pipeline", "roles": [{"name": "poet"}]})
        self.ask("verse", "Sing of fares.", say("Fares rise and fall."), modes={"team": "choir"})
        rows = {"north": "tea,30\nrice,2", "south": "tea,51\nrice,3", "west": "tea,1\nrice,64"}
        shops = [self.upload(f"{name}.csv", f"item,units\n{each}\n") for name, each in rows.items()]
        (HOME / "specialists").touch()
        self.ask("shops", "What sells best?", agents.reply, datasets=shops, modes={"team": "per-table"})
        (HOME / "specialists").unlink()

    def router(self):
        self.set({"router.simple": ["compatible:small"], "router.complex": ["compatible:large"]})
        self.ask("routed", "What is the total fare?", *TOTAL)
        self.set({"router.simple": None, "router.complex": None})

    def guests(self):
        self.phone.pair(GUEST, shared=[self.rides])
        self.phone.invite(shared=[self.rides])
        for who in (GUEST, OWNER):
            self.wire.script(*TOTAL)
            self.phone.say(who, "Total fare?")
            self.phone.hears(who, "1,234")

    def autopilots(self):
        leap_day = {"kind": "schedule", "cron": "0 9 29 2 *", "zone": "Asia/Tokyo"}
        usual = {"trigger": leap_day, "work": {"kind": "replay", "of": self.first}}
        self.api("POST", "/autopilots", usual | {"name": "Leap day"})
        deliveries = [{"kind": "console"}, {"kind": "channel", "channel": "telegram"}]
        self.api("POST", "/autopilots", usual | {"name": "Fares", "deliveries": deliveries})
        self.api("POST", "/autopilots/fares/run")
        self.phone.hears(OWNER, "1,168.25")
        self.api("POST", "/autopilots/fares/pause")

    def cockpit(self):
        self.set({"cockpit.simulate": "idle"})
        until(lambda: self.api.client.get("/api/admin/calls/health", headers={"x-tallyclaw-tab": TAB}).is_success)
        self.set({"cockpit.simulate": None, "anthropic_api_key": "a-made-up-key"})

    def unfinished(self):
        self.ask("waiting", "Add VAT to 50.", call("with_vat", net=50), ends="waiting_approval")
        self.api("GET", "/cockpit/timeline")


def store_what_is_dear_to_reach(wire):
    """A full window, a reasoning model, a database's password, an MCP server, and weeks of routing."""
    wire.script(query("SELECT sum(units) AS units FROM stock"), say("There are 7 units."))
    run = tallyclaw.ask("How many units?", {"stock": pyarrow.table({"units": [3, 4]})}, session="frame").run_id
    with App(load_settings()) as app:
        for event in (
            ReasoningDrafted(text="Add them up."),
            Progress(label="Reading stock", done=1, total=2),
            Compacted(shortened=1),
            ToolDefined(tool="crm_search", digest="0" * 64),
        ):
            app.records.events.append(run, event)
        make_unsearchable(app.records, [run])
        app.records.shifts.add({"simple": 0.05})
        app.records.passwords.keep("postgresql://ada@db.invalid/shop", "postgresql://ada:made-up@db.invalid/shop")
        with Register(HOME).changing() as contents:
            contents.servers["crm"] = Entry.model_validate({"definition": {"command": "made-up-crm"}})
        bridge_token(app.settings)


def fill():
    # MLflow notes the folder that it was started in.
    os.chdir(HOME.parent)
    for name, text in EDITED.items():
        (HOME / name).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        (HOME / name).write_text(text)
    with ExitStack() as stack:
        wire, kaggle = (stack.enter_context(closing(each())) for each in (Wire, kaggle_stand_in.StandIn))
        telegram = stack.enter_context(TelegramPlatform())
        for name in [each for each in os.environ if re.search("^TALLYCLAW_|_(API_KEY|PROXY|TOKEN)$", each.upper())]:
            del os.environ[name]
        os.environ |= {
            **dict.fromkeys(("ANTHROPIC_BASE_URL", "OLLAMA_HOST"), wire.url),
            "OPENAI_BASE_URL": f"{wire.url}/v1",
            "TALLYCLAW_HOME": str(HOME),
            "TALLYCLAW_MEMORY__EMBEDDING_MODEL": "none",
            "TALLYCLAW_ROUTER__EMBEDDING_MODEL": "none",
            "TALLYCLAW_KAGGLE__API_URL": kaggle.url,
            "KAGGLE_API_TOKEN": kaggle_stand_in.TOKEN,
            "KAGGLE_CONFIG_DIR": str(HOME.parent),
        }
        with Process(**telegram.environment, TALLYCLAW_TELEGRAM__ALLOW=f"[{OWNER}]") as server:
            maker = Maker(server.api, wire, Phone(telegram, server.api))
            maker.set({"skills.learn": False})
            for part in PARTS:
                print(part.__name__, file=sys.stderr)
                part(maker)
        store_what_is_dear_to_reach(wire)


PARTS = (
    *(Maker.answers, Maker.datasets, Maker.report, Maker.project, Maker.study, Maker.plan, Maker.memory, Maker.skills),
    *(Maker.team, Maker.router, Maker.guests, Maker.autopilots, Maker.cockpit, Maker.unfinished),
)


def contents_of(content):
    """What is packed, unpacked."""
    yield content
    if content.startswith(b"PAR1"):
        table = pyarrow.parquet.read_table(io.BytesIO(content))
        yield f"{table.schema.metadata} {table.to_pylist()}".encode()
    elif zipfile.is_zipfile(io.BytesIO(content)):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for member in archive.namelist():
                yield from contents_of(archive.read(member))


def traces_of_this_machine():
    places = (Path.home(), HOMES.parents[1], Path(sys.prefix), Path(sys.base_prefix, "lib"))
    marks = [*(f"{each}/" for each in places), *(f'"{each}"' for each in (socket.gethostname(), getpass.getuser()))]
    for path in filter(Path.is_file, HOME.rglob("*")):
        for content in contents_of(path.read_bytes()):
            yield from (f"{path} holds {mark}" for mark in marks if mark.encode() in content)


def keep(target):
    def of_nobody(member):
        return member.replace(uid=0, gid=0, uname="", gname="", deep=False)

    for path in HOME.rglob("*.db"):
        with closing(sqlite3.connect(path)) as database:
            database.execute("VACUUM")
    if traces := sorted({*traces_of_this_machine()}):
        sys.exit("\n".join(traces))
    with tarfile.open(target, "x:xz", preset=9) as archive:
        archive.add(HOME, "home", filter=of_nobody)


if __name__ == "__main__":
    [name] = sys.argv[1:]
    if (target := HOMES / f"{name}.tar.xz").exists():
        sys.exit(f"{target} exists, and a kept home is never made again. Give a new name.")
    HOME.parent.mkdir(mode=0o700)
    try:
        fill()
        keep(target)
    finally:
        shutil.rmtree(HOME.parent)
