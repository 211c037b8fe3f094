"""Text columns become a stored, typed table in one pass of SQL, and in another if some cell breaks a plan."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import duckdb

from tallyclaw.quoting import quote_name, quote_text
from tallyclaw.sources.grids.totals import LABEL_COLUMNS, set_aside_totals
from tallyclaw.sources.options import DecimalMark
from tallyclaw.sources.reading import Found, Job, check_width
from tallyclaw.sources.values.choice import habits_in, plan_columns
from tallyclaw.sources.values.plans import Examples, Plan
from tallyclaw.wording import counted, listed, quoted

MOST_PASSES = 6
MOST_EXPLAINED = 4
EXAMPLES = 300
REPEATED_HEADER, SHORT_ROW = 1, 2
_FLAW = '"tallyclaw flaw"'
_MISFITS = '"tallyclaw misfits"'
_NUMBER_TYPES = ("BIGINT", "DOUBLE", "DECIMAL")


@dataclass(frozen=True)
class Staged:
    """Rows of text that DuckDB can read, in the columns c0, c1 and so on. An empty cell is NULL."""

    source: str
    names: Sequence[str]
    examples: Sequence[Sequence[str]]
    separator: str = ""
    decimals: Mapping[int, DecimalMark] = field(default_factory=dict)
    may_hold_totals: bool = False
    """Some row is named like one."""
    typed: Mapping[int, str] = field(default_factory=dict)
    """The columns that are not text, and stay as they are."""
    is_large: bool = False
    """Its rows were not seen in Python, so a further column, `flaw`, marks a `REPEATED_HEADER` or a `SHORT_ROW`."""


def examples_of(cells: Iterable[str | None]) -> list[str]:
    distinct = [*filter(None, dict.fromkeys(cells))]
    return distinct[:: len(distinct) // EXAMPLES + 1]


def retype(job: Job, rows: duckdb.DuckDBPyRelation, loose: Collection[str]) -> Found:
    """Stores a table that has types already, with its `loose` columns read again as text would be."""
    names, types = rows.columns, [*map(str, rows.types)]
    typed = {at: kind for at, kind in enumerate(types) if names[at] not in loose}
    cells = (
        f"#{at + 1} AS c{at}" if at in typed else f"nullif(#{at + 1}::VARCHAR, '') AS c{at}" for at in range(len(names))
    )
    rows.project(", ".join(cells)).create_view("staged")
    first = job.connection.sql("FROM staged LIMIT 5000").to_arrow_table()
    examples = [[] if at in typed else examples_of(first[at].to_pylist()) for at in range(len(names))]
    decimals: dict[int, DecimalMark] = {at: "point" for at, kind in enumerate(types) if kind == "DOUBLE"}
    as_records = replace(job, options=replace(job.options, keep_totals=True))
    found = convert(as_records, Staged("staged", names, examples, decimals=decimals, typed=typed), job.new_name())
    job.connection.execute("DROP VIEW staged")
    return found


def convert(job: Job, staged: Staged, table: str) -> Found:
    check_width(len(staged.names))
    # DuckDB's own `rowid` numbers the rows, unless a column hides it.
    names = [f"{name} (own)" if name.lower() == "rowid" else name for name in staged.names]
    columns = [
        Examples(name, f"c{at}", staged.examples[at], staged.decimals.get(at), staged.typed.get(at))
        for at, name in enumerate(staged.names)
    ]
    forced = {name.lower() for name, _ in job.options.types}
    plans = plan_columns(columns, job.options, staged.separator)
    for passes in range(1, MOST_PASSES + 2):
        job.connection.execute(f"CREATE OR REPLACE TABLE {table} ({_definitions(names, plans, columns)})")
        job.connection.execute(f"INSERT INTO {table} {_query(staged, plans)}")
        notes = _flaws(job, table) if staged.is_large else []
        notes += [] if job.options.keep_totals else _totals(job, table, names, plans, staged)
        misfits = _misfits(job, table)
        for at, cells in misfits.items():
            columns[at] = replace(columns[at], raw=[*dict.fromkeys([*columns[at].raw, *cells])])
        before, plans = plans, plan_columns(columns, job.options, staged.separator) if misfits else plans
        for at, column in enumerate(columns):
            if column.name.lower() in forced or (at not in misfits and before[at].fits is not None):
                continue
            if before[at].fits is None:
                plans[at] = before[at]
            elif strays := _unexplained(column, misfits[at], before[at], plans[at], is_last=passes == MOST_PASSES):
                plans[at] = column.as_text(f"Kept {{}} as text, because of {listed(map(quoted, strays), 2)}.")
        if all(old.value == new.value for old, new in zip(before, plans, strict=True)):
            break
    job.connection.execute(f"ALTER TABLE {table} DROP COLUMN {_MISFITS}; ALTER TABLE {table} DROP COLUMN {_FLAW}")
    for name, own in zip(names, staged.names, strict=True):
        if name != own:
            job.connection.execute(f"ALTER TABLE {table} RENAME {quote_name(name)} TO {quote_name(own)}")
    notes += _blanked(columns, plans, misfits, forced)
    return Found(
        table,
        notes=(*notes, *_remarks(staged.names, plans)),
        doubts=tuple(plan.doubt for plan in plans if plan.doubt),
        habits=habits_in(plan.shows for plan in plans),
    )


def _definitions(names: Sequence[str], plans: Sequence[Plan], columns: Sequence[Examples]) -> str:
    """Floats, and text that rarely repeats, take long to compress and shrink little."""
    definitions = []
    for name, plan, column in zip(names, plans, columns, strict=True):
        is_varied = plan.type in ("VARCHAR", "DOUBLE") and len(column.raw) > EXAMPLES / 2
        definitions.append(f"{quote_name(name)} {plan.type}{' USING COMPRESSION uncompressed' * is_varied}")
    return ", ".join([*definitions, f"{_MISFITS} VARCHAR", f"{_FLAW} TINYINT"])


def _query(staged: Staged, plans: Sequence[Plan]) -> str:
    """The values, and beside them the cells that break a plan, which most rows have none of.

    Those are JSON, because a column of lists is slow to store even when all are NULL.
    """
    values = [f"{plan.value} AS v{at}" for at, plan in enumerate(plans)]
    breaks = {}
    for at, plan in enumerate(plans):
        if plan.fits is not None:
            known = f" AND c{at} NOT IN ({', '.join(map(quote_text, plan.placeholders))})" if plan.placeholders else ""
            breaks[at] = (
                f"({f'v{at}' if plan.fits == plan.value else f'({plan.fits})'} IS NULL AND c{at} IS NOT NULL{known})"
            )
    cells = ", ".join(f"CASE WHEN {breaks[at]} THEN c{at} END" if at in breaks else "NULL" for at in range(len(plans)))
    misfits = f"CASE WHEN {_any([*breaks.values()])} THEN to_json([{cells}])::VARCHAR END"
    named = ", ".join(f"v{at}" for at in range(len(plans)))
    beside = f"{misfits}, {'flaw' if staged.is_large else 'NULL'}"
    return f"SELECT {named}, {beside} FROM (SELECT *, {', '.join(values)} FROM {staged.source})"


def _flaws(job: Job, table: str) -> list[str]:
    sql = f"SELECT {_FLAW}, count(*) FROM {table} WHERE {_FLAW} > 0 GROUP BY 1"
    counts = dict(job.connection.execute(sql).fetchall())
    notes = []
    if repeats := counts.get(REPEATED_HEADER):
        job.connection.execute(f"DELETE FROM {table} WHERE {_FLAW} = {REPEATED_HEADER}")
        notes.append(f"Skipped {counted(repeats, 'line')} where the header starts again.")
    if short := counts.get(SHORT_ROW):
        notes.append(f"There are too few fields in {counted(short, 'row')}; the last columns are blank there.")
    return notes


def _any(conditions: Sequence[str]) -> str:
    """In halves, because DuckDB limits how deep an expression may be."""
    if len(conditions) < 3:
        return " OR ".join(conditions) or "false"
    return f"({_any(conditions[: len(conditions) // 2])}) OR ({_any(conditions[len(conditions) // 2 :])})"


def _totals(job: Job, table: str, names: Sequence[str], plans: Sequence[Plan], staged: Staged) -> list[str]:
    figures = [name for name, plan in zip(names, plans, strict=True) if plan.type.startswith(_NUMBER_TYPES)]
    texts = [quote_name(name) for name, plan in zip(names, plans, strict=True) if plan.type == "VARCHAR"]
    typed = [at for at, plan in enumerate(plans[:LABEL_COLUMNS]) if plan.type != "VARCHAR"]
    days = [f"{quote_name(names[at])}::VARCHAR" for at in typed if names[at] not in figures]
    # "Total" may stand in a column of dates or numbers, where it is a misfit.
    misfits = [f"{_MISFITS} ->> {at}" for at in typed if staged.may_hold_totals]
    searched = [*misfits, *texts[: 2 if staged.is_large else LABEL_COLUMNS]] * staged.may_hold_totals
    return set_aside_totals(job.connection, table, [*misfits, *days, *texts[:LABEL_COLUMNS]], figures, searched)


def _misfits(job: Job, table: str) -> dict[int, list[str]]:
    """A few cells of each shape, with the extremes, which tell a day from a month."""
    found = job.connection.execute(f"""
        SELECT position, [min(cell), max(cell), arg_max(cell, substr(cell, 4))]
        FROM (SELECT unnest(cells) AS cell, generate_subscripts(cells, 1) - 1 AS position
              FROM (SELECT {_MISFITS}::JSON::VARCHAR[] AS cells FROM {table} WHERE {_MISFITS} IS NOT NULL))
        WHERE cell IS NOT NULL GROUP BY position, regexp_replace(left(cell, 40), '[1-9]', '1', 'g')
        QUALIFY row_number() OVER (PARTITION BY position ORDER BY count(*) DESC, min(cell)) <= {EXAMPLES}
        ORDER BY ALL
    """).fetchall()
    misfits: dict[int, list[str]] = defaultdict(list)
    for at, cells in found:
        misfits[at] += dict.fromkeys(cells)
    return dict(misfits)


def _unexplained(column: Examples, misfits: list[str], before: Plan, after: Plan, *, is_last: bool) -> list[str]:
    """The cells that a new plan cannot be trusted to convert. They keep a column as text, so that none is lost."""
    if after.fits is None or (after.value != before.value and not is_last):
        return []
    strays = [cell for cell in misfits if cell not in column.placeholders]
    return [] if after.fits != before.fits and not is_last else strays


def _blanked(
    columns: Sequence[Examples], plans: Sequence[Plan], misfits: dict[int, list[str]], forced: set[str]
) -> list[str]:
    return [
        f"Made {listed(map(quoted, strays))} blank in {quoted(columns[at].name)}, as --type asks."
        for at, cells in misfits.items()
        if columns[at].name.lower() in forced and plans[at].type != "VARCHAR"
        if (strays := [cell for cell in cells if cell not in columns[at].placeholders])
    ]


def _remarks(names: Sequence[str], plans: Sequence[Plan]) -> list[str]:
    about = defaultdict(list)
    for name, plan in zip(names, plans, strict=True):
        for remark in plan.remarks:
            about[remark].append(name)
    notes = [
        remark.replace("{}", listed(map(quoted, columns)), 1).replace("--type COLUMN", f"--type {quoted(columns[0])}")
        for remark, columns in about.items()
    ]
    kept = [at for at, remark in enumerate(about) if remark.startswith("Kept")][MOST_EXPLAINED:]
    others = [quoted(name) for at, columns in enumerate(about.values()) if at in kept for name in columns]
    return [note for at, note in enumerate(notes) if at not in kept] + [f"Kept {listed(others)} as text too."] * bool(
        kept
    )
