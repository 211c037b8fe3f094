"""The timeline. A gateway's part is stored as it is heard.

Ours is drawn from the runs' logs when it is next wanted, so it does not matter which process made a run.
"""

import json
import logging
import math
import sqlite3
import threading
import time
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any

from tallyclaw.cockpit import chronicle
from tallyclaw.cockpit.boundary import Boundary
from tallyclaw.cockpit.picture import Happening, Search, Stretch
from tallyclaw.integrations.openclaw.address import JOINED_AGENT
from tallyclaw.redaction import redacted, redacted_json
from tallyclaw.store.home import Store
from tallyclaw.store.timeline import MOST_ROWS, Marks, Row, TimelineRows

LONGEST_TITLE, LONGEST_NAME, LONGEST_DETAIL = 300, 200, 2_000
MOST_WAITING = 30_000
"""Rows that wait in memory while the database cannot be written."""
TWIN_SECONDS = 5
_EVENTS_AT_ONCE, _ROWS_AT_ONCE = 2_000, 500
_KINDS = [each.kind for each in chronicle.TOLD]

logger = logging.getLogger(__name__)


class Timeline:
    """For any thread."""

    def __init__(self, store: Store, boundary: Boundary) -> None:
        self._rows = TimelineRows(store.database)
        self._secrets = store.secrets
        self._boundary = boundary
        self._waiting: deque[Row] = deque()
        self._lost = 0
        self._twins = _Twins(self._rows)
        self._writing = threading.Lock()

    def hear(self, happening: Happening) -> None:
        """It never waits for the disk."""
        # Our own runs tell of these, in rows that are deleted with their chats.
        if happening.session.startswith(f"agent:{JOINED_AGENT}:"):
            return
        if len(self._waiting) < MOST_WAITING:
            self._waiting.append(self._row(happening))
        else:
            self._lost += 1

    def bring_up_to_date(self) -> None:
        """What cannot be written stays for the next time."""
        with self._writing:
            self._take_in_our_own()
            left = len(self._waiting)
            while batch := [self._waiting[at] for at in range(min(left, _ROWS_AT_ONCE))]:
                with self._rows.transaction():
                    self._twins.add_all_but_theirs(batch)
                for _ in batch:
                    self._waiting.popleft()
                left -= len(batch)
            if lost := self._lost:
                title = f"{lost:,} events were lost, because they could not be stored in time"
                notice = Happening(at=time.time(), origin="tallyclaw", kind="other", severity="critical", title=title)
                self._rows.add([self._row(notice)])
                self._lost -= lost

    def find(self, search: Search) -> Stretch:
        self.bring_up_to_date()
        last_id = self._rows.last_id
        before = last_id + 1 if search.before is None else min(search.before, last_id + 1)
        words = search.q.casefold().split()
        rows = self._rows.find(vars(search), words, after=search.after, before=before, limit=search.limit + 1)
        happenings = (*map(self._happening, rows[: search.limit]),)
        return Stretch(happenings=happenings, has_more=len(rows) > search.limit, last_id=last_id)

    def _take_in_our_own(self) -> None:
        newest = self._rows.newest
        first = self._rows.taken_in.event
        if newest.event - first > MOST_ROWS:
            first = self._rows.last_to_skip(first, _KINDS)
        while (marks := self._rows.taken_in).event < newest.event or marks.change < newest.change:
            after = Marks(max(first, marks.event), marks.change)
            until = self._rows.marks_at(max(after.event, min(after.event + _EVENTS_AT_ONCE, newest.event)))
            self._rows.take_in(marks, until, [*self._our_own(after, until)])
            if until.event >= newest.event:
                return

    def _our_own(self, after: Marks, until: Marks) -> Iterator[Row]:
        events, changes = (
            self._rows.events(after.event, until.event, _KINDS),
            self._rows.changes(after.change, until.change),
        )
        in_order = {(row["id"], 0): row for row in events} | {(row["event"], row["id"]): row for row in changes}
        for (_, is_a_change), row in sorted(in_order.items()):
            try:
                for happening in (chronicle.of_change if is_a_change else chronicle.of_event)(row):
                    yield self._row(happening, row["chat"], row["autopilot"] if is_a_change else None)
            except (ValueError, LookupError, TypeError, RecursionError):
                logger.warning("A record cannot be read, and is left out of the timeline")

    def _row(self, happening: Happening, chat: str | None = None, autopilot: str | None = None) -> Row:
        at = happening.at if math.isfinite(happening.at) else time.time()
        title = " ".join(self._boundary.text(happening.title, LONGEST_TITLE).split())
        agent, session = (self._boundary.text(each, LONGEST_NAME) for each in (happening.agent, happening.session))
        detail = self._boundary.value(happening.detail, LONGEST_DETAIL)
        words = "\n".join([title, agent, session, *_values_in(detail)]).casefold()
        return Row(
            *(at, happening.origin, happening.kind, happening.severity, title, agent, session),
            *(chat, autopilot, words, json.dumps(detail, ensure_ascii=False)),
        )

    def _happening(self, row: sqlite3.Row) -> Happening:
        """A key may have been set since the row was stored."""
        title, detail = redacted(row["title"], self._secrets), json.loads(redacted_json(row["detail"], self._secrets))
        return Happening.model_validate(dict(row) | {"title": title, "detail": detail})


class _Twins:
    """Two servers on one home hear the same events. Whichever is second to store one leaves it out."""

    def __init__(self, rows: TimelineRows) -> None:
        self._rows = rows
        self._seen_until = 0
        self._theirs: list[tuple[int, float]] = []

    def add_all_but_theirs(self, batch: list[Row]) -> None:
        """Inside a transaction, so that all rows since our last are another process's."""
        since = min(row.at for row in batch) - TWIN_SECONDS
        theirs = defaultdict(list)
        for key, at in [*self._theirs, *((_key(row), row.at) for row in self._rows.heard(self._seen_until, since))]:
            if at >= since:
                theirs[key].append(at)
        new = []
        for row in batch:
            times = theirs.get(_key(row), [])
            if (twin := next((at for at in times if abs(at - row.at) <= TWIN_SECONDS), None)) is None:
                new.append(row)
            else:
                times.remove(twin)
        self._rows.add(new)
        self._seen_until = self._rows.last_id
        self._theirs = [(key, at) for key, times in theirs.items() for at in times][-MOST_WAITING:]


def _key(row: Row) -> int:
    return hash(row._replace(at=0))


def _values_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _values_in(each)
    elif value is not None:
        yield str(value)
