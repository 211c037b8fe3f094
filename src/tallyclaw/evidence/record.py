"""A chat's results. Running a query adds one, which later queries can read by name."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlglot import exp

from tallyclaw.errors import QueryError, UsageError
from tallyclaw.evidence.figures.figure import Figure
from tallyclaw.evidence.results import Computation, Read, Result
from tallyclaw.query.arrow import Row, rows_of
from tallyclaw.query.catalog import Catalog
from tallyclaw.query.defined import with_definitions
from tallyclaw.query.doubts import doubts_shown
from tallyclaw.query.failures import UnknownColumn
from tallyclaw.query.finding import values_within
from tallyclaw.query.guard import Refused
from tallyclaw.query.tables import Column, suggest
from tallyclaw.query.traps.finding import traps_in
from tallyclaw.store.home import Records
from tallyclaw.store.results import ResultRow

if TYPE_CHECKING:
    import pyarrow


class Evidence:
    def __init__(self, catalog: Catalog, records: Records, chat_id: str | None) -> None:
        self.catalog = catalog
        self._records = records
        self._chat_id = chat_id
        self.stand_ins: Mapping[str, Result] = {}
        """In a replay, what the old names of results now mean."""

    def results(self) -> list[Result]:
        return results_of(self._records, self._chat_id)

    def confined_to(self, tables: Sequence[str]) -> "Evidence":
        return _Confined(self.catalog.only(tables), self._records, self._chat_id)

    def result(self, name: str) -> Result:
        results = self.results()
        if found := next((each for each in results if name.strip().lower() in (each.name, each.id)), None):
            return found
        raise UsageError(
            f'There is no result "{name}". {suggest(name, [each.name for each in results], noun="results")}'
        )

    def query(self, sql: str, *, here: bool = False, by_code: bool = False) -> Result:
        """`here` runs it in DuckDB, even if all of its tables are on one server. Code may name columns after cells."""
        with self._records.files.draft() as draft:
            record = self.write(sql, draft, here=here)
            record["names_are_values"] |= by_code
            file = self._records.files.keep(draft)
        return _result(self._records, self._records.results.add(self._chat_id, file, record))

    def write(self, sql: str, target: Path, *, here: bool = False, finds_traps: bool = True) -> dict[str, Any]:
        """Runs a query into a file, and returns what a result would record of it."""
        router, earlier = self.catalog.router, self._earlier()
        parse = router.statement_here if here else router.statement
        statement = parse(sql, earlier)
        reads = tuple(self._read(name, earlier.get(name)) for name in dict.fromkeys(statement.names))
        columns = [column for read in reads for column in read.columns]
        defined, definitions = with_definitions(statement.tree, self.catalog.definitions, columns)
        if defined is not statement.tree and defined != statement.tree:
            statement = parse(defined.sql(statement.dialect), earlier)
        tables = [self.catalog.table(read.name) for read in reads if read.kind == "source"]
        doubts = doubts_shown(statement.tree, tables)
        results = {name: earlier[name] for name in statement.names if name in earlier}
        names_are_values = bool(statement.tree.find(exp.Pivot)) or any(
            each.names_are_values for each in results.values()
        )
        prepared = router.prepared(statement, {name: (each.path, each.columns) for name, each in results.items()})
        try:
            written = router.write(prepared, target)
        except QueryError as error:
            raise _with_advice(error, reads, names_are_values=names_are_values) from error
        traps = traps_in(prepared, router) if finds_traps else []
        cuts = [f"Only the first {written.row_count:,} rows were kept (query.max_rows)."] * written.truncated
        return {
            **asdict(written),
            "code": statement.code,
            "language": "sql",
            "dialect": statement.dialect,
            "portable_code": statement.tree.sql("duckdb") if any(table.live for table in tables) else "",
            "reads": [asdict(read) for read in reads],
            "warnings": [*self.catalog.warnings, *doubts, *map(str, traps), *cuts],
            "cautions": [trap.caution for trap in traps],
            "definitions": definitions,
            "names_are_values": names_are_values,
        }

    def add_computed(self, rows: "Path | pyarrow.Table", how: Computation, *, truncated: bool = False) -> Result:
        """`rows` passes through the engine, so that what is kept is a file of our own writing."""
        with self._records.files.draft() as draft:
            written = self.catalog.engine.write("FROM computed", draft, beside={"computed": rows})
            file = self._records.files.keep(draft)
        record = asdict(written) | asdict(how) | {"language": "python", "truncated": truncated or written.truncated}
        # Code can name a column anything.
        record["names_are_values"] = True
        return _result(self._records, self._records.results.add(self._chat_id, file, record))

    def peek(self, query: exp.Select) -> tuple[tuple[Column, ...], list[Row]]:
        """For our own small queries in DuckDB's SQL. They pass the guard, and leave no result."""
        import pyarrow.parquet

        router, earlier = self.catalog.router, self._earlier()
        statement = router.statement(query.sql("duckdb"), earlier, is_duckdb=True)
        read = {name: (each.path, each.columns) for name, each in earlier.items() if name in statement.names}
        with self._records.files.draft() as draft:
            written = router.write(router.prepared(statement, read), draft)
            with pyarrow.parquet.ParquetFile(draft) as file:
                return written.columns, list(rows_of(file.read()))

    def translated(self, sql: str) -> str:
        """DuckDB's SQL as `query` wants it, which for a server's tables is in that server's dialect."""
        try:
            return self.catalog.router.translated(sql, self._earlier())
        except Refused:
            return sql

    def check(self, text: str, questions: Sequence[str], among: Collection[str] | None = None) -> list[Figure]:
        """`among` are the ids of the only results that a figure may quote."""
        from tallyclaw.evidence.figures.check import check_figures

        @cache
        def values_in(table: str) -> dict[str, list[str]]:
            known = self.catalog.by_name.get(table)
            return values_within(self.catalog.engine, known, text) if known else {}

        def lookup(tables: Collection[str]) -> dict[str, list[str]]:
            return {column.lower(): values for table in tables for column, values in values_in(table).items()}

        return check_figures(text, questions=questions, results=self.results(), lookup=lookup, among=among)

    def _earlier(self) -> dict[str, Result]:
        own = {result.name: result for result in self.results() if result.name not in self.catalog.by_name}
        return own | {**self.stand_ins}

    def _read(self, name: str, earlier: Result | None) -> Read:
        if earlier:
            return Read(name, "result", earlier.id, earlier.columns)
        table = self.catalog.table(name)
        return Read(name, "source", table.fingerprint, table.columns, table.origin)


class _Confined(Evidence):
    """It has only the results that SQL made of its own tables, and of each other."""

    def results(self) -> list[Result]:
        own: dict[str, Result] = {}
        for result in super().results():
            are_own = [
                read.fingerprint in own if read.kind == "result" else read.name in self.catalog.by_name
                for read in result.reads
            ]
            if result.language == "sql" and are_own and all(are_own):
                own[result.id] = result
        return [*own.values()]


def results_of(records: Records, chat_id: str | None) -> list[Result]:
    return [_result(records, row) for row in records.results.of_chat(chat_id)]


def result_of(records: Records, result_id: str) -> Result:
    return _result(records, records.results.get(result_id))


def reads_in(record: dict[str, Any]) -> tuple[Read, ...]:
    return tuple(Read(**read | {"columns": _columns(read["columns"])}) for read in record["reads"])


def _result(records: Records, row: ResultRow) -> Result:
    record = row.record
    return Result(
        id=row.id,
        chat_id=row.chat_id,
        name=f"result_{row.number}",
        code=record["code"],
        language=record["language"],
        reads=reads_in(record),
        columns=_columns(record["columns"]),
        row_count=record["row_count"],
        path=records.files.path(row.file),
        truncated=record["truncated"],
        warnings=tuple(record["warnings"]),
        names_are_values=record["names_are_values"],
        dialect=record.get("dialect", "duckdb"),
        portable_code=record.get("portable_code", ""),
        cautions=tuple(record.get("cautions", ())),
        definitions=tuple(record.get("definitions", ())),
        steps=tuple(record.get("steps", ())),
        cell_id=record.get("cell_id"),
    )


def _columns(stored: list[dict[str, str]]) -> tuple[Column, ...]:
    return tuple(Column(**column) for column in stored)


def _with_advice(error: QueryError, reads: tuple[Read, ...], *, names_are_values: bool) -> QueryError:
    if isinstance(error, UnknownColumn):
        known = [column.name for read in reads for column in read.columns]
        exists = error.name.lower() in map(str.lower, known)
        advice = (
            "It is not in the table or subquery named there." if exists else suggest(error.name, known, noun="columns")
        )
        error = UnknownColumn(error.name, advice)
    return QueryError(str(error)) if names_are_values else error
