"""What the data tools show to people."""

from tallyclaw.evidence.figures.figure import Figure
from tallyclaw.store.events import Event


class ResultMade(Event):
    kind = "result_made"
    result_id: str
    name: str
    row_count: int


class FileSaved(Event):
    kind = "file_saved"
    path: str


class FiguresChecked(Event):
    """Of the answer that follows it."""

    kind = "figures_checked"
    figures: tuple[Figure, ...]
