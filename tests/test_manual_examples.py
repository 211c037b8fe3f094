"""The manual's examples, run against files that are made here and a scripted model. manual.py has the marks."""

import json
import re
import shlex
from datetime import date, timedelta
from pathlib import Path
from random import Random

import openpyxl
import pytest
from manual import PAGES, ROOT, SHELLS, examples_in, lines_of, name_of
from reportlab.pdfgen.canvas import Canvas
from served import events_in
from typer.testing import CliRunner
from wire import call, python, query, say

from tallyclaw.cli.program import program
from tallyclaw.settings import load_settings

OF_THE_SOURCE = ("CONTRIBUTING.md", "architecture.md", "benchmarks.md")
"""Their examples are about developing Tallyclaw."""
REPLY = "Findings: It is in the result.\nCaveats: None.\nVerdict: holds\nObjections: None."
PROPOSAL = "The median.\n```python\ndef predict(X, y, rows):\n    return [y.median()] * len(rows)\n```"
ID = r"\b(run|report)_[0-9a-f]{12}\b"
LESSON = "Which borough has the highest fare in all, and how does it split by payment?"
EARLIER = {
    "autopilots.md": ['ask "Revenue by region" sales.csv'],
    "learning.md": [f'ask "{LESSON}" rides.csv'],
    "python.md": ['ask "Revenue by region" sales.csv --session q3'],
    "replay.md": ['ask "Revenue by region" march.csv', "report march.csv --out march.html"],
    "skill-packs.md": ["skills install guide"],
    "skills.md": ["project add Fares taxis.csv", 'ask "Fares?" taxis.csv --session q3'],
}
"""What a page takes for done already."""


def table(header, row, count=60):
    random = Random(0)
    days = (date(2025, 3, 1) + timedelta(days) for days in range(count))
    return "\n".join([header, *(",".join(map(str, row(at, day, random))) for at, day in enumerate(days))]) + "\n"


def sale(at, day, random):
    region, product = random.choice(["North", "South", "south", "Suoth", *["North", "South"] * 5]), random.choice("AB")
    return day, region, product, random.choice(["web", "shop", "none"]), random.randint(100, 900), at % 9


def trip(at, day, random):
    borough, tip = [("Queens", 3.04), ("Bronx", 0.15), ("Manhattan", 1.94)][at % 3]
    fare = random.randint(5, 40)
    return day, borough, random.choice(["card", "cash"]), fare, tip, at % 2, fare + tip


SALES = table("day,region,product,channel,revenue,Unit Price", sale)
FILES = {
    **dict.fromkeys(["sales.csv", "march.csv", "north.csv", "south.csv", "west.csv"], SALES),
    "exports/orders.csv": "day,net\n03/04/2025,5\n",
    "april.csv": table("day,region,product,channel,revenue,Unit Price", sale, 50),
    "taxis.csv": table("pickup,pickup_borough,payment,fare,tip,tolls,total", trip),
    "trial.csv": table("arm,recovered", lambda at, _, random: ("ab"[at % 2], random.randint(0, 1))),
    "customers.csv": table(
        "name,city,quantity,churned",
        lambda at, _, random: (f"Ann Lee{at}", random.choice(["NYC", "Boston"]), at % 7 or "", random.randint(0, 1)),
    ),
    "responses.csv": table(
        "plan,weight,recommend", lambda at, _, random: ("ab"[at % 2], 1 + at % 3, random.randint(0, 10))
    ),
    "january.csv": "id,total\n1,50\n2,100\n",
    "february.csv": "id,total,note\n1,50,\n2,150.5,late\n3,7,new\n",
    "umsatz.csv": "Umsätze 2025\nOrt;Betrag\nKöln;1234,50\nZürich;2000,25\nSumme;3234,75\n".encode("cp1252"),
    "payees.csv": "name\nAnn Lee\nBo Chen\n",
    "sales.md": "Net is after discounts.\n",
    "notes.md": "# Notes\n\nSales rose.\n",
    "home/skills/top-groups/SKILL.md": "---\ndescription: The largest groups.\n---\n",
    "home/skills/pitch/SKILL.md": "---\ndescription: A pitch.\n---\n",
}


def write_files(write):
    for name, content in FILES.items():
        write(name, content)
    for name in ("sales.xlsx", "orders.xlsx", "targets.xlsx"):
        book = openpyxl.Workbook()
        for row in (["region", "price", "quantity", "revenue"], ["North", 2, 3, 6], ["South", 5, 4, 20]):
            book.active.append(row)
        book.save(name)
    form = Canvas("fw9.pdf")
    form.acroForm.textfield(name="name", x=100, y=700)
    form.showPage()
    form.save()


def analyst(body):
    """Looks at a table that the request names, and then says little enough to suit any question and any contract."""
    text = "\n".join(str(each.get("content")) for each in body["messages"])
    if "def predict(" in text:
        return say(PROPOSAL)
    may_query = "data_query" in json.dumps(body.get("tools")) and body["messages"][-1]["role"] == "user"
    found = re.search(r"\n(\w+) \(\d+ rows", text)
    if not (may_query and found):
        return say(REPLY)
    by_region = f"SELECT region, sum(revenue) AS revenue FROM {found[1]} GROUP BY 1 ORDER BY 1"
    return query(f"SELECT count(*) FROM {found[1]}" if found[1] in ("taxis", "customers") else by_region)


def teacher(page):
    """Takes the steps that the page shows as a procedure, and then judges them."""
    [procedure] = [each.text for each in examples_in(page) if each.language == "sql"]
    steps = map(query, procedure.replace("$borough_value", "'Manhattan'").splitlines())
    grade = {"name": "Leader split", "description": "Splits the leading group.", "confidence": 5}
    answer = "Manhattan has the highest total fare, 1,168.25. There, card has a total fare of 1,155.75."
    return call("data_describe", table="rides"), *steps, say(answer), say(json.dumps(grade))


class Reader:
    """Someone who types a page's examples, with their own ids in the place of the page's."""

    def __init__(self, wire):
        self.wire, self.ids, self.names = wire, {}, {}

    def type(self, arguments):
        arguments = [re.sub(ID, lambda found: self.ids[found[1]], each) for each in arguments]
        done = CliRunner().invoke(program, arguments, input="", catch_exceptions=False)
        has_found_something = done.exit_code == 3 and arguments[0] in ("replay", "validate", "review")
        assert done.exit_code == 0 or has_found_something, f"{shlex.join(arguments)}\n{done.output}"
        self.ids = {found[1]: found[0] for found in re.finditer(ID, done.output)} | self.ids
        return done.stdout

    def shell(self, example):
        shown = [line for line in example.text.splitlines() if example.language == "console" and line[:2] != "$ "]
        for name, *arguments in lines_of(example):
            assert name == "tallyclaw", "Mark this example `parse-only`."
            if shown and arguments[0] == "ask":
                answer, sql = "\n".join(shown).strip().split("\n\n")
                self.wire.script(query(sql), say(answer.replace(" ✓", "")))
            printed = [line.split() for line in self.type(arguments).splitlines()]
            assert [line for line in shown if line and line.split() not in printed] == [], printed
            self.wire.script(analyst)

    def python(self, example):
        exec(example.text, self.names)


def runnable_in(page):
    kinds = (*SHELLS, "python")
    return [it for it in examples_in(page) if it.mark != "parse-only" and (it.mark or it.language in kinds)]


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if runnable_in(page) and page.name not in OF_THE_SOURCE], ids=name_of
)
def test_a_pages_examples_run(page, wire, write, ask, rides, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TALLYCLAW_SANDBOX__TIMEOUT", "120")
    write_files(write)
    wire.script(analyst)
    if page.name == "learning.md":
        monkeypatch.setenv("TALLYCLAW_SKILLS__LEARN", "true")
        wire.script(*teacher(page))
    reader, examples = Reader(wire), runnable_in(page)
    for line in EARLIER.get(page.name, ()):
        reader.type(shlex.split(line))
    for example in examples:
        if example.mark.startswith("file="):
            write(example.mark.removeprefix("file="), example.text)
        elif not example.mark:
            (reader.shell if example.language in SHELLS else reader.python)(example)

    if cells := [each.text for each in examples if each.mark == "kernel"]:
        wire.script(python("\n".join([*cells, "print('ran', 'through')"])), say("Done."))
        ask("Go.", "taxis.csv", "responses.csv")
        assert "ran through" in wire.bodies[-1]["messages"][-1]["content"]
    if any(each.mark.startswith("file=home/") for each in examples):
        load_settings()
        assert json.loads(reader.type(["tools", "--json"]))["faults"] == []
        assert json.loads(reader.type(["skills", "--json"]))["broken"] == []
        assert "⚠" not in CliRunner().invoke(program, ["agents"]).output
    listed = (ROOT / "docs/upgrading.md").read_text("utf-8")
    written = [re.sub(r"-(wal|shm)$", "", each.name) for each in Path("home").iterdir()]
    assert [name for name in written if not re.search(f"`{name}/?`", listed)] == []


@pytest.mark.slow
def test_the_server_takes_the_requests_that_are_shown(api, wire):
    wire.script(say("Hello."))
    [curl] = [words for each in examples_in(ROOT / "docs/server.md") for words in lines_of(each) if words[0] == "curl"]
    assert events_in(api.client.post(curl[2], json=json.loads(curl[-1])))[-1]["type"] == "RUN_FINISHED"
    [body] = [each.text for each in examples_in(ROOT / "docs/autopilots.md") if each.language == "json"]
    assert api("POST", "/autopilots", json.loads(body))["name"] == "weekly"
