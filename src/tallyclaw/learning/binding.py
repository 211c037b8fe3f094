"""Giving a procedure's parameters their tables, columns and values."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal

from tallyclaw.errors import UsageError
from tallyclaw.evidence.figures.words import spaced, words_of
from tallyclaw.learning.code.parts import Value
from tallyclaw.learning.procedure import Parameter, Procedure, type_of
from tallyclaw.query.catalog import Catalog
from tallyclaw.query.tables import Column, Table, suggest
from tallyclaw.wording import listed, quoted

LONGEST_VALUE = 1000
_NUMBER = re.compile(r"[-+]?(?:\d{1,30}|\d{1,3}(?:,\d{3}){1,9})(?:\.\d{1,30})?", re.ASCII)


@dataclass(frozen=True)
class Binding:
    """By the parameters' names."""

    tables: dict[str, Table]
    columns: dict[str, Column]
    values: dict[str, Value]

    @property
    def arguments(self) -> dict[str, str]:
        named: dict[str, Table | Column] = {**self.tables, **self.columns}
        return {name: each.name for name, each in named.items()} | {
            name: str(value) for name, value in self.values.items()
        }


def bound(procedure: Procedure, catalog: Catalog, given: Mapping[str, str]) -> Binding:
    """What is not given goes by the name that it had, and is never guessed. Raises `UsageError`."""
    inputs = {each.name.lower(): each.name for each in procedure.inputs}
    for name, value in given.items():
        if name.lower() not in inputs:
            raise UsageError(f"It has no parameter {quoted(name)}. {suggest(name, inputs, noun='parameters')}")
        if len(value) > LONGEST_VALUE:
            raise UsageError(f"The value of {name} is longer than {LONGEST_VALUE:,} characters.")
    given = {inputs[name.lower()]: value for name, value in given.items()}
    tables = {each.name: _table(each, procedure, catalog, given) for each in procedure.of_kind("table")}
    columns = {each.name: _column(each, procedure, tables, given) for each in procedure.of_kind("column")}
    values = {each.name: given.get(each.name, each.default) for each in procedure.inputs if each.kind == "value"}
    if missing := [each for each in procedure.inputs if (columns | values).get(each.name, True) is None]:
        raise UsageError(f"Give {listed((_wanted(each, tables) for each in missing), 12)}.")
    return Binding(
        tables,
        {name: column for name, column in columns.items() if column},
        {each.name: _value(each, values[each.name] or "") for each in procedure.inputs if each.kind == "value"},
    )


def column_named(words: str, table: Table) -> Column | None:
    """`Unit Price`, `unit_price` and `unitPrices` are one name, unless the table tells them apart."""
    same = [each for each in table.columns if each.name.lower() == words.lower()]
    like = same or [each for each in table.columns if words_of(spaced(each.name)) == words_of(spaced(words))]
    return like[0] if len(like) == 1 else None


def _known_names(parameter: Parameter, procedure: Procedure) -> list[str]:
    others = (example.arguments.get(parameter.name) for example in procedure.examples)
    return [*filter(None, (parameter.default, *others))]


def _table(parameter: Parameter, procedure: Procedure, catalog: Catalog, given: Mapping[str, str]) -> Table:
    if parameter.name in given:
        return catalog.table(given[parameter.name])
    if known := next((name for name in _known_names(parameter, procedure) if name.lower() in catalog.by_name), None):
        return catalog.table(known)
    columns = [each for each in procedure.of_kind("column") if parameter.name in each.tables]
    fitting = [
        table
        for table in catalog.best_tables
        if all(column_named(given.get(each.name) or each.default or "", table) for each in columns)
    ]
    is_the_only = len(procedure.of_kind("table")) == len(catalog.best_tables) == 1
    if len(choices := catalog.best_tables if is_the_only else fitting) != 1:
        raise UsageError(f"Give {parameter.name}, a table. {suggest('', catalog.names, noun='tables')}")
    return choices[0]


def _column(
    parameter: Parameter, procedure: Procedure, tables: Mapping[str, Table], given: Mapping[str, str]
) -> Column | None:
    owners, is_given = [tables[name] for name in parameter.tables], parameter.name in given
    for name in [given[parameter.name]] if is_given else _known_names(parameter, procedure):
        found = [column_named(name, table) for table in owners]
        if (column := found[0]) and all(each and each.name.lower() == column.name.lower() for each in found):
            if _fits(parameter, column):
                return column
            raise UsageError(f"{parameter.name} must be a {parameter.about}, but {column.name} holds {column.type}.")
        if is_given:
            table = owners[found.index(None) if None in found else -1]
            advice = suggest(name, [each.name for each in table.columns], noun="columns")
            raise UsageError(f"{table.name} has no column {quoted(name)}. {advice}")
    return None


def _fits(parameter: Parameter, column: Column) -> bool:
    """Whatever was text only grouped or told rows apart, which any type can."""
    return parameter.type in ("text", "other", type_of(column))


def _wanted(parameter: Parameter, tables: Mapping[str, Table]) -> str:
    columns = tables[parameter.tables[0]].columns if parameter.tables else ()
    choices = listed((each.name for each in columns if type_of(each) == parameter.type), 8).replace(" and ", " or ")
    return f"{parameter.name} ({parameter.about}{f': {choices}' * bool(choices)})"


def _value(parameter: Parameter, text: str) -> Value:
    if parameter.type != "number":
        return text
    if not _NUMBER.fullmatch(text.strip()):
        raise UsageError(f"{parameter.name} must be a number, such as 12.5, and not {quoted(text)}.")
    return Decimal(text.replace(",", ""))
