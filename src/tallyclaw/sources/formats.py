"""Which reader a file gets. Its first bytes outrank its name, since exports often have the wrong suffix."""

from collections.abc import Iterator
from pathlib import Path

from tallyclaw.sources import archives
from tallyclaw.sources.delimited.reader import read_delimited
from tallyclaw.sources.documents.readers import read_docx, read_html, read_image, read_markdown, read_pdf
from tallyclaw.sources.json_files import read_json
from tallyclaw.sources.plugged import plugin_for, reader_of
from tallyclaw.sources.reading import Found, Job, Reader, Unreadable
from tallyclaw.sources.sqlite_files import read_sqlite
from tallyclaw.sources.typed_files import read_duckdb, read_parquet
from tallyclaw.sources.workbooks import read_workbook

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_OF_TEXT: dict[str, Reader] = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), read_json),
    **dict.fromkeys((".html", ".htm"), read_html),
    **dict.fromkeys((".md", ".markdown"), read_markdown),
}
_DATA = {".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson", ".parquet", ".pq", *_WORKBOOKS}
_DATA |= {".sqlite", ".sqlite3", ".db", ".duckdb", ".pdf", ".docx"}
OUR_SUFFIXES = {"", ".txt", ".zip", ".gz", ".png", ".jpg", ".jpeg", ".tif", ".tiff", *_DATA, *_OF_TEXT}
"""No plugin is looked for, or asked, about these."""
_BY_SIGNATURE: dict[bytes, Reader] = {
    b"SQLite format 3\0": read_sqlite,
    b"PAR1\x15": read_parquet,
    b"%PDF-": read_pdf,
    b"\xd0\xcf\x11\xe0": read_workbook,
    **dict.fromkeys((b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*"), read_image),
}
_CONTROLS = bytes([*range(1, 9), *range(14, 26)])
"""NUL is left out, because UTF-16 is full of it."""


def is_data_name(name: str) -> bool:
    """`~$` marks the lock file of a workbook that is open."""
    suffix = Path(name).suffix.lower()
    return not name.startswith((".", "~$")) and (suffix in _DATA or _plugged_reader(suffix) is not None)


def is_data_file(path: Path) -> bool:
    """Whether a folder takes it in. Pictures, pages and notes are read only when they are asked for."""
    return (is_data_name(path.name.removesuffix(".gz")) or path.suffix.lower() == ".zip") and path.is_file()


def reader_for(path: Path) -> Reader:
    return _plugged_reader(path.suffix.lower()) or _own_reader(path)


def _plugged_reader(suffix: str) -> Reader | None:
    plugin = None if suffix in OUR_SUFFIXES else plugin_for(suffix)
    return reader_of(plugin, suffix) if plugin else None


def _own_reader(path: Path) -> Reader:
    with path.open("rb") as file:
        start = file.read(4096)
    if not start.removeprefix(b"\xef\xbb\xbf").strip() and len(start) < 4096:
        raise Unreadable("the file is empty")
    if start.startswith(b"PK\x03\x04"):
        return _reader_of_zip(path)
    if start.startswith(b"\x1f\x8b"):
        return read_gzip
    if start[8:12] == b"DUCK" and b"\0" in start[12:20]:
        return read_duckdb
    if start.startswith(b"\xd0\xcf\x11\xe0") and path.suffix.lower() in (".docx", ".doc"):
        raise Unreadable("it is locked with a password, or in Word's old format. Save a copy as .docx, without one")
    for signature, reader in _BY_SIGNATURE.items():
        if start.startswith(signature):
            return reader
    controls = len(start) - len(start.translate(None, _CONTROLS))
    if controls > len(start) / 100 and start[:2] not in (b"\xff\xfe", b"\xfe\xff"):
        raise Unreadable("it is damaged, or a binary file of no kind that can be read")
    if path.suffix.lower() in (".pdf", ".docx", ".parquet", ".zip"):
        raise Unreadable(f"it is damaged, or no {path.suffix.lower()} file")
    if path.suffix.lower() in _WORKBOOKS and start.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"<"):
        return read_html
    return _OF_TEXT.get(path.suffix.lower(), read_delimited)


def _reader_of_zip(path: Path) -> Reader:
    with archives.open_zip(path) as archive:
        names = set(archive.namelist())
    if "word/document.xml" in names:
        return read_docx
    return read_workbook if names & {"[Content_Types].xml", "content.xml", "xl/workbook.xml"} else read_zip


def read_gzip(job: Job) -> Iterator[Found]:
    return archives.read_gzip(job, _reader_inside)


def read_zip(job: Job) -> Iterator[Found]:
    return archives.read_zip(job, _reader_inside, is_data_name)


def _reader_inside(path: Path) -> Reader:
    if (reader := reader_for(path)) in (read_gzip, read_zip):
        raise Unreadable("it is an archive within an archive. Unpack the outer one")
    return reader
