"""Writing to chat apps. These are only rows, since the channel may run in another process, or be down."""

import time
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from tallyclaw.autopilots.definition import Part, ToChannel
from tallyclaw.autopilots.news import News
from tallyclaw.store.home import Store
from tallyclaw.store.letters import LetterRow, LetterRows

PATIENCE_SECONDS = 120


class NewsLetter(Part):
    kind: Literal["news"] = "news"
    name: str
    """The autopilot's."""
    news: News
    run_id: str | None = None
    """If it completed, its answer, charts and files go with it. Its sources say whether a guest may still hear."""
    files: tuple[Path, ...] = ()
    """They go with that run's own, and are read when they are sent, which may be days later."""


class Proposal(Part):
    kind: Literal["proposal"] = "proposal"
    name: str
    approval_id: str
    expires_at: float


class Notice(Part):
    kind: Literal["notice"] = "notice"
    text: str


Letter = NewsLetter | Proposal | Notice


class Letters:
    """Each call may be repeated, and joins the caller's transaction if there is one."""

    def __init__(self, store: Store) -> None:
        self._rows = LetterRows(store.database)

    def post_news(self, autopilot_id: str, firing_id: str, to: ToChannel, letter: NewsLetter) -> None:
        self._rows.add(to.channel, autopilot_id, firing_id, to.room, to.thread, letter.model_dump_json())

    def post_proposal(self, autopilot_id: str, name: str, approval_id: str, expires_at: float) -> None:
        self._tell_the_owner(
            autopilot_id, approval_id, Proposal(name=name, approval_id=approval_id, expires_at=expires_at)
        )

    def post_notice(self, autopilot_id: str, key: str, text: str) -> None:
        """`key` is unique among all notices."""
        self._tell_the_owner(autopilot_id, f"notice {key}", Notice(text=text))

    def about(self, firing_id: str) -> list[LetterRow]:
        """One for each place, with its `state` and its `problem`."""
        return self._rows.about(firing_id)

    def problem_of(self, autopilot_id: str) -> str:
        """Why its latest letter to some place is held or has failed."""
        rows = reversed(self._rows.of_autopilot(autopilot_id, limit=50))
        latest = {(row.channel, row.room, row.thread): row.problem or _delay_of(row) for row in rows}
        return " ".join(dict.fromkeys(filter(None, latest.values())))

    def _tell_the_owner(self, autopilot_id: str, subject: str, letter: Letter) -> None:
        """In each chat app where they have a private chat, wherever the autopilot's news goes."""
        for channel in self._rows.channels_in_use():
            self._rows.add(channel, autopilot_id, subject, "", "", letter.model_dump_json())


def letter_in(row: LetterRow) -> Letter:
    return _reader().validate_json(row.content)


@cache
def _reader() -> TypeAdapter[Letter]:
    return TypeAdapter(Annotated[Letter, Field(discriminator="kind")])


def _delay_of(row: LetterRow) -> str:
    """A channel that is down cannot say so itself."""
    is_late = row.state == "waiting" and time.time() - row.at > PATIENCE_SECONDS
    is_news = is_late and isinstance(letter_in(row), NewsLetter)
    return f"Its news waits for the chat app {row.channel}, which is not connected." if is_news else ""
