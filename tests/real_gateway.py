"""A real OpenClaw gateway with a scripted model, and what its own user would do on it.

`python tests/real_gateway.py VERSION` starts one and prints `{"url", "token"}`. Each line of its input, such as
`["talk", "sales", "Hello"]`, then calls a method of `User` and prints the result. It ends with its input.
"""

import asyncio
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import psutil
from aiohttp import web
from platforms.telegram import TOKEN as BOT_TOKEN
from platforms.telegram import TelegramPlatform
from served import until
from wire import Turn, Wire, call, fail, say

from tallyclaw.integrations import node
from tallyclaw.integrations.openclaw.address import Address
from tallyclaw.integrations.openclaw.configuration import ENVIRONMENT
from tallyclaw.integrations.openclaw.device import Device
from tallyclaw.integrations.openclaw.gateway import Gateway
from tallyclaw.integrations.openclaw.managed import package_of
from tallyclaw.settings import load_settings

OLDEST, NEWEST = "2026.6.11", "2026.9.6"
SECRET = "a-secret-of-the-gateway-0123456789"
LONG = 400
ASKING = {"host": "gateway", "security": "allowlist", "ask": "always"}


class BotApi(TelegramPlatform):
    """OpenClaw posts JSON, and calls methods that our own adapter has no use for."""

    @property
    def channels(self):
        bot = {"botToken": BOT_TOKEN, "apiRoot": self.url, "dmPolicy": "open", "allowFrom": ["*"]}
        return {"telegram": bot | {"enabled": True, "groupPolicy": "open"}}

    def _shown(self, form):
        return super()._shown(form | {"text": re.sub("</?a( href=[^>]*)?>", "", form["text"])})

    async def _answer(self, request):
        method = request.path.rpartition("/")[2]
        if not ("/file/" in request.path or re.fullmatch("get(Me|Updates|File)|send(Message|Photo|Document)", method)):
            return web.json_response({"ok": True, "result": {"url": ""} if method == "getWebhookInfo" else True})
        if request.content_type == "application/json":
            form = {
                name: each if isinstance(each, str) else json.dumps(each)
                for name, each in (await request.json()).items()
            }
        else:
            form = {**await request.post()}
            form |= {name: form[each[9:]] for name, each in form.items() if str(each).startswith("attach://")}
        return await super()._answer(SimpleNamespace(path=request.path, post=lambda: asyncio.sleep(0, form)))


def merged(base, more):
    return base | {name: merged(base[name], each) if name in base else each for name, each in more.items()}


@contextmanager
def _started(folder, version, more):
    """It fetches nothing, and has a home of its own. `more` is added to its configuration."""
    program = asyncio.run(node.installed(package_of(version), load_settings(home=folder), lambda _: None))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    configuration = {
        "gateway": {"mode": "local", "bind": "loopback", "port": port},
        "agents": {"defaults": {"heartbeat": {"every": "0m"}}},
        "models": {"mode": "replace", "pricing" if version == OLDEST else "catalogRefresh": {"enabled": False}},
        "plugins": {"slots": {"memory": "none"}},
        "update": {"checkOnStart": False},
        "logging": {"file": str(folder / "gateway.log")},
    }
    (folder / ".openclaw").mkdir(parents=True)
    (path := folder / ".openclaw" / "openclaw.json").write_text(json.dumps(merged(configuration, more)))
    command = [program.node, program.folder / "openclaw.mjs", "gateway", "run"]
    cache = {"NODE_COMPILE_CACHE": str(program.folder.parents[2] / "compiled")}
    environment = ENVIRONMENT | cache | {"HOME": str(folder), "PATH": program.search_path}
    with (output := folder / "output.log").open("wb") as log:
        process = psutil.Popen(command, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    try:
        until(lambda: b"[gateway] ready" in output.read_bytes() or process.poll() is not None, LONG)
        assert process.poll() is None, output.read_text()
        yield f"ws://127.0.0.1:{port}", path
    finally:
        for each in [*process.children(recursive=True), process] if process.poll() is None else []:
            each.kill()
        process.wait()


def _reply(body):
    """It follows the last order that it was given."""
    roles = [each["role"] for each in body["messages"]]
    said = [json.dumps(each) * (each["role"] == "user") for each in body["messages"]]
    orders = re.findall(r"(SAY|RUN|STALL|FAIL)<(.*?)>", "".join(said))
    match orders[-1] if orders else None:
        case ("SAY", text):
            return say(text)
        case ("FAIL", cause):
            return fail(400, cause)
        case ("STALL", _):
            return Turn("Too late.", stalls=LONG)
        case ("RUN", command) if "tool" not in roles[max(i for i, each in enumerate(said) if "RUN<" in each) :]:
            return call("exec", command=command)
    return say("Done.")


class User:
    """Another client of the gateway. Each method gives the key of the session, or the id of the job."""

    def __init__(self, url, path, folder):
        self.url, self.path = url, path
        mode = json.loads(path.read_bytes())["gateway"]["auth"]["mode"]
        self.variables = {"OPENCLAW_GATEWAY_URL": url, f"OPENCLAW_GATEWAY_{mode.upper()}": SECRET}
        self._address = Address(url, **{mode: SECRET})
        self._device = Device(load_settings(home=folder))

    def call(self, method, **params):
        async def calling():
            async with Gateway(self._address, self._device) as gateway:
                return await gateway.call(method, **params)

        return asyncio.run(calling())

    def talk(self, session, reply):
        return self._send(session, f"SAY<{reply}>")

    def start_long_run(self, session):
        return self._send(session, "STALL<>")

    def fail_run(self, session, cause):
        return self._send(session, f"FAIL<{cause}>")

    def ask_approval(self, session, command):
        """2026.9 asks only while a client that answers approvals is connected, as the cockpit is."""
        return self._send(session, f"RUN<{command}>")

    def report_blocker(self, session, objective, note):
        """2026.6.11 loses a goal that a session's first message sets."""

        def is_done(field):
            rows = self.call("sessions.list", search=f"agent:main:{session}")["sessions"]
            return rows and rows[0].get(field) and not rows[0]["hasActiveRun"]

        self.talk(session, "I am stuck.")
        until(lambda: is_done("endedAt"))
        self._send(session, f"/goal start {objective}")
        until(lambda: is_done("goal"))
        return self._send(session, f"/goal block {note}")

    def pair_node(self):
        """It connects, and leaves."""

        async def visiting():
            async with Gateway(self._address, Device(load_settings(home=self.path.parents[2] / "node")), ()):
                pass

        with patch("tallyclaw.integrations.openclaw.connection._ROLE", "node"):
            asyncio.run(visiting())

    def add_cron_job(self, name, reply="Done."):
        """With no reply, its run does not end."""
        job = {"schedule": {"kind": "every", "everyMs": 86_400_000}, "sessionTarget": "isolated", "wakeMode": "now"}
        work = {"kind": "agentTurn", "message": f"SAY<{reply}>" if reply else "STALL<>"}
        return self.call("cron.add", name=name, payload=work, delivery={"mode": "none"}, **job)["id"]

    def _send(self, session, message):
        key = f"agent:main:{session}"
        self.call("chat.send", sessionKey=key, message=message, idempotencyKey=os.urandom(8).hex())
        return key


@contextmanager
def real_gateway(folder, version, **sections):
    """Its one agent has `exec`, which always asks. `sections` replace those of its configuration."""
    with closing(Wire()) as model:
        model.script(_reply)
        described = {"id": "m", "name": "m", "contextWindow": 128_000, "maxTokens": 4096}
        described["cost"] = {"input": 3, "output": 15, "cacheRead": 0, "cacheWrite": 0}
        provider = {"baseUrl": f"{model.url}/v1", "apiKey": "none", "api": "openai-completions", "models": [described]}
        more = {
            "gateway": {"auth": {"mode": "token", "token": SECRET}, "controlUi": {"enabled": False}},
            "agents": {"defaults": {"model": {"primary": "scripted/m"}, "skipBootstrap": True, "skills": []}},
            "models": {"providers": {"scripted": provider}},
            "tools": {"allow": ["exec", "session_status"], "toolSearch": False, "exec": ASKING},
            "plugins": {"enabled": False},
            "browser": {"enabled": False},
        }
        with _started(folder / "gateway", version, more | sections) as (url, path):
            yield User(url, path, folder / "user")


@contextmanager
def shared_gateway(folder, version):
    """The newest is also joined as a runtime, so it is as a user has it: with a profile of tools, and a bot."""
    with ExitStack() as stack:
        telegram, sections = None, {}
        if version == NEWEST:
            telegram = stack.enter_context(BotApi())
            sections = {
                "gateway": {"auth": {"mode": "password", "password": SECRET}},
                "tools": {"profile": "coding", "toolSearch": False, "exec": ASKING},
                "plugins": {"allow": ["telegram"]},
                "channels": telegram.channels,
            }
        user = stack.enter_context(real_gateway(folder, version, **sections))
        user.telegram = telegram
        yield user


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, real_gateway(Path(scratch), sys.argv[1]) as user:
        print(json.dumps({"url": user.url, "token": SECRET}), flush=True)
        for method, *arguments in map(json.loads, sys.stdin):
            print(json.dumps(getattr(user, method)(*arguments)), flush=True)
