"""A chat's results. Running a query adds one, which later queries can read by name."""

from collections.abc import Collection, Sequence
from dataclasses import asdict
from functools import cache

from sqlglot import exp

from tallyclaw.errors import QueryError, UsageError
from tallyclaw.evidence.figures.check import check_figures
from tallyclaw.evidence.figures.figure import Figure
from tallyclaw.evidence.results import Read, Result
from tallyclaw.query.catalog import Catalog
from tallyclaw.query.failures import UnknownColumn
from tallyclaw.query.finding import values_within
from tallyclaw.query.guard import parse_query, tables_read
from tallyclaw.query.tables import Column, suggest
from tallyclaw.store.home import Records
from tallyclaw.store.results import ResultRow


class Evidence:
    def __init__(self, catalog: Catalog, records: Records, chat_id: str | None) -> None:
        self.catalog = catalog
        self._records = records
        self._chat_id = chat_id

    def results(self) -> list[Result]:
        return results_of(self._records, self._chat_id)

    def result(self, name: str) -> Result:
        results = self.results()
        if found := next((each for each in results if name.strip().lower() in (each.name, each.id)), None):
            return found
        raise UsageError(
            f'There is no result "{name}". {suggest(name, [each.name for each in results], noun="results")}'
        )

    def query(self, sql: str) -> Result:
        earlier = {result.name: result for result in self.results() if result.name not in self.catalog.by_name}
        query = parse_query(sql)
        names = tables_read(query, {*self.catalog.by_name, *earlier}, offered=[*self.catalog.names, *earlier])
        reads = tuple(self._read(name, earlier.get(name)) for name in names)
        beside = {name: earlier[name].path for name in names if name in earlier}
        names_are_values = bool(query.find(exp.Pivot)) or any(earlier[name].names_are_values for name in beside)
        with self._records.files.draft() as draft:
            try:
                written = self.catalog.engine.write(sql, draft, beside=beside)
            except QueryError as error:
                raise _with_advice(error, reads, names_are_values=names_are_values) from error
            file = self._records.files.keep(draft)
        warnings = [f"Only the first {written.row_count:,} rows were kept (query.max_rows)."] * written.truncated
        record = {
            **asdict(written),
            "code": sql,
            "language": "sql",
            "reads": [asdict(read) for read in reads],
            "warnings": [*self.catalog.warnings, *warnings],
            "names_are_values": names_are_values,
        }
        return _result(self._records, self._records.results.add(self._chat_id, file, record))

    def check(self, text: str, questions: Sequence[str]) -> list[Figure]:
        @cache
        def values_in(table: str) -> dict[str, list[str]]:
            known = self.catalog.by_name.get(table)
            return values_within(self.catalog.engine, known, text) if known else {}

        def lookup(tables: Collection[str]) -> dict[str, list[str]]:
            return {column.lower(): values for table in tables for column, values in values_in(table).items()}

        return check_figures(text, questions=questions, results=self.results(), lookup=lookup)

    def _read(self, name: str, earlier: Result | None) -> Read:
        if earlier:
            return Read(name, "result", earlier.id, earlier.columns)
        table = self.catalog.table(name)
        return Read(name, "source", table.fingerprint, table.columns)


def results_of(records: Records, chat_id: str | None) -> list[Result]:
    return [_result(records, row) for row in records.results.of_chat(chat_id)]


def _result(records: Records, row: ResultRow) -> Result:
    record = row.record
    return Result(
        id=row.id,
        name=f"result_{row.number}",
        code=record["code"],
        language=record["language"],
        reads=tuple(Read(**read | {"columns": _columns(read["columns"])}) for read in record["reads"]),
        columns=_columns(record["columns"]),
        row_count=record["row_count"],
        path=records.files.path(row.file),
        truncated=record["truncated"],
        warnings=tuple(record["warnings"]),
        names_are_values=record["names_are_values"],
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
