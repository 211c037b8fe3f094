"""The recipe for documents."""

from tallyclaw.guided.turn import Steps, Turn


def recipe(turn: Turn) -> Steps | None:
    return None
