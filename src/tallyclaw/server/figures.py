"""A text cut into parts at its figures, so that the console can mark each one."""

from collections.abc import Sequence

from tallyclaw.evidence.figures.figure import Figure, Status
from tallyclaw.evidence.marks import without_ticks
from tallyclaw.server.services import View


class FigureView(View):
    text: str
    status: Status
    reason: str
    result_id: str | None
    column: str | None
    """None for a row count, and for what is derived."""
    row: int | None
    formula: str | None
    operands: list[int]
    """The places, among the answer's figures, of those that it is derived from."""


class Part(View):
    """The parts, joined, are the answer's Markdown."""

    text: str
    figure: int | None = None


def parts_of(text: str, figures: Sequence[Figure]) -> list[Part]:
    parts, start = [], 0
    for place, figure in enumerate(figures):
        if figure.status is not Status.GIVEN and figure.start >= start:
            # Emphasis may close between a number and its percent sign.
            end = figure.end if {*"*_`~"} & {*text[figure.end : figure.mark_at]} else figure.mark_at
            parts += [
                Part(text=without_ticks(text[start : figure.start])),
                Part(text=text[figure.start : end], figure=place),
            ]
            start = end
    return [*parts, Part(text=without_ticks(text[start:]))]


def figure_view(figure: Figure, figures: Sequence[Figure]) -> FigureView:
    bound = figure.binding
    starts = [each.start for each in figures]
    return FigureView(
        text=figure.text,
        status=figure.status,
        reason=figure.reason,
        result_id=figure.result_id,
        column=bound.column if bound else None,
        row=bound.row if bound else None,
        formula=bound.formula if bound else None,
        operands=[starts.index(start) for start in bound.operands if start in starts] if bound else [],
    )
