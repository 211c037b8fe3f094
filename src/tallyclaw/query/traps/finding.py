"""Every trap, on every part of a query."""

from contextlib import suppress

from sqlglot import exp
from sqlglot.errors import SqlglotError

from tallyclaw.errors import QueryError
from tallyclaw.query.routing import Prepared, Router
from tallyclaw.query.traps.filters import filter_values, split_groups
from tallyclaw.query.traps.joins import fan_out
from tallyclaw.query.traps.measures import skipped_blanks, total_rows
from tallyclaw.query.traps.periods import partial_periods
from tallyclaw.query.traps.probe import Probe, Trap
from tallyclaw.threads import checkpoint

MOST_PARTS = 12
MOST_TRAPS = 8
_TRAPS = (fan_out, total_rows, filter_values, split_groups, skipped_blanks, partial_periods)


def traps_in(prepared: Prepared, router: Router) -> list[Trap]:
    statement = prepared.statement
    if not statement.tree.find(exp.AggFunc, exp.Where, exp.Group):
        return []
    try:
        probe = Probe(prepared, router)
    except (SqlglotError, RecursionError):
        return []
    traps: list[Trap] = []
    for scope in probe.scopes[-MOST_PARTS:]:
        for find in _TRAPS:
            checkpoint()
            # A part that cannot run alone, such as a correlated subquery, is not asked about.
            with suppress(QueryError, SqlglotError):
                traps += find(probe, scope)
    return list(dict.fromkeys(traps))[:MOST_TRAPS]
