"""A report on one subject, with no model: code finds the column that a question names, and what it differs by."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from tallyclaw.errors import QueryError
from tallyclaw.evidence.figures.vocabulary import any_of
from tallyclaw.evidence.figures.words import fold, spaced, terms, words_of
from tallyclaw.evidence.passages import Cell, Passage
from tallyclaw.evidence.record import Evidence
from tallyclaw.findings.ledger import Finding, Ledger, Validation
from tallyclaw.findings.recording import record_finding
from tallyclaw.query.tables import Table
from tallyclaw.quoting import quote_text
from tallyclaw.reports.document import Report, Visual
from tallyclaw.reports.exploring import Exploration, Term
from tallyclaw.reports.overview import TOO_PLAIN, attempted, by_code
from tallyclaw.reports.phrases import Phrases, language_of
from tallyclaw.reports.sections import Outcome, Writer, Written

MOST_SECTIONS = 5
WORTH_TELLING = 0.005
_HIGH = any_of(
    "big, biggest, large, largest, high, highest, generous, expensive, top, best, long, longest, 大额, 高, 最大"
)
_LOW = any_of("small, smallest, low, lowest, cheap, cheapest, worst, short, shortest, 小额, 低, 最小")
_OF_THE_REQUEST = any_of("reports?, charts?, graphs?, pdf, make, write, 报告, 图表")


@dataclass(frozen=True)
class _Subject:
    title: Passage
    outcome: Outcome
    measure: Term
    opening: Passage
    tiles: Visual
    is_counted: str = ""
    """The condition of the rows that a rate counts."""


def inquiry_into(question: str, evidence: Evidence, ledger: Ledger) -> Report | None:
    """None if the question names no column."""
    say, folded = Phrases(language_of([question])), _OF_THE_REQUEST.sub(" ", fold(question))
    table = max(evidence.catalog.best_tables, key=lambda each: (_fit(each, folded), each.row_count), default=None)
    if table is None or not table.row_count or not _fit(table, folded):
        return None
    writer = Writer(look := Exploration(table, evidence.catalog, say), evidence, say)
    measures, groups = (_named(each, folded) for each in (look.measures, look.groups))
    if not (subject := _subject(writer, measures, groups, folded)):
        return None
    groups = [each for each in groups if each.column != subject.measure.column]
    ways = (partial(_validated, write, evidence, ledger) for write in _ways(writer, subject, groups))
    written = attempted(ways, MOST_SECTIONS)
    leads = [each.lead for each in written[:3]] or [writer.sentence("No other column makes a clear difference to it.")]
    summary = Passage.joined([subject.opening, *leads], "\n\n")
    sections = [
        each.section
        for each in (
            *written,
            *attempted(iter([partial(writer.spread, subject.measure)] * (subject.measure.distinct > 10))),
        )
    ]
    return by_code(subject.title, summary, subject.tiles, sections, [writer], evidence, question)


def _place_of(column: str, folded: str) -> tuple[float, int] | None:
    """How much of its name the question has, and where."""
    name, asked = spaced(column), terms(folded)
    if not name.isascii() and name in folded:
        return 1, folded.index(name)
    own = terms(name) or dict.fromkeys(words_of(name), 0)
    asked |= {word: folded.find(word) for word in words_of(folded) if word not in asked and word == name}
    places = [asked[term] for term in own if term in asked]
    return (len(places) / len(own), min(places)) if places else None


def _fit(table: Table, folded: str) -> float:
    return sum(place[0] for column in table.columns if (place := _place_of(column.name, folded)))


def _named(candidates: list[Term], folded: str) -> list[Term]:
    places = {each: place for each in candidates if (place := _place_of(each.column, folded)) and place[0] >= 0.5}
    return sorted(places, key=lambda each: (not terms(spaced(each.column)), -places[each][0], places[each][1]))


def _subject(writer: Writer, measures: list[Term], groups: list[Term], folded: str) -> _Subject | None:
    look, say = writer.look, writer.say
    yes_or_no = next((each for each in (*measures[:1], *groups[: not measures]) if each.distinct == 2), None)
    measure = yes_or_no or next(iter(measures or look.measures[: bool(groups)]), None)
    if measure is None:
        return None
    before = folded[: (_place_of(measure.column, folded) or (0, 0))[1]][-16:]
    if not yes_or_no and measure.distinct > 10 and (_HIGH.search(before) or _LOW.search(before)):
        return _extremes(writer, measure, is_high=bool(_HIGH.search(before)))
    outcome, counted = writer.average(measure), ""
    if yes_or_no:
        text = f"CAST({measure.sql} AS VARCHAR)"
        [(rarer,)] = writer.query(
            {measure.name: text}, f"WHERE {text} IS NOT NULL\nGROUP BY 1\nORDER BY count(*), 1 DESC\nLIMIT 1"
        ).rows()
        counted = f"{text} = {quote_text(rarer)}"
        outcome = _rate(say("the rate of {value} in {name}", value=rarer, name=measure.name), counted, measure, say)
    overall = writer.overall(outcome)
    cells = {"rows": Cell(overall, 1), "overall": Cell(overall, 0, is_share=outcome.is_rate)}
    opening = writer.sentence("Over all {rows} rows, {what} is {overall}.", what=outcome.what, **cells)
    title = writer.sentence("What lies behind {name}", name=measure.name)
    return _Subject(title, outcome, measure, opening, Visual(kind="tiles", result_id=overall.id), counted)


def _rate(what: str, counted: str, measure: Term, say: Phrases) -> Outcome:
    return Outcome(
        what,
        say("Rate (%)"),
        f"CASE WHEN {counted} THEN 100.0 WHEN {measure.sql} IS NOT NULL THEN 0 END",
        measure,
        is_rate=True,
    )


def _extremes(writer: Writer, measure: Term, *, is_high: bool) -> _Subject:
    say, rows, name = writer.say, writer.look.rows, measure.name
    several = say.plural(name)
    threshold = f"(SELECT quantile_disc({measure.sql}, {0.9 if is_high else 0.1}) FROM {rows})"
    counted = f"{measure.sql} {'>=' if is_high else '<='} {threshold}"
    columns = {
        say("Threshold"): f"{'min' if is_high else 'max'}({measure.sql})",
        say("Rows that count"): "count(*)",
        say(
            "Share of all {name} (%)", name=several
        ): f"100.0 * sum({measure.sql}) / (SELECT sum({measure.sql}) FROM {rows})",
    }
    extent = writer.query(columns, f"WHERE {counted}")
    defined = (
        "A high {name} here is one of {threshold} or more, which is about the top tenth. There are {count}."
        if is_high
        else "A low {name} here is one of {threshold} or less, which is about the bottom tenth, or more where many "
        "tie. There are {count}."
    )
    opening = writer.paragraph(
        writer.sentence(defined, name=name, threshold=Cell(extent, 0), count=Cell(extent, 1)),
        writer.sentence("They make up {share} of all {name}.", share=Cell(extent, 2, is_share=True), name=several),
    )
    side = "high" if is_high else "low"
    outcome = _rate(say(f"the share of {side} {{name}}", name=several), counted, measure, say)
    title = writer.sentence(f"Where {side} {{name}} come from", name=several)
    return _Subject(title, outcome, measure, opening, Visual(kind="tiles", result_id=extent.id), counted)


def _ways(writer: Writer, subject: _Subject, asked_for: list[Term]) -> Iterator[Callable[[], Written]]:
    """The splits that were asked for, and then those that matter most. Of two alike in name, only the better."""
    look, outcome = writer.look, subject.outcome
    groups = [each for each in (*look.groups[:20], *look.times) if each.column != subject.measure.column]
    shares = [
        (1 if each in asked_for else look.explained(outcome.of_a_row, each), each, False)
        for each in dict.fromkeys([*asked_for, *groups])
    ]
    shares += ((share, each, True) for share, each in look.rises_with(subject.measure, outcome.of_a_row)[:1])
    told = set[str]()
    for share, term, is_number in sorted(shares, key=lambda each: -each[0]):
        kind = words_of(spaced(term.name))[-1:]
        if term in asked_for or (WORTH_TELLING < share < TOO_PLAIN and told.isdisjoint(kind)):
            told.update(kind)
            yield partial(writer.levels, outcome, term) if is_number else partial(_by_group, writer, subject, term)


def _by_group(writer: Writer, subject: _Subject, group: Term) -> Written:
    say, more = writer.say, []
    if subject.is_counted:
        columns = {group.name: group.sql, say("Share (%)"): "100.0 * count(*) / sum(count(*)) OVER ()"}
        most = writer.query(columns, f"WHERE {subject.is_counted}\nGROUP BY 1\nORDER BY 2 DESC, 1\nLIMIT 1")
        more.append(
            writer.sentence(
                "In number, most come from {top}: {share} of them.",
                top=Cell(most, 0, is_label=True),
                share=Cell(most, 1, is_share=True),
            )
        )
    return writer.contrast(subject.outcome, group, *more)


def _validated(write: Callable[[], Written], evidence: Evidence, ledger: Ledger) -> Written:
    """It is recorded as a finding. One that reverses within another column is no finding to report."""
    from tallyclaw.findings.validation import validate

    written = write()
    checks = validate(written.lead, evidence, tried=len(ledger.all(Finding)) + 1)
    if any(each.verdict == "blocker" and each.name == "segments" for each in checks):
        raise QueryError("It reverses.")
    finding = record_finding(written.lead, "segments", "info", None, evidence, ledger)
    ledger.add(Validation(finding=finding.name, checks=(*checks,)))
    return written
