"""News in words. All of it is plain text, which each surface must show as such."""

from collections.abc import Iterator, Sequence
from datetime import datetime, tzinfo
from itertools import groupby

from tallyclaw.autopilots.news import Move
from tallyclaw.evidence.cells import show_number


def when(at: float, zone: tzinfo | None) -> str:
    return f"{datetime.fromtimestamp(at, zone):%Y-%m-%d %H:%M}"


def as_a_sentence(move: Move, *, is_brief: bool = False) -> str:
    before, after, unit = move.before, move.after, move.unit
    if after is None:
        return f"{move.label} is gone" + f"; it was {show_number(before or 0)}{unit}" * (not is_brief)
    if before is None:
        return f"{move.label} is new, at {show_number(after)}{unit}"
    change, (was, now) = float(f"{after - before:.12g}"), _told_apart(before, after)
    sizes = [_signed(change) + " points" * bool(unit)]
    if not unit and before > 0 <= after and abs(change) >= before / 1000:
        sizes.append(f"{100 * change / before:+,.1f}%")
    went = f"{move.label} {'rose' if change > 0 else 'fell'}"
    if is_brief:
        return f"{went} to {now}{unit} ({sizes[-1]})"
    return f"{went} from {was}{unit} to {now}{unit} ({', '.join(sizes)})"


def lines_of(moves: Sequence[Move], zone: tzinfo | None) -> Iterator[str]:
    for since, group in groupby(moves, lambda each: each.since):
        if since is not None:
            yield f"Since {when(since, zone)}:"
        for move in group:
            parts = [f"{each.label} {_signed(each.change)}" for each in move.segments]
            parts += [f"the rest {_signed(move.rest)}"] * bool(move.rest)
            account = f" By {move.by}: {'; '.join(parts)}." if parts else " No segment stands out." * move.is_spread
            yield f"{as_a_sentence(move)}.{account}"


def _signed(change: float) -> str:
    return "+" * (change > 0) + show_number(change)


def _told_apart(before: float, after: float) -> list[str]:
    """With as many places as that takes."""
    shown = [show_number(before), show_number(after)]
    for places in range(3, 16):
        if shown[0] == shown[1]:
            shown = [f"{before:,.{places}f}", f"{after:,.{places}f}"]
    return shown
