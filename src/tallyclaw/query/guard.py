"""Lets through one query that only reads the tables in scope. The engine is locked down behind it as well."""

import logging
import re
from collections.abc import Collection

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError

from tallyclaw.errors import QueryError
from tallyclaw.query.tables import suggest

MAX_SQL_CHARACTERS = 100_000

_QUERIES = (exp.Query, exp.Values, exp.Pivot, exp.Describe, exp.Summarize)
_CHANGES = (
    *(exp.DML, exp.DDL, exp.Copy, exp.Into, exp.Drop, exp.Alter, exp.Command, exp.Set, exp.Pragma, exp.Attach),
    *(exp.Lock, exp.QueryTransform, exp.NextValueFor),
)
_TABLE_FUNCTIONS = {
    "explode",
    "exploding_generate_series",
    "generate_series",
    "json_each",
    "json_tree",
    "range",
    "unnest",
}
_REACHES_OUTSIDE = re.compile(
    "current_setting|getenv|getvariable|nextval|setseed|sleep_ms|write_log"
    r"|(pg|lo|dblink|txid|sys|xp)_\w+|dblink|set_config|setval|\w+_to_xml\w*|ts_stat|ts_rewrite"
    r"|load_\w+|sleep|benchmark|\w+_(all_)?locks?|\w+_wait|readfile|writefile|edit|open(rowset|query|datasource)"
    "|(try_)?reflect|java_method|identifier"
)

# It warns on standard error of each statement that it does not know, which we then refuse anyway.
logging.getLogger("sqlglot").setLevel(logging.ERROR)


class Refused(QueryError):
    """Says nothing but what the query itself says."""

    def __init__(self, message: str) -> None:
        super().__init__(message, without_values=message)


def parse_query(sql: str, dialect: str = "duckdb") -> exp.Expr:
    if len(sql) > MAX_SQL_CHARACTERS:
        raise Refused(f"The query is longer than {MAX_SQL_CHARACTERS:,} characters.")
    try:
        parsed = sqlglot.parse(sql, dialect=dialect)
    except RecursionError as error:
        raise Refused("The query is nested too deeply. Name its parts with WITH.") from error
    except SqlglotError as error:
        raise Refused(f"The query is not valid SQL{_place(error)}.") from error
    statements = [each for each in parsed if each is not None and not isinstance(each, exp.Semicolon)]
    if len(statements) != 1:
        raise Refused("Refused: give one statement at a time." if statements else "The query is empty.")
    [query] = statements
    # A server would take DESCRIBE ANALYZE as leave to run what follows, and `@x := 1` outlives its query.
    is_for_a_server = dialect != "duckdb"
    kinds, changes = (
        ((exp.Query,), (*_CHANGES, exp.Parameter, exp.SessionParameter, exp.Hint))
        if is_for_a_server
        else (_QUERIES, _CHANGES)
    )
    if not isinstance(query, kinds) or query.find(*changes):
        raise Refused("Refused: only queries that read can run, such as SELECT.")
    return query


def tables_read(query: exp.Expr, in_scope: Collection[str], *, offered: Collection[str]) -> list[str]:
    """The names in scope that the query reads. It is refused if it reads anything else."""
    for function in query.find_all(exp.Func):
        _check_function(function)
    if any(isinstance(summary.this, exp.Literal) for summary in query.find_all(exp.Summarize)):
        raise Refused("Refused: a query cannot open files. Name a table.")
    names = []
    for name in map(name_of, source_tables(query)):
        if name not in in_scope:
            raise Refused(f'There is no table "{name}" in scope. {suggest(name, offered, noun="tables")}')
        names.append(name)
    return list(dict.fromkeys(names))


def source_tables(query: exp.Expr) -> list[exp.Table]:
    tables = query.find_all(exp.Table)
    return [each for each in tables if not isinstance(each.this, exp.Func) and (each.db or not _names_a_cte(each))]


def name_of(table: exp.Table) -> str:
    return ".".join(part.name for part in table.parts).lower().removeprefix("main.")


def unknown_functions(query: exp.Expr) -> set[str]:
    return {function.name.lower() for function in query.find_all(exp.Anonymous)} - {"random", "clock_timestamp"}


def _check_function(function: exp.Func) -> None:
    name = (function.name if isinstance(function, exp.Anonymous) else function.sql_name()).lower()
    holder = function.parent.parent if isinstance(function.parent, exp.Dot) else function.parent
    gives_rows = isinstance(holder, exp.Table | exp.Lateral) and function.arg_key in ("this", "expression")
    if _REACHES_OUTSIDE.fullmatch(name) or (gives_rows and name not in _TABLE_FUNCTIONS):
        raise Refused(f"Refused: {name}() reaches outside the tables in scope.")


def _names_a_cte(table: exp.Table) -> bool:
    """A CTE is visible in its query's body, in the CTEs after it, and in itself only if it is recursive."""
    node: exp.Expr = table
    while (parent := node.parent) is not None:
        if isinstance(parent, exp.With):
            visible = parent.expressions if parent.recursive else parent.expressions[: node.index or 0]
        else:
            clause = parent.args.get("with_")
            visible = clause.expressions if clause and clause is not node else []
        if any(cte.alias.lower() == table.name.lower() for cte in visible):
            return True
        node = parent
    return False


def _place(error: SqlglotError) -> str:
    if not isinstance(error, ParseError) or not error.errors:
        return ": a quote or a comment is left open"
    first = error.errors[0]
    return f' near "{" ".join(str(first["highlight"]).split())[:40]}" (line {first["line"]})'
