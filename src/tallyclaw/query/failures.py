"""DuckDB's errors in one line, each with a twin that holds no cell value."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from tallyclaw.errors import QueryError
from tallyclaw.settings import QuerySettings
from tallyclaw.sources.duck import first_line, raise_if_disk_is_full

_BEFORE_ANY_ROW_IS_READ = ("Binder", "Catalog", "Parser", "Permission")


class UnknownColumn(QueryError):
    def __init__(self, name: str, advice: str = "") -> None:
        message = f'There is no column "{name}". {advice}'.strip()
        super().__init__(message, without_values=message)
        self.name = name


def timed_out(limits: QuerySettings) -> QueryError:
    return _past_a_limit(f"The query ran past its limit of {limits.timeout:g} seconds (the setting query.timeout).")


def too_much(limits: QuerySettings) -> QueryError:
    return _past_a_limit(
        f"The server's answer is larger than {limits.memory.human_readable()} (the setting query.memory). "
        "Filter or group it there."
    )


@contextmanager
def explained(limits: QuerySettings, scratch: Path) -> Iterator[None]:
    import pyarrow

    try:
        yield
    # An error in the middle of a stream arrives through Arrow, with DuckDB's words.
    except (duckdb.Error, pyarrow.ArrowException, OSError, UnicodeError) as error:
        raise_if_disk_is_full(error, scratch.parent)
        raise _translated(error, limits) from error


def _translated(error: Exception, limits: QuerySettings) -> QueryError:
    text = str(error)
    kind = named[1] if (named := re.match(r"([\w ]+?) Error:", text)) else "query"
    if kind.lower() == "interrupt" and re.search(r"execution time|timeout|timed out", text, re.IGNORECASE):
        return timed_out(limits)
    if kind == "Out of Memory":
        return _past_a_limit(
            f"The query needs more than its {limits.memory.human_readable()} of memory (the setting query.memory)."
        )
    if kind not in _BEFORE_ANY_ROW_IS_READ:
        return QueryError(
            f"The query failed: {first_line(error)}.",
            without_values=f"The query failed on some value ({kind} error). TRY_CAST or try() gives NULL instead.",
        )
    if column := re.search(
        r'(?:Referenced column|does not have a column named) "(.+?)"(?: not found| was not|\n|$)', text
    ):
        return UnknownColumn(column[1])
    hint = re.search(r"^Did you mean .*", text, re.MULTILINE)
    message = f"The query failed: {first_line(error)}. {hint[0] if hint else ''}".strip()
    return QueryError(message, without_values=message)


def _past_a_limit(message: str) -> QueryError:
    return QueryError(message, without_values=message)
