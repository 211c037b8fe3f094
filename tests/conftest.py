import asyncio
import compileall
import os
import subprocess
import sys
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings
from served import in_process
from wire import Wire, say

from tallyclaw.agent.events import CallFinished
from tallyclaw.app import App
from tallyclaw.demo.scenarios import SCENARIOS
from tallyclaw.evidence.cells import json_cell
from tallyclaw.quoting import quote_name
from tallyclaw.settings import load_settings
from tallyclaw.sources.finding import parse_source
from tallyclaw.sources.options import ReadOptions

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"
RIDES = """\
day,borough,payment,passengers,fare,tip
2025-01-06,Queens,card,1,30.5,6.1
2025-01-07,Queens,cash,2,24.0,0
2025-01-20,Bronx,cash,1,11.25,0
2025-02-03,Manhattan,card,3,900.0,2.4
2025-02-04,Manhattan,card,1,255.75,3.3
2025-02-11,Manhattan,cash,4,12.5,0.6
"""


def pytest_sessionstart():
    """Where Python may not write bytecode, each command that a test runs would compile the package again."""
    compileall.compile_dir(Path(__file__).parents[1] / "src", quiet=1)


@pytest.fixture(autouse=True)
def wire(monkeypatch, tmp_path):
    """Every test has a home of its own, no key, and this server in the place of every provider."""
    for name in list(os.environ):
        if (
            name.startswith(("TALLYCLAW_", "OPENCLAW_", "KAGGLE_"))
            or name.upper().endswith(("_API_KEY", "_PROXY", "_TOKEN"))
            or name == "FORCE_COLOR"
        ):
            monkeypatch.delenv(name)
    server = Wire()
    for name, value in {
        "TALLYCLAW_HOME": str(tmp_path / "home"),
        "TALLYCLAW_MODEL": "compatible:scripted",
        "TALLYCLAW_SKILLS__LEARN": "false",
        "TALLYCLAW_MEMORY__EMBEDDING_MODEL": "none",
        "OPENAI_BASE_URL": f"{server.url}/v1",
        "ANTHROPIC_BASE_URL": server.url,
        "GOOGLE_GEMINI_BASE_URL": server.url,
        "OLLAMA_HOST": server.url,
        "KAGGLE_CONFIG_DIR": str(tmp_path / "dot-kaggle"),
    }.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("tallyclaw.models.exit.FIRST_WAIT", 0.001)
    yield server
    server.close()


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def rides(write):
    return write("rides.csv", RIDES)


@pytest.fixture(scope="session")
def demo_tables(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    return {name: scenario.write(folder) for name, scenario in SCENARIOS.items()}


@pytest.fixture
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the public data sets are not beside this checkout")
    return SHARED_DATA


@pytest.fixture
def app():
    with App(load_settings()) as app:
        yield app


@pytest.fixture
def sql(app):
    return lambda query, *sources: app.sql(query, [parse_source(each) for each in sources])


@pytest.fixture
def read(app):
    """A source's tables, each with its names, rows and notes. A decimal is a float, so that it equals a literal."""

    def read(*sources, **options):
        catalog = app.catalog([app.library.source(str(each), ReadOptions(**options)) for each in sources])
        return [
            SimpleNamespace(
                name=table.name,
                columns=[column.name for column in table.columns],
                types=[column.type for column in table.columns],
                rows=json_cell(catalog.router.all_rows(f"FROM {quote_name(table.name)}")),
                notes=" ".join(table.all_notes),
            )
            for table in catalog.tables
        ]

    return read


@pytest.fixture
def ask():
    """Each question opens the home anew, as a command does."""

    def ask(question, *sources, chat=None, toolsets=(), yes=False, listener=None, **settings):
        with App(load_settings(**settings), toolsets) as app:
            scope = [parse_source(each) for each in sources]
            return asyncio.run(app.ask(question, scope, chat_id=chat, approves_workspace=yes, listener=listener))

    return ask


@pytest.fixture
def use(wire, rides):
    """Has the model make some calls, in an app that stays open as a server's does. Gives their replies."""
    with ExitStack() as stack:
        apps = {}

        def use(*calls, chat="chat", answer="Done.", yes=True, project=None, **settings):
            if (key := repr(settings)) not in apps:
                apps[key] = stack.enter_context(App(load_settings(**settings)))
            use.app = app = apps[key]
            wire.script(*calls, say(answer))
            project = project and app.records.projects.get(project)
            work = app.ask("Go.", [parse_source(rides)], chat_id=chat, project=project, approves_workspace=yes)
            use.outcome = asyncio.run(work)
            use.files = app.desk(chat).workspace.files.root
            return [each.reply.text.full for each in app.records.events.of_run(use.outcome.run.id, CallFinished)]

        yield use


@pytest.fixture
def cli(tmp_path):
    def cli(*arguments, **options):
        command = [sys.executable, "-m", "tallyclaw", *map(str, arguments)]
        options = {"input": "", "cwd": tmp_path, "capture_output": True, "timeout": 600} | options
        return subprocess.run(command, encoding="utf-8", check=False, **options)

    return cli


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda *sources, **settings: stack.enter_context(in_process(*sources, **settings))


@pytest.fixture
def phone(serve, monkeypatch):
    from platforms.phone import phones

    with phones(serve, monkeypatch) as phone:
        yield phone


@pytest.fixture
def api(serve, rides):
    return serve(rides)


@pytest.fixture(scope="session")
def users_gateway(tmp_path_factory):
    """A real OpenClaw is slow to start, so each version is started once, when it is first wanted."""
    from real_gateway import shared_gateway

    with ExitStack() as stack:
        yield cache(lambda version: stack.enter_context(shared_gateway(tmp_path_factory.mktemp("gateway"), version)))
