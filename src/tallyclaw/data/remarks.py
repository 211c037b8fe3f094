"""What a profile found, in sentences, for people and for models."""

from tallyclaw.evidence.cells import is_quantity, show_cell
from tallyclaw.query.findings import ColumnFindings, TableFindings
from tallyclaw.query.tables import GLANCE_ROWS, Table
from tallyclaw.wording import counted, listed, quoted


def remarks_on(table: Table, findings: TableFindings) -> list[str]:
    keys = [" + ".join(key) for key in findings.keys]
    correlated = [f"{a} and {b} ({r:+.2f})" for a, b, r in findings.correlations if is_quantity(a) and is_quantity(b)]
    remarks = [
        f"This is a profile of the first {GLANCE_ROWS:,} rows at most." * (not table.is_counted),
        f"Duplicates: {counted(findings.duplicate_rows, 'row')} the same as an earlier one."
        * bool(findings.duplicate_rows),
        f"Candidate keys: {'; '.join(keys)}." * bool(keys),
        *(remark for column in findings.columns for remark in _on_column(column)),
        f"Correlated: {'; '.join(correlated)}." * bool(correlated),
    ]
    return [*filter(None, remarks)]


def _on_column(found: ColumnFindings) -> list[str]:
    name = found.profile.column.name
    farthest = listed(show_cell(value, name) for value in found.farthest)
    spellings = "; ".join(f"{quoted(usual)} and {quoted(rare)}" for usual, rare in found.spellings[:4])
    gaps = listed((f"between {before} and {after}" for before, after in found.gaps), 3)
    return [
        f"Outliers in {name}: {found.outliers:,}, such as {farthest}." * (found.outliers > 0 and is_quantity(name)),
        f"Near-duplicate spellings in {name}: {spellings}." * bool(spellings),
        f"Gaps in {name}: nothing {gaps}." * bool(gaps),
    ]
