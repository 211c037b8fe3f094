"""How tables join: by the keys that they declare, and by those that their values show."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, permutations

from tallyclaw.query.catalog import Catalog
from tallyclaw.query.tables import GLANCE_ROWS, Column, Table

MOST_TESTS = 80
NEARLY_ALL = 0.95
_KEY_WORD = re.compile(r"(id|code|key|sku|number|no|nr)$")


@dataclass(frozen=True)
class Link:
    table: Table
    column: str
    other: Table
    other_column: str
    repeated: int = 0
    """Rows of `other` that have the key of an earlier one, and so would repeat rows in a join."""

    def reversed(self) -> "Link":
        return Link(self.other, self.other_column, self.table, self.column)

    def __str__(self) -> str:
        flaw = f" ({self.repeated:,} of its keys repeat, so a join repeats rows)" * bool(self.repeated)
        return f"{self.table.name}.{self.column} refers to {self.other.name}.{self.other_column}{flaw}"


def declared_links(catalog: Catalog, tables: Sequence[Table]) -> list[Link]:
    return [
        Link(table, each.column, catalog.table(each.table), each.target)
        for table in tables
        for each in table.references
        if each.table in catalog.by_name
    ]


def found_links(catalog: Catalog, tables: Sequence[Table]) -> list[Link]:
    """Where a name suggests a key, and nearly all of a column's values are among that key's."""
    pairs = [
        (table, other)
        for table, other in permutations(tables, 2)
        # What a database declares is taken to be all there is.
        if not (table.origin == other.origin and (table.references or other.references or table.live))
    ]
    candidates = ((table, column, other, key) for table, other in pairs for column, key in _suggested(table, other))
    links: list[Link] = []
    for table, column, other, key in islice(candidates, MOST_TESTS):
        is_known = any(
            (each.other.name, each.other_column, each.table.name, each.column)
            == (table.name, column.name, other.name, key.name)
            for each in links
        )
        if not is_known and (link := _tested(catalog, table, column, other, key)):
            links.append(link)
    return links


def _suggested(table: Table, other: Table) -> Iterator[tuple[Column, Column]]:
    noun = _plain(other.label or other.name).removesuffix("s")
    for at, key in enumerate(other.columns[:40]):
        name = _plain(key.name)
        if not (key.is_text or key.type.endswith("INT")) or not (at < 2 or name in noun or _KEY_WORD.search(name)):
            continue
        for column in (each for each in table.columns if each.is_text == key.is_text and not each.is_temporal):
            own = _plain(column.name)
            # Any two columns of small numbers overlap, so `id` alone says nothing.
            is_named_alike = (
                not _KEY_WORD.fullmatch(name)
                and own.endswith(name)
                and (key.is_text or _KEY_WORD.search(name) or at == 0)
            )
            is_named_after = (
                (at == 0 or _KEY_WORD.fullmatch(name))
                and len(stem := _KEY_WORD.sub("", own)) > 2
                and (noun.endswith(stem) or stem.endswith(noun))
            )
            if is_named_alike or is_named_after or (key.is_text and at == 0 and len(table.columns) <= 20):
                yield column, key


def _tested(catalog: Catalog, table: Table, column: Column, other: Table, key: Column) -> Link | None:
    profile = catalog.glance(other, key)
    filled = min(other.row_count, GLANCE_ROWS) - profile.blanks
    if profile.distinct < max(NEARLY_ALL * filled, 2):
        return None
    values, found = catalog.overlap(table, column, other, key)
    return (
        Link(table, column.name, other, key.name, filled - profile.distinct)
        if values and found >= 0.8 * values
        else None
    )


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
