"""Sections that code writes. A sentence takes its words from places in an ordered result, so it holds on any data."""

import math
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from typing import Any

from tallyclaw.charts.choice import plan_chart
from tallyclaw.errors import QueryError
from tallyclaw.evidence.cells import adds_up
from tallyclaw.evidence.passages import Cell, Passage, composed
from tallyclaw.evidence.record import Evidence
from tallyclaw.evidence.results import Result
from tallyclaw.quoting import quote_name, quote_text
from tallyclaw.reports.document import Section, Visual
from tallyclaw.reports.exploring import Exploration, Term
from tallyclaw.reports.phrases import Phrases
from tallyclaw.wording import capitalised

MOST_BARS = 10
_OF_A_TREND = "{name} of the peak {period}", "{name} of a typical {period}"
_PERIODS = {"day": 70, "week": 200, "month": 2200, "year": math.inf}
"""Each with the longest span, in days, that it suits."""


@dataclass(frozen=True)
class Outcome:
    """What is compared between groups: an average, which for a rate is that of 100s and 0s."""

    what: str
    heading: str
    """Of its column."""
    of_a_row: str
    measure: Term
    is_rate: bool = False

    @property
    def average(self) -> str:
        return f"avg({self.of_a_row})"


@dataclass(frozen=True)
class Written:
    section: Section
    lead: Passage
    """Its main sentence, for the summary."""


class Writer:
    """Each method raises `QueryError` if the data gives it nothing to say."""

    def __init__(self, exploration: Exploration, evidence: Evidence, say: Phrases) -> None:
        self.look = exploration
        self.say = say
        self._rows = exploration.rows
        self._evidence = evidence
        self._results = cache(lambda sql: evidence.query(evidence.translated(sql)))

    def query(self, columns: dict[str, str], rest: str = "", *, rows: str = "", least: int = 1) -> Result:
        selected = ",\n       ".join(f"{sql} AS {quote_name(capitalised(name))}" for name, sql in columns.items())
        return self.plain(f"SELECT {selected}\nFROM {rows or self._rows}\n{rest}".strip(), least)

    def plain(self, sql: str, least: int = 1) -> Result:
        if (result := self._results(sql)).row_count < least:
            raise QueryError("There is too little to tell.")
        return result

    def sentence(self, english: str, /, **slots: Cell | str) -> Passage:
        return composed(self.say(english), **slots)

    def paragraph(self, *sentences: Passage) -> Passage:
        return Passage.joined(sentences, self.say.space)

    def chart(self, result: Result, kind: str, what: str, by: str) -> Visual:
        x, y = (column.name for column in result.columns[:2])
        title = capitalised(self.say("{what} by {group}", what=what, group=by))
        return Visual(kind="chart", result_id=result.id, chart=plan_chart(result, kind=kind, x=x, y=y, title=title))

    def average(self, measure: Term) -> Outcome:
        heading = self.say("Average {name}", name=measure.name)
        return Outcome(_small(heading), heading, measure.sql, measure)

    def amount(self, measure: Term | None) -> tuple[str, str]:
        """The name and the SQL of what is added up."""
        if not (measure and adds_up(measure.column)):
            return self.say("Rows"), "count(*)"
        return self.say(
            "Sum of {name}" if "total" in measure.name.lower() else "Total {name}", name=measure.name
        ), f"sum({measure.sql})"

    def overall(self, outcome: Outcome) -> Result:
        return self.query({outcome.heading: outcome.average, self.say("Rows"): f"count({outcome.measure.sql})"})

    def breakdown(self, measure: Term | None, group: Term) -> Written:
        name, amount = self.amount(measure)
        share = f"100.0 * {amount} / (SELECT {amount} FROM {self._rows})"
        ranked = self.query(
            {group.name: group.sql, name: amount, self.say("Share (%)"): share},
            f"GROUP BY 1\nORDER BY 2 DESC NULLS LAST, 1\nLIMIT {MOST_BARS}",
            least=2,
        )
        what = self.say("the rows") if amount == "count(*)" else f"the {_small(name)}" if self.say.space else name
        first: dict[str, Cell | str] = {
            "top": Cell(ranked, 0, is_label=True),
            "share": Cell(ranked, 2, is_share=True),
            "what": what,
        }
        lead = self.sentence(
            "By {group}, {top} comes first with {value}, which is {share} of {what}.",
            group=group.name,
            value=Cell(ranked, 1),
            **first,
        )
        second = self.sentence(
            "{second} follows with {next}.", second=Cell(ranked, 0, 1, is_label=True), next=Cell(ranked, 1, 1)
        )
        heading = self.sentence("{top} accounts for {share} of {what}", **first)
        return _written(heading, lead, self.paragraph(lead, second), self.chart(ranked, "bar", name, group.name))

    def trend(self, measure: Term | None) -> Written:
        if not (dated := self.look.dated):
            raise QueryError("It has no dates.")
        days, column = (dated.profile.maximum - dated.profile.minimum).days, quote_name(dated.profile.column.name)
        unit = next(unit for unit, longest in _PERIODS.items() if days < longest)
        (name, amount), period = self.amount(measure), self.say(unit)
        is_averaged = (
            measure
            and amount == "count(*)"
            and dated.profile.distinct > self.look.table.row_count * 0.9
            and dated.profile.column.type == "DATE"
        )
        if measure and is_averaged:
            name, amount = self.average(measure).heading, f"avg({measure.sql})"
        series = self.query(
            {period: f"CAST(date_trunc('{unit}', {column}) AS DATE)", name: amount},
            f"WHERE {column} IS NOT NULL\nGROUP BY 1\nORDER BY 1",
            least=4,
        )
        when, value = (quote_name(each.name) for each in series.columns)
        label = {"month": f"strftime({when}, '%Y-%m')", "year": f"strftime({when}, '%Y')"}.get(unit, when)
        top, usual = (self.say(each, name=name, period=period) for each in _OF_A_TREND)
        columns = {period: label, top: value, usual: f"median({value}) OVER ()"}
        peak = self.query(columns, "ORDER BY 2 DESC NULLS LAST, 1\nLIMIT 1", rows=series.name)
        body = self.paragraph(
            self.sentence(
                "By {period}, the peak is {value}, at {when}.", period=period, value=Cell(peak, 1), when=Cell(peak, 0)
            ),
            self.sentence("A typical {period} has {usual}.", period=period, usual=Cell(peak, 2)),
        )
        cautions = tuple(
            self.say(
                f"The {end} {{period}} is far below the others, so the data may hold only a part of it.", period=period
            )
            for end, row in (("first", 0), ("last", -1))
            if not (is_averaged or series.warnings) and 0 <= (Cell(series, 1, row).value or 0) * 4 < Cell(peak, 2).value
        )
        heading, chart = self.sentence("{what} over time", what=name), self.chart(series, "line", name, period)
        return _written(heading, Passage(), body, chart, cautions=cautions)

    def contrast(self, outcome: Outcome, group: Term, *more: Passage) -> Written:
        fewest, counted = self.look.fewest, f"count({outcome.measure.sql})"
        rest = f"WHERE {group.sql} IS NOT NULL\nGROUP BY 1\nHAVING {counted} >= {fewest}\nORDER BY 2 DESC, 1"
        is_whole = group.distinct <= MOST_BARS + 2
        columns = {group.name: group.sql, outcome.heading: outcome.average, self.say("Rows"): counted}
        ranked, is_rate = self.query(columns, rest + f"\nLIMIT {MOST_BARS}" * (not is_whole), least=2), outcome.is_rate
        top = Cell(ranked, 0, is_label=True)
        lead = self.sentence(
            "By {group}, {what} is highest for {top}, at {value}, against {overall} over all rows.",
            group=group.name,
            what=outcome.what,
            top=top,
            value=Cell(ranked, 1, is_share=is_rate),
            overall=Cell(self.overall(outcome), 0, is_share=is_rate),
        )
        last = self.sentence(
            "It is lowest for {last}, at {low}.",
            last=Cell(ranked, 0, -1, is_label=True),
            low=Cell(ranked, 1, -1, is_rate),
        )
        left_out = Passage(text=self.say("Groups of fewer than {count} rows are left out.", count=fewest))
        body = self.paragraph(
            lead, *[last] * is_whole, *more, *[left_out] * (ranked.row_count < group.distinct and fewest > 1)
        )
        heading = self.sentence("{what} is highest for {top}", what=capitalised(outcome.what), top=top)
        chart = self.chart(ranked, "bar", outcome.what.removeprefix("the "), group.name)
        return _written(heading, lead, body, chart, caveat=self._never_recorded(outcome.measure, group))

    def _never_recorded(self, measure: Term, group: Term) -> Passage:
        """As with tips that are paid in cash."""
        if measure.distinct <= 10 or group.distinct > MOST_BARS:
            return Passage()
        columns = {group.name: group.sql, self.say("Rows"): "count(*)", self.say("Highest"): f"max({measure.sql})"}
        rest = f"GROUP BY 1\nHAVING count(*) >= 30 AND max(abs({measure.sql})) = 0\nORDER BY 2 DESC, 1\nLIMIT 1"
        if not (none := self.query(columns, rest, least=0)).row_count:
            return Passage()
        return self.sentence(
            "Where {group} is {label}, the highest {name} in {rows} rows is {top}. "
            "If it is not recorded there, figures that include those rows are too low.",
            group=group.name,
            label=Cell(none, 0, is_label=True),
            name=measure.name,
            rows=Cell(none, 1),
            top=Cell(none, 2),
        )

    def levels(self, outcome: Outcome, other: Term) -> Written:
        rows = f"(SELECT {other.sql} AS level, {outcome.of_a_row} AS outcome,\n"
        rows += f"             {self.look.fifths_of(other)} AS fifth\n"
        rows += f"      FROM {self._rows} WHERE {other.sql} IS NOT NULL) AS fifths"
        span = "concat(round(min(level), 2), ' – ', round(max(level), 2))"
        fifths = self.query(
            {
                other.name: span,
                outcome.heading: replace(outcome, of_a_row="outcome").average,
                self.say("Rows"): "count(*)",
            },
            "GROUP BY fifth\nORDER BY fifth",
            rows=rows,
            least=3,
        )
        lead = self.sentence(
            "Where {other} is highest ({top}), {what} is {high}. Where it is lowest ({bottom}), that is {low}.",
            other=other.name,
            what=outcome.what,
            top=Cell(fifths, 0, -1),
            high=Cell(fifths, 1, -1, outcome.is_rate),
            bottom=Cell(fifths, 0),
            low=Cell(fifths, 1, 0, outcome.is_rate),
        )
        heading = self.sentence("{what} at each level of {other}", what=capitalised(outcome.what), other=other.name)
        return _written(heading, lead, lead, self.chart(fifths, "bar", outcome.what.removeprefix("the "), other.name))

    def spread(self, measure: Term) -> Written:
        x, say = f"CAST({measure.sql} AS DOUBLE)", self.say
        shares = {"Lower quarter of {name}": 0.25, "Median {name}": 0.5, "Upper quarter of {name}": 0.75}
        marks = self.query(
            {say(mark, name=measure.name): f"quantile_cont({x}, {share})" for mark, share in shares.items()}
            | {say("Highest {name}", name=measure.name): f"max({x})"}
        )
        cells = {name: Cell(marks, at) for at, name in enumerate(("low", "median", "high", "top"))}
        body = self.sentence(
            "Half of the values of {name} lie between {low} and {high}, and the median is {median}. "
            "The highest is {top}.",
            name=measure.name,
            **cells,
        )
        [(least, most)] = self._evidence.catalog.engine.rows(
            f"SELECT quantile_cont({x}, 0.01), quantile_cont({x}, 0.98) FROM {self._rows}"
        )
        if not 1e-6 < most - least < 1e15:
            raise QueryError("It hardly varies.")
        power = 10 ** math.floor(math.log10((most - least) / 8))
        step = next(each * power for each in (1, 2, 5, 10) if (most - least) / (each * power) <= 9)
        first, last = math.floor(least / step), math.floor(most / step)
        edges = [f"{each * step:,.10g}" for each in range(first, last + 2)]
        names = [
            f"< {edges[1]}",
            *(f"{a} – {b}" for a, b in pairwise(edges[1:-1])),
            f"≥ {edges[-2]}",
        ]
        band = "CASE " + " ".join(
            f"WHEN {x} < {(first + at + 1) * step:.10g} THEN {quote_text(name)}" for at, name in enumerate(names[:-1])
        )
        bands = self.query(
            {measure.name: f"{band} ELSE {quote_text(names[-1])} END", say("Rows"): "count(*)"},
            f"WHERE {x} IS NOT NULL\nGROUP BY 1\nORDER BY min({x})",
            least=3,
        )
        return _written(
            self.sentence("How {name} is spread", name=measure.name),
            Passage(),
            body,
            self.chart(bands, "bar", say("Rows"), measure.name),
        )


def _small(text: str) -> str:
    return text[:1].lower() + text[1:]


def _written(heading: Passage, lead: Passage, body: Passage, visual: Visual, **more: Any) -> Written:
    return Written(Section(heading=heading, body=body, visuals=(visual,), **more), lead)
