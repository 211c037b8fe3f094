"""Tables as `read` and `profile` show them."""

from typing import Any

from tallyclaw.cli import screen
from tallyclaw.cli.grids import show_rows
from tallyclaw.evidence.cells import json_cell, show_cell
from tallyclaw.query.catalog import Catalog
from tallyclaw.query.profile import ColumnProfile, profile_column
from tallyclaw.query.tables import Column, Table
from tallyclaw.quoting import quote_name

_PROFILE_COLUMNS = [
    Column("column", "VARCHAR"),
    Column("type", "VARCHAR"),
    Column("blanks", "BIGINT"),
    Column("distinct", "BIGINT"),
    Column("values", "VARCHAR"),
]


def show_tables(catalog: Catalog, first: int | None, *, as_json: bool) -> None:
    described = []
    for warning in catalog.warnings:
        screen.warn(warning)
    for table in catalog.tables:
        rows = catalog.engine.rows(f"FROM {quote_name(table.name)}" + f" LIMIT {first}" * bool(first))
        if as_json:
            columns = [{"name": column.name, "type": column.type} for column in table.columns]
            described.append(_about(table) | {"columns": columns, "rows": json_cell(rows)})
            continue
        _heading(table)
        screen.out().print(screen.plain(", ".join(f"{each.name} {each.type}" for each in table.columns), "dim"))
        show_rows(table.columns, rows, table.row_count)
    if as_json:
        screen.print_json({"tables": described})


def show_profiles(catalog: Catalog, *, as_json: bool) -> None:
    described = []
    for warning in catalog.warnings:
        screen.warn(warning)
    for table in catalog.tables:
        profiles = screen.waiting(f"Profiling {table.name}", _profiles, catalog, table)
        if as_json:
            described.append(_about(table) | {"columns": [_as_json(each) for each in profiles]})
            continue
        _heading(table)
        rows = [(each.column.name, each.column.type, each.blanks, each.distinct, _values(each)) for each in profiles]
        show_rows(_PROFILE_COLUMNS, rows, len(rows), wraps_last=True)
    if as_json:
        screen.print_json({"tables": described})


def _profiles(catalog: Catalog, table: Table) -> list[ColumnProfile]:
    return [profile_column(catalog.engine, table, column) for column in table.columns]


def _about(table: Table) -> dict[str, Any]:
    return {"name": table.name, "row_count": table.row_count, "notes": table.all_notes}


def _as_json(profile: ColumnProfile) -> dict[str, Any]:
    return vars(profile.column) | {name: json_cell(value) for name, value in vars(profile).items() if name != "column"}


def _heading(table: Table) -> None:
    screen.out().print(screen.plain(f"\n{table.name}: {table.row_count:,} rows, {len(table.columns)} columns", "bold"))
    for note in table.all_notes:
        screen.out().print(screen.plain(note, "yellow"))


def _values(profile: ColumnProfile) -> str:
    def shown(value: Any) -> str:
        return show_cell(value, profile.column.name)

    if profile.minimum is None:
        return ", ".join(f"{value[:40]} ({count:,})" for value, count in profile.common[:3])
    middle = f"; median {shown(profile.median)}, mean {shown(profile.mean)}" * (profile.mean is not None)
    return f"{shown(profile.minimum)} to {shown(profile.maximum)}{middle}"
