"""All that a query computed, in one line. One with any part that has no exact words here gets no line."""

import re
from collections import Counter
from collections.abc import Iterator

from sqlglot import exp

from tallyclaw.evidence.results import Result
from tallyclaw.guided.spelling_out import AGGREGATES, LIKES, OPERATORS, joined, plainly, statistic_of
from tallyclaw.query.guard import Refused, name_of, parse_query

LONGEST = 400
_LONGEST_QUERY = 2000
_ARITHMETIC: dict[type[exp.Expr], str] = {exp.Add: "plus", exp.Sub: "minus", exp.Mul: "times", exp.Div: "divided by"}
_FUNCTIONS: dict[type[exp.Expr], str] = {
    exp.Year: "year of {}",
    exp.Quarter: "quarter of {}",
    exp.Month: "month of {}",
    exp.Hour: "hour of {}",
    exp.Lower: "{} in lower case",
    exp.Upper: "{} in upper case",
    exp.Abs: "absolute {}",
}
_PERIODS = {
    **dict.fromkeys(("year", "%Y"), "year"),
    **dict.fromkeys(("month", "%Y-%m"), "year and month"),
    **dict.fromkeys(("day", "%Y-%m-%d"), "date"),
    "quarter": "year and quarter",
    "week": "year and week",
}
_OF_DATES: dict[type[exp.Expr], str] = {
    exp.GT: " after",
    exp.GTE: " not before",
    exp.LT: " before",
    exp.LTE: " not after",
}


class _NoWords(Exception):
    pass


def gist_of(result: Result) -> str | None:
    """Plain text. A query of an earlier result has none, since that one's conditions would go unsaid."""
    is_of_sources = result.reads and all(read.kind == "source" for read in result.reads)
    if result.language != "sql" or not is_of_sources or len(result.duckdb_code) > _LONGEST_QUERY:
        return None
    try:
        query = parse_query(result.duckdb_code)
        line = _Gist(query, result).line() if isinstance(query, exp.Select) else ""
    except (_NoWords, Refused, RecursionError):
        return None
    return line if 0 < len(line) <= LONGEST and line.isprintable() else None


class _Gist:
    def __init__(self, query: exp.Select, result: Result) -> None:
        _has_only(query, "expressions", "distinct", "from_", "joins", "where", "group", "having", "order", "limit")
        self._query = query
        self._columns = Counter(column.name.lower() for read in result.reads for column in read.columns)
        self._has_times = any(column.type.startswith("TIMESTAMP") for read in result.reads for column in read.columns)
        self._items = [item.unalias() for item in query.expressions]
        self._aliases = {item.alias.lower(): item.unalias() for item in query.expressions if item.alias}
        self._tables = {table.alias_or_name.lower(): name_of(table) for table in query.find_all(exp.Table)}
        # A table that is joined to itself would need a name for each side.
        if sorted(each.lower() for each in self._tables.values()) != sorted(read.name.lower() for read in result.reads):
            raise _NoWords

    def line(self) -> str:
        parts, keys = self._query.args, self._keys()
        shown = joined([words for words in map(self._item, self._items) if words not in keys])
        each = f"each {joined(keys)}" if keys else ""
        what = " for ".join(filter(None, [shown, each]))
        if distinct := parts.get("distinct"):
            _has_only(distinct)
            what += ", without repeats"
        where = f" where {self._test(parts['where'].this)}" if parts.get("where") else ""
        having = f", keeping those whose {self._test(parts['having'].this)}" if parts.get("having") else ""
        return f"{what}, from {' '.join(self._sources())}{where}{having}{self._first()}"

    def _keys(self) -> list[str]:
        if not (group := self._query.args.get("group")):
            return []
        _has_only(group, "expressions", "all")
        keys = [item for item in self._items if not item.find(exp.AggFunc)] if group.args.get("all") else []
        return [*map(self._value, keys or map(self._by_place, group.expressions))]

    def _sources(self) -> Iterator[str]:
        yield _table(self._query.args.get("from_", exp.From()).this)
        for join in self._query.args.get("joins") or ():
            _has_only(join, "this", "on", "using", "side", "kind")
            if join.side not in ("", "LEFT") or join.kind not in ("", "INNER", "OUTER"):
                raise _NoWords
            on = joined([plainly(each.name) for each in join.args.get("using") or ()]) or self._key(join.args.get("on"))
            yield f"joined to {_table(join.this)} on {on}" + " (keeping rows with no match)" * bool(join.side)

    def _key(self, on: exp.Expr | None) -> str:
        if not (isinstance(on, exp.EQ) and isinstance(on.left, exp.Column) and isinstance(on.right, exp.Column)):
            raise _NoWords
        is_shared = on.left.name == on.right.name and on.left.table != on.right.table and len(self._tables) == 2
        return plainly(on.left.name) if is_shared else f"{self._value(on.left)} = {self._value(on.right)}"

    def _first(self) -> str:
        """With no limit, the order changes no figure."""
        if not (limit := self._query.args.get("limit")):
            return ""
        _has_only(limit, "expression")
        if not (isinstance(limit.expression, exp.Literal) and limit.expression.is_int):
            raise _NoWords
        order = self._query.args.get("order")
        by = ", then ".join(map(self._ordering, order.expressions)) if order else ""
        return f"; only the first {limit.expression.name}" + (f" by {by}" if by else ", in no set order")

    def _ordering(self, key: exp.Ordered) -> str:
        value = self._by_place(key.this)
        if isinstance(value, exp.Column) and value is key.this and not value.table:
            value = self._aliases.get(value.name.lower(), value)
        blanks = ", blanks first" * bool(key.args.get("nulls_first"))
        return f"{self._value(value)}, {'descending' if key.args.get('desc') else 'ascending'}{blanks}"

    def _by_place(self, key: exp.Expr) -> exp.Expr:
        if not isinstance(key, exp.Literal):
            return key
        if not key.is_int or not 0 < int(key.name) <= len(self._items) or self._query.is_star:
            raise _NoWords
        item: exp.Expr = self._items[int(key.name) - 1]
        return item

    def _item(self, item: exp.Expr) -> str:
        if isinstance(item, exp.Star):
            _has_only(item)
            return "all columns"
        return self._value(item)

    def _value(self, value: exp.Expr) -> str:
        match value:
            case exp.Paren():
                return self._value(value.this)
            case exp.Column():
                return self._column(value)
            case exp.Literal() if _is_a_date(value):
                # Beside a time, a date is its midnight, and "to 31 March" would leave that day out.
                return value.name + " 00:00" * self._has_times
            case exp.Literal():
                return f'"{value.name}"' if value.is_string else value.name
            case exp.Neg(this=exp.Literal()):
                return value.sql()
            case exp.Boolean():
                return "yes" if value.this else "no"
            case exp.Cast() if value.to.is_type("double") or _is_a_date(value):
                return self._value(value.this)
        return self._computed(value)

    def _computed(self, value: exp.Expr) -> str:
        match value:
            case exp.Round():
                places = value.args.get("decimals") or exp.Literal.number(0)
                if isinstance(places, exp.Literal):
                    return f"{self._term(value.this)} (rounded to {places.name} place{'s' * (places.name != '1')})"
            case exp.Filter(this=exp.AggFunc()):
                return f"{self._value(value.this)} (where {self._test(value.expression.this)})"
            case exp.AggFunc():
                return self._statistic(value)
            case exp.Binary() if type(value) in _ARITHMETIC:
                return f"{self._term(value.left)} {_ARITHMETIC[type(value)]} {self._term(value.right)}"
            case exp.TimestampTrunc() | exp.DateTrunc() | exp.TimeToStr():
                if period := _PERIODS.get(value.text("unit").lower() or value.text("format")):
                    return f"{period} of {self._term(value.this)}"
            case exp.Extract() if value.name.lower() in ("year", "quarter", "month", "hour"):
                return f"{value.name.lower()} of {self._term(value.expression)}"
            case _ if type(value) in _FUNCTIONS:
                _has_only(value, "this")
                return _FUNCTIONS[type(value)].format(self._term(value.this))
        raise _NoWords

    def _term(self, value: exp.Expr) -> str:
        """Arithmetic within something else is in brackets."""
        words = self._value(value)
        return (
            f"({words})"
            if any(f" {each} " in re.sub(r"\(.*?\)", "", words) for each in _ARITHMETIC.values())
            else words
        )

    def _column(self, column: exp.Column) -> str:
        name, table = column.name.lower(), self._tables.get(column.table.lower())
        if column.db or (column.table and not table) or column.is_star:
            raise _NoWords
        aliased = None if table else self._aliases.get(name)
        if aliased and name not in self._columns:
            return self._term(aliased)
        is_after_grouping = isinstance(column.find_ancestor(exp.AggFunc, exp.Having, exp.Order), exp.Having | exp.Order)
        # There, a name that is both an alias and a column's may mean either.
        if name not in self._columns or (aliased and is_after_grouping and aliased != column):
            raise _NoWords
        return plainly(column.name) + f" in {table}" * bool(table and self._columns[name] > 1)

    def _statistic(self, call: exp.AggFunc) -> str:
        _has_only(call, "this", "big_int")
        match call:
            case exp.Count(this=None | exp.Star() | exp.Literal()):
                return "number of rows"
            case exp.Count(this=exp.Distinct(expressions=[counted])):
                return statistic_of("distinct", self._term(counted))
            case exp.Count():
                return f"number of rows that have {self._term(call.this)}"
            case _ if type(call) in AGGREGATES:
                return statistic_of(AGGREGATES[type(call)], self._term(call.this))
        raise _NoWords

    def _test(self, test: exp.Expr, *, negated: bool = False) -> str:
        test = test.unnest()
        negated ^= bool(test.args.get("negate"))
        verb = "is not" if negated else "is"
        match test:
            case exp.Not():
                return self._test(test.this, negated=not negated)
            case exp.And() | exp.Or() if not negated:
                return f" {test.key} ".join(
                    f"({self._test(part)})" if part.find(exp.Connector) else self._test(part) for part in test.flatten()
                )
            case exp.Is(expression=exp.Null()):
                return f"{self._value(test.this)} {verb} blank"
            case exp.Column():
                return f"{self._value(test)} is {'no' if negated else 'yes'}"
            case exp.In() if test.expressions:
                values = ", ".join(map(self._value, test.expressions))
                return f"{self._value(test.this)} is {'none' if negated else 'one'} of {values}"
            case exp.Between():
                _has_only(test, "this", "low", "high")
                low, high = self._value(test.args["low"]), self._value(test.args["high"])
                return f"{self._value(test.this)} {verb} from {low} to {high}"
            case exp.Like() | exp.ILike() if isinstance(test.expression, exp.Literal):
                pattern = test.expression.name
                if (text := pattern.strip("%")) and text != pattern and not {*text} & {*"%_"}:
                    verbs = LIKES[pattern.startswith("%"), pattern.endswith("%")]
                    case = " in any case" * isinstance(test, exp.ILike)
                    return f'{self._value(test.this)} {verbs[negated]} "{text}"{case}'
            case exp.Binary() if type(test) in OPERATORS and not negated:
                words = OPERATORS | _OF_DATES if _is_a_date(test.right) else OPERATORS
                return f"{self._value(test.left)} is{words[type(test)]} {self._value(test.right)}"
        raise _NoWords


def _table(table: exp.Expr | None) -> str:
    if not isinstance(table, exp.Table) or table.alias_column_names:
        raise _NoWords
    _has_only(table, "this", "db", "alias")
    return name_of(table)


def _is_a_date(value: exp.Expr) -> bool:
    literal = (
        value.this if isinstance(value, exp.Cast) and value.to.is_type("date", "timestamp", "timestampntz") else value
    )
    return isinstance(literal, exp.Literal) and bool(re.fullmatch(r"\d{4}-\d\d-\d\d", literal.name))


def _has_only(node: exp.Expr, *parts: str) -> None:
    if any(value for name, value in node.args.items() if name not in parts):
        raise _NoWords
