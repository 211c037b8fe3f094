"""Where a value occurs, and how it is spelled there."""

from collections.abc import Sequence
from dataclasses import dataclass

from tallyclaw.query.engine import Engine
from tallyclaw.query.tables import Table
from tallyclaw.quoting import quote_name

MATCHES_PER_COLUMN = 5
ALIKE = 0.92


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
