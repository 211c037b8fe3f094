"""Monthly files, or a sheet for each month, as one table with a column that says where each row is from."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from tallyclaw.query.tables import Column, Table
from tallyclaw.quoting import quote_name, quote_text
from tallyclaw.sources.reading import distinct_names
from tallyclaw.sources.values.dates import MONTHS
from tallyclaw.wording import counted, listed, quoted

NOTES_OF_PARTS = 12


def series_name(name: str) -> str:
    """What is left of a table's name without its period: `sales_2025_jan` and `sales_q3` both give `sales`."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<![a-z])(q|h|fy|w|kw|wk)(?=\d)|[年月]", "_", name))
    return "_".join(word for word in words if word not in MONTHS)


def alike(tables: Sequence[Table], *, by_name_only: bool = False) -> list[list[Table]]:
    """The groups to stack: periods of one series with much the same columns, or tables with the very same."""
    groups: list[list[Table]] = []
    for table in tables:
        if group := next((each for each in groups if _belongs(table, each[0], by_name_only=by_name_only)), None):
            group.append(table)
        else:
            groups.append([table])
    # Two that are only alike may be a budget and its outcome, whose sum means nothing.
    return [group for group in groups if len(group) > 1 + (len({series_name(each.name) for each in group}) > 1)]


def _belongs(table: Table, first: Table, *, by_name_only: bool) -> bool:
    ours, theirs = _keys(table), _keys(first)
    if series_name(table.name) != series_name(first.name):
        return ours == theirs and len(ours) > 2 and not by_name_only
    differing = {*table.name.split("_")} - {*first.name.split("_")}
    if any(word in MONTHS or re.search(r"\d\d|^[qh]\d|月", word) for word in differing):
        return bool(ours) and 2 * len(ours & theirs) >= min(len(ours), len(theirs))
    return bool(ours) and ours == theirs


def _keys(table: Table) -> set[str]:
    """Numbered columns say nothing of what a table holds."""
    return {_key(column.name) for column in table.columns if not re.fullmatch(r"column_\d+", column.name)}


def _key(name: str) -> str:
    return re.sub(r"[\s_.-]", "", name.casefold())


def stacked(parts: Sequence[Table], sources: Sequence[str], name: str) -> Table:
    """`sources` say what each part is called in the new column."""
    slots, renames = _matched(parts)
    names = distinct_names([*(next(iter(slot.values())).name for slot in slots), "source"])
    types = [
        _common_type([each.type for at, each in slot.items() if each.name not in parts[at].empty]) for slot in slots
    ]
    selects = []
    for at, part in enumerate(parts):
        values = [
            *(_cast(slot.get(at), kind) for slot, kind in zip(slots, types, strict=True)),
            quote_text(sources[at]),
        ]
        columns = (f"{value} AS {quote_name(own)}" for value, own in zip(values, names, strict=True))
        selects.append(f"SELECT {', '.join(columns)} FROM {quote_name(part.name)}")
    notes = [f"Stacked {listed(sources)}; {quoted(names[-1])} says which a row is from. --no-stack keeps them apart."]
    notes += [f"Took {quoted(old)} in {sources[at]} for {quoted(new)}." for at, old, new in renames]
    for slot, kind, own in zip(slots, types, names, strict=False):
        if missing := [source for at, source in enumerate(sources) if at not in slot]:
            notes.append(f"{quoted(own)} is not in {listed(missing)}, and is blank there.")
        if kind == "VARCHAR" and (typed := [at for at, each in slot.items() if not each.is_text]):
            texts = [sources[at] for at in slot if at not in typed]
            notes.append(
                f"{quoted(own)} is text, {f'as it is in {listed(texts)}' if texts else 'as its types differ'}."
            )
    renamed = {(at, each.name): own for slot, own in zip(slots, names, strict=False) for at, each in slot.items()}
    doubts = {renamed[at, each.column]: each for at, part in enumerate(parts) for each in part.doubts}
    return Table(
        name=name,
        columns=tuple(map(Column, names, [*types, "VARCHAR"])),
        row_count=sum(part.row_count for part in parts),
        origin=parts[0].origin,
        fingerprint=hashlib.sha256(" ".join(part.fingerprint for part in parts).encode()).hexdigest(),
        storage=_united(selects),
        notes=(*notes, *_notes_of(parts, sources)),
        doubts=tuple(replace(doubt, column=column) for column, doubt in doubts.items()),
        parts=tuple(parts),
    )


def _united(selects: Sequence[str]) -> str:
    """In halves, because DuckDB limits how deep a query may be."""
    middle = len(selects) // 2
    return f"({_united(selects[:middle])}) UNION ALL ({_united(selects[middle:])})" if middle else selects[0]


def _matched(parts: Sequence[Table]) -> tuple[list[dict[int, Column]], list[tuple[int, str, str]]]:
    """For each column of the stack, the column that each part has for it; and those matched despite their names."""
    slots: list[dict[int, Column]] = []
    by_key: dict[str, dict[int, Column]] = {}
    renames = []
    for at, part in enumerate(parts):
        for column in sorted(part.columns, key=lambda each: _key(each.name) not in by_key):
            slot = by_key.get(_key(column.name))
            if slot is None and (
                slot := next((each for each in slots if at not in each and _is_respelt(column, each)), None)
            ):
                renames.append((at, column.name, next(iter(slot.values())).name))
            if slot is None or at in slot:
                slots.append(slot := {})
            by_key.setdefault(_key(column.name), slot)
            slot[at] = column
    return slots, renames


def _is_respelt(column: Column, slot: dict[int, Column]) -> bool:
    """Such as "Ammount" or "Units sold" for "Unit sold". Never "Q2" for "Q1", or "Net amount" for "Amount"."""
    other = next(iter(slot.values()))
    new, old = _key(column.name), _key(other.name)
    if (
        column.is_numeric != other.is_numeric
        or re.findall(r"\d+", new) != re.findall(r"\d+", old)
        or new[:1] != old[:1]
    ):
        return False
    edits = [each for each in SequenceMatcher(None, old, new).get_opcodes() if each[0] != "equal"]
    return len(old) > 3 and len(edits) == 1 and abs(len(new) - len(old)) == 1 and edits[0][0] != "replace"


def _common_type(types: Sequence[str]) -> str:
    kinds = set(types)
    if len(kinds) == 1:
        return kinds.pop()
    if kinds and all(Column("", kind).is_numeric for kind in kinds):
        places = [int(found[1]) for kind in kinds if (found := re.search(r",\s?(\d+)\)", kind))]
        return "DOUBLE" if kinds & {"DOUBLE", "FLOAT"} or not places else f"DECIMAL(24,{max(places)})"
    return "TIMESTAMP" if kinds and all(Column("", kind).is_temporal for kind in kinds) else "VARCHAR"


def _cast(column: Column | None, kind: str) -> str:
    return f"{quote_name(column.name) if column else 'NULL'}::{kind}"


def _notes_of(parts: Sequence[Table], sources: Sequence[str]) -> list[str]:
    holders: dict[str, list[str]] = {}
    for part, source in zip(parts, sources, strict=True):
        for note in part.notes:
            holders.setdefault(note, []).append(source)
    notes = [note if len(where) == len(parts) else f"In {listed(where, 2)}: {note}" for note, where in holders.items()]
    if (more := len(notes) - NOTES_OF_PARTS) <= 0:
        return notes
    return [*notes[:NOTES_OF_PARTS], f"The parts have {counted(more, 'more note')}, which --no-stack shows."]
