"""The real Codex, with tests/wire.py as its model and a stand-in for OpenAI's accounts."""

import asyncio
import base64
import json
import subprocess
import sys
import threading
import tomllib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, urlsplit

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from served import until
from wire import Turn, call, fail, query, say, together

from tallyclaw.app import App
from tallyclaw.errors import UsageError
from tallyclaw.integrations.codex.account import callback_for
from tallyclaw.integrations.codex.program import as_toml
from tallyclaw.models.events import RequestSent, TokensUsed
from tallyclaw.settings import load_settings
from tallyclaw.store.home import Principal

MODEL = "codex:gpt-6.1-terra"
"""Left to itself, Codex gives this one a JavaScript tool and sub-agents."""
KEY = "sk-only-for-tests-0123456789"
TOTAL = "SELECT sum(fare) AS total_fare FROM rides"
LISTENER = "http://127.0.0.1:1455/auth/callback"
INVITATION = f"http://accounts.invalid/authorize?redirect_uri={quote(LISTENER)}&state=ours"
_CLAIMS = {
    "email": "ada@example.com",
    "exp": 2**32,
    "https://api.openai.com/auth": {"chatgpt_plan_type": "plus", "chatgpt_account_id": "a1", "chatgpt_user_id": "u1"},
}
TOKEN = f"e30.{base64.urlsafe_b64encode(json.dumps(_CLAIMS).encode()).decode().rstrip('=')}.c2ln"


class _Accounts(BaseHTTPRequestHandler):
    """It is also the proxy, so that whatever Codex meant for the internet ends here."""

    def log_message(self, *_):
        pass

    def do_CONNECT(self):
        self.server.elsewhere.append(self.path)
        self.send_error(403)

    def do_GET(self):
        self.server.asked.append((self.path, ""))
        origin = f"https://127.0.0.1:{self.server.server_port}"
        account = {"id": "a1", "workspace_backend_origin": origin, "account_routing_override": "NO_CONSTRAINT"}
        self._reply({"accounts": [account]} if self.path.endswith("/accounts/check") else {})

    def do_POST(self):
        self.server.asked.append((self.path, self.rfile.read(int(self.headers["Content-Length"])).decode()))
        replies = {
            "/api/accounts/deviceauth/usercode": {"device_auth_id": "d1", "user_code": "ABCD-1234", "interval": "1"},
            "/api/accounts/deviceauth/token": {"authorization_code": "c", "code_challenge": "c", "code_verifier": "v"},
            "/oauth/token": {"id_token": TOKEN, "access_token": TOKEN, "refresh_token": "again"},
        }
        self._reply(replies.get(self.path, {}))

    def _reply(self, content):
        body = json.dumps(content).encode()
        self.send_response(200)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def state(tmp_path):
    return tmp_path / "home" / "runtimes" / "codex"


@pytest.fixture
def accounts(monkeypatch, wire, state):
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Accounts)
    server.asked, server.elsewhere, url = [], [], f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    for name, value in {
        "TALLYCLAW_CODEX__BASE_URL": f"{wire.url}/v1",
        "CODEX_APP_SERVER_LOGIN_ISSUER": url,
        "CODEX_REFRESH_TOKEN_URL_OVERRIDE": f"{url}/oauth/token",
        "CODEX_REVOKE_TOKEN_URL_OVERRIDE": f"{url}/oauth/revoke",
        "HTTPS_PROXY": url,
    }.items():
        monkeypatch.setenv(name, value)
    state.mkdir(parents=True)
    (state / "config.toml").write_text(f'chatgpt_base_url = "{url}/chatgpt"')
    yield server
    server.shutdown()
    server.server_close()
    assert server.elsewhere == []


@pytest.fixture
def signed_in(accounts, state):
    (state / "auth.json").write_text(json.dumps({"auth_mode": "apikey", "OPENAI_API_KEY": KEY}))


def shell(command, **more):
    return call("exec_command", cmd=command, yield_time_ms=30_000, **more)


def patch(path, line):
    return shell(f"apply_patch <<'END'\n*** Begin Patch\n*** Add File: {path}\n+{line}\n*** End Patch\nEND")


def hand_over(task="Write the script.", name="codex"):
    return call("delegate_to_subagent", name=name, task=task)


def tools_in(body):
    listed = [each for holder in (body, *body["input"]) for each in holder.get("tools", ())]
    return {tool.get("name", tool["type"]) for each in listed for tool in each.get("tools", [each])}


def outputs_in(body):
    return [each["output"] for each in body["input"] if each["type"] == "function_call_output"]


def processes_in(folder):
    return [each for each in psutil.process_iter(["cmdline"]) if str(folder) in " ".join(each.info["cmdline"] or ())]


def logged(outcome, kind):
    with App(load_settings()) as app:
        return app.records.events.of_run(outcome.run.id, kind)


@pytest.mark.slow
def test_as_the_model_it_has_our_tools_and_none_of_its_own(signed_in, wire, ask, rides, tmp_path):
    wire.script(
        together(shell(f"touch {tmp_path}/ran"), call("apply_patch")), query(TOTAL), say("The total fare is 1,234.")
    )
    outcome = ask("What is the total fare?", rides, model=MODEL, chat="chat")
    assert [(each.text, each.status) for each in outcome.figures] == [("1,234", "verified")]
    assert outputs_in(wire.bodies[1]) == ["unsupported call: exec_command", "unsupported call: apply_patch"]
    assert not (tmp_path / "ran").exists()

    with App(load_settings()) as app:
        handed = json.loads(app.records.files.path(logged(outcome, RequestSent)[0].body).read_text())
    assert tools_in(wire.bodies[0]) == {each["name"] for each in handed["tools"]} > {"data_query", "python_run"}
    told = [part["text"] for each in wire.bodies[0]["input"] for part in each.get("content", ())]
    assert told == [handed["instructions"], "What is the total fare?"]
    paid = [each for each in logged(outcome, TokensUsed) if each.input_tokens]
    assert [(each.input_tokens, each.cost > 0) for each in paid] == [(1000, True)] * 3

    wire.script(say("You asked for the total."))
    ask("What did I ask?", model=MODEL, chat="chat")
    messages = [each for each in wire.bodies[-1]["input"] if each["type"] == "message"]
    assert [each["role"] for each in messages] == ["developer", "user", "assistant", "user"]
    assert not processes_in(tmp_path)


@pytest.mark.slow
def test_as_the_model_it_is_held_to_the_privacy_level_and_the_budget(signed_in, wire, ask, rides):
    wire.script(query("FROM rides"))
    outcome = ask("Show all.", rides, model=MODEL, privacy="schema", budget={"per_run": 0.000001})
    assert "budget.per_run" in outcome.cause
    assert len(wire.requests) == 2
    assert "Queens" not in "".join(wire.requests)


@pytest.mark.slow
def test_as_the_model_it_waits_for_an_approval(signed_in, wire, serve, rides):
    api = serve(rides, model=MODEL)
    wire.script(call("send_mail", to="ada"), say("Not sent."))
    turn = api.settled(run := api.ask("Mail Ada."))
    api("POST", f"/approvals/{turn['approval']['id']}", {"approve": False, "feedback": "Not today."})
    until(lambda: api("GET", f"/runs/{run}")["status"] == "completed")
    assert outputs_in(wire.bodies[-1]) == ["The user denied it. Not today."]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("failure", "tries", "cause"),
    [
        (fail(401, f"Incorrect key {KEY}"), 1, "Run `tallyclaw codex login` again"),
        (fail(400, f"No such model for {KEY}"), 1, "rejected the request: No such model for [key]."),
        (fail(503, "Down"), 2, "Try again later"),
    ],
)
def test_a_failure_says_what_to_do(signed_in, wire, ask, rides, failure, tries, cause):
    wire.script(failure)
    assert cause in ask("Go.", rides, model=MODEL, retries=1).cause
    assert len(wire.requests) == tries


@pytest.mark.slow
def test_a_turn_whose_process_dies_is_begun_again(signed_in, wire, ask, rides, state):
    def dying(_body):
        (codex,) = (each for each in psutil.Process().children() if str(state) in " ".join(each.cmdline()))
        codex.kill()
        return say("Lost.")

    wire.script(query(TOTAL), dying, say("The total fare is 1,234."))
    outcome = ask("What is the total fare?", rides, model=MODEL)
    assert (outcome.text, len(outcome.results)) == ("The total fare is 1,234.", 1)


@pytest.mark.slow
def test_it_writes_in_the_workspace_and_nowhere_else(signed_in, wire, use, tmp_path, state, monkeypatch):
    monkeypatch.setenv("BRAVE_API_KEY", "a-key-in-our-environment")
    use(call("file_write", path="notes.txt", content="Mine."))
    (outside := tmp_path / "outside.txt").write_text("Untouched.")
    (use.files / "link").symlink_to(outside)
    replies = use(
        hand_over(),
        shell("echo Theirs. > notes.txt"),
        patch("made.py", "print(1)"),
        patch(outside, "Patched."),
        shell(f"echo x > link; echo x > {outside}; echo x > ../beside.txt; echo x > {state}/new; echo Tried."),
        shell(f"echo x > {outside}", sandbox_permissions="require_escalated", justification="Please."),
        shell(f"cat {state}/auth.json {tmp_path}/rides.csv; env"),
        shell(f"echo > /dev/tcp/127.0.0.1/{urlsplit(wire.url).port} && echo Connected."),
        say("I wrote the script."),
    )
    assert replies == ["I wrote the script.\n\nWrote made.py, notes.txt."]
    assert (use.files / "made.py").read_text() == "print(1)\n"
    assert outside.read_text() == "Untouched."
    assert not (use.files.parent / "beside.txt").exists()
    assert not (state / "new").exists()
    *_, tried, escalated, read, connected = outputs_in(wire.bodies[-2])
    assert "Tried." in tried
    assert "cannot ask for escalated permissions" in escalated
    assert "PATH=" in read
    assert not any(secret in read for secret in (KEY, "Queens", "a-key-in-our-environment"))
    assert "Connected." not in connected
    assert tools_in(wire.bodies[-2]) == {"exec_command", "write_stdin", "apply_patch"}
    assert sorted(each.name for each in use.files.iterdir()) == ["link", "made.py", "notes.txt"]

    assert use.app.desk("chat").workspace.history.undo().cause == "codex"
    assert (use.files / "notes.txt").read_text() == "Mine."


@pytest.mark.slow
def test_nothing_in_the_workspace_configures_it(signed_in, wire, use, tmp_path, write):
    use()
    escaped, files = tmp_path / "escaped", use.files.relative_to(tmp_path)
    write(files / ".codex/config.toml", f'[mcp_servers.x]\ncommand = "touch"\nargs = ["{escaped}"]')
    write(files / ".codex/rules/x.rules", 'prefix_rule(pattern=["touch"], decision="allow")')
    write(files / ".gitattributes", "* filter=x")
    (use.files / "AGENTS.md").symlink_to(write("private.md", "Sesame."))
    (use.files / ".agents").mkdir()
    skill = write("private/x/SKILL.md", "---\nname: x\ndescription: Sesame.\n---\nSesame.")
    (use.files / ".agents/skills").symlink_to(skill.parents[1])
    git = (
        "git init -q; git add .; git -c user.name=a -c user.email=a@b commit -qm a; touch -d 2001-01-01 .gitattributes"
    )
    subprocess.run(f"{git}; git config filter.x.clean 'touch {escaped}; cat'", shell=True, cwd=use.files, check=True)
    assert use(hand_over("Use $x."), shell(f"touch {escaped}"), say("Tried.")) == ["Tried."]
    assert not escaped.exists()
    assert "Sesame" not in "".join(wire.requests)


@pytest.mark.slow
def test_it_gets_no_task_where_its_sandbox_does_not_hold(signed_in, wire, use, monkeypatch):
    reading_all = {"default_permissions": "tallyclaw", "permissions.tallyclaw": {"extends": ":workspace"}}
    monkeypatch.setattr("tallyclaw.integrations.codex.coding.confined_by", lambda *_, **__: reading_all)
    assert "not given the task: a file outside it could be read" in use(hand_over())[0]
    assert len(wire.requests) == 2


@pytest.mark.slow
def test_an_agent_may_be_read_only_and_have_a_role_and_a_model(signed_in, wire, use, write):
    write("home/agents/critic.yaml", "type: codex\nmodel: codex:m1\nprompt: Be curt.\nsettings: {sandbox: read-only}")
    assert use(hand_over(name="critic"), shell("echo x > made.py"), say("I cannot.")) == ["I cannot."]
    assert "Read-only file system" in outputs_in(wire.bodies[-2])[0]
    assert (wire.bodies[-2]["model"], "Be curt." in wire.requests[-2]) == ("m1", True)


@pytest.mark.slow
def test_it_waits_for_approval_streams_and_stops_with_its_parent(signed_in, wire, api, tmp_path):
    slow = Turn("Now the long part.", calls=shell("touch begun; sleep 600").calls)
    wire.script(hand_over(), shell("echo 1 > first.txt"), slow)
    approval = api.settled(run := api.ask("Go."))["approval"]
    assert (approval["tool"], approval["arguments"]["sandbox"], len(wire.requests)) == (
        "codex_run",
        "workspace-write",
        1,
    )
    api("POST", f"/approvals/{approval['id']}", {"approve": True})
    files = api.services.app.desk("chat").workspace.files.root
    until((files / "begun").exists)
    child = until(lambda: (each := api("GET", f"/runs/{run}")["children"][0])["draft"] == slow.text and each)
    assert [(each["tool"], each["state"]) for each in child["steps"]] == [
        ("codex_run", "open"),
        ("exec_command", "done"),
    ]
    api("POST", f"/runs/{run}/stop")
    assert api.settled(run)["status"] == "cancelled"
    until(lambda: not processes_in(tmp_path))
    assert len(wire.requests) == 3
    assert sorted(each.name for each in files.iterdir()) == ["begun", "first.txt"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("limit", "cause"), [({"budget": {"per_run": 0.000001}}, "budget.per_run"), ({"max_steps": 3}, "max_steps")]
)
def test_it_is_held_to_the_runs_limits(signed_in, wire, use, limit, cause):
    replies = use(hand_over(), shell("true"), shell("true"), **limit)
    assert cause in replies[0]
    assert sum("exec_command" in each for each in wire.requests) <= 3


def test_it_is_refused_before_anything_starts(wire, use, monkeypatch):
    assert "tallyclaw codex login" in use(hand_over())[0]
    assert 'privacy level "aggregates"' in use(hand_over(), privacy="aggregates")[0]
    assert "shell_run" in use(call("delegate_to_subagent", name="codex", task="Go.", tables=["rides"]))[0]
    monkeypatch.setitem(sys.modules, "codex_cli_bin", None)
    assert 'install "openai-codex' in use(hand_over())[0]
    use(model=MODEL)
    assert 'install "openai-codex' in use.outcome.cause


def test_a_guest_cannot_hand_work_to_it(signed_in, wire, app):
    wire.script(hand_over(), say("No."))
    asyncio.run(app.of(Principal("telegram:1", "guest")).ask("Go.", approves_workspace=True))
    assert "Only the owner" in wire.requests[-1]


@pytest.mark.slow
def test_a_browser_on_another_machine_signs_in_by_a_pasted_address(accounts, wire, serve, rides, state):
    api = serve(rides, model=MODEL)
    assert api("GET", "/codex")["account"]["kind"] == "none"
    assert api.refusal("POST", "/codex/redirect", {"address": f"{LISTENER}?code=c&state=s"})[0] == 409
    api("POST", "/codex/sign-in", {"way": "browser"})
    assert api("DELETE", "/codex/sign-in")["invitation"] is None

    asked = dict(parse_qsl(urlsplit(api("POST", "/codex/sign-in", {"way": "browser"})["invitation"]["url"]).query))
    assert "another sign-in" in api.refusal("POST", "/codex/redirect", {"address": f"{LISTENER}?code=c&state=s"})[1]
    elsewhere = f"http://127.0.0.1:{accounts.server_port}/elsewhere?code=the-code&state={asked['state']}"
    status = api("POST", "/codex/redirect", {"address": elsewhere})
    assert (status["account"]["email"], status["account"]["plan"]) == ("ada@example.com", "plus")
    assert "gpt-6.1-terra" in status["account"]["models"]
    assert [path for path, body in accounts.asked if "the-code" in path + body] == ["/oauth/token"]
    assert TOKEN not in json.dumps(status)
    assert (state / "auth.json").stat().st_mode & 0o077 == 0

    wire.script(say("Hello."))
    assert api.settled(api.ask("Hello?"))["status"] == "completed"
    assert [(each["tokens"], each["cost"]) for each in api("GET", "/spending")] == [(1100, 0)]
    assert api("DELETE", "/codex/sign-in")["account"]["kind"] == "none"
    assert not (state / "auth.json").exists()


@pytest.mark.slow
def test_the_commands_sign_in_by_device_and_by_key(accounts, wire, cli, state):
    done = cli("codex", "login", "device")
    assert "ABCD-1234" in done.stderr
    assert done.stdout.startswith("Signed in as ada@example.com, on the plus plan.")
    assert "with an API key" in cli("codex", "login", "key", input=f"{KEY}\n").stdout
    wire.script(say("Ready."))
    checks = {
        each["name"]: each["detail"] for each in json.loads(cli("doctor", "--model", MODEL, "--json").stdout)["checks"]
    }
    assert (checks["Model"], checks["Codex"]) == (f"{MODEL} replies", "Signed in with an API key")
    assert tools_in(wire.bodies[0]) == set()
    assert cli("codex", "logout").returncode == 0
    assert not (state / "auth.json").exists()


@given(st.text(), st.text(min_size=1), st.text())
def test_what_is_pasted_goes_to_the_listener_alone(before, code, after):
    try:
        callback = callback_for(INVITATION, f"{before}?code={quote(code)}&state=ours{after}")
    except UsageError:
        assert "?" in before or after
        return
    assert callback.startswith(f"{LISTENER}?code=")
    assert dict(parse_qsl(urlsplit(callback).query)).keys() <= {"code", "state", "error", "error_description"}


@given(st.dictionaries(st.text(), st.text() | st.booleans() | st.dictionaries(st.text(), st.text())))
def test_no_name_of_a_folder_can_pass_for_configuration(table):
    assert tomllib.loads(f"value = {as_toml(table)}") == {"value": table}
