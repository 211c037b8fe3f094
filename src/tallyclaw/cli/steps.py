"""A run's events on standard error, as they happen."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from rich.console import Group, RenderableType

from tallyclaw.agent.events import CallFinished, CallStarted, Compacted, Replied, SentBack
from tallyclaw.cli import screen
from tallyclaw.cli.activity import Activity
from tallyclaw.data.events import ResultMade
from tallyclaw.models.events import DraftDropped, ModelChosen, ReasoningDrafted, TextDrafted
from tallyclaw.settings import Privacy
from tallyclaw.store.events import Event, Notice, Progress
from tallyclaw.teams.events import ChildEnded, ChildStarted, OfChild
from tallyclaw.wording import counted

_DRAFT_LINES = 8
_SENT_BACK = {
    "figures": "A figure did not match its query, so the model is correcting it.",
    "no_call": "The model ran nothing, so it is asked again.",
    "carry_on": "Auto mode carries on.",
    "last_pass": "A last pass checks that the request was met.",
    "declined": "The model could not answer, so a stronger one is asked.",
    "contract": "The reply broke its contract, so the model is repairing it.",
}


@dataclass
class _Child:
    name: str
    draft: str = ""


class Steps(Activity):
    def __init__(self) -> None:
        super().__init__()
        self._draft = ""
        self._model: ModelChosen | None = None
        self._children: dict[str, _Child] = {}

    @contextmanager
    def shown(self) -> Iterator[None]:
        self._draft = ""
        with super().shown():
            yield

    def __call__(self, event: Event) -> None:
        match event:
            case TextDrafted() | ReasoningDrafted():
                self._draft += event.text
            case DraftDropped() | Replied():
                self._draft = ""
            case Progress() | Notice():
                super().__call__(event)
            case ModelChosen():
                self._introduce(event)
            case ChildStarted() | OfChild() | ChildEnded():
                self._follow(event)
            case _:
                self._report(event)

    def _follow(self, event: ChildStarted | OfChild | ChildEnded) -> None:
        if isinstance(event, ChildStarted):
            self._children[event.child] = _Child(event.name)
            _line(f"  ● {event.name} begins")
            return
        # One that began before a pause is new to this process.
        child = self._children.setdefault(event.child, _Child("sub-agent"))
        if isinstance(event, ChildEnded):
            del self._children[event.child]
            _line(f"  {'✗' if event.failure else '↳'} {child.name}: {_one_line((event.failure or event.answer).full)}")
            return
        match own := event.as_one_of(TextDrafted, DraftDropped, Replied, CallStarted, CallFinished, SentBack):
            case TextDrafted():
                child.draft += own.text
            case DraftDropped() | Replied():
                child.draft = ""
            case Event():
                self._report(own, f"    {child.name} ")

    def _report(self, event: Event, who: str = "") -> None:
        match event:
            case CallStarted(call=call):
                self._label = "Running"
                given = call.arguments if isinstance(call.arguments, dict) else {}
                shown = next(iter(given.values())) if len(given) == 1 else json.dumps(given, ensure_ascii=False)
                _line(f"{who}● {call.name} {_one_line(str(shown))}")
            case ResultMade():
                _line(f"  ↳ {event.name}: {counted(event.row_count, 'row')}")
            case CallFinished(reply=reply):
                self._label = "Thinking"
                if reply.failed:
                    _line(f"{who or '  '}✗ {_one_line(reply.text.full)}")
            case SentBack():
                _line(f"{who}● {_SENT_BACK.get(event.reason, 'The reply went back to the model.')}")
            case Compacted():
                _line("● Earlier steps were shortened to fit the model's window.")

    def _introduce(self, chosen: ModelChosen) -> None:
        self._label = "Thinking"
        if chosen != self._model:
            self._model = chosen
            limit = f" Privacy: {chosen.sees}." * (chosen.sees is not Privacy.RESULTS)
            screen.note(f"Using {chosen.model}{f', because {chosen.reason}' * bool(chosen.reason)}.{limit}")

    def _status(self) -> RenderableType:
        lines = screen.plain(self._draft[-2000:].strip(), "dim").wrap(screen.err(), screen.err().width)
        room = max(screen.err().width - 20, 20)
        of_children = (
            screen.plain(f"{each.name}: {_one_line(each.draft)[-room:]}", "dim") for each in [*self._children.values()]
        )
        return Group(*list(lines)[-_DRAFT_LINES:] * bool(self._draft), *of_children, super()._status())


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _line(text: str) -> None:
    screen.err().print(screen.plain(text[:1000], "dim"), no_wrap=True, overflow="ellipsis")
