"""A result: some code, what it read, and the table that it gave."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tallyclaw.query.arrow import Row, rows_of
from tallyclaw.query.tables import Column


@dataclass(frozen=True)
class Read:
    """A source table or an earlier result, as it was when the code read it."""

    name: str
    kind: Literal["source", "result"]
    fingerprint: str
    """Of a source's file; for an earlier result, its id."""
    columns: tuple[Column, ...]
    origin: str = ""
    """The path of a source's file, or the address of its server."""


@dataclass(frozen=True)
class Computation:
    """How Python came by a table. Each field is one of `Result`'s."""

    code: str
    reads: tuple[Read, ...]
    steps: tuple[str, ...]
    warnings: tuple[str, ...] = ()
    cell_id: str | None = None


@dataclass(frozen=True)
class Result:
    id: str
    name: str
    """What later queries in its chat call it: `result_1`, `result_2`, ..."""
    code: str
    reads: tuple[Read, ...]
    columns: tuple[Column, ...]
    row_count: int
    path: Path
    """Its table, as Parquet."""
    truncated: bool = False
    """The code gave more rows than a result may hold."""
    warnings: tuple[str, ...] = ()
    language: Literal["sql", "python"] = "sql"
    names_are_values: bool = False
    """Its columns may be named after cells, as PIVOT names them."""
    dialect: str = "duckdb"
    portable_code: str = ""
    """The same query in DuckDB's SQL and under the scope's names, where `code` is not."""
    cautions: tuple[str, ...] = ()
    """The warnings without their cell values."""
    definitions: tuple[str, ...] = ()
    """Those of the team that it uses."""
    chat_id: str | None = None
    steps: tuple[str, ...] = ()
    """Of Python: the statements that it rests on, in its own cell or an earlier one."""
    cell_id: str | None = None
    """Of Python: the cell, whose record has its kernel, its seed and its environment."""

    @property
    def duckdb_code(self) -> str:
        return self.portable_code or self.code

    def rows(self, limit: int | None = None) -> list[Row]:
        import pyarrow.parquet

        wanted = self.row_count if limit is None else min(limit, self.row_count)
        rows: list[Row] = []
        with pyarrow.parquet.ParquetFile(self.path) as file:
            batches = file.iter_batches(batch_size=min(max(wanted, 1), 65_536))
            while len(rows) < wanted:
                rows.extend(rows_of(next(batches)))
        return rows[:wanted]
