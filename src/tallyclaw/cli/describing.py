"""Sources as `read`, `profile` and `search` show them."""

import math
from typing import Any

from tallyclaw.cli import screen
from tallyclaw.cli.grids import show_rows
from tallyclaw.data.passages import has_text, search
from tallyclaw.data.remarks import remarks_on
from tallyclaw.errors import UsageError
from tallyclaw.evidence.cells import json_cell, show_cell
from tallyclaw.query.catalog import Catalog
from tallyclaw.query.findings import ColumnFindings, examine
from tallyclaw.query.links import declared_links, found_links
from tallyclaw.query.profile import ColumnProfile
from tallyclaw.query.tables import Column, Table
from tallyclaw.quoting import quote_name
from tallyclaw.wording import counted

_HEIGHTS = " ▁▂▃▄▅▆▇█"
_PROFILE_COLUMNS = [
    Column("column", "VARCHAR"),
    Column("type", "VARCHAR"),
    Column("blanks", "BIGINT"),
    Column("distinct", "BIGINT"),
    Column("spread", "VARCHAR"),
    Column("values", "VARCHAR"),
]


def show_tables(catalog: Catalog, first: int | None, *, as_json: bool) -> None:
    described = []
    for warning in catalog.warnings:
        screen.warn(warning)
    for table in catalog.tables:
        rows = catalog.router.all_rows(f"FROM {quote_name(table.name)}" + f" LIMIT {first}" * bool(first))
        if as_json:
            columns = [{"name": column.name, "type": column.type} for column in table.columns]
            described.append(_about(table) | {"columns": columns, "rows": json_cell(rows)})
            continue
        _heading(table)
        screen.out().print(screen.plain(", ".join(f"{each.name} {each.type}" for each in table.columns), "dim"))
        show_rows(table.columns, rows, table.row_count if table.is_counted else len(rows))
    if as_json:
        screen.print_json({"tables": described})


def show_profiles(catalog: Catalog, *, as_json: bool) -> None:
    described = []
    for warning in catalog.warnings:
        screen.warn(warning)
    for table in catalog.tables:
        findings = screen.waiting(f"Profiling {table.name}", examine, catalog.engine, table, table.columns)
        remarks = remarks_on(table, findings)
        if as_json:
            columns = [_as_json(each) for each in findings.columns]
            described.append(_about(table) | json_cell(vars(findings) | {"columns": columns, "remarks": remarks}))
            continue
        _heading(table)
        rows = [_as_row(each) for each in findings.columns]
        show_rows(_PROFILE_COLUMNS, rows, len(rows), wraps_last=True)
        for remark in remarks:
            screen.out().print(screen.plain(remark))
    found = screen.waiting("Looking for joins", found_links, catalog, catalog.tables)
    joins = [str(link) for link in declared_links(catalog, catalog.tables) + found]
    if as_json:
        screen.print_json({"tables": described, "joins": joins})
    elif joins:
        screen.out().print(screen.plain("\nJoins", "bold"), *map(screen.plain, joins), sep="\n")


def show_passages(catalog: Catalog, words: str, most: int, *, as_json: bool) -> None:
    if not has_text(catalog):
        raise UsageError("There is no text to search. Name a PDF, a scan, a Word file, HTML or Markdown.")
    passages = screen.waiting("Searching", search, catalog, words, most)
    if as_json:
        screen.print_json({"passages": [vars(passage) for passage in passages]})
        return
    for passage in passages:
        screen.out().print(screen.plain(passage.place, "bold"), screen.plain(f"{passage.text}\n"), sep="\n")
    if not passages:
        screen.note("No passage has those words.")


def _about(table: Table) -> dict[str, Any]:
    return {"name": table.name, "row_count": table.row_count if table.is_counted else None, "notes": table.all_notes}


def _as_json(found: ColumnFindings) -> dict[str, Any]:
    facts = vars(found.profile.column) | vars(found.profile) | vars(found)
    return {name: value for name, value in facts.items() if name not in ("column", "profile")}


def _as_row(found: ColumnFindings) -> tuple[Any, ...]:
    profile, heights = found.profile, _HEIGHTS if screen.out().encoding.startswith("utf") else " .:-=+*#@"
    spread = "".join(heights[math.ceil(count / max(found.bins) * 8)] for count in found.bins)
    return (
        profile.column.name,
        profile.column.type,
        profile.blanks,
        profile.distinct,
        spread.replace(" ", "·"),
        _values(profile),
    )


def _heading(table: Table) -> None:
    screen.out().print(screen.plain(f"\n{table.name}: {table.size}, {counted(len(table.columns), 'column')}", "bold"))
    for note in table.all_notes:
        screen.out().print(screen.plain(note, "yellow"))


def _values(profile: ColumnProfile) -> str:
    def shown(value: Any) -> str:
        return show_cell(value, profile.column.name)

    if profile.minimum is None:
        return ", ".join(f"{value[:40]} ({count:,})" for value, count in profile.common[:3])
    middle = f"; median {shown(profile.median)}, mean {shown(profile.mean)}" * (profile.mean is not None)
    return f"{shown(profile.minimum)} to {shown(profile.maximum)}{middle}"
