"""A run's events on standard error, as they happen."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Group, RenderableType
from rich.live import Live
from rich.spinner import Spinner

from tallyclaw.agent.events import CallFinished, CallStarted, Compacted, Replied, SentBack
from tallyclaw.cli import screen
from tallyclaw.data.events import ResultMade
from tallyclaw.models.events import DraftDropped, ModelChosen, ReasoningDrafted, TextDrafted
from tallyclaw.settings import Privacy
from tallyclaw.sources.wording import counted
from tallyclaw.store.events import Event, Notice, Progress

_DRAFT_LINES = 8
_SENT_BACK = {
    "figures": "A figure did not match its query, so the model is correcting it.",
    "no_call": "The model ran nothing, so it is asked again.",
}


class Steps:
    def __init__(self) -> None:
        self._label = "Reading"
        self._draft = ""
        self._spinner = Spinner("dots" if screen.out().encoding.startswith("utf") else "line", style="dim")
        self._model: ModelChosen | None = None
        self._reported = ("", -1)

    @contextmanager
    def shown(self) -> Iterator[None]:
        self._label, self._draft = "Reading", ""
        with Live(console=screen.err(), get_renderable=self._status, transient=True, redirect_stdout=False):
            yield

    def __call__(self, event: Event) -> None:
        match event:
            case TextDrafted() | ReasoningDrafted():
                self._draft += event.text
            case DraftDropped() | Replied():
                self._draft = ""
            case Progress():
                self._advance(event)
            case Notice():
                (screen.warn if event.warning else screen.note)(event.text)
            case ModelChosen():
                self._introduce(event)
            case _:
                self._report(event)

    def _report(self, event: Event) -> None:
        match event:
            case CallStarted(call=call):
                self._label = "Running"
                given = call.arguments if isinstance(call.arguments, dict) else {}
                shown = next(iter(given.values())) if len(given) == 1 else json.dumps(given, ensure_ascii=False)
                _line(f"● {call.name} {' '.join(str(shown).split())}")
            case ResultMade():
                _line(f"  ↳ {event.name}: {counted(event.row_count, 'row')}")
            case CallFinished(reply=reply):
                self._label = "Thinking"
                if reply.failed:
                    _line(f"  ✗ {' '.join(reply.text.full.split())}")
            case SentBack():
                _line(f"● {_SENT_BACK.get(event.reason, 'The reply went back to the model.')}")
            case Compacted():
                _line("● Earlier steps were shortened to fit the model's window.")

    def _introduce(self, chosen: ModelChosen) -> None:
        self._label = "Thinking"
        if chosen != self._model:
            self._model = chosen
            limit = f" Privacy: {chosen.sees}." * (chosen.sees is not Privacy.RESULTS)
            screen.note(f"Using {chosen.model}{f', because {chosen.reason}' * bool(chosen.reason)}.{limit}")

    def _advance(self, progress: Progress) -> None:
        self._label = progress.label
        if progress.total:
            percent = progress.done * 100 // progress.total
            self._label += f": {percent}% of {progress.total / 1e9:.1f} GB"
            if not screen.err().is_terminal and self._reported != (reached := (progress.label, percent // 20)):
                self._reported = reached
                screen.note(self._label)

    def _status(self) -> RenderableType:
        self._spinner.update(text=screen.plain(self._label, "dim"))
        lines = screen.plain(self._draft[-2000:].strip(), "dim").wrap(screen.err(), screen.err().width)
        return Group(*list(lines)[-_DRAFT_LINES:] * bool(self._draft), self._spinner)


def _line(text: str) -> None:
    screen.err().print(screen.plain(text[:1000], "dim"), no_wrap=True, overflow="ellipsis")
