"""A report. It holds words and pointers to results, and no table or chart of its own."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field

from tallyclaw.charts.chart import Chart
from tallyclaw.evidence.passages import Passage
from tallyclaw.findings.ledger import Entry
from tallyclaw.store.database import new_id

Language = Literal["en", "zh"]
Line = Annotated[str, Field(pattern=r"\S", max_length=300)]
MOST_SECTIONS = 20


class Part(BaseModel, frozen=True, defer_build=True):
    pass


class Planned(Part, frozen=True):
    heading: Line
    claim: Line
    results: Annotated[list[str], Field(min_length=1, max_length=10)]
    visual: Literal["chart", "table", "tiles", "none"]
    covers: list[int] = []


class Outline(Entry, frozen=True):
    kind = "outline"
    title: str
    reader: str
    question: str
    requests: tuple[str, ...]
    sections: tuple[Planned, ...]


class Visual(Part, frozen=True):
    kind: Literal["chart", "table", "tiles"]
    result_id: str
    chart: Chart | None = None


class Section(Part, frozen=True):
    heading: Passage
    body: Passage
    caveat: Passage = Passage()
    cautions: tuple[str, ...] = ()
    """What code found against its results."""
    visuals: tuple[Visual, ...] = ()
    covers: tuple[int, ...] = ()
    """The requests that it meets, counted from 1."""

    @property
    def result_ids(self) -> list[str]:
        return [*dict.fromkeys([*self.body.result_ids, *(each.result_id for each in self.visuals)])]


class Note(Part, frozen=True):
    at: float
    text: Passage
    by_the_user: bool


class Origin(Part, frozen=True):
    table: str
    file: str
    fingerprint: str
    remarks: tuple[str, ...]
    """What code found in reading it."""


class Layout(Part, frozen=True):
    html: str = ""
    css: str = ""
    results: dict[str, str] = {}
    """The id of each that it names."""


class Report(Entry, frozen=True):
    """One version. The first has the report's own id."""

    kind = "report"
    report_id: str
    version: int = 1
    language: Language = "en"
    title: Passage
    reader: str = ""
    question: str = ""
    requests: tuple[str, ...] = ()
    summary: Passage
    tiles: Visual | None = None
    sections: tuple[Section, ...]
    method: Passage
    limits: Passage
    quality: Passage
    origins: tuple[Origin, ...] = ()
    notes: tuple[Note, ...] = ()
    layout: Layout | None = None
    is_replayed: bool = False

    @property
    def passages(self) -> list[Passage]:
        of_sections = (each for section in self.sections for each in (section.heading, section.body, section.caveat))
        return [
            self.title,
            self.summary,
            *of_sections,
            self.method,
            self.limits,
            self.quality,
            *(each.text for each in self.notes),
        ]

    @property
    def visuals(self) -> list[Visual]:
        return [*filter(None, [self.tiles]), *(each for section in self.sections for each in section.visuals)]

    @property
    def result_ids(self) -> list[str]:
        ids = [
            *(each for passage in self.passages for each in passage.result_ids),
            *(each.result_id for each in self.visuals),
        ]
        return [*dict.fromkeys([*ids, *(self.layout.results.values() if self.layout else ())])]

    @property
    def by_model(self) -> bool:
        return bool(self.layout) or any(each.by_model for each in self.passages)

    @property
    def digest(self) -> str:
        """Of all that a review is about. The user's own notes need none."""
        reviewed = self.model_copy(update={"notes": tuple(each for each in self.notes if not each.by_the_user)})
        return hashlib.sha256(reviewed.model_dump_json(exclude={"id", "at", "version"}).encode()).hexdigest()

    def renamed(self) -> Self:
        """As the first version of a report of its own."""
        return self.model_copy(update={"id": (name := new_id("report")), "report_id": name, "version": 1})

    def rebound(self, passages: Iterator[Passage], new_ids: Mapping[str, str]) -> Self:
        """With other passages, in the order of `passages`, and other results."""

        def moved(visual: Visual) -> Visual:
            result_id = new_ids[visual.result_id]
            return Visual(
                kind=visual.kind, result_id=result_id, chart=visual.chart and replace(visual.chart, result_id=result_id)
            )

        def taken(*names: str) -> dict[str, object]:
            return {name: next(passages) for name in names}

        changes = taken("title", "summary")
        changes["sections"] = tuple(
            each.model_copy(update=taken("heading", "body", "caveat") | {"visuals": (*map(moved, each.visuals),)})
            for each in self.sections
        )
        changes |= taken("method", "limits", "quality")
        changes["notes"] = tuple(each.model_copy(update=taken("text")) for each in self.notes)
        if layout := self.layout:
            changes["layout"] = layout.model_copy(
                update={"results": {name: new_ids[old] for name, old in layout.results.items()}}
            )
        return self.model_copy(update=changes | {"tiles": self.tiles and moved(self.tiles)})
