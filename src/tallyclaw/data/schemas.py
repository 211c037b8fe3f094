"""Tables as a model sees them."""

import re
from collections.abc import Sequence

from tallyclaw.data.grid import spelled
from tallyclaw.models.messages import Text
from tallyclaw.models.sizes import tokens_in
from tallyclaw.query.catalog import Catalog
from tallyclaw.query.profile import ColumnProfile
from tallyclaw.query.tables import Column, Table
from tallyclaw.quoting import quote_name, quote_text

_LEAST_ROOM = 60
_MOST_SAMPLED = 60
_ALL_VALUES_UP_TO = 8


def overview(catalog: Catalog, room: int) -> Text:
    if not catalog.tables:
        return Text.plain("No table is in scope. The user adds one by naming a file.")
    described = catalog.tables[: max(room // _LEAST_ROOM // 2, 1)]
    share = room // len(described)
    parts = [described_table(catalog, table, table.columns, share) for table in described]
    more = len(catalog.tables) - len(described)
    return Text.join(["Tables:", *parts, f"PARTIAL: data_list has {more} more." * (more > 0)])


def described_table(catalog: Catalog, table: Table, columns: Sequence[Column], room: int) -> Text:
    heading = f"{written(table.name)} ({table.row_count:,} rows):"
    links = [f"{written(link.column)} refers to {link.table}.{written(link.target)}" for link in table.references]
    bare = [f"{written(column.name)} {column.type}" for column in columns]
    count = len(bare)
    while count > 1 and tokens_in(", ".join(bare[:count])) > room - 50:
        count = count * 9 // 10
    more = f"PARTIAL: {len(bare) - count} more columns; data_describe finds them by name." * (count < len(bare))
    plain = full = ", ".join(bare[:count])
    if count == len(columns) <= _MOST_SAMPLED:
        pairs = zip(bare, columns, strict=True)
        sampled = ", ".join(
            text + _examples(catalog.glance(table, each)) if each.is_text else text for text, each in pairs
        )
        full = sampled if tokens_in(sampled) <= room - 50 else plain
    notes = Text.cells(" ".join(table.all_notes)[:900], "")
    return Text.join([heading, Text.cells(f"{full}.", f"{plain}."), more, "; ".join(links), notes], " ")


def profiled(profile: ColumnProfile) -> Text:
    column = profile.column
    counts = f"{written(column.name)} {column.type}: {profile.blanks} blank, {profile.distinct} distinct"
    spread = {"min": profile.minimum, "median": profile.median, "mean": profile.mean, "max": profile.maximum}
    facts = [f"{name} {spelled(value, 40)}" for name, value in spread.items() if value is not None]
    facts += [f"{quote_text(spelled(value, 40))} ×{count}" for value, count in profile.common[:5]]
    return Text.cells(", ".join([counts, *facts]), counts)


def written(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z_]\w*", name) else quote_name(spelled(name, 200))


def _examples(profile: ColumnProfile) -> str:
    is_whole = profile.distinct <= _ALL_VALUES_UP_TO
    values = [quote_text(spelled(value, 40)) for value, _ in profile.common[: None if is_whole else 2]]
    return f" ({'' if is_whole else 'e.g. '}{', '.join(values)})" if values else ""
