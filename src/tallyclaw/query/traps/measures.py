"""A sum that takes in a total row, and an average that skips many blanks."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from sqlglot import exp
from sqlglot.optimizer.scope import Scope

from tallyclaw.query.traps.probe import Field, Probe, Trap, aggregates_in, as_written, count
from tallyclaw.quoting import quote_text
from tallyclaw.sources.grids.totals import LABEL_COLUMNS

MANY_BLANKS = 0.1
_SURE_WORDS = (
    "grand total",
    "subtotal",
    "sub-total",
    "sub total",
    "zwischensumme",
    "gesamtsumme",
    "sous-total",
    "总计",
    "小计",
)
_WORDS = (
    *_SURE_WORDS,
    "total",
    "totals",
    "total:",
    "totale",
    "sum",
    "all",
    "overall",
    "summe",
    "gesamt",
    "合计",
    "合計",
)
_LABELS = sorted({spell(word) for word in _WORDS for spell in (str, str.upper, str.title, str.capitalize)})
_LONGER_LABELS = ("Total %", "% Total", "% total", "% Subtotal", "% subtotal", "Subtotal %")
ROWS_SEARCHED = 50_000


def total_rows(probe: Probe, scope: Scope) -> Iterator[Trap]:
    measures = {}
    for call in aggregates_in(scope, exp.Sum, exp.Avg, exp.Max):
        for column in call.find_all(exp.Column):
            # A CASE or a FILTER may leave the totals out already.
            is_plain = not call.find(exp.Predicate) and not isinstance(call.parent, exp.Filter)
            if is_plain and (field := probe.field(column, scope)) and field.column.is_numeric:
                measures[column.table] = (call, column, field)
    for alias, (call, measure, field) in measures.items():
        for label, names in probe.recall(field.table, "totals", partial(_named_as_totals, probe, field)).items():
            if found := _totals_among(probe, scope, exp.column(label, alias, quoted=True), names, measure):
                yield Trap(
                    f"{as_written(call)} takes in total rows of {field.table}, so their parts count twice.",
                    f"Leave out the rows where {label} is {found}.",
                )
                break


def _named_as_totals(probe: Probe, field: Field) -> dict[str, list[str]]:
    """The first columns of text, each with those of its values that read as totals."""
    labels = [each.name for each in probe.columns_of(field.table) if each.is_text][:LABEL_COLUMNS]
    searches = []
    for at, label in enumerate(exp.column(name, quoted=True) for name in labels):
        values = exp.select(exp.Literal.number(at), label).distinct()
        first_rows = exp.select(label).from_(field.source).limit(ROWS_SEARCHED).subquery("first_rows")
        reads_as_total = exp.or_(label.isin(*_LABELS), *map(label.like, _LONGER_LABELS), copy=False)
        searches.append(values.from_(first_rows).where(reads_as_total, copy=False))
        # A grand total may be far down a large table, but then its name is in the first column.
        if at == 0:
            searches.append(values.from_(field.source).where(label.isin(*_LABELS), copy=False))
    names = defaultdict(list)
    for at, name in sorted(probe.run(exp.union(*searches, copy=False).limit(500, copy=False)) if searches else ()):
        names[labels[at]].append(str(name))
    return names


def _totals_among(probe: Probe, scope: Scope, label: exp.Column, names: list[str], measure: exp.Column) -> str:
    """A company may be called Total. It is a total if it is about as large as all the other rows."""
    name = exp.case().when(label.isin(*names), label.copy())
    rows = probe.run(probe.rows_behind(scope, name, exp.Sum(this=measure.copy())).group_by("1"))
    sums = {text: float(total or 0) for text, total in rows}
    others = sums.pop(None, 0)
    ratios = [total / others for total in [*sums.values(), sum(sums.values())]] if others else []
    adds_up = any(abs(ratio - levels) < 0.03 for ratio in ratios for levels in (1, 2))
    is_sure = bool(others) and any(each.lower() in _SURE_WORDS for each in sums)
    return " or ".join(map(quote_text, sorted(sums)[:4])) if adds_up or is_sure else ""


def _may_be_blank(probe: Probe, scope: Scope, value: exp.Expr) -> bool:
    if not (field := probe.field(value, scope)):
        return False
    # An outer join makes blanks of its own.
    if not probe.is_local or len(scope.selected_sources) > 1:
        return True

    def has_a_blank() -> bool:
        return bool(probe.run(exp.select("1").from_(field.source).where(field.reference.is_(exp.null())).limit(1)))

    return probe.recall(field.table, ("blanks", field), has_a_blank)


def skipped_blanks(probe: Probe, scope: Scope) -> Iterator[Trap]:
    calls = [call for call in aggregates_in(scope, exp.Avg) if _may_be_blank(probe, scope, call.this)]
    if calls := list({call.this.sql(): call for call in calls if not isinstance(call.parent, exp.Filter)}.values()):
        [(rows, *filled)] = probe.run(probe.rows_behind(scope, count(), *(count(call.this) for call in calls)))
        for call, values in zip(calls, filled, strict=True):
            if rows - values >= max(MANY_BLANKS * rows, 1):
                yield Trap(
                    f"{as_written(call)} skips many blanks.",
                    f"{rows - values:,} of {rows:,} rows have no value. If a blank means zero, use coalesce.",
                )
