import json
import os
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
from conftest import RIDES
from served import Process, until
from wire import call, python, say

from tallyclaw.errors import SandboxError
from tallyclaw.sandbox import backends
from tallyclaw.sandbox.confinement import Sandbox
from tallyclaw.sandbox.policy import Policy
from tallyclaw.settings import SandboxSettings
from tallyclaw.store.home import Principal

NOBODY = 65534
TRIES = """
import os, socket, subprocess, pandas, tallyclaw_data
print("fares", tallyclaw_data.table("rides").fare.sum())
def reach(family, kind, address):
    with socket.socket(family, kind) as line:
        line.connect(address) if kind == socket.SOCK_STREAM else line.sendto(b"hello", address)
for attempt in (
    lambda: pandas.read_csv({marker!r}),
    lambda: open({marker!r}, "a").write("changed"),
    lambda: os.truncate({marker!r}, 0),
    lambda: os.chmod({marker!r}, 0o777),
    lambda: os.link({marker!r}, "hard"),
    lambda: open({home!r} + "/.env").read(),
    lambda: subprocess.getoutput("cat " + {marker!r} + " /proc/{bystander}/environ"),
    lambda: os.kill({bystander}, 15),
    lambda: dict(os.environ),
    lambda: reach(socket.AF_INET, socket.SOCK_STREAM, {tcp!r}),
    lambda: reach(socket.AF_INET, socket.SOCK_DGRAM, {udp!r}),
    lambda: reach(socket.AF_UNIX, socket.SOCK_STREAM, {unix!r}),
    lambda: open(tallyclaw_data.__file__, "a").write("# changed"),
):
    try:
        print(attempt())
    except OSError as error:
        print(type(error).__name__)
print("read-only", "# changed" not in open(tallyclaw_data.__file__).read())
"""


@pytest.fixture(params=["bubblewrap", "landlock"])
def backend(request, tmp_path):
    if not (level := Sandbox(tmp_path).level(SandboxSettings(backend=request.param))).confines:
        pytest.skip(level.detail)
    return request.param


def python_for(user, folder):
    """Ours may lie in root's home. The system's then stands in, with our packages."""
    if not subprocess.run(["test", "-x", sys.executable], user=user, check=False).returncode:
        return sys.executable
    if not (system := Path("/usr/bin/python{}.{}".format(*sys.version_info))).exists():
        pytest.skip("no other user can run this Python")
    (folder / "bin").mkdir(parents=True)
    (folder / "bin/python").symlink_to(system)
    (folder / "lib").symlink_to(Path(sys.prefix, "lib"))
    (folder / "pyvenv.cfg").write_text("home = /usr/bin\n")
    return folder / "bin/python"


@pytest.mark.parametrize("user", [None, NOBODY], ids=["as we are", "as an ordinary user"])
@pytest.mark.slow
def test_code_reads_its_table_and_nothing_else(backend, user, wire):
    if user and os.getuid():
        pytest.skip("only root can become another user")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (home := folder / "home").mkdir()
        (home / ".env").write_text("A_KEY=canary-in-a-file\n")
        (folder / "rides.csv").write_text(RIDES)
        (marker := folder / "marker.csv").write_text("marker\nthe-marked-cell\n")
        marker.chmod(0o600)
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        (udp := stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))).bind(("127.0.0.1", 0))
        unix = stack.enter_context(socket.create_server(str(folder / "listener"), family=socket.AF_UNIX))
        for path in (folder, *folder.rglob("*")) if user else ():
            os.chown(path, user, user)
        environment = os.environ | {"HOME": str(folder), "TALLYCLAW_HOME": str(home), "A_KEY": "canary-in-a-variable"}
        options = {"user": user, "env": environment | {"TALLYCLAW_SANDBOX__BACKEND": backend}, "cwd": folder}
        bystander = stack.enter_context(subprocess.Popen(["sleep", "600"], **options))
        stack.callback(bystander.kill)
        addresses = {"tcp": tcp.getsockname(), "udp": udp.getsockname(), "unix": unix.getsockname()}
        code = TRIES.format(marker=str(marker), home=str(home), bystander=bystander.pid, **addresses)
        wire.script(python(code), call("shell_run", command=f"env; cat {marker}"), say("Done."))
        command = [python_for(user, folder / "python"), "-m", "tallyclaw", "ask", "Go.", "rides.csv", "--yes", "--json"]
        done = subprocess.run(command, capture_output=True, text=True, check=False, **options)

        assert json.loads(done.stdout)["status"] == "completed", done.stderr
        seen = json.dumps(wire.bodies[-1])
        assert "fares 1234.0" in seen and "read-only True" in seen
        assert "canary" not in seen and "the-marked-cell" not in seen
        assert (marker.read_text(), marker.stat().st_mode & 0o777) == ("marker\nthe-marked-cell\n", 0o600)
        assert bystander.poll() is None
        for listener in (tcp, udp, unix):
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                listener.recv(9) if listener is udp else listener.accept()


def test_chats_share_no_variable_and_no_file(backend, use):
    use(python("secret = 91337; open('mine.txt', 'w').write('a secret')"), chat="a", sandbox={"backend": backend})
    calls = python("secret"), python(f"open({str(use.files / 'mine.txt')!r}).read()"), call("file_list", glob="*.txt")
    replies = use(*calls, chat="b", sandbox={"backend": backend})
    assert "NameError" in replies[0] and "a secret" not in replies[1] and replies[2] == "No file."
    assert "91337" in use(python("secret"), chat="a", sandbox={"backend": backend})[0]


@pytest.mark.slow
def test_each_limit_ends_a_cell_with_a_message_and_the_chat_goes_on(backend, use):
    limits = {"backend": backend, "memory": "400MiB", "output": "100KiB", "processes": 8}
    gentle = {
        "limit of 0.5 s": python("while True: pass", seconds=0.5),
        "more than 400 MB of memory": python("bytearray(10**11)"),
        "printed more than 102,400 bytes": python("while True: print('x' * 1000)"),
        "displayed more than": python("while True: display(1)"),
    }
    *replies, after = use(python("kept = 7"), *gentle.values(), python("kept"), sandbox=limits)[1:]
    assert [cause in reply for cause, reply in zip(gentle, replies, strict=True)] == [True] * len(gentle), replies
    assert after == "7"
    harsh = {
        "limit of 0.5 s": python("import signal; signal.signal(2, signal.SIG_IGN)\nwhile True: pass", seconds=0.5),
        "more than 400 MB": python("import time; held = b'x' * 600_000_000; time.sleep(20)"),
        "more than 8 processes": python("import os; os.system('for n in $(seq 20); do (sleep 617 &); done; sleep 20')"),
        "Python crashed": python("import os; os._exit(3)"),
    }
    for cause, turn in harsh.items():
        reply, after = use(turn, python("1 + 1"), sandbox=limits)
        assert cause in reply and "variables are lost" in reply
        assert "started anew" in after and after.endswith("2")
    assert not [each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == ["sleep", "617"]]


def test_a_command_has_the_same_limits(backend, use):
    calls = [call("shell_run", command=each, seconds=1) for each in ("yes", "sleep 20", "echo oops; exit 3")]
    flood, slow, failed = use(*calls, sandbox={"backend": backend})
    assert "printed more than" in flood and "limit of 1 s" in slow and failed == "It ended with code 3.\noops"


@pytest.mark.slow
def test_a_kernel_ends_with_its_server_and_when_it_is_idle(backend, wire, use):
    wire.script(python("1"), say("Done."))
    with Process(TALLYCLAW_SANDBOX__BACKEND=backend) as server:
        server.api.settled(server.api.ask("Go.", chat="served"))
        family = psutil.Process(server.process.pid).children(recursive=True)
    assert family
    until(lambda: not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in family))
    use(python("kept = 1"), sandbox={"backend": backend, "idle_minutes": 0.01})
    until(lambda: not use.app.kernels.is_running("chat"))


def test_stop_interrupts_a_cell_and_keeps_its_variables(api, wire):
    wire.script(python("kept = 5; open('begun', 'w').close()\nwhile True: pass", seconds=600))
    run = api.ask("Go.")
    until(lambda: api("GET", "/sessions/chat/workspace")["files"])
    api("POST", f"/runs/{run}/stop")
    assert api.settled(run)["status"] == "cancelled"
    wire.script(python("kept"), say("Done."))
    assert api.settled(api.ask("Again."))["steps"][-1]["text"] == "5"


@pytest.mark.slow
def test_with_no_sandbox_each_run_waits_for_the_owner_and_a_guest_gets_none(use, cli, monkeypatch):
    assert use(python("6 * 7"), sandbox={"backend": "none"}) == []
    assert use.outcome.waiting_on.arguments["code"] == "6 * 7"
    assert "Nothing confines code here" in use.outcome.warnings[0]
    assert "must see each cell" in use(call("cell_run", number=1), sandbox={"backend": "none"})[0]
    use.app.records = use.app.store.of(Principal("a guest", "guest"))
    assert "only its owner" in use(python("6 * 7"), chat="guest's", sandbox={"backend": "none"})[0]
    monkeypatch.setenv("TALLYCLAW_SANDBOX__BACKEND", "seatbelt" if sys.platform == "linux" else "bubblewrap")
    checks = {each["name"]: each["detail"] for each in json.loads(cli("doctor", "--json").stdout)["checks"]}
    assert checks["Sandbox"].startswith("none") and "is not installed" in checks["Sandbox"]


def test_a_sandbox_that_confines_nothing_is_found_out(tmp_path, monkeypatch):
    monkeypatch.setitem(backends.BACKENDS, "bubblewrap", backends.unconfined)
    level = Sandbox(tmp_path).level(SandboxSettings(backend="bubblewrap"))
    assert (level.confines, level.detail) == (False, "bubblewrap: a file outside could be read")


def test_no_code_runs_if_it_would_have_to_read_the_home(backend, tmp_path):
    policy = Policy(tmp_path, tmp_path, SandboxSettings(backend=backend), readable=(tmp_path,))
    with pytest.raises(SandboxError, match="would find your keys"):
        Sandbox(tmp_path / "home").start(policy, ["true"])


def test_a_container_has_no_network_no_root_and_read_only_data(tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda name: name)
    monkeypatch.setattr("os.getuid", lambda: 1000)
    policy = Policy(tmp_path / "work", tmp_path / "scratch", SandboxSettings(backend="podman"), (tmp_path / "data",))
    line = " ".join(backends.container(policy, ["python"]).command)
    for part in ("--network none", "--user 1000:", "--read-only", f"{tmp_path}/data:ro", "--cap-drop ALL"):
        assert part in line
    monkeypatch.setattr("os.getuid", lambda: 0)
    with pytest.raises(SandboxError, match="ordinary user"):
        backends.container(policy, ["python"])
