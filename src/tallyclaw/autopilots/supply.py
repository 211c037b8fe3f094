"""Whether the data came as it should: all there, fresh, and in the shape that it had."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from pydantic import Field

from tallyclaw.autopilots.definition import Part
from tallyclaw.autopilots.news import Trouble
from tallyclaw.autopilots.original import Place, place_of
from tallyclaw.errors import TallyclawError
from tallyclaw.evidence.figures.words import words_of
from tallyclaw.query.catalog import Catalog
from tallyclaw.query.tables import Column, Table
from tallyclaw.quoting import quote_name
from tallyclaw.replay.recipe import origin_name
from tallyclaw.sources.importing import shape_of
from tallyclaw.wording import counted, listed, quoted

CHANGES_KEPT = 12
FEWEST_FOR_A_HABIT = 3
SHORTEST_SILENCE = 4 * 86_400
"""With no limit given, a long weekend is never stale."""
MOST_COLUMNS = 200
MOST_STRAYS = 10
FEWEST_ROWS_TO_BE_CUT = 20
"""A short list, as of open orders, halves in the ordinary course of things."""


class Facts(Part):
    """Of a table that is read."""

    source: str
    """Its file or server. The tables of one grow stale together."""
    title: str
    fingerprint: str
    content: str
    """The same if a file was only saved again."""
    columns: dict[str, str]
    """What each holds, in words. Empty for one with no value."""
    rows: int | None
    has_had_rows: bool
    growths: int = 0
    """How many of its latest changes have added rows, with none between them that took any away."""
    strays: dict[str, str] = Field(default_factory=dict)
    """A cell of each column that has just turned to text."""
    blanks: dict[str, int]
    """Of the columns that the queries name."""
    parts: tuple[Place, ...]
    siblings: tuple[Place, ...]
    """Files or sheets of the same series that are not read."""
    changes: tuple[float, ...]
    """When it was last seen to change, the latest last."""


@dataclass(frozen=True)
class Use:
    """How the work read a table."""

    code: str = ""
    outcome: str = ""
    """A digest of the results, which is all that shows a row changing on a server."""


def facts_of(
    catalog: Catalog, uses: Mapping[str, Use], earlier: Mapping[str, Facts], looked_at: float, now: float
) -> dict[str, Facts]:
    """`looked_at` is when the `earlier` ones held."""
    return {
        name: _facts(catalog, name, uses, earlier.get(name), looked_at, now) for name in uses if name in catalog.by_name
    }


def kinds_of(columns: Sequence[Column], empty: Collection[str] = ()) -> dict[str, str]:
    """Whole numbers that gain decimals, and dates that gain times, are no change of shape."""
    return {each.name: "" if each.name in empty else _kind_of(each) for each in columns}


def lasting_troubles(catalog: Catalog, facts: Mapping[str, Facts]) -> Iterator[Trouble]:
    """Those that hold until the data is put right."""
    yield from (Trouble(kind="missing", text=each) for each in catalog.warnings if each.startswith("Left out"))
    for each in facts.values():
        if each.rows == 0 and each.has_had_rows:
            yield Trouble(kind="missing", text=f"{each.title} has no rows.")


def lost_tables(names: Collection[str]) -> list[Trouble]:
    return [Trouble(kind="missing", text=no_table(names))] if names else []


def no_table(names: Collection[str]) -> str:
    return f"There is no table {listed(sorted(names))} any more."


def new_troubles(earlier: Mapping[str, Facts], facts: Mapping[str, Facts]) -> Iterator[Trouble]:
    """What differs from the last look, and may be meant."""
    for name, new in facts.items():
        if (old := earlier.get(name)) and new.rows != 0:
            yield from (Trouble(kind="missing", text=text) for text in _losses(old, new))
            yield from (Trouble(kind="shape", text=text) for text in _reshapings(name, old, new))


def freshness(facts: Mapping[str, Facts], hours: float | None) -> Iterator[tuple[str, float, float | None]]:
    """Of each source: its title, when it last changed, and when it is stale.

    With no limit given, that is after twice the longest gap between its changes, once it has shown a habit.
    """
    for source in dict.fromkeys(each.source for each in facts.values()):
        own = [each for each in facts.values() if each.source == source]
        changes = sorted({at for each in own for at in each.changes})
        gaps = [later - sooner for sooner, later in pairwise(changes)]
        by_habit = max(2 * max(gaps), SHORTEST_SILENCE) if len(gaps) >= FEWEST_FOR_A_HABIT else None
        allowed = hours * 3600 if hours else by_habit
        yield listed(dict.fromkeys(each.title for each in own)), changes[-1], allowed and changes[-1] + allowed


def _facts(
    catalog: Catalog, name: str, uses: Mapping[str, Use], old: Facts | None, looked_at: float, now: float
) -> Facts:
    table, named = catalog.by_name[name], {*words_of(uses[name].code)}
    used = [each.name for each in table.columns if named.issuperset(words_of(each.name))][:MOST_COLUMNS]
    if old and old.fingerprint == table.fingerprint and old.blanks.keys() >= {*used}:
        rows, content, blanks = old.rows, old.content, old.blanks
    else:
        rows, content, blanks = _measured(catalog, table, used, uses[name])
    changes = old.changes if old else ()
    if not old or old.content != content:
        # A file that is copied into place may keep a date from before the last look.
        written = min(_written_at(table) or now, now)
        changes = (*changes, written if not old or written > looked_at else now)[-CHANGES_KEPT:]
    series = next((each.parts for each in catalog.tables if table in each.parts), ())
    return Facts(
        source=table.origin,
        title=_title(table),
        fingerprint=table.fingerprint,
        content=content,
        columns=kinds_of(table.columns[: -1 if table.parts else None], table.empty),
        rows=rows,
        has_had_rows=rows != 0 or bool(old and old.has_had_rows),
        growths=_growths(old, rows),
        strays=_strays(catalog, table, old) if old else {},
        blanks=blanks,
        parts=(*map(place_of, table.parts),),
        siblings=tuple(place_of(each) for each in series if each.name not in uses),
        changes=changes,
    )


def _measured(catalog: Catalog, table: Table, used: Sequence[str], use: Use) -> tuple[int | None, str, dict[str, int]]:
    """Its rows, its content and its blanks. A large table on a server is only counted."""
    used = used if table.is_counted else ()
    counts = ["count(*)", *(f"count({quote_name(each)})" for each in used)]
    content = [] if table.live else ["sum(hash(tallyclaw_row))"]
    sql = f"SELECT {', '.join([*counts, *content])} FROM {quote_name(table.name)} AS tallyclaw_row"
    try:
        [(rows, *others)] = catalog.router.all_rows(sql)
    except TallyclawError:
        return table.row_count if table.is_counted else None, use.outcome if table.live else table.fingerprint, {}
    blanks = {name: rows - filled for name, filled in zip(used, others, strict=False)}
    shape = shape_of(each.name for each in table.columns)[:16]
    return rows, f"{shape} {rows} {use.outcome if table.live else others[-1]}", blanks


def _growths(old: Facts | None, rows: int | None) -> int:
    if not old or old.rows is None or rows is None or rows < old.rows:
        return 0
    return old.growths + (rows > old.rows)


def _strays(catalog: Catalog, table: Table, old: Facts) -> dict[str, str]:
    found = {}
    turned = [
        each.name for each in table.columns if each.is_text and old.columns.get(each.name) in ("numbers", "dates")
    ]
    for name in turned[:MOST_STRAYS]:
        cell = quote_name(name)
        sql = f"SELECT {cell} FROM {quote_name(table.name)} WHERE NOT regexp_matches({cell}, '[0-9]') LIMIT 1"
        with suppress(TallyclawError):
            if rows := catalog.engine.rows(sql):
                found[name] = quoted(rows[0][0])
    return found


def _losses(old: Facts, new: Facts) -> Iterator[str]:
    if gone := [_name(each) for each in old.parts if each not in new.parts and not _is_all_that_is_left(each, new)]:
        yield f"{new.title} no longer has {listed(gone)}."
    if new.rows is None or not old.rows:
        return
    is_halved = max(new.rows * 2, FEWEST_ROWS_TO_BE_CUT) <= old.rows
    if not gone and (is_halved or (old.growths >= FEWEST_FOR_A_HABIT and new.rows < old.rows * 0.99)):
        yield f"{new.title} has {counted(new.rows, 'row')}, where it had {old.rows:,}. It may have been cut short."
    for column in (each for each in new.blanks if each in old.blanks):
        was, now, added = old.blanks[column], new.blanks[column], new.rows - old.rows
        is_unlike_it = was == 0 < now or (was * 2 < old.rows and 3 <= added <= now - was)
        if is_unlike_it or (now == new.rows and was < old.rows):
            yield f"{quoted(column)} is blank in {counted(now, 'row')} of {new.title}, where it was in {was or 'none'}."


def _is_all_that_is_left(part: Place, new: Facts) -> bool:
    return not new.parts and part[0] == new.source and not part[1]


def _reshapings(name: str, old: Facts, new: Facts) -> Iterator[str]:
    was, now = ({column.lower(): column for column in each.columns} for each in (old, new))
    yield from (f"{name} no longer has the column {quoted(was[each])}." for each in [*was] if each not in now)
    if added := [quoted(now[each]) for each in now if each not in was]:
        yield f"{name} has the new column{'s' * (len(added) > 1)} {listed(added)}."
    for each in (each for each in now if each in was):
        before, after = old.columns[was[each]], new.columns[now[each]]
        if before and after and before != after:
            example = f", such as {stray}" if (stray := new.strays.get(now[each])) else ""
            yield f"{quoted(now[each])} of {name} now holds {after}{example}, where it held {before}."
    if beside := [_name(each) for each in new.siblings if each not in old.siblings]:
        yield f"The answer reads only {new.title}, and leaves out what is new beside it: {listed(beside)}."


def _kind_of(column: Column) -> str:
    return "numbers" if column.is_numeric else "dates" if column.is_temporal else "text"


def _title(table: Table) -> str:
    if table.live or table.parts:
        return table.name
    return _name(place_of(table)) if table.title != origin_name(table.origin) else table.title


def _name(place: Place) -> str:
    return f"{origin_name(place[0])} ({place[1]})" if place[1] else origin_name(place[0])


def _written_at(table: Table) -> float | None:
    with suppress(OSError):
        if not table.live:
            return max(Path(each.origin).stat().st_mtime for each in table.parts or [table])
    return None
