"""The recipe for cleaning."""

from tallyclaw.guided.turn import Steps, Turn


def recipe(turn: Turn) -> Steps | None:
    return None
