"""The recipe for workbooks."""

from tallyclaw.guided.turn import Steps, Turn


def recipe(turn: Turn) -> Steps | None:
    return None
