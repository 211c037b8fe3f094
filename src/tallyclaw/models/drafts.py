"""Streamed text, gathered so that the log gets a few events a second and not one a token."""

import time

from tallyclaw.models.events import ReasoningDrafted, TextDrafted
from tallyclaw.store.events import Emit

INTERVAL = 0.08


class Drafts:
    def __init__(self, emit: Emit, *, shown: bool) -> None:
        self._emit = emit
        self._shown = shown
        self._kind: type[TextDrafted | ReasoningDrafted] = TextDrafted
        self._pieces: list[str] = []
        self._flushed = 0.0

    def add(self, kind: type[TextDrafted | ReasoningDrafted], text: str | None) -> None:
        if not (text and self._shown):
            return
        if kind is not self._kind:
            self.flush()
            self._kind = kind
        self._pieces.append(text)
        if time.monotonic() - self._flushed > INTERVAL:
            self.flush()

    def flush(self) -> None:
        if self._pieces:
            self._emit(self._kind(text="".join(self._pieces)))
            self._pieces.clear()
            self._flushed = time.monotonic()
