"""Tables as a model sees them."""

import re
from collections.abc import Sequence

from tallyclaw.data.grid import spelled
from tallyclaw.data.relevance import by_relevance, relevant_tables
from tallyclaw.models.messages import Text
from tallyclaw.models.sizes import tokens_in
from tallyclaw.query.catalog import Catalog
from tallyclaw.query.links import found_links
from tallyclaw.query.profile import ColumnProfile
from tallyclaw.query.tables import Column, Table
from tallyclaw.quoting import quote_name, quote_text
from tallyclaw.wording import listed

_LEAST_ROOM = 60
_MOST_TABLES = 25
_MOST_FETCHED = 8
_MOST_COLUMNS = 150
_MOST_SAMPLED = 60
_MOST_METRICS = 20
_ALL_VALUES_UP_TO = 8


def overview(catalog: Catalog, room: int, question: str) -> Text:
    if not catalog.tables:
        return Text.plain("No table is in scope. The user adds one by naming a file.")
    most = max(min(room // _LEAST_ROOM // 2, _MOST_TABLES), 1)
    metrics = [each for each in catalog.definitions.metrics if each.mention_in(question)]
    question = " ".join([question, *(name for metric in metrics for name in metric.columns)])
    # While all of them fit, the text is the same for every question, which keeps a provider's cache warm.
    tables = catalog.tables if len(catalog.tables) <= most else relevant_tables(catalog.tables, question, most)
    share = room // len(tables)
    parts = [described_table(catalog, table, table.columns, share, question) for table in tables]
    more = len(catalog.tables) - len(tables)
    joins = "; ".join(map(str, found_links(catalog, tables)))
    partial = f"PARTIAL: data_list has {more} more." * (more > 0)
    return Text.join(
        ["Tables:", *parts, partial, joins, *_dialects(catalog), *definitions_for(catalog, tables, question)]
    )


def described_table(catalog: Catalog, table: Table, columns: Sequence[Column], room: int, question: str = "") -> Text:
    heading = f"{written(table.name)} ({table.size}{f', on {table.live.server.product}' if table.live else ''}):"
    links = [f"{written(link.column)} refers to {link.table}.{written(link.target)}" for link in table.references]
    meanings = dict(table.column_notes)

    def bare(column: Column) -> str:
        return f"{written(column.name)} {column.type}" + (
            f" [{meanings[column.name][:200]}]" if column.name in meanings else ""
        )

    count = len(columns)
    if count > _MOST_COLUMNS or tokens_in(", ".join(map(bare, columns))) > room - 50:
        columns = by_relevance(table, columns, question)
        count = _MOST_SAMPLED if question and count > _MOST_COLUMNS else count
    while count > 1 and tokens_in(", ".join(map(bare, columns[:count]))) > room - 50:
        count = count * 9 // 10
    more = f"PARTIAL: {len(columns) - count} more columns; data_describe finds them by name." * (count < len(columns))
    plain = full = ", ".join(map(bare, columns[:count]))
    # A server would have to send the first rows of each table.
    if count <= _MOST_SAMPLED and (not table.live or len(catalog.tables) <= _MOST_FETCHED or not question):
        sampled = ", ".join(
            bare(each) + (_examples(catalog.glance(table, each)) if each.is_text else "") for each in columns[:count]
        )
        full = sampled if tokens_in(sampled) <= room - 50 else plain
    notes = Text.cells(" ".join(table.all_notes)[:900], "")
    about = table.description[:500] + " It has documentation, which document_search finds." * bool(table.documentation)
    return Text.join([heading, about.strip(), Text.cells(f"{full}.", f"{plain}."), more, "; ".join(links), notes], " ")


def _dialects(catalog: Catalog) -> list[str]:
    return [
        f"A query of tables on {product} alone runs there, so write it in {product}'s SQL. One that also reads a "
        "file or a result is DuckDB's: reduce the server's tables in a WITH clause first, which runs there."
        for product in dict.fromkeys(server.product for server in catalog.router.servers)
    ]


def definitions_for(catalog: Catalog, tables: Sequence[Table], question: str) -> list[str]:
    definitions, columns = catalog.definitions, {column.name.lower() for table in tables for column in table.columns}
    metrics = [each for each in definitions.metrics if each.mention_in(question) or {*each.columns} <= columns]
    lines = [
        f"- {each}{f' (also: {listed(each.aliases)})' * bool(each.aliases)} {each.description[:300]}".strip()
        for each in sorted(metrics, key=lambda each: not each.mention_in(question))[:_MOST_METRICS]
    ]
    lines += [
        "- Over several rows, a ratio is that of the sums. A metric's name stands for its formula in SQL."
    ] * bool(lines)
    lines += [f"- Use fiscal_year(day) and fiscal_quarter(day): {definitions.fiscal_year}."] * (
        definitions.fiscal_year_start > 1
    )
    lines += [f"- date_trunc('week', day) knows that {definitions.week}."] * (definitions.week_start > 0)
    lines += [f"- Times with a zone are already in {definitions.time_zone}."] * (definitions.time_zone != "UTC")
    return ["The team's definitions, from metrics.yaml. Use them, and cite any that you use:", *lines] * bool(lines)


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
