"""A filter that matches nothing, and text that is spelled in several ways."""

from collections import defaultdict
from collections.abc import Iterator
from difflib import get_close_matches
from functools import partial

from sqlglot import exp
from sqlglot.optimizer.scope import Scope

from tallyclaw.query.arrow import Row
from tallyclaw.query.traps.probe import Field, Probe, Trap, as_written, count, group_keys
from tallyclaw.quoting import quote_text
from tallyclaw.wording import counted, listed

MOST_VALUES = 20
ROWS_FOR_GROUPS = 500_000
SUGGESTED_FROM = 5000


def filter_values(probe: Probe, scope: Scope) -> Iterator[Trap]:
    tests: dict[Field, list[tuple[exp.Expr, exp.Literal]]] = defaultdict(list)
    for test in scope.find_all(exp.EQ, exp.NEQ, exp.In, exp.Like, exp.ILike):
        columns = list(test.this.find_all(exp.Column))
        if (
            len(columns) != 1
            or test.this.find(exp.AggFunc, exp.Window, exp.Select)
            or not (field := probe.field(columns[0], scope))
        ):
            continue
        subject = test.this.copy().transform(
            lambda node, field=field: field.reference if isinstance(node, exp.Column) else node
        )
        kind = type(test) if isinstance(test, exp.Like | exp.ILike) else exp.EQ
        for value in test.expressions if isinstance(test, exp.In) else [test.expression]:
            # Nothing may be what a test for a flag, an empty text or an error is meant to find.
            if (
                isinstance(value, exp.Literal)
                and value.this not in ("", "0", "1")
                and (value.is_string or test.find_ancestor(exp.Where))
            ):
                tests[field].append((kind(this=subject.copy(), expression=value.copy()), value))
    for field, own in tests.items():
        yield from probe.recall(
            field.table,
            (field, *(test.sql() for test, _ in own)),
            partial(_of_one_column, probe, field, own[:MOST_VALUES]),
        )


def _of_one_column(probe: Probe, field: Field, tests: list[tuple[exp.Expr, exp.Literal]]) -> list[Trap]:
    traps = []
    missed = _missed_spellings(probe, field, tests) if field.column.is_text else []
    if spellings := [f"{quote_text(text)} ({counted(rows, 'row')})" for text, rows in missed]:
        traps.append(
            Trap(f"The filter on {field.column.name} misses other spellings.", f"It has {listed(spellings)} too.")
        )
    for test, value in tests:
        if not probe.run(exp.select("1").from_(field.source).where(test).limit(1)):
            close = [] if missed or not field.column.is_text else _close_to(probe, field, value.this)
            advice = (
                f"Did you mean {' or '.join(map(quote_text, close))}?" if close else "Check how the table spells it."
            )
            traps.append(Trap(f"The filter {as_written(test)} matches no row of {field.table}.", advice))
    return traps


def _missed_spellings(probe: Probe, field: Field, tests: list[tuple[exp.Expr, exp.Literal]]) -> list[tuple[str, int]]:
    values = exp.select(field.reference, count().as_("tallyclaw_rows")).from_(field.source).group_by(field.reference)
    folded = _folded(probe, field.reference)
    alike = exp.or_(
        *(
            (exp.EQ if isinstance(test, exp.EQ) else exp.Like)(this=folded.copy(), expression=_folded(probe, value))
            for test, value in tests
        )
    )
    # As a CASE, so that the engine folds each distinct value once and not each row.
    is_missed = (
        exp.case()
        .when(exp.and_(alike, exp.not_(exp.paren(exp.or_(*(test for test, _ in tests))))), "tallyclaw_rows")
        .else_("0")
    )
    query = exp.select(field.reference, "tallyclaw_rows").from_(values.subquery("spellings")).where(is_missed > 0)
    return [(str(text), int(rows)) for text, rows in probe.run(query.order_by("2 DESC", "1").limit(8))]


def _close_to(probe: Probe, field: Field, text: str) -> list[str]:
    found = probe.run(exp.select(field.reference).distinct().from_(field.source).limit(SUGGESTED_FROM))
    by_lower = {str(value).lower(): str(value) for (value,) in found if value and len(str(value)) < 200}
    containing = [each for each in by_lower if len(text) > 2 and text.lower() in each]
    return [by_lower[each] for each in (get_close_matches(text.lower(), by_lower, 2, 0.75) or containing[:2])]


def split_groups(probe: Probe, scope: Scope) -> Iterator[Trap]:
    counted_once = [each for distinct in scope.find_all(exp.Distinct) for each in distinct.expressions]
    for field in dict.fromkeys(probe.field(key, scope) for key in [*group_keys(scope), *counted_once]):
        if field is None or not field.column.is_text:
            continue
        if pairs := probe.recall(field.table, ("spellings", field), partial(_spelled_twice, probe, field)):
            yield Trap(
                f"Some values of {field.column.name} are spelled in several ways, and each spelling counts apart.",
                f"Such as {'; '.join(' and '.join(quote_text(str(text)) for text in pair) for pair in pairs[:3])}.",
            )


def _spelled_twice(probe: Probe, field: Field) -> list[Row]:
    first_rows = exp.select(field.reference.as_("spelling")).from_(field.source).limit(ROWS_FOR_GROUPS)
    spellings = exp.select("spelling").distinct().from_(first_rows.subquery("first_rows")).subquery("spellings")
    query = (
        exp.select("min(spelling)", "max(spelling)").from_(spellings).group_by(_folded(probe, exp.column("spelling")))
    )
    return probe.run(query.having("count(*) > 1").order_by("1").limit(4))


def _folded(probe: Probe, text: exp.Expr) -> exp.Expr:
    bare = exp.Lower(this=exp.Trim(this=text.copy()))
    return exp.func("strip_accents", bare) if probe.is_local else bare
