"""What in a table is worth a section: its measures, what its rows can be split by, and which splits matter."""

import re
from dataclasses import dataclass
from functools import cached_property

from tallyclaw.charts.wording import printable
from tallyclaw.evidence.cells import adds_up, is_quantity
from tallyclaw.query.catalog import Catalog
from tallyclaw.query.findings import ColumnFindings, TableFindings, examine
from tallyclaw.query.tables import GLANCE_ROWS, Table
from tallyclaw.quoting import quote_name
from tallyclaw.reports.phrases import Phrases
from tallyclaw.threads import checkpoint

MOST_COLUMNS = 60
MOST_GROUPS = 300
_IS_A_TOTAL = re.compile(r"total|revenue|sales|umsatz|金额|销售额|收入|合计|总", re.IGNORECASE)
_IS_A_PLACE = re.compile(
    r"(?<![a-z])(lat|lon|lng|latitude|longitude|^index$|unnamed|rank|ref|(?:no|nr)\.?$)(?![a-z])|编号|序号|年份",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Term:
    """A column, or something made of one."""

    name: str
    """As a sentence has it."""
    sql: str
    column: str
    distinct: int = 0


def spoken(column: str) -> str:
    return printable(column.replace("_", " "))[:60] or column


class Exploration:
    def __init__(self, table: Table, catalog: Catalog, say: Phrases) -> None:
        self.table = table
        self.rows = quote_name(table.name)
        self._catalog = catalog
        self._say = say

    @cached_property
    def found(self) -> TableFindings:
        return examine(self._catalog.engine, self.table, self.table.columns[:MOST_COLUMNS])

    @cached_property
    def columns(self) -> list[ColumnFindings]:
        doubted = {doubt.column for doubt in self.table.doubts}
        return [
            each for each in self.found.columns if each.profile.distinct > 1 and each.profile.column.name not in doubted
        ]

    @cached_property
    def measures(self) -> list[Term]:
        """The likeliest to matter first."""
        numbers = [term_of(each) for each in self.columns if each.profile.column.is_numeric]
        quantities = [each for each in numbers if is_quantity(each.column) and not _IS_A_PLACE.search(each.column)]
        return sorted(
            quantities, key=lambda each: (not adds_up(each.column), not _IS_A_TOTAL.search(each.column), -each.distinct)
        )

    @cached_property
    def groups(self) -> list[Term]:
        """Those with a handful of values first."""
        most = min(MOST_GROUPS, max(self.table.row_count // 3, 30))
        labels = [each for each in self.columns if each.profile.column.type in ("VARCHAR", "BOOLEAN")]
        # Neither a column that is mostly blank nor one that is nearly always the same splits anything.
        rows = self.table.row_count
        labels = [
            each for each in labels if each.profile.blanks <= rows / 2 and each.profile.common[0][1] < rows * 0.97
        ]
        return sorted(
            (term_of(each) for each in labels if each.profile.distinct <= most),
            key=lambda each: abs(each.distinct - 5.5),
        )

    @cached_property
    def dated(self) -> ColumnFindings | None:
        return next(
            (
                each
                for each in self.columns
                if each.profile.column.is_temporal and hasattr(each.profile.minimum, "year")
            ),
            None,
        )

    @property
    def times(self) -> list[Term]:
        if not (self.dated and (column := self.dated.profile.column).type.startswith("TIMESTAMP")):
            return []
        name, sql = spoken(column.name), quote_name(column.name)
        return [
            Term(self._say("hour of {name}", name=name), f"strftime({sql}, '%H:00')", column.name, 24),
            Term(self._say("weekday of {name}", name=name), f"dayname({sql})", column.name, 7),
        ]

    @property
    def fewest(self) -> int:
        """The rows that a group needs, for its average to be worth telling."""
        return max(min(30, self.table.row_count // 20), 1)

    def explained(self, measure: str, group: Term) -> float:
        """The share of a measure's variance that lies between the groups, less what so many would show by chance."""
        checkpoint()
        [(share,)] = self._catalog.engine.rows(f"""
            WITH sample AS (SELECT {group.sql} AS part, ({measure})::DOUBLE AS x
                            FROM main.{self.rows} LIMIT {GLANCE_ROWS}),
                 known AS (FROM sample WHERE part IS NOT NULL AND abs(x) < 1e150),
                 parts AS (SELECT count(*) AS n, var_pop(x) * count(*) AS error FROM known GROUP BY part)
            SELECT 1 - sum(error) / nullif(sum(n) - count(*), 0) / (SELECT nullif(var_samp(x), 0) FROM known) FROM parts
        """)
        return float(share or 0)

    def fifths_of(self, other: Term) -> str:
        return f"ceil(cume_dist() OVER (PARTITION BY {other.sql} IS NULL ORDER BY {other.sql}) * 5)"

    def rises_with(self, measure: Term, outcome: str) -> list[tuple[float, Term]]:
        """Not with a total, which would only hold the measure itself."""
        others = [
            each
            for each in self.measures
            if each != measure and each.distinct > 5 and not _IS_A_TOTAL.search(each.column)
        ]
        shares = [
            (
                self.explained(
                    outcome, Term("", f"CASE WHEN {each.sql} IS NOT NULL THEN {self.fifths_of(each)} END", "")
                ),
                each,
            )
            for each in others[:12]
        ]
        return sorted(shares, key=lambda each: -each[0])


def term_of(found: ColumnFindings) -> Term:
    name = found.profile.column.name
    return Term(spoken(name), quote_name(name), name, found.profile.distinct)
