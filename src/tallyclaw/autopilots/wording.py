"""News in words. All of it is plain text, which each surface must show as such."""

from collections.abc import Iterator, Sequence
from datetime import datetime, tzinfo
from itertools import groupby

from tallyclaw.autopilots.news import Move
from tallyclaw.evidence.cells import show_number


def when(at: float, zone: tzinfo | None) -> str:
    return f"{datetime.fromtimestamp(at, zone):%Y-%m-%d %H:%M}"


def as_a_sentence(move: Move) -> str:
    before, after, unit = move.before, move.after, move.unit
    if before is None or after is None:
        if after is None:
            return f"{move.label} is gone; it was {show_number(before or 0)}{unit}"
        return f"{move.label} is new, at {show_number(after)}{unit}"
    change = float(f"{after - before:.12g}")
    relative = f", {100 * change / before:+,.1f}%" if before > 0 and after >= 0 and not unit else ""
    size = _signed(change) + " points" * bool(unit) + relative * (relative[3:] != "0.0%")
    return f"{move.label} {'rose' if change > 0 else 'fell'} from {_both(before, after, unit)} ({size})"


def lines_of(moves: Sequence[Move], zone: tzinfo | None) -> Iterator[str]:
    for since, group in groupby(moves, lambda each: each.since):
        if since is not None:
            yield f"Since {when(since, zone)}:"
        for move in group:
            parts = [f"{each.label} {_signed(each.change)}" for each in move.segments]
            parts += [f"the rest {_signed(move.rest)}"] * bool(move.rest)
            yield f"{as_a_sentence(move)}." + f" By {move.by}: {'; '.join(parts)}." * bool(parts)


def _signed(change: float) -> str:
    return "+" * (change > 0) + show_number(change)


def _both(before: float, after: float, unit: str) -> str:
    """With as many places as it takes to tell them apart."""
    shown = [show_number(before), show_number(after)]
    for places in range(3, 16):
        if shown[0] == shown[1]:
            shown = [f"{before:,.{places}f}", f"{after:,.{places}f}"]
    return f"{shown[0]}{unit} to {shown[1]}{unit}"
