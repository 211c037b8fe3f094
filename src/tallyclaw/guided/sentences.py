"""A result in words. Code puts every figure in, and says what the query computed, whatever was asked."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from sqlglot import exp

from tallyclaw.evidence.cells import is_quantity, show_cell
from tallyclaw.evidence.results import Result
from tallyclaw.guided.spelling_out import STATISTICS, as_text, conditions_in, in_words, joined, statistic_of
from tallyclaw.query.arrow import Row
from tallyclaw.query.guard import parse_query
from tallyclaw.wording import capitalised

_LISTED = 12
_PAIRS_LISTED = 6
_ROWS_COMPARED = 10_000


def wordings(result: Result, ranking: Result | None = None) -> Iterator[str]:
    """From the most telling to the plainest, which holds no figure."""
    query = parse_query(result.code)
    wording = _Wording(result, query if isinstance(query, exp.Select) else exp.Select())
    if not wording.rows or (all(cell is None for cell in wording.rows[0]) and result.row_count == 1):
        yield f"No row has a value{wording.where}." if wording.rows else f"There is no row{wording.where}."
    elif result.row_count == 1:
        yield from wording.of_one_row(ranking)
    else:
        yield from wording.of_rows()
    yield "The table shows the answer."


class _Wording:
    def __init__(self, result: Result, query: exp.Select) -> None:
        self.rows = result.rows(_ROWS_COMPARED)
        self._result = result
        self._query = query
        self._names = [column.name for column in result.columns]
        conditions = [clause.this for name in ("where", "having") if (clause := query.args.get(name))]
        described = [text for condition in conditions for text in conditions_in(condition)]
        self.where = f" where {joined(described)}" if described else ""

    def of_one_row(self, ranking: Result | None) -> Iterator[str]:
        [row] = self.rows
        if len(row) == 1 and isinstance(row[0], bool):
            yield "Yes." if row[0] else "No."
            return
        if (extreme := self._extreme()) and len(row) > 1:
            lead = f"{self._label(row)} has the {extreme} {self._measure(-1)}{self.where}: {self._cell(row, -1)}"
            others = [f"Its {self._measure(at)} is {self._cell(row, at)}." for at in range(1, len(row) - 1)]
            yield " ".join([capitalised(f"{lead}{self._ties(ranking)}."), *others])
            yield capitalised(f"{self._label(row)} has the {extreme} {self._measure(-1)}{self.where}.")
        facts = [f"the {self._measure(at)} is {self._cell(row, at)}" for at in range(min(len(row), _LISTED))]
        if len(facts) == 1 and not self._measure(0).startswith("percentage"):
            yield f"The {self._measure(0)}{self.where} is {self._cell(row, 0)}."
        yield capitalised(f"{self.where.strip()}{', ' * bool(self.where)}{joined(facts)}.")

    def of_rows(self) -> Iterator[str]:
        rows, count = self.rows, self._result.row_count
        if len(self._names) == 1 and count <= _LISTED:
            extreme = f"{self._extreme()} " if self._extreme() and not self._query.args.get("group") else ""
            listed = joined([self._cell(row, 0) for row in rows])
            yield f"The {extreme}values of {self._measure(0)}{self.where} are {listed}."
        has_labels = len(self._names) > 1 and all(_is_number(row[-1]) or row[-1] is None for row in rows)
        is_summary = (
            has_labels and bool(self._query.args.get("group") or self._extreme()) and is_quantity(self._names[-1])
        )
        if is_summary and count <= _PAIRS_LISTED and len(self._names) == 2:
            pairs = ", ".join(f"{self._label(row)} {self._cell(row, -1)}" for row in rows)
            yield f"The {self._measure(-1)} by {self._measure(0)}{self.where}: {pairs}."
        if is_summary and count == len(rows) and (known := [row for row in rows if row[-1] is not None]):
            high, low = max(known, key=lambda row: row[-1]), min(known, key=lambda row: row[-1])
            scope = "Of those listed, " * bool(self._query.args.get("limit"))
            first = f"{self._label(high, whole=True)} has the highest {self._measure(-1)}{self.where}"
            yield capitalised(f"{scope}{first}: {self._cell(high, -1)}. ") + capitalised(
                f"{self._label(low, whole=True)} has the lowest: {self._cell(low, -1)}."
            )
        if not self._result.truncated:
            measures = [self._measure(at) for at in range(len(self._names))]
            of = f" of {joined(measures)}" * (len(measures) <= _PAIRS_LISTED)
            yield f"The result has {count:,} rows{of}{self.where}."
            yield f"The result has {count:,} rows{self.where}."

    def _extreme(self) -> str | None:
        """What the first row is, if the rows are the top of an ordering by the last column."""
        order, last = self._query.args.get("order"), self._query.expressions[-1:]
        if not (order and last and self._query.args.get("limit")):
            return None
        key = order.expressions[0]
        if key.this != last[0].unalias() and key.this.sql() != last[0].alias:
            return None
        offset = self._query.args.get("offset")
        place = (
            {"1": "second ", "2": "third ", "3": "fourth ", "4": "fifth "}.get(offset.expression.name) if offset else ""
        )
        words = ("earliest", "latest") if self._result.columns[-1].is_temporal else ("lowest", "highest")
        return None if place is None else place + words[bool(key.args.get("desc"))]

    def _ties(self, ranking: Result | None) -> str:
        tied = [
            row for row in (ranking.rows() if ranking else []) if row[-1] == self.rows[0][-1] and row != self.rows[0]
        ]
        labels = list(dict.fromkeys(self._label(row) for row in tied if row[0] != self.rows[0][0]))
        return f". It is tied with {joined(labels) if len(labels) <= 3 else 'several others'}" if labels else ""

    def _label(self, row: Row, *, whole: bool = False) -> str:
        places = range(len(row) - 1) if whole else range(1)
        labels = [at for at in places if at == 0 or not (_is_number(row[at]) and is_quantity(self._names[at]))]
        return ", ".join(_named(self._names[at], row[at], self._cell(row, at)) for at in labels)

    def _measure(self, at: int) -> str:
        name = self._names[at]
        items = self._query.expressions
        item = items[at].unalias() if len(items) == len(self._names) else None
        statistic, _, rest = re.sub(r"^(\w+)\((\w+)\)$", r"\1_\2", name).partition("_")
        if name == "count":
            return "number of rows"
        if statistic == "percent" and item is not None and not isinstance(item, exp.Column):
            counted = item.find(exp.Filter)
            which = f" in which {joined(conditions_in(counted.expression.this))}" if counted else ""
            return f"percentage of {in_words(rest.removeprefix('of_')) or 'rows'}{which}"
        is_computed = item is not None and not isinstance(item, exp.Column) and rest
        return statistic_of(statistic, in_words(rest)) if is_computed and statistic in STATISTICS else in_words(name)

    def _cell(self, row: Row, at: int) -> str:
        is_percent = self._measure(at).startswith("percentage of") and row[at] is not None
        return as_text(show_cell(row[at], self._names[at]) or "(blank)") + "%" * is_percent


def _named(column: str, label: Any, text: str) -> str:
    """ "Hour 18" and "remote = yes", but "Queens" and "2024"."""
    if text.lower() in ("yes", "no"):
        return f"{in_words(column)} = {text}"
    return f"{in_words(column)} {text}" if _is_number(label) and not 1900 <= label <= 2100 else text


def _is_number(cell: Any) -> bool:
    return isinstance(cell, int | float | Decimal) and not isinstance(cell, bool)
