"""Where a value occurs, and how it is spelled there."""

from collections.abc import Sequence
from dataclasses import dataclass

from tallyclaw.query.engine import Engine
from tallyclaw.query.tables import Table
from tallyclaw.quoting import quote_name

MATCHES_PER_COLUMN = 5
ALIKE = 0.92
COLUMNS_SEARCHED = 60
ROWS_SEARCHED = 500_000


@dataclass(frozen=True)
class Match:
    table: str
    column: str
    value: str
    rows: int
    likeness: float
    """1 for the same text but for case and accents, less for text that contains it or is spelled alike."""


def find_value(engine: Engine, tables: Sequence[Table], text: str) -> list[Match]:
    has_digit = any(char.isdigit() for char in text)
    matches = [
        Match(table.name, column.name, *row)
        for table in tables
        for column in table.columns
        if has_digit or not (column.is_numeric or column.is_temporal)
        for row in engine.rows(_search(table.name, column.name, exact=column.is_numeric), text.strip())
    ]
    return sorted(matches, key=lambda match: (-match.likeness, -match.rows))


def _search(table: str, column: str, *, exact: bool) -> str:
    likeness = (
        "(TRY_CAST(value AS DOUBLE) = TRY_CAST($1 AS DOUBLE))::DOUBLE"
        if exact
        else """CASE WHEN plain = wanted THEN 1 WHEN contains(plain, wanted) THEN 0.99
                     ELSE least(0.98, jaro_winkler_similarity(left(plain, 200), wanted)) END::DOUBLE"""
    )
    return f"""
        WITH spellings AS (
            SELECT {quote_name(column)}::VARCHAR AS value, count(*) AS uses FROM main.{quote_name(table)} GROUP BY 1
        )
        SELECT value, uses, {likeness} AS likeness
        FROM (SELECT *, lower(strip_accents(trim(value))) AS plain, lower(strip_accents($1)) AS wanted FROM spellings)
        WHERE value IS NOT NULL AND likeness >= {ALIKE}
        ORDER BY likeness DESC, uses DESC, value LIMIT {MATCHES_PER_COLUMN}
    """


def values_within(engine: Engine, table: Table, text: str) -> dict[str, list[str]]:
    """For each text column, those of its values that occur in `text`, whatever their case."""
    columns = [column.name for column in table.columns if column.is_text][:COLUMNS_SEARCHED]
    found: dict[str, list[str]] = {}
    if columns:
        searches = (
            f"SELECT {at}, value FROM (SELECT DISTINCT {quote_name(name)} AS value "
            f"FROM (FROM main.{quote_name(table.name)} LIMIT {ROWS_SEARCHED})) "
            "WHERE length(trim(value)) > 1 AND contains($1, replace(lower(trim(value)), '_', ' '))"
            for at, name in enumerate(columns)
        )
        for at, value in engine.rows(" UNION ALL ".join(searches) + " ORDER BY ALL", text.lower().replace("_", " ")):
            found.setdefault(columns[at], []).append(value)
    return found
