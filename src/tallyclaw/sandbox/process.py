"""A confined process, and the watchdog that holds it and all that it starts to their limits."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tallyclaw.errors import SandboxError
from tallyclaw.sandbox.backends import Launch
from tallyclaw.sandbox.policy import Policy
from tallyclaw.threads import checkpoint

if TYPE_CHECKING:
    import psutil

WATCH_SECONDS = 0.2
LEAST_FREE_DISK = 200 * 1024**2


def out_of_time(seconds: float) -> str:
    return f"It ran past its limit of {seconds:g} s (the setting sandbox.timeout, or `seconds`), and was stopped."


def too_much_output(limit: int) -> str:
    return f"It printed more than {limit:,} bytes (the setting sandbox.output), and was stopped."


def out_of_memory(limit: int) -> str:
    return f"It needed more than {limit / 1024**2:,.0f} MB of memory (the setting sandbox.memory)."


@dataclass(frozen=True)
class Finished:
    output: str
    code: int
    cause: str
    """Why it was ended, if it did not end by itself."""


class Confined:
    def __init__(self, launch: Launch, policy: Policy) -> None:
        self.cause = ""
        self._launch = launch
        self._policy = policy
        self._output = bytearray()
        self._is_unwanted = threading.Event()
        self._free_at_start = shutil.disk_usage(policy.workspace).free
        started: Future[subprocess.Popen[bytes]] = Future()
        # Linux ends the process when the thread that started it ends, so that thread must be its own.
        self._watchdog = threading.Thread(target=self._watch, args=(started,), daemon=True, name="watchdog")
        self._watchdog.start()
        self._process = started.result()

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def end(self, cause: str = "") -> Finished:
        """With all that it started."""
        self.cause = self.cause or cause
        self._is_unwanted.set()
        self._watchdog.join()
        output = self._output[: self._policy.limits.output].decode(errors="replace")
        return Finished(output, self._process.returncode, self.cause)

    def wait(self, seconds: float) -> Finished:
        deadline = time.monotonic() + seconds
        try:
            while self.is_running and not self.cause:
                checkpoint()
                if time.monotonic() > deadline:
                    self.cause = out_of_time(seconds)
                elif len(self._output) > self._policy.limits.output:
                    self.cause = too_much_output(self._policy.limits.output)
                time.sleep(0.005)
        finally:
            self.end()
        is_cut = len(self._output) > self._policy.limits.output
        return self.end(too_much_output(self._policy.limits.output) * is_cut)

    def _watch(self, started: "Future[subprocess.Popen[bytes]]") -> None:
        try:
            process = subprocess.Popen(
                self._launch.command,
                env=self._launch.environment,
                cwd=self._policy.workspace,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            started.set_exception(SandboxError(f"The process cannot be started: {error}."))
            return
        started.set_result(process)
        reader = threading.Thread(target=self._read, args=(process,), daemon=True, name="output")
        reader.start()
        try:
            while not self._is_unwanted.wait(WATCH_SECONDS) and process.poll() is None:
                if excess := self._excess(process.pid):
                    self.cause = excess
                    break
        finally:
            self._kill(process)
            reader.join(2)

    def _read(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdout
        with process.stdout:
            while piece := os.read(process.stdout.fileno(), 65_536):
                if len(self._output) <= self._policy.limits.output:
                    self._output += piece

    def _excess(self, pid: int) -> str:
        limits, family = self._policy.limits, _family_of(pid)
        if len(family) > limits.processes:
            return f"It started more than {limits.processes} processes (the setting sandbox.processes)."
        # Resident memory is quick to read, but counts what forked processes share once for each.
        if all(sum(_memory_of(each, exactly=exactly) for each in family) > limits.memory for exactly in (False, True)):
            return out_of_memory(limits.memory)
        with suppress(OSError):
            if shutil.disk_usage(self._policy.workspace).free < min(LEAST_FREE_DISK, self._free_at_start // 2):
                return "The disk was nearly full."
        return ""

    def _kill(self, process: "subprocess.Popen[bytes]") -> None:
        import psutil

        if self._launch.to_end:
            subprocess.run(self._launch.to_end, capture_output=True, check=False)
        family = _family_of(process.pid) if process.poll() is None else []
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
        for member in family:
            with suppress(psutil.Error):
                member.kill()
        process.wait()


def _family_of(pid: int) -> "list[psutil.Process]":
    """Its descendants, and the orphans among them, which stay in its process group."""
    import psutil

    family = set()
    with suppress(psutil.Error):
        family = {head := psutil.Process(pid), *head.children(recursive=True)}
    for other in psutil.pids() if sys.platform != "win32" else ():
        with suppress(OSError, psutil.Error):
            if os.getpgid(other) == pid:
                family.add(psutil.Process(other))
    return [*family]


def _memory_of(process: "psutil.Process", *, exactly: bool) -> int:
    import psutil

    if exactly:
        with suppress(psutil.Error, AttributeError):
            return int(process.memory_full_info().pss)
    with suppress(psutil.Error):
        return int(process.memory_info().rss)
    return 0
