"""A spinner on standard error, which says how far some work has come."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import RenderableType
from rich.live import Live
from rich.spinner import Spinner

from tallyclaw.cli import screen
from tallyclaw.store.events import Event, Notice, Progress


class Activity:
    def __init__(self) -> None:
        self._label = "Reading"
        self._spinner = Spinner("dots" if screen.out().encoding.startswith("utf") else "line", style="dim")
        self._reported = ("", -1)

    @contextmanager
    def shown(self) -> Iterator[None]:
        self._label = "Reading"
        with Live(console=screen.err(), get_renderable=self._status, transient=True, redirect_stdout=False):
            yield

    def __call__(self, event: Event) -> None:
        match event:
            case Progress():
                self._advance(event)
            case Notice():
                (screen.warn if event.warning else screen.note)(event.text)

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
        return self._spinner
