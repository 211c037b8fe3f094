"""An answer with a mark after each figure."""

import re
from collections.abc import Sequence

from tallyclaw.evidence.figures.figure import Figure, Status

TICK, LIGHT_TICK, WARNING = "✓", "°", "⚠"
_MARKS = {Status.VERIFIED: TICK, Status.DERIVED: TICK, Status.COMPUTED: LIGHT_TICK, Status.UNVERIFIED: WARNING}
_LOOKS_LIKE_A_TICK = re.compile("[✓✔✅☑🗸]\ufe0f?|&(?:check|checkmark|#0*1000[34]|#[xX]0*271[34]);")


def without_ticks(text: str) -> str:
    """Only code may give one."""
    return _LOOKS_LIKE_A_TICK.sub("", text)


def marked(text: str, figures: Sequence[Figure]) -> str:
    pieces, start = [], 0
    for figure in sorted(figures, key=lambda figure: figure.mark_at):
        if mark := _MARKS.get(figure.status):
            pieces += [without_ticks(text[start : figure.mark_at]), f"\xa0{mark}"]
            start = figure.mark_at
    return "".join([*pieces, without_ticks(text[start:])])
