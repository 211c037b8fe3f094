"""Two versions of a table as `diff` shows them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tallyclaw.answers import result_from
from tallyclaw.cli import screen
from tallyclaw.cli.exports import Exports
from tallyclaw.cli.grids import show_result, show_warnings
from tallyclaw.cli.opening import opened
from tallyclaw.data.differences import compare
from tallyclaw.data_app import DataApp
from tallyclaw.errors import UsageError
from tallyclaw.query.catalog import Catalog
from tallyclaw.query.tables import Table, how_read
from tallyclaw.sources.finding import Source, table_name

SIDES = ("old", "new")


def show_differences(
    app: DataApp, sources: Sequence[Source], table: str | None, key: Sequence[str], out: Path | None, *, as_json: bool
) -> None:
    named = [replace(source, name=side) for source, side in zip(sources, SIDES, strict=True)]
    exports, catalog = Exports(out, None, named), opened(app, named)
    old, new = (_one_table(catalog, side, table) for side in SIDES)
    found = screen.waiting("Comparing", compare, app.evidence(catalog), old, new, key)
    for note in [*how_read([old, new]), *(f"Saved {path}" for path in exports.of_result(found.result))]:
        screen.note(note)
    show_warnings(found.result)
    if as_json:
        screen.print_json(vars(found) | {"result": result_from(found.result).to_dict()})
        return
    screen.out().print(screen.plain(str(found), "bold"))
    if found.result.row_count:
        show_result(found.result, rows=40 if screen.out().is_terminal else 1000)


def _one_table(catalog: Catalog, side: str, wanted: str | None) -> Table:
    tables = [
        part
        for each in catalog.tables
        for part in (each, *each.parts * bool(wanted))
        if part.name.partition("_")[0] == side
    ]
    if len(chosen := [each for each in tables if wanted is None or each.label == table_name(wanted)]) == 1:
        return chosen[0]
    raise UsageError(
        f"Name one table of {side.upper()} with --table: {', '.join(each.label or each.name for each in tables[:20])}."
    )
