"""One kernel for each chat: started when it is needed, and ended when it is idle."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from tallyclaw.notebooks.kernel import Kernel
from tallyclaw.sandbox.confinement import Sandbox
from tallyclaw.store.events import Emit, Progress
from tallyclaw.threads import KeyedLocks
from tallyclaw.workspace.desk import Desk


class Kernels:
    """A kernel that is running a cell is out of the pool, so nothing here ends one."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._idle: dict[str, tuple[Kernel, threading.Timer]] = {}
        self._changing = threading.Lock()
        self._turns = KeyedLocks()

    @contextmanager
    def of(self, desk: Desk, emit: Emit) -> Iterator[tuple[Kernel, str]]:
        """With what ended the one before it, if that was not our doing."""
        limits, python = desk.settings.sandbox, desk.interpreter(emit)
        with self._turns(desk.chat_id):
            kernel, loss = self._take(desk.chat_id), ""
            if kernel and not (kernel.is_alive and (kernel.python, kernel.limits) == (python, limits)):
                loss = "" if kernel.is_alive else kernel.last_words()
                kernel.close()
                kernel = None
            if kernel is None:
                emit(Progress(label="Starting Python"))
                for chat_id in [*self._idle][: max(len(self._idle) - limits.kernels + 1, 0)]:
                    self.end(chat_id)
                kernel = Kernel(self._sandbox, python, desk.workspace.files.root, limits)
            try:
                yield kernel, loss
            finally:
                self._put_back(desk.chat_id, kernel)

    def is_running(self, chat_id: str) -> bool:
        return chat_id in self._idle

    def end(self, chat_id: str) -> None:
        if kernel := self._take(chat_id):
            kernel.close()

    def close(self) -> None:
        for chat_id in [*self._idle]:
            self.end(chat_id)

    def _take(self, chat_id: str) -> Kernel | None:
        with self._changing:
            if not (found := self._idle.pop(chat_id, None)):
                return None
        found[1].cancel()
        return found[0]

    def _put_back(self, chat_id: str, kernel: Kernel) -> None:
        if not kernel.is_alive:
            kernel.close()
            return
        timer = threading.Timer(kernel.limits.idle_minutes * 60, self.end, [chat_id])
        timer.daemon = True
        with self._changing:
            self._idle[chat_id] = kernel, timer
        timer.start()
