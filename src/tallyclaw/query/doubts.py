"""A column that can be read in two ways may be shown, but nothing may be computed from it."""

from collections.abc import Sequence

from sqlglot import exp

from tallyclaw.errors import QueryError
from tallyclaw.query.tables import Table
from tallyclaw.sources.options import Doubt


class InDoubt(QueryError):
    """Carries its choices, for a surface that can offer them."""

    def __init__(self, table: Table, doubt: Doubt) -> None:
        blind = f'"{doubt.column}" can be read in two ways. Tell the user to choose with --{doubt.option}.'
        super().__init__(message_of(table, doubt), without_values=blind)
        self.doubt = doubt


def message_of(table: Table, doubt: Doubt) -> str:
    return f"{table.title or table.name}: {doubt.question}. {doubt.advice}"


def doubts_shown(query: exp.Expr, tables: Sequence[Table]) -> list[str]:
    """A warning for each such column that the query only shows. Any other use of one raises its doubt."""
    warnings = []
    shown = [each.unalias() for each in query.expressions] if isinstance(query, exp.Select) else []
    has_star = any(each.is_star for each in shown) or not shown
    for table in tables:
        for doubt in table.doubts:
            uses = [each for each in query.find_all(exp.Column) if each.name.lower() == doubt.column.lower()]
            is_sorted_by_place = any(
                isinstance(each.this, exp.Literal | exp.Var) for each in query.find_all(exp.Ordered)
            )
            if any(all(use is not each for each in shown) for use in uses) or (uses and is_sorted_by_place):
                raise InDoubt(table, doubt)
            warnings += [message_of(table, doubt)] * bool(uses or has_star)
    return warnings
