"""The team's definitions, written into a query, so that what is shown is all that ran."""

from collections.abc import Collection, Sequence

from sqlglot import exp

from tallyclaw.query.definitions import METRICS_FILE, Definitions, Metric
from tallyclaw.query.tables import Column


def with_definitions(
    query: exp.Expr, definitions: Definitions, columns: Sequence[Column]
) -> tuple[exp.Expr, list[str]]:
    """A copy if any definition may apply, and a citation of each that it uses, by name or spelled out."""
    if definitions.metrics or definitions.week_start or query.find(exp.Anonymous):
        query = query.copy()
    names = {column.name.lower() for column in columns}
    used = [str(metric) for metric in definitions.metrics if {*metric.columns} <= names and _uses(query, metric, names)]
    used += _calendar(query, definitions)
    named = {each.name.lower() for each in query.find_all(exp.Column)}
    if definitions.time_zone != "UTC" and any(each.name.lower() in named and "ZONE" in each.type for each in columns):
        used.append(f"days and hours are those of {definitions.time_zone}")
    return query, [f"{each} ({METRICS_FILE})" for each in dict.fromkeys(used)]


def _uses(query: exp.Expr, metric: Metric, columns: Collection[str]) -> bool:
    mentions = [] if metric.name in columns else _mentions(query, metric.name)
    defining: exp.Select | None = None
    # From the innermost out: a query around the one that computes it reads it by name.
    for mention in sorted(mentions, key=lambda each: -each.depth):
        if defining is None or mention.parent_select is defining:
            defining = mention.parent_select
            formula = metric.over_rows if _is_over_rows(mention) else metric.per_row
            is_selected = mention.parent is defining and mention.arg_key == "expressions"
            mention.replace(exp.alias_(formula.unnest(), metric.name) if is_selected else exp.paren(formula.unnest()))
    spellings = {_bare(metric.per_row), _bare(metric.over_rows)}
    return bool(mentions) or any(_bare(each) in spellings for each in query.find_all(exp.Binary, exp.Func))


def _mentions(query: exp.Expr, name: str) -> list[exp.Column]:
    """An alias takes the name over, though not inside itself, as in `sum(margin) AS margin ... ORDER BY margin`."""
    found = [each for each in query.find_all(exp.Column) if each.name.lower() == name]
    aliases = [each for each in query.find_all(exp.Alias) if each.alias.lower() == name]
    if not aliases:
        return found
    innermost = max(aliases, key=lambda each: each.depth)
    if not any(each.find_ancestor(exp.Alias) is innermost for each in found):
        return []
    own = (each for each in found if each.parent_select is innermost.parent_select)
    return [
        each
        for each in own
        if each.find_ancestor(exp.Alias, exp.AggFunc, exp.Where, exp.Select) is not each.parent_select
    ]


def _is_over_rows(mention: exp.Column) -> bool:
    select = mention.parent_select
    if select is None or isinstance(mention.find_ancestor(exp.AggFunc, exp.Where, exp.Select), exp.AggFunc | exp.Where):
        return False
    return (
        bool(select.args.get("group"))
        or len(select.expressions) == 1
        or any(each.find(exp.AggFunc) for each in select.expressions)
    )


def _bare(formula: exp.Expr) -> str:
    """Without what only guards a division or names a table."""

    def stripped(node: exp.Expr) -> exp.Expr:
        while isinstance(node, exp.Cast | exp.Nullif):
            node = node.this
        return exp.column(node.name.lower()) if isinstance(node, exp.Column) else node

    text = formula.copy().transform(stripped).transform(stripped).sql("duckdb")
    return text.replace("(", "").replace(")", "").lower()


def _calendar(query: exp.Expr, definitions: Definitions) -> list[str]:
    used = []
    for call in list(query.find_all(exp.Anonymous)):
        if call.name.lower() in ("fiscal_year", "fiscal_quarter") and len(call.expressions) == 1:
            day = _shifted(call.expressions[0], (13 - definitions.fiscal_year_start) % 12, "MONTH")
            part = exp.Extract(this=exp.var(call.name[7:].upper()), expression=day)
            call.replace(exp.alias_(part, call.name.lower()) if isinstance(call.parent, exp.Select) else part)
            used.append(definitions.fiscal_year)
    return used + _weeks(query, definitions)


def _weeks(query: exp.Expr, definitions: Definitions) -> list[str]:
    used = []
    for call in list(query.find_all(exp.DateTrunc, exp.TimestampTrunc)) if definitions.week_start else ():
        # One whose day is shifted already has a week of its own in mind.
        if call.args["unit"].name.lower() == "week" and not call.this.find(exp.Interval):
            days = 7 - definitions.week_start
            monday = call.copy()
            monday.set("this", _shifted(call.this, days, "DAY"))
            start = exp.paren(exp.Sub(this=monday, expression=_interval(days, "DAY")))
            call.replace(exp.alias_(start, "week") if isinstance(call.parent, exp.Select) else start)
            used.append(definitions.week)
    return used


def _shifted(day: exp.Expr, amount: int, unit: str) -> exp.Expr:
    return exp.Add(this=day.copy(), expression=_interval(amount, unit)) if amount else day.copy()


def _interval(amount: int, unit: str) -> exp.Interval:
    return exp.Interval(this=exp.Literal.string(amount), unit=exp.var(unit))
