"""Which reader a file gets."""

from pathlib import Path

from tallyclaw.sources.delimited import read_delimited
from tallyclaw.sources.reading import Reader, Unreadable
from tallyclaw.sources.sqlite_files import read_sqlite
from tallyclaw.sources.typed_files import read_json, read_parquet
from tallyclaw.sources.workbooks import read_workbook

_BY_SUFFIX: dict[str, Reader] = {
    **dict.fromkeys((".csv", ".tsv", ".tab"), read_delimited),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), read_json),
    **dict.fromkeys((".parquet", ".pq"), read_parquet),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), read_workbook),
    **dict.fromkeys((".sqlite", ".sqlite3", ".db"), read_sqlite),
}
_BY_SIGNATURE: dict[bytes, Reader] = {b"SQLite format 3\0": read_sqlite, b"PAR1\x15": read_parquet}


def is_data_file(path: Path) -> bool:
    """Whether a folder or a glob takes it in. `~$` marks the lock file of a workbook that is open."""
    return path.suffix.lower() in _BY_SUFFIX and not path.name.startswith((".", "~$")) and path.is_file()


def reader_for(path: Path) -> Reader:
    with path.open("rb") as file:
        start = file.read(4096)
    if not start.removeprefix(b"\xef\xbb\xbf").strip():
        raise Unreadable("the file is empty")
    for signature, reader in _BY_SIGNATURE.items():
        if start.startswith(signature):
            return reader
    reader = _BY_SUFFIX.get(path.suffix.lower(), read_delimited)
    if reader in (read_delimited, read_json) and not start.startswith((b"\xff\xfe", b"\xfe\xff")):
        control = sum(byte < 9 or 14 <= byte < 26 for byte in start)
        if start.startswith(b"%PDF") or control > len(start) / 100:
            raise Unreadable("it is a binary file, not CSV, TSV, Parquet, JSON, xlsx or SQLite")
    return reader
