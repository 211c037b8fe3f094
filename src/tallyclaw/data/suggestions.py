"""Questions worth asking of some tables, from what their columns hold."""

from collections.abc import Iterator
from itertools import chain, zip_longest

from tallyclaw.evidence.cells import adds_up, is_quantity
from tallyclaw.query.catalog import Catalog
from tallyclaw.query.profile import ColumnProfile
from tallyclaw.query.tables import Table

MOST_SUGGESTIONS = 4
_TABLES_LOOKED_AT = 3
_COLUMNS_LOOKED_AT = 40
_MOST_GROUPS = 60


def suggested_questions(catalog: Catalog) -> list[str]:
    tables = sorted((each for each in catalog.tables if not each.is_text), key=lambda table: -table.row_count)
    of_each = [list(_about(catalog, table)) for table in tables[:_TABLES_LOOKED_AT]]
    return [*dict.fromkeys(filter(None, chain(*zip_longest(*of_each))))][:MOST_SUGGESTIONS]


def _about(catalog: Catalog, table: Table) -> Iterator[str]:
    doubted = {doubt.column for doubt in table.doubts}
    profiles = [catalog.glance(table, each) for each in table.columns[:_COLUMNS_LOOKED_AT] if each.name not in doubted]
    measures = [each for each in profiles if each.column.is_numeric and is_quantity(each.column.name)]
    measures.sort(key=lambda each: (not adds_up(each.column.name), -each.distinct))
    groups = [each for each in profiles if each.column.is_text and 1 < each.distinct <= _MOST_GROUPS]
    groups.sort(key=lambda each: (each.distinct == table.row_count, abs(each.distinct - 6)))
    dates = [each for each in profiles if each.column.is_temporal and each.distinct > 2]
    if measures:
        amount = _amount(_spoken(measures[0]))
        yield f"What is the {amount} by {_spoken(groups[0])}?" if groups else f"What is the {amount}?"
        if dates and (days := getattr(dates[0].maximum - dates[0].minimum, "days", 0)) > 1:
            yield f"Show the {amount} by {'day' if days < 70 else 'month' if days < 2200 else 'year'}"
        if groups:
            measure = measures[min(1, len(measures) - 1)]
            yield f"Which {_spoken(groups[min(1, len(groups) - 1)])} has the highest average {_spoken(measure)}?"
    if groups:
        yield f"How many rows are there for each {_spoken(groups[0])}?"
    yield f"What is in {table.name}?"


def _amount(measure: str) -> str:
    if not adds_up(measure):
        return f"average {measure}"
    return f"sum of {measure}" if "total" in measure.lower() else f"total {measure}"


def _spoken(profile: ColumnProfile) -> str:
    return profile.column.name.replace("_", " ")[:80]
