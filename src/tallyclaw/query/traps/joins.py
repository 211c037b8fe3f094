"""A join that repeats the rows which a sum, an average or a count then takes in."""

from collections.abc import Iterator

from sqlglot import exp
from sqlglot.optimizer.scope import Scope

from tallyclaw.query.traps.probe import Probe, Trap, aggregates_in, as_written, count, group_keys

_NUMBER = "tallyclaw_row"


def fan_out(probe: Probe, scope: Scope) -> Iterator[Trap]:
    joins = scope.expression.args.get("joins") or []
    sources = {alias: node for alias, (node, _) in scope.selected_sources.items()}
    # A list that is unnested, or a cross join, repeats rows on purpose.
    if not any(join.args.get("on") or scope.expression.args.get("where") for join in joins) or scope.udtf_scopes:
        return
    repeats: dict[str, tuple[int, int]] = {}
    for call in aggregates_in(scope, exp.Sum, exp.Avg, exp.Count):
        # `price * quantity` is right if either table's rows occur once, whatever the other's do.
        involved = _tables_measured(call) or {*sources}
        if not involved <= sources.keys():
            continue
        for alias in sorted(involved):
            if alias not in repeats:
                repeats[alias] = _repeats(probe, scope, alias)
            if repeats[alias][0] == repeats[alias][1]:
                break
        else:
            alias = min(involved)
            name = sources[alias].name or alias
            yield Trap(
                f"The join repeats rows of {name}, so {as_written(call)} counts them more than once (fan-out).",
                f"Its {repeats[alias][1]:,} rows became {repeats[alias][0]:,}. Aggregate before joining.",
            )


def _tables_measured(call: exp.AggFunc) -> set[str]:
    """Not those that only say which rows count."""
    columns = call.find_all(exp.Column)
    return {
        each.table for each in columns if not isinstance(each.find_ancestor(exp.Predicate, exp.AggFunc), exp.Predicate)
    }


def _repeats(probe: Probe, scope: Scope, alias: str) -> tuple[int, int]:
    """How many rows of the join come from a source, and how many of its rows those are, group by group."""
    number = exp.column(_NUMBER, alias, quoted=True)
    keys = group_keys(scope)
    rows = probe.rows_behind(scope, count(number).as_("taken"), count(exp.Distinct(expressions=[number])).as_("own"))
    for holder in [rows.args["from_"], *rows.args["joins"]]:
        if holder.this.alias_or_name == alias:
            numbered = exp.select(
                exp.column(exp.Star(), exp.to_identifier(alias, quoted=True)),
                f"row_number() OVER (ORDER BY 1 + 0) AS {_NUMBER}",
            )
            holder.set("this", numbered.from_(holder.this).subquery(exp.to_identifier(alias, quoted=True)))
    grouped = rows.group_by(*(key.copy() for key in keys)) if keys else rows
    [(taken, own)] = probe.run(exp.select("sum(taken)", "sum(own)").from_(grouped.subquery("counts")))
    return int(taken or 0), int(own or 0)
