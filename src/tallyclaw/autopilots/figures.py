"""The figures of an answer or a report: every number in the results that it rests on, quoted or not."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from math import fsum
from typing import Literal

from pydantic import Field

from tallyclaw.autopilots.breakdown import Aggregate, aggregates_of, broken_down, row_label
from tallyclaw.autopilots.definition import Part
from tallyclaw.autopilots.segments import Parts, add_up_to
from tallyclaw.evidence.figures.figure import Binding
from tallyclaw.evidence.freshness import changed_tables, digest_of
from tallyclaw.evidence.lineage import lineage_of
from tallyclaw.evidence.passages import Passage, as_number
from tallyclaw.evidence.record import Evidence
from tallyclaw.evidence.results import Result
from tallyclaw.replay.readings import ROWS_LOOKED_AT, label_columns, places_of, readings_of
from tallyclaw.reports.document import Report

MOST_MEASURES = 20
"""Of one result. A change in any other cell is still noticed, by its digest."""
MOST_BROKEN_DOWN = 4
"""Results, each of which takes a query for each column that it is broken down by."""
MOST_ROWS_BROKEN_DOWN = 500


class Series(Part):
    """One measure, in each row of a result."""

    name: str
    kind: Literal["cells", "total", "rows", "formula"] = "cells"
    keys: tuple[str, ...] = ()
    """The columns that name its rows."""
    meaning: str
    """Two with the same one can be compared, whatever their names."""
    query: str = ""
    """A hash."""
    made_of: tuple[str, ...] = ()
    """The sources' columns."""
    values: dict[str, float]
    """By the row, in words. A single figure's is empty."""
    quoted: tuple[str, ...] = ()
    """The rows that the text has."""
    parts: dict[str, dict[str, Parts]] = Field(default_factory=dict)
    """By column, then by row. Only those that were seen to add up to their figure."""
    is_percent: bool = False
    """The text writes it as a percentage, so it is told, and held against a threshold, times a hundred."""
    is_exact: bool = True
    is_cut: bool = False
    is_a_pick: bool = False
    """Its query keeps only some of the groups, such as the top ten."""
    place: Literal["tiles", "summary", "body"] = "summary"
    """Where a report has it. All of an answer is its summary."""

    def label(self, row: str) -> str:
        return self.name + f" for {row}" * bool(row)

    def as_written(self, value: float) -> float:
        return float(f"{value * 100:.15g}") if self.is_percent else value


class Figures(Part):
    at: float
    series: tuple[Series, ...]
    digests: dict[str, str]
    """Of each result's rows, by its query. With no result, of the text."""

    def following(self, earlier: "Figures | None") -> "Figures":
        """So that a threshold keeps its meaning, a percentage stays one on a day when the text leaves it out.

        And a measure stays one on a day with no rows, when a server does not say what its columns hold.
        """
        known = {each.meaning: each for each in (earlier.series if earlier else ())}
        series = [
            each.model_copy(update={"is_percent": known.pop(each.meaning, each).is_percent}) for each in self.series
        ]
        empty = {each.query for each in series if each.kind == "rows" and not each.values[""]}
        blank: dict[str, object] = {"values": {}, "parts": {}, "quoted": ()}
        series += (each.model_copy(update=blank) for each in known.values() if each.query in empty)
        return self.model_copy(update={"series": (*series,)})

    def by_label(self) -> dict[str, float]:
        return {each.label(row): each.as_written(value) for each in self.series for row, value in each.values.items()}


def figures_of_report(report: Report, evidence: Evidence, at: float) -> Figures:
    tiles = [report.tiles.result_id] if report.tiles else []
    places = dict.fromkeys(report.result_ids, "body") | dict.fromkeys(report.summary.result_ids, "summary")
    places |= dict.fromkeys(tiles, "tiles")
    return figures_of(report.passages, [*tiles, *report.result_ids], evidence, at, places)


def figures_of(
    passages: Sequence[Passage],
    result_ids: Sequence[str],
    evidence: Evidence,
    at: float,
    places: Mapping[str, str] | None = None,
) -> Figures:
    """Segments are worked out only from the very data that a result read."""
    known = {each.id: each for each in evidence.results()}
    bindings = [(each.result_id, each.binding) for passage in passages for each in passage.figures if each.binding]
    results = [known[each] for each in dict.fromkeys(result_ids)]
    series, left = list[Series](), MOST_BROKEN_DOWN
    for result in results:
        reader = _Reader(result, known, [each for source, each in bindings if source == result.id])
        if left and reader.can_be_broken_down and not changed_tables([result.id], evidence):
            reader.break_down(evidence)
            left -= 1
        place = places[result.id] if places else "summary"
        series += (each.model_copy(update={"place": place}) for each in reader.series())
    digests = {_hash(each.code): digest_of(each.path, each.columns, evidence.catalog.engine) for each in results}
    words = {"": _hash(" ".join(each.text for each in passages))}
    return Figures(at=at, series=(*_told_apart([*series, *_formulas(passages, known)]),), digests=digests or words)


class _Reader:
    def __init__(self, result: Result, known: Mapping[str, Result], bindings: Sequence[Binding]) -> None:
        self._result = result
        self._bindings = [each for each in bindings if not each.formula]
        self._origins = lineage_of(result, [*known.values()]).origins
        labels = self._label_columns()
        self._keys = tuple(result.columns[at].name for at in labels)
        self._rows = result.rows(ROWS_LOOKED_AT)
        self._labels = [row_label([row[at] for at in labels], self._keys) for row in self._rows]
        self._measures = [at for at, each in enumerate(result.columns) if each.is_numeric and at not in labels]
        self._aggregates = aggregates_of(result, labels, known)
        self._sums = {at: each for at, each in self._aggregates.items() if at in self._measures and each.adds_up}
        self._parts: dict[int, dict[str, dict[str, Parts]]] = {}

    @property
    def can_be_broken_down(self) -> bool:
        return bool(self._sums) and len(self._rows) <= MOST_ROWS_BROKEN_DOWN

    def break_down(self, evidence: Evidence) -> None:
        for _, group in groupby([*self._sums][:MOST_MEASURES], lambda at: id(self._sums[at].scope)):
            places = [*group]
            found = broken_down([self._sums[at] for at in places], self._keys, evidence)
            self._parts |= zip(places, found, strict=True)

    def series(self) -> Iterator[Series]:
        result, query = self._result, _hash(self._result.code)
        for at in self._measures[:MOST_MEASURES]:
            yield (cells := self._cells(at, self._aggregates.get(at), query))
            if self._keys and at in self._sums and self._sums[at].is_whole and not cells.is_cut:
                yield _total_of(cells)
        is_quoted = any(each.column is None for each in self._bindings)
        if self._keys or is_quoted or result.row_count != 1 or not any(each.summarises for each in self._origins):
            quoted = ("",) * is_quoted
            yield Series(
                name="rows", kind="rows", meaning=query, query=query, values={"": result.row_count}, quoted=quoted
            )

    def _label_columns(self) -> list[int]:
        """From the query where it says so, since they must not differ from one day's rows to the next."""
        if not any(each.summarises for each in self._origins):
            return label_columns(self._result)
        pairs = enumerate(zip(self._origins, self._result.columns, strict=True))
        return [at for at, (origin, each) in pairs if origin.is_group_key or not (origin.summarises or each.is_numeric)]

    def _cells(self, at: int, aggregate: Aggregate | None, query: str) -> Series:
        column, counts = self._result.columns[at], Counter(self._labels)
        numbers = zip(self._labels, (as_number(row[at]) for row in self._rows), strict=True)
        values = {label: float(number) for label, number in numbers if number is not None and counts[label] == 1}
        bound = [each for each in self._bindings if each.column == column.name]
        names = [each.name for each in self._result.columns]
        rounding = aggregate.rounding if aggregate else 0
        parts = {
            by: {row: each for row, each in of_rows.items() if row in values and add_up_to(each, values[row], rounding)}
            for by, of_rows in self._parts.get(at, {}).items()
        }
        return Series(
            name=column.name,
            keys=self._keys,
            meaning=aggregate.meaning if aggregate else f"{query} {at}",
            query=query,
            made_of=(*sorted(self._origins[at].columns),),
            values=values,
            quoted=(
                *dict.fromkeys(self._labels[row] for each in bound for row in places_of(each, names, self._rows)[:1]),
            ),
            parts=parts,
            is_percent=any(each.format.shift == 2 for each in bound),
            is_exact=column.type not in ("DOUBLE", "FLOAT"),
            is_cut=self._result.truncated or len(counts) < self._result.row_count,
            is_a_pick=bool(aggregate and not aggregate.is_whole),
        )


def _total_of(cells: Series) -> Series:
    total, parts = fsum(cells.values.values()), {", ".join(cells.keys): {"": cells.values}}
    for by, rows in cells.parts.items():
        sums = defaultdict[str, float](float)
        for segment, value in (each for of_row in rows.values() for each in of_row.items()):
            sums[segment] += value
        if rows.keys() == cells.values.keys():
            parts[by] = {"": {**sums}}
    return cells.model_copy(
        update={
            "name": f"{cells.name} in all",
            "kind": "total",
            "keys": (),
            "meaning": f"{cells.meaning} in all",
            "values": {"": float(f"{total:.15g}")},
            "quoted": (),
            "parts": parts,
        }
    )


def _formulas(passages: Sequence[Passage], known: Mapping[str, Result]) -> Iterator[Series]:
    """What the text works out from other figures, such as a share."""
    for passage in passages:
        for figure, reading in zip(passage.figures, readings_of(passage, known), strict=True):
            if reading and figure.binding and figure.binding.formula:
                name, values = reading.label, {"": float(reading.value)}
                yield Series(name=name, kind="formula", meaning=name, values=values, quoted=("",), is_exact=False)


def _told_apart(found: Sequence[Series]) -> Iterator[Series]:
    """A ranking and its first row become one. Two measures that only share a name are numbered."""
    merged: dict[str, Series] = {}
    for each in found:
        if first := merged.get(each.meaning):
            parts = {by: each.parts.get(by, {}) | first.parts.get(by, {}) for by in first.parts | each.parts}
            both = {"values": each.values | first.values, "quoted": (*first.quoted, *each.quoted), "parts": parts}
            marks = {"is_percent": first.is_percent or each.is_percent, "is_a_pick": first.is_a_pick and each.is_a_pick}
            merged[each.meaning] = first.model_copy(update=both | marks)
        else:
            merged[each.meaning] = each
    copies = Counter[tuple[str, tuple[str, ...]]]()
    for each in merged.values():
        copies[each.name, each.keys] += 1
        number = copies[each.name, each.keys]
        yield each.model_copy(update={"name": f"{each.name} ({number})"}) if number > 1 else each


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
