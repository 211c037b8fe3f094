"""The report that needs no model and no question: what the data is, what stands out, and what is wrong with it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice

from tallyclaw.errors import QueryError, UsageError
from tallyclaw.evidence.cells import adds_up
from tallyclaw.evidence.passages import Cell, Passage
from tallyclaw.evidence.record import Evidence
from tallyclaw.query.tables import Table
from tallyclaw.quoting import quote_name, quote_text
from tallyclaw.reports.document import Report, Section, Visual
from tallyclaw.reports.exploring import Exploration, spoken
from tallyclaw.reports.phrases import Phrases, language_of
from tallyclaw.reports.quality import blanks_of, most_blanks, origins_of, quality_of, repeated_rows
from tallyclaw.reports.sections import Writer, Written
from tallyclaw.store.database import new_id

TABLES_DESCRIBED = 3
TABLES_COUNTED = 40
COLUMNS_NAMED = 30
WORTH_TELLING, TOO_PLAIN = 0.02, 0.98
"""Shares of variance. Above the second, one column only restates the other."""


def overview_of(evidence: Evidence, question: str = "") -> Report:
    tables = sorted(evidence.catalog.best_tables, key=lambda table: -table.row_count)
    if not tables or tables[0].is_text or not tables[0].row_count:
        raise UsageError("There is no table with rows to report on.")
    say = Phrases(language_of([question] if question else (column.name for column in tables[0].columns)))
    writers = [
        Writer(Exploration(each, evidence.catalog, say), evidence, say)
        for each in tables[:TABLES_DESCRIBED]
        if each.row_count
    ]
    main, *others = writers
    what_it_is, tiles = _what_it_is(main)
    written = attempted(_standing_out(main))
    flaws = [most_blanks(main)] * bool(blanks_of(main)) + [repeated_rows(main)] * bool(main.look.found.duplicate_rows)
    sections = [*_the_tables(main, tables), *(each.section for each in written), *_the_blanks(main)]
    for writer in others:
        heading, visuals = Passage(text=_title_of(writer.look.table)), attempted(_standing_out(writer), most=1)
        body = writer.paragraph(_what_it_is(writer)[0], *(each.lead for each in visuals))
        sections.append(
            Section(
                heading=heading, body=body, visuals=tuple(visual for each in visuals for visual in each.section.visuals)
            )
        )
    summary = Passage.joined([what_it_is, *(each.lead for each in written), main.paragraph(*flaws)], "\n\n")
    title = main.sentence("An overview of {table}", table=say.listed(_title_of(each.look.table) for each in writers))
    return by_code(title, summary, tiles, sections, writers, evidence, question)


def by_code(
    title: Passage,
    summary: Passage,
    tiles: Visual | None,
    sections: Sequence[Section],
    writers: Sequence[Writer],
    evidence: Evidence,
    question: str,
) -> Report:
    main, say = writers[0], writers[0].say
    names = [spoken(column.name) for column in main.look.table.columns]
    listed = say.listed([*names[:COLUMNS_NAMED], *"…" * (len(names) > COLUMNS_NAMED)])
    method = main.sentence(
        "Code wrote this report, with no model. It chose what to show by how far the groups differ, "
        "and every figure is a cell of a query over all of the rows."
    )
    headed = (
        Passage.joined([Passage(text=_title_of(each.look.table) * (len(writers) > 1)), quality_of(each)], ": ")
        for each in writers
    )
    report = Report(
        id=(report_id := new_id("report")),
        report_id=report_id,
        language=say.language,
        title=title,
        question=question,
        summary=summary,
        tiles=tiles,
        sections=(*sections,),
        method=Passage.joined([method, main.sentence("Its columns are {names}.", names=listed)], "\n\n"),
        limits=main.sentence(
            "It shows what goes together, and not what causes what. Code knows the columns only by their names, "
            "and nothing of how the data was collected."
        ),
        quality=Passage.joined([*headed], "\n\n"),
    )
    return report.model_copy(
        update={"origins": origins_of(report.result_ids, evidence, say, [each.look for each in writers])}
    )


def attempted(ways: Iterator[Callable[[], Written]], most: int = 6) -> list[Written]:
    """A section that its data cannot fill, or whose SQL a server lacks, is left out."""
    written: list[Written] = []
    while len(written) < most and (write := next(ways, None)):
        with suppress(QueryError, UsageError):
            written.append(write())
    return written


def _title_of(table: Table) -> str:
    return spoken(table.name)


def _what_it_is(writer: Writer) -> tuple[Passage, Visual]:
    look, say, name = writer.look, writer.say, _title_of(writer.look.table)
    columns = {say("Rows"): "count(*)"} | dict(map(writer.amount, look.measures[:1]))
    columns |= {writer.average(each).heading: f"avg({each.sql})" for each in look.measures[: 4 - len(columns)]}
    totals = writer.query(columns)
    tiles = Visual(kind="tiles", result_id=totals.id)
    amount = [
        writer.sentence("{what} is {value}.", what=heading, value=Cell(totals, 1))
        for heading, sql in map(writer.amount, look.measures[:1])
        if sql != "count(*)"
    ]
    if not look.dated:
        size = writer.sentence("{table} has {rows} rows.", table=name, rows=Cell(totals, 0))
        return writer.paragraph(size, *amount), tiles
    day = f"CAST({quote_name(look.dated.profile.column.name)} AS DATE)"
    span = writer.query({say("From"): f"min({day})", say("To"): f"max({day})"})
    cells = {"rows": Cell(totals, 0), "first": Cell(span, 0), "last": Cell(span, 1)}
    size = writer.sentence("{table} has {rows} rows, from {first} to {last}.", table=name, **cells)
    return writer.paragraph(size, *amount), tiles


def _standing_out(writer: Writer) -> Iterator[Callable[[], Written]]:
    look, main = writer.look, next(iter(writer.look.measures), None)
    groups = [each for each in look.groups if each.distinct <= 40][:10]
    is_added = bool(main and adds_up(main.column))
    worth_counting = [each for each in groups if is_added or each.distinct <= look.table.row_count * 0.7]
    yield from (partial(writer.breakdown, main, group) for group in worth_counting[: 1 if main else 3])
    yield partial(writer.trend, main)
    shares = [(look.explained(measure.sql, group), measure, group) for measure in look.measures[:6] for group in groups]
    taken = set[str]()
    for share, measure, group in sorted(shares, key=lambda each: -each[0] * (2 if each[1] == main else 1)):
        if WORTH_TELLING < share < TOO_PLAIN and taken.isdisjoint([measure.column, group.column]) and len(taken) < 4:
            taken |= {measure.column, group.column}
            yield partial(writer.contrast, writer.average(measure), group)
    if main and not taken:
        together = (other for share, other in look.rises_with(main, main.sql) if WORTH_TELLING < share < TOO_PLAIN)
        yield from (partial(writer.levels, writer.average(main), other) for other in islice(together, 2))
    yield from (partial(writer.spread, each) for each in look.measures[: 1 if groups else 3] if each.distinct > 10)


def _the_tables(writer: Writer, tables: Sequence[Table]) -> Iterator[Section]:
    if len(tables) > 1:
        table, rows = (quote_name(writer.say(each)) for each in ("Table", "Rows"))
        lines = (
            f"SELECT {quote_text(each.name)} AS {table}, count(*) AS {rows} FROM {quote_name(each.name)}"
            for each in tables[:TABLES_COUNTED]
        )
        counts = writer.plain("\nUNION ALL ".join(lines) + "\nORDER BY 2 DESC, 1")
        body = writer.sentence("{top} is the largest, with {rows} rows.", top=Cell(counts, 0), rows=Cell(counts, 1))
        yield Section(
            heading=writer.sentence("The tables"), body=body, visuals=(Visual(kind="table", result_id=counts.id),)
        )


def _the_blanks(writer: Writer) -> Iterator[Section]:
    if (blanks := blanks_of(writer)) and blanks.row_count > 1:
        visual = Visual(kind="table", result_id=blanks.id)
        yield Section(heading=writer.sentence("Where the blanks are"), body=most_blanks(writer), visuals=(visual,))
