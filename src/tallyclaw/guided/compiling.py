"""From a model's draft to the SQL that runs: real names, joins, grouping, and names for the columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import sqlglot
from sqlglot import exp
from sqlglot.dialects.duckdb import DuckDB

from tallyclaw.guided import english
from tallyclaw.guided.fields import Field, Kind, snake
from tallyclaw.guided.joins import links_among, path_to
from tallyclaw.guided.lists import as_membership, holds_lists, items_of
from tallyclaw.guided.names import Names
from tallyclaw.guided.reading import CannotAnswer, Reading
from tallyclaw.guided.spelling_out import AGGREGATES
from tallyclaw.query.tables import Table

RUNNERS_UP = 12
_PREFIXES = AGGREGATES | {exp.Corr: "correlation"}
_RESERVED = {word.lower() for word in (*DuckDB.Tokenizer.KEYWORDS, *DuckDB.Generator.RESERVED_KEYWORDS)} - {
    "date",
    "time",
    "text",
}


@dataclass(frozen=True)
class Plan:
    query: str
    sides: tuple[str, ...] = ()
    """The things that the query compares or subtracts, each as a query of its own."""
    ranking: str | None = None
    """The query without its limit of one row, which shows the runners-up and any tie."""


class Compiler:
    def __init__(self, reading: Reading, names: Names) -> None:
        self._reading = reading
        self._fields, self._tables = names.fields, names.tables

    def plan(self, draft: str) -> Plan:
        query = sqlglot.parse_one(draft, dialect="duckdb")
        assert isinstance(query, exp.Select)
        if not query.args.get("from_"):
            return self._of_two_sides(query.expressions[0])
        select = self._select(query)
        limit = select.args.get("limit")
        is_top = select.args.get("order") and limit and limit.expression.name == "1" and not select.args.get("offset")
        return Plan(
            _sql(select), ranking=_sql(select.limit(RUNNERS_UP)) if is_top and len(select.expressions) > 1 else None
        )

    def _of_two_sides(self, whole: exp.Expr) -> Plan:
        sides = []
        for side in [each for each in whole.iter_expressions() if isinstance(each, exp.Subquery)]:
            select = self._select(side.this.copy())
            sides.append(_sql(select))
            side.set("this", self._select(side.this, is_one_value=True))
        name = "difference" if isinstance(whole, exp.Sub) else "answer"
        return Plan(_sql(exp.select(whole.as_(name))), sides=tuple(sides))

    def _select(self, query: exp.Select, *, is_one_value: bool = False) -> exp.Select:
        if isinstance(inner := query.args["from_"].this, exp.Subquery):
            passing = self._select(inner.this)
            count = exp.Count(this=exp.Star()).as_(f"distinct_{snake(passing.named_selects[0])}")
            return exp.select(count).from_(passing.subquery("passing"))
        if _is_statistic_of_top(query):
            return self._statistic_of_top(query)
        keys = [item for item in dict.fromkeys(query.expressions) if not _aggregates(item)]
        ordered_by = [each.this for each in query.args["order"].expressions] if query.args.get("order") else []
        tested = (
            [test.this for test in query.args["having"].find_all(exp.Predicate)] if query.args.get("having") else []
        )
        is_grouped = bool(keys) and any(map(_aggregates, [*query.expressions, *ordered_by, *tested]))
        if not (is_one_value or query.is_star):
            query.set("expressions", list(dict.fromkeys(query.expressions)))
            measures = [self._column_in(each) if isinstance(each, exp.Abs) else each for each in [*ordered_by, *tested]]
            query.select(
                *(each.copy() for each in dict.fromkeys(measures) if each not in query.expressions), copy=False
            )
        query.set("group", exp.Group(expressions=[key.copy() for key in keys]) if is_grouped else None)
        if (query.args.get("distinct") and len(keys) == 1) or (is_grouped and ordered_by):
            self._without_blanks(query, keys[0])
        if not ordered_by:
            self._order(query, keys, is_grouped=is_grouped)
        elif query.args.get("limit") and is_grouped:
            query.order_by(keys[0].copy(), copy=False)
        query.set("expressions", [self._named(item) for item in query.expressions])
        is_first_seen = query.args.get("distinct") and not query.args.get("order")
        return _in_order_of_appearance(self._with_real_names(query)) if is_first_seen else self._with_real_names(query)

    def _statistic_of_top(self, query: exp.Select) -> exp.Select:
        names = dict.fromkeys(column.name for item in query.expressions for column in item.find_all(exp.Column))
        top = query.copy()
        top.set("expressions", [exp.column(name).as_(name) for name in names])
        return exp.select(*map(self._named, query.expressions)).from_(self._with_real_names(top).subquery("top_rows"))

    def _without_blanks(self, query: exp.Select, key: exp.Expr) -> None:
        """A blank is no answer to "which"."""
        is_tested = bool(query.args.get("where")) and key in query.args["where"].find_all(exp.Column)
        if not is_tested and self._fields[key.name].glance(self._reading.catalog).blanks:
            query.where(key.copy().is_(exp.null()).not_(), copy=False)

    def _order(self, query: exp.Select, keys: Sequence[exp.Expr], *, is_grouped: bool) -> None:
        """Time and numbers run forwards, and other groups from the largest. A limit alone takes the file's order."""
        if is_grouped:
            field = self._fields[keys[0].name]
            if field.template.startswith("dayname"):
                query.order_by(
                    exp.func("min", exp.func("isodow", exp.column(self._source_name(field)), dialect="duckdb")),
                    copy=False,
                )
            elif field.kind is not Kind.TEXT or not field.is_column or len(keys) > 1:
                query.order_by(*(key.copy() for key in keys), copy=False)
            else:
                query.order_by(
                    exp.Ordered(this=query.expressions[len(keys)].copy(), desc=True), keys[0].copy(), copy=False
                )
        elif query.args.get("distinct") and not query.args.get("limit"):
            query.order_by(*(key.copy() for key in keys), copy=False)

    def _source_name(self, field: Field) -> str:
        name = f"{snake(field.column.name)}_itself"
        self._fields[name] = Field(field.column.name, Kind.TIME, field.sources)
        return name

    def _column_in(self, expression: exp.Expr) -> exp.Expr:
        return next(expression.find_all(exp.Column))

    def _named(self, item: exp.Expr) -> exp.Expr:
        if isinstance(item, exp.Star):
            return item
        columns = [column.name.removeprefix("the_") for column in item.find_all(exp.Column, bfs=False)]
        if isinstance(item, exp.Column):
            field = self._fields[item.name]
            if field.is_as_stored and not field.is_column:
                return item.as_(_identifier(field.label))
            is_plain = field.is_column and (snake(field.label) in (item.name, columns[0]) or not field.label.isascii())
            return item if is_plain else item.as_(_identifier(columns[0]))
        if isinstance(item, exp.Count):
            name = self._name_of_count(columns[0] if columns else "", is_distinct=bool(item.find(exp.Distinct)))
        elif isinstance(item, exp.Anonymous):
            name = (
                f"percent_of_{columns[0]}"
                if item.expressions and isinstance(item.expressions[0], exp.Column)
                else "percent"
            )
        elif isinstance(item, exp.Div):
            name = ("_as_percent_of_" if item.find(exp.Literal) else "_per_").join(columns).removesuffix("_id")
        elif isinstance(item, exp.PercentileCont):
            name = f"{columns[0]}_percentile"
        else:
            name = f"{_PREFIXES.get(type(item), 'spread')}_{'_and_'.join(dict.fromkeys(columns))}"
        return item.as_(_identifier(name))

    def _name_of_count(self, column: str, *, is_distinct: bool) -> str:
        """After the question's own word for what is counted, where it has one."""
        nouns = english.ROW_NOUNS - english.OF_ANY_TABLE - {"time", "day"}
        question = self._reading.question
        for word in question.words:
            is_counted = re.search(r"(?:many|of|most|fewest|\d)(?: \w+)? $", question.folded[: word.start])
            fits = not column or (is_distinct and column.startswith(f"{word.word}_"))
            fits = fits and not any(each.holds(word) and each.is_whole for each in self._reading.mentions)
            if word.word in nouns and is_counted and fits and word.of(question.folded).endswith("s"):
                return f"number_of_{word.of(question.folded)}"
        return f"{'distinct' if is_distinct else 'count'}_{column}".removesuffix("_")

    def _with_real_names(self, query: exp.Select, *, is_inner: bool = False) -> exp.Select:
        for inner in [each.this for each in query.find_all(exp.Subquery) if each.parent_select is query]:
            if isinstance(item := inner.expressions[0], exp.Column):
                # One blank among its values would make NOT IN true of no row.
                self._without_blanks(inner, item)
            inner.replace(self._with_real_names(inner.copy(), is_inner=True))
        columns = [column for column in query.find_all(exp.Column) if column.find_ancestor(exp.Select) is query]
        used = [table for column in columns for table, _ in self._fields[column.name].sources]
        adds_up = any(each.parent_select is query for each in query.find_all(exp.Sum))
        counts_rows = any(count.this.is_star for count in query.find_all(exp.Count))
        named = [table for _, table in self._reading.named_tables] if counts_rows or not adds_up else []
        named = [self._tables[query.args["from_"].name]] if is_inner else named
        is_joined = self._join(query, [*used, *named] or self._reading.tables[:1])
        for column in columns:
            field = self._fields[column.name]
            sources = [
                exp.column(_identifier(each.name), _identifier(table.name) if is_joined else None)
                for table, each in field.sources
            ]
            real = sqlglot.parse_one(field.template.format(*(each.sql("duckdb") for each in sources)), dialect="duckdb")
            if holds_lists(field, self._reading.catalog):
                _use_items(query, column, items_of(field, real), otherwise=real)
            else:
                column.replace(real)
        if query.is_star and is_joined:
            query.set("expressions", [exp.column(exp.Star(), _identifier(self._reading.tables[0].name))])
        for share in list(query.find_all(exp.Anonymous)):
            if share.name.startswith("SHARE"):
                share.replace(_percentage(share))
        return query

    def _join(self, query: exp.Select, wanted: Sequence[Table]) -> bool:
        joined = [wanted[0]]
        query.from_(exp.table_(_identifier(wanted[0].name)), copy=False)
        if all(table is wanted[0] for table in wanted):
            return False
        links = links_among(self._reading.catalog, wanted)
        for table in wanted:
            if (path := path_to(table, joined, links)) is None:
                raise CannotAnswer(f"I find no key that joins {wanted[0].name} to {table.name}.")
            for link in path:
                left, right = (
                    exp.column(_identifier(name), _identifier(each.name))
                    for each, name in ((link.table, link.column), (link.other, link.other_column))
                )
                query.join(exp.table_(_identifier(link.other.name)), on=left.eq(right), copy=False)
                joined.append(link.other)
        return True


def _use_items(query: exp.Select, column: exp.Column, items: exp.Expr, *, otherwise: exp.Expr) -> None:
    """A test looks into the list. Anything else takes one row for each item."""
    test = column.parent
    if isinstance(test, exp.EQ | exp.NEQ | exp.In) and not test.args.get("query"):
        test.replace(as_membership(test, items))
    elif isinstance(test, exp.Predicate):
        column.replace(otherwise)
    else:
        name = f"{column.name}_item"
        if not any(join.this.alias == name for join in query.args.get("joins") or ()):
            query.join(f"unnest({items.sql('duckdb')}) AS {name}({name})", dialect="duckdb", copy=False)
        column.replace(exp.column(name))


def _aggregates(expression: exp.Expr) -> bool:
    return any(isinstance(each, exp.AggFunc) or each.name.startswith("SHARE") for each in expression.find_all(exp.Func))


def _in_order_of_appearance(query: exp.Select) -> exp.Select:
    """DISTINCT alone gives its rows in any order, so a limit would take any of them."""
    names, limit = [_identifier(name) for name in query.named_selects], query.args["limit"].pop()
    query.set("distinct", None)
    numbered = query.select("row_number() OVER () AS place", dialect="duckdb").subquery("numbered")
    columns = [exp.column(name) for name in names]
    return (
        exp.select(*columns)
        .from_(numbered)
        .group_by(*(each.copy() for each in columns))
        .order_by("min(place)")
        .limit(limit)
    )


def _is_statistic_of_top(query: exp.Select) -> bool:
    return bool(query.args.get("limit")) and all(map(_aggregates, query.expressions))


def _percentage(call: exp.Anonymous) -> exp.Expr:
    arguments = [each.sql("duckdb") for each in call.expressions]
    if call.name == "SHARE_OF_ALL":
        part = "count(*)" if arguments == ["*"] else f"sum({arguments[0]})"
        return sqlglot.parse_one(f"100 * {part} / sum({part}) OVER ()", dialect="duckdb")
    whole = f"sum({arguments[0]})" if len(arguments) == 2 else "count(*)"
    return sqlglot.parse_one(f"100 * {whole} FILTER (WHERE {arguments[-1]}) / {whole}", dialect="duckdb")


def _identifier(name: str) -> exp.Identifier:
    return exp.to_identifier(name, quoted=name.lower() in _RESERVED or None)


def _sql(query: exp.Expr) -> str:
    return query.sql("duckdb", normalize_functions="lower")
