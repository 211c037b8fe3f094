"""Money is DECIMAL, so that it sums exactly. Two things that DuckDB does with that type are put right here."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from sqlglot import exp

from tallyclaw.errors import QueryError
from tallyclaw.query.tables import Column

T = TypeVar("T")


def run_exactly(sql: str, tree: exp.Expr, columns: Sequence[Column], run: Callable[[str], T]) -> T:
    if not any(column.type.startswith("DECIMAL") for column in columns):
        return run(sql)
    # Only these are ever rewritten.
    tree = tree.copy() if tree.find(exp.Median, exp.PercentileCont, exp.Mul) else tree
    others = {column.name.lower() for column in columns if not column.is_numeric}
    # The median of 1.01 and 1.02 would be cut to 1.01.
    for value in (middle := [each for each in _interpolated(tree) if not others & _names_in(each)]):
        _rewrite(value, exp.cast(value.copy(), "DOUBLE"))
    try:
        return run(tree.sql("duckdb") if middle else sql)
    except QueryError as error:
        if "Overflow in" not in str(error) or "DECIMAL(18)" not in str(error):
            raise
    # A product keeps to 18 digits, unless a factor has more.
    for product in list(tree.find_all(exp.Mul)):
        wide = exp.Add(this=product.this.copy(), expression=exp.cast(exp.Literal.number(0), "DECIMAL(28,0)"))
        _rewrite(product.this, exp.paren(wide))
    return run(tree.sql("duckdb"))


def _interpolated(tree: exp.Expr) -> list[exp.Expr]:
    values = []
    for call in tree.find_all(exp.Median, exp.PercentileCont):
        ordered = call.parent.find(exp.Ordered) if isinstance(call.parent, exp.WithinGroup) else None
        values.append((ordered or call).this)
    return [value for value in values if not isinstance(value, exp.Distinct | exp.Order)]


def _names_in(value: exp.Expr) -> set[str]:
    return {column.name.lower() for column in value.find_all(exp.Column)}


def _rewrite(node: exp.Expr, replacement: exp.Expr) -> None:
    """A result's column keeps the name that the query as written gives it."""
    column = node
    while column.parent and not isinstance(column.parent, exp.Select):
        column = column.parent
    name = column.sql("duckdb", normalize_functions="lower")
    node.replace(replacement)
    if column.parent and column.arg_key == "expressions" and not isinstance(column, exp.Alias):
        column.replace(exp.alias_(column.copy(), name, quoted=True))
