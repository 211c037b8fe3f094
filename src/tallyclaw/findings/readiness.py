"""Whether a table is fit for a purpose. Code runs each check that the purpose needs; no label stands in for one."""

from collections.abc import Iterator, Sequence
from typing import Literal

from tallyclaw.evidence.cells import is_quantity, show_cell
from tallyclaw.evidence.freshness import with_inputs
from tallyclaw.evidence.record import Evidence
from tallyclaw.findings.ledger import Check, Ledger, Readiness
from tallyclaw.findings.tables import MOST_COLUMNS, duplicates_in, leaks_into
from tallyclaw.query.catalog import Catalog
from tallyclaw.query.findings import ColumnFindings, TableFindings, examine
from tallyclaw.query.tables import GLANCE_ROWS, Table
from tallyclaw.quoting import quote_name
from tallyclaw.wording import listed

Purpose = Literal["querying", "dashboard", "modelling"]

MANY_BLANKS = 0.05
MANY_OUTLIERS = 0.01
RARE_CLASS = 0.05


def readiness_of(
    table: Table, purpose: Purpose, target: str | None, catalog: Catalog, more: Sequence[Check] = ()
) -> Readiness:
    found = examine(catalog.engine, table, table.columns[:MOST_COLUMNS])
    checks = [*_for_querying(table, found, catalog), *more]
    if purpose != "querying":
        checks += _for_a_dashboard(table, found)
    if purpose == "modelling":
        checks += _for_modelling(table, target, catalog)
    return Readiness(table=table.name, fingerprint=table.fingerprint, purpose=purpose, checks=(*checks,))


def standing_blockers(table: Table, evidence: Evidence, ledger: Ledger) -> Iterator[Check]:
    known = {each.id: each for each in evidence.results()}
    for finding in (each for each in ledger.findings().values() if each.severity == "blocker"):
        if any(read.name == table.name for each in with_inputs(finding.claim.result_ids, known) for read in each.reads):
            yield Check(name=finding.name, verdict="blocker", detail=finding.claim.text)


def _check(name: str, faults: Sequence[str], lead: str, otherwise: str) -> Check:
    return Check(
        name=name,
        verdict="warning" if faults else "passed",
        detail=f"{lead} {listed(faults, 6)}." if faults else otherwise,
    )


def _name(found: ColumnFindings) -> str:
    return found.profile.column.name


def _for_querying(table: Table, found: TableFindings, catalog: Catalog) -> Iterator[Check]:
    rows = max(table.row_count, 1)
    if not table.row_count or table.doubts:
        yield Check(name="reading", verdict="blocker", detail=" ".join(map(str, table.doubts)) or "It has no rows.")
    if not table.is_counted or len(table.columns) > MOST_COLUMNS:
        detail = (
            f"At most its first {MOST_COLUMNS} columns were checked, and of a database the first {GLANCE_ROWS:,} rows."
        )
        yield Check(name="coverage", verdict="warning", detail=detail)
    yield duplicates_in(table, catalog)
    spelled = [
        f'{_name(each)} ("{each.spellings[0][0]}", "{each.spellings[0][1]}")'
        for each in found.columns
        if each.spellings
    ]
    yield _check(
        "quality", spelled, "One value seems to be spelled two ways in", "No value seems to be spelled two ways."
    )
    blank = [
        f"{_name(each)} ({each.profile.blanks / rows:.0%})"
        for each in found.columns
        if each.profile.blanks / rows > MANY_BLANKS
    ]
    yield _check("missingness", blank, "Many blanks in", f"No column is more than {MANY_BLANKS:.0%} blank.")


def _for_a_dashboard(table: Table, found: TableFindings) -> Iterator[Check]:
    far = [
        _name(each)
        for each in found.columns
        if is_quantity(_name(each)) and each.outliers > MANY_OUTLIERS * table.row_count
    ]
    yield _check("distribution", far, "Outliers will pull the averages of", "Few values lie far from the rest.")
    groups = [
        _name(each) for each in found.columns if 1 < each.profile.distinct <= 50 and not each.profile.column.is_temporal
    ]
    detail = f"It can be split by {listed(groups, 6)}." if groups else "No column has few enough values to split by."
    yield Check(name="segments", verdict="passed" if groups else "warning", detail=detail)
    detail = f"{' + '.join(found.keys[0])} tells rows apart." if found.keys else "No key says what one row stands for."
    yield Check(name="grain", verdict="passed" if found.keys else "warning", detail=detail)
    if dated := next(
        (each for each in found.columns if each.profile.column.is_temporal and each.profile.distinct), None
    ):
        span = f"{_name(dated)} runs from {show_cell(dated.profile.minimum)} to {show_cell(dated.profile.maximum)}"
        gaps = [f"between {before} and {after}" for before, after in dated.gaps]
        yield _check("time coverage", gaps, f"{span}, with nothing", f"{span}, with no gap.")
    else:
        yield Check(
            name="time coverage", verdict="warning", detail="It has no date, so nothing can be shown over time."
        )


def _for_modelling(table: Table, target: str | None, catalog: Catalog) -> Iterator[Check]:
    if not target:
        yield from (
            Check(name=name, verdict="not_run", detail="Missing: name the target.") for name in ("target", "leakage")
        )
        return
    column = table.column(target)
    profile, rows = catalog.glance(table, column), min(table.row_count, GLANCE_ROWS)
    if profile.distinct < 2:
        yield Check(name="target", verdict="blocker", detail=f"{column.name} never varies.")
    else:
        counts = _class_sizes(table, column.name, catalog) if profile.distinct <= 20 else []
        faults = [
            *[f"{profile.blanks:,} blanks"] * bool(profile.blanks),
            *[f"a class of only {min(counts, default=0):,} rows"] * (min(counts, default=rows) < RARE_CLASS * rows),
        ]
        yield _check(
            "target", faults, f"{column.name} has", f"{column.name} has {profile.distinct:,} values, and no blank."
        )
    yield leaks_into(column.name, table, catalog)


def _class_sizes(table: Table, column: str, catalog: Catalog) -> list[int]:
    rows = f"(FROM {quote_name(table.name)} LIMIT {GLANCE_ROWS})"
    return [
        size
        for (size,) in catalog.engine.rows(
            f"SELECT count({quote_name(column)}) FROM {rows} GROUP BY {quote_name(column)}"
        )
        if size
    ]
