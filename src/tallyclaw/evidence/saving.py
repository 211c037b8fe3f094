"""A whole result as a file."""

import csv
import json
import shutil
from collections.abc import Callable, Collection, Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

from tallyclaw.errors import UsageError
from tallyclaw.evidence.cells import json_cell
from tallyclaw.evidence.results import Result
from tallyclaw.query.arrow import Row, rows_of
from tallyclaw.store.files import written_whole

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def check_result_path(path: Path) -> None:
    check_target(path, _WRITERS, "a result")


def check_target(path: Path, suffixes: Collection[str], what: str) -> None:
    """Refuse a path that cannot be saved to, before any work is spent on what would go there."""
    if path.suffix.lower() not in suffixes:
        *others, last = suffixes
        raise UsageError(f"Cannot save {what} as {path.name}: the name must end in {', '.join(others)} or {last}.")
    if not path.parent.is_dir():
        raise UsageError(f"Cannot save {path.name}: there is no folder {path.parent}.")
    if path.is_dir():
        raise UsageError(f"Cannot save {what} as {path}: that is a folder.")


def save_result(result: Result, path: Path) -> None:
    """Write every row in the format that the suffix names. On any failure, an existing file stays as it was."""
    check_result_path(path)
    with written_whole(path) as draft:
        _WRITERS[path.suffix.lower()](result, draft)


def _rows(result: Result) -> Iterator[Row]:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(result.path) as file:
        for batch in file.iter_batches(batch_size=8_192):
            yield from rows_of(batch)


def _write_delimited(result: Result, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t" if path.suffix.lower() == ".tsv" else ",")
        writer.writerow(delimited_cell(column.name) for column in result.columns)
        writer.writerows(map(delimited_cell, row) for row in _rows(result))


def delimited_cell(value: Any) -> Any:
    match value:
        case str() if value.startswith(_FORMULA_STARTS):
            return f"'{value}"
        case bool():
            return "true" if value else "false"
        case Decimal():
            return f"{value:f}"
        case list() | dict():
            return json.dumps(json_cell(value), ensure_ascii=False)
        case bytes():
            return value.hex()
        case _:
            return value


def _write_parquet(result: Result, path: Path) -> None:
    shutil.copyfile(result.path, path)


def _write_workbook(result: Result, path: Path) -> None:
    from tallyclaw.evidence.workbook import write_workbook

    write_workbook(result, _rows(result), path)


_WRITERS: dict[str, Callable[[Result, Path], None]] = {
    ".csv": _write_delimited,
    ".tsv": _write_delimited,
    ".parquet": _write_parquet,
    ".xlsx": _write_workbook,
}
