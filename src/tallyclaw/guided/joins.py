"""How tables join: by their foreign keys, by a key of the same name, or else as their values show."""

from collections.abc import Iterator, Sequence
from itertools import permutations

from tallyclaw.guided.fields import snake
from tallyclaw.query.catalog import Catalog
from tallyclaw.query.links import Link, declared_links, found_links
from tallyclaw.query.tables import GLANCE_ROWS, Column, Table

_MOST_TABLES = 30


def links_among(catalog: Catalog, wanted: Sequence[Table]) -> list[Link]:
    """Each from the table that refers to the one that it refers to."""
    tables = list({table.name: table for table in [*wanted, *catalog.tables]}.values())[:_MOST_TABLES]
    declared = declared_links(catalog, tables)
    joined = {frozenset((link.table.name, link.other.name)) for link in declared}
    links = declared + [
        link
        for table, other in permutations(tables, 2)
        if frozenset((table.name, other.name)) not in joined and not (table.references and table.origin == other.origin)
        for link in _by_name(catalog, table, other)
    ]
    return links or found_links(catalog, tables)


def path_to(target: Table, joined: Sequence[Table], links: Sequence[Link]) -> list[Link] | None:
    """The fewest joins that reach `target` from any table that is joined already."""
    paths: dict[str, list[Link]] = {table.name: [] for table in joined}
    # Of two ways that are as short, that through the narrower table is likelier to be the tables' own relation.
    both_ways = sorted([*links, *(link.reversed() for link in links)], key=lambda link: len(link.table.columns))
    while target.name not in paths:
        steps = [link for link in both_ways if link.table.name in paths and link.other.name not in paths]
        if not steps:
            return None
        paths |= {link.other.name: [*paths[link.table.name], link] for link in reversed(steps)}
    return paths[target.name]


def _by_name(catalog: Catalog, table: Table, other: Table) -> Iterator[Link]:
    noun = snake(other.label or other.name).removesuffix("s")
    for key in other.columns:
        name = snake(key.name)
        if not (name.endswith(("id", "code", "key", "sku")) or name == noun):
            continue
        wanted = {f"{noun}_{name}", noun} if name in ("id", "code", "key") else {name}
        for column in table.columns:
            if snake(column.name) in wanted and column.is_text == key.is_text and _is_key(catalog, other, key):
                yield Link(table, column.name, other, key.name)


def _is_key(catalog: Catalog, table: Table, column: Column) -> bool:
    return catalog.glance(table, column).distinct == min(table.row_count, GLANCE_ROWS)
