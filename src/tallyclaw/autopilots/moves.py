"""What moved between two looks at the figures."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import isclose

from tallyclaw.autopilots.figures import Figures, Series
from tallyclaw.autopilots.news import Move, Segment
from tallyclaw.autopilots.segments import Parts, account_for
from tallyclaw.wording import counted, listed

MOST_MOVES = 12
OTHER_QUERY = "The query differs from the last one, so a move may come from that, and not from the data."
A_PICK = "The query keeps only some rows, so one that is new or gone may only have entered or left those."


@dataclass(frozen=True)
class Changes:
    moves: tuple[Move, ...] = ()
    """The most telling."""
    count: int = 0
    notes: tuple[str, ...] = ()
    other: str = ""
    """A change that no figure shows."""

    def __bool__(self) -> bool:
        return bool(self.count or self.other)


def changes_between(before: Figures, after: Figures) -> Changes:
    """Within a measure, the largest come first."""
    pairs = [(old, new) for new in after.series if (old := counterpart(new, before))]
    moved = [(old, new, row) for old, new in pairs for row in _moved_rows(old, new)]
    told = [each for each in moved if not _repeats_another(*each, moved)]
    told.sort(key=lambda each: _rank(*each))
    notes = [OTHER_QUERY] * any(old.meaning != new.meaning for old, new, _ in told)
    notes += [A_PICK] * any(
        (old.is_a_pick or new.is_a_pick) and (row in old.values) != (row in new.values) for old, new, row in told
    )
    notes += [f"{counted(len(told) - MOST_MOVES, 'more figure')} moved."] * (len(told) > MOST_MOVES)
    moves = tuple(move_of(old, new, row, before.at) for old, new, row in told[:MOST_MOVES])
    return Changes(moves, len(told), (*notes,), "" if told else _other_change(before, after))


def leading_figure(figures: Figures) -> tuple[Series, str] | None:
    """The one that would be told first if all had moved, with its row."""
    rows = (
        (each, row)
        for each in figures.series
        for row in sorted(each.values, key=lambda row: -abs(each.values[row]))
        if each.kind != "rows"
    )
    return min(rows, key=lambda each: _rank(each[0], *each), default=None)


def counterpart(series: Series, among: Figures) -> Series | None:
    """A model may call a measure something else each time, or write another query for it."""
    same = (each for each in among.series if each.meaning == series.meaning)
    namesakes = (
        each
        for each in among.series
        if (each.name.casefold(), len(each.keys), each.kind) == (series.name.casefold(), len(series.keys), series.kind)
    )
    return next(same, None) or next(namesakes, None)


def move_of(old: Series | None, new: Series, row: str, since: float | None) -> Move:
    was, now = old.values.get(row) if old else None, new.values.get(row)
    if old and old.is_percent != new.is_percent:
        # The other may be a fraction, or be in hundredths already. So both are given as their queries gave them.
        old, new = (each.model_copy(update={"is_percent": False}) for each in (old, new))
    move = Move(
        label=new.label(row),
        before=None if old is None or was is None else old.as_written(was),
        after=None if now is None else new.as_written(now),
        unit="%" if new.is_percent else "",
        since=since,
    )
    # Where the queries differ, a segment's two values need not be of the same rows.
    if old is None or was is None or now is None or old.meaning != new.meaning:
        return move
    if not (account := account_for(now - was, _parts(old, row), _parts(new, row))):
        return move
    if not account.segments:
        return move.model_copy(update={"is_spread": True})
    segments = tuple(Segment(label=each.label, change=new.as_written(each.change)) for each in account.segments)
    return move.model_copy(update={"segments": segments, "by": account.by, "rest": new.as_written(account.rest)})


def _rank(old: Series, new: Series, row: str) -> tuple[bool, ...]:
    """A report's tiles come first, an amount before a count, and then what the text quotes, from the top.

    Among those, a whole comes before its rows, and a sum before a mean.
    """
    if new.place == "tiles":
        return False, bool(row), not new.parts, not new.made_of
    return True, row not in (*old.quoted, *new.quoted), new.place == "body", bool(row), not new.parts


def _parts(series: Series, row: str) -> dict[str, Parts]:
    return {by: rows[row] for by, rows in series.parts.items() if row in rows}


def _moved_rows(old: Series, new: Series) -> list[str]:
    noise = 0 if old.is_exact and new.is_exact else 1e-10

    def has_moved(row: str) -> bool:
        if row in old.values and row in new.values:
            return not isclose(old.values[row], new.values[row], rel_tol=noise)
        # Past the cut it may well be there.
        return not (new if row in old.values else old).is_cut

    rows = filter(has_moved, new.values | old.values)
    return sorted(rows, key=lambda row: -abs(new.values.get(row, 0) - old.values.get(row, 0)))


def _repeats_another(old: Series, new: Series, row: str, moved: list[tuple[Series, Series, str]]) -> bool:
    """A total says nothing new if one row made all of its change, and nor does a count of rows that are each told."""
    if new.kind == "total":
        return sum(f"{each.meaning} in all" == new.meaning for _, each, _ in moved) < 2
    is_quoted = row in (*old.quoted, *new.quoted)
    return new.kind == "rows" and not is_quoted and any(each.kind == "cells" for _, each, _ in moved)


def _other_change(before: Figures, after: Figures) -> str:
    if any(before.digests.get(query, digest) != digest for query, digest in after.digests.items()):
        return "The answer's words have changed." if "" in after.digests else "The rows behind it have changed."
    if {*before.digests.values()} == {*after.digests.values()}:
        return ""
    if lost := [*_unmatched(before, after)]:
        return f"It cannot be compared with the last answer, which gave {listed(lost)}."
    is_compared = any(each.kind == "cells" for each in before.series)
    return "" if is_compared else "The rows behind it have changed."


def _unmatched(before: Figures, after: Figures) -> Iterator[str]:
    return (each.name for each in before.series if each.kind == "cells" and not counterpart(each, after))
