"""The tables of one scope, and the engine that reads them."""

from collections.abc import Sequence

from tallyclaw.errors import UsageError
from tallyclaw.query.engine import EnginePool
from tallyclaw.query.scope import aliases
from tallyclaw.query.tables import Table, suggest


class Catalog:
    def __init__(self, tables: Sequence[Table], pool: EnginePool, warnings: Sequence[str] = ()) -> None:
        self.tables = tuple(tables)
        self.warnings = tuple(warnings)
        self.by_name = aliases(tables)
        self.engine = pool.engine(self.by_name)

    def table(self, name: str) -> Table:
        if table := self.by_name.get(name.strip('" ').lower()):
            return table
        raise UsageError(f'There is no table "{name}". {suggest(name, self.names, noun="tables")}')

    @property
    def names(self) -> list[str]:
        return [table.name for table in self.tables]
