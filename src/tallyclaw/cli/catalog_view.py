"""Named datasets as `catalog` shows them."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from tallyclaw.app import App
from tallyclaw.cli import screen
from tallyclaw.cli.grids import show_rows
from tallyclaw.errors import UsageError
from tallyclaw.query.catalog import Catalog
from tallyclaw.query.keys import candidate_keys
from tallyclaw.query.links import declared_links, found_links
from tallyclaw.query.tables import Column, Table
from tallyclaw.sources.finding import Source
from tallyclaw.store.named_datasets import NamedDataset


def documentation_in(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8 text. A PDF or a Word file can be given as a source instead.") from error


def show_datasets(datasets: Sequence[NamedDataset], *, as_json: bool) -> None:
    rows = [(each.name, each.source["location"], each.description) for each in datasets]
    names = ("name", "source", "description")
    if as_json:
        screen.print_json({"datasets": [dict(zip(names, row, strict=True)) for row in rows]})
    elif rows:
        show_rows([Column(name, "VARCHAR") for name in names], rows, len(rows), wraps_last=True)
    else:
        screen.note("No dataset has a name yet: tallyclaw catalog add NAME SOURCE")


def show_dataset(app: App, dataset: NamedDataset, *, as_json: bool) -> None:
    shown = screen.waiting("Reading", _gathered, app, dataset)
    if as_json:
        screen.print_json(shown)
        return
    console = screen.out()
    console.print(screen.plain(dataset.name, "bold"), screen.plain(shown["source"], "dim"), soft_wrap=True)
    for text in filter(None, (dataset.description, dataset.documentation)):
        console.print(screen.plain(text.strip()))
    for table in shown["tables"]:
        key = "; ".join(" + ".join(each) for each in table["keys"])
        console.print(screen.plain(f"\n{table['name']}: {table['size']}" + f". Keys: {key}" * bool(key), "bold"))
        rows = [tuple(column.values()) for column in table["columns"]]
        show_rows([Column(name, "VARCHAR") for name in ("column", "type", "note")], rows, len(rows), wraps_last=True)
    for heading in ("joins", "metrics"):
        if shown[heading]:
            console.print(screen.plain(f"\n{heading.title()}", "bold"), *map(screen.plain, shown[heading]), sep="\n")


def _gathered(app: App, dataset: NamedDataset) -> dict[str, Any]:
    """Joins are looked for in the other named files too."""
    own = app.catalog([source := Source.restored(dataset.source)])
    beside = [each for each in app.library.named_sources() if each != source and Path(each.location).exists()]
    catalog = app.catalog([source, *beside])
    links = declared_links(catalog, catalog.tables) + found_links(catalog, catalog.tables)
    columns = {column.name.lower() for table in own.tables for column in table.columns}
    return {
        "name": dataset.name,
        "source": source.location,
        "description": dataset.description,
        "documentation": dataset.documentation,
        "tables": [_of_table(own, table) for table in own.tables],
        "joins": [str(link) for link in links if {link.table.name, link.other.name} & {*own.names}],
        "metrics": [str(metric) for metric in own.definitions.metrics if {*metric.columns} <= columns],
    }


def _of_table(catalog: Catalog, table: Table) -> dict[str, Any]:
    notes = dict(table.column_notes)
    return {
        "name": table.name,
        "size": table.size,
        "keys": [] if table.live else list(islice(candidate_keys(catalog.engine, [table]), 3)),
        "columns": [{"name": each.name, "type": each.type, "note": notes.get(each.name, "")} for each in table.columns],
    }
