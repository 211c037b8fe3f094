"""The working copy of a table. Every way to change it writes the log, so no step can change it unseen."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

from tallyclaw.errors import TallyclawError
from tallyclaw.query.catalog import Catalog
from tallyclaw.query.failures import explained
from tallyclaw.query.tables import Column, Table, suggest
from tallyclaw.quoting import quote_name, quote_text
from tallyclaw.sources.duck import connect
from tallyclaw.sources.finding import table_name
from tallyclaw.sources.options import ReadOptions
from tallyclaw.sources.reading import only
from tallyclaw.threads import checkpoint, interruptible

MAX_COLUMNS = 2_000


@dataclass(frozen=True)
class Field(Column):
    sql: str
    """Its name in `cells`, which no name of the user's can clash with."""


class Sheet:
    """In the table `cells`, `place` orders the rows, and `origin` is a row's number in the table as it was read."""

    def __init__(self, catalog: Catalog, table: Table, reading: ReadOptions, folder: Path) -> None:
        self.table = table
        self.reading = reading
        self.step = 0
        """The number that changes are logged under."""
        self.warnings: list[str] = []
        self.spellings: dict[str, set[str]] = {}
        """For each column of `cells`, those that a step has chosen."""
        self.names_are_values = False
        self._limits, self._folder, self._numbers = catalog.engine.limits, folder, count(1)
        self.check_width(len(table.columns))
        router, given = catalog.router, folder / "given.parquet"
        statement = router.statement_here(f"FROM {quote_name(table.name)}", ())
        written = router.write(router.prepared(statement, {}), given)
        if written.truncated:
            raise self.refusal(f"{table.name} has more than {written.row_count:,} rows (the setting query.max_rows).")
        self.fields = [self.new_field(column.name, column.type) for column in written.columns]
        self._connection = connect()
        self.run(f"SET temp_directory = {quote_text(str(folder))}; SET memory_limit = '{self._limits.memory}B'")
        self.run(f"""
            CREATE TABLE cells AS SELECT row_number() OVER () AS place, place AS origin, *
            FROM read_parquet({quote_text(only(given))}, hive_partitioning = false)
                AS given({", ".join(field.sql for field in self.fields)});
            CREATE TABLE log (step INT, origin BIGINT, name VARCHAR, before VARCHAR, after VARCHAR, note VARCHAR)
        """)

    def close(self) -> None:
        self._connection.close()

    def run(self, sql: str, *parameters: Any) -> list[tuple[Any, ...]]:
        with self._explained():
            return self._connection.execute(sql, parameters or None).fetchall()

    def one(self, expression: str) -> Any:
        return self.run(f"SELECT {expression} FROM cells")[0][0]

    def distinct_rows(self) -> int:
        cells = ", ".join(field.sql for field in self.fields)
        return int(self.run(f"SELECT count(*) FROM (SELECT DISTINCT {cells} FROM cells)")[0][0])

    def type_of(self, expression: str) -> str:
        return str(self.run(f"DESCRIBE SELECT {expression} FROM cells")[0][1])

    def field(self, name: str) -> Field:
        """Next month's file may spell a header in another case, or with other punctuation."""
        for key in (str, str.lower, table_name):
            if len(found := [each for each in self.fields if key(each.name) == key(name)]) == 1:
                return found[0]
        advice = suggest(name, [each.name for each in self.fields], noun="columns")
        raise self.refusal(f'{self.table.title or self.table.name} has no column "{name}". {advice}')

    def refusal(self, message: str) -> TallyclawError:
        """For a message that names columns, but quotes no cell."""
        return TallyclawError(message, without_values=None if self.names_are_values else message)

    def check_width(self, columns: int) -> None:
        if columns > MAX_COLUMNS:
            raise self.refusal(f"That is {columns:,} columns, and a table to clean may have {MAX_COLUMNS:,}.")

    def new_field(self, name: str, kind: str) -> Field:
        return Field(name, kind, f"c{next(self._numbers)}")

    def arrange(self, fields: Sequence[Field]) -> None:
        self.check_width(len(fields))
        seen: set[str] = set()
        for field in fields:
            if field.name.lower() in seen:
                raise self.refusal(f'Two columns would be called "{field.name}". Choose another name.')
            seen.add(field.name.lower())
        if not fields:
            raise self.refusal("No column would be left.")
        self.fields = [*fields]

    def swap(self, old: Field, *new: Field) -> None:
        self.arrange([each for field in self.fields for each in (new if field == old else [field])])

    def rewrite(self, field: Field, value: str, joined: str = "") -> None:
        """Gives each cell a new value of the same type."""
        self.run(f"""
            CREATE OR REPLACE TABLE changed AS
            FROM (SELECT place, origin, {field.sql} AS before, ({value})::{field.type} AS after FROM cells {joined})
            WHERE before IS DISTINCT FROM after;
            UPDATE cells SET {field.sql} = changed.after FROM changed WHERE cells.place = changed.place
        """)
        self._log(field.name, "before", "after", "changed")

    def translate(self, field: Field, values: Mapping[str, str | None]) -> None:
        self.run(
            "CREATE OR REPLACE TABLE pairs AS SELECT unnest(?::VARCHAR[]) AS wrong, unnest(?::VARCHAR[]) AS meant",
            [*values],
            [*values.values()],
        )
        value = f"CASE WHEN wrong IS NULL THEN {field.sql}::VARCHAR ELSE meant END"
        self.rewrite(field, value, f"LEFT JOIN pairs ON {field.sql}::VARCHAR = wrong")

    def retype(self, field: Field, value: str, joined: str = "") -> Field:
        """Gives each cell a value of another type. One that is still spelled the same is no change."""
        self.run(f"""
            CREATE OR REPLACE TABLE changed AS
            SELECT place, origin, {field.sql}::VARCHAR AS before, {value} AS after FROM cells {joined}
        """)
        new = replace(field, type=self.run("DESCRIBE SELECT after FROM changed")[0][1])
        self._log(field.name, "before", "after", "changed WHERE before IS DISTINCT FROM after::VARCHAR")
        self.run(f"ALTER TABLE cells ALTER {field.sql} TYPE {new.type} USING NULL")
        self.run(f"UPDATE cells SET {field.sql} = changed.after FROM changed WHERE cells.place = changed.place")
        self.swap(field, new)
        return new

    def derive(self, name: str, value: str, *, before: str, logged: str = "true") -> Field:
        """A new column, which is part of the table once it is arranged."""
        new = self.new_field(name, self.type_of(value))
        self.run(f"ALTER TABLE cells ADD {new.sql} {new.type}")
        self.run(f"ALTER TABLE cells ALTER {new.sql} TYPE {new.type} USING {value}")
        self._log(name, before, new.sql, f"cells WHERE {new.sql} IS NOT NULL AND {logged}")
        return new

    def rename(self, field: Field, name: str) -> None:
        self.swap(field, replace(field, name=name))
        self.run("INSERT INTO log VALUES (?, NULL, ?, ?, ?, 'the header')", self.step, field.name, field.name, name)

    def drop_column(self, field: Field) -> None:
        self.swap(field)
        self._log(field.name, field.sql, "NULL", f"cells WHERE {field.sql} IS NOT NULL")

    def drop_rows(self, why: str) -> None:
        """`why` is SQL for the reason, and NULL for a row that stays. The log keeps all that a dropped row held."""
        whole = ", ".join(f"{quote_text(field.name)}, {field.sql}" for field in self.fields)
        self.run(f"""
            CREATE OR REPLACE TABLE dropped AS FROM (SELECT place, {why} AS why FROM cells) WHERE why IS NOT NULL;
            INSERT INTO log SELECT {self.step}, origin, NULL, json_object({whole}), NULL, why
            FROM cells JOIN dropped USING (place);
            DELETE FROM cells WHERE place IN (SELECT place FROM dropped)
        """)

    def reshape(self, fields: Sequence[Field], query: str) -> None:
        """The query gives `place`, `origin` and the fields. Cells only move, so the log has just the step."""
        self.arrange(fields)
        self.run(f"CREATE OR REPLACE TABLE cells AS {query}")

    def write(self, query: str, name: str) -> tuple[Path, int]:
        path = self._folder / f"{name}.parquet"
        return path, self.run(f"COPY ({query}) TO {quote_text(str(path))} (FORMAT parquet)")[0][0]

    def _log(self, name: str, before: str, after: str, rows: str) -> None:
        self.run(f"INSERT INTO log SELECT {self.step}, origin, {quote_text(name)}, {before}, {after}, NULL FROM {rows}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        checkpoint()
        with explained(self._limits, self._folder), interruptible(self._connection.interrupt):
            yield
