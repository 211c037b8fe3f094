"""How tables join: by their foreign keys, or by a column of the same name that is the key of one of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations

from tallyclaw.guided.fields import snake
from tallyclaw.query.catalog import Catalog
from tallyclaw.query.tables import Column, Table

_MOST_TABLES = 30


@dataclass(frozen=True)
class Link:
    table: Table
    column: str
    other: Table
    other_column: str

    def reversed(self) -> "Link":
        return Link(self.other, self.other_column, self.table, self.column)


def links_among(catalog: Catalog, wanted: Sequence[Table]) -> list[Link]:
    """Each from the table that refers to the one that it refers to."""
    tables = list({table.name: table for table in [*wanted, *catalog.tables]}.values())[:_MOST_TABLES]
    declared = [
        Link(table, reference.column, catalog.table(reference.table), reference.target)
        for table in tables
        for reference in table.references
    ]
    joined = {frozenset((link.table.name, link.other.name)) for link in declared}
    return declared + [
        link
        for table, other in permutations(tables, 2)
        if frozenset((table.name, other.name)) not in joined and not (table.references and table.origin == other.origin)
        for link in _by_name(catalog, table, other)
    ]


def path_to(target: Table, joined: Sequence[Table], links: Sequence[Link]) -> list[Link] | None:
    """The fewest joins that reach `target` from any table that is joined already."""
    paths: dict[str, list[Link]] = {table.name: [] for table in joined}
    both_ways = [*links, *(link.reversed() for link in links)]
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
    return catalog.glance(table, column).distinct == min(table.row_count, 100_000)
