"""The record of one run of one cell."""

from pydantic import BaseModel

from tallyclaw.evidence.results import Read
from tallyclaw.notebooks.outputs import Output
from tallyclaw.store.events import Event
from tallyclaw.store.home import Records


class Cell(BaseModel, frozen=True, defer_build=True):
    id: str
    code: str
    kernel: str
    count: int
    """The cells before it are those of its kernel with a lower count."""
    seed: int
    environment: tuple[str, ...]
    outputs: list[Output]
    failed_at: int | None
    """The line at which it failed. 0 if none of it can be relied on."""
    cause: str
    """The limit or the crash that ended it."""
    note: str
    """That its kernel was new, where the chat had had another."""
    reads: tuple[Read, ...]
    queries: dict[str, str]
    result_ids: tuple[str, ...]
    draws_typed_data: bool

    @property
    def failed(self) -> bool:
        return self.failed_at is not None or bool(self.cause)


class CellRan(Event):
    kind = "cell_ran"
    cell_id: str


class NotebookChosen(Event):
    """None goes back to the chat's own."""

    kind = "notebook_chosen"
    path: str | None


def cell_of(records: Records, cell_id: str) -> Cell:
    return Cell.model_validate_json(records.cells.get(cell_id))
