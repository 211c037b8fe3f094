"""Columns of lists, as JSON has them or as text such as `[vegan, organic]`. A question means their items."""

import re

import sqlglot
from sqlglot import exp

from tallyclaw.guided.fields import Field, Kind, snake
from tallyclaw.query.catalog import Catalog

_ITEMS_OF_TEXT = (
    r"""list_filter(regexp_split_to_array(trim({0}, '[]''" '), '[''"]?,\s*[''"]?'), lambda item: item <> '')"""
)


def holds_lists(field: Field, catalog: Catalog) -> bool:
    if not field.is_column or field.column.type.endswith("[]"):
        return field.is_column
    common = field.glance(catalog).common if field.column.is_text else ()
    return bool(common) and all(re.fullmatch(r"\[[^{\[].*\]|\[\]", value, re.DOTALL) for value, _ in common)


def item_like(phrase: str, cell: str) -> str | None:
    """The item of a list, as the cell spells it, that is this phrase."""
    found = re.search(rf"""(?:^\[|, ?)['"]?({re.escape(phrase)})['"]?(?:,|\]$)""", cell, re.IGNORECASE)
    return found[1] if found else None


def count_of_items(field: Field) -> Field:
    items = _ITEMS_OF_TEXT if field.column.is_text else "{0}"
    return Field(f"number_of_{snake(field.label)}", Kind.AMOUNT, field.sources, f"coalesce(len({items}), 0)")


def items_of(field: Field, column: exp.Expr) -> exp.Expr:
    if not field.column.is_text:
        return column
    return sqlglot.parse_one(_ITEMS_OF_TEXT.format(column.sql("duckdb")), dialect="duckdb")


def as_membership(test: exp.Expr, items: exp.Expr) -> exp.Expr:
    """`tags = 'a'` becomes a test of whether the list has it, and likewise `<>` and `IN`."""
    wanted = test.expressions if isinstance(test, exp.In) else [test.expression]
    has = exp.func("list_has_any", items, exp.Array(expressions=[each.copy() for each in wanted]), dialect="duckdb")
    return exp.not_(has) if isinstance(test, exp.NEQ) else has
