"""What every kind of server offers."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from tallyclaw.settings import QuerySettings
from tallyclaw.sources.reading import Reference

if TYPE_CHECKING:
    import pyarrow


@dataclass(frozen=True)
class Listed:
    """A table or a view, as its server describes it."""

    schema: str
    name: str
    is_in_default_schema: bool
    columns: tuple[tuple[str, str], ...]
    """Each with the nearest of DuckDB's types."""
    references: tuple[Reference, ...] = ()
    description: str = ""
    column_notes: tuple[tuple[str, str], ...] = ()


class Server(Protocol):
    address: str
    """Without its secrets."""
    product: str
    dialect: str
    """As sqlglot calls it."""
    is_tested: bool

    def tables(self) -> list[Listed]: ...

    def fetch(self, sql: str, limits: QuerySettings, *, functions: Collection[str] = ()) -> "pyarrow.Table":
        """One row more than `limits.max_rows` at most. `functions` are those that the guard could not vouch for."""
        ...

    def close(self) -> None: ...
