"""JSON as tables: an object's fields become columns, and a list of objects becomes a table of its own."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from duckdb.sqltypes import DuckDBPyType

from tallyclaw.quoting import quote_name, quote_text
from tallyclaw.sources.decoding import TextFile, text_file
from tallyclaw.sources.grids.conversion import retype
from tallyclaw.sources.grids.grid import Grid, rows_from
from tallyclaw.sources.grids.tables import StoredNumber, read_grid
from tallyclaw.sources.reading import Found, Job, Reference, Unreadable, distinct_names, only
from tallyclaw.wording import listed, quoted

MAX_OBJECT_BYTES = 512 * 1024**2
MAX_DEPTH = 32
# Records with many optional keys would otherwise collapse into maps, and 03-04-2025 be read on a guess.
_OPTIONS = f"""sample_size = -1, hive_partitioning = false, field_appearance_threshold = 0,
    map_inference_threshold = -1,
    dateformat = '%Y-%m-%d', timestampformat = '%Y-%m-%d %H:%M:%S', compression = 'uncompressed',
    records = false, maximum_depth = {MAX_DEPTH}"""


def read_json(job: Job) -> Iterator[Found]:
    text = text_file(job.path, job.options.encoding)
    job.notes.extend(text.notes)
    with text.open() as file:
        start = "".join(file.read(4096).split())
    if _is_one_document(text, start):
        yield from _read_document(job, _parsed(text))
    elif text.is_utf8:
        yield from _read_records(job, job.path, "")
    else:
        yield from _read_records(job, text.copy_to(job.scratch / "records.json"), "")


def _is_one_document(text: TextFile, start: str) -> bool:
    """As opposed to a list of records, or one on each line, which DuckDB streams."""
    if not start.startswith("{"):
        return not start.startswith("[{")
    with text.open() as file:
        first, second = (file.readline(MAX_OBJECT_BYTES).strip() for _ in range(2))
    return text.path.suffix.lower() == ".json" and not (first.endswith("}") and second.startswith("{"))


def _parsed(text: TextFile) -> Any:
    if text.path.stat().st_size > MAX_OBJECT_BYTES:
        raise Unreadable("it is one JSON value of more than 512 MB. Save its records as a list, or as JSON Lines")
    try:
        return json.loads(text.read())
    except RecursionError as error:
        raise Unreadable(f"it is nested more than {MAX_DEPTH} levels deep") from error
    except ValueError as error:
        raise Unreadable(f"it cannot be read as JSON ({error})") from error


def _read_document(job: Job, document: Any) -> Iterator[Found]:
    beside: list[str] = []
    tables = dict(_tables_in(document, "", beside, 0)) or {"": [document]}
    if beside and tables != {"": [document]}:
        job.notes.append(f"Skipped what stands beside the records: {listed(map(quoted, beside), 6)}.")
    for label, records in tables.items():
        if all(isinstance(record, list) for record in records):
            rows = rows_from(enumerate(([*map(_as_cell, record)] for record in records), 1))
            yield from read_grid(job, Grid(rows), label)
        else:
            lines = (json.dumps(each if isinstance(each, dict) else {"value": each}) + "\n" for each in records)
            (path := job.scratch / "records.json").write_text("".join(lines), "utf-8")
            yield from _read_records(job, path, label)


def _tables_in(value: Any, label: str, beside: list[str], depth: int) -> Iterator[tuple[str, list[Any]]]:
    if depth > MAX_DEPTH:
        raise Unreadable(f"it is nested more than {MAX_DEPTH} levels deep")
    if isinstance(value, list) and value and (not depth or all(isinstance(each, dict | list) for each in value)):
        yield label, value
    elif not isinstance(value, dict):
        beside.append(f"{label}: {json.dumps(value, ensure_ascii=False)}")
    elif records := _records_in(value):
        yield label, records
    else:
        for key, inner in value.items():
            yield from _tables_in(inner, f"{label} {key}".strip(), beside, depth + 1)


def _records_in(mapping: dict[str, Any]) -> list[dict[str, Any]]:
    """The other shapes that a table is saved in: by column, by key, or with its names apart from its rows."""
    values = list(mapping.values())
    if isinstance(names := mapping.get("columns"), list) and isinstance(rows := mapping.get("data"), list):
        return [dict(zip(map(str, names), row, strict=False)) for row in rows if isinstance(row, list)]
    if len(values) < 2:
        return []
    if all(isinstance(each, list) and len(each) == len(values[0]) for each in values):
        is_flat = not any(isinstance(cell, dict | list) for each in values for cell in each)
        return [dict(zip(mapping, row, strict=True)) for row in zip(*values, strict=True)] * is_flat
    if not all(isinstance(each, dict) and 2 * len(each.keys() & values[0].keys()) > len(each) for each in values):
        return []
    if all(key.isdigit() for key in values[0]):
        return [{name: column.get(row) for name, column in mapping.items()} for row in values[0]]
    return [{distinct_names([*record, "key"])[-1]: key, **record} for key, record in mapping.items()]


def _as_cell(value: Any) -> str:
    if isinstance(value, float):
        return StoredNumber(value)
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def _read_records(job: Job, path: Path, label: str) -> Iterator[Found]:
    largest = min(max(path.stat().st_size, 16 * 1024**2), MAX_OBJECT_BYTES)
    scan = f"read_json({quote_text(only(path))}, {_OPTIONS}, maximum_object_size = {largest})"
    job.connection.execute(f"CREATE OR REPLACE TEMP TABLE level_0 AS SELECT #1 AS record FROM {scan}")
    yield from _flattened(job, 0, label, None)


def _flattened(job: Job, depth: int, label: str, parent: Reference | None) -> Iterator[Found]:
    """The temporary table `level_N` holds each `record`, and under the top its `parent`'s number."""
    level = f"level_{depth}"
    fields = list(_fields("record", "", job.connection.table(level).types[0]))
    lists = [(name, path) for name, path, kind in fields if kind.id == "list" and kind.child.id == "struct"]
    columns = [(name, path) for name, path, _ in fields if (name, path) not in lists]
    number = f"{label.rpartition(' ')[2] or 'record'}_number"
    keys = ([(number, "rowid + 1")] if lists else []) + ([(parent.column, "parent")] if parent else [])
    names = distinct_names([name for name, _ in keys + columns])
    selected = ", ".join(f"{path} AS {quote_name(name)}" for name, (_, path) in zip(names, keys + columns, strict=True))
    rows = job.connection.sql(f"SELECT {selected} FROM {level}")
    loose = [name for name, kind in zip(names, rows.types, strict=True) if kind.id in ("varchar", "double", "uuid")]
    notes = [
        f"The lists {listed(quoted(name) for name, _ in lists)} are tables of their own, joined by {quoted(number)}."
    ]
    found = retype(job, rows, loose)
    yield replace(
        found, label=label, notes=(*notes * bool(lists), *found.notes), references=(parent,) if parent else ()
    )
    for name, path in lists:
        inner = f"SELECT unnest({path}) AS record, rowid + 1 AS parent FROM {level}"
        job.connection.execute(f"CREATE OR REPLACE TEMP TABLE level_{depth + 1} AS {inner}")
        yield from _flattened(job, depth + 1, f"{label} {name}".strip(), Reference(number, label, number))


def _fields(path: str, name: str, kind: DuckDBPyType) -> Iterator[tuple[str, str, DuckDBPyType]]:
    if kind.id != "struct":
        yield name or "value", f"{path} ->> '$'" if str(kind) == "JSON" else path, kind
        return
    for at, (key, inner) in enumerate(kind.children, 1):
        assert isinstance(inner, DuckDBPyType)
        yield from _fields(f"struct_extract_at({path}, {at})", f"{name}_{key}" if name else key, inner)
