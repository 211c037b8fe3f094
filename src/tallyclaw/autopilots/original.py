"""An autopilot's own copy of what it replays, which outlives the chat that it came from."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from tallyclaw.charts.chart import Chart
from tallyclaw.cleaning.again import Cleaning, cleaned_again, not_given, raw_tables
from tallyclaw.evidence.results import Read
from tallyclaw.query.catalog import Catalog
from tallyclaw.query.library import Library
from tallyclaw.query.stacks import series_name
from tallyclaw.query.tables import Table
from tallyclaw.replay.recipe import Recipe
from tallyclaw.reports.document import Report
from tallyclaw.sources.finding import Source
from tallyclaw.store.events import Emit

Place = tuple[str, str]
"""A table's file, and its own name in there."""


class OwnCopy(BaseModel, frozen=True, defer_build=True, ser_json_bytes="base64", val_json_bytes="base64"):
    title: str
    recipe: Recipe
    report: Report | None = None
    charts: tuple[Chart, ...] = ()
    former_scope: tuple[dict[str, Any], ...] = ()
    """The original's sources."""
    scope: tuple[dict[str, Any], ...] = ()
    """Those that it reads."""
    places: dict[str, Place] = {}
    """Of every table that those had when the copy was made."""
    packages: tuple[str, ...] = ()
    files: dict[str, bytes] = {}
    """Those of the workspace that its Python names."""
    cleanings: tuple[Cleaning, ...] = ()

    @property
    def sources(self) -> list[Source]:
        return [*map(Source.restored, self.scope)]

    def needs(self, given: Sequence[Source]) -> dict[str, Read]:
        """The tables that its sources must have: for a cleaned one, the raw one."""
        return raw_tables(self.recipe.tables, not_given(self.cleanings, given))

    def cleaned(self, library: Library, home: Path, run_id: str, listener: Emit = lambda _: None) -> list[Source]:
        """They are kept with the run's files."""
        if not (cleanings := not_given(self.cleanings, self.sources)):
            return []
        catalog, folder = self.catalog(library), home / "outputs" / run_id / "tables"
        return [
            cleaned_again(each, catalog, home, folder, listener) for each in cleanings if each.raw in catalog.by_name
        ]

    def catalog(self, library: Library, cleaned: Sequence[Source] = ()) -> Catalog:
        """A table that has only got another name is found under its old one too."""
        catalog = library.catalog([*cleaned, *self.sources])
        lost = [name for name in self.needs(self.sources) if name not in catalog.by_name]
        found = {name: table for name in lost if (table := self._successor(name, catalog.tables))}
        return catalog.with_names(found) if found else catalog

    def _successor(self, name: str, tables: Sequence[Table]) -> Table | None:
        """Its sheet, in a workbook that has gained another; or the one new file whose name differs only by a date."""
        every = [each for table in tables for each in table.parts or [table]]
        same = [each for each in every if each.label and place_of(each) == self.places.get(name)]
        newer = [
            each
            for each in every
            if place_of(each) not in self.places.values() and series_name(each.name) == series_name(name)
        ]
        return candidates[0] if len(candidates := same or newer) == 1 else None


def place_of(table: Table) -> Place:
    return table.origin, table.label
