"""What a careful analyst would look for in a new table, before trusting it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import combinations, islice, pairwise
from statistics import median
from typing import Any

from tallyclaw.query.engine import Engine
from tallyclaw.query.keys import candidate_keys
from tallyclaw.query.profile import ColumnProfile, profile_column
from tallyclaw.query.tables import Column, Table
from tallyclaw.quoting import quote_name
from tallyclaw.threads import checkpoint

BINS = 10
FAR = 3
"""An outlier lies this many times the middle half's width outside of it."""
STRONG = 0.7
COLUMNS_CORRELATED = 25
VALUES_COMPARED = 1500
MOST_LABELS = 100_000
"""A column with more different texts holds ids or prose, whose spellings are nobody's slip."""


@dataclass(frozen=True)
class ColumnFindings:
    profile: ColumnProfile
    bins: tuple[int, ...] = ()
    """Rows in each of ten equal steps from the least to the greatest, outliers aside."""
    outliers: int = 0
    farthest: tuple[Any, ...] = ()
    spellings: tuple[tuple[str, str], ...] = ()
    """Pairs that are probably one value."""
    gaps: tuple[tuple[date, date], ...] = ()
    """The days on either side of each long silence, the longest first."""


@dataclass(frozen=True)
class TableFindings:
    columns: tuple[ColumnFindings, ...]
    duplicate_rows: int
    keys: tuple[tuple[str, ...], ...]
    correlations: tuple[tuple[str, str, float], ...]


def examine(engine: Engine, table: Table, columns: Sequence[Column]) -> TableFindings:
    rows = quote_name(table.name)
    [(count, distinct)] = engine.rows(
        f"SELECT (SELECT count(*) FROM {rows}), count(*) FROM (SELECT DISTINCT * FROM {rows})"
    )
    keys = tuple(islice(candidate_keys(engine, [table]), 4)) if count == distinct > 1 else ()
    findings = tuple(_of_column(engine, table, column) for column in columns)
    varied = [
        each.profile.column.name for each in findings if each.profile.column.is_numeric and each.profile.distinct > 2
    ]
    return TableFindings(findings, count - distinct, keys, _correlations(engine, rows, varied) if count >= 10 else ())


def _of_column(engine: Engine, table: Table, column: Column) -> ColumnFindings:
    checkpoint()
    profile = profile_column(engine, table, column)
    name = quote_name(column.name)
    values = f"(SELECT {name} AS value FROM {quote_name(table.name)} WHERE {name} IS NOT NULL)"
    if profile.distinct < 2:
        return ColumnFindings(profile)
    if column.is_numeric:
        return _of_numbers(engine, profile, f"(FROM {values} WHERE isfinite(value::DOUBLE))")
    if column.is_temporal:
        days = [day for (day,) in engine.rows(f"SELECT DISTINCT value::DATE FROM {values} ORDER BY 1")]
        return ColumnFindings(profile, gaps=_gaps([day for day in days if isinstance(day, date)]))
    has_labels = column.is_text and profile.distinct <= MOST_LABELS
    return ColumnFindings(profile, spellings=_spellings(engine, values, profile.distinct) if has_labels else ())


def _of_numbers(engine: Engine, profile: ColumnProfile, values: str) -> ColumnFindings:
    [(low, high)] = engine.rows(
        f"SELECT quantile_cont(value::DOUBLE, 0.25), quantile_cont(value::DOUBLE, 0.75) FROM {values}"
    )
    if low is None:
        return ColumnFindings(profile)
    # Where most values are the same, any other would count as an outlier.
    is_far = (
        f"value::DOUBLE NOT BETWEEN {low - FAR * (high - low)!r} AND {high + FAR * (high - low)!r}"
        if 0 < high - low < 1e300
        else "false"
    )
    [(outliers, farthest)] = engine.rows(
        f"SELECT count(*), max_by(value, abs(value::DOUBLE - {low!r}), 3) FROM {values} WHERE {is_far}"
    )
    counts = dict(
        engine.rows(f"""
            WITH usual AS (SELECT value::DOUBLE AS value FROM {values} WHERE NOT ({is_far})),
                 span AS (SELECT min(value) AS low, nullif(max(value) - min(value), 0) AS width FROM usual)
            SELECT least({BINS - 1}, coalesce(TRY_CAST(floor((value - low) / width * {BINS}) AS INT), 0)), count(*)
            FROM usual, span GROUP BY 1
        """)
    )
    return ColumnFindings(
        profile, tuple(counts.get(at, 0) for at in range(BINS)), outliers, tuple(dict.fromkeys(farthest or ()))
    )


def _spellings(engine: Engine, values: str, distinct: int) -> tuple[tuple[str, str], ...]:
    """The same but for case, accents or punctuation; or a rare value that is one slip away from a common one."""
    spellings = rf"""
        SELECT value, count(*) AS uses, regexp_replace(lower(strip_accents(value)), '[\s.,''_-]', '', 'g') AS plain
        FROM {values} WHERE length(value) < 100 GROUP BY 1
    """
    pairs = engine.rows(
        f"SELECT arg_max(value, (uses, value)), arg_min(value, (uses, value)) FROM ({spellings}) "
        "WHERE regexp_matches(plain, '\\pL') GROUP BY plain HAVING count(*) > 1 ORDER BY sum(uses) DESC, 1 LIMIT 10"
    )
    if distinct <= VALUES_COMPARED:
        pairs += engine.rows(f"""
            WITH words AS (FROM ({spellings}) WHERE length(plain) > 4 AND NOT regexp_matches(plain, '[0-9]'))
            SELECT usual.value, rare.value FROM words AS usual JOIN words AS rare
            ON usual.uses >= 3 * rare.uses AND left(usual.plain, 1) = left(rare.plain, 1)
            WHERE damerau_levenshtein(usual.plain, rare.plain) = 1 AND NOT regexp_matches(rare.value, ' \\pL$')
            ORDER BY usual.uses DESC, 2 LIMIT 10
        """)
    return tuple((usual, rare) for usual, rare in pairs)


def _gaps(days: Sequence[date]) -> tuple[tuple[date, date], ...]:
    steps = sorted((b - a).days for a, b in pairwise(days))
    if len(steps) < 4:
        return ()
    # Weekends recur, and so are no gaps. Among scattered days, only a far longer silence is one.
    usual = steps[len(steps) * 17 // 20]
    longest = usual * (1.5 if usual <= 1.2 * median(steps) or (usual, median(steps)) == (3, 1) else 4)
    gaps = [(a, b) for a, b in pairwise(days) if (b - a).days > longest]
    return tuple(sorted(gaps, key=lambda gap: gap[0] - gap[1])[:10])


def _correlations(engine: Engine, rows: str, names: Sequence[str]) -> tuple[tuple[str, str, float], ...]:
    if not (pairs := list(combinations(names[:COLUMNS_CORRELATED], 2))):
        return ()
    [found] = engine.rows(f"SELECT {', '.join(_correlation(*pair) for pair in pairs)} FROM {rows}")
    strong: Iterator[tuple[str, str, float]] = (
        (a, b, round(r, 3)) for (a, b), r in zip(pairs, found, strict=True) if r and abs(r) >= STRONG
    )
    return tuple(sorted(strong, key=lambda each: -abs(each[2]))[:8])


def _correlation(one: str, other: str) -> str:
    a, b = (f"{quote_name(name)}::DOUBLE" for name in (one, other))
    return f"corr({a}, {b}) FILTER (abs({a}) < 1e150 AND abs({b}) < 1e150)"
