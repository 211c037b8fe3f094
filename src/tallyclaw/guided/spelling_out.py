"""A query's conditions, names and cells in plain words."""

import re
from collections.abc import Sequence

from sqlglot import exp

from tallyclaw.guided.fields import snake

_LONGEST_CELL = 120
AGGREGATES: dict[type[exp.Expr], str] = {
    exp.Avg: "avg",
    exp.Sum: "sum",
    exp.Median: "median",
    exp.Max: "max",
    exp.Min: "min",
    exp.Stddev: "stddev",
    exp.StddevSamp: "stddev",
    exp.Variance: "variance",
}
STATISTICS = {
    "avg": "average {}",
    "sum": "total {}",
    "median": "median {}",
    "max": "highest {}",
    "min": "lowest {}",
    "stddev": "standard deviation of {}",
    "variance": "variance of {}",
    "distinct": "number of distinct {} values",
    "count": "count of {}",
    "spread": "spread of {}",
    "correlation": "correlation of {}",
}
OPERATORS = {
    exp.EQ: "",
    exp.NEQ: " not",
    exp.GT: " above",
    exp.GTE: " at least",
    exp.LT: " below",
    exp.LTE: " at most",
}
LIKES = {
    (True, True): ("contains", "does not contain"),
    (False, True): ("starts with", "does not start with"),
    (True, False): ("ends with", "does not end with"),
    (False, False): ("is like", "is not like"),
}


def conditions_in(condition: exp.Expr) -> list[str]:
    """Without the tests for blanks that only keep a blank from being an answer."""
    parts = condition.flatten() if isinstance(condition, exp.And) else [condition]
    return [text for part in parts if (text := _condition(part))]


def _condition(test: exp.Expr, *, negated: bool = False) -> str:
    test = test.unnest()
    negated = negated or bool(test.args.get("negate"))
    verb = "is not" if negated else "is"
    match test:
        case exp.Not():
            return _condition(test.this, negated=not negated)
        case exp.Or():
            return " or ".join(_condition(part) for part in test.flatten())
        case exp.Is():
            return (
                ""
                if negated and test.find_ancestor(exp.Where) and _is_grouped_on(test)
                else f"{_operand(test.this)} {verb} blank"
            )
        case exp.In() if test.args.get("query"):
            inner = test.args["query"].this
            return (
                f"{_operand(test.this)} {verb} in {in_words([*inner.find_all(exp.Table)][-1].name)}{_narrowing(inner)}"
            )
        case exp.In():
            return f"{_operand(test.this)} {verb} {' or '.join(map(_operand, test.expressions))}"
        case exp.ArrayOverlaps():
            items = " or ".join(map(_operand, test.expression.expressions))
            return f"{in_words(next(test.this.find_all(exp.Column)).name)} {'lacks' if negated else 'includes'} {items}"
        case exp.Between():
            return (
                f"{_operand(test.this)} {verb} between {_operand(test.args['low'])} and {_operand(test.args['high'])}"
            )
        case exp.Like() | exp.ILike():
            pattern = test.expression.name
            verbs = LIKES[pattern.startswith("%"), pattern.endswith("%")]
            return f"{_operand(test.this)} {verbs[negated]} {_operand(test.expression).strip('%')}"
        case exp.Binary() if type(test) in OPERATORS:
            return f"{_operand(test.this)} {verb}{OPERATORS[type(test)]} {_operand(test.expression)}"
    return "the query's condition holds"


def _narrowing(inner: exp.Select) -> str:
    described = conditions_in(inner.args["where"].this) if inner.args.get("where") else []
    return f" (where {joined(described)})" * bool(described)


def _is_grouped_on(test: exp.Expr) -> bool:
    query = test.find_ancestor(exp.Select)
    return query is not None and test.this in [item.unalias() for item in query.expressions]


def _operand(value: exp.Expr) -> str:
    if isinstance(value, exp.Literal) and value.is_number and value.name in ("0", "1"):
        # Code may have put it there, for a flag, and then it is no figure of the user's.
        return "zero" if value.name == "0" else "one"
    if isinstance(value, exp.Literal | exp.Neg):
        return as_text(value.name if isinstance(value, exp.Literal) else value.sql())
    if isinstance(value, exp.Boolean):
        return "yes" if value.this else "no"
    if isinstance(value, exp.Subquery):
        return _operand(value.this.expressions[0]) + (_narrowing(value.this) or " of all rows")
    columns = " times ".join(in_words(column.name) for column in value.find_all(exp.Column))
    if isinstance(value, exp.AggFunc):
        statistic = "distinct" if value.find(exp.Distinct) else value.key
        return "the " + (statistic_of(statistic, columns) if columns else "number of rows")
    if value.find(exp.Length):
        return f"the length of {columns}"
    parts = {"year": "year", "hour": "hour", "monthname": "month", "'q' || quarter": "quarter", "dayname": "weekday"}
    part = next(
        (name for function, name in parts.items() if value.sql("duckdb").lower().startswith(f"{function}(")), None
    )
    return f"the {part} of {columns}" if part else columns or as_text(value.sql("duckdb"))


def statistic_of(statistic: str, measure: str) -> str:
    """A sum is a total, as in charts and reports, unless that would say the word twice."""
    if statistic == "sum" and "total" in measure.lower():
        return f"sum of {measure}"
    return STATISTICS.get(statistic, "{}").format(measure)


def in_words(name: str) -> str:
    return as_text(plainly(name))


def plainly(name: str) -> str:
    return name if " " in name or name.isupper() else snake(name).replace("_", " ") or name


def as_text(cell: str) -> str:
    """An answer is Markdown, and a cell must not be."""
    line = " ".join(cell.split())
    line = f"{line[:_LONGEST_CELL]}…" if len(line) > _LONGEST_CELL else line
    return re.sub(r"[\\*`]|\](?=\()|<(?=[A-Za-z/])|(?<![^\W_])_|^[#>]|\{(?=\{)", r"\\\g<0>", line)


def joined(parts: Sequence[str]) -> str:
    return " and ".join([", ".join(parts[:-1]), parts[-1]] if len(parts) > 1 else parts)
