"""Total rows, which are set aside only where the other rows add up to them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from tallyclaw.quoting import quote_name
from tallyclaw.wording import counted, listed, quoted

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

MOST_TOTALS = 20_000
LABEL_COLUMNS = 4
_WORDS = (
    "(sub-? ?)?tota(l|ls|le|les|al|ux)|sum|summe|zwischensumme|gesamt[a-z]*|insgesamt|ergebnis"
    "|somme|suma|razem|итого|всего"
)
TOTAL_LABEL = (
    rf"(?i)(^|[\s(-])({_WORDS})($|[\s:)])|^(all|overall|alle|ensemble)($|\s)|合计|总计|小计|合計|総計|小計|합계|소계"
)
"""For Python and DuckDB alike."""
_TOTAL_LABEL = re.compile(TOTAL_LABEL)


def names_a_total(cell: str) -> bool:
    return len(cell) < 80 and _TOTAL_LABEL.search(cell) is not None


@dataclass(frozen=True)
class _Candidate:
    position: int
    labels: list[str]
    figures: list[Any]

    @property
    def is_named(self) -> bool:
        return any(map(names_a_total, self.labels))

    def __str__(self) -> str:
        return quoted(", ".join([*self.labels, *(str(each) for each in self.figures if each is not None)]))


@dataclass(frozen=True)
class _Stretch:
    """The ordinary rows between two candidates."""

    rows: int
    sums: list[Decimal]

    def __add__(self, other: "_Stretch") -> "_Stretch":
        return _Stretch(self.rows + other.rows, [a + b for a, b in zip(self.sums, other.sums, strict=True)])


def set_aside_totals(
    connection: "DuckDBPyConnection", table: str, labels: Sequence[str], figures: Sequence[str], searched: Sequence[str]
) -> list[str]:
    """`labels` is SQL for the cells that may name a row. Those named a total in `searched` are tried, and the last."""
    if not figures:
        return []
    named = " OR ".join(f"regexp_matches({label}, $label)" for label in searched) or "$label IS NULL"
    columns = ", ".join(map(quote_name, figures))
    found = connection.execute(
        f"SELECT rowid, [{', '.join(labels)}]::VARCHAR[], {columns} FROM {table} "
        f"WHERE {named} OR rowid = (SELECT max(rowid) FROM {table}) ORDER BY 1 LIMIT {MOST_TOTALS + 1}",
        {"label": TOTAL_LABEL},
    ).fetchall()
    candidates = [_Candidate(position, [*filter(None, texts)], values) for position, texts, *values in found]
    if not candidates or len(candidates) > MOST_TOTALS:
        return []
    stretches = _stretches(connection, table, figures, [each.position for each in candidates])
    totals = _proven(candidates, stretches, has_labels=bool(labels))
    notes = []
    if totals:
        connection.execute(
            f"DELETE FROM {table} WHERE rowid IN (SELECT unnest(?))", [[each.position for each in totals]]
        )
        notes.append(f"Set aside {counted(len(totals), 'total row')} that other rows add up to: {listed(totals, 3)}.")
    if (last := candidates[-1]).is_named and last not in totals and any(last.figures):
        notes.append(_settle_the_last(connection, table, figures, last))
    return notes


def _settle_the_last(connection: "DuckDBPyConnection", table: str, figures: Sequence[str], last: _Candidate) -> str:
    """Rows may have been pasted twice after their total was made. Left in place, it would double every sum."""
    sums = ", ".join(f"coalesce(sum({quote_name(name)}), 0)" for name in figures)
    above = f"FROM {table} WHERE rowid < {last.position}"
    [(rows, distinct, *values)] = connection.execute(
        f"SELECT (SELECT count(*) {above}), count(*), {sums} FROM (SELECT DISTINCT * {above})"
    ).fetchall()
    if not 1 < distinct < rows or not _adds_up(last, _Stretch(distinct, [*map(_exact, values)]), has_labels=True):
        return f"Kept the last row, {last}: it is named as a total, but the rows above do not add up to it."
    connection.execute(f"DELETE FROM {table} WHERE rowid = {last.position}")
    repeats = counted(rows - distinct, "repeated row")
    return f"Set aside 1 total row that other rows add up to, but for {repeats}: {last}."


def _stretches(
    connection: "DuckDBPyConnection", table: str, figures: Sequence[str], positions: list[int]
) -> list[_Stretch]:
    """One before each candidate. The last candidate is the last row."""
    sums = ", ".join(f"coalesce(sum(body.{quote_name(name)}), 0)" for name in figures)
    found = connection.execute(
        f"SELECT stretch.after, count(*), {sums} FROM {table} AS body "
        "JOIN (SELECT unnest($1) AS after, unnest($2) AS before) AS stretch "
        "ON body.rowid > stretch.after AND body.rowid < stretch.before GROUP BY 1",
        [starts := [-1, *positions[:-1]], positions],
    ).fetchall()
    by_start = {start: _Stretch(rows, [*map(_exact, values)]) for start, rows, *values in found}
    return [by_start.get(start, _Stretch(0, [Decimal()] * len(figures))) for start in starts]


def _proven(candidates: list[_Candidate], stretches: list[_Stretch], *, has_labels: bool) -> list[_Candidate]:
    totals: list[_Candidate] = []
    # The rows between the totals found so far. A candidate that is no total joins them.
    groups: list[_Stretch] = []
    is_open = False
    for candidate, stretch in zip(candidates, stretches, strict=True):
        groups.append(groups.pop() + stretch if is_open else stretch)
        # A subtotal sums the last group, and a total of subtotals reaches further back.
        reach = groups[::-1] if candidate is candidates[-1] else groups[:-200:-1]
        is_open = not any(_adds_up(candidate, rows, has_labels=has_labels) for rows in accumulate(reach))
        if is_open:
            groups[-1] += _as_stretch(candidate)
        else:
            totals.append(candidate)
    # One row in the middle that happens to add up is a company called Total.
    if len(totals) > 1 or candidates[-1] in totals:
        return totals
    return _proven_from_above(candidates, stretches) if not stretches[0].rows else []


def _proven_from_above(candidates: list[_Candidate], stretches: list[_Stretch]) -> list[_Candidate]:
    """Totals that stand over their rows, the first of them at the very top."""
    if len(candidates) < 2 or candidates[-1].is_named:
        return []
    under = [*stretches[1:-1], stretches[-1] + _as_stretch(candidates[-1])]
    totals = [
        candidate
        for at, candidate in enumerate(candidates[:-1])
        if any(
            rows.rows > 1 and _adds_up(candidate, rows, has_labels=True) for rows in accumulate(under[at : at + 200])
        )
    ]
    return totals if candidates[0] in totals else []


def _as_stretch(candidate: _Candidate) -> _Stretch:
    return _Stretch(1, [_exact(figure or 0) for figure in candidate.figures])


def _adds_up(candidate: _Candidate, rows: _Stretch, *, has_labels: bool) -> bool:
    pairs = [(_exact(figure), total) for figure, total in zip(candidate.figures, rows.sums, strict=True) if figure]
    if candidate.is_named:
        # Some columns of a total row hold a rate or an average.
        matches = sum(_is_close(figure, total, rows.rows) for figure, total in pairs)
        return matches > 0 and matches * 3 >= len(pairs)
    if not pairs or rows.rows < 2 or not all(_is_close(figure, total, 0) for figure, total in pairs):
        return False
    # With no word for it, only a coincidence too large to be one shows a total.
    digits = sum(len(figure.normalize().as_tuple().digits) for figure, _ in pairs)
    return (has_labels and not candidate.labels) or (rows.rows > 2 and len(pairs) > 1 and digits > 5)


def _is_close(figure: Decimal, total: Decimal, rounded_rows: int) -> bool:
    """Rounded rows may miss their rounded total, by a little."""
    last_place = Decimal(1).scaleb(min(int(figure.normalize().as_tuple().exponent), 0))
    return abs(figure - total) <= max(min(last_place * rounded_rows / 2, abs(figure) / 500), abs(figure) / 10**11)


def _exact(number: Any) -> Decimal:
    exact = Decimal(str(number))
    return exact if exact.is_finite() else Decimal()
