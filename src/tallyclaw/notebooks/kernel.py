"""One confined Jupyter kernel. All that comes from it is data, and all of its limits are kept from outside."""

import json
import shutil
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tallyclaw.charts.fonts import FONT_FOLDER
from tallyclaw.errors import SandboxError
from tallyclaw.notebooks.channels import Channels, Message
from tallyclaw.notebooks.dataflow import Dataflow
from tallyclaw.notebooks.inside.tallyclaw_kernel import REPORT, REQUEST
from tallyclaw.notebooks.outputs import Output, add_output
from tallyclaw.sandbox.confinement import Sandbox, private_room
from tallyclaw.sandbox.interpreters import Interpreter
from tallyclaw.sandbox.policy import Policy
from tallyclaw.sandbox.process import out_of_time, too_much_output
from tallyclaw.settings import SandboxSettings
from tallyclaw.store.database import new_id
from tallyclaw.threads import Interrupted, checkpoint

INSIDE = Path(__file__).parent / "inside"
SEED = 0
START_SECONDS = 120
GRACE_SECONDS = 3
"""For a cell to heed an interrupt, before its kernel is ended."""
LARGEST_DISPLAY = 20 * 1024**2
STOPPED = "It was stopped."
_END_OF_INPUT = "\x04"

Answer = Callable[[str], dict[str, Any]]


@dataclass
class Execution:
    outputs: list[Output] = field(default_factory=list)
    report: Any = None
    cause: str = ""
    """Why it was cut short."""
    deadline: float = 0
    printed: int = 0
    displayed: int = 0
    awaits: set[str] = field(default_factory=lambda: {"execute_reply", "idle"})


class Kernel:
    def __init__(self, sandbox: Sandbox, python: Interpreter, workspace: Path, limits: SandboxSettings) -> None:
        self.id = new_id("kernel")
        self.python = python
        self.limits = limits
        self.count = 0
        self.dataflow = Dataflow()
        self.tables: dict[Any, Any] = {}
        """Those that it has been handed already."""
        with ExitStack() as opened:
            room = opened.enter_context(private_room())
            self.scratch, self.handed = room / "scratch", room / "handed"
            shutil.copytree(INSIDE, self.handed, ignore=shutil.ignore_patterns("__*", "*export*"))
            self._channels = Channels(self.scratch)
            opened.callback(self._channels.close)
            variables = {"PYTHONHASHSEED": str(SEED), "PLOTLY_RENDERER": "plotly_mimetype", "NO_COLOR": "1"}
            variables |= self._font_for_matplotlib()
            policy = Policy(workspace, self.scratch, limits, (*python.folders, self.handed), python.programs, variables)
            arguments = [self.handed / "tallyclaw_kernel.py", self._channels.file, SEED, int(limits.output)]
            self._process = sandbox.start(policy, [python.executable, *map(str, arguments)])
            opened.callback(self._process.end)
            self._wait_until_ready()
            self.close = opened.pop_all().close

    @property
    def is_alive(self) -> bool:
        return self._process.is_running

    def execute(self, code: str, seconds: float, answer: Answer) -> Execution:
        """Stop ends the cell as a limit does, so that what it did until then is recorded."""
        self.count += 1
        request = self._channels.send(
            "shell", "execute_request", code=code, silent=False, allow_stdin=True, stop_on_error=False
        )
        execution = Execution(deadline=time.monotonic() + seconds)
        while execution.awaits:
            for message, size in self._channels.arrived(0.05):
                if message["parent_header"].get("msg_id") == request:
                    self._take(message, size, execution, answer)
            is_late = time.monotonic() > execution.deadline
            if not self.is_alive or (is_late and execution.cause):
                execution.cause = self.last_words(execution.cause)
                break
            if not execution.cause and (cause := self._excess(execution) or out_of_time(seconds) * is_late):
                execution.cause, execution.deadline = cause, time.monotonic() + GRACE_SECONDS
                if execution.awaits:
                    self._channels.send("control", "interrupt_request")
        return execution

    def last_words(self, cause: str = "") -> str:
        finished = self._process.end(cause)
        return finished.cause or f"Python crashed (code {finished.code})."

    def _font_for_matplotlib(self) -> dict[str, str]:
        """It has none of its own for Chinese, Japanese or Korean."""
        shutil.copytree(FONT_FOLDER, self.scratch / ".fonts")
        (settings := self.handed / "matplotlibrc").write_text("font.family: DejaVu Sans, WenQuanYi Micro Hei\n")
        return {"MATPLOTLIBRC": str(settings)}

    def _excess(self, execution: Execution) -> str:
        try:
            checkpoint()
        except Interrupted:
            return STOPPED
        if execution.displayed > LARGEST_DISPLAY:
            return f"It displayed more than {LARGEST_DISPLAY // 1024**2} MB, and was stopped."
        return too_much_output(self.limits.output) * (execution.printed > self.limits.output)

    def _take(self, message: Message, size: int, execution: Execution, answer: Answer) -> None:
        kind, content = message["msg_type"], message["content"]
        execution.awaits -= {str(content.get("execution_state", kind))}
        if kind == "input_request":
            began, prompt = time.monotonic(), str(content.get("prompt"))
            is_ours = prompt.startswith(REQUEST) and not execution.cause
            value = json.dumps(answer(prompt.removeprefix(REQUEST))) if is_ours else _END_OF_INPUT
            self._channels.send("stdin", "input_reply", value=value)
            # A slow query has a limit of its own. A loop of quick ones must still end.
            execution.deadline += max(0, time.monotonic() - began - 1)
        elif isinstance(data := content.get("data"), dict) and REPORT in data:
            execution.report = data[REPORT]
        elif kind == "stream":
            text, room = str(content.get("text")), max(self.limits.output - execution.printed, 0)
            execution.printed += len(text)
            add_output(execution.outputs, kind, content | {"text": text[:room]})
        elif kind in ("display_data", "execute_result", "error", "clear_output"):
            # Many small displays are a flood too.
            execution.displayed += max(size, 20_000)
            if execution.displayed <= LARGEST_DISPLAY:
                add_output(execution.outputs, kind, content)

    def _wait_until_ready(self) -> None:
        """Until it has answered, and been heard on the channel that drops what nobody listens to."""
        deadline, heard = time.monotonic() + START_SECONDS, set[str]()
        self._channels.send("shell", "kernel_info_request")
        while not heard >= {"kernel_info_reply", "status"}:
            checkpoint()
            if not self.is_alive or time.monotonic() > deadline:
                finished = self._process.end()
                last_line = finished.output.strip().rpartition("\n")[2][:300]
                raise SandboxError(f"Python did not start. {finished.cause or last_line}")
            kinds = {message["msg_type"] for message, _ in self._channels.arrived(0.05)}
            if "kernel_info_reply" in heard and not kinds:
                self._channels.send("shell", "kernel_info_request")
            heard |= kinds
